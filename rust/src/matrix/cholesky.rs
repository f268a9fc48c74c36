//! Small matrices and their Cholesky factors, in buffers that are used again and again.
//!
//! Each respondent, and each row with gaps, has a system of its own, of up to about a hundred rows.

use crate::runtime::vector::{self, dispatched};

/// The diagonal is raised by each of these shares in turn, until a singular matrix can be factored.
const JITTERS: [f64; 5] = [0.0, 1e-14, 1e-11, 1e-8, 1e-5];

/// A small matrix, stored row by row.
#[derive(Clone, Debug, Default)]
pub struct Panel {
    cells: Vec<f64>,
    height: usize,
    width: usize,
}

impl Panel {
    /// Becomes `height` rows of `width` zeros, and has `write` fill each.
    #[inline(always)]
    pub fn fill(&mut self, height: usize, width: usize, mut write: impl FnMut(usize, &mut [f64])) {
        (self.height, self.width) = (height, width);
        self.cells.clear();
        self.cells.resize(height * width, 0.0);
        for (at, row) in self.cells.chunks_exact_mut(width.max(1)).enumerate() {
            write(at, row);
        }
    }

    /// The rows.
    #[inline(always)]
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.cells.chunks_exact(self.width.max(1))
    }

    /// One row.
    #[inline(always)]
    pub fn row(&self, at: usize) -> &[f64] {
        &self.cells[at * self.width..][..self.width]
    }

    /// One row, to change.
    #[inline(always)]
    pub fn row_mut(&mut self, at: usize) -> &mut [f64] {
        &mut self.cells[at * self.width..][..self.width]
    }

    /// Two rows: one to change, and another to read.
    #[inline(always)]
    pub fn row_pair(&mut self, changed: usize, read: usize) -> (&mut [f64], &[f64]) {
        let spans = [changed, read].map(|at| at * self.width..(at + 1) * self.width);
        let [changed, read] = self.cells.get_disjoint_mut(spans).expect("two rows");
        (changed, read)
    }

    /// Adds a last row of zeros.
    #[inline(always)]
    pub fn push(&mut self) -> &mut [f64] {
        self.height += 1;
        self.cells.resize(self.height * self.width, 0.0);
        self.row_mut(self.height - 1)
    }

    /// All cells, row after row.
    pub fn cells(&self) -> &[f64] {
        &self.cells
    }

    /// Becomes A B.
    #[inline(always)]
    pub fn product(&mut self, a: &Self, b: &Self) {
        self.fill(
            a.height,
            b.width,
            #[inline(always)]
            |i, row| {
                combine(row, a.row(i).iter().copied(), &b.cells, b.width);
            },
        );
    }

    /// Becomes A' B.
    #[inline(always)]
    pub fn cross_product(&mut self, a: &Self, b: &Self) {
        self.fill(
            a.width,
            b.width,
            #[inline(always)]
            |i, row| {
                combine(row, a.rows().map(|above| above[i]), &b.cells, b.width);
            },
        );
    }
}

/// Adds to `sums` the last cells of each of some `rows` of one `width`, times that row's factor.
#[inline(always)]
fn combine(
    sums: &mut [f64],
    factors: impl Iterator<Item = f64> + Clone,
    rows: &[f64],
    width: usize,
) {
    let terms = factors.zip(rows.chunks_exact(width.max(1)));
    let sums = strips::<32>(sums, terms.clone());
    let sums = strips::<16>(sums, terms.clone());
    let sums = strips::<8>(sums, terms.clone());
    let sums = strips::<4>(sums, terms.clone());
    let sums = strips::<2>(sums, terms.clone());
    strips::<1>(sums, terms);
}

/// The same for as many runs of `N` sums as fit, each of which stays in registers. Returns the rest.
#[inline(always)]
fn strips<'a, 'b, const N: usize>(
    sums: &'a mut [f64],
    terms: impl Iterator<Item = (f64, &'b [f64])> + Clone,
) -> &'a mut [f64] {
    let length = sums.len();
    let (runs, rest) = sums.as_chunks_mut::<N>();
    for (run, start) in runs.iter_mut().zip((0..).step_by(N)) {
        let mut lanes = *run;
        for (factor, row) in terms.clone() {
            let cells = &row[row.len() - length + start..][..N];
            for lane in 0..N {
                lanes[lane] += factor * cells[lane];
            }
        }
        *run = lanes;
    }
    rest
}

/// The upper triangular U with U'U = A. It is NaN if A can't be factored.
#[derive(Debug, Default)]
pub struct Cholesky {
    upper: Panel,
}

impl Cholesky {
    /// Factors the matrix whose row `i`, from the diagonal on, `write` gives.
    #[inline(always)]
    pub fn factor(&mut self, size: usize, mut write: impl FnMut(usize, &mut [f64])) {
        for jitter in JITTERS {
            self.upper.fill(size, size, |i, row| {
                write(i, &mut row[i..]);
                row[i] = (row[i] * (1.0 + jitter)).max(f64::MIN_POSITIVE);
            });
            if decompose(&mut self.upper) {
                return;
            }
        }
        self.upper.cells.fill(f64::NAN);
    }

    /// Factors the block of `matrix` in the rows and columns `chosen`.
    pub fn factor_block(&mut self, matrix: super::Grid<f64>, chosen: &[usize]) {
        self.factor(chosen.len(), |i, row| {
            let source = matrix.row(chosen[i]);
            for (cell, &j) in row.iter_mut().zip(&chosen[i..]) {
                *cell = source[j];
            }
        });
    }

    /// The log of the determinant of A.
    pub fn log_determinant(&self) -> f64 {
        let rows = self.upper.rows().enumerate();
        rows.map(|(i, row)| 2.0 * row[i].ln()).sum()
    }

    /// Replaces B with inv(U') B, whose columns' inner products are those of B under inv(A).
    #[inline(always)]
    pub fn whiten(&self, right: &mut Panel) {
        for (i, pivot) in self.upper.rows().enumerate() {
            let (above, rest) = right.cells.split_at_mut(i * right.width);
            let row = &mut rest[..right.width];
            combine(
                row,
                self.upper.rows().map(|each| -each[i]),
                above,
                right.width,
            );
            row.iter_mut().for_each(|cell| *cell /= pivot[i]);
        }
    }

    /// Replaces b with inv(A) b.
    pub fn solve(&self, right: &mut [f64]) {
        for (i, row) in self.upper.rows().enumerate() {
            right[i] /= row[i];
            let (known, later) = right.split_at_mut(i + 1);
            vector::add(later, &row[i + 1..], -known[i]);
        }
        for (i, row) in self.upper.rows().enumerate().rev() {
            right[i] = (right[i] - vector::dot(&row[i + 1..], &right[i + 1..])) / row[i];
        }
    }
}

dispatched! {
    /// Replaces the upper triangle of A with U. Returns whether A was positive definite.
    fn decompose(upper: &mut Panel) -> bool {
        let size = upper.width;
        for i in 0..size {
            let (above, rest) = upper.cells.split_at_mut(i * size);
            // Whole vectors are quicker, and what they write below the diagonal is never used.
            let (row, start) = (&mut rest[..size], size.saturating_sub((size - i).next_multiple_of(8)));
            combine(&mut row[start..], above.chunks_exact(size).map(|each| -each[i]), above, size);
            if !(row[i] > 0.0 && row[i].is_finite()) {
                return false;
            }
            let scale = row[i].sqrt().recip();
            row[i..].iter_mut().for_each(|cell| *cell *= scale);
            row[start..i].fill(0.0);
        }
        true
    }
}
