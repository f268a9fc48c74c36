//! Lazy greedy search: only the items that could soon lead are kept up to date at each step.
//!
//! The others can gain no more than a known amount when an item leaves. Until that could bring one
//! of them into the lead they are left alone, and then they catch up on all who left in one pass,
//! which is several times cheaper and can use threads. The order is that of plain greedy search.

use super::odds::Odds;
use super::remaining::Remaining;
use super::{Attributes, Criterion};
use crate::error::Result;
use crate::runtime::job::Job;
use crate::search::greedy::{self, Greedy};

/// One item in so many contends.
const SHARE: usize = 4;

/// The step at which each of some distinct items leaves.
pub fn steps(
    attributes: Attributes,
    criterion: Criterion,
    items: Vec<i32>,
    multiplicities: Vec<f64>,
    job: &Job,
) -> Result<Vec<u32>> {
    let Some(odds) = &Odds::new(attributes, items.len()) else {
        let remaining = Remaining::new(attributes, None, criterion, items, multiplicities);
        return greedy::steps(remaining, job);
    };
    let sums = odds.row_sums(criterion, &items, &items, &multiplicities, job)?;
    let mut search = Lazy {
        attributes,
        odds,
        criterion,
        least_terms: odds.least_terms(criterion, &items),
        tolerance: greedy::tie_tolerance(&sums),
        steps: vec![0; items.len()],
        gone: Vec::new(),
        step: 0,
        gain: 0.0,
        items,
        multiplicities,
        sums,
    };
    search.among((0..search.items.len()).collect(), f64::NEG_INFINITY, job)?;
    Ok(search.steps)
}

struct Lazy<'a> {
    attributes: Attributes<'a>,
    odds: &'a Odds<'a>,
    criterion: Criterion,
    items: Vec<i32>,
    multiplicities: Vec<f64>,
    least_terms: Vec<f64>,
    sums: Vec<f64>,
    tolerance: f64,
    steps: Vec<u32>,
    /// Those that have left, in turn.
    gone: Vec<usize>,
    step: u32,
    /// The most that any row sum can have gained since the start.
    gain: f64,
}

impl Lazy<'_> {
    /// Takes leaders from `left` until an item outside could lead, and gives back the rest.
    ///
    /// No sum outside is above `outside` plus the gain. Those of `left` are kept up to date.
    fn among(&mut self, mut left: Vec<usize>, outside: f64, job: &Job) -> Result<Vec<usize>> {
        // Catching up costs a look-up for each value, and so pays only if enough items have left.
        let enough = self.odds.values();
        while left.len() > SHARE * enough {
            let (count, before) = (left.len() / SHARE, self.gone.len());
            left.select_nth_unstable_by(count, |&a, &b| self.sums[b].total_cmp(&self.sums[a]));
            let others = left.split_off(count);
            let bound = self.sums[others[0]] - self.gain;
            left = self.among(left, outside.max(bound), job)?;
            let (gone, multiplicities) = self.described(&self.gone[before..]);
            let (odds, rows) = (self.odds, self.described(&others).0);
            let lost = odds.row_sums(self.criterion, &rows, &gone, &multiplicities, job)?;
            (others.iter().zip(lost)).for_each(|(&x, lost)| self.sums[x] -= lost);
            left.extend(others);
            if SHARE * gone.len() < enough {
                break;
            }
        }
        self.step_by_step(&left, outside, job)
    }

    /// The same by plain greedy search.
    fn step_by_step(&mut self, left: &[usize], outside: f64, job: &Job) -> Result<Vec<usize>> {
        let ((items, multiplicities), odds) = (self.described(left), Some(self.odds));
        let remaining =
            Remaining::new(self.attributes, odds, self.criterion, items, multiplicities);
        let sums = left.iter().map(|&x| self.sums[x]).collect();
        let mut greedy = Greedy::new(remaining, sums, self.tolerance);
        while let leaders @ [_, ..] = greedy.take_leaders(outside + self.gain, job)? {
            for y in leaders.iter().map(|&y| left[y]) {
                self.steps[y] = self.step;
                self.gain -= self.multiplicities[y] * self.least_terms[y];
                self.gone.push(y);
            }
            self.step += 1;
        }
        let keep = |(x, sum): (usize, f64)| {
            self.sums[left[x]] = sum;
            left[x]
        };
        Ok(greedy.rest().map(keep).collect())
    }

    fn described(&self, chosen: &[usize]) -> (Vec<i32>, Vec<f64>) {
        let both = |&x: &usize| (self.items[x], self.multiplicities[x]);
        chosen.iter().map(both).unzip()
    }
}
