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
use crate::runtime::vector;

const MOST_DENSE: usize = 2048;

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
    let values = orders
        .item
        .iter()
        .map(|&item| attribute.of(item) as u32)
        .collect();
    let scan = Scan {
        orders,
        values,
        size,
        level,
        factors,
    };
    match size <= MOST_DENSE && size * size <= 4 * pairs {
        true => scan.by_order((pairs / (2 * size * size + 50_000)).min(8), job),
        false => scan.by_value(job),
    }
}

struct Scan<'a> {
    orders: &'a Orders<'a>,
    /// Each entry's value, below `size`.
    values: Vec<u32>,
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
                    let weight = order.weight * self.factors.map_or(1.0, |factors| factors[entry]);
                    add(self.values[entry] as usize, tie.end..end, weight);
                    if tie.len() > 1 && level != 0.0 {
                        add(self.values[entry] as usize, tie.clone(), level * weight);
                    }
                }
            }
        }
        Ok(())
    }

    fn by_order(&self, count: usize, job: &Job) -> Result<Sparse> {
        let size = self.size;
        room(count.max(1) * size * size, 8)?;
        let tables = job.map(pieces(self.orders.spans.count(), count), |piece| {
            let mut table = vec![0.0; size * size];
            self.followers(piece, job, |v, later, weight| {
                let row = &mut table[v * size..][..size];
                self.values[later]
                    .iter()
                    .for_each(|&w| row[w as usize] += weight);
            })?;
            Ok(table)
        })?;
        compress(&vector::total(tables))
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

/// A dense row that is quick to empty when little was added.
struct Row {
    cells: Vec<f64>,
    /// The columns added to, until there are so many that reading every cell is quicker.
    touched: Vec<u32>,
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
    fn add(&mut self, values: &[u32], weight: f64) {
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
