//! R's combined order: greedy search for the largest product of PREF', straight from the orders.
//!
//! PREF'(x, y) is `(#(x, y) + 1/2) / (#(x, y) + #(y, x) + 1)`. See Kamishima and Akaho, "Learning
//! from order examples", 2002, section 4.2.

use std::hint::black_box;

use super::compared;
use crate::error::{Result, at_most, require};
use crate::orders::Orders;
use crate::orders::logistic::ln;
use crate::orders::pairs::{MOST_PAIRS, less, scan};
use crate::orders::sparse::bucket_offsets;
use crate::runtime::job::{Job, pieces};
use crate::runtime::memory::room;
use crate::runtime::vector::{self, dispatched};
use crate::search::greedy::{self, Candidates};

/// The step at which each item leaves. With `top_k`, unlisted items follow every listed one.
pub fn steps(orders: &Orders, top_k: bool, job: &Job) -> Result<Vec<u32>> {
    let (n, pairs) = (orders.size, orders.spans.pairs());
    let is_finite = (2.0 * vector::sum(orders.weights)).is_finite();
    require(is_finite, "the weights are too large to add up")?;
    at_most(pairs.min(n * n), MOST_PAIRS, "distinct pairs of items")?;
    room(n, 96)?;
    if !top_k && n * n > pairs.saturating_mul(64) {
        return among_few_pairs(&Index::new(orders, top_k, job)?, n, job);
    }
    let repaid = pairs * if n <= scan::MOST_DENSE { 2 } else { 1 };
    let level = scan::Level::both(top_k.into());
    let meetings = match (n + 1).pow(2) <= repaid.min(MOST_PAIRS) {
        true => Meetings::Counted(scan::count_items(orders, level, job)?),
        false => Meetings::Indexed(Index::new(orders, top_k, job)?),
    };
    let remaining = Remaining {
        meetings,
        items: (0..n).collect(),
        cell: (SPARE as u32..).take(n).collect(),
        listed: top_k.then(|| orders.appearances()),
    };
    greedy::steps(remaining, job)
}

/// Where to find the pairs of listed items. On top-k ballots, a tie counts in both directions.
enum Meetings<'a> {
    /// The count of every pair, where the orders hold enough pairs to repay a full table.
    Counted(Vec<f64>),
    Indexed(Index<'a>),
}

/// An inverted index: each item's orders, and its position in each.
struct Index<'a> {
    orders: &'a Orders<'a>,
    top_k: bool,
    offsets: Vec<i64>,
    appearances: Vec<[u32; 2]>,
}

impl<'a> Index<'a> {
    fn new(orders: &'a Orders, top_k: bool, job: &Job) -> Result<Self> {
        let size = orders.size;
        let offsets = bucket_offsets(orders.item.iter().map(|&item| item as usize), size);
        let (mut next, mut appearances) = (offsets.clone(), vec![[0; 2]; orders.item.len()]);
        for order in 0..orders.spans.count() {
            job.check()?;
            for (&item, at) in orders.get(order).item.iter().zip(0..) {
                appearances[next[item as usize] as usize] = [order as u32, at];
                next[item as usize] += 1;
            }
        }
        Ok(Self {
            orders,
            top_k,
            offsets,
            appearances,
        })
    }

    /// Calls `add(x, side, weight)` for y's pairs. The side is 0 if x is first, and 1 if y is.
    #[inline(always)]
    fn of(&self, y: usize, mut add: impl FnMut(usize, usize, f64)) {
        let Self {
            orders,
            top_k,
            offsets,
            appearances,
        } = self;
        // The orders lie far apart. In a loop of their own, many are fetched at once.
        let fetch = |&[order, at]: &[u32; 2]| {
            let order = orders.get(order as usize);
            black_box((order.item[0], order.item[order.item.len() - 1]));
            (order.item, order.tie_of(at as usize), order.weight)
        };
        let own = &appearances[offsets[y] as usize..offsets[y + 1] as usize];
        for (items, tie, weight) in own.iter().map(fetch).collect::<Vec<_>>() {
            if tie.len() == 1 {
                for (at, &x) in items.iter().enumerate() {
                    add(x as usize, usize::from(at > tie.start), weight);
                }
                continue;
            }
            let sides = match top_k {
                true => [&items[..tie.end], &items[tie.start..]],
                false => [&items[..tie.start], &items[tie.end..]],
            };
            for (side, items) in sides.into_iter().enumerate() {
                items.iter().for_each(|&x| add(x as usize, side, weight));
            }
        }
    }
}

#[inline(always)]
fn log_preference([wins, losses]: [f64; 2]) -> f64 {
    ln((wins + 0.5) / (wins + losses + 1.0))
}

dispatched! {
    fn log_preferences(counts: &[[f64; 2]], out: &mut [f64]) {
        for (out, &counts) in out.iter_mut().zip(counts) {
            *out = log_preference(counts);
        }
    }
}

dispatched! {
    /// A listed item precedes every item but those that are before it or beside it.
    fn complement(counts: &mut [[f64; 2]], listed: &[f64], own: f64) {
        for (counts, &listed) in counts.iter_mut().zip(listed) {
            *counts = [less(listed, counts[1]), less(own, counts[0])];
        }
    }
}

fn among_few_pairs(index: &Index, items: usize, job: &Job) -> Result<Vec<u32>> {
    let (mut counts, even) = (vec![[0.0; 2]; items], log_preference([0.0; 2]));
    let (mut met, mut found, mut terms) = (Vec::new(), Vec::new(), Vec::new());
    compared::steps(items, job, |y, column| {
        index.of(y, |x, side, weight| {
            if counts[x] == [0.0; 2] {
                met.push(x);
            }
            counts[x][side] += weight;
        });
        counts[y] = [0.0; 2];
        found.clear();
        found.extend(met.iter().map(|&x| std::mem::take(&mut counts[x])));
        terms.resize(found.len(), 0.0);
        log_preferences(&found, &mut terms);
        column.extend(met.drain(..).zip(terms.iter().map(|term| term - even)));
    })
}

/// Cells that take the counts of the items that have left, so there is no branch to mispredict.
const SPARE: usize = 16;

/// The items that are still to be placed.
struct Remaining<'a> {
    meetings: Meetings<'a>,
    items: Vec<usize>,
    /// Where each item is counted: at its position in `items`, past the [`SPARE`] cells.
    cell: Vec<u32>,
    /// For top-k ballots, the weight of those that list each of `items`.
    listed: Option<Vec<f64>>,
}

impl Candidates for Remaining<'_> {
    fn size(&self) -> usize {
        self.items.len()
    }

    /// An item's term against itself is the same for every item, so it is left in.
    fn column(&self, y: usize, out: &mut [f64]) -> f64 {
        let (mut cells, item) = (vec![[0.0; 2]; SPARE], self.items[y]);
        match &self.meetings {
            Meetings::Counted(table) => {
                let (n, table) = (self.cell.len(), &table[..]);
                let both = |&x: &usize| [table[x * n + item], table[item * n + x]];
                cells.extend(self.items.iter().map(both));
            }
            Meetings::Indexed(index) => {
                cells.resize(SPARE + self.size(), [0.0; 2]);
                let (all, cell) = (&mut cells[..], &self.cell[..]);
                index.of(item, |x, side, weight| {
                    all[cell[x] as usize][side] += weight
                });
            }
        }
        let counts = &mut cells[SPARE..];
        if let Some(listed) = &self.listed {
            complement(counts, listed, listed[y]);
        }
        counts[y] = [0.0; 2];
        log_preferences(counts, out);
        1.0
    }

    fn swap_remove(&mut self, y: usize) {
        self.cell[self.items[self.items.len() - 1]] = (SPARE + y) as u32;
        let item = self.items.swap_remove(y);
        self.cell[item] = (item % SPARE) as u32;
        if let Some(listed) = &mut self.listed {
            listed.swap_remove(y);
        }
    }

    fn row_sums(&self, job: &Job) -> Result<Vec<f64>> {
        let n = self.size();
        let parts = job.map(pieces(n, (n / 128).min(16)), |piece| {
            let (mut sums, mut terms) = (vec![0.0; n], vec![0.0; n]);
            for y in piece {
                job.check()?;
                self.column(y, &mut terms);
                vector::add(&mut sums, &terms, 1.0);
            }
            Ok(sums)
        })?;
        Ok(vector::total(parts))
    }
}
