//! Spearman's rho and Kendall's tau-b.
//!
//! Both are a cosine: of centred mid-ranks for rho, and of the signs of all differences for tau.
//! The sums are whole numbers, so a perfect match is exactly 1. See Spearman, "The proof and
//! measurement of association between two things", 1904, and Kendall, "The treatment of ties in
//! ranking problems", 1945.
//!
//! On long inputs tau takes O(n log n) time: it sorts by one side, and counts inversions in the
//! other with a wide form of the tree in Fenwick, "A new data structure for cumulative frequency
//! tables", 1994.

pub mod ranking;

use std::ops::Range;

use pulp::{Simd, WithSimd};

use crate::correlation::ranking::Ranking;
use crate::error::{Result, at_most, require};
use crate::orders::MOST_ENTRIES;
use crate::runtime::job::{Job, pieces};
use crate::runtime::vector::dispatched;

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
        |(out, first)| {
            let span = |at| span(first + at);
            pulp::Arch::new().dispatch(Batch {
                measure,
                sides: (x, y),
                span,
                out,
                job,
            })
        },
    )?;
    Ok(())
}

/// Some spans. The compiler vectorises the wrong loop of `by_all_pairs`, so its SIMD is explicit.
struct Batch<'a, F> {
    measure: Measure,
    sides: (&'a [f64], &'a [f64]),
    span: F,
    out: &'a mut [f64],
    job: &'a Job,
}

impl<F: Fn(usize) -> Range<usize>> WithSimd for Batch<'_, F> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        for (at, out) in self.out.iter_mut().enumerate() {
            let (x, y) = (
                &self.sides.0[(self.span)(at)],
                &self.sides.1[(self.span)(at)],
            );
            let is_short = x.len() <= 16 * S::F64_LANES;
            let [xy, xx, yy] = match self.measure {
                Measure::Rho if is_short => by_all_pairs(simd, Measure::Rho, x, y),
                Measure::Tau if is_short => by_all_pairs(simd, Measure::Tau, x, y),
                _ if x
                    .iter()
                    .chain(y)
                    .fold(false, |any, value| any | value.is_nan()) =>
                {
                    [0.0; 3]
                }
                Measure::Rho => rho_by_sorting(x, y, self.job)?,
                Measure::Tau => tau_by_sorting(x, y, self.job)?,
            };
            *out = (xy / (xx * yy).sqrt()).clamp(-1.0, 1.0);
        }
        Ok(())
    }
}

/// For few values, comparing all pairs in vector registers beats sorting.
#[inline(always)]
fn by_all_pairs<S: Simd>(simd: S, measure: Measure, x: &[f64], y: &[f64]) -> [f64; 3] {
    let mut sums = [simd.splat_f64s(0.0); 3];
    for (xs, ys) in x.chunks(S::F64_LANES).zip(y.chunks(S::F64_LANES)) {
        let ((xs, mut x_ranks), (ys, mut y_ranks)) = (block(simd, xs), block(simd, ys));
        for (&x, &y) in x.iter().zip(y) {
            let (x, y) = (
                add_signs(simd, x_ranks, xs, x),
                add_signs(simd, y_ranks, ys, y),
            );
            match measure {
                // The values below, less the values above, are twice the centred mid-rank.
                Measure::Rho => (x_ranks, y_ranks) = (x, y),
                Measure::Tau => add_products(simd, &mut sums, x, y),
            }
        }
        add_products(simd, &mut sums, x_ranks, y_ranks);
    }
    [
        simd.reduce_sum_f64s(sums[0]),
        simd.reduce_sum_f64s(sums[1]),
        simd.reduce_sum_f64s(sums[2]),
    ]
}

/// Some values padded with NaN, which is neither above nor below any; and zeros to count from,
/// but for a NaN among the values, which spreads from there to the result.
#[inline(always)]
fn block<S: Simd>(simd: S, values: &[f64]) -> (S::f64s, S::f64s) {
    let (loaded, nan) = (simd.partial_load_f64s(values), simd.splat_f64s(f64::NAN));
    let inside = simd.mask_between_m64s(0, values.len() as u64).mask();
    let start = simd.select_f64s(simd.equal_f64s(loaded, loaded), simd.splat_f64s(0.0), nan);
    (simd.select_f64s(inside, loaded, nan), start)
}

/// `counts`, plus 1 where the block is above `other`, less 1 where it is below.
#[inline(always)]
fn add_signs<S: Simd>(simd: S, counts: S::f64s, block: S::f64s, other: f64) -> S::f64s {
    let (other, one) = (simd.splat_f64s(other), simd.splat_f64s(1.0));
    let above = simd.select_f64s(
        simd.greater_than_f64s(block, other),
        one,
        simd.splat_f64s(0.0),
    );
    let sign = simd.select_f64s(
        simd.less_than_f64s(block, other),
        simd.splat_f64s(-1.0),
        above,
    );
    simd.add_f64s(counts, sign)
}

#[inline(always)]
fn add_products<S: Simd>(simd: S, sums: &mut [S::f64s; 3], x: S::f64s, y: S::f64s) {
    sums[0] = simd.mul_add_e_f64s(x, y, sums[0]);
    sums[1] = simd.mul_add_e_f64s(x, x, sums[1]);
    sums[2] = simd.mul_add_e_f64s(y, y, sums[2]);
}

fn rho_by_sorting(x: &[f64], y: &[f64], job: &Job) -> Result<[f64; 3]> {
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

fn tau_by_sorting(x: &[f64], y: &[f64], job: &Job) -> Result<[f64; 3]> {
    let sides = job.map([x, y], |values| Ok(Ranking::of(values)))?;
    let in_y = sides[1].by_position(|number, _| number as i32);
    let in_y: Vec<_> = sides[0].positions().map(|at| in_y[at] as u32).collect();
    let untied = |side: &Ranking| side.ties().map(|tie| tie.len() * tie.start).sum::<usize>();
    let net = concordant_less_discordant(&sides[0], &in_y, sides[1].distinct_count(), job)?;
    Ok([
        net as f64,
        untied(&sides[0]) as f64,
        untied(&sides[1]) as f64,
    ])
}

dispatched! {
    /// Takes the values in order of x, and counts those taken so far that are below and above in y.
    fn concordant_less_discordant(
        by_x: &Ranking,
        in_y: &[u32],
        distinct: usize,
        job: &Job,
    ) -> Result<i64> {
        let (mut taken, mut net) = (PrefixSumTree::new(distinct), 0);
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

/// A multiset of ranks that counts those below any rank: a tree of prefix sums, 16 to a node.
///
/// Unlike a binary tree it has no branch to mispredict, and each level is one vector addition.
struct PrefixSumTree {
    levels: Vec<Vec<[u32; 16]>>,
}

impl PrefixSumTree {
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
