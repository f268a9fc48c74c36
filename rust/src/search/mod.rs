//! The linear ordering problem: maximise the sum of `weights[x][y]` over `x` before `y`.
//!
//! Kemeny's rule and the minimum feedback arc set are the same problem. See Martí and Reinelt,
//! "The Linear Ordering Problem: Exact and Heuristic Methods in Combinatorial Optimization", 2011.

mod branch;
mod clock;
pub(crate) mod components;
pub mod greedy;
mod insertion;
mod population;
mod relaxation;
pub mod solve;
mod stages;
mod subsets;

use crate::error::{Result, require};

/// A borrowed square table of finite weights, row by row. Its diagonal is never read.
#[derive(Clone, Copy, Debug)]
pub struct Weights<'a> {
    cells: &'a [f64],
    size: usize,
}

impl<'a> Weights<'a> {
    /// Checks that `cells` is `size` by `size`, and finite off the diagonal.
    pub fn new(cells: &'a [f64], size: usize) -> Result<Self> {
        require(
            size.checked_mul(size) == Some(cells.len()),
            "weights must be square",
        )?;
        let finite = |run: &[f64]| {
            run[1..]
                .iter()
                .fold(true, |all, cell| all & cell.is_finite())
        };
        require(cells.chunks(size + 1).all(finite), "weights must be finite")?;
        Ok(Self { cells, size })
    }

    /// The number of items.
    pub fn size(&self) -> usize {
        self.size
    }

    /// What `x` gains by preceding each item.
    #[inline]
    pub fn row(&self, x: usize) -> &'a [f64] {
        &self.cells[x * self.size..][..self.size]
    }
}
