//! Ranks as numbers that can be averaged over orders of different lengths.

use crate::error::Result;
use crate::orders::{Orders, any_set};
use crate::runtime::job::Job;

/// Sums of earliness, which is (middle rank - rank) / (length + pad).
#[derive(Debug)]
pub struct Places {
    /// The weight of the orders that list each item.
    pub weights: Vec<f64>,
    /// Each item's weighted sum of earliness.
    pub totals: Vec<f64>,
    /// The weighted sum of its squares over all items.
    pub squares: f64,
}

/// Sums in time linear in the entries. With `top_k`, unlisted items are tied at each order's end.
pub fn sum(orders: &Orders, top_k: bool, pad: f64, job: &Job) -> Result<Places> {
    let (mut sums, strict) = (vec![[0.0; 2]; orders.size], !any_set(orders.tied));
    let (mut squares, mut common) = (0.0, 0.0);
    for order in (0..orders.spans.count()).map(|at| orders.get(at)) {
        job.check()?;
        let listed = order.item.len() as f64;
        let length = if top_k { orders.size as f64 } else { listed };
        let step = 0.5 / (length + pad);
        // On a top-k ballot every item starts among the unlisted, and the listed ones then move up.
        let last = if top_k { -listed * step } else { 0.0 };
        let mut square = (length - listed) * last * last;
        let mut add = |item: i32, ends: usize| {
            let (early, sums) = (
                (length - ends as u32 as f64) * step,
                &mut sums[item as usize],
            );
            *sums = [
                sums[0] + order.weight,
                sums[1] + order.weight * (early - last),
            ];
            square += early * early;
        };
        if strict {
            (order.item.iter().enumerate()).for_each(|(at, &item)| add(item, 2 * at + 1));
        } else {
            for tie in order.ties() {
                (order.item[tie.clone()].iter()).for_each(|&item| add(item, tie.start + tie.end));
            }
        }
        squares += order.weight * square;
        common += order.weight * last;
    }
    Ok(Places {
        weights: sums.iter().map(|sums| sums[0]).collect(),
        totals: sums.iter().map(|sums| sums[1] + common).collect(),
        squares,
    })
}
