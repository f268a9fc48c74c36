//! Pair counts for attributes with many values, in memory linear in the distinct pairs.
//!
//! Where most cells will be filled, pairs go straight into a dense table. Otherwise it is made a
//! row at a time, as in Gustavson's sparse product: each appearance of a value adds the entries
//! that follow it to one dense row.

use std::ops::Range;

use super::{Attribute, MOST_PAIRS, compress};
use crate::error::{Result, at_most, require};
use crate::job::{Job, pieces};
use crate::orders::Orders;
use crate::sparse::{Sparse, bucket_offsets};
use crate::vector;

const MOST_DENSE: usize = 4096;

/// The weight with which each value precedes each other. A tied pair counts `tie` each way.
///
/// `factors`, one per entry, scale the pairs in which that entry comes first.
pub fn count(
    orders: &Orders,
    attribute: &Attribute,
    tie: f64,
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
    let scan = Scan {
        orders,
        attribute,
        tie,
        factors,
    };
    match size <= MOST_DENSE && size * size <= 2 * pairs + 4096 {
        true => scan.by_order((pairs / (2 * size * size + 50_000)).min(8), job),
        false => scan.by_value(job),
    }
}

struct Scan<'a> {
    orders: &'a Orders<'a>,
    attribute: &'a Attribute<'a>,
    tie: f64,
    factors: Option<&'a [f64]>,
}

impl Scan<'_> {
    /// Calls `add(positions, weight)` for the entries that one entry precedes or ties with.
    #[inline(always)]
    fn followers(&self, order: usize, at: usize, mut add: impl FnMut(Range<usize>, f64)) {
        let (entry, order) = (
            self.orders.spans.of(order).start + at,
            self.orders.get(order),
        );
        let weight = order.weight * self.factors.map_or(1.0, |factors| factors[entry]);
        let beside = order.tie_around(at);
        add(beside.end..order.item.len(), weight);
        if beside.len() > 1 && self.tie != 0.0 {
            add(beside, self.tie * weight);
        }
    }

    fn by_order(&self, count: usize, job: &Job) -> Result<Sparse> {
        let size = self.attribute.size;
        let tables = job.map(pieces(self.orders.spans.count().max(1), count), |piece| {
            let (mut table, mut values) = (vec![0.0; size * size], Vec::new());
            for order in piece.start..piece.end.min(self.orders.spans.count()) {
                values.clear();
                values.extend(
                    self.orders
                        .get(order)
                        .item
                        .iter()
                        .map(|&x| self.attribute.of(x)),
                );
                for (at, &v) in values.iter().enumerate() {
                    job.check()?;
                    let row = &mut table[v * size..][..size];
                    self.followers(order, at, |later, weight| {
                        values[later].iter().for_each(|&w| row[w] += weight);
                    });
                }
            }
            Ok(table)
        })?;
        Ok(compress(&vector::total(tables)))
    }

    fn by_value(&self, job: &Job) -> Result<Sparse> {
        let Self {
            orders, attribute, ..
        } = self;
        let (size, entries) = (attribute.size, orders.item.len());
        let starts = bucket_offsets(orders.item.iter().map(|&item| attribute.of(item)), size);
        let (mut appearances, mut next) = (vec![(0, 0); entries], starts.clone());
        for order in 0..orders.spans.count() {
            job.check()?;
            for (&item, at) in orders.get(order).item.iter().zip(0_u32..) {
                let next = &mut next[attribute.of(item)];
                appearances[*next as usize] = (order as u32, at);
                *next += 1;
            }
        }

        let parts = job.map(pieces(size, (entries / 4096).min(32)), |piece| {
            let (mut row, mut part) = (Row::new(size), Sparse::default());
            for v in piece {
                let own = &appearances[starts[v] as usize..starts[v + 1] as usize];
                for &(order, at) in own.iter().filter(|_| v > 0) {
                    job.check()?;
                    let items = orders.get(order as usize).item;
                    self.followers(order as usize, at as usize, |later, weight| {
                        row.add(&items[later], attribute, weight);
                    });
                }
                row.drain(v, &mut part);
            }
            Ok(part)
        })?;
        Ok(Sparse::stacked(parts))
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

    #[inline(always)]
    fn add(&mut self, items: &[i32], attribute: &Attribute, weight: f64) {
        items
            .iter()
            .for_each(|&item| self.cells[attribute.of(item)] += weight);
        if !self.is_full() {
            self.touched
                .extend(items.iter().map(|&item| attribute.of(item) as u32));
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
