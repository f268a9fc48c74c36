//! PREF from a product of odds, which needs no exponential for each pair.
//!
//! The odds that y precedes x are a product with a factor for each attribute, and PREF(x, y) is
//! 1 / (1 + odds). That holds in floats only while no product can overflow.

use std::array::from_fn;
use std::f64::consts::LN_2;

use super::{Attributes, Criterion};
use crate::error::Result;
use crate::orders::logistic::{ln, split};
use crate::runtime::job::Job;
use crate::runtime::vector::dispatched;

const LANES: usize = 32;
const LARGEST_LOG: f64 = 700.0;
const MOST_CELLS: usize = 1 << 20;

/// For each attribute, the odds that each value precedes each other, row by row.
pub struct Odds<'a> {
    attributes: Attributes<'a>,
    tables: Vec<Vec<f64>>,
    /// How many factors of 1 + odds can be multiplied with no overflow.
    run: usize,
}

impl<'a> Odds<'a> {
    /// `None` if the tables would cost more than they save on so many items, or might overflow.
    pub fn new(attributes: Attributes<'a>, items: usize) -> Option<Self> {
        let cells: usize = attributes.iter().map(|each| each.1.size.pow(2)).sum();
        if cells > (items * items / 8).min(MOST_CELLS) {
            return None;
        }
        let (mut tables, mut largest) = (Vec::new(), 0.0);
        for (log_ratios, attribute) in attributes {
            let rows: Vec<_> = (0..attribute.size).map(|v| log_ratios.row(v)).collect();
            let logs = rows.concat();
            largest += logs.iter().copied().fold(0.0, f64::max);
            tables.push(logs.into_iter().map(libm::exp).collect());
        }
        let run = (LARGEST_LOG / (largest + LN_2)) as usize;
        (run > 0).then_some(Self {
            attributes,
            tables,
            run,
        })
    }

    /// The odds that value `v` of one attribute precedes each value.
    pub fn row(&self, attribute: usize, v: usize) -> &[f64] {
        let size = self.attributes[attribute].1.size;
        &self.tables[attribute][v * size..][..size]
    }

    /// The number of values of all attributes.
    pub fn values(&self) -> usize {
        self.attributes.iter().map(|each| each.1.size).sum()
    }

    /// For each of some items, the least term that any item can have against it.
    pub fn least_terms(&self, criterion: Criterion, items: &[i32]) -> Vec<f64> {
        let mut cells = vec![1.0; items.len()];
        for ((_, attribute), table) in self.attributes.iter().zip(&self.tables) {
            let largest = |row: &[f64]| row.iter().copied().fold(0.0, f64::max);
            let largest: Vec<_> = table.chunks(attribute.size).map(largest).collect();
            for (cell, &item) in cells.iter_mut().zip(items) {
                *cell *= largest[attribute.codes[item as usize] as usize];
            }
        }
        to_terms(criterion, &mut cells);
        cells
    }

    /// For each item of `rows`, its sum of terms against all `items`.
    ///
    /// A strip of items takes a lane each, so one look-up fetches a factor for them all.
    pub fn row_sums(
        &self,
        criterion: Criterion,
        rows: &[i32],
        items: &[i32],
        multiplicities: &[f64],
        job: &Job,
    ) -> Result<Vec<f64>> {
        // Each item's values, numbered through all attributes. Those that are factors go apart.
        let (mut factors, mut others, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for (&item, &multiplicity) in items.iter().zip(multiplicities) {
            let values = self.attributes.iter().scan(0, |first, (_, attribute)| {
                let first = std::mem::replace(first, *first + attribute.size as u32);
                Some(first + attribute.codes[item as usize] as u32)
            });
            if matches!(criterion, Criterion::Product) && multiplicity == 1.0 {
                factors.extend(values);
            } else {
                others.extend(values);
                weights.push(multiplicity);
            }
        }
        let width = self.attributes.len();
        let mut sums = vec![0.0; rows.len()];
        // A piece is worth waking a thread for. A value's look-ups cost about 16 products.
        let height = LANES * (1 + (1 << 16) / (width * items.len() + 16 * self.values()));
        let parts = rows.chunks(height).zip(sums.chunks_mut(height));
        job.map(parts, |(rows, sums)| {
            let mut against = vec![Lanes([1.0; LANES]); self.values()];
            for (strip, sums) in rows.chunks(LANES).zip(sums.chunks_mut(LANES)) {
                self.gather(strip, &mut against);
                let logs = log_of_product(&against, &factors, width, self.run);
                let terms = weighted_terms(criterion, &against, &others, width, &weights);
                for (lane, sum) in sums.iter_mut().enumerate() {
                    *sum = terms[lane] - logs[lane];
                }
            }
            Ok(())
        })?;
        Ok(sums)
    }

    /// Writes the odds that each value precedes that of each item of a strip.
    fn gather(&self, strip: &[i32], mut against: &mut [Lanes]) {
        for ((_, attribute), table) in self.attributes.iter().zip(&self.tables) {
            let own: [_; LANES] = from_fn(|lane| {
                strip
                    .get(lane)
                    .map_or(0, |&x| attribute.codes[x as usize] as usize)
            });
            let values = against.split_off_mut(..attribute.size).unwrap_or_default();
            for (Lanes(lanes), row) in values.iter_mut().zip(table.chunks(attribute.size)) {
                (lanes.iter_mut().zip(&own)).for_each(|(odds, &w)| *odds = row[w]);
            }
        }
    }
}

/// Aligned, so that no vector straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f64; LANES]);

/// The odds that an item with some values precedes each item of a strip.
#[inline(always)]
fn odds_of(against: &[Lanes], values: &[u32]) -> [f64; LANES] {
    let mut odds = against[values[0] as usize].0;
    for &value in &values[1..] {
        let factors = against[value as usize].0;
        for lane in 0..LANES {
            odds[lane] *= factors[lane];
        }
    }
    odds
}

dispatched! {
    /// The sum of ln(1 + odds), as one logarithm of a product whose exponent is kept apart.
    fn log_of_product(against: &[Lanes], values: &[u32], width: usize, run: usize) -> [f64; LANES] {
        let (mut products, mut exponents) = ([1.0; LANES], [0.0; LANES]);
        for values in values.chunks(run * width) {
            for values in values.chunks(width) {
                let odds = odds_of(against, values);
                for lane in 0..LANES {
                    products[lane] *= 1.0 + odds[lane];
                }
            }
            for lane in 0..LANES {
                let (mantissa, exponent) = split(products[lane]);
                (products[lane], exponents[lane]) = (mantissa, exponents[lane] + exponent);
            }
        }
        for lane in 0..LANES {
            products[lane] = ln(products[lane]) + exponents[lane] * LN_2;
        }
        products
    }
}

dispatched! {
    fn weighted_terms(
        criterion: Criterion,
        against: &[Lanes],
        values: &[u32],
        width: usize,
        weights: &[f64],
    ) -> [f64; LANES] {
        let mut sums = [0.0; LANES];
        for (values, weight) in values.chunks(width).zip(weights) {
            let mut cells = odds_of(against, values);
            to_terms(criterion, &mut cells);
            for lane in 0..LANES {
                sums[lane] += weight * cells[lane];
            }
        }
        sums
    }
}

dispatched! {
    /// Turns the odds against some items into the terms of a criterion, in place.
    pub fn to_terms(criterion: Criterion, cells: &mut [f64]) {
        for odds in cells {
            *odds = match criterion {
                Criterion::Sum => 1.0 / (1.0 + *odds),
                Criterion::Product => -ln(1.0 + *odds),
            };
        }
    }
}
