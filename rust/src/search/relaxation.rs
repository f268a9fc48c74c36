//! An upper bound from the linear relaxation, with triangle inequalities as cutting planes.
//!
//! Items are numbered by a known order. Each pair `i < j` has a primal variable `x` from 0 (kept)
//! to 1 (reversed), and a gain for being reversed. Orders satisfy `0 ≤ x(ij) + x(jk) − x(ik) ≤ 1`.
//! See Grötschel, Jünger and Reinelt, "A cutting plane algorithm for the linear ordering problem",
//! 1984.
//!
//! Any dual variables on these triangles give a valid bound (Lagrangian duality), so the method
//! that finds them needs to be quick but not exact. It is the proximal method of multipliers, by
//! dual coordinate steps: each triangle in turn moves its dual against its violation, and now and
//! then the primal variables become the new proximal centre. See Rockafellar, "Augmented
//! Lagrangians and applications of the proximal point algorithm in convex programming", 1976.

use std::ops::Range;

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::clock::Clock;
use crate::error::Result;
use crate::runtime::vector::{clamp, dispatched};

/// The most items in a relaxation, which holds about 30 bytes for each cell of their table.
pub const MOST_ITEMS: usize = 2_000;

/// How far a dual variable moves for a violation of 1. A third would mend it; a half is unstable.
const DUAL_STEP: f64 = 0.4;
const CENTRES_PER_ROUND: usize = 5;
const SWEEPS_PER_CENTRE: usize = 2;
/// How far the dual variables should move in a round, against the primal ones.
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
    /// The dual variable times the step: positive at the upper limit, negative at the lower.
    dual: f64,
}

#[derive(Clone)]
pub struct Relaxation<'a> {
    size: usize,
    gains: &'a [f64],
    triangles: Vec<Triangle>,
    centre: Vec<f64>,
    /// A primal variable before projection to 0..1: centre + step × reduced cost.
    /// Infinite if fixed.
    unprojected: Vec<f64>,
    step: f64,
}

impl<'a> Relaxation<'a> {
    /// Starts from the known order. `gains` are scaled to an absolute sum of about 1.
    pub fn new(size: usize, gains: &'a [f64]) -> Self {
        let wanted = || gains.iter().filter(|&&gain| gain > 0.0);
        let step = clamp_step(wanted().count() as f64 / wanted().sum::<f64>());
        let unprojected = gains.iter().map(|gain| gain * step).collect();
        let (triangles, centre) = (Vec::new(), vec![0.0; gains.len()]);
        Self {
            size,
            gains,
            triangles,
            centre,
            unprojected,
            step,
        }
    }

    /// From now on, allows only orders that reverse `pair`, or only those that keep it.
    pub fn fix(&mut self, pair: usize, reversed: bool) {
        self.unprojected[pair] = if reversed {
            f64::INFINITY
        } else {
            f64::NEG_INFINITY
        };
    }

    pub fn primals(&self) -> Vec<f64> {
        self.unprojected
            .iter()
            .map(|&unprojected| project(unprojected))
            .collect()
    }

    /// One round: renews the triangles, improves their duals, and adapts the step.
    pub fn tighten(&mut self, rng: &mut Rng, clock: Clock) -> Result<()> {
        self.triangles.retain(|triangle| triangle.dual != 0.0);
        let name = |pairs: &[u32; 3]| (pairs[0], pairs[1]);
        let known: FxHashSet<_> = self.triangles.iter().map(|old| name(&old.pairs)).collect();
        let mut cuts = separate(self.size, &self.primals(), clock)?;
        cuts.retain(|pairs| !known.contains(&name(pairs)));
        self.triangles
            .extend(cuts.into_iter().map(|pairs| Triangle { pairs, dual: 0.0 }));
        // Neighbours that share a pair would wait on each other, and converge more slowly too.
        rng.shuffle(&mut self.triangles);

        let duals = |all: &[Triangle]| all.iter().map(|one| one.dual).collect::<Vec<_>>();
        let (old_duals, old_centre) = (duals(&self.triangles), self.centre.clone());
        for _ in 0..CENTRES_PER_ROUND {
            if !clock.running()? {
                break;
            }
            for _ in 0..SWEEPS_PER_CENTRE {
                sweep(&mut self.triangles, &mut self.unprojected);
            }
            recentre(&mut self.unprojected, &mut self.centre);
        }

        // Weights may span many magnitudes. As the large ones settle, the step grows to the small.
        let dual_change = distance(&old_duals, &duals(&self.triangles));
        if dual_change > 0.0 {
            let ratio = BALANCE * distance(&old_centre, &self.centre) / dual_change;
            self.set_step(clamp_step(self.step * ratio.clamp(0.25, 4.0).sqrt().sqrt()));
        }
        Ok(())
    }

    fn set_step(&mut self, step: f64) {
        let factor = step / self.step;
        self.step = step;
        self.triangles
            .iter_mut()
            .for_each(|triangle| triangle.dual *= factor);
        for (unprojected, centre) in self.unprojected.iter_mut().zip(&self.centre) {
            *unprojected = centre + (*unprojected - centre) * factor;
        }
    }

    /// The most that an allowed order gains. Also fixes each pair that must go one way for a gain
    /// of `target`, which is reduced-cost fixing.
    ///
    /// This is worked out afresh from the gains and duals, so it owes nothing to convergence.
    pub fn bound(&mut self, target: f64) -> f64 {
        let (mut reduced, mut bound) = (self.gains.to_vec(), 0.0);
        for triangle in &self.triangles {
            let dual = triangle.dual / self.step;
            let [ij, jk, ik] = triangle.pairs.map(|pair| pair as usize);
            (reduced[ij], reduced[jk], reduced[ik]) =
                (reduced[ij] - dual, reduced[jk] - dual, reduced[ik] + dual);
            bound += dual.max(0.0);
        }
        for (&gain, &unprojected) in reduced.iter().zip(&self.unprojected) {
            let taken = if unprojected.is_finite() {
                gain > 0.0
            } else {
                unprojected > 0.0
            };
            bound += if taken { gain } else { 0.0 };
        }
        for (pair, gain) in reduced.into_iter().enumerate() {
            if self.unprojected[pair].is_finite() && bound - gain.abs() < target {
                self.fix(pair, gain > 0.0);
            }
        }
        bound
    }

    /// The pair to branch on: fractional, in triangles with large duals. `None` if all are fixed.
    pub fn branching_pair(&self) -> Option<usize> {
        let mut dual_sums = vec![0.0; self.gains.len()];
        for triangle in &self.triangles {
            for pair in triangle.pairs {
                dual_sums[pair as usize] += triangle.dual.abs();
            }
        }
        let score = |pair: usize| {
            let fractionality = 0.5 - (self.centre[pair] - 0.5).abs() + 1e-6;
            dual_sums[pair] * fractionality * fractionality
        };
        let free = (0..dual_sums.len()).filter(|&pair| self.unprojected[pair].is_finite());
        free.max_by(|&a, &b| score(a).total_cmp(&score(b)))
    }
}

/// Keeps a step in the range where no unprojected variable overflows.
fn clamp_step(step: f64) -> f64 {
    clamp(step, 1.0, 1e15)
}

fn distance(from: &[f64], to: &[f64]) -> f64 {
    let squares = from.iter().zip(to).map(|(a, b)| (a - b) * (a - b));
    squares.sum::<f64>().sqrt()
}

#[inline(always)]
fn project(unprojected: f64) -> f64 {
    clamp(unprojected, 0.0, 1.0)
}

dispatched! {
    fn sweep(triangles: &mut [Triangle], unprojected: &mut [f64]) {
        for triangle in triangles {
            let [ij, jk, ik] = triangle.pairs.map(|pair| pair as usize);
            let (a, b, c) = (unprojected[ij], unprojected[jk], unprojected[ik]);
            let raised = triangle.dual + DUAL_STEP * (project(a) + project(b) - project(c));
            let dual = raised - clamp(raised, 0.0, DUAL_STEP);
            let change = dual - triangle.dual;
            triangle.dual = dual;
            unprojected[ij] = a - change;
            unprojected[jk] = b - change;
            unprojected[ik] = c + change;
        }
    }
}

dispatched! {
    fn recentre(values: &mut [f64], centres: &mut [f64]) {
        for (unprojected, centre) in values.iter_mut().zip(centres) {
            let primal = project(*unprojected);
            *unprojected += primal - *centre;
            *centre = primal;
        }
    }
}

dispatched! {
    /// For each pair `ij`, the triangle `ijk` that is violated most, if any is.
    fn separate(n: usize, primals: &[f64], clock: Clock) -> Result<Vec<[u32; 3]>> {
        // `k` rides in the last bits of the violation, so that one vector `max` finds both.
        const INDEX: u64 = MOST_ITEMS.next_power_of_two() as u64 - 1;
        let mut found = Vec::new();
        for i in 0..n {
            if !clock.running()? {
                break;
            }
            let from_i = row(n, i);
            for (j, ij) in (i + 1..n).zip(from_i.clone()) {
                let (from_j, offset) = (row(n, j), primals[ij] - 0.5);
                let sides = primals[from_j.clone()].iter().zip(&primals[ij + 1..from_i.end]);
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
