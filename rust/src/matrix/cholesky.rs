//! The Cholesky factor of a matrix, by faer, in buffers that are used again and again.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Accum, MatMut, MatRef, Par};

use crate::error::Result;
use crate::runtime::job::Job;

/// The diagonal is raised by each of these shares in turn, until a singular matrix can be factored.
///
/// faer's own regularisation has one threshold for all columns, whose scales may be far apart.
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
    pub fn product(&mut self, a: &Self, b: &Self) {
        self.multiply(a.view(), b.view());
    }

    /// Becomes A' B.
    pub fn cross_product(&mut self, a: &Self, b: &Self) {
        self.multiply(a.view().transpose(), b.view());
    }

    fn multiply(&mut self, a: MatRef<f64>, b: MatRef<f64>) {
        (self.height, self.width) = (a.nrows(), b.ncols());
        self.cells.resize(self.height * self.width, 0.0);
        matmul(self.view_mut(), Accum::Replace, a, b, 1.0, Par::Seq);
    }

    fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.cells, self.height, self.width)
    }

    fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_row_major_slice_mut(&mut self.cells, self.height, self.width)
    }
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
            if self.decompose() {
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

    /// Replaces the upper triangle of A with U. Returns whether A was positive definite.
    fn decompose(&mut self) -> bool {
        let size = self.upper.height;
        let scratch = cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        cholesky_in_place(
            self.upper.view_mut().transpose_mut(),
            Default::default(),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        )
        .is_ok()
    }

    /// The log of the determinant of A.
    pub fn log_determinant(&self) -> f64 {
        let rows = self.upper.rows().enumerate();
        rows.map(|(i, row)| 2.0 * row[i].ln()).sum()
    }

    /// Replaces B with inv(U') B, whose columns' inner products are those of B under inv(A).
    pub fn whiten(&self, right: &mut Panel) {
        solve_lower_triangular_in_place(self.upper.view().transpose(), right.view_mut(), Par::Seq);
    }

    /// Replaces B with inv(A) B.
    pub fn solve(&self, right: &mut Panel) {
        self.whiten(right);
        solve_upper_triangular_in_place(self.upper.view(), right.view_mut(), Par::Seq);
    }

    /// Writes inv(A) over zeros. Each strip of columns is solved for from the diagonal down.
    pub fn invert(&self, out: &mut [f64], job: &Job) -> Result<()> {
        const STRIP: usize = 128;
        let size = self.upper.height;
        let strips = out
            .chunks_mut(STRIP * size.max(1))
            .zip((0..).step_by(STRIP));
        job.map(strips, |(strip, first)| {
            let (upper, width) = (self.upper.view().get(first.., first..), strip.len() / size);
            let mut below =
                MatMut::from_column_major_slice_mut(strip, size, width).get_mut(first.., ..);
            (0..width).for_each(|at| below[(at, at)] = 1.0);
            solve_lower_triangular_in_place(upper.transpose(), below.as_mut(), Par::Seq);
            solve_upper_triangular_in_place(upper, below, Par::Seq);
            Ok(())
        })?;
        // Sixteen rows at a time, so that the columns are read in whole cache lines.
        for top in (0..size).step_by(16) {
            for column in 0..size.min(top + 16) {
                for row in top.max(column + 1)..size.min(top + 16) {
                    out[row * size + column] = out[column * size + row];
                }
            }
        }
        Ok(())
    }
}
