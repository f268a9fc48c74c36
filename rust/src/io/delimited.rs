//! The rows of delimited text, in pieces that threads can share.
//!
//! Rows may differ in length. Blank lines are rows too, so that each row keeps its number. Rows
//! whose quotes, if any, only wrap plain cells are cut at their delimiters. `csv_core` parses the
//! others.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::batch::{Batch, WINDOW};
use crate::error::{Error, Result};
use crate::runtime::job::{Job, pieces};
use crate::runtime::memory::reserve;

const MOST_COLUMNS: usize = 100_000;

/// A cursor over the rows that start within a range of some text, which ends in a line feed.
#[derive(Debug)]
pub struct Rows<'a> {
    text: &'a [u8],
    delimiter: u8,
    at: usize,
    end: usize,
    /// Up to here some quote is not simple, so every row that has one is left to the parser.
    wary_until: usize,
    parser: csv_core::Reader,
    /// The last row that the parser read, without its quotes.
    parsed: Vec<u8>,
    batch: Batch,
}

impl<'a> Rows<'a> {
    /// All the rows of `text`.
    pub fn new(text: &'a [u8], delimiter: u8) -> Self {
        Self::within(text, delimiter, 0, text.len())
    }

    fn within(text: &'a [u8], delimiter: u8, at: usize, end: usize) -> Self {
        let mut parser = ReaderBuilder::new().delimiter(delimiter).build();
        // A new parser strips a leading U+FEFF, which within a file belongs to a cell.
        parser.read_field(b"\n", &mut [0]);
        Self {
            text,
            delimiter,
            at,
            end,
            wary_until: 0,
            parser,
            parsed: vec![0; 1024],
            batch: Batch::default(),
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

    /// The next few rows, and the text that their cells are in.
    pub fn next_batch(&mut self) -> Result<(&Batch, &[u8])> {
        let rest = self.rest();
        let window = &rest[..line_end(rest, WINDOW)];
        let odd = match self.at < self.wary_until {
            true => memchr::memchr2(b'"', b'\r', window),
            false => memchr::memchr(b'\r', window),
        };
        let last = memchr::memrchr(b'\n', &window[..odd.unwrap_or(window.len())]);
        let Some(last) = last.filter(|_| self.delimiter != b' ') else {
            return self.parse().map(|()| (&self.batch, &self.parsed[..]));
        };
        self.batch.cut(&rest[..=last], self.delimiter)?;
        if !self.batch.unquote(&rest[..=last]) {
            self.wary_until = self.at + window.len();
            return self.next_batch();
        }
        self.at += last + 1;
        Ok((&self.batch, rest))
    }

    /// Makes a batch of the next row, whatever it is like.
    fn parse(&mut self) -> Result<()> {
        self.batch.start_row();
        self.pass_spaces();
        let mut is_over = matches!(self.text.get(self.at), Some(b'\n' | b'\r'));
        self.at += usize::from(is_over);
        let mut written = 0;
        while !is_over {
            if written >= self.parsed.len() {
                reserve(&mut self.parsed, written + 1)?;
                self.parsed.resize(2 * written, 0);
            }
            let (input, output) = (&self.text[self.at..], &mut self.parsed[written..]);
            let (result, read, wrote) = self.parser.read_field(input, output);
            (self.at, written) = (self.at + read, written + wrote);
            match result {
                ReadFieldResult::Field { record_end } => {
                    (written, is_over) = (self.batch.add_cell(written)?, record_end);
                    if !is_over {
                        self.pass_spaces();
                    }
                }
                ReadFieldResult::OutputFull => {}
                _ => return Err(Error::Invalid("a cell opens a quote that is never closed")),
            }
        }
        self.at += usize::from(self.text[self.at - 1..].starts_with(b"\r\n"));
        Ok(())
    }

    /// Skips the spaces before a cell, so that a quote after them opens it.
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
            self.parse()?;
            width = width.max(self.batch.width());
        }
        Ok(width)
    }

    /// Cuts the rows into up to `count` runs, and calls `read` to read each to its end.
    ///
    /// The cuts are at line feeds. If one proves to be within quotes, all are read as one run.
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
        let mut found = Vec::new();
        for (result, overran) in job.map(runs, |mut run| Ok((read(&mut run), run.at > run.end)))? {
            if overran {
                return Ok(vec![read(&mut self)?]);
            }
            found.push(result?);
        }
        Ok(found)
    }
}

/// Cuts some text after line feeds, into about `count` even ranges.
pub fn whole_lines(text: &[u8], count: usize) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    pieces(text.len(), count).map(move |piece| {
        let end = if piece.end < start {
            start
        } else {
            line_end(text, piece.end)
        };
        std::mem::replace(&mut start, end)..end
    })
}

/// The end of the line that a position is in, or of the text.
fn line_end(text: &[u8], at: usize) -> usize {
    let rest = text.get(at..).unwrap_or_default();
    memchr::memchr(b'\n', rest).map_or(text.len(), |length| at + length + 1)
}
