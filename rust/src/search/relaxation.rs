//! An upper bound from the linear relaxation, with triangle inequalities added on demand.
//!
//! Items are numbered by a known order. Each pair `i < j` has a *share* `s` from 0 (kept) to 1
//! (reversed), and a gain for being reversed. Orders satisfy `0 ≤ s(ij) + s(jk) − s(ik) ≤ 1`.
//!
//! Any prices on these triangles give a valid bound (Lagrangian duality), so the method that finds
//! them needs to be quick but not exact. It is the proximal method of multipliers: each triangle in
//! turn moves its price against its violation, and now and then the shares become the new centre.

use std::ops::Range;

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::clock::Clock;
use crate::error::Result;
use crate::runtime::vector::{clamp, dispatched};

/// The most items in a relaxation, which holds about 30 bytes for each cell of their table.
pub const MOST_ITEMS: usize = 2_000;

/// How far a price moves for a violation of 1. A third would just mend it; a half is unstable.
const STRIDE: f64 = 0.4;
const CENTRES_PER_ROUND: usize = 5;
const SWEEPS_PER_CENTRE: usize = 2;
/// How far prices should move in a round, against the shares.
const BALANCE: f64 = 1.5;

/// Every pair `i < j` of `n` items, in the order of their indices.
pub fn pairs(n: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n).flat_map(move |i| (i + 1..n).map(move |j| (i, j)))
}

/// The indices of the pairs `(i, i + 1)` to `(i, n − 1)`.
fn row(n: usize, i: usize) -> Range<usize> {
    let start = i * (2 * n - i - 1) / 2;
    start..start + n - i - 1
}

#[derive(Clone, Copy)]
struct Triangle {
    /// `ij`, `jk` and `ik`.
    pairs: [u32; 3],
    /// The multiplier times the step: positive at the upper limit, negative at the lower.
    price: f64,
}

#[derive(Clone)]
pub struct Relaxation<'a> {
    size: usize,
    gains: &'a [f64],
    triangles: Vec<Triangle>,
    centre: Vec<f64>,
    /// A share before it is cut to 0..1: centre + step × gain after prices. Infinite if fixed.
    pull: Vec<f64>,
    step: f64,
}

impl<'a> Relaxation<'a> {
    /// Starts from the known order. `gains` are scaled to an absolute sum of about 1.
    pub fn new(size: usize, gains: &'a [f64]) -> Self {
        let wanted = || gains.iter().filter(|&&gain| gain > 0.0);
        let step = tame(wanted().count() as f64 / wanted().sum::<f64>());
        let pull = gains.iter().map(|gain| gain * step).collect();
        let (triangles, centre) = (Vec::new(), vec![0.0; gains.len()]);
        Self {
            size,
            gains,
            triangles,
            centre,
            pull,
            step,
        }
    }

    /// From now on, allows only orders that reverse `pair`, or only those that keep it.
    pub fn fix(&mut self, pair: usize, reversed: bool) {
        self.pull[pair] = if reversed {
            f64::INFINITY
        } else {
            f64::NEG_INFINITY
        };
    }

    pub fn shares(&self) -> Vec<f64> {
        self.pull.iter().map(|&pull| share(pull)).collect()
    }

    /// One round: renews the triangles, improves their prices, and adapts the step.
    pub fn tighten(&mut self, rng: &mut Rng, clock: Clock) -> Result<()> {
        self.triangles.retain(|triangle| triangle.price != 0.0);
        let name = |pairs: &[u32; 3]| (pairs[0], pairs[1]);
        let known: FxHashSet<_> = self.triangles.iter().map(|old| name(&old.pairs)).collect();
        let mut fresh = violated(self.size, &self.shares(), clock)?;
        fresh.retain(|pairs| !known.contains(&name(pairs)));
        self.triangles.extend(
            fresh
                .into_iter()
                .map(|pairs| Triangle { pairs, price: 0.0 }),
        );
        // Neighbours that share a pair would wait on each other, and converge more slowly too.
        rng.shuffle(&mut self.triangles);

        let prices = |all: &[Triangle]| all.iter().map(|one| one.price).collect::<Vec<_>>();
        let (old_prices, old_centre) = (prices(&self.triangles), self.centre.clone());
        for _ in 0..CENTRES_PER_ROUND {
            if !clock.running()? {
                break;
            }
            for _ in 0..SWEEPS_PER_CENTRE {
                sweep(&mut self.triangles, &mut self.pull);
            }
            recentre(&mut self.pull, &mut self.centre);
        }

        // Weights may span many magnitudes. As the large ones settle, the step grows to the small.
        let dual = distance(&old_prices, &prices(&self.triangles));
        if dual > 0.0 {
            let ratio = BALANCE * distance(&old_centre, &self.centre) / dual;
            self.restep(tame(self.step * ratio.clamp(0.25, 4.0).sqrt().sqrt()));
        }
        Ok(())
    }

    fn restep(&mut self, step: f64) {
        let factor = step / self.step;
        self.step = step;
        self.triangles
            .iter_mut()
            .for_each(|triangle| triangle.price *= factor);
        for (pull, centre) in self.pull.iter_mut().zip(&self.centre) {
            *pull = centre + (*pull - centre) * factor;
        }
    }

    /// The most that an allowed order gains. Also fixes each pair that must go one way for a gain
    /// of `target`.
    ///
    /// This is worked out afresh from the gains and prices, so it owes nothing to convergence.
    pub fn bound(&mut self, target: f64) -> f64 {
        let (mut net, mut bound) = (self.gains.to_vec(), 0.0);
        for triangle in &self.triangles {
            let price = triangle.price / self.step;
            let [ij, jk, ik] = triangle.pairs.map(|pair| pair as usize);
            (net[ij], net[jk], net[ik]) = (net[ij] - price, net[jk] - price, net[ik] + price);
            bound += price.max(0.0);
        }
        for (&gain, &pull) in net.iter().zip(&self.pull) {
            let taken = if pull.is_finite() {
                gain > 0.0
            } else {
                pull > 0.0
            };
            bound += if taken { gain } else { 0.0 };
        }
        for (pair, gain) in net.into_iter().enumerate() {
            if self.pull[pair].is_finite() && bound - gain.abs() < target {
                self.fix(pair, gain > 0.0);
            }
        }
        bound
    }

    /// The pair to branch on: undecided, and in costly triangles. `None` if all are fixed.
    pub fn most_contested(&self) -> Option<usize> {
        let mut load = vec![0.0; self.gains.len()];
        for triangle in &self.triangles {
            for pair in triangle.pairs {
                load[pair as usize] += triangle.price.abs();
            }
        }
        let contest = |pair: usize| {
            let doubt = 0.5 - (self.centre[pair] - 0.5).abs() + 1e-6;
            load[pair] * doubt * doubt
        };
        let free = (0..load.len()).filter(|&pair| self.pull[pair].is_finite());
        free.max_by(|&a, &b| contest(a).total_cmp(&contest(b)))
    }
}

/// Keeps a step in the range where no pull overflows.
fn tame(step: f64) -> f64 {
    clamp(step, 1.0, 1e15)
}

fn distance(from: &[f64], to: &[f64]) -> f64 {
    let squares = from.iter().zip(to).map(|(a, b)| (a - b) * (a - b));
    squares.sum::<f64>().sqrt()
}

#[inline(always)]
fn share(pull: f64) -> f64 {
    clamp(pull, 0.0, 1.0)
}

dispatched! {
    fn sweep(triangles: &mut [Triangle], pull: &mut [f64]) {
        for triangle in triangles {
            let [ij, jk, ik] = triangle.pairs.map(|pair| pair as usize);
            let (a, b, c) = (pull[ij], pull[jk], pull[ik]);
            let raised = triangle.price + STRIDE * (share(a) + share(b) - share(c));
            let price = raised - clamp(raised, 0.0, STRIDE);
            let change = price - triangle.price;
            triangle.price = price;
            (pull[ij], pull[jk], pull[ik]) = (a - change, b - change, c + change);
        }
    }
}

dispatched! {
    fn recentre(pulls: &mut [f64], centres: &mut [f64]) {
        for (pull, centre) in pulls.iter_mut().zip(centres) {
            let share = share(*pull);
            *pull += share - *centre;
            *centre = share;
        }
    }
}

dispatched! {
    /// For each pair `ij`, the triangle `ijk` that is violated most, if any is.
    fn violated(n: usize, shares: &[f64], clock: Clock) -> Result<Vec<[u32; 3]>> {
        // `k` rides in the last bits of the violation, so that one vector `max` finds both.
        const INDEX: u64 = MOST_ITEMS.next_power_of_two() as u64 - 1;
        let mut found = Vec::new();
        for i in 0..n {
            if !clock.running()? {
                break;
            }
            let from_i = row(n, i);
            for (j, ij) in (i + 1..n).zip(from_i.clone()) {
                let (from_j, offset) = (row(n, j), shares[ij] - 0.5);
                let sides = shares[from_j.clone()].iter().zip(&shares[ij + 1..from_i.end]);
                let spans = sides.map(|(jk, ik)| (offset + jk - ik).abs().to_bits() & !INDEX);
                let worst = spans.enumerate().map(|(k, span)| span | k as u64).fold(0, u64::max);
                if f64::from_bits(worst) > 0.5 + 1e-12 {
                    let k = (worst & INDEX) as usize;
                    found.push([ij, from_j.start + k, ij + 1 + k].map(|pair| pair as u32));
                }
            }
        }
        Ok(found)
    }
}
