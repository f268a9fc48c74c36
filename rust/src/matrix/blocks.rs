//! Solving with the principal submatrix, or block, A[c, c] of a positive definite A, for each row's
//! chosen columns c.
//!
//! This is what conditioning a normal distribution on a row's known cells needs. Rows with the same
//! missingness pattern share one factorisation. See Schafer, "Analysis of Incomplete Multivariate
//! Data", 1997.

use rustc_hash::FxHashMap;

use super::cholesky::Cholesky;
use super::{Grid, positions};
use crate::error::{Result, require};
use crate::runtime::job::{Job, pieces};
use crate::runtime::memory::room;

/// A matrix, and the columns that each row chooses from it.
pub struct Blocks<'a> {
    matrix: Grid<'a, f64>,
    chosen: Grid<'a, bool>,
    groups: Vec<Vec<usize>>,
}

/// The rows that choose one block, with its factor.
#[derive(Default)]
struct Block<'a> {
    rows: &'a [usize],
    columns: Vec<usize>,
    factor: Cholesky,
}

impl<'a> Blocks<'a> {
    /// Groups the rows of `chosen`, which has a flag for each column of `matrix`.
    pub fn new(matrix: Grid<'a, f64>, chosen: Grid<'a, bool>) -> Result<Self> {
        let (height, width) = chosen.shape();
        require(
            matrix.shape() == (width, width),
            "the matrix must be square, and as wide as the flags",
        )?;
        let (mut places, mut groups) = (FxHashMap::default(), Vec::new());
        for row in 0..height {
            let key: Vec<u8> = chosen.row(row).iter().map(|&flag| flag.into()).collect();
            let place = *places.entry(key).or_insert(groups.len());
            if place == groups.len() {
                groups.push(Vec::new());
            }
            groups[place].push(row);
        }
        Ok(Self {
            matrix,
            chosen,
            groups,
        })
    }

    /// For each row b of `right`, inv(A[c, c]) b[c] in the columns c, and zero elsewhere.
    pub fn solve(&self, right: Grid<f64>, job: &Job) -> Result<Vec<f64>> {
        require(
            right.shape() == self.chosen.shape(),
            "the right sides must match the flags",
        )?;
        self.by_row(self.matrix.width, job, |block, out| {
            let mut solved = Vec::new();
            for (&row, out) in block.rows.iter().zip(out.chunks_exact_mut(right.width)) {
                solved.clear();
                solved.extend(block.columns.iter().map(|&at| right.row(row)[at]));
                block.factor.solve(&mut solved);
                for (&at, &cell) in block.columns.iter().zip(&solved) {
                    out[at] = cell;
                }
            }
        })
    }

    /// For each row, the log of the determinant of A[c, c].
    pub fn log_determinants(&self, job: &Job) -> Result<Vec<f64>> {
        self.by_row(1, job, |block, out| {
            out.fill(block.factor.log_determinant())
        })
    }

    /// Has `work` write each block's rows of `width` results, and puts them in order.
    fn by_row(
        &self,
        width: usize,
        job: &Job,
        work: impl Fn(&Block, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        room(self.chosen.shape().0 * width, 24)?;
        let parts = job.map(pieces(self.groups.len(), 16), |piece| {
            let (mut block, mut results) = (Block::default(), Vec::new());
            for rows in &self.groups[piece] {
                job.check()?;
                block.rows = rows;
                positions(self.chosen.row(rows[0]).iter().copied(), &mut block.columns);
                block.factor.factor_block(self.matrix, &block.columns);
                let start = results.len();
                results.resize(start + rows.len() * width, 0.0);
                work(&block, &mut results[start..]);
            }
            Ok(results)
        })?;
        let mut out = vec![0.0; self.chosen.shape().0 * width];
        let results = parts.iter().flat_map(|part| part.chunks_exact(width));
        for (result, row) in results.zip(self.groups.iter().flatten()) {
            out[row * width..][..width].copy_from_slice(result);
        }
        Ok(out)
    }
}
