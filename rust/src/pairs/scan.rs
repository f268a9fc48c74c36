//! Pair counts for attributes with many values, in memory linear in the distinct pairs.
//!
//! The table is made a row at a time, as in Gustavson's sparse product: each appearance of a
//! value adds the entries that follow it to one dense row, which stays in cache.

use super::{Attribute, MOST_PAIRS};
use crate::error::{Result, at_most, require};
use crate::job::{Job, pieces};
use crate::orders::Orders;
use crate::sparse::{Sparse, bucket_offsets};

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
    at_most(
        orders.spans.pairs().min(size * size),
        MOST_PAIRS,
        "distinct pairs of items",
    )?;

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
                let entry = orders.spans.of(order as usize).start + at as usize;
                let order = orders.get(order as usize);
                let weight = order.weight * factors.map_or(1.0, |factors| factors[entry]);
                let beside = order.tie_around(at as usize);
                row.add(&order.item[beside.end..], attribute, weight);
                if beside.len() > 1 && tie != 0.0 {
                    row.add(&order.item[beside], attribute, tie * weight);
                }
            }
            row.drain(v, &mut part);
        }
        Ok(part)
    })?;
    Ok(Sparse::stacked(parts))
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
        if self.is_full() {
            self.touched.clear();
            self.touched.extend(0..self.cells.len() as u32);
        }
        self.touched.sort_unstable();
        for w in self.touched.drain(..).map(|w| w as usize) {
            let cell = std::mem::take(&mut self.cells[w]);
            if cell != 0.0 && w != 0 && w != v {
                table.push(w, cell);
            }
        }
        table.end_row();
    }
}
