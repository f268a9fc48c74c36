//! Delimited text as dictionary-encoded columns: each distinct cell once, and a code for each row.

use rustc_hash::FxHashMap;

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
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let mut start = 0;
        (self.ends.iter()).map(move |&end| &self.text[std::mem::replace(&mut start, end)..end])
    }

    #[inline(always)]
    fn code(&mut self, cell: &[u8]) -> Result<i32> {
        let known = match cell.len() {
            0 => Some(&BLANK),
            1..16 => self.short.get(&packed(cell)),
            _ => self.long.get(cell),
        };
        match known {
            Some(&code) => Ok(code),
            None => self.enter(cell),
        }
    }

    /// Gives a new cell the next code.
    #[inline(never)]
    fn enter(&mut self, cell: &[u8]) -> Result<i32> {
        let code = self.ends.len() as i32;
        if self.ends.len().is_power_of_two() {
            room(self.ends.len(), 256)?; // for the maps, until the next power
        }
        reserve(&mut self.text, cell.len())?;
        self.text.extend_from_slice(cell);
        push(&mut self.ends, self.text.len())?;
        match cell.len() {
            ..16 => self.short.insert(packed(cell), code),
            _ => self.long.insert(cell.into(), code),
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

/// Text cut after each `mark` and each line feed, as one column. A quote is an ordinary character.
pub fn split(text: &[u8], mark: u8, threads: usize, job: &Job) -> Result<Column> {
    Column::joined(job.map(whole_lines(text, threads), |run| {
        let (text, mut column, mut start) = (&text[run], Column::default(), 0);
        for last in memchr::memchr2_iter(mark, b'\n', text) {
            job.check()?;
            let code = column.code(&text[start..=last])?;
            push(&mut column.codes, code)?;
            start = last + 1;
        }
        Ok(column)
    })?)
}

/// The columns of some rows, and how many rows there were.
fn piece(rows: &mut Rows, most: usize, job: &Job) -> Result<(Vec<Column>, usize)> {
    let (mut columns, mut height, capacity) = (Vec::<Column>::new(), 0, rows.lines());
    while rows.remain() {
        job.check()?;
        let width = rows.next(|at, cell| {
            if at == columns.len() {
                at_most(at + 1, most, "cells in a row")?;
                columns.push(Column::blank(height, capacity)?);
            }
            let code = columns[at].code(cell)?;
            columns[at].codes.push(code);
            Ok(())
        })?;
        for column in &mut columns[width..] {
            column.codes.push(BLANK);
        }
        height += 1;
    }
    Ok((columns, height))
}

/// A cell of 1 to 15 bytes as a key that is quick to hash and to compare.
///
/// Reads from its two ends overlap and so cover every byte. With the length, no two cells collide.
#[inline(always)]
fn packed(cell: &[u8]) -> [u64; 2] {
    let length = (cell.len() as u64) << 56;
    if let (Some(first), Some(last)) = (cell.first_chunk(), cell.last_chunk()) {
        let last = u64::from_le_bytes(*last) >> 8;
        [u64::from_le_bytes(*first), last | length]
    } else if let (Some(first), Some(last)) = (cell.first_chunk(), cell.last_chunk()) {
        let [first, last] = [first, last].map(|half| u64::from(u32::from_le_bytes(*half)));
        [first | last << 32, length]
    } else {
        let bytes = [cell[0], cell[cell.len() / 2], cell[cell.len() - 1], 0];
        [u32::from_le_bytes(bytes).into(), length]
    }
}
