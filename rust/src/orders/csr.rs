//! Products of matrices in compressed sparse rows, for the linear model.
//!
//! scipy.sparse takes longer to import than a small leaderboard takes to compute, and its product
//! of two sparse matrices is sparse, where a Hessian wants a dense one.

use std::ops::Range;

use crate::error::{Result, at_most, require};
use crate::orders::{MOST_ENTRIES, Spans, check_codes};
use crate::runtime::job::{Job, pieces};
use crate::runtime::memory::room;
use crate::runtime::vector;

type Row<'a> = (&'a [i32], &'a [f64]);

/// A borrowed matrix. A row may list a column twice, and its cells then add up.
#[derive(Clone, Copy, Debug)]
pub struct Csr<'a> {
    rows: Spans<'a>,
    columns: &'a [i32],
    cells: &'a [f64],
    width: usize,
}

impl<'a> Csr<'a> {
    /// Checks that the arrays fit together.
    pub fn new(
        offsets: &'a [i64],
        columns: &'a [i32],
        cells: &'a [f64],
        width: usize,
    ) -> Result<Self> {
        at_most(width, MOST_ENTRIES, "columns")?;
        require(cells.len() == columns.len(), "each column needs a cell")?;
        check_codes(columns, width)?;
        let rows = Spans::new(offsets, columns.len())?;
        Ok(Self {
            rows,
            columns,
            cells,
            width,
        })
    }

    #[inline(always)]
    fn row(&self, row: usize) -> Row<'a> {
        let span = self.rows.of(row);
        (&self.columns[span.clone()], &self.cells[span])
    }

    /// The columns and cells of each of some neighbouring rows.
    #[inline(always)]
    fn rows_in(
        &self,
        rows: Range<usize>,
    ) -> impl Iterator<Item = impl Iterator<Item = (usize, f64)>> {
        let span = self.rows.across(&rows);
        let (mut columns, mut cells) = (&self.columns[span.clone()], &self.cells[span]);
        self.rows.lengths(&rows).map(move |length| {
            let columns = columns.split_off(..length).unwrap_or_default();
            let cells = cells.split_off(..length).unwrap_or_default();
            columns
                .iter()
                .zip(cells)
                .map(|(&x, &cell)| (x as usize, cell))
        })
    }

    /// Writes the matrix times a dense one, which has `depth` columns.
    pub fn times(&self, dense: &[f64], depth: usize, out: &mut [f64], job: &Job) -> Result<()> {
        let fits = Some(dense.len()) == self.width.checked_mul(depth);
        require(fits, "there must be a row for each column")?;
        let height = (1 << 16) / (1 + depth * self.cells.len() / self.rows.count().max(1)) + 1;
        let parts = out.chunks_mut(height * depth.max(1)).enumerate();
        job.map(parts, |(part, out)| {
            let rows = self.rows_in(part * height..part * height + out.len() / depth);
            if depth == 1 {
                for (out, row) in out.iter_mut().zip(rows) {
                    *out = row.map(|(x, cell)| cell * dense[x]).sum();
                }
            } else {
                for (out, row) in out.chunks_mut(depth).zip(rows) {
                    row.for_each(|(x, cell)| vector::add(out, &dense[x * depth..][..depth], cell));
                }
            }
            Ok(())
        })?;
        Ok(())
    }

    /// Its transpose times a dense matrix, which has `depth` columns.
    pub fn transposed_times(&self, dense: &[f64], depth: usize, job: &Job) -> Result<Vec<f64>> {
        let fits = Some(dense.len()) == self.rows.count().checked_mul(depth);
        require(fits, "there must be a row for each row")?;
        let (size, steps) = (self.width.saturating_mul(depth), self.cells.len() * depth);
        summed(self.rows.count(), size, steps, job, |rows, sums| {
            let (dense, rows) = (&dense[rows.start * depth..], self.rows_in(rows));
            if depth == 1 {
                for (&only, row) in dense.iter().zip(rows) {
                    row.for_each(|(x, cell)| sums[x] += cell * only);
                }
            } else {
                for (all, row) in dense.chunks(depth.max(1)).zip(rows) {
                    row.for_each(|(x, cell)| vector::add(&mut sums[x * depth..], all, cell));
                }
            }
            Ok(())
        })
    }
}

/// The product of two matrices, of which only one row at a time is worked out.
#[derive(Clone, Copy, Debug)]
pub struct Product<'a> {
    left: Csr<'a>,
    right: Csr<'a>,
}

impl<'a> Product<'a> {
    /// Checks that the two fit together.
    pub fn new(left: Csr<'a>, right: Csr<'a>) -> Result<Self> {
        let fits = left.width == right.rows.count();
        require(fits, "there must be a row for each column")?;
        room(right.width, 32)?;
        Ok(Self { left, right })
    }

    /// About the number of cells that go into all its rows.
    fn steps(&self) -> usize {
        self.left.cells.len() * (1 + self.right.cells.len() / self.left.width.max(1))
    }

    /// The sum of the squares in each column.
    pub fn column_squares(&self, job: &Job) -> Result<Vec<f64>> {
        let (height, size) = (self.left.rows.count(), self.right.width);
        summed(height, size, self.steps(), job, |rows, sums| {
            let mut scratch = Accumulator::new(size);
            for row in rows {
                job.check()?;
                let (columns, cells) = scratch.row(self, row);
                for (&x, cell) in columns.iter().zip(cells) {
                    sums[x as usize] += cell * cell;
                }
            }
            Ok(())
        })
    }

    /// Its transpose times another, as a dense matrix.
    ///
    /// With no other, a matrix that gives its transpose times itself, once its own is added.
    pub fn cross(&self, other: Option<&Self>, job: &Job) -> Result<Vec<f64>> {
        let (height, second) = (self.left.rows.count(), other.unwrap_or(self));
        require(height == second.left.rows.count(), "the heights must agree")?;
        let (width, size) = (second.right.width, self.right.width * second.right.width);
        let steps = (self.steps() / height.max(1)).saturating_mul(second.steps());
        summed(height, size, steps, job, |rows, sums| {
            let mut scratch = [self.right.width, width].map(Accumulator::new);
            let [own, theirs] = &mut scratch;
            for row in rows {
                job.check()?;
                let (columns, cells) = own.row(self, row);
                let theirs = other.map(|other| theirs.row(other, row));
                for (at, (&x, &cell)) in columns.iter().zip(cells).enumerate() {
                    let sums = &mut sums[x as usize * width..][..width];
                    let (columns, cells) = theirs.unwrap_or((&columns[..at], cells));
                    for (&y, other) in columns.iter().zip(cells) {
                        sums[y as usize] += cell * other;
                    }
                    if theirs.is_none() {
                        sums[x as usize] += cell * cell / 2.0;
                    }
                }
            }
            Ok(())
        })
    }
}

/// Gustavson's sparse accumulator, for a row of a product.
struct Accumulator {
    /// Where each column is among the `columns`, if it is.
    place: Vec<u32>,
    columns: Vec<i32>,
    cells: Vec<f64>,
}

impl Accumulator {
    fn new(width: usize) -> Self {
        Self {
            place: vec![0; width],
            columns: Vec::new(),
            cells: Vec::new(),
        }
    }

    fn row(&mut self, product: &Product, row: usize) -> Row<'_> {
        self.columns.clear();
        self.cells.clear();
        let (inner, factors) = product.left.row(row);
        for (&at, factor) in inner.iter().zip(factors) {
            let (columns, cells) = product.right.row(at as usize);
            for (&x, cell) in columns.iter().zip(cells) {
                let place = self.place[x as usize] as usize;
                if self.columns.get(place) == Some(&x) {
                    self.cells[place] += factor * cell;
                } else {
                    self.place[x as usize] = self.columns.len() as u32;
                    self.columns.push(x);
                    self.cells.push(factor * cell);
                }
            }
        }
        (&self.columns, &self.cells)
    }
}

/// Has `add` go over runs of the rows, as many as are worth `size` sums each, and totals those.
fn summed(
    height: usize,
    size: usize,
    steps: usize,
    job: &Job,
    add: impl Fn(Range<usize>, &mut [f64]) -> Result<()> + Sync,
) -> Result<Vec<f64>> {
    // Sums too large for the cache are fresh memory, which is slow to touch.
    let count = (steps
        / size
            .saturating_add(8192)
            .saturating_mul(if size > 1 << 20 { 64 } else { 16 }))
    .clamp(1, 8);
    let count = count.next_power_of_two();
    room(size.saturating_mul(count), 8)?;
    let mut sums = vector::total(job.map(pieces(height, count), |rows| {
        let mut sums = vec![0.0; size];
        add(rows, &mut sums).map(|()| sums)
    })?);
    sums.resize(size, 0.0);
    Ok(sums)
}
