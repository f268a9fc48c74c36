//! Which items ever won or lost, and which are linked by a chain of shared orders.

use crate::error::Result;
use crate::orders::Orders;
use crate::runtime::job::Job;

/// The bits of an item's record.
const LISTED: i32 = 1;
const WON: i32 = 2;
const LOST: i32 = 4;

/// Writes each item's record, and then its group: the first item that it is linked to.
///
/// An item won if it was ahead of another in some order, and lost if it was behind one.
pub fn survey(orders: &Orders, out: &mut [i32], job: &Job) -> Result<()> {
    let (records, parents) = out.split_at_mut(orders.size);
    (0..).zip(&mut *parents).for_each(|(x, own)| *own = x);
    for order in (0..orders.spans.count()).map(|at| orders.get(at)) {
        job.check()?;
        let last = order.tied.iter().rposition(|&tied| tied == 0).unwrap_or(0);
        let mut behind = 0;
        for (at, (&item, &tied)) in order.item.iter().zip(order.tied).enumerate() {
            behind |= LOST * i32::from(at > 0 && tied == 0);
            records[item as usize] |= LISTED | behind | (WON * i32::from(at < last));
            if parents[item as usize] != parents[order.item[0] as usize] {
                let (x, y) = (root(parents, item), root(parents, order.item[0]));
                parents[x.max(y) as usize] = x.min(y);
            }
        }
    }
    for item in 0..orders.size {
        parents[item] = root(parents, item as i32);
    }
    Ok(())
}

/// The find of union-find, with path halving.
fn root(parents: &mut [i32], mut item: i32) -> i32 {
    while parents[item as usize] != item {
        parents[item as usize] = parents[parents[item as usize] as usize];
        item = parents[item as usize];
    }
    item
}
