//! Local kriging: Gaussian process regression over rows, from each new row's k nearest neighbours.
//!
//! See Cressie, "Statistics for Spatial Data", 1993, and Rasmussen and Williams, "Gaussian
//! Processes for Machine Learning", 2006.

use super::cholesky::{Cholesky, Panel};
use super::{Grid, positions};
use crate::error::{Result, require};
use crate::runtime::job::{Job, pieces};
use crate::runtime::memory::room;
use crate::runtime::vector::dispatched;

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
    /// How the kernel measures distance.
    pub metric: Metric<'a>,
}

/// A distance between two rows, over the cells that the new one knows.
#[derive(Clone, Copy)]
pub enum Metric<'a> {
    /// The sum of absolute differences, which one odd cell can't dominate.
    CityBlock,
    /// The root of the sum of squares.
    Euclidean,
    /// The same after whitening by this covariance.
    Mahalanobis(Grid<'a, f64>),
}

/// What is found for a batch of rows, row after row.
#[derive(Debug, Default)]
pub struct Kriged {
    /// The neighbours' positions.
    pub positions: Vec<u32>,
    /// The neighbours' weights.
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
}

impl Reference<'_> {
    /// Finds `count` neighbours for each of `rows`, in which NaN is a gap, and weighs them.
    ///
    /// Neighbours are the nearest by city-block distance over the row's k known cells. The kernel
    /// is 1 / (1 + d / l) of the metric's distance d, with l = sqrt(2k), or 2k for city blocks.
    /// `nugget` is the variance of the noise.
    pub fn krige(&self, rows: Grid<f64>, count: usize, nugget: f64, job: &Job) -> Result<Kriged> {
        let (height, width) = self.measured.shape();
        let fits = self.columns.shape() == (width, height)
            && !matches!(self.metric, Metric::Mahalanobis(each) if each.shape() != (width, width));
        require(
            fits && rows.width == width,
            "the tables must have the same columns",
        )?;
        require(
            (1..=height.min(1024)).contains(&count),
            "count must be from 1 to the number of rows, and at most 1024",
        )?;
        room(rows.shape().0 * count * 3, 32)?;
        let parts = job.map(pieces(rows.shape().0, 16), |piece| {
            let (mut scratch, mut found) = (Scratch::default(), Kriged::default());
            for row in piece.map(|at| rows.row(at)) {
                job.check()?;
                positions(row.iter().map(|cell| !cell.is_nan()), &mut scratch.known);
                self.search(row, count, &mut scratch);
                self.solve_weights(row, nugget, &mut scratch, &mut found);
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

    fn solve_weights(&self, row: &[f64], nugget: f64, scratch: &mut Scratch, found: &mut Kriged) {
        let Scratch {
            known,
            nearest,
            factor,
            differences,
            kernel,
            ..
        } = scratch;
        let count = nearest.len();
        differences.fill(known.len(), count.next_multiple_of(LANES), |i, cells| {
            let column = self.columns.row(known[i]);
            for (cell, &at) in cells.iter_mut().zip(&*nearest) {
                *cell = f64::from(column[at as usize]) - row[known[i]];
            }
        });
        if let Metric::Mahalanobis(covariance) = self.metric
            && known.len() <= MOST_WHITENED
        {
            factor.factor_block(covariance, known);
            factor.whiten(differences);
        }
        match self.metric {
            Metric::CityBlock => kernel_table(differences, count, f64::abs, |sum| sum, kernel),
            _ => kernel_table(differences, count, |x| x * x, f64::sqrt, kernel),
        }
        let between = |i: usize| &kernel.rows().nth(i).unwrap_or_default()[..count];
        let cross_kernel = between(count);
        factor.factor(count, |i, cells| {
            cells.copy_from_slice(&between(i)[i..]);
            cells[0] += nugget;
        });
        let start = found.weights.len();
        found.weights.extend(cross_kernel);
        factor.solve(&mut found.weights[start..]);
        found.positions.extend(nearest.iter().map(|&at| at as u32));
        found.cross_kernel.extend(cross_kernel);
    }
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
    /// The upper triangle of the kernel among the `count` columns of `differences`, and a last row
    /// for the origin. A distance is the `root` of a sum of `power`s.
    fn kernel_table<P: Fn(f64) -> f64, R: Fn(f64) -> f64>(differences: &Panel, count: usize, power: P, root: R, kernel: &mut Panel) {
        let length_scale = root(2.0 * differences.rows().len().max(1) as f64);
        kernel.fill(count + 1, count.next_multiple_of(LANES), #[inline(always)] |i, cells| {
            let first = if i < count { i / LANES } else { 0 };
            for (at, block) in cells.as_chunks_mut::<LANES>().0.iter_mut().enumerate().skip(first) {
                let mut sums = [0.0; LANES];
                for row in differences.rows() {
                    let centre = if i < count { row[i] } else { 0.0 };
                    for (sum, cell) in sums.iter_mut().zip(&row[at * LANES..][..LANES]) {
                        *sum += power(cell - centre);
                    }
                }
                for (cell, sum) in block.iter_mut().zip(sums) {
                    *cell = length_scale / (length_scale + root(sum));
                }
            }
        });
    }
}
