//! Many orders, end to end in flat arrays.

use std::ops::Range;

use crate::error::{Result, at_most, require};
use crate::runtime::job::{Job, pieces};
use crate::runtime::vector::dispatched;

/// Positions in the flat arrays fit in 31 bits.
pub const MOST_ENTRIES: usize = i32::MAX as usize;

/// The tie flag of an entry that was left unordered with the one before it, as the options of a
/// choice are that were not chosen. Any other flag but 0 is a true tie, such as a draw.
pub const UNORDERED: u8 = 2;

/// Where each order starts and ends in the flat arrays.
#[derive(Clone, Copy, Debug)]
pub struct Spans<'a> {
    offsets: &'a [i64],
}

impl<'a> Spans<'a> {
    /// Checks that `offsets` rise from 0 to `entries`.
    pub fn new(offsets: &'a [i64], entries: usize) -> Result<Self> {
        at_most(entries.max(offsets.len()), MOST_ENTRIES, "entries")?;
        let ends = offsets.first() == Some(&0) && offsets.last() == Some(&(entries as i64));
        require(
            ends && rising(offsets),
            "offsets must rise from 0 to the number of entries",
        )?;
        Ok(Self { offsets })
    }

    /// The number of spans.
    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The entries of one span.
    #[inline(always)]
    pub fn of(&self, span: usize) -> Range<usize> {
        self.offsets[span] as usize..self.offsets[span + 1] as usize
    }

    /// The entries of some neighbouring spans.
    pub fn across(&self, spans: &Range<usize>) -> Range<usize> {
        self.offsets[spans.start] as usize..self.offsets[spans.end] as usize
    }

    /// The length of each of some neighbouring spans.
    #[inline(always)]
    pub fn lengths(&self, spans: &Range<usize>) -> impl Iterator<Item = usize> + use<'a> {
        let offsets = &self.offsets[spans.start..=spans.end];
        (offsets.iter().zip(&offsets[1..])).map(|(start, end)| (end - start) as usize)
    }

    /// The number of entries in all spans.
    pub fn entries(&self) -> usize {
        self.offsets[self.count()] as usize
    }

    /// The number of pairs of entries that share a span.
    pub fn pairs(&self) -> usize {
        let pairs = |length: usize| length * length.saturating_sub(1) / 2;
        self.lengths(&(0..self.count())).map(pairs).sum()
    }

    /// Has `write` fill each span's part of `out`, which holds a value per entry.
    ///
    /// `scratch` makes working memory that is reused from span to span.
    pub fn fill<T: Send, S>(
        &self,
        mut out: &mut [T],
        job: &Job,
        scratch: impl Fn() -> S + Sync,
        write: impl Fn(&mut S, usize, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        let parts = pieces(self.count(), (self.entries() / 512).min(256)).map(|piece| {
            let len = self.across(&piece).len();
            (piece, out.split_off_mut(..len).unwrap_or_default())
        });
        job.map(parts, |(piece, out)| {
            let (mut scratch, first) = (scratch(), self.of(piece.start).start);
            piece.into_iter().try_for_each(|span| {
                job.check()?;
                let Range { start, end } = self.of(span);
                write(&mut scratch, span, &mut out[start - first..end - first])
            })
        })?;
        Ok(())
    }
}

/// Offsets, items, tie flags and weights, not yet checked.
pub type Slices<'a> = (&'a [i64], &'a [i32], &'a [u8], &'a [f64]);

/// A borrowed view of many orders.
#[derive(Clone, Copy, Debug)]
pub struct Orders<'a> {
    /// The entries of each order.
    pub spans: Spans<'a>,
    /// The item of each entry, below `size`.
    pub item: &'a [i32],
    /// Non-zero where an entry is tied with the one before it.
    pub tied: &'a [u8],
    /// How many times each order was given.
    pub weights: &'a [f64],
    /// The number of items.
    pub size: usize,
}

/// One order, best first.
#[derive(Clone, Copy, Debug)]
pub struct Order<'a> {
    /// The item of each entry.
    pub item: &'a [i32],
    /// Non-zero where an entry is tied with the one before it.
    pub tied: &'a [u8],
    /// How many times the order was given.
    pub weight: f64,
}

impl<'a> Orders<'a> {
    /// Checks that the arrays fit together, and that every item is below `size`.
    pub fn new((offsets, item, tied, weights): Slices<'a>, size: usize, job: &Job) -> Result<Self> {
        let spans = Spans::new(offsets, item.len())?;
        require(
            tied.len() == item.len(),
            "there must be a tie flag per entry",
        )?;
        require(
            weights.len() == spans.count(),
            "there must be a weight per order",
        )?;
        at_most(size, MOST_ENTRIES, "items")?;
        job.map(item.chunks(1 << 18), |items| check_codes(items, size))?;
        Ok(Self {
            spans,
            item,
            tied,
            weights,
            size,
        })
    }

    /// The order at a position.
    #[inline(always)]
    pub fn get(&self, order: usize) -> Order<'a> {
        let span = self.spans.of(order);
        Order {
            item: &self.item[span.clone()],
            tied: &self.tied[span],
            weight: self.weights[order],
        }
    }

    /// The weight of the orders that list each item.
    pub fn appearances(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.size];
        for order in (0..self.spans.count()).map(|at| self.get(at)) {
            for &item in order.item {
                sums[item as usize] += order.weight;
            }
        }
        sums
    }

    /// The first order that holds an item twice, and that item.
    pub fn first_repeat(&self, job: &Job) -> Result<Option<(usize, i32)>> {
        let count = (self.item.len() / (self.size + 4096)).min(16);
        let found = job.map(pieces(self.spans.count(), count), |mut piece| {
            let mut last_seen = vec![u32::MAX; self.size];
            Ok(piece.find_map(|order| {
                let mut seen =
                    |item| std::mem::replace(&mut last_seen[item as usize], order as u32);
                let mut items = self.get(order).item.iter();
                Some((order, *items.find(|&&item| seen(item) == order as u32)?))
            }))
        })?;
        Ok(found.into_iter().flatten().next())
    }

    /// Each entry's rank from 1. Tied entries share the mean of their ranks.
    pub fn ranks(&self, out: &mut [f64], job: &Job) -> Result<()> {
        self.spans.fill(
            out,
            job,
            || (),
            |(), order, ranks| {
                for tie in self.get(order).ties() {
                    ranks[tie.clone()].fill((tie.start + tie.end + 1) as f64 / 2.0);
                }
                Ok(())
            },
        )
    }
}

impl Order<'_> {
    /// The positions of each tie, best first. An item that is tied with none is a tie of one.
    #[inline(always)]
    pub fn ties(&self) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        self.tied.chunk_by(|_, &tied| tied != 0).map(move |tie| {
            start += tie.len();
            start - tie.len()..start
        })
    }

    /// The one of the [`Order::ties`] that holds a position.
    #[inline(always)]
    pub fn tie_of(&self, at: usize) -> Range<usize> {
        let is_tied = |flag: &&u8| **flag != 0;
        let before = self.tied[1..at + 1]
            .iter()
            .rev()
            .take_while(is_tied)
            .count();
        let after = self.tied[at + 1..].iter().take_while(is_tied).count();
        at - before..at + 1 + after
    }

    /// Whether the entries of one of the [`Order::ties`] say nothing about each other.
    #[inline(always)]
    pub fn is_unordered(&self, tie: &Range<usize>) -> bool {
        self.tied[tie.end - 1] == UNORDERED
    }
}

dispatched! {
    /// Checks that every code is in `0..size`.
    pub fn check_codes(codes: &[i32], size: usize) -> Result<()> {
        let largest = codes.iter().fold(0, |largest, &code| (code as u32).max(largest));
        let fits = (largest as usize) < size.min(MOST_ENTRIES);
        require(codes.is_empty() || fits, "a code is out of range")
    }
}

dispatched! {
    fn rising(offsets: &[i64]) -> bool {
        offsets.iter().zip(offsets.iter().skip(1)).fold(true, |all, (a, b)| all & (a <= b))
    }
}

dispatched! {
    /// Whether any flag is set.
    pub fn any_set(flags: &[u8]) -> bool {
        let mut any = 0;
        for flag in flags {
            any |= flag;
        }
        any != 0
    }
}
