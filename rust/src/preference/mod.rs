//! The paper's preference functions, PREF and PREF'.
//!
//! Naive Bayes makes the log odds of PREF(x, y) a sum over attributes of
//! `ln((#(v, w) + prior) / (#(w, v) + prior))`, where v and w are the values of x and y.
//! PREF' is the same with the item itself as the one attribute, and a prior of a half.

mod compared;
pub mod sorting;

use crate::error::{Result, require};
use crate::job::{Job, pieces};
use crate::logistic::{log_logistic, logistic};
use crate::pairs::{Counts, less};
use crate::sparse::Sparse;
use crate::vector::{self, dispatched};

/// What a search adds up.
#[derive(Clone, Copy, Debug)]
pub enum Criterion {
    /// PREF itself, for SC.
    Sum,
    /// Its logarithm, for PC and R: the product itself underflows on long orders.
    Product,
}

dispatched! {
    /// Turns log odds into the terms of a criterion, in place.
    pub fn to_terms(criterion: Criterion, cells: &mut [f64]) {
        match criterion {
            Criterion::Sum => cells.iter_mut().for_each(|z| *z = logistic(*z)),
            Criterion::Product => cells.iter_mut().for_each(|z| *z = log_logistic(*z)),
        }
    }
}

/// One attribute's antisymmetric table of log ratios.
#[derive(Debug)]
pub struct Evidence {
    counts: Counts,
    prior: f64,
    /// The ratios of the pairs that were counted, and of all pairs in rows that are nearly full.
    ratios: Sparse,
}

impl Evidence {
    /// The table for some counts.
    pub fn new(counts: Counts, prior: f64, job: &Job) -> Result<Self> {
        require(prior > 0.0 && prior.is_finite(), "a prior must be positive")?;
        let (size, transposed) = (counts.pairs.size(), counts.pairs.transposed());
        let mut this = Self {
            counts,
            prior,
            ratios: Sparse::default(),
        };
        let parts = job.map(
            pieces(size, (transposed.listed() / 4096).min(32)),
            |piece| {
                let mut part = Sparse::default();
                for v in piece {
                    let full = size
                        <= 64
                            + 8 * transposed
                                .row(v)
                                .0
                                .len()
                                .max(this.counts.pairs.row(v).0.len());
                    let mut next = 0;
                    let mut skip_to = |w: usize, part: &mut Sparse| {
                        let skipped = std::mem::replace(&mut next, w + 1)..if full { w } else { 0 };
                        skipped.for_each(|w| part.push(w, this.uncounted(v, w)));
                    };
                    this.counts
                        .pairs
                        .merge_row(&transposed, v, |w, forth, back| {
                            skip_to(w, &mut part);
                            part.push(w, this.log_ratio(this.counts.resolve(v, w, (forth, back))));
                        });
                    skip_to(size, &mut part);
                    part.end_row();
                }
                Ok(part)
            },
        )?;
        this.ratios = Sparse::stacked(parts);
        Ok(this)
    }

    /// The number of codes, the missing value included.
    pub fn size(&self) -> usize {
        self.ratios.size()
    }

    /// The ratio's larger side is always on top, so that the table is antisymmetric to the bit.
    #[inline]
    fn log_ratio(&self, (wins, losses): (f64, f64)) -> f64 {
        let ratio = (wins.max(losses) + self.prior) / (wins.min(losses) + self.prior);
        ratio.ln().copysign(wins - losses)
    }

    #[inline]
    fn uncounted(&self, v: usize, w: usize) -> f64 {
        match self.counts.is_top_k() {
            true => self.log_ratio(self.counts.resolve(v, w, (0.0, 0.0))),
            false => 0.0,
        }
    }

    /// Adds to `out` the log ratio by which each of `values` precedes `w`.
    #[inline(always)]
    pub fn add_column(&self, values: &[i32], w: usize, out: &mut [f64]) {
        let (columns, ratios) = self.ratios.row(w);
        let cells = out.iter_mut().zip(values);
        if ratios.len() == self.size() {
            cells.for_each(|(cell, &v)| *cell -= ratios[v as usize]);
        } else {
            for (cell, v) in cells {
                let found = columns.binary_search(v);
                *cell -= found.map_or_else(|_| self.uncounted(w, *v as usize), |at| ratios[at]);
            }
        }
    }

    /// The log ratio of v to w without some of their pairs.
    #[inline]
    pub fn without(&self, v: usize, w: usize, (own_wins, own_losses): (f64, f64)) -> f64 {
        let (wins, losses) = self.counts.get(v, w);
        self.log_ratio((less(wins, own_wins), less(losses, own_losses)))
    }

    /// Each value's mean log ratio against all values, the missing one aside.
    pub fn means(&self, job: &Job) -> Result<Vec<f64>> {
        let values: Vec<i32> = (1..self.size() as i32).collect();
        job.map(1..self.size(), |v| {
            let mut column = Vec::new();
            let sum = if self.counts.is_top_k() {
                column.resize(values.len(), 0.0);
                self.add_column(&values, v, &mut column);
                -vector::sum(&column)
            } else {
                vector::sum(self.ratios.row(v).1)
            };
            Ok(sum / values.len() as f64)
        })
    }

    /// The log ratios of the counted pairs, if every other is zero.
    pub fn sparse(&self) -> Option<&Sparse> {
        (!self.counts.is_top_k()).then_some(&self.ratios)
    }
}
