//! Pair counts for attributes with few values, in time linear in the entries.
//!
//! Walking an order from its end, a histogram holds the values met so far. Adding it to a row of
//! the table counts all of an entry's pairs at once. The values of all attributes lie side by side
//! in one vector, so a single addition serves them all.

use std::ops::{AddAssign, Mul, Range};

use rustc_hash::FxHashMap;

use super::Attribute;
use crate::error::Result;
use crate::orders::sparse::Sparse;
use crate::orders::{Orders, any_set};
use crate::runtime::job::{Job, pieces};
use crate::runtime::memory::room;
use crate::runtime::vector::dispatched;

const WIDTH: usize = 32;

/// Whether a pass per `WIDTH` values costs less than visiting each pair.
pub fn suits(size: usize, mean_length: usize) -> bool {
    size <= (8 * mean_length).clamp(2 * WIDTH, 4096)
}

/// One table per attribute. With `ties`, tied items count as preceding each other.
pub fn count(
    orders: &Orders,
    attributes: &[Attribute],
    ties: bool,
    job: &Job,
) -> Result<Vec<Sparse>> {
    let values = |(at, attribute): (usize, &Attribute)| (1..attribute.size).map(move |w| (at, w));
    let lanes: Vec<(usize, usize)> = attributes.iter().enumerate().flat_map(values).collect();
    room(attributes.iter().map(|each| each.size.pow(2)).sum(), 8)?;
    let mut tables: Vec<_> = attributes
        .iter()
        .map(|each| vec![0.0; each.size.pow(2)])
        .collect();
    // Whole numbers add twice as many to a register. No sum exceeds the sum of squared lengths.
    let whole = 2 * orders.spans.pairs() + orders.item.len() <= u32::MAX as usize
        && orders
            .weights
            .iter()
            .fold(true, |all, &weight| all & (weight == 1.0));

    for lanes in lanes.chunks(WIDTH) {
        let kinds = Kinds::new(attributes, lanes);
        let sums = match whole {
            true => kinds.followers(orders, ties, |_| 1_u32, job)?,
            false => kinds.followers(orders, ties, |weight| weight, job)?,
        };
        for (&item, sums) in kinds.example.iter().cycle().zip(&sums) {
            for (&(at, w), sum) in lanes.iter().zip(sums) {
                tables[at][attributes[at].of(item) * attributes[at].size + w] += sum;
            }
        }
    }
    tables.iter().map(|table| super::compress(table)).collect()
}

/// Items grouped by the attributes that have a lane in this pass.
struct Kinds {
    of_item: Vec<u32>,
    example: Vec<i32>,
    /// 1 in the lanes of the kind's values.
    marks: Vec<[u8; WIDTH]>,
}

impl Kinds {
    fn new(attributes: &[Attribute], lanes: &[(usize, usize)]) -> Self {
        let present = &attributes[lanes[0].0..=lanes[lanes.len() - 1].0];
        let (mut of_item, mut example) = (vec![0; present[0].codes.len()], Vec::new());
        for attribute in present {
            let mut refined = FxHashMap::default();
            example.clear();
            for (kind, item) in of_item.iter_mut().zip(0..) {
                *kind = *refined
                    .entry((*kind, attribute.of(item) as u32))
                    .or_insert_with(|| {
                        example.push(item);
                        example.len() as u32 - 1
                    });
            }
        }
        let marks = |&item: &i32| {
            let holds = |&(at, w): &(usize, usize)| attributes[at].of(item) == w;
            std::array::from_fn(|lane| u8::from(lanes.get(lane).is_some_and(holds)))
        };
        Self {
            of_item,
            marks: example.iter().map(marks).collect(),
            example,
        }
    }

    /// For each piece of the orders and each kind, the weight that follows it in each lane.
    fn followers<T: Count>(
        &self,
        orders: &Orders,
        ties: bool,
        weight: impl Fn(f64) -> T + Sync + Copy,
        job: &Job,
    ) -> Result<Vec<[f64; WIDTH]>> {
        let count = (orders.item.len() / (64 * self.marks.len() + 16_384)).min(16);
        let parts = job.map(pieces(orders.spans.count(), count), |piece| {
            let sums = walk(self, orders, piece, ties, weight, job)?;
            Ok(sums
                .iter()
                .map(|lanes| lanes.0.map(T::into))
                .collect::<Vec<_>>())
        })?;
        Ok(parts.concat())
    }
}

trait Count: Copy + From<u8> + Into<f64> + AddAssign + Mul<Output = Self> {}
impl Count for u32 {}
impl Count for f64 {}

/// Aligned, so that no vector straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes<T>([T; WIDTH]);

/// By value, so that the compiler need not fear an overlap, and keeps the lanes in registers.
impl<T: Count> Lanes<T> {
    #[inline(always)]
    fn plus(mut self, other: Self) -> Self {
        for lane in 0..WIDTH {
            self.0[lane] += other.0[lane];
        }
        self
    }

    #[inline(always)]
    fn marked(mut self, marks: [u8; WIDTH], weight: T) -> Self {
        for (count, mark) in self.0.iter_mut().zip(marks) {
            *count += T::from(mark) * weight;
        }
        self
    }
}

dispatched! {
    fn walk<T: Count>(
        kinds: &Kinds,
        orders: &Orders,
        piece: Range<usize>,
        ties: bool,
        weight: impl Fn(f64) -> T,
        job: &Job,
    ) -> Result<Vec<Lanes<T>>> {
        let zero = Lanes([T::from(0); WIDTH]);
        let mut sums = vec![zero; kinds.marks.len()];
        let strict = !any_set(&orders.tied[orders.spans.across(&piece)]);
        let kind = |item: &i32| kinds.of_item[*item as usize] as usize;
        for order in piece.map(|at| orders.get(at)) {
            job.check()?;
            let (mut after, weight) = (zero, weight(order.weight));
            if strict {
                for kind in order.item.iter().rev().map(kind) {
                    sums[kind] = sums[kind].plus(after);
                    after = after.marked(kinds.marks[kind], weight);
                }
                continue;
            }
            let mut end = order.item.len();
            while end > 0 {
                let start = order.tied[..end].iter().rposition(|&tied| tied == 0).unwrap_or(0);
                let (tie, below) = (order.item[start..end].iter().map(kind), after);
                for kind in tie.clone() {
                    after = after.marked(kinds.marks[kind], weight);
                }
                let counted = if ties { after } else { below };
                for kind in tie {
                    sums[kind] = sums[kind].plus(counted);
                }
                end = start;
            }
        }
        Ok(sums)
    }
}
