//! Local kriging: Gaussian process regression over rows, from each new row's k nearest neighbours.
//!
//! See Cressie, "Statistics for Spatial Data", 1993, and Rasmussen and Williams, "Gaussian
//! Processes for Machine Learning", 2006.

use super::cholesky::{Cholesky, Panel};
use super::{Grid, positions};
use crate::error::{Result, require};
use crate::runtime::job::{Job, pieces};
use crate::runtime::memory::room;
use crate::runtime::vector::{self, dispatched};

/// Rows of neighbours are padded to a multiple of this, so that no loop has a remainder.
const LANES: usize = 8;
/// With more known cells than this, distances are Euclidean: whitening costs their cube.
const MOST_WHITENED: usize = 128;

/// The rows among which neighbours are sought.
pub struct Reference<'a> {
    /// Their values with gaps filled, transposed: a row of this is a column of the matrix.
    pub columns: Grid<'a, f32>,
    /// Which of their cells were measured, a row for each.
    pub measured: Grid<'a, bool>,
    /// The covariance that makes distances Mahalanobis distances. Without it they are Euclidean.
    pub metric: Option<Grid<'a, f64>>,
}

/// What is found for a batch of rows, row after row.
#[derive(Debug, Default)]
pub struct Kriged {
    /// The neighbours' positions.
    pub positions: Vec<u32>,
    /// The neighbours' weights, for each nugget (noise variance) in turn.
    pub weights: Vec<f64>,
    /// The kernel between the row and each neighbour.
    pub cross_kernel: Vec<f64>,
}

/// Space that one thread uses for row after row.
#[derive(Default)]
struct Scratch {
    known: Vec<usize>,
    distances: Vec<f32>,
    nearest: Vec<u64>,
    factor: Cholesky,
    differences: Panel,
    kernel: Panel,
    weights: Panel,
}

impl Reference<'_> {
    /// Finds `count` neighbours for each of `rows`, in which NaN is a gap, and weighs them.
    ///
    /// Neighbours are the nearest by city-block distance over the row's k known cells. The kernel
    /// is 1 / (1 + d / sqrt(2k)) of the Mahalanobis distance d, whose usual size is sqrt(2k).
    pub fn krige(
        &self,
        rows: Grid<f64>,
        count: usize,
        nuggets: &[f64],
        job: &Job,
    ) -> Result<Kriged> {
        let (height, width) = self.measured.shape();
        let fits = self.columns.shape() == (width, height)
            && self
                .metric
                .is_none_or(|metric| metric.shape() == (width, width));
        require(
            fits && rows.width == width,
            "the tables must have the same columns",
        )?;
        require(
            (1..=height.min(1024)).contains(&count),
            "count must be from 1 to the number of rows, and at most 1024",
        )?;
        room(rows.shape().0 * count * (nuggets.len() + 2), 32)?;
        let parts = job.map(pieces(rows.shape().0, 16), |piece| {
            let (mut scratch, mut found) = (Scratch::default(), Kriged::default());
            for row in piece.map(|at| rows.row(at)) {
                job.check()?;
                positions(row.iter().map(|cell| !cell.is_nan()), &mut scratch.known);
                self.search(row, count, &mut scratch);
                self.solve_weights(row, nuggets, &mut scratch, &mut found);
            }
            Ok(found)
        })?;
        Ok(parts.into_iter().fold(Kriged::default(), |mut all, part| {
            all.positions.extend(part.positions);
            all.weights.extend(part.weights);
            all.cross_kernel.extend(part.cross_kernel);
            all
        }))
    }

    fn search(&self, row: &[f64], count: usize, scratch: &mut Scratch) {
        let Scratch {
            known,
            distances,
            nearest,
            ..
        } = scratch;
        city_block(self.columns, row, known, distances);
        // A row that has measured nothing in the new row's gaps can only echo the values that
        // were filled in. The new row itself is one, when a matrix's own gaps are being filled.
        let is_uninformative = |at: usize| {
            !(self.measured.row(at).iter().zip(row)).any(|(&has, cell)| has && cell.is_nan())
        };
        for (at, distance) in distances.iter_mut().enumerate() {
            if *distance == 0.0 && is_uninformative(at) {
                *distance = f32::INFINITY;
            }
        }
        // The bits of a float that is not negative sort as it does.
        let keys = distances
            .iter()
            .zip(0..)
            .map(|(d, at)| u64::from(d.to_bits()) << 32 | at);
        nearest.clear();
        nearest.extend(keys);
        nearest.select_nth_unstable(count - 1);
        nearest.truncate(count);
        nearest
            .iter_mut()
            .for_each(|key| *key &= u64::from(u32::MAX));
    }

    fn solve_weights(
        &self,
        row: &[f64],
        nuggets: &[f64],
        scratch: &mut Scratch,
        found: &mut Kriged,
    ) {
        let Scratch {
            known,
            nearest,
            factor,
            differences,
            kernel,
            weights,
            ..
        } = scratch;
        let count = nearest.len();
        differences.fill(known.len(), count.next_multiple_of(LANES), |i, cells| {
            let column = self.columns.row(known[i]);
            for (cell, &at) in cells.iter_mut().zip(&*nearest) {
                *cell = f64::from(column[at as usize]) - row[known[i]];
            }
        });
        if let Some(metric) = self.metric.filter(|_| known.len() <= MOST_WHITENED) {
            factor.factor_block(metric, known);
            factor.whiten(differences);
        }
        kernel_table(differences, count, kernel);
        let between = |i: usize| &kernel.rows().nth(i).unwrap_or_default()[..count];
        let cross_kernel = between(count);
        for nugget in nuggets {
            factor.factor(count, |i, cells| {
                cells.copy_from_slice(&between(i)[i..]);
                cells[0] += nugget;
            });
            weights.fill(count, 1, |i, cells| cells[0] = cross_kernel[i]);
            factor.solve(weights);
            found.weights.extend(weights.rows().map(|cells| cells[0]));
        }
        found.positions.extend(nearest.iter().map(|&at| at as u32));
        found.cross_kernel.extend(cross_kernel);
    }
}

/// For each row of `positions`, the sum of those rows of `table`, each times its weight.
pub fn weighted_rows(
    positions: Grid<u32>,
    weights: Grid<f64>,
    table: Grid<f64>,
    job: &Job,
) -> Result<Vec<f64>> {
    require(
        positions.shape() == weights.shape(),
        "each position needs a weight",
    )?;
    let inside = |&at: &u32| (at as usize) < table.shape().0;
    require(
        positions.cells.iter().all(inside),
        "positions must be rows of the table",
    )?;
    room(positions.shape().0 * table.width, 16)?;
    let parts = job.map(pieces(positions.shape().0, 4), |piece| {
        let mut sums = vec![0.0; piece.len() * table.width];
        for (sums, row) in sums.chunks_exact_mut(table.width).zip(piece) {
            for (&at, &weight) in positions.row(row).iter().zip(weights.row(row)) {
                vector::add(sums, table.row(at as usize), weight);
            }
        }
        Ok(sums)
    })?;
    Ok(parts.concat())
}

dispatched! {
    fn city_block(columns: Grid<f32>, row: &[f64], known: &[usize], distances: &mut Vec<f32>) {
        distances.clear();
        distances.resize(columns.width, 0.0);
        for &column in known {
            let value = row[column] as f32;
            for (distance, other) in distances.iter_mut().zip(columns.row(column)) {
                *distance += (other - value).abs();
            }
        }
    }
}

dispatched! {
    /// The upper triangle of the kernel among the `count` columns of `offsets`, and a last row
    /// for the origin.
    fn kernel_table(differences: &Panel, count: usize, kernel: &mut Panel) {
        let length_scale = (2.0 * differences.rows().len().max(1) as f64).sqrt();
        kernel.fill(count + 1, count.next_multiple_of(LANES), #[inline(always)] |i, cells| {
            let first = if i < count { i / LANES } else { 0 };
            for (at, block) in cells.as_chunks_mut::<LANES>().0.iter_mut().enumerate().skip(first) {
                let mut squares = [0.0; LANES];
                for row in differences.rows() {
                    let centre = if i < count { row[i] } else { 0.0 };
                    for (square, cell) in squares.iter_mut().zip(&row[at * LANES..][..LANES]) {
                        *square += (cell - centre) * (cell - centre);
                    }
                }
                for (cell, square) in block.iter_mut().zip(squares) {
                    *cell = length_scale / (length_scale + square.sqrt());
                }
            }
        });
    }
}
