//! Delimited text as dictionary-encoded columns: each distinct cell once, and a code for each row.

use rustc_hash::FxHashMap;

use super::batch::{Batch, Cell, WINDOW};
use super::delimited::{Rows, whole_lines};
use crate::error::{Result, at_most};
use crate::runtime::job::Job;
use crate::runtime::memory::{push, reserve, room};

/// The code of an empty cell.
const BLANK: i32 = -1;

/// One column. Its distinct cells are numbered as they first appear.
#[derive(Debug, Default)]
pub struct Column {
    /// Each row's position among the distinct cells, or `BLANK`.
    pub codes: Vec<i32>,
    /// The distinct cells, end to end, and where each ends.
    text: Vec<u8>,
    ends: Vec<usize>,
    /// The code of each cell of up to 15 bytes, by its `packed` form; and of each longer one.
    short: FxHashMap<[u64; 2], i32>,
    long: FxHashMap<Box<[u8]>, i32>,
}

impl Column {
    /// The distinct cells.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cell<'_>> {
        let mut start = 0;
        let cell = move |&end| Cell::of(&self.text, std::mem::replace(&mut start, end), end);
        self.ends.iter().map(cell)
    }

    #[inline(always)]
    fn extend<'a>(&mut self, cells: impl ExactSizeIterator<Item = Cell<'a>>) -> Result<()> {
        let mut codes = std::mem::take(&mut self.codes);
        let height = codes.len();
        reserve(&mut codes, cells.len())?;
        codes.resize(height + cells.len(), BLANK);
        for (code, cell) in codes[height..].iter_mut().zip(cells) {
            *code = self.code(cell)?;
        }
        self.codes = codes;
        Ok(())
    }

    #[inline(always)]
    fn code(&mut self, cell: Cell) -> Result<i32> {
        let known = match cell.len {
            0 => Some(&BLANK),
            1..16 => self.short.get(&packed(cell)),
            _ => self.long.get(cell.bytes()),
        };
        match known {
            Some(&code) => Ok(code),
            None => self.enter(cell),
        }
    }

    /// Gives a new cell the next code.
    #[inline(never)]
    fn enter(&mut self, cell: Cell) -> Result<i32> {
        let code = self.ends.len() as i32;
        if self.ends.len().is_power_of_two() {
            room(self.ends.len(), 256)?; // for the maps, until the next power
        }
        reserve(&mut self.text, cell.len)?;
        self.text.extend_from_slice(cell.bytes());
        push(&mut self.ends, self.text.len())?;
        match cell.len {
            ..16 => self.short.insert(packed(cell), code),
            _ => self.long.insert(cell.bytes().into(), code),
        };
        Ok(code)
    }

    /// Some columns, one below the other.
    fn joined(parts: Vec<Self>) -> Result<Self> {
        let mut parts = parts.into_iter();
        let mut whole = parts.next().unwrap_or_default();
        for part in parts {
            let mut recoded = vec![BLANK];
            for cell in part.cells() {
                push(&mut recoded, whole.code(cell)?)?;
            }
            reserve(&mut whole.codes, part.codes.len())?;
            (whole.codes).extend(part.codes.iter().map(|&code| recoded[(code + 1) as usize]));
        }
        Ok(whole)
    }

    fn blank(height: usize, capacity: usize) -> Result<Self> {
        let mut column = Self::default();
        reserve(&mut column.codes, capacity)?;
        column.codes.resize(height, BLANK);
        Ok(column)
    }
}

/// The rows after some `skipped` ones, with a column for every cell of any row.
pub fn read(
    mut rows: Rows,
    skipped: usize,
    most_cells: usize,
    threads: usize,
    job: &Job,
) -> Result<Vec<Column>> {
    let most = rows.widest(most_cells);
    let above = rows.skip(skipped)?;
    let pieces = rows.in_pieces(threads, job, |rows| piece(rows, most, job))?;
    let width = (pieces.iter().map(|(columns, _)| columns.len())).fold(above, usize::max);
    at_most(width, most, "cells in a row")?;

    let mut parts: Vec<Vec<Column>> = (0..width).map(|_| Vec::new()).collect();
    for (columns, height) in pieces {
        let mut columns = columns.into_iter();
        for part in &mut parts {
            part.push((columns.next()).map_or_else(|| Column::blank(height, height), Ok)?);
        }
    }
    job.map(parts, Column::joined)
}

/// Text cut after each `mark` and each line feed, as one column; and each line's number of cells.
///
/// A quote is an ordinary character.
pub fn split(text: &[u8], mark: u8, threads: usize, job: &Job) -> Result<(Column, Vec<i64>)> {
    let pieces = job.map(whole_lines(text, threads), |run| {
        let (text, mut column, mut lengths) = (&text[run], Column::default(), Vec::new());
        let mut batch = Batch::default();
        for window in whole_lines(text, text.len() / WINDOW).map(|window| &text[window]) {
            job.check()?;
            batch.cut(window, mark)?;
            column.extend((batch.starts.windows(2)).map(|at| Cell::of(window, at[0], at[1])))?;
            reserve(&mut lengths, batch.rows().len())?;
            lengths.extend(batch.rows().map(|row| row.len() as i64 - 1));
        }
        Ok((column, lengths))
    })?;
    let (columns, lengths): (_, Vec<_>) = pieces.into_iter().unzip();
    Ok((Column::joined(columns)?, lengths.concat()))
}

/// The columns of some rows, and how many rows there were.
fn piece(rows: &mut Rows, most: usize, job: &Job) -> Result<(Vec<Column>, usize)> {
    let (mut columns, mut height, capacity) = (Vec::<Column>::new(), 0, rows.lines());
    while rows.remain() {
        job.check()?;
        let (batch, text) = rows.next_batch()?;
        let width = batch.width();
        at_most(width, most, "cells in a row")?;
        while columns.len() < width {
            columns.push(Column::blank(height, capacity)?);
        }
        for (at, column) in columns.iter_mut().enumerate() {
            column.extend(batch.rows().map(|row| match row.get(at..at + 2) {
                Some(&[start, next]) => batch.cell(text, start, next),
                _ => Cell::of(text, 0, 0),
            }))?;
        }
        height += batch.rows().len();
    }
    Ok((columns, height))
}

/// A cell of 1 to 15 bytes and its length, as a key that is quick to hash and to compare.
#[inline(always)]
fn packed(cell: Cell) -> [u64; 2] {
    let bytes = cell.onwards.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..cell.len].copy_from_slice(cell.bytes());
        padded
    });
    let own = u128::from_le_bytes(bytes) << (128 - 8 * cell.len);
    [own as u64 | cell.len as u64, (own >> 64) as u64]
}
