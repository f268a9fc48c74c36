//! Local search: a population of orders that are crossed, and improved by insertion moves.
//!
//! Every child draws from a generator of its own, so the result is the same on any number of threads.

use std::cmp::Reverse;

use fastrand::Rng;

use super::clock::Clock;
use super::insertion::{Margins, Summit};
use crate::error::Result;

/// Runs ever larger populations, until `agreeing` of them end at the best value or work runs out.
pub fn improve(margins: &Margins, agreeing: usize, seed: u64, clock: Clock) -> Result<Summit> {
    let mut search = Search {
        margins,
        clock,
        rng: Rng::with_seed(seed),
        work: 1_000_000_000,
    };
    let (mut best, mut agreed, mut size) = (margins.climb(margins.by_sums(), clock)?, 0, 8);
    while agreed < agreeing && search.running()? {
        let found = search.evolve(size)?;
        if found.value > best.value {
            (best, agreed) = (found, 1);
        } else if found.value == best.value {
            agreed += 1;
        }
        size *= 2;
    }
    Ok(best)
}

struct Search<'a> {
    margins: &'a Margins,
    clock: Clock<'a>,
    rng: Rng,
    work: usize,
}

impl Search<'_> {
    fn running(&self) -> Result<bool> {
        Ok(self.work > 0 && self.clock.running()?)
    }

    /// The best order of a new population, once its members have stopped changing.
    fn evolve(&mut self, size: usize) -> Result<Summit> {
        let n = self.margins.size() as u32;
        let mut members = self.breed(size, |rng| {
            let mut order: Vec<u32> = (0..n).collect();
            rng.shuffle(&mut order);
            order
        })?;
        let mut idle = 0;
        let mut record = i64::MIN;
        while idle < 6 && self.running()? {
            let children = self.breed(size, |rng| {
                let count = members.len();
                let mother = rng.usize(..count);
                let father = (mother + rng.usize(1..count.max(2))) % count;
                cross(&members[mother].order, &members[father].order, rng)
            })?;
            members.extend(children);
            members.sort_by_key(|member| Reverse(member.value));
            members.dedup_by_key(|member| member.value);
            members.truncate(size);
            idle = if members[0].value > record {
                0
            } else {
                idle + 1
            };
            record = members[0].value;
        }
        Ok(members.swap_remove(0))
    }

    fn breed(
        &mut self,
        count: usize,
        start: impl Fn(&mut Rng) -> Vec<u32> + Sync,
    ) -> Result<Vec<Summit>> {
        let (margins, clock) = (self.margins, self.clock);
        let rngs = (0..count).map(|_| self.rng.fork());
        let children = clock
            .job
            .map(rngs, |mut rng| margins.climb(start(&mut rng), clock))?;
        self.work = self
            .work
            .saturating_sub(children.iter().map(|child| child.work).sum());
        Ok(children)
    }
}

/// The mother's order, with some of its items rearranged as the father has them.
fn cross(mother: &[u32], father: &[u32], rng: &mut Rng) -> Vec<u32> {
    let chosen: Vec<bool> = mother.iter().map(|_| rng.f64() < 0.25).collect();
    let mut his = father.iter().filter(|&&x| chosen[x as usize]);
    let pick = |x: &u32| {
        *if chosen[*x as usize] {
            his.next().unwrap_or(x)
        } else {
            x
        }
    };
    mother.iter().map(pick).collect()
}
