//! Numbers as programs write them, alone or as a table with labelled rows.

use super::delimited::Rows;
use crate::error::{Error, Result, require};
use crate::runtime::job::Job;
use crate::runtime::memory::reserve;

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
    reserve(&mut numbers, rows.lines() * width)?;
    while rows.remain() {
        job.check()?;
        let (batch, text) = rows.next_batch()?;
        require(batch.width() <= width + 1, "a row has too many cells")?;
        reserve(&mut numbers, batch.rows().len() * width)?;
        for row in batch.rows() {
            let mut cells = row
                .windows(2)
                .map(|at| batch.cell(text, at[0], at[1]).bytes());
            let (label, end) = (cells.next().unwrap_or_default(), numbers.len() + width);
            reserve(&mut labels, label.len() + 1)?;
            labels.extend(label);
            labels.push(0);
            for cell in cells.map(<[u8]>::trim_ascii) {
                let gap = || (cell.is_empty() || gaps.contains(&cell)).then_some(f64::NAN);
                numbers.push(number(cell).or_else(gap).ok_or(NO_NUMBER)?);
            }
            numbers.resize(end, f64::NAN);
        }
    }
    Ok(Labelled { labels, numbers })
}
