//! The stages of local and exhaustive search: quick ones first, until a component is proven.

use fastrand::Rng;

use super::clock::Clock;
use super::components::Component;
use super::insertion::Margins;
use super::{Weights, branch, population, relaxation, subsets};
use crate::error::Result;
use crate::runtime::job::Job;

/// Up to this size, trying every subset of a component is quicker than any stage.
pub const SMALL: usize = 11;
/// A brief search seldom closes a gap of more than this many mean margins by branching.
const WIDEST_GAP: f64 = 3.0;

enum Stage {
    /// A population with the usual number of offspring, divided by this.
    Memetic(usize),
    /// A full population, unless the one before it only found the best known value again.
    MemeticIfInDoubt,
    /// A tenth of a second of branch and bound. Most tables from real data end here.
    BriefBranchAndBound,
    BranchAndBound,
}

/// A population is at its best only near its end, so small ones go first in case time runs out.
const LOCAL: [Stage; 4] = [
    Stage::Memetic(64),
    Stage::BriefBranchAndBound,
    Stage::Memetic(8),
    Stage::MemeticIfInDoubt,
];

/// Takes all components through each stage before the next, so a hard one starves no other.
pub fn run(components: &mut [Component], exhaustive: bool, seed: u64, clock: Clock) -> Result<()> {
    let mut open = Vec::new();
    for component in components {
        if component.size() <= SMALL {
            try_subsets(component, clock.job)?;
        } else {
            open.push((initial_order(component, clock)?, component));
        }
    }
    open.sort_by_key(|(_, component)| component.size());
    let mut rng = Rng::with_seed(seed);
    for stage in LOCAL
        .into_iter()
        .chain(exhaustive.then_some(Stage::BranchAndBound))
    {
        let mut unproven = Vec::new();
        for (margins, component) in open {
            if clock.running()? && !stage.run(component, &margins, &mut rng, clock)? {
                unproven.push((margins, component));
            }
        }
        open = unproven;
    }
    Ok(())
}

impl Stage {
    /// Returns whether the component's order is proven.
    fn run(
        &self,
        component: &mut Component,
        margins: &Margins,
        rng: &mut Rng,
        clock: Clock,
    ) -> Result<bool> {
        let n = component.size();
        match self {
            Self::Memetic(divisor) => {
                if let offspring @ 8.. = population::offspring_for(n) / divisor {
                    component.keep_if_better(
                        population::evolve(margins, offspring, rng, clock)?,
                        clock.job,
                    )?;
                }
                Ok(false)
            }
            Self::MemeticIfInDoubt if !component.is_confirmed => {
                Self::Memetic(1).run(component, margins, rng, clock)
            }
            // A round looks at every triangle.
            Self::BriefBranchAndBound if n <= 300 => {
                let rounds = (400_000_000 / n.pow(3)).min(200);
                branch::prove(component, margins, rounds, WIDEST_GAP, clock)
            }
            Self::BranchAndBound if n <= relaxation::MOST_ITEMS => {
                branch::prove(component, margins, usize::MAX, f64::INFINITY, clock)
            }
            _ => Ok(false),
        }
    }
}

fn try_subsets(component: &mut Component, job: &Job) -> Result<()> {
    let n = component.size();
    let cells: Vec<f64> = (0..n * n)
        .map(|at| component.margin(at / n, at % n).max(0.0))
        .collect();
    let order = subsets::best_order(Weights::new(&cells, n)?)?;
    component.keep_if_better(order.into_iter().map(|x| x as u32).collect(), job)?;
    component.lower_bound = component.loss();
    Ok(())
}

/// Gives the component its first order, and returns margins fine enough to improve on it.
fn initial_order(component: &mut Component, clock: Clock) -> Result<Margins> {
    loop {
        let (before, margins) = (component.loss(), Margins::new(component, clock.job)?);
        component.keep_if_better(
            margins.local_search(margins.borda_order(), clock)?.order,
            clock.job,
        )?;
        // A smaller loss clips huge margins further, which leaves more bits for the others.
        if component.loss() > 1e8 * margins.unit || component.loss() > before / 2.0 {
            return Ok(margins);
        }
    }
}
