//! Local search in the insertion neighbourhood: move one item to the position where it gains most.
//!
//! See Schiavinotto and Stützle, "The linear ordering problem: instances, search space analysis and
//! algorithms", 2004.
//!
//! One pass down the order evaluates every position for a whole strip of items, an item to a vector
//! lane. Margins are rounded to integers, so sums are exact and the search can't cycle.

use std::array::from_fn;

use super::clock::Clock;
use super::components::{Component, STRIP, positions, unit};
use crate::error::Result;
use crate::runtime::job::Job;
use crate::runtime::memory::room;
use crate::runtime::vector::dispatched;

/// What one item gains by preceding each item of a strip.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([i32; STRIP]);

/// The rounded margins of a component.
pub struct Margins {
    strips: Vec<Vec<Lanes>>,
    size: usize,
    /// The weight that 1 stands for.
    pub unit: f64,
}

/// An order that no insertion improves, unless time ran out.
#[derive(Clone, Debug)]
pub struct LocalOptimum {
    pub order: Vec<u32>,
    /// The sum of the rounded margins.
    pub value: i64,
}

impl Margins {
    pub fn new(component: &Component, job: &Job) -> Result<Self> {
        let size = component.size();
        let firsts = (0..size).step_by(STRIP);
        let heaviest = job.map(firsts.clone(), |first| {
            let add =
                |sums: [f64; STRIP], cells: [f64; STRIP]| from_fn(|x| sums[x] + cells[x].abs());
            let sums = component.strip(first, 0).fold([0.0; STRIP], add);
            Ok(sums.into_iter().fold(0.0, f64::max))
        })?;
        // Any sum of one item's margins must fit in 32 bits.
        let unit = unit(heaviest.into_iter().fold(0.0, f64::max), 30);
        room(size * size, 4)?;
        let strips = job.map(firsts, |first| {
            let lanes = |margins: [f64; STRIP]| Lanes(margins.map(|margin| (margin / unit) as i32));
            Ok(component.strip(first, 0).map(lanes).collect())
        })?;
        Ok(Self { strips, size, unit })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The items by the sum of their margins, which is Borda's order.
    pub fn borda_order(&self) -> Vec<u32> {
        let sum = |x: usize| -> i32 { self.strips.iter().flat_map(|strip| strip[x].0).sum() };
        let mut order: Vec<u32> = (0..self.size as u32).collect();
        order.sort_by_cached_key(|&x| -sum(x as usize));
        order
    }

    /// Moves items until none gains by moving.
    pub fn local_search(&self, mut order: Vec<u32>, clock: Clock) -> Result<LocalOptimum> {
        let mut position = positions(&order);
        let (mut value, mut unimproved) = (0, 0);
        for (index, strip) in self.strips.iter().enumerate().cycle() {
            let first = index * STRIP;
            let moves = best_moves(strip, first as u32, &order);
            let mut improving = moves.improving;
            // Reading the time costs as much as evaluating a short strip.
            if (index == 0 || self.size > 1000) && !clock.running()? {
                value = self.value(&order);
                break;
            }
            (value, unimproved) = match improving {
                0 => (value + moves.total, unimproved + 1),
                _ => (0, 0),
            };
            if unimproved == self.strips.len() {
                break;
            }
            while improving != 0 {
                let lane = improving.trailing_zeros() as usize;
                improving &= improving - 1;
                let from = position[first + lane] as usize;
                let after = position.get(moves.after[lane] as usize);
                let slot = after.map_or(0, |&at| at as usize + 1);
                let margin = |y: u32| strip[y as usize].0[lane];
                shift(&mut order, &mut position, from, slot, margin);
            }
        }
        Ok(LocalOptimum { order, value })
    }

    fn value(&self, order: &[u32]) -> i64 {
        let strips = self.strips.iter().zip((0..).step_by(STRIP));
        strips
            .map(|(strip, first)| best_moves(strip, first, order).total)
            .sum()
    }
}

struct BestMoves {
    /// A bit for each item that gains by moving.
    improving: u32,
    /// The item that each should follow, or `u32::MAX` for none.
    after: [u32; STRIP],
    /// The margins over the strip's items of all that precede them.
    total: i64,
}

dispatched! {
    fn best_moves(strip: &[Lanes], first: u32, order: &[u32]) -> BestMoves {
        let items: [u32; STRIP] = from_fn(|lane| first + lane as u32);
        let (mut sum, mut best, mut now) = ([0_i32; STRIP], [0; STRIP], [0; STRIP]);
        let mut after = [u32::MAX; STRIP];
        for &y in order {
            let margins = &strip[y as usize].0;
            for lane in 0..STRIP {
                sum[lane] += margins[lane];
                now[lane] = if items[lane] == y { sum[lane] } else { now[lane] };
                after[lane] = if sum[lane] > best[lane] { y } else { after[lane] };
                best[lane] = best[lane].max(sum[lane]);
            }
        }
        let improving = (0..STRIP).map(|lane| u32::from(best[lane] > now[lane]) << lane).sum();
        BestMoves { improving, after, total: now.iter().map(|&sum| i64::from(sum)).sum() }
    }
}

/// Moves the item at `from` towards `slot`, as far as pays: other moves may have changed the gain.
#[inline]
fn shift(
    order: &mut [u32],
    position: &mut [u32],
    from: usize,
    slot: usize,
    margin: impl Fn(u32) -> i32,
) {
    let x = order[from];
    let mut at = from;
    let mut pull = |next: usize, order: &mut [u32]| {
        order[at] = order[next];
        position[order[at] as usize] = at as u32;
        at = next;
    };
    if slot > from {
        let steps = best_prefix(order[from + 1..slot].iter().map(|&y| margin(y)));
        (from + 1..from + 1 + steps).for_each(|next| pull(next, order));
    } else {
        let steps = best_prefix(order[slot..from].iter().rev().map(|&y| -margin(y)));
        (from - steps..from)
            .rev()
            .for_each(|next| pull(next, order));
    }
    (order[at], position[x as usize]) = (x, at as u32);
}

/// The length of the shortest prefix with the largest sum.
#[inline]
fn best_prefix(gains: impl Iterator<Item = i32>) -> usize {
    // The sum is in the high half and the length counts down in the low, so one `max` finds both.
    let (mut key, mut best) = (i64::from(u32::MAX), i64::from(u32::MAX));
    for gain in gains {
        key += (i64::from(gain) << 32) - 1;
        best = best.max(key);
    }
    !(best as u32) as usize
}
