//! The three searches of a whole table, each with its value and a bound.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::clock::Clock;
use super::components::{self, Component, positions};
use super::{Weights, greedy, relaxation, stages};
use crate::error::{Result, at_most, require};
use crate::runtime::job::{Job, pieces};
use crate::runtime::vector::{self, dispatched};

/// An order is proven if the bound is within this share of the weights' absolute sum.
const PROVEN: f64 = 1e-9;

/// How hard to look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    /// See [`greedy`].
    Greedy,
    /// A memetic algorithm, and a brief try at a proof.
    Local,
    /// Local search, and then branch and bound to the end.
    Exhaustive,
}

/// What a search found.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The items, best first.
    pub order: Vec<u32>,
    /// The sum of the weights that the order earns.
    pub value: f64,
    /// No order earns more.
    pub bound: f64,
    /// Whether the bound meets the value.
    pub optimal: bool,
}

/// A table that is cut into components, at which point the work ahead can be told.
#[derive(Debug)]
pub struct Plan<'a> {
    weights: Weights<'a>,
    search: Search,
    deadline: Option<Instant>,
    absolute_sum: f64,
    components: Vec<Component<'a>>,
}

impl<'a> Plan<'a> {
    /// Starts the time limit and finds the components.
    pub fn new(
        weights: Weights<'a>,
        search: Search,
        limit: Option<Duration>,
        job: &Job,
    ) -> Result<Self> {
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        let magnitude = |x, y, cell: f64| if x == y { 0.0 } else { cell.abs() };
        let absolute_sum = total(weights, job, magnitude)?;
        require(
            absolute_sum < f64::MAX / 4.0,
            "the weights are too large to add up: divide them by a constant",
        )?;
        let components = match search {
            Search::Greedy => vec![Component::new(weights, (0..weights.size()).collect())],
            _ => components::strong_components(weights, job)?,
        };
        if search == Search::Exhaustive && limit.is_none() {
            let largest = components.iter().map(Component::size).max().unwrap_or(0);
            let what = "items joined by cycles for an exhaustive search with no time_limit";
            at_most(largest, relaxation::MOST_ITEMS, what)?;
        }
        Ok(Self {
            weights,
            search,
            deadline,
            absolute_sum,
            components,
        })
    }

    /// About how many nanoseconds [`Plan::solve`] takes, or very many if that can't be told.
    pub fn steps(&self) -> usize {
        let steps = |component: &Component| match component.size() {
            _ if self.search == Search::Greedy => 0,
            n @ ..=stages::SMALL => n << n,
            _ => usize::MAX,
        };
        (self.components.iter().map(steps)).fold(self.weights.size().pow(2), usize::saturating_add)
    }

    /// Runs the search.
    pub fn solve(mut self, seed: u64, job: &Job) -> Result<Outcome> {
        if self.search == Search::Greedy {
            let steps = greedy::steps(greedy::Table::from(self.weights), job)?;
            let mut order: Vec<u32> = (0..steps.len() as u32).collect();
            order.sort_by_key(|&x| steps[x as usize]);
            self.components[0].keep_if_better(order, job)?;
        } else {
            let exhaustive = self.search == Search::Exhaustive;
            let deadline = self.deadline;
            stages::run(
                &mut self.components,
                exhaustive,
                seed,
                Clock { job, deadline },
            )?;
        }
        let order: Vec<u32> = self
            .components
            .iter()
            .flat_map(Component::listing)
            .collect();
        let at = positions(&order);
        let earned = |x: usize, y: usize, cell| if at[x] < at[y] { cell } else { 0.0 };
        let value = total(self.weights, job, earned)?;
        let gap: f64 = self.components.iter().map(Component::gap).sum();
        Ok(Outcome {
            order,
            value,
            bound: value + gap,
            optimal: gap <= PROVEN * self.absolute_sum,
        })
    }
}

/// The sum of `term(x, y, weight)` over the table.
fn total(
    weights: Weights,
    job: &Job,
    term: impl Fn(usize, usize, f64) -> f64 + Sync,
) -> Result<f64> {
    let n = weights.size();
    let bands = job.map(pieces(n, n / 128), |band| {
        Ok(band_total(weights, band, &term))
    })?;
    Ok(vector::sum(&bands))
}

dispatched! {
    fn band_total<T>(weights: Weights, band: Range<usize>, term: &T) -> f64
    where
        T: Fn(usize, usize, f64) -> f64,
    {
        let mut sums = vec![0.0; weights.size()];
        for x in band {
            for (y, (sum, &cell)) in sums.iter_mut().zip(weights.row(x)).enumerate() {
                *sum += term(x, y, cell);
            }
        }
        vector::sum(&sums)
    }
}
