//! Greedy search: again and again, take the item with the largest remaining row sum.
//!
//! This is the search of Kamishima and Akaho, "Learning from order examples", 2002. Where the two
//! weights of every pair add up to the same, it is also the greedy ordering of Cohen, Schapire and
//! Singer, "Learning to order things", 1999.

use super::Weights;
use crate::error::Result;
use crate::runtime::job::Job;
use crate::runtime::vector;

/// How far apart rounding can put equal running totals that started as `sums`.
pub fn tie_tolerance(sums: &[f64]) -> f64 {
    1e-12 * sums.iter().fold(0.0, |most, sum| sum.abs().max(most))
}

/// The items that are still to be placed. Columns come on demand, so no table need exist.
pub trait Candidates: Sync {
    /// The number of items left.
    fn size(&self) -> usize;

    /// Writes what item `y` adds to the row sum of each item left, and returns a factor on that.
    fn column(&self, y: usize, out: &mut [f64]) -> f64;

    /// Drops item `y`, and moves the last item to its position.
    fn swap_remove(&mut self, y: usize);

    /// The row sum of each item.
    fn row_sums(&self, job: &Job) -> Result<Vec<f64>>;
}

/// The step at which each item leaves. Items tied for the lead leave at the same step.
///
/// Running totals make this O(n²) in time and O(n) in memory.
pub fn steps(mut candidates: impl Candidates, job: &Job) -> Result<Vec<u32>> {
    let n = candidates.size();
    let mut sums = candidates.row_sums(job)?;
    let tolerance = tie_tolerance(&sums);
    let mut left: Vec<usize> = (0..n).collect();
    let (mut steps, mut column, mut leaders) = (vec![0; n], vec![0.0; n], Vec::new());
    for step in 0.. {
        vector::leaders(&sums, tolerance, &mut leaders);
        if leaders.is_empty() {
            break;
        }
        // From the back, so that a removal never moves a leader that is still waiting.
        for &y in leaders.iter().rev() {
            job.check()?;
            let column = &mut column[..left.len()];
            let factor = candidates.column(y, column);
            vector::add(&mut sums, column, -factor);
            candidates.swap_remove(y);
            sums.swap_remove(y);
            steps[left.swap_remove(y)] = step;
        }
    }
    Ok(steps)
}

/// The candidates of a table that exists in full.
pub struct Table<'a> {
    weights: Weights<'a>,
    left: Vec<usize>,
}

impl<'a> From<Weights<'a>> for Table<'a> {
    fn from(weights: Weights<'a>) -> Self {
        let left = (0..weights.size()).collect();
        Self { weights, left }
    }
}

impl Candidates for Table<'_> {
    fn size(&self) -> usize {
        self.left.len()
    }

    fn column(&self, y: usize, out: &mut [f64]) -> f64 {
        let item = self.left[y];
        for (cell, &x) in out.iter_mut().zip(&self.left) {
            *cell = self.weights.row(x)[item];
        }
        out[y] = 0.0;
        1.0
    }

    fn swap_remove(&mut self, y: usize) {
        self.left.swap_remove(y);
    }

    fn row_sums(&self, _: &Job) -> Result<Vec<f64>> {
        let sum = |x: usize| {
            let row = self.weights.row(x);
            vector::sum(&row[..x]) + vector::sum(&row[x + 1..])
        };
        Ok((0..self.size()).map(sum).collect())
    }
}
