//! The rows of delimited text, which `csv_core` parses, in pieces that threads can share.
//!
//! Rows may differ in length. Blank lines are rows too, so that each row keeps its number.

use csv_core::{ReadRecordResult, ReaderBuilder};

use crate::error::{Error, Result};
use crate::runtime::job::{Job, pieces};
use crate::runtime::memory::reserve;

const BATCH: usize = 64;
const MOST_COLUMNS: usize = 100_000;

/// A cursor over the rows that start within a range of some text, which ends in a line feed.
#[derive(Debug)]
pub struct Rows<'a> {
    text: &'a [u8],
    delimiter: u8,
    at: usize,
    end: usize,
    parser: csv_core::Reader,
    row: Vec<u8>,
    /// Where each cell of a batch ends in `row`.
    ends: Vec<usize>,
}

impl<'a> Rows<'a> {
    /// All the rows of `text`.
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        Self::within(text.as_bytes(), delimiter, 0, text.len())
    }

    fn within(text: &'a [u8], delimiter: u8, at: usize, end: usize) -> Self {
        let mut parser = ReaderBuilder::new().delimiter(delimiter).build();
        // A new parser strips a leading U+FEFF, which within a file belongs to a cell.
        parser.read_record(b"\n", &mut [0], &mut [0]);
        Self {
            text,
            delimiter,
            at,
            end,
            parser,
            row: vec![0; 1024],
            ends: vec![0],
        }
    }

    /// Whether any row is left.
    pub fn remain(&self) -> bool {
        self.at < self.end
    }

    /// How many line feeds are left.
    pub fn lines(&self) -> usize {
        memchr::memchr_iter(b'\n', self.rest()).count()
    }

    /// How many cells a row may have, if the rest are to be a table of up to `most_cells`.
    pub fn widest(&self, most_cells: usize) -> usize {
        MOST_COLUMNS.min(most_cells / self.lines().max(1))
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at.min(self.end)..self.end]
    }

    /// Gives each cell of the next row to `take`, with its column. Returns how many there were.
    #[inline(always)]
    pub fn next(&mut self, mut take: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<usize> {
        let (mut column, mut start, mut written) = (0, 0, 0);
        self.pass_spaces();
        if matches!(self.text.get(self.at), Some(b'\n' | b'\r')) {
            self.at += 1;
        } else {
            loop {
                let (input, output) = (&self.text[self.at..], &mut self.row[written..]);
                let (result, read, wrote, cells) =
                    self.parser.read_record(input, output, &mut self.ends);
                (self.at, written) = (self.at + read, written + wrote);
                for &end in &self.ends[..cells] {
                    take(column, &self.row[start..end])?;
                    (column, start) = (column + 1, end);
                }
                match result {
                    ReadRecordResult::Record => break,
                    ReadRecordResult::OutputEndsFull => {}
                    ReadRecordResult::OutputFull => {
                        reserve(&mut self.row, written)?;
                        self.row.resize(2 * written, 0);
                    }
                    _ => return Err(Error::Invalid("a cell opens a quote that is never closed")),
                }
                if cells == self.ends.len() {
                    self.pass_spaces();
                }
            }
        }
        self.at += usize::from(self.text[self.at - 1..].starts_with(b"\r\n"));
        Ok(column)
    }

    /// Skips the spaces before a cell, so that a quote after them opens it.
    #[inline(always)]
    fn pass_spaces(&mut self) {
        while self.text.get(self.at) == Some(&b' ') {
            self.at += 1;
        }
    }

    /// Passes over some rows, and returns the number of cells in the longest.
    pub fn skip(&mut self, count: usize) -> Result<usize> {
        let mut width = 0;
        for _ in 0..count {
            if !self.remain() {
                break;
            }
            width = width.max(self.next(|_, _| Ok(()))?);
        }
        Ok(width)
    }

    /// Cuts the rows into up to `count` runs, and calls `read` to read each to its end.
    ///
    /// The cuts are at line feeds. If one proves to be within quotes, all are read as one run.
    /// A cell may keep the spaces that it starts with.
    pub fn in_pieces<T: Send>(
        mut self,
        count: usize,
        job: &Job,
        read: impl Fn(&mut Self) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let runs = whole_lines(self.rest(), count).map(|run| {
            let (at, end) = (self.at + run.start, self.at + run.end);
            Self::within(self.text, self.delimiter, at, end)
        });
        let read_run = |mut run: Self| {
            // Unless spaces matter, the parser need not stop at each cell.
            if run.delimiter != b' ' && memchr::memmem::find(run.rest(), b" \"").is_none() {
                run.ends = vec![0; BATCH];
            }
            Ok((read(&mut run), run.at > run.end))
        };
        let mut found = Vec::new();
        for (result, overran) in job.map(runs, read_run)? {
            if overran {
                return Ok(vec![read(&mut self)?]);
            }
            found.push(result?);
        }
        Ok(found)
    }
}

/// Cuts some text after line feeds, into about `count` even ranges.
pub fn whole_lines(text: &[u8], count: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut start = 0;
    pieces(text.len(), count).map(move |piece| {
        let line = memchr::memchr(b'\n', &text[piece.end..]);
        let end = line.map_or(text.len(), |length| piece.end + length + 1);
        std::mem::replace(&mut start, end)..end
    })
}
