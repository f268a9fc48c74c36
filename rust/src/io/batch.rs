//! Where the cells of some rows lie in their text.
//!
//! As in simdjson (Langdale and Lemire, 2019), each 64 bytes become a bit mask, and the masks a
//! list of positions, before any cell is looked at. `memchr` would restart at each short cell.

use std::array::from_fn;

use crate::error::Result;
use crate::runtime::memory::{push, reserve};
use crate::runtime::vector::dispatched;

/// About how many bytes to cut at a time, so that text and positions stay in cache.
pub const WINDOW: usize = 8192;

/// A cell, which may keep the spaces that it starts with.
#[derive(Clone, Copy, Debug)]
pub struct Cell<'a> {
    /// Its bytes and whatever follows them, so that a short cell can be loaded in one word.
    pub onwards: &'a [u8],
    /// How many of those are its own.
    pub len: usize,
}

impl<'a> Cell<'a> {
    /// The part of some text from `start` up to `end`.
    #[inline(always)]
    pub fn of(text: &'a [u8], start: usize, end: usize) -> Self {
        let (onwards, len) = (&text[start..], end - start);
        Self { onwards, len }
    }

    /// Its own bytes.
    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.onwards[..self.len]
    }
}

/// Some rows, in which one byte follows each cell.
#[derive(Debug, Default)]
pub struct Batch {
    /// Where each cell starts, and then where another would.
    pub starts: Vec<usize>,
    /// The first cell of each row, and then the number of cells.
    firsts: Vec<usize>,
    /// Whether a cell that starts with a quote is to lose it, and the one at its end.
    is_quoted: bool,
}

impl Batch {
    /// Becomes the lines of `text`, cut at each `mark`, which is ASCII.
    pub fn cut(&mut self, text: &[u8], mark: u8) -> Result<()> {
        self.starts.clear();
        reserve(&mut self.starts, text.len() + 9)?;
        self.starts.push(0);
        find_starts(text, mark & 0x7f, &mut self.starts);

        self.firsts.clear();
        reserve(&mut self.firsts, self.starts.len() + 1)?;
        self.firsts.resize(self.starts.len() + 1, 0);
        let mut rows = 1;
        for (cell, &start) in self.starts.iter().enumerate().skip(1) {
            self.firsts[rows] = cell;
            rows += usize::from(text[start - 1] == b'\n');
        }
        self.firsts.truncate(rows);
        Ok(())
    }

    /// Whether all quotes in the `text` that was cut stand at both ends of cells, which lose them.
    pub fn unquote(&mut self, text: &[u8]) -> bool {
        let quotes = memchr::memchr_iter(b'"', text).count();
        let has_two = |at: &&[usize]| matches!(text[at[0]..at[1] - 1], [b'"', .., b'"']);
        self.is_quoted = quotes > 0;
        quotes == 0 || quotes == 2 * self.starts.windows(2).filter(has_two).count()
    }

    /// The cell between two `starts`.
    #[inline(always)]
    pub fn cell<'a>(&self, text: &'a [u8], start: usize, next: usize) -> Cell<'a> {
        let quote = usize::from(self.is_quoted && text[start] == b'"');
        Cell::of(text, start + quote, next - 1 - quote)
    }

    /// Becomes one row, with no cell yet.
    pub fn start_row(&mut self) {
        self.is_quoted = false;
        self.starts.splice(.., [0]);
        self.firsts.splice(.., [0, 0]);
    }

    /// Adds a cell to that row, and returns where the next starts.
    pub fn add_cell(&mut self, end: usize) -> Result<usize> {
        self.firsts[1] += 1;
        push(&mut self.starts, end + 1).map(|()| end + 1)
    }

    /// For each row, the `starts` of its cells and of one more.
    #[inline(always)]
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        (self.firsts.windows(2)).map(|row| &self.starts[row[0]..=row[1]])
    }

    /// The number of cells in the longest row.
    pub fn width(&self) -> usize {
        self.rows().map(|row| row.len() - 1).max().unwrap_or(0)
    }
}

dispatched! {
    fn find_starts(text: &[u8], mark: u8, starts: &mut Vec<usize>) {
        let (blocks, rest) = text.as_chunks();
        let mut last = [u8::MAX; 64];
        last[..rest.len()].copy_from_slice(rest);
        for (at, block) in blocks.iter().chain([&last]).enumerate() {
            let mut bits = mask(block, mark);
            let count = starts.len() + bits.count_ones() as usize;
            // Eight at a time, whether or not there are that many, which is easier to predict.
            while bits != 0 {
                starts.extend(from_fn::<_, 8, _>(|_| {
                    let start = 64 * at + bits.trailing_zeros() as usize + 1;
                    bits &= bits.wrapping_sub(1);
                    start
                }));
            }
            starts.truncate(count);
        }
    }
}

/// A bit for each byte, which is set for a `mark` or a line feed.
#[inline(always)]
fn mask(block: &[u8; 64], mark: u8) -> u64 {
    let flags: [u8; 64] = from_fn(|at| u8::from((block[at] == mark) | (block[at] == b'\n')));
    // The product gathers the low bit of each of eight bytes in its top byte.
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080);
    (flags.as_chunks().0.iter()).fold(0, |bits, eight| bits >> 8 | gather(eight) & 0xff << 56)
}
