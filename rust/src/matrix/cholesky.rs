//! The Cholesky factor of a small matrix, in buffers that are used again and again.
//!
//! This is the gaxpy (left-looking) form in Golub and Van Loan, "Matrix Computations", 2013.

use crate::runtime::vector::dispatched;

/// Rows are padded to a multiple of this, so that no loop has a remainder.
pub const LANES: usize = 8;
/// A pivot under this share of its diagonal entry is rounding error.
const LEAST_PIVOT: f64 = 1e-14;

/// A few rows of numbers, padded with zeros.
#[derive(Clone, Debug, Default)]
pub struct Panel {
    cells: Vec<f64>,
    height: usize,
    stride: usize,
}

impl Panel {
    /// Becomes `height` rows of at least `width` zeros, and has `write` fill each.
    #[inline(always)]
    pub fn fill(&mut self, height: usize, width: usize, mut write: impl FnMut(usize, &mut [f64])) {
        (self.height, self.stride) = (height, width.max(1).next_multiple_of(LANES));
        self.cells.clear();
        self.cells.resize(height * self.stride, 0.0);
        for (at, row) in self.cells.chunks_exact_mut(self.stride).enumerate() {
            write(at, &mut row[..width]);
        }
    }

    /// The rows, with their padding.
    #[inline(always)]
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.cells.chunks_exact(self.stride)
    }

    /// Subtracts `factor(j)` times each row `j` of `others` from row `at`, from column `start` on.
    #[inline(always)]
    fn eliminate(
        &mut self,
        at: usize,
        start: usize,
        others: std::ops::Range<usize>,
        factor: impl Fn(&[f64], usize) -> f64,
    ) {
        let mut column = start;
        while column + 4 * LANES <= self.stride {
            column = self.strip::<{ 4 * LANES }>(at, column, others.clone(), &factor);
        }
        while column < self.stride {
            column = self.strip::<LANES>(at, column, others.clone(), &factor);
        }
    }

    /// `eliminate` for as many columns as fit in registers. Returns the next column.
    #[inline(always)]
    fn strip<const WIDTH: usize>(
        &mut self,
        at: usize,
        column: usize,
        others: std::ops::Range<usize>,
        factor: &impl Fn(&[f64], usize) -> f64,
    ) -> usize {
        let mut sums = [0.0; WIDTH];
        for j in others {
            let factor = factor(&self.cells, j);
            let other = &self.cells[j * self.stride + column..][..WIDTH];
            for lane in 0..WIDTH {
                sums[lane] += factor * other[lane];
            }
        }
        let row = &mut self.cells[at * self.stride + column..][..WIDTH];
        for lane in 0..WIDTH {
            row[lane] -= sums[lane];
        }
        column + WIDTH
    }

    #[inline(always)]
    fn scale(&mut self, at: usize, start: usize, factor: f64) {
        let row = &mut self.cells[at * self.stride..][start..self.stride];
        for block in row.as_chunks_mut::<LANES>().0 {
            *block = block.map(|cell| cell * factor);
        }
    }
}

/// The upper triangular U with U'U = A.
#[derive(Debug, Default)]
pub struct Cholesky {
    upper: Panel,
    reciprocals: Vec<f64>,
}

impl Cholesky {
    /// Factors the matrix whose row `i`, from the diagonal on, `write` gives.
    #[inline(always)]
    pub fn factor(&mut self, size: usize, mut write: impl FnMut(usize, &mut [f64])) {
        self.upper
            .fill(size, size, |i, row| write(i, &mut row[i..]));
        decompose(&mut self.upper, &mut self.reciprocals);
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
        self.reciprocals.iter().map(|each| -2.0 * each.ln()).sum()
    }

    /// Replaces B with inv(U') B, whose columns' inner products are those of B under inv(A).
    pub fn whiten(&self, right: &mut Panel) {
        forward_substitute(self, right);
    }

    /// Replaces B with inv(A) B.
    pub fn solve(&self, right: &mut Panel) {
        forward_substitute(self, right);
        back_substitute(self, right);
    }
}

dispatched! {
    fn decompose(upper: &mut Panel, reciprocals: &mut Vec<f64>) {
        let stride = upper.stride;
        reciprocals.clear();
        for i in 0..upper.height {
            // What this leaves to the left of the diagonal is never read as part of U.
            let start = i - i % LANES;
            let least = (LEAST_PIVOT * upper.cells[i * stride + i]).max(f64::MIN_POSITIVE);
            upper.eliminate(i, start, 0..i, |cells, j| cells[j * stride + i]);
            reciprocals.push(upper.cells[i * stride + i].max(least).sqrt().recip());
            upper.scale(i, start, reciprocals[i]);
        }
    }
}

dispatched! {
    fn forward_substitute(factor: &Cholesky, right: &mut Panel) {
        let Panel { cells, stride, .. } = &factor.upper;
        for (i, &reciprocal) in factor.reciprocals.iter().enumerate() {
            right.eliminate(i, 0, 0..i, |_, j| cells[j * stride + i]);
            right.scale(i, 0, reciprocal);
        }
    }
}

dispatched! {
    fn back_substitute(factor: &Cholesky, right: &mut Panel) {
        let Panel { cells, stride, height } = &factor.upper;
        for (i, &reciprocal) in factor.reciprocals.iter().enumerate().rev() {
            right.eliminate(i, 0, i + 1..*height, |_, j| cells[i * stride + j]);
            right.scale(i, 0, reciprocal);
        }
    }
}
