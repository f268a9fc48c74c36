//! Small dense algebra for matrices in which every row has its own gaps.

pub mod blocks;
pub(crate) mod cholesky;
pub mod neighbours;

use crate::error::{Result, require};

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

/// Replaces `found` with the positions of the flags that are set.
fn positions(flags: impl Iterator<Item = bool>, found: &mut Vec<usize>) {
    found.clear();
    found.extend(flags.enumerate().filter_map(|(at, set)| set.then_some(at)));
}
