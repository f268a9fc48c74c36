//! Spearman's rho and Kendall's tau-b.
//!
//! Both are a cosine: of centred mid-ranks for rho, and of the signs of all differences for tau.
//! The sums are whole numbers, so a perfect match is exactly 1.

use std::ops::Range;

use crate::error::{Result, at_most, require};
use crate::job::{Job, pieces};
use crate::orders::MOST_ENTRIES;
use crate::ranking::Ranking;
use crate::vector::dispatched;

/// Up to this length, comparing all pairs in vector registers beats sorting.
const SHORT: usize = 128;
const WIDTH: usize = 8;

/// Which correlation to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Spearman's rho.
    Rho,
    /// Kendall's tau-b.
    Tau,
}

/// Writes the correlation of `x` and `y` over each span. A constant side or a NaN gives NaN.
pub fn correlate(
    measure: Measure,
    (x, y): (&[f64], &[f64]),
    span: impl Fn(usize) -> Range<usize> + Sync,
    out: &mut [f64],
    job: &Job,
) -> Result<()> {
    require(x.len() == y.len(), "both sides must have the same length")?;
    at_most(x.len(), MOST_ENTRIES, "values")?;
    let size = pieces(out.len(), x.len() / 16_384)
        .next()
        .map_or(1, |piece| piece.len());
    job.map(
        out.chunks_mut(size).zip((0..).step_by(size)),
        |(out, first)| correlate_each(measure, (x, y), |at| span(first + at), out, job),
    )?;
    Ok(())
}

dispatched! {
    fn correlate_each(
        measure: Measure,
        sides: (&[f64], &[f64]),
        span: impl Fn(usize) -> Range<usize>,
        out: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        for (at, out) in out.iter_mut().enumerate() {
            let (x, y) = (&sides.0[span(at)], &sides.1[span(at)]);
            let gaps = x.iter().zip(y).fold(false, |any, (x, y)| any | x.is_nan() | y.is_nan());
            let [xy, xx, yy] = match (measure, x.len() <= SHORT) {
                _ if gaps => [0.0; 3],
                (Measure::Rho, true) => short_rho(x, y),
                (Measure::Tau, true) => short_tau(x, y),
                (Measure::Rho, false) => long_rho(x, y, job)?,
                (Measure::Tau, false) => long_tau(x, y, job)?,
            };
            *out = (xy / (xx * yy).sqrt()).clamp(-1.0, 1.0);
        }
        Ok(())
    }
}

type Lanes<T> = [T; WIDTH];

/// Up to `WIDTH` values from `start`, padded with NaN, which is neither above nor below any.
#[inline(always)]
fn block(values: &[f64], start: usize) -> Lanes<f64> {
    std::array::from_fn(|lane| *values.get(start + lane).unwrap_or(&f64::NAN))
}

#[inline(always)]
fn sign(a: f64, b: f64) -> i64 {
    i64::from(a > b) - i64::from(a < b)
}

/// Adds each lane's xy, xx and yy to `sums`.
#[inline(always)]
fn add_products(sums: &mut [Lanes<i64>; 3], x: Lanes<i64>, y: Lanes<i64>) {
    for lane in 0..WIDTH {
        let (x, y) = (i64::from(x[lane] as i32), i64::from(y[lane] as i32));
        sums[0][lane] += x * y;
        sums[1][lane] += x * x;
        sums[2][lane] += y * y;
    }
}

/// The number of values below a value, less the number above it, is twice its centred mid-rank.
#[inline(always)]
fn short_rho(x: &[f64], y: &[f64]) -> [f64; 3] {
    let ranks = |values: &[f64], start| {
        let (block, mut ranks) = (block(values, start), [0; WIDTH]);
        for &other in values {
            (0..WIDTH).for_each(|lane| ranks[lane] += sign(block[lane], other));
        }
        ranks
    };
    let mut sums = [[0; WIDTH]; 3];
    for start in (0..x.len()).step_by(WIDTH) {
        add_products(&mut sums, ranks(x, start), ranks(y, start));
    }
    sums.map(|lanes| lanes.iter().sum::<i64>() as f64)
}

#[inline(always)]
fn short_tau(x: &[f64], y: &[f64]) -> [f64; 3] {
    let mut sums = [[0; WIDTH]; 3];
    for start in (0..x.len()).step_by(WIDTH) {
        let (xs, ys) = (block(x, start), block(y, start));
        for (&x, &y) in x.iter().zip(y) {
            add_products(
                &mut sums,
                xs.map(|own| sign(own, x)),
                ys.map(|own| sign(own, y)),
            );
        }
    }
    sums.map(|lanes| lanes.iter().sum::<i64>() as f64)
}

fn long_rho(x: &[f64], y: &[f64], job: &Job) -> Result<[f64; 3]> {
    let centred = |_, tie: &Range<usize>| ((tie.start + tie.end) as i64 - x.len() as i64) as i32;
    let ranks = job.map(
        [x, y],
        |values| Ok(Ranking::of(values).by_position(centred)),
    )?;
    let dot = |a: &[i32], b: &[i32]| {
        let products = a.iter().zip(b).map(|(&a, &b)| i64::from(a) * i64::from(b));
        products.map(i128::from).sum::<i128>() as f64
    };
    Ok([(0, 1), (0, 0), (1, 1)].map(|(a, b)| dot(&ranks[a], &ranks[b])))
}

fn long_tau(x: &[f64], y: &[f64], job: &Job) -> Result<[f64; 3]> {
    let sides = job.map([x, y], |values| Ok(Ranking::of(values)))?;
    let in_y = sides[1].by_position(|number, _| number as i32);
    let in_y: Vec<_> = sides[0].positions().map(|at| in_y[at] as u32).collect();
    let untied = |side: &Ranking| side.ties().map(|tie| tie.len() * tie.start).sum::<usize>();
    let net = net_agreement(&sides[0], &in_y, sides[1].tie_count(), job)?;
    Ok([
        net as f64,
        untied(&sides[0]) as f64,
        untied(&sides[1]) as f64,
    ])
}

dispatched! {
    /// Takes the values in order of x, and counts those taken so far that are below and above in y.
    fn net_agreement(by_x: &Ranking, in_y: &[u32], distinct: usize, job: &Job) -> Result<i64> {
        let (mut taken, mut net) = (Counter::new(distinct), 0);
        for tie in by_x.ties() {
            job.check()?;
            for y in in_y[tie.clone()].iter().map(|&y| y as usize) {
                let below = taken.below(y);
                let not_above = if distinct == in_y.len() { below } else { taken.below(y + 1) };
                net += (below + not_above) as i64 - tie.start as i64;
            }
            for &y in &in_y[tie] {
                taken.insert(y as usize);
            }
        }
        Ok(net)
    }
}

/// Ranks, some perhaps many times, and a count of those below any rank: a tree of prefix sums, 16 to a node.
///
/// Unlike a binary tree it has no branch to mispredict, and each level is one vector addition.
struct Counter {
    levels: Vec<Vec<[u32; 16]>>,
}

impl Counter {
    fn new(size: usize) -> Self {
        let shifts = (4..=size.max(1).ilog2() + 4).step_by(4);
        Self {
            levels: shifts
                .map(|shift| vec![[0; 16]; (size >> shift) + 1])
                .collect(),
        }
    }

    #[inline(always)]
    fn insert(&mut self, mut rank: usize) {
        for level in &mut self.levels {
            for (count, slot) in level[rank / 16].iter_mut().zip(0_u32..) {
                *count += u32::from(slot > rank as u32 % 16);
            }
            rank /= 16;
        }
    }

    #[inline(always)]
    fn below(&self, mut rank: usize) -> usize {
        let mut count = 0;
        for level in &self.levels {
            count += level[rank / 16][rank % 16] as usize;
            rank /= 16;
        }
        count
    }
}
