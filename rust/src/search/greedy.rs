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
pub fn steps(candidates: impl Candidates, job: &Job) -> Result<Vec<u32>> {
    let sums = candidates.row_sums(job)?;
    let (mut steps, tolerance) = (vec![0; sums.len()], tie_tolerance(&sums));
    let (mut greedy, mut step) = (Greedy::new(candidates, sums, tolerance), 0);
    while let leaders @ [_, ..] = greedy.take_leaders(f64::NEG_INFINITY, job)? {
        leaders.iter().for_each(|&y| steps[y] = step);
        step += 1;
    }
    Ok(steps)
}

/// A search under way. Running totals make it O(n²) in time and O(n) in memory.
pub struct Greedy<C> {
    candidates: C,
    sums: Vec<f64>,
    tolerance: f64,
    left: Vec<usize>,
    column: Vec<f64>,
    leaders: Vec<usize>,
}

impl<C: Candidates> Greedy<C> {
    /// From some row sums, of which those within `tolerance` of each other are tied.
    pub fn new(candidates: C, sums: Vec<f64>, tolerance: f64) -> Self {
        Self {
            candidates,
            tolerance,
            left: (0..sums.len()).collect(),
            column: vec![0.0; sums.len()],
            leaders: Vec::new(),
            sums,
        }
    }

    /// Takes the items that are tied for the lead; or none, unless they clearly lead a `rival` sum.
    pub fn take_leaders(&mut self, rival: f64, job: &Job) -> Result<&[usize]> {
        vector::leaders(&self.sums, self.tolerance, &mut self.leaders);
        if (self.leaders.iter()).any(|&y| self.sums[y] - self.tolerance <= rival) {
            return Ok(&[]);
        }
        // From the back, so that a removal never moves a leader that is still waiting.
        for y in self.leaders.iter_mut().rev() {
            job.check()?;
            let column = &mut self.column[..self.left.len()];
            let factor = self.candidates.column(*y, column);
            vector::add(&mut self.sums, column, -factor);
            self.candidates.swap_remove(*y);
            self.sums.swap_remove(*y);
            *y = self.left.swap_remove(*y);
        }
        Ok(&self.leaders)
    }

    /// The items that are left, with their row sums.
    pub fn rest(self) -> impl Iterator<Item = (usize, f64)> {
        self.left.into_iter().zip(self.sums)
    }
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
