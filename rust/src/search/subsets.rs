//! Exhaustive search by dynamic programming over subsets, in O(n 2ⁿ) time.
//!
//! See Held and Karp, "A dynamic programming approach to sequencing problems", 1962.

use super::Weights;
use crate::error::{Result, at_most};

/// The most items that this search takes: a few milliseconds' work.
pub const MOST_ITEMS: usize = 16;

/// An optimal order, best first.
pub fn best_order(weights: Weights) -> Result<Vec<usize>> {
    let n = weights.size();
    at_most(n, MOST_ITEMS, "items for a search over subsets")?;

    // What x gains by preceding a subset, split by halves of the subset to keep the tables small.
    let half = n / 2;
    let low: Vec<_> = (0..n).map(|x| sums(&weights.row(x)[..half])).collect();
    let high: Vec<_> = (0..n).map(|x| sums(&weights.row(x)[half..])).collect();

    let mut value = vec![0.0; 1 << n];
    let mut first = vec![0_u8; 1 << n];
    for subset in 1_usize..1 << n {
        let mut best = (f64::NEG_INFINITY, subset.trailing_zeros() as usize);
        let mut members = subset;
        while members != 0 {
            let x = members.trailing_zeros() as usize;
            members &= members - 1;
            let rest = subset ^ (1 << x);
            let led = value[rest] + low[x][rest % (1 << half)] + high[x][rest >> half];
            if led > best.0 {
                best = (led, x);
            }
        }
        (value[subset], first[subset]) = (best.0, best.1 as u8);
    }

    let mut subset = (1 << n) - 1;
    let take_first = |_| {
        let x = usize::from(first[subset]);
        subset ^= 1 << x;
        x
    };
    Ok((0..n).map(take_first).collect())
}

/// The sum of every subset of `cells`, indexed by its bit mask.
fn sums(cells: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; 1 << cells.len()];
    for subset in 1..sums.len() {
        sums[subset] = sums[subset & (subset - 1)] + cells[subset.trailing_zeros() as usize];
    }
    sums
}
