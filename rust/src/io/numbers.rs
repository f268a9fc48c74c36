//! Numbers as programs write them, alone or as a table with labelled rows.

use super::delimited::Rows;
use crate::error::{Error, Result};
use crate::runtime::job::Job;
use crate::runtime::memory::{push, reserve};

const NO_NUMBER: Error = Error::Invalid("a cell is no plain number");

/// The nearest float to such text as `-1.5`, `2e-3` or `inf`.
#[inline(always)]
pub fn number(text: &[u8]) -> Option<f64> {
    fast_float2::parse(text).ok().filter(|x: &f64| !x.is_nan())
}

/// Some rows of a table.
#[derive(Debug, Default)]
pub struct Labelled {
    /// Each row's first cell, and a zero byte after it.
    pub labels: Vec<u8>,
    /// The other cells, row by row, with NaN for a gap.
    pub numbers: Vec<f64>,
}

/// The rows after some `skipped` ones, in pieces, if each is a label and up to `width` numbers or
/// `gaps`.
pub fn table(
    mut rows: Rows,
    skipped: usize,
    width: usize,
    gaps: &[&[u8]],
    threads: usize,
    job: &Job,
) -> Result<Option<Vec<Labelled>>> {
    rows.skip(skipped)?;
    match rows.in_pieces(threads, job, |rows| piece(rows, width, gaps, job)) {
        Err(Error::Invalid(_)) => Ok(None),
        pieces => pieces.map(Some),
    }
}

fn piece(rows: &mut Rows, width: usize, gaps: &[&[u8]], job: &Job) -> Result<Labelled> {
    let (mut labels, mut numbers) = (Vec::new(), Vec::new());
    while rows.remain() {
        job.check()?;
        let start = numbers.len();
        reserve(&mut numbers, width)?;
        numbers.resize(start + width, f64::NAN);
        let row = &mut numbers[start..];
        rows.next(|at, cell| {
            if at == 0 {
                reserve(&mut labels, cell.len())?;
                labels.extend(cell);
                return Ok(());
            }
            let (place, cell) = (row.get_mut(at - 1).ok_or(NO_NUMBER)?, cell.trim_ascii());
            if !cell.is_empty() {
                let gap = || gaps.contains(&cell).then_some(f64::NAN);
                *place = number(cell).or_else(gap).ok_or(NO_NUMBER)?;
            }
            Ok(())
        })?;
        push(&mut labels, 0)?;
    }
    Ok(Labelled { labels, numbers })
}
