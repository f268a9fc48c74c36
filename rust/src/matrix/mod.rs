//! Small dense algebra for matrices in which every row has its own gaps.

pub mod blocks;
pub(crate) mod cholesky;
pub mod neighbours;

use crate::error::{Result, require};
use crate::runtime::job::Job;
use crate::runtime::vector::short::dot;

/// A borrowed table, stored row by row.
#[derive(Clone, Copy, Debug)]
pub struct Grid<'a, T> {
    cells: &'a [T],
    width: usize,
}

impl<'a, T> Grid<'a, T> {
    /// Views `cells` as rows of `width`.
    pub fn new(cells: &'a [T], width: usize) -> Result<Self> {
        let whole = width > 0 && cells.len().is_multiple_of(width);
        require(whole, "a table needs a column, and whole rows")?;
        Ok(Self { cells, width })
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.cells.len() / self.width, self.width)
    }

    #[inline(always)]
    fn row(&self, at: usize) -> &'a [T] {
        &self.cells[at * self.width..][..self.width]
    }
}

/// Writes the cells of `left` times `right`' at some rows and columns. SciPy has no such product.
pub fn sampled_products(
    (rows, columns): (&[i64], &[i64]),
    (left, right): (Grid<f64>, Grid<f64>),
    out: &mut [f64],
    job: &Job,
) -> Result<()> {
    let within = |at: &[i64], side: Grid<f64>| {
        let height = side.shape().0;
        at.len() == out.len() && at.iter().all(|&at| (at as usize) < height)
    };
    let fits = left.width == right.width && within(rows, left) && within(columns, right);
    require(fits, "the cells must lie within the product")?;
    let runs = out.chunks_mut(1 << 14).zip((0..).step_by(1 << 14));
    job.map(runs, |(out, start)| {
        for (out, at) in out.iter_mut().zip(start..) {
            *out = dot(left.row(rows[at] as usize), right.row(columns[at] as usize));
        }
        Ok(())
    })?;
    Ok(())
}

/// Replaces `found` with the positions of the flags that are set.
fn positions(flags: impl Iterator<Item = bool>, found: &mut Vec<usize>) {
    found.clear();
    found.extend(flags.enumerate().filter_map(|(at, set)| set.then_some(at)));
}
