//! The course of local and exhaustive search: quick stages first, until a block is proven.

use fastrand::Rng;

use super::blocks::Block;
use super::clock::Clock;
use super::insertion::Margins;
use super::{Weights, branch, population, relaxation, subsets};
use crate::error::Result;
use crate::runtime::job::Job;

/// Up to this size, trying every subset of a block is quicker than any stage.
pub const SMALL: usize = 11;

enum Stage {
    /// A population with the usual number of children, divided by this.
    Population(usize),
    /// A tenth of a second of branch and bound. Most tables from real data end here.
    QuickProof,
    Proof,
}

/// A population is at its best only near its end, so small ones go first in case time runs out.
const LOCAL: [Stage; 4] = [
    Stage::Population(64),
    Stage::QuickProof,
    Stage::Population(8),
    Stage::Population(1),
];

/// Takes all blocks through each stage before the next, so that a hard one starves no other.
pub fn run(blocks: &mut [Block], exhaustive: bool, seed: u64, clock: Clock) -> Result<()> {
    let mut open = Vec::new();
    for block in blocks {
        if block.size() <= SMALL {
            try_subsets(block, clock.job)?;
        } else {
            open.push((descend(block, clock)?, block));
        }
    }
    open.sort_by_key(|(_, block)| block.size());
    let mut rng = Rng::with_seed(seed);
    for stage in LOCAL.into_iter().chain(exhaustive.then_some(Stage::Proof)) {
        let mut unproven = Vec::new();
        for (margins, block) in open {
            if clock.running()? && !stage.run(block, &margins, &mut rng, clock)? {
                unproven.push((margins, block));
            }
        }
        open = unproven;
    }
    Ok(())
}

impl Stage {
    /// Returns whether the block's order is proven.
    fn run(
        &self,
        block: &mut Block,
        margins: &Margins,
        rng: &mut Rng,
        clock: Clock,
    ) -> Result<bool> {
        let n = block.size();
        match self {
            Self::Population(divisor) => {
                if let children @ 8.. = population::children_for(n) / divisor {
                    block.offer(
                        population::evolve(margins, children, rng, clock)?,
                        clock.job,
                    )?;
                }
                Ok(false)
            }
            // A round looks at every triangle.
            Self::QuickProof if n <= 300 => {
                branch::prove(block, margins, (400_000_000 / n.pow(3)).min(200), clock)
            }
            Self::Proof if n <= relaxation::MOST_ITEMS => {
                branch::prove(block, margins, usize::MAX, clock)
            }
            _ => Ok(false),
        }
    }
}

fn try_subsets(block: &mut Block, job: &Job) -> Result<()> {
    let n = block.size();
    let cells: Vec<f64> = (0..n * n)
        .map(|at| block.margin(at / n, at % n).max(0.0))
        .collect();
    let order = subsets::best_order(Weights::new(&cells, n)?)?;
    block.offer(order.into_iter().map(|x| x as u32).collect(), job)?;
    block.floor = block.loss();
    Ok(())
}

/// Gives the block its first order, and returns margins that are fine enough to improve on it.
fn descend(block: &mut Block, clock: Clock) -> Result<Margins> {
    loop {
        let (before, margins) = (block.loss(), Margins::new(block, clock.job)?);
        block.offer(margins.climb(margins.by_sums(), clock)?.order, clock.job)?;
        // A smaller loss cuts huge margins shorter, which leaves more bits for the others.
        if block.loss() > 1e8 * margins.unit || block.loss() > before / 2.0 {
            return Ok(margins);
        }
    }
}
