//! Local search: a population of orders that are crossed, and then improved by insertion moves.
//!
//! Members must keep a distance from each other, which shrinks to nothing over the generations.
//! Without it, copies of an early winner take over long before the work is spent.
//!
//! Each child has a generator of its own, so the result is the same on any number of threads.

use std::cmp::Reverse;

use fastrand::Rng;

use super::blocks::positions;
use super::clock::Clock;
use super::insertion::{Margins, Summit};
use crate::error::Result;
use crate::runtime::vector::dispatched;

/// The distance to keep at first, as a share of the distance between unrelated local optima.
const SPACING: f64 = 0.4;
/// Random exchanges in each child, which bring in what neither parent has.
const MUTATIONS: usize = 3;

/// The children that suit `n` items: enough to find the optimum of few, and seconds' work on many.
pub fn children_for(n: usize) -> usize {
    let cube = (n as f64).powi(3);
    (cube / 25.0).min(30_000.0).min(1e12 / cube) as usize
}

/// The best order of a new population, after about `children` children.
pub fn evolve(margins: &Margins, children: usize, rng: &mut Rng, clock: Clock) -> Result<Vec<u32>> {
    let size = (children.isqrt() / 3).max(2);
    let mut breed = |start: &(dyn Fn(&mut Rng) -> Vec<u32> + Sync)| {
        let rngs = (0..size).map(|_| rng.fork());
        clock
            .job
            .map(rngs, |mut rng| margins.climb(start(&mut rng), clock))
    };
    let mut members = breed(&|rng| {
        let mut order: Vec<u32> = (0..margins.size() as u32).collect();
        rng.shuffle(&mut order);
        order
    })?;
    let places: Vec<_> = members
        .iter()
        .map(|member| positions(&member.order))
        .collect();
    let distances = places.windows(2).map(|two| footrule(&two[0], &two[1]));
    let spacing = SPACING * distances.sum::<f64>() / (size - 1) as f64;

    let generations = children / size;
    for left in (1..generations).rev() {
        if !clock.running()? {
            break;
        }
        members.extend(breed(&|rng| {
            let mother = rng.usize(..members.len());
            let father = (mother + 1 + rng.usize(..(members.len() - 1).max(1))) % members.len();
            cross(&members[mother].order, &members[father].order, rng)
        })?);
        members = survivors(members, size, spacing * left as f64 / generations as f64);
    }
    Ok(survivors(members, 1, 0.0).swap_remove(0).order)
}

/// The mother's order, with a fifth to a half of one stretch rearranged as the father has it.
fn cross(mother: &[u32], father: &[u32], rng: &mut Rng) -> Vec<u32> {
    let n = mother.len();
    let mut child = mother.to_vec();
    let length = rng.usize(n.div_ceil(3)..=n);
    let stretch = &mut child[rng.usize(..=n - length)..][..length];
    let (mut chosen, percent) = (vec![false; n], rng.u8(20..=50));
    for &x in stretch.iter() {
        chosen[x as usize] = rng.u8(..100) < percent;
    }
    let slots = stretch.iter_mut().filter(|x| chosen[**x as usize]);
    for (slot, &x) in slots.zip(father.iter().filter(|&&x| chosen[x as usize])) {
        *slot = x;
    }
    for _ in 0..MUTATIONS {
        stretch.swap(rng.usize(..length), rng.usize(..length));
    }
    child
}

/// Up to `size` of the best orders, each more than `spacing` from every better one that is kept.
fn survivors(mut summits: Vec<Summit>, size: usize, spacing: f64) -> Vec<Summit> {
    summits.sort_by_key(|summit| Reverse(summit.value));
    let mut taken: Vec<Vec<u32>> = Vec::new();
    let has_room = |summit: &Summit| {
        let place = positions(&summit.order);
        let room = taken.iter().all(|other| footrule(&place, other) > spacing);
        taken.extend(room.then_some(place));
        room
    };
    summits.into_iter().filter(has_room).take(size).collect()
}

dispatched! {
    /// Spearman's footrule: how far the items move in all, between two sets of positions.
    fn footrule(from: &[u32], to: &[u32]) -> f64 {
        from.iter().zip(to).map(|(a, b)| u64::from(a.abs_diff(*b))).sum::<u64>() as f64
    }
}
