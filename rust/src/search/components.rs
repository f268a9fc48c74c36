//! Strongly connected components of the majority graph: an arc leads from `x` to `y` if `x` does
//! better first.
//!
//! No arc leads back to an earlier component, so their optimal orders make an optimal order.
//! They are found as in Gabow, "Path-based depth-first search for strong and biconnected
//! components", 2000.

use std::array::from_fn;

use super::Weights;
use crate::error::Result;
use crate::runtime::job::Job;
use crate::runtime::vector::{self, dispatched};

/// The items that are handled together, one to a vector lane.
pub const STRIP: usize = 32;

/// Some items of a table, numbered from 0, with the best order known for them.
///
/// The *loss* of an order is the sum of the margins of the pairs that it puts the worse way round.
#[derive(Clone, Debug)]
pub struct Component<'a> {
    weights: Weights<'a>,
    items: Vec<usize>,
    order: Vec<u32>,
    loss: f64,
    /// Whether the order that was offered last had the same loss as the best before it.
    pub is_confirmed: bool,
    /// No order has a smaller loss than this.
    pub lower_bound: f64,
}

impl<'a> Component<'a> {
    /// A component with no order yet. It is quickest if `items` ascend.
    pub fn new(weights: Weights<'a>, items: Vec<usize>) -> Self {
        let order = (0..items.len() as u32).collect();
        Self {
            weights,
            items,
            order,
            loss: f64::INFINITY,
            is_confirmed: false,
            lower_bound: 0.0,
        }
    }

    pub fn size(&self) -> usize {
        self.items.len()
    }

    pub fn order(&self) -> &[u32] {
        &self.order
    }

    pub fn loss(&self) -> f64 {
        self.loss
    }

    /// The most that another order could gain.
    pub fn gap(&self) -> f64 {
        (self.loss - self.lower_bound).max(0.0)
    }

    /// The order, as items of the whole table.
    pub fn listing(&self) -> impl Iterator<Item = u32> {
        self.order.iter().map(|&x| self.items[x as usize] as u32)
    }

    /// What `x` gains by preceding `y` rather than following it.
    ///
    /// No better order gives up a margin above the known loss, so those are clipped. This keeps
    /// a huge weight that stands for a rule from drowning the others in rounding.
    pub fn margin(&self, x: usize, y: usize) -> f64 {
        let (x, y) = (self.items[x], self.items[y]);
        if x == y {
            0.0
        } else {
            self.clip(self.weights.row(x)[y] - self.weights.row(y)[x])
        }
    }

    /// The margins of each item from `from` on, over the strip of items that starts at `first`.
    ///
    /// A margin reads a row and a column, and a strip at a time keeps both in the cache.
    #[inline(always)]
    pub fn strip(&self, first: usize, from: usize) -> impl Iterator<Item = [f64; STRIP]> {
        let others = &self.items[first..self.size().min(first + STRIP)];
        let rows: Vec<_> = others.iter().map(|&y| (y, self.weights.row(y))).collect();
        (from..self.size()).map(move |item| {
            let (x, mut margins) = (self.items[item], [0.0; STRIP]);
            let row = self.weights.row(x);
            for (margin, &(y, other)) in margins.iter_mut().zip(&rows) {
                *margin = row[y] - other[x];
            }
            if let Some(own) = margins.get_mut(item.wrapping_sub(first)) {
                *own = 0.0;
            }
            margins.map(|margin| self.clip(margin))
        })
    }

    #[inline(always)]
    fn clip(&self, margin: f64) -> f64 {
        vector::clamp(margin, -2.0 * self.loss, 2.0 * self.loss)
    }

    /// Keeps `order` if it is the best so far.
    pub fn keep_if_better(&mut self, order: Vec<u32>, job: &Job) -> Result<()> {
        let (position, firsts) = (positions(&order), (0..self.size()).step_by(STRIP));
        let bands = job.map(firsts, |first| Ok(strip_loss(self, first, &position)))?;
        let loss = bands.iter().sum::<f64>();
        self.is_confirmed = (loss - self.loss).abs() <= 1e-12 * loss;
        if loss < self.loss {
            (self.order, self.loss) = (order, loss);
        }
        Ok(())
    }
}

dispatched! {
    /// The loss on the pairs whose lower-numbered item is in the strip that starts at `first`.
    fn strip_loss(component: &Component, first: usize, position: &[u32]) -> f64 {
        let places: [u32; STRIP] = from_fn(|lane| *position.get(first + lane).unwrap_or(&0));
        let mut losses = [0.0; STRIP];
        let rows = component.strip(first, first).zip(&position[first..]);
        for (lower, (margins, &at)) in rows.enumerate() {
            for lane in 0..STRIP {
                let lost = if at < places[lane] { -margins[lane] } else { margins[lane] };
                losses[lane] += if (lane < lower) & (lost > 0.0) { lost } else { 0.0 };
            }
        }
        losses.iter().sum()
    }
}

/// The position of each item in `order`.
pub fn positions(order: &[u32]) -> Vec<u32> {
    let mut positions = vec![0; order.len()];
    for (&x, at) in order.iter().zip(0..) {
        positions[x as usize] = at;
    }
    positions
}

/// The power of two that brings `largest` to about `bits` bits. Dividing by it is exact.
pub fn unit(largest: f64, bits: u8) -> f64 {
    let least = f64::from_bits(1);
    (largest.log2().ceil() - f64::from(bits)).exp2().max(least)
}

/// The components, best first, by path-based depth-first search along reversed arcs.
pub fn strong_components<'a>(weights: Weights<'a>, job: &Job) -> Result<Vec<Component<'a>>> {
    const UNSEEN: usize = usize::MAX - 1;
    const PLACED: usize = usize::MAX;
    let n = weights.size();
    let mut depth = vec![UNSEEN; n];
    let (mut open, mut starts, mut path, mut components) = (vec![], vec![], vec![], vec![]);
    for root in 0..n {
        if depth[root] == UNSEEN {
            path.push((root, 0..n));
        }
        while let Some((x, rest)) = path.last_mut() {
            job.check()?;
            let x = *x;
            if depth[x] == UNSEEN {
                depth[x] = open.len();
                starts.push(open.len());
                open.push(x);
            }
            // An arc matters only if it finds a new item or closes a longer cycle.
            let start = starts[starts.len() - 1];
            let matters = |y: usize| depth[y] == UNSEEN || depth[y] < start;
            match rest.find(|&y| matters(y) && weights.row(y)[x] > weights.row(x)[y]) {
                Some(y) if depth[y] == UNSEEN => path.push((y, 0..n)),
                Some(y) => starts.truncate(starts.partition_point(|&start| start <= depth[y])),
                None => {
                    path.pop();
                    if starts.pop_if(|start| *start == depth[x]).is_some() {
                        let mut items = open.split_off(start);
                        items.sort_unstable();
                        items.iter().for_each(|&item| depth[item] = PLACED);
                        components.push(Component::new(weights, items));
                    }
                }
            }
        }
    }
    Ok(components)
}
