//! Square tables that are mostly zero, in compressed rows.
//!
//! With pairs counted by scipy.sparse instead, PC's fit to labels on one core takes 1.9 times as
//! long on 10,000 orders of 10 among 1,000 items, and 29 times on a million. Where items are so
//! many that few pairs repeat, the two are about level (`python -m benches.speed libraries`).

use crate::error::{Result, require};
use crate::orders::{Spans, check_codes};
use crate::runtime::memory::{reserve, room};

/// A square table that lists only some of its cells, sorted by column within each row.
#[derive(Clone, Debug)]
pub struct Sparse {
    offsets: Vec<i64>,
    columns: Vec<i32>,
    cells: Vec<f64>,
}

impl Default for Sparse {
    /// No rows yet: build them with [`Sparse::push`] and [`Sparse::end_row`].
    fn default() -> Self {
        Self {
            offsets: vec![0],
            columns: Vec::new(),
            cells: Vec::new(),
        }
    }
}

impl Sparse {
    /// Checks SciPy's three arrays of a CSR matrix with finite cells.
    pub fn new(offsets: Vec<i64>, columns: Vec<i32>, cells: Vec<f64>) -> Result<Self> {
        let spans = Spans::new(&offsets, columns.len())?;
        check_codes(&columns, spans.count())?;
        let sorted =
            (0..spans.count()).all(|row| columns[spans.of(row)].is_sorted_by(|a, b| a < b));
        require(sorted, "columns must rise within each row")?;
        let finite = cells.iter().all(|cell| cell.is_finite());
        require(
            finite && cells.len() == columns.len(),
            "each column needs a finite cell",
        )?;
        Ok(Self {
            offsets,
            columns,
            cells,
        })
    }

    /// The three arrays that [`Sparse::new`] takes.
    pub fn into_parts(self) -> (Vec<i64>, Vec<i32>, Vec<f64>) {
        (self.offsets, self.columns, self.cells)
    }

    /// Makes space for `more` cells.
    #[inline]
    pub fn reserve(&mut self, more: usize) -> Result<()> {
        reserve(&mut self.columns, more)?;
        reserve(&mut self.cells, more)
    }

    /// Appends a cell to the row that is being built.
    #[inline]
    pub fn push(&mut self, column: usize, cell: f64) {
        self.columns.push(column as i32);
        self.cells.push(cell);
    }

    /// Appends the cells of a dense row that `keep` picks. There is no branch to mispredict.
    #[inline]
    pub fn extend_row(&mut self, row: &[f64], keep: impl Fn(usize, f64) -> bool) {
        let mut end = self.listed();
        self.columns.resize(end + row.len(), 0);
        self.cells.resize(end + row.len(), 0.0);
        for (column, &cell) in row.iter().enumerate() {
            (self.columns[end], self.cells[end]) = (column as i32, cell);
            end += usize::from(keep(column, cell));
        }
        self.columns.truncate(end);
        self.cells.truncate(end);
    }

    /// Closes the row that is being built.
    pub fn end_row(&mut self) {
        self.offsets.push(self.columns.len() as i64);
    }

    /// The rows of `parts`, one below another.
    pub fn stacked(parts: Vec<Self>) -> Result<Self> {
        let mut all = Self::default();
        all.reserve(parts.iter().map(Self::listed).sum())?;
        for part in parts {
            let start = all.listed() as i64;
            all.offsets
                .extend(part.offsets[1..].iter().map(|end| start + end));
            all.columns.extend(part.columns);
            all.cells.extend(part.cells);
        }
        Ok(all)
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of listed cells.
    pub fn listed(&self) -> usize {
        self.cells.len()
    }

    /// The columns and cells that a row lists.
    #[inline(always)]
    pub fn row(&self, row: usize) -> (&[i32], &[f64]) {
        let span = self.offsets[row] as usize..self.offsets[row + 1] as usize;
        (&self.columns[span.clone()], &self.cells[span])
    }

    /// A row's listed cells, each with its column.
    #[inline]
    pub fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let (columns, cells) = self.row(row);
        columns
            .iter()
            .zip(cells)
            .map(|(&column, &cell)| (column as usize, cell))
    }

    /// A cell, if it is listed.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> Option<f64> {
        let (columns, cells) = self.row(row);
        Some(cells[columns.binary_search(&(column as i32)).ok()?])
    }

    /// The table with rows and columns swapped.
    pub fn transposed(&self) -> Result<Self> {
        room(self.listed() + 2 * self.size(), 12)?;
        let offsets = bucket_offsets(
            self.columns.iter().map(|&column| column as usize),
            self.size(),
        );
        let (mut columns, mut cells) = (vec![0; self.listed()], vec![0.0; self.listed()]);
        let mut next = offsets.clone();
        for row in 0..self.size() {
            for (column, cell) in self.entries(row) {
                let at = next[column] as usize;
                (columns[at], cells[at]) = (row as i32, cell);
                next[column] += 1;
            }
        }
        Ok(Self {
            offsets,
            columns,
            cells,
        })
    }

    /// Visits each column that this row of either table lists, with both cells or zeros.
    #[inline]
    pub fn merge_row(&self, other: &Self, row: usize, mut visit: impl FnMut(usize, f64, f64)) {
        let ((left, a), (right, b)) = (self.row(row), other.row(row));
        let (mut i, mut j) = (0, 0);
        while i < left.len() || j < right.len() {
            let (l, r) = (
                *left.get(i).unwrap_or(&i32::MAX),
                *right.get(j).unwrap_or(&i32::MAX),
            );
            let cell = |listed, cells: &[f64], at: usize| {
                std::hint::select_unpredictable(listed, *cells.get(at).unwrap_or(&0.0), 0.0)
            };
            visit(l.min(r) as usize, cell(l <= r, a, i), cell(r <= l, b, j));
            (i, j) = (i + usize::from(l <= r), j + usize::from(r <= l));
        }
    }
}

/// Where each of `size` buckets starts, and where the last ends, when `keys` are sorted into them.
pub fn bucket_offsets(keys: impl Iterator<Item = usize>, size: usize) -> Vec<i64> {
    let mut offsets = vec![0; size + 1];
    keys.for_each(|key| offsets[key + 1] += 1);
    (0..size).for_each(|key| offsets[key + 1] += offsets[key]);
    offsets
}
