//! Pair counting: how often an item with one value of an attribute precedes one with another.

mod histogram;
pub mod scan;

use crate::error::{Result, at_most, require};
use crate::orders::sparse::Sparse;
use crate::orders::{Orders, check_codes};
use crate::runtime::job::Job;
use crate::runtime::memory::room;

/// The most distinct pairs of values in one table, at 12 bytes each.
pub const MOST_PAIRS: usize = 200_000_000;

/// One categorical attribute.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    /// Each item's value. Code 0 is a missing value, and forms no pair.
    pub codes: &'a [i32],
    /// The number of codes, 0 included.
    pub size: usize,
}

impl<'a> Attribute<'a> {
    /// Checks that there is a code below `size` for each of `items`.
    pub fn new(codes: &'a [i32], size: usize, items: usize) -> Result<Self> {
        require(codes.len() == items, "there must be a code per item")?;
        require(
            size > 0,
            "an attribute has at least the code for a missing value",
        )?;
        at_most(size, MOST_PAIRS, "values of an attribute")?;
        check_codes(codes, size)?;
        Ok(Self { codes, size })
    }

    #[inline(always)]
    fn of(&self, item: i32) -> usize {
        self.codes[item as usize] as usize
    }
}

/// The paper's #(v, w) for one attribute: the weight of the pairs in which value v precedes w.
///
/// In top-k ballots a listed item precedes nearly every item, so those counts are kept as their
/// complement, which is sparse: `listed[v] * items[w]`, less the pairs with w before or beside v.
#[derive(Clone, Debug)]
pub struct Counts {
    /// The pairs among listed items. For top-k ballots, a tie counts in both directions.
    pub pairs: Sparse,
    /// For top-k ballots, the weight of the entries with each value; else empty.
    pub listed: Vec<f64>,
    /// For top-k ballots, the number of items with each value; else empty.
    pub items: Vec<f64>,
}

impl Counts {
    /// Checks that the parts fit together.
    pub fn new(pairs: Sparse, listed: Vec<f64>, items: Vec<f64>) -> Result<Self> {
        let fit = listed.len() == items.len() && [0, pairs.size()].contains(&listed.len());
        require(
            fit && pairs.size() > 0,
            "the parts of the counts must have one size",
        )?;
        Ok(Self {
            pairs,
            listed,
            items,
        })
    }

    /// Whether the counts come from top-k ballots.
    #[inline]
    pub fn is_top_k(&self) -> bool {
        !self.listed.is_empty()
    }

    /// #(v, w) and #(w, v), given the cells (v, w) and (w, v) of `pairs`.
    #[inline]
    pub fn resolve(&self, v: usize, w: usize, (forth, back): (f64, f64)) -> (f64, f64) {
        let complement =
            |v: usize, w: usize, against| less(self.listed[v] * self.items[w], against);
        match self.is_top_k() {
            _ if v == w => (0.0, 0.0),
            true => (complement(v, w, back), complement(w, v, forth)),
            false => (forth, back),
        }
    }

    /// #(v, w) and #(w, v).
    #[inline]
    pub fn get(&self, v: usize, w: usize) -> (f64, f64) {
        let cell = |v, w| self.pairs.get(v, w).unwrap_or(0.0);
        self.resolve(v, w, (cell(v, w), cell(w, v)))
    }

    /// The full table, row by row. `cells` turns #(v, w) and #(w, v) into those two cells.
    pub fn dense(&self, cells: impl Fn((f64, f64)) -> (f64, f64), job: &Job) -> Result<Vec<f64>> {
        // Both triangles are visited in tiles that fit in the cache.
        const TILE: usize = 32;
        let n = self.pairs.size();
        at_most(n.saturating_mul(n), MOST_PAIRS, "pairs of items")?;
        room(n * n, 8)?;
        let mut table = vec![0.0; n * n];
        job.map(table.chunks_mut(n).enumerate(), |(v, row)| {
            row.fill(0.0); // the first touch of fresh memory is slow, and here it is in parallel
            self.pairs
                .entries(v)
                .filter(|cell| cell.0 != v)
                .for_each(|(w, cell)| row[w] = cell);
            Ok(())
        })?;
        for top in (0..n).step_by(TILE) {
            job.check()?;
            for left in (0..=top).step_by(TILE) {
                for v in top..n.min(top + TILE) {
                    for w in left..v.min(left + TILE) {
                        let counts = self.resolve(v, w, (table[v * n + w], table[w * n + v]));
                        (table[v * n + w], table[w * n + v]) = cells(counts);
                    }
                }
            }
        }
        Ok(table)
    }
}

/// `all - part`. What rounding leaves of equal sums is dropped, lest it outweigh a small prior.
#[inline]
pub fn less(all: f64, part: f64) -> f64 {
    if all - part > 1e-12 * all {
        all - part
    } else {
        0.0
    }
}

/// Counts the pairs of each attribute. With `top_k`, unlisted items follow every listed one.
pub fn count(
    orders: &Orders,
    attributes: &[Attribute],
    top_k: bool,
    job: &Job,
) -> Result<Vec<Counts>> {
    let mean_length = orders.item.len() / orders.spans.count().max(1);
    let narrow = |attribute: &Attribute| histogram::suits(attribute.size, mean_length);
    let few: Vec<_> = attributes.iter().copied().filter(narrow).collect();
    let mut counted = histogram::count(orders, &few, top_k, job)?.into_iter();

    let appearances = if top_k { orders.appearances() } else { vec![] };
    let counts = |attribute: &Attribute| {
        let pairs = match narrow(attribute).then(|| counted.next()).flatten() {
            Some(pairs) => pairs,
            None => scan::count(
                orders,
                attribute,
                scan::Level::both(top_k.into()),
                None,
                job,
            )?,
        };
        let mut listed = vec![0.0; if top_k { attribute.size } else { 0 }];
        let mut items = listed.clone();
        for (&code, weight) in attribute
            .codes
            .iter()
            .zip(&appearances)
            .filter(|pair| *pair.0 > 0)
        {
            listed[code as usize] += weight;
            items[code as usize] += 1.0;
        }
        Counts::new(pairs, listed, items)
    };
    attributes.iter().map(counts).collect()
}

/// A dense table without its zeros, its diagonal and the cells of the missing value.
fn compress(table: &[f64]) -> Result<Sparse> {
    let mut sparse = Sparse::default();
    for (v, row) in table.chunks(table.len().isqrt()).enumerate() {
        sparse.reserve(row.len())?;
        sparse.extend_row(row, |w, cell| (v > 0) & (w > 0) & (v != w) & (cell != 0.0));
        sparse.end_row();
    }
    Ok(sparse)
}
