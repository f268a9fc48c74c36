//! Branch and cut: branch on the direction of a pair, until no node's bound beats the incumbent.
//!
//! See Land and Doig, "An automatic method of solving discrete programming problems", 1960, and
//! [`super::relaxation`] for the cuts.
//!
//! Nodes are visited depth first, in batches that share nothing until they end, so the result is
//! the same on any number of threads.

use std::sync::Arc;

use fastrand::Rng;

use super::clock::Clock;
use super::components::{Component, positions, unit};
use super::insertion::Margins;
use super::relaxation::{Relaxation, pairs};
use crate::error::Result;
use crate::runtime::memory::room;

/// Gains below this share of the margins' absolute sum may be rounding.
const TOLERANCE: f64 = 1e-12;
const BATCH: usize = 16;
/// The pairs, over all waiting nodes, whose relaxations are kept: about 500 MB at most.
const WARM_PAIRS: usize = 8_000_000;
/// What a node that is being visited may use for each pair.
const NODE_BYTES: usize = 256;
/// A node branches once this many rounds have closed less than `PROGRESS` of its gap.
const PATIENCE: usize = 4;
const PROGRESS: f64 = 0.2;

/// Raises the component's lower bound and improves its order, for about `rounds` rounds of the
/// relaxation, or until the root stalls with a gap of over `widest` mean margins. Returns whether
/// the order is proven.
pub fn prove(
    component: &mut Component,
    margins: &Margins,
    mut rounds: usize,
    widest: f64,
    clock: Clock,
) -> Result<bool> {
    room(component.size().pow(2), 8)?;
    let tree = Tree::new(component, margins, clock);
    let mut incumbent = Incumbent {
        order: tree.start.clone(),
        gain: 0.0,
    };
    let bound = component.gap() / tree.unit;
    let mut open = vec![Node {
        bound,
        ..Node::default()
    }];
    let widest =
        widest * tree.gains.iter().map(|gain| gain.abs()).sum::<f64>() / tree.gains.len() as f64;
    let warm = WARM_PAIRS / tree.gains.len();
    while !open.is_empty() && rounds > 0 && clock.running()? {
        let batch = open.split_off(open.len().saturating_sub(BATCH.min(warm / 2)));
        room(batch.len() * tree.gains.len(), NODE_BYTES)?;
        let allowed = rounds.div_ceil(batch.len());
        for visit in clock
            .job
            .map(batch, |node| tree.visit(node, incumbent.clone(), allowed))?
        {
            open.extend(visit.children);
            rounds = rounds.saturating_sub(visit.rounds);
            if visit.incumbent.gain > incumbent.gain {
                incumbent = visit.incumbent;
            }
        }
        open.iter_mut()
            .rev()
            .skip(warm)
            .for_each(|node| node.parent = None);
        if open.iter().any(|node| node.bound - incumbent.gain > widest) {
            break;
        }
    }

    let gap = open
        .iter()
        .map(|node| node.bound - incumbent.gain)
        .fold(0.0, f64::max)
        + TOLERANCE;
    let gap = gap - gap % tree.granularity;
    component.keep_if_better(incumbent.order, clock.job)?;
    component.lower_bound = component
        .lower_bound
        .max(component.loss() - gap * tree.unit);
    Ok(open.is_empty())
}

/// What all nodes share.
struct Tree<'a> {
    /// The order from which gains are counted.
    start: Vec<u32>,
    /// What reversing each of its pairs gains, in units.
    gains: Vec<f64>,
    unit: f64,
    /// Every order gains a whole multiple of this.
    granularity: f64,
    margins: &'a Margins,
    clock: Clock<'a>,
}

/// The orders that agree with some fixed pairs.
#[derive(Clone, Default)]
struct Node<'a> {
    /// Pairs, and whether each is reversed.
    fixed: Vec<(usize, bool)>,
    bound: f64,
    /// Where to resume the relaxation, unless it was dropped to save memory.
    parent: Option<Arc<Relaxation<'a>>>,
}

/// The best order so far.
#[derive(Clone)]
struct Incumbent {
    order: Vec<u32>,
    gain: f64,
}

struct Visit<'a> {
    children: Vec<Node<'a>>,
    incumbent: Incumbent,
    rounds: usize,
}

impl<'a> Tree<'a> {
    fn new(component: &Component, margins: &'a Margins, clock: Clock<'a>) -> Self {
        let start = component.order().to_vec();
        let reversal =
            |(i, j): (usize, usize)| component.margin(start[j] as usize, start[i] as usize);
        let mut gains: Vec<f64> = pairs(start.len()).map(reversal).collect();
        let unit = unit(gains.iter().map(|gain| gain.abs()).sum(), 1);
        gains.iter_mut().for_each(|gain| *gain /= unit);
        let granularity = common_divisor(&gains);
        Self {
            start,
            gains,
            unit,
            granularity,
            margins,
            clock,
        }
    }

    /// Tightens the node's bound until it rules the node out, or stalls and the node is split.
    fn visit<'t>(
        &'t self,
        mut node: Node<'t>,
        mut incumbent: Incumbent,
        allowed: usize,
    ) -> Result<Visit<'t>> {
        let cold = || Relaxation::new(self.start.len(), &self.gains);
        let mut relaxation = node.parent.take().map_or_else(cold, Arc::unwrap_or_clone);
        for &(pair, reversed) in &node.fixed {
            relaxation.fix(pair, reversed);
        }
        let (mut rng, mut lowest) = (Rng::with_seed(0), vec![f64::INFINITY]);
        let children = loop {
            let target = incumbent.gain + (self.granularity - TOLERANCE).max(TOLERANCE);
            let (rounds, now) = (lowest.len() - 1, lowest[lowest.len() - 1]);
            node.bound = node.bound.min(now);
            if node.bound < target {
                break Vec::new();
            }
            if rounds == allowed || !self.clock.running()? {
                break vec![node];
            }
            if rounds > PATIENCE && lowest[rounds - PATIENCE] - now <= PROGRESS * (now - target) {
                let found = self.round_to_order(&relaxation.primals())?;
                if found.gain <= incumbent.gain {
                    break node.branch(relaxation);
                }
                incumbent = found;
            }
            relaxation.tighten(&mut rng, self.clock)?;
            lowest.push(now.min(relaxation.bound(target)));
        };
        Ok(Visit {
            children,
            incumbent,
            rounds: lowest.len() - 1,
        })
    }

    /// The rounding heuristic. If `primals` are an order, the result is at least as good.
    fn round_to_order(&self, primals: &[f64]) -> Result<Incumbent> {
        let n = self.start.len();
        let mut ranks = vec![0.0; n];
        for ((i, j), primal) in pairs(n).zip(primals) {
            ranks[self.start[i] as usize] += primal;
            ranks[self.start[j] as usize] += 1.0 - primal;
        }
        let mut order = self.start.clone();
        order.sort_by(|&x, &y| ranks[x as usize].total_cmp(&ranks[y as usize]));
        let improved = self.evaluate(self.margins.local_search(order.clone(), self.clock)?.order);
        // Local search sees rounded margins, and so may lose a little.
        let rounded = self.evaluate(order);
        Ok(if improved.gain > rounded.gain {
            improved
        } else {
            rounded
        })
    }

    fn evaluate(&self, order: Vec<u32>) -> Incumbent {
        let position = positions(&order);
        let at = |i: usize| position[self.start[i] as usize];
        let reversed = pairs(order.len())
            .zip(&self.gains)
            .filter(|((i, j), _)| at(*i) > at(*j));
        let gain = reversed.map(|(_, gain)| gain).sum();
        Incumbent { order, gain }
    }
}

impl<'a> Node<'a> {
    /// The node's two halves. If every pair is fixed it holds one order at most, which was seen.
    fn branch(mut self, relaxation: Relaxation<'a>) -> Vec<Self> {
        let Some(pair) = relaxation.branching_pair() else {
            return Vec::new();
        };
        self.parent = Some(Arc::new(relaxation));
        let mut other = self.clone();
        self.fixed.push((pair, true));
        other.fixed.push((pair, false));
        vec![other, self]
    }
}

/// The greatest common divisor of `gains`, or a negligible number. Remainders of floats are exact.
fn common_divisor(gains: &[f64]) -> f64 {
    let mut divisor = 0.0;
    for gain in gains {
        let mut rest = gain.abs();
        while rest > 0.0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        if divisor > 0.0 && divisor < TOLERANCE {
            break;
        }
    }
    divisor
}
