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

use pulp::bytemuck::{cast_slice, cast_slice_mut};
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
    fn with_simd<S: Simd>(mut self, simd: S) -> Result<()> {
        // Short spans wait until enough of about their length fill the lanes.
        let mut waiting: [Vec<_>; 17] = Default::default();
        let mut cells = Vec::new();
        for at in 0..self.out.len() {
            let span = (self.span)(at);
            let Some(lanes) = waiting.get_mut(span.len().div_ceil(S::F64_LANES)) else {
                let (x, y) = (&self.sides.0[span.clone()], &self.sides.1[span]);
                self.out[at] = by_sorting(self.measure, x, y, self.job)?;
                continue;
            };
            lanes.push((at, span));
            if lanes.len() == S::F64_LANES {
                self.settle(simd, lanes, &mut cells);
            }
        }
        for lanes in waiting.iter_mut().filter(|lanes| !lanes.is_empty()) {
            self.settle(simd, lanes, &mut cells);
        }
        Ok(())
    }
}

impl<F> Batch<'_, F> {
    #[inline(always)]
    fn settle<S: Simd>(
        &mut self,
        simd: S,
        lanes: &mut Vec<(usize, Range<usize>)>,
        cells: &mut Vec<Position<S>>,
    ) {
        let found = match self.measure {
            Measure::Rho => by_all_pairs(simd, Measure::Rho, self.sides, lanes, cells),
            Measure::Tau => by_all_pairs(simd, Measure::Tau, self.sides, lanes, cells),
        };
        let (cosines, numbers) = cast_slice::<_, f64>(&found).split_at(S::F64_LANES);
        for (((at, span), cosine), &numbers) in lanes.iter().zip(cosines).zip(numbers) {
            let has_nan = numbers < f64::from(span.len() as u32);
            self.out[*at] = if has_nan {
                f64::NAN
            } else {
                cosine.clamp(-1.0, 1.0)
            };
        }
        lanes.clear();
    }
}

/// One position of some spans: x, y, and their ranks. No vector straddles two cache lines.
#[repr(align(64))]
struct Position<S: Simd>([S::f64s; 4]);

/// For few values, comparing all pairs beats sorting. Each span takes one lane of the vectors.
///
/// Returns the cosines, and how many positions hold a number on both sides.
#[inline(always)]
fn by_all_pairs<S: Simd>(
    simd: S,
    measure: Measure,
    sides: (&[f64], &[f64]),
    lanes: &[(usize, Range<usize>)],
    cells: &mut Vec<Position<S>>,
) -> [S::f64s; 2] {
    let (zero, nan) = (simd.splat_f64s(0.0), simd.splat_f64s(f64::NAN));
    // The padding is neither above nor below any value.
    cells.clear();
    for (lane, (_, span)) in lanes.iter().enumerate() {
        while cells.len() < span.len() {
            cells.push(Position([nan, nan, zero, zero]));
        }
        let values = sides.0[span.clone()].iter().zip(&sides.1[span.clone()]);
        for (cell, (&x, &y)) in cells.iter_mut().zip(values) {
            let cell: &mut [f64] = cast_slice_mut(&mut cell.0);
            (cell[lane], cell[S::F64_LANES + lane]) = (x, y);
        }
    }

    let (mut sums, mut numbers, mut later) = ([zero; 3], zero, &mut cells[..]);
    while let Some(&mut Position([x, y, mut x_rank, mut y_rank])) = later.split_off_first_mut() {
        for Position(other) in later.iter_mut() {
            let (x, y) = (sign(simd, x, other[0]), sign(simd, y, other[1]));
            match measure {
                // The values below, less the values above, are twice the centred mid-rank.
                Measure::Rho => {
                    (x_rank, y_rank) = (simd.add_f64s(x_rank, x), simd.add_f64s(y_rank, y));
                    (other[2], other[3]) = (simd.sub_f64s(other[2], x), simd.sub_f64s(other[3], y));
                }
                Measure::Tau => add_products(simd, &mut sums, x, y),
            }
        }
        add_products(simd, &mut sums, x_rank, y_rank);
        let is_number = simd.and_m64s(simd.equal_f64s(x, x), simd.equal_f64s(y, y));
        let one_more = simd.add_f64s(numbers, simd.splat_f64s(1.0));
        numbers = simd.select_f64s(is_number, one_more, numbers);
    }
    let cosine = simd.div_f64s(sums[0], simd.sqrt_f64s(simd.mul_f64s(sums[1], sums[2])));
    [cosine, numbers]
}

/// 1 where `a` is above `b`, -1 where it is below, and otherwise 0.
#[inline(always)]
fn sign<S: Simd>(simd: S, a: S::f64s, b: S::f64s) -> S::f64s {
    let (one, zero) = (simd.splat_f64s(1.0), simd.splat_f64s(0.0));
    let above = simd.select_f64s(simd.greater_than_f64s(a, b), one, zero);
    simd.select_f64s(simd.less_than_f64s(a, b), simd.splat_f64s(-1.0), above)
}

#[inline(always)]
fn add_products<S: Simd>(simd: S, sums: &mut [S::f64s; 3], x: S::f64s, y: S::f64s) {
    sums[0] = simd.mul_add_e_f64s(x, y, sums[0]);
    sums[1] = simd.mul_add_e_f64s(x, x, sums[1]);
    sums[2] = simd.mul_add_e_f64s(y, y, sums[2]);
}

#[inline(always)]
fn by_sorting(measure: Measure, x: &[f64], y: &[f64], job: &Job) -> Result<f64> {
    let has_nan = |side: &[f64]| side.iter().fold(false, |any, value| any | value.is_nan());
    let [xy, xx, yy] = match measure {
        _ if has_nan(x) || has_nan(y) => return Ok(f64::NAN),
        Measure::Rho => rho_by_sorting(x, y, job)?,
        Measure::Tau => tau_by_sorting(x, y, job)?,
    };
    Ok((xy / (xx * yy).sqrt()).clamp(-1.0, 1.0))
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
