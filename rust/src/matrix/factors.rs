//! One half-step of variational Bayesian matrix factorisation, at a cost that follows the known cells.
//!
//! A cell is the inner product of its row's and its column's factors, plus noise. Each has a normal
//! posterior, and those of one side follow from the other's. See Lim and Teh, "Variational Bayesian
//! Approach to Movie Rating Prediction", 2007. The code says rows, and serves columns alike.

use std::array::from_fn;

use super::Grid;
use crate::error::{Result, require};
use crate::runtime::job::{Job, pieces};
use crate::runtime::memory::room;
use crate::runtime::vector::dispatched;

/// Packed vectors are padded to a multiple of this, so that no loop has a remainder.
const LANES: usize = 8;
const PIECES: usize = 16;
/// Cells are predicted this many at a time.
const RUN: usize = 32;

type Lanes = [f64; LANES];

/// The weights [a, b] of a moment of a normal x, which is a Cov[x] + b E[x]E[x]'.
type Entry = [f64; 2];
const COVARIANCE: Entry = [1.0, 0.0];
const SQUARED_MEAN: Entry = [0.0, 1.0];
const SECOND_MOMENT: Entry = [1.0, 1.0];

/// Where the known cells are, row after row.
#[derive(Clone, Copy)]
pub struct Pattern<'a> {
    offsets: &'a [i64],
    columns: &'a [i64],
}

impl<'a> Pattern<'a> {
    /// Row i has the cells `offsets[i]..offsets[i + 1]`, each in one of `width` columns.
    pub fn new(offsets: &'a [i64], columns: &'a [i64], width: usize) -> Result<Self> {
        let whole = offsets.first() == Some(&0) && offsets.last() == Some(&(columns.len() as i64));
        require(whole && offsets.is_sorted(), "offsets must cover the cells")?;
        let inside = columns.iter().all(|&at| (at as usize) < width);
        require(inside, "a cell lies outside the columns")?;
        Ok(Self { offsets, columns })
    }

    fn height(&self) -> usize {
        self.offsets.len() - 1
    }

    fn cells(&self, row: usize) -> std::ops::Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }
}

/// Normal distributions: a row of `means` for each, and a row of `covariances` with its square.
#[derive(Clone, Copy)]
pub struct Normals<'a> {
    means: Grid<'a, f64>,
    covariances: Grid<'a, f64>,
}

impl<'a> Normals<'a> {
    /// Checks that the two tables match.
    pub fn new(means: Grid<'a, f64>, covariances: Grid<'a, f64>) -> Result<Self> {
        let (count, rank) = means.shape();
        let matched = covariances.shape() == (count, rank * rank);
        require(matched, "each mean needs a covariance")?;
        Ok(Self { means, covariances })
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.means.shape().0
    }

    /// The lengths, in lanes, of a packed mean and of a packed triangle.
    fn lengths(&self) -> (usize, usize) {
        let rank = self.means.width;
        (
            rank.div_ceil(LANES),
            (rank * (rank + 1) / 2).div_ceil(LANES),
        )
    }

    /// Writes a mean, and then an upper triangle for each of `entries`.
    ///
    /// Off the diagonal they are multiplied by `mirror`: with 2 on one side, a dot product of two
    /// triangles is that of their squares.
    fn pack(&self, at: usize, entries: &[Entry], mirror: f64, out: &mut [Lanes]) {
        let (mean, (first, second)) = (self.means.row(at), self.lengths());
        out.as_flattened_mut()[..mean.len()].copy_from_slice(mean);
        for (triangle, [a, b]) in out[first..].chunks_exact_mut(second).zip(entries) {
            let mut rest = triangle.as_flattened_mut();
            for (i, covariances) in self.covariances.row(at).chunks(mean.len()).enumerate() {
                let row = rest.split_off_mut(..mean.len() - i).unwrap_or_default();
                for ((cell, covariance), other) in
                    row.iter_mut().zip(&covariances[i..]).zip(&mean[i..])
                {
                    *cell = mirror * (a * covariance + b * mean[i] * other);
                }
                row[0] = a * covariances[i] + b * mean[i] * mean[i];
            }
        }
    }

    /// All of them, packed end to end in `space`.
    fn packed<'s>(&self, entries: &[Entry], space: &'s mut Vec<f64>) -> Result<&'s [Lanes]> {
        let (first, second) = self.lengths();
        let length = first + entries.len() * second;
        room(self.count() * length, size_of::<Lanes>())?;
        let packed = aligned(space, self.count() * length);
        for (at, out) in packed.chunks_exact_mut(length).enumerate() {
            self.pack(at, entries, 1.0, out);
        }
        Ok(packed)
    }
}

/// `count` vectors of zeros in `space`, none of which straddles two cache lines.
fn aligned(space: &mut Vec<f64>, count: usize) -> &mut [Lanes] {
    *space = vec![0.0; (count + 1) * LANES];
    let start = space.as_ptr().align_offset(size_of::<Lanes>()).min(LANES);
    &mut space[start..].as_chunks_mut().0[..count]
}

/// Each row's posterior mean and covariance, from its cells' `values` and their `precisions`.
///
/// `prior` is the rows' precision matrix, with one more row: that matrix times their mean.
pub fn posteriors(
    pattern: Pattern,
    values: &[f64],
    precisions: &[f64],
    columns: Normals,
    prior: Grid<f64>,
    job: &Job,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let (rank, (first, second)) = (columns.means.width, columns.lengths());
    require(
        prior.shape() == (rank + 1, rank),
        "the prior must match the factors",
    )?;
    let each = [values.len(), precisions.len()] == [pattern.columns.len(); 2];
    require(each, "each cell needs a value and a precision")?;
    room(pattern.height() * rank * (rank + 1), 8)?;
    let mut space = Vec::new();
    let moments = columns.packed(&[SECOND_MOMENT], &mut space)?;
    let mut means = vec![0.0; pattern.height() * rank];
    let mut covariances = vec![0.0; pattern.height() * rank * rank];
    let size = pattern
        .height()
        .div_ceil(PIECES)
        .max(1)
        .next_multiple_of(LANES);
    let parts = (means.chunks_mut(size * rank)).zip(covariances.chunks_mut(size * rank * rank));
    job.map(
        parts.zip((0..).step_by(size)),
        |((means, covariances), start)| {
            let mut sums = vec![[0.0; LANES]; first + second];
            let mut systems = vec![[0.0; LANES]; (rank + 1) * rank];
            let mut scratch = vec![[0.0; LANES]; 2 * rank * rank];
            let batches =
                (means.chunks_mut(LANES * rank)).zip(covariances.chunks_mut(LANES * rank * rank));
            for ((means, covariances), start) in batches.zip((start..).step_by(LANES)) {
                job.check()?;
                for (system, &prior) in systems.iter_mut().zip(prior.cells) {
                    *system = [prior; LANES];
                }
                for lane in 0..means.len() / rank {
                    let cells = pattern.cells(start + lane);
                    let (at, values) = (&pattern.columns[cells.clone()], &values[cells.clone()]);
                    accumulate(moments, first, at, values, &precisions[cells], &mut sums);
                    let (shift, triangle) = sums.as_flattened().split_at(first * LANES);
                    let (matrix, right) = systems.split_at_mut(rank * rank);
                    let mut rest = triangle;
                    for (i, row) in matrix.chunks_exact_mut(rank).enumerate() {
                        add_to_lane(&mut row[i..], lane, rest);
                        rest = &rest[rank - i..];
                    }
                    add_to_lane(right, lane, shift);
                }
                invert(&mut systems, rank, &mut scratch);
                let (inverse, solved) = systems.split_at(rank * rank);
                let outputs = means
                    .chunks_mut(rank)
                    .zip(covariances.chunks_mut(rank * rank));
                for (lane, (mean, covariance)) in outputs.enumerate() {
                    mean.iter_mut()
                        .zip(solved)
                        .for_each(|(out, x)| *out = x[lane]);
                    covariance
                        .iter_mut()
                        .zip(inverse)
                        .for_each(|(out, x)| *out = x[lane]);
                }
            }
            Ok(())
        },
    )?;
    Ok((means, covariances))
}

#[inline(always)]
fn add_to_lane(cells: &mut [Lanes], lane: usize, values: &[f64]) {
    for (cell, value) in cells.iter_mut().zip(values) {
        cell[lane % LANES] += value;
    }
}

/// For each cell: the mean of its factors' product, the variance that is due to its row's factors,
/// and the rest of its variance, which is due to its column's.
pub fn predictions(
    pattern: Pattern,
    rows: Normals,
    columns: Normals,
    found: &mut [[f64; 3]],
    job: &Job,
) -> Result<()> {
    let matched = rows.means.shape() == (pattern.height(), columns.means.width);
    require(
        matched && found.len() == pattern.columns.len(),
        "the factors must match the cells",
    )?;
    let (first, second) = columns.lengths();
    let mut space = Vec::new();
    let moments = columns.packed(&[SQUARED_MEAN, COVARIANCE], &mut space)?;
    let mut rest = found;
    let parts = pieces(pattern.height(), PIECES).map(|piece| {
        let count = pattern.cells(piece.end - 1).end - pattern.cells(piece.start).start;
        (piece, rest.split_off_mut(..count).unwrap_or_default())
    });
    job.map(parts, |(piece, mut found)| {
        let mut space = Vec::new();
        let (sums, own) = aligned(&mut space, 3 * RUN + first + 2 * second).split_at_mut(3 * RUN);
        for row in piece {
            job.check()?;
            rows.pack(row, &[COVARIANCE, SECOND_MOMENT], 2.0, own);
            for at in pattern.columns[pattern.cells(row)].chunks(RUN) {
                let found = found.split_off_mut(..at.len()).unwrap_or_default();
                predict(moments, own, first, at, sums, found.as_flattened_mut());
            }
        }
        Ok(())
    })?;
    Ok(())
}

// Every loop below sums into registers. Loops that update arrays of lanes in place are compiled to
// gathers, and take several times as long.

dispatched! {
    /// Over a row's cells: the sums of precision, value and E[x], and of precision and E[xx'].
    fn accumulate(moments: &[Lanes], first: usize, at: &[i64], values: &[f64], precisions: &[f64], sums: &mut [Lanes]) {
        let (length, mut done) = (sums.len(), 0);
        while done < length {
            let (terms, out) = (&moments[done..], &mut sums[done..]);
            done += match length - done {
                _ if done < first => weighted_sum::<1>(terms, length, at, |i| precisions[i] * values[i], out),
                1 => weighted_sum::<1>(terms, length, at, |i| precisions[i], out),
                2 | 3 => weighted_sum::<2>(terms, length, at, |i| precisions[i], out),
                _ => weighted_sum::<4>(terms, length, at, |i| precisions[i], out),
            };
        }
    }
}

/// Writes the weighted sum of the first `N` vectors of the terms `at`, and returns `N`.
#[inline(always)]
fn weighted_sum<const N: usize>(
    terms: &[Lanes],
    length: usize,
    at: &[i64],
    weight: impl Fn(usize) -> f64,
    out: &mut [Lanes],
) -> usize {
    let mut sums = [[0.0; LANES]; N];
    for (i, &column) in at.iter().enumerate() {
        let (weight, term) = (weight(i), &terms[column as usize * length..][..N]);
        for vector in 0..N {
            for lane in 0..LANES {
                sums[vector][lane] += weight * term[vector][lane];
            }
        }
    }
    out[..N].copy_from_slice(&sums);
    N
}

dispatched! {
    /// Solves one system in each lane. `systems` holds the upper triangle of A and then a row b,
    /// and is left holding inv(A) and then b inv(A).
    ///
    /// With Cholesky's A = LL', inv(A) is MM' for M = inv(L'). The matrices are too small for
    /// faer to use vectors within one, and it has no batches.
    fn invert(systems: &mut [Lanes], rank: usize, scratch: &mut [Lanes]) {
        let (lower, upper) = scratch.split_at_mut(rank * rank);
        for i in 0..rank {
            for j in 0..=i {
                let (entry, sums) = (systems[j * rank + i], products(&lower[i * rank..][..j], &lower[j * rank..]));
                let inverse = lower[j * rank + j];
                // The diagonal holds reciprocals. Rounding must not take one past zero.
                lower[i * rank + j] = match j < i {
                    true => from_fn(|lane| (entry[lane] - sums[lane]) * inverse[lane]),
                    false => from_fn(|lane| 1.0 / (entry[lane] - sums[lane]).max(1e-14 * entry[lane]).sqrt()),
                };
            }
            let inverse = lower[i * rank + i];
            for j in 0..i {
                let sums = products(&lower[i * rank..][j..i], &upper[j * rank + j..]);
                upper[j * rank + i] = from_fn(|lane| -sums[lane] * inverse[lane]);
            }
            upper[i * rank + i] = inverse;
        }
        let (inverse, right) = systems.split_at_mut(rank * rank);
        for i in 0..rank {
            for j in i..rank {
                inverse[i * rank + j] = products(&upper[i * rank..][j..rank], &upper[j * rank + j..]);
                inverse[j * rank + i] = inverse[i * rank + j];
            }
            lower[i] = products(right, &inverse[i * rank..]);
        }
        right.copy_from_slice(&lower[..rank]);
    }
}

dispatched! {
    /// The dot products of the three parts of `own` with those of each of the columns `at`.
    ///
    /// They pass through `sums`, or the compiler would split the vectors to add across them.
    fn predict(moments: &[Lanes], own: &[Lanes], first: usize, at: &[i64], sums: &mut [Lanes], found: &mut [f64]) {
        let (length, middle) = (own.len(), (first + own.len()) / 2);
        let (a, b, c) = (&own[..first], &own[first..middle], &own[middle..]);
        for (&column, sums) in at.iter().zip(sums.as_chunks_mut().0) {
            let other = &moments[column as usize * length..][..length];
            *sums = [products(a, other), products(b, &other[first..]), products(c, &other[middle..])];
        }
        for (found, x) in found.iter_mut().zip(sums) {
            *found = ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
        }
    }
}

/// In each lane, the sum of products as far as the shorter slice goes.
#[inline(always)]
fn products(a: &[Lanes], b: &[Lanes]) -> Lanes {
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums
}
