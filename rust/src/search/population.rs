//! A memetic algorithm: order-based crossover and mutation, then local search on each child.
//!
//! Survivors must keep a minimum distance from each other, which falls to zero over the
//! generations. Without it, the population converges long before the work is spent. That rule is
//! as in Lugo, Segura and Miranda, "A diversity-aware memetic algorithm for the linear ordering
//! problem", 2022. The crossover is from Syswerda, "Schedule optimization using genetic
//! algorithms", 1991.
//!
//! Each child has a generator of its own, so the result is the same on any number of threads.

use std::cmp::Reverse;

use fastrand::Rng;

use super::clock::Clock;
use super::components::positions;
use super::insertion::{LocalOptimum, Margins};
use crate::error::Result;
use crate::runtime::vector::dispatched;

/// The distance to keep at first, as a share of the distance between unrelated local optima.
const INITIAL_DISTANCE: f64 = 0.4;
/// Random exchanges in each child, which bring in what neither parent has.
const MUTATIONS: usize = 3;

/// The offspring that suit `n` items: enough to find the optimum of few, and seconds' work on many.
pub fn offspring_for(n: usize) -> usize {
    let cube = (n as f64).powi(3);
    (cube / 25.0).min(30_000.0).min(1e12 / cube) as usize
}

/// The best order of a new population, after about `offspring` offspring.
pub fn evolve(
    margins: &Margins,
    offspring: usize,
    rng: &mut Rng,
    clock: Clock,
) -> Result<Vec<u32>> {
    let size = (offspring.isqrt() / 3).max(2);
    let mut breed = |start: &(dyn Fn(&mut Rng) -> Vec<u32> + Sync)| {
        let rngs = (0..size).map(|_| rng.fork());
        clock
            .job
            .map(rngs, |mut rng| margins.local_search(start(&mut rng), clock))
    };
    let mut population = breed(&|rng| {
        let mut order: Vec<u32> = (0..margins.size() as u32).collect();
        rng.shuffle(&mut order);
        order
    })?;
    let places: Vec<_> = population
        .iter()
        .map(|member| positions(&member.order))
        .collect();
    let distances = places.windows(2).map(|two| footrule(&two[0], &two[1]));
    let min_distance = INITIAL_DISTANCE * distances.sum::<f64>() / (size - 1) as f64;

    let generations = offspring / size;
    for left in (1..generations).rev() {
        if !clock.running()? {
            break;
        }
        population.extend(breed(&|rng| {
            let first = rng.usize(..population.len());
            let second =
                (first + 1 + rng.usize(..(population.len() - 1).max(1))) % population.len();
            crossover(&population[first].order, &population[second].order, rng)
        })?);
        population = survivors(
            population,
            size,
            min_distance * left as f64 / generations as f64,
        );
    }
    Ok(survivors(population, 1, 0.0).swap_remove(0).order)
}

/// Order-based crossover: `first`, with a fifth to a half of one segment in `second`'s order.
fn crossover(first: &[u32], second: &[u32], rng: &mut Rng) -> Vec<u32> {
    let n = first.len();
    let mut child = first.to_vec();
    let length = rng.usize(n.div_ceil(3)..=n);
    let segment = &mut child[rng.usize(..=n - length)..][..length];
    let (mut chosen, percent) = (vec![false; n], rng.u8(20..=50));
    for &x in segment.iter() {
        chosen[x as usize] = rng.u8(..100) < percent;
    }
    let slots = segment.iter_mut().filter(|x| chosen[**x as usize]);
    for (slot, &x) in slots.zip(second.iter().filter(|&&x| chosen[x as usize])) {
        *slot = x;
    }
    for _ in 0..MUTATIONS {
        segment.swap(rng.usize(..length), rng.usize(..length));
    }
    child
}

/// Up to `size` of the best orders, each over `min_distance` from every better one that is kept.
fn survivors(mut optima: Vec<LocalOptimum>, size: usize, min_distance: f64) -> Vec<LocalOptimum> {
    optima.sort_by_key(|optimum| Reverse(optimum.value));
    let mut taken: Vec<Vec<u32>> = Vec::new();
    let is_diverse = |optimum: &LocalOptimum| {
        let place = positions(&optimum.order);
        let diverse = taken
            .iter()
            .all(|other| footrule(&place, other) > min_distance);
        taken.extend(diverse.then_some(place));
        diverse
    };
    optima.into_iter().filter(is_diverse).take(size).collect()
}

dispatched! {
    /// Spearman's footrule: how far the items move in all, between two sets of positions.
    fn footrule(from: &[u32], to: &[u32]) -> f64 {
        from.iter().zip(to).map(|(a, b)| u64::from(a.abs_diff(*b))).sum::<u64>() as f64
    }
}
