//! Pair counts for attributes with many values, in memory linear in the distinct pairs.
//!
//! Where most cells will be filled, pairs go straight into a dense table. Otherwise it is made a
//! row at a time, as in Gustavson's sparse product: each appearance of a value adds the entries
//! that follow it to one dense row.

use std::ops::Range;

use super::{Attribute, MOST_PAIRS, compress};
use crate::error::{Result, at_most, require};
use crate::orders::Orders;
use crate::orders::sparse::Sparse;
use crate::runtime::job::{Job, pieces};
use crate::runtime::memory::room;
use crate::runtime::vector::{self, dispatched};

/// The most values whose pairs go straight into a dense table.
pub const MOST_DENSE: usize = 2048;

/// What a pair counts, each way, if neither of its entries precedes the other.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    /// For a true tie.
    pub tied: f64,
    /// For entries that were left unordered.
    pub unordered: f64,
}

impl Level {
    /// The same count for both kinds.
    pub fn both(count: f64) -> Self {
        Self {
            tied: count,
            unordered: count,
        }
    }
}

/// The weight with which each value precedes each other.
///
/// `factors`, one per entry, scale the pairs in which that entry comes first.
pub fn count(
    orders: &Orders,
    attribute: &Attribute,
    level: Level,
    factors: Option<&[f64]>,
    job: &Job,
) -> Result<Sparse> {
    let (size, entries) = (attribute.size, orders.item.len());
    require(
        factors.is_none_or(|all| all.len() == entries),
        "there must be a factor per entry",
    )?;
    let pairs = orders.spans.pairs();
    at_most(
        pairs.min(size * size),
        MOST_PAIRS,
        "distinct pairs of items",
    )?;
    let values: Vec<_> = (orders.item.iter())
        .map(|&item| attribute.codes[item as usize])
        .collect();
    let scan = Scan {
        orders,
        values: &values,
        size,
        level,
        factors,
    };
    match size <= MOST_DENSE && size * size <= 4 * pairs {
        true => compress(&scan.by_order(pairs, job)?),
        false => scan.by_value(job),
    }
}

/// The weight with which each item precedes each other, as a full table, row by row.
///
/// Its diagonal means nothing.
pub fn count_items(orders: &Orders, level: Level, job: &Job) -> Result<Vec<f64>> {
    let size = orders.size;
    if size > MOST_DENSE {
        let codes: Vec<i32> = (1..=size as i32).collect();
        let counts = count(
            orders,
            &Attribute::new(&codes, size + 1, size)?,
            level,
            None,
            job,
        )?;
        room(size * size, 8)?;
        let mut table = vec![0.0; size * size];
        for (row, v) in table.chunks_mut(size).zip(1..) {
            counts.entries(v).for_each(|(w, cell)| row[w - 1] = cell);
        }
        return Ok(table);
    }
    let scan = Scan {
        orders,
        values: orders.item,
        size,
        level,
        factors: None,
    };
    scan.by_order(orders.spans.pairs(), job)
}

struct Scan<'a> {
    orders: &'a Orders<'a>,
    /// Each entry's value, below `size`.
    values: &'a [i32],
    size: usize,
    level: Level,
    factors: Option<&'a [f64]>,
}

impl Scan<'_> {
    /// Calls `add(value, later entries, weight)` for each entry, and again for its tie.
    #[inline(always)]
    fn followers(
        &self,
        orders: Range<usize>,
        job: &Job,
        mut add: impl FnMut(usize, Range<usize>, f64),
    ) -> Result<()> {
        for at in orders {
            let (order, Range { start, end }) = (self.orders.get(at), self.orders.spans.of(at));
            for tie in order.ties() {
                let level = match order.is_unordered(&tie) {
                    true => self.level.unordered,
                    false => self.level.tied,
                };
                let tie = start + tie.start..start + tie.end;
                for entry in tie.clone() {
                    job.check()?;
                    let value = self.values[entry] as usize;
                    let weight = order.weight * self.factors.map_or(1.0, |factors| factors[entry]);
                    add(value, tie.end..end, weight);
                    if tie.len() > 1 && level != 0.0 {
                        add(value, tie.clone(), level * weight);
                    }
                }
            }
        }
        Ok(())
    }

    fn by_order(&self, pairs: usize, job: &Job) -> Result<Vec<f64>> {
        let (size, cells) = (self.size, self.size * self.size);
        let count = (pairs / (2 * cells + 50_000)).clamp(1, 8);
        room((count + 1) * cells, 9)?;
        let tallies = job.map(pieces(self.orders.spans.count(), count), |piece| {
            let mut tally = Tally::new(size);
            for at in piece {
                let (order, span) = (self.orders.get(at), self.orders.spans.of(at));
                let byte = order.weight as u8;
                let is_small = byte < 16 && f64::from(byte) == order.weight;
                if is_small && self.factors.is_none() && order.tied.iter().all(|&flag| flag == 0) {
                    tally.add_pairs(&self.values[span], byte, job)?;
                    continue;
                }
                let table = allocated(&mut tally.rest, cells);
                self.followers(at..at + 1, job, |v, later, weight| {
                    let row = &mut table[v * size..][..size];
                    (self.values[later].iter()).for_each(|&w| row[w as usize] += weight);
                })?;
            }
            Ok(tally)
        })?;
        let (bytes, rests): (Vec<_>, Vec<_>) =
            (tallies.into_iter().map(|each| (each.bytes, each.rest))).unzip();
        let mut table = vector::total(rests.into_iter().filter(|rest| !rest.is_empty()));
        table.resize(cells, 0.0);
        bytes.iter().for_each(|bytes| add_bytes(&mut table, bytes));
        Ok(table)
    }

    fn by_value(&self, job: &Job) -> Result<Sparse> {
        let all = 0..self.orders.spans.count();
        let mut starts = vec![0; self.size + 1];
        self.followers(all.clone(), job, |v, _, _| starts[v + 1] += 1)?;
        (0..self.size).for_each(|v| starts[v + 1] += starts[v]);
        room(starts[self.size] + 8 * self.size, 16)?;
        let (mut runs, mut next) = (vec![(0, 0, 0.0); starts[self.size]], starts.clone());
        self.followers(all, job, |v, later, weight| {
            runs[next[v]] = (later.start as u32, later.end as u32, weight);
            next[v] += 1;
        })?;

        let parts = job.map(pieces(self.size, (runs.len() / 4096).min(32)), |piece| {
            let (mut row, mut part) = (Row::new(self.size), Sparse::default());
            for v in piece {
                job.check()?;
                for &(start, end, weight) in runs[starts[v]..starts[v + 1]].iter().filter(|_| v > 0)
                {
                    row.add(&self.values[start as usize..end as usize], weight);
                }
                part.reserve(row.most_cells())?;
                row.drain(v, &mut part);
            }
            Ok(part)
        })?;
        Sparse::stacked(parts)
    }
}

/// A dense table that adds small whole weights in a byte a cell, so that it stays in the cache.
struct Tally {
    size: usize,
    bytes: Vec<u8>,
    /// Other weights, and what the bytes carry. Empty until there is any.
    rest: Vec<f64>,
}

impl Tally {
    fn new(size: usize) -> Self {
        Self {
            size,
            bytes: vec![0; size * size],
            rest: Vec::new(),
        }
    }

    /// Adds the pairs of an order that has no ties.
    #[inline(always)]
    fn add_pairs(&mut self, mut values: &[i32], weight: u8, job: &Job) -> Result<()> {
        let (size, bytes) = (self.size, &mut self.bytes[..]);
        while let Some(&v) = values.split_off_first() {
            job.check()?;
            for cell in values.iter().map(|&w| v as usize * size + w as usize) {
                let carries;
                (bytes[cell], carries) = bytes[cell].overflowing_add(weight);
                if carries {
                    carry(&mut self.rest, size, cell);
                }
            }
        }
        Ok(())
    }
}

#[cold]
fn carry(rest: &mut Vec<f64>, size: usize, cell: usize) {
    allocated(rest, size * size)[cell] += 256.0;
}

#[inline]
fn allocated(cells: &mut Vec<f64>, len: usize) -> &mut [f64] {
    if cells.is_empty() {
        *cells = vec![0.0; len];
    }
    cells
}

dispatched! {
    fn add_bytes(sums: &mut [f64], bytes: &[u8]) {
        for (sum, &byte) in sums.iter_mut().zip(bytes) {
            *sum += f64::from(byte);
        }
    }
}

/// A dense row that is quick to empty when little was added.
struct Row {
    cells: Vec<f64>,
    /// The columns added to, until there are so many that reading every cell is quicker.
    touched: Vec<i32>,
}

impl Row {
    fn new(size: usize) -> Self {
        Self {
            cells: vec![0.0; size],
            touched: Vec::new(),
        }
    }

    fn is_full(&self) -> bool {
        16 * self.touched.len() >= self.cells.len()
    }

    fn most_cells(&self) -> usize {
        match self.is_full() {
            true => self.cells.len(),
            false => self.touched.len(),
        }
    }

    #[inline(always)]
    fn add(&mut self, values: &[i32], weight: f64) {
        values
            .iter()
            .for_each(|&w| self.cells[w as usize] += weight);
        if !self.is_full() {
            self.touched.extend(values);
        }
    }

    /// Moves the cells to row `v` of `table`, leaving out the diagonal and the missing value.
    fn drain(&mut self, v: usize, table: &mut Sparse) {
        (self.cells[0], self.cells[v]) = (0.0, 0.0);
        if self.is_full() {
            table.extend_row(&self.cells, |_, cell| cell != 0.0);
            self.cells.fill(0.0);
            self.touched.clear();
        }
        self.touched.sort_unstable();
        for w in self.touched.drain(..).map(|w| w as usize) {
            let cell = std::mem::take(&mut self.cells[w]);
            if cell != 0.0 {
                table.push(w, cell);
            }
        }
        table.end_row();
    }
}
