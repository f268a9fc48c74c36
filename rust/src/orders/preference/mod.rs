//! The preference functions PREF and PREF' of Kamishima and Akaho, "Learning from order examples",
//! 2002.
//!
//! Naive Bayes makes the log odds of PREF(x, y) a sum over attributes of
//! `ln((#(v, w) + prior) / (#(w, v) + prior))`, where v and w are the values of x and y.
//! For PREF', see [`combined`].

pub mod combined;
mod compared;
mod contenders;
mod odds;
mod remaining;
pub mod sorting;

use std::borrow::Cow;
use std::sync::OnceLock;

use crate::error::{Result, require};
use crate::orders::logistic::{Odds, log_logistic, logistic};
use crate::orders::pairs::{Attribute, Counts, MOST_PAIRS, less};
use crate::orders::sparse::Sparse;
use crate::runtime::job::{Job, pieces};
use crate::runtime::vector::{self, dispatched};

type Attributes<'a> = &'a [(&'a LogRatios, Attribute<'a>)];

/// What a search adds up.
#[derive(Clone, Copy, Debug)]
pub enum Criterion {
    /// PREF itself, for SC.
    Sum,
    /// Its logarithm, for PC: the product itself underflows on long orders.
    Product,
}

dispatched! {
    /// Turns log odds into the terms of a criterion, in place.
    pub fn to_terms(criterion: Criterion, cells: &mut [f64]) {
        let mut odds = [Odds::default(); 128];
        for block in cells.chunks_mut(odds.len()) {
            for (odds, &z) in odds.iter_mut().zip(&*block) {
                *odds = Odds::of(z);
            }
            for (z, &odds) in block.iter_mut().zip(&odds) {
                *z = match criterion {
                    Criterion::Sum => logistic(*z, odds),
                    Criterion::Product => log_logistic(*z, odds),
                };
            }
        }
    }
}

/// One attribute's antisymmetric table of log ratios.
#[derive(Debug)]
pub struct LogRatios {
    counts: Counts,
    prior: f64,
    /// ln(count + prior) for the small whole counts, which are most of them.
    logs: Vec<f64>,
    /// Until [`LogRatios::tabulate`] fills this, each ratio is found from the counts.
    ratios: OnceLock<Storage>,
}

#[derive(Debug)]
enum Storage {
    /// Of every pair, row by row.
    Dense(Vec<f64>),
    /// Of the pairs that were counted, where those are few.
    Sparse(Sparse),
}

impl LogRatios {
    /// The table for some counts.
    pub fn new(counts: Counts, prior: f64) -> Result<Self> {
        require(prior > 0.0 && prior.is_finite(), "a prior must be positive")?;
        let logs = (0..(4 * counts.pairs.size()).min(4096))
            .map(|count| (count as f64 + prior).ln())
            .collect();
        Ok(Self {
            counts,
            prior,
            logs,
            ratios: OnceLock::new(),
        })
    }

    /// Works out every ratio ahead, unless so many `look_ups` cost less. No result changes.
    pub fn tabulate(&self, look_ups: usize, job: &Job) -> Result<()> {
        let (size, listed) = (self.size(), self.counts.pairs.listed());
        if self.ratios.get().is_some() || look_ups < listed / 8 {
            return Ok(());
        }
        let ratios = if size * size <= (16 * listed + 16_384).min(MOST_PAIRS) {
            let both = |counts| (self.log_ratio(counts), -self.log_ratio(counts));
            Storage::Dense(self.counts.dense(both, job)?)
        } else {
            Storage::Sparse(self.counted_ratios(job)?)
        };
        self.ratios.get_or_init(|| ratios);
        Ok(())
    }

    /// The number of counts that [`LogRatios::tabulate`] has yet to visit.
    pub fn pending(&self) -> usize {
        self.ratios.get().map_or(self.counts.pairs.listed(), |_| 0)
    }

    fn counted_ratios(&self, job: &Job) -> Result<Sparse> {
        let (pairs, transposed) = (&self.counts.pairs, self.counts.pairs.transposed()?);
        let parts = job.map(
            pieces(self.size(), (pairs.listed() / 4096).min(32)),
            |piece| {
                let mut part = Sparse::default();
                for v in piece {
                    part.reserve(pairs.row(v).0.len() + transposed.row(v).0.len())?;
                    pairs.merge_row(&transposed, v, |w, forth, back| {
                        part.push(w, self.log_ratio(self.counts.resolve(v, w, (forth, back))));
                    });
                    part.end_row();
                }
                Ok(part)
            },
        )?;
        Sparse::stacked(parts)
    }

    /// The number of codes, the missing value included.
    pub fn size(&self) -> usize {
        self.counts.pairs.size()
    }

    #[inline(always)]
    fn log(&self, count: f64) -> f64 {
        match self.logs.get(count as u32 as usize) {
            Some(&log) if f64::from(count as u32) == count => log,
            _ => (count + self.prior).ln(),
        }
    }

    #[inline(always)]
    fn log_ratio(&self, (wins, losses): (f64, f64)) -> f64 {
        self.log(wins) - self.log(losses)
    }

    fn counted_afresh(&self, v: usize, w: usize) -> f64 {
        self.log_ratio(self.counts.get(v, w))
    }

    #[inline(always)]
    fn uncounted(&self, v: usize, w: usize) -> f64 {
        match self.counts.is_top_k() {
            true => self.log_ratio(self.counts.resolve(v, w, (0.0, 0.0))),
            false => 0.0,
        }
    }

    /// The log ratio of `v` to every value.
    #[inline]
    pub fn row(&self, v: usize) -> Cow<'_, [f64]> {
        let counted = match self.ratios.get() {
            Some(Storage::Dense(table)) => return table[v * self.size()..][..self.size()].into(),
            Some(Storage::Sparse(counted)) => counted,
            None => {
                return (0..self.size())
                    .map(|w| self.counted_afresh(v, w))
                    .collect();
            }
        };
        let mut row = match self.counts.is_top_k() {
            true => (0..self.size()).map(|w| self.uncounted(v, w)).collect(),
            false => vec![0.0; self.size()],
        };
        counted.entries(v).for_each(|(w, ratio)| row[w] = ratio);
        row.into()
    }

    /// Adds to `out` the log ratio by which each of `values` precedes `w`.
    #[inline(always)]
    pub fn add_column(&self, values: &[i32], w: usize, out: &mut [f64]) {
        let cells = out.iter_mut().zip(values.iter().map(|&v| v as usize));
        match self.ratios.get() {
            Some(Storage::Dense(table)) => {
                let row = &table[w * self.size()..][..self.size()];
                cells.for_each(|(cell, v)| *cell -= row[v]);
            }
            Some(Storage::Sparse(counted)) if self.size() > 16 * values.len() => {
                let ratio = |v| counted.get(w, v).unwrap_or_else(|| self.uncounted(w, v));
                cells.for_each(|(cell, v)| *cell -= ratio(v));
            }
            Some(Storage::Sparse(_)) => {
                let row: &[f64] = &self.row(w);
                cells.for_each(|(cell, v)| *cell -= row[v]);
            }
            None => cells.for_each(|(cell, v)| *cell -= self.counted_afresh(w, v)),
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
        let others = (self.size() - 1) as f64;
        if self.counts.is_top_k() {
            self.tabulate(usize::MAX, job)?;
            return job.map(1..self.size(), |v| Ok(vector::sum(&self.row(v)) / others));
        }
        // Measured from that of no count, only the logarithms of the counted pairs are left.
        let (mut wins, mut losses) = (vec![0.0; self.size()], vec![0.0; self.size()]);
        for (v, wins) in wins.iter_mut().enumerate() {
            job.check()?;
            for (w, count) in self.counts.pairs.entries(v) {
                let gain = self.log_ratio((count, 0.0));
                *wins += gain;
                losses[w] += gain;
            }
        }
        Ok(((1..self.size()).map(|v| (wins[v] - losses[v]) / others)).collect())
    }

    /// The log ratios of the counted pairs, if they are tabulated and every other is zero.
    pub fn sparse(&self) -> Option<&Sparse> {
        match self.ratios.get() {
            Some(Storage::Sparse(counted)) if !self.counts.is_top_k() => Some(counted),
            _ => None,
        }
    }
}
