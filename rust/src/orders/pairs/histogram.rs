//! Pair counts for attributes with few values, in time linear in the entries.
//!
//! Walking along an order, a histogram holds the values met so far. Adding it to a row of
//! the table counts all of an entry's pairs at once. The values of all attributes lie side by side
//! in one vector, so a single addition serves them all.
//!
//! Whole weights are added in 16 bits, which makes that vector one cache line. Its first lane
//! counts every value, and so tells when the others are about to overflow.

use std::array::from_fn;
use std::ops::{AddAssign, Mul, Range};

use rustc_hash::FxHashMap;

use super::Attribute;
use crate::error::Result;
use crate::orders::sparse::Sparse;
use crate::orders::{Orders, any_set};
use crate::runtime::job::{Job, pieces};
use crate::runtime::memory::room;
use crate::runtime::vector::{self, dispatched};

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

    for lanes in lanes.chunks(WIDTH - 1) {
        let kinds = Kinds::new(attributes, lanes);
        let sums = kinds.predecessors(orders, ties, job)?;
        for (&item, sums) in kinds.example.iter().zip(&sums) {
            for (&(at, w), sum) in lanes.iter().zip(&sums[1..]) {
                tables[at][w * attributes[at].size + attributes[at].of(item)] += sum;
            }
        }
    }
    tables.iter().map(|table| super::compress(table)).collect()
}

/// Items grouped by the attributes that have a lane in this pass.
struct Kinds {
    of_item: Vec<u32>,
    example: Vec<i32>,
    /// 1 in the first lane, and in those of the kind's values.
    marks: Vec<Marks>,
}

/// Aligned, as [`Lanes`] are.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Marks([u8; WIDTH]);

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
            Marks(from_fn(|lane| {
                u8::from(lane == 0 || lanes.get(lane - 1).is_some_and(holds))
            }))
        };
        Self {
            of_item,
            marks: example.iter().map(marks).collect(),
            example,
        }
    }

    /// For each kind, the weight that precedes it in each lane.
    fn predecessors(&self, orders: &Orders, ties: bool, job: &Job) -> Result<Vec<[f64; WIDTH]>> {
        let count = (orders.item.len() / (256 * self.marks.len() + 16_384)).min(16);
        let parts = job.map(
            pieces(orders.spans.count(), count),
            |piece| match fits_16_bits(orders, piece.clone()) {
                true => walk(self, orders, piece, ties, |weight| weight as u16, job),
                false => walk(self, orders, piece, ties, |weight| weight, job),
            },
        )?;
        let total = vector::total(parts.into_iter().map(Vec::into_flattened));
        Ok(total.as_chunks().0.to_vec())
    }
}

dispatched! {
    /// Whether the weights are whole, and no order adds as much as [`Count::FULL`] to a sum.
    fn fits_16_bits(orders: &Orders, piece: Range<usize>) -> bool {
        let fits = |(length, &weight): (usize, &f64)| {
            (weight == weight.abs().trunc()) & (weight * (length as f64) < f64::from(u16::FULL))
        };
        let each = orders.spans.lengths(&piece).zip(&orders.weights[piece]);
        each.map(fits).fold(true, |all, fits| all & fits)
    }
}

trait Count: Copy + From<u8> + Into<f64> + AddAssign + Mul<Output = Self> + PartialOrd {
    /// A sum that reaches this must be carried to a float.
    const FULL: Self;
}

impl Count for u16 {
    const FULL: Self = 1 << 15;
}

impl Count for f64 {
    const FULL: Self = f64::INFINITY;
}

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
    fn marked(mut self, marks: Marks, weight: T) -> Self {
        for (count, mark) in self.0.iter_mut().zip(marks.0) {
            *count += T::from(mark) * weight;
        }
        self
    }
}

/// Each kind's sums, and what was carried out of them.
struct Sums<'a, T>(&'a mut [Lanes<T>], &'a mut [[f64; WIDTH]]);

impl<T: Count> Sums<'_, T> {
    #[inline(always)]
    fn add(&mut self, kind: usize, predecessors: Lanes<T>) {
        let sums = &mut self.0[kind];
        *sums = sums.plus(predecessors);
        if sums.0[0] >= T::FULL {
            carry(sums, &mut self.1[kind]);
        }
    }
}

#[cold]
#[inline(never)]
fn carry<T: Count>(sums: &mut Lanes<T>, totals: &mut [f64; WIDTH]) {
    for (sum, total) in sums.0.iter_mut().zip(totals) {
        *total += std::mem::replace(sum, T::from(0)).into();
    }
}

dispatched! {
    fn walk<T: Count>(
        kinds: &Kinds,
        orders: &Orders,
        piece: Range<usize>,
        ties: bool,
        weight: impl Fn(f64) -> T + Copy,
        job: &Job,
    ) -> Result<Vec<[f64; WIDTH]>> {
        let zero = Lanes([T::from(0); WIDTH]);
        let mut lanes = vec![zero; kinds.marks.len()];
        let mut totals = vec![[0.0; WIDTH]; lanes.len()];
        let strict = !any_set(&orders.tied[orders.spans.across(&piece)]);
        for some in pieces(piece.len(), orders.spans.across(&piece).len() / 65_536) {
            job.check()?;
            let some = piece.start + some.start..piece.start + some.end;
            let sums = Sums(&mut lanes, &mut totals);
            match strict {
                true => add_strict(kinds, orders, some, weight, sums),
                false => add_with_ties(kinds, orders, some, ties, weight, sums),
            }
        }
        lanes.iter_mut().zip(&mut totals).for_each(|(sums, totals)| carry(sums, totals));
        Ok(totals)
    }
}

dispatched! {
    fn add_strict<T: Count>(
        kinds: &Kinds,
        orders: &Orders,
        some: Range<usize>,
        weight: impl Fn(f64) -> T,
        sums: Sums<T>,
    ) {
        let (of_item, marks) = (&kinds.of_item[..], &kinds.marks[..]);
        let mut sums = Sums(&mut sums.0[..marks.len()], sums.1);
        let mut items = &orders.item[orders.spans.across(&some)];
        for (length, &given) in orders.spans.lengths(&some).zip(&orders.weights[some]) {
            let Some((&first, rest)) = items.split_off(..length).and_then(<[_]>::split_first) else {
                continue;
            };
            let (none, weight) = (Lanes([T::from(0); WIDTH]), weight(given));
            let mut met = none.marked(marks[of_item[first as usize] as usize], weight);
            for &item in rest {
                let kind = of_item[item as usize] as usize;
                sums.add(kind, met);
                met = met.marked(marks[kind], weight);
            }
        }
    }
}

#[inline(always)]
fn add_with_ties<T: Count>(
    kinds: &Kinds,
    orders: &Orders,
    some: Range<usize>,
    ties: bool,
    weight: impl Fn(f64) -> T,
    mut sums: Sums<T>,
) {
    let kind = |item: &i32| kinds.of_item[*item as usize] as usize;
    for order in some.map(|at| orders.get(at)) {
        let (mut met, weight) = (Lanes([T::from(0); WIDTH]), weight(order.weight));
        for tie in order.ties() {
            let (tie, above) = (order.item[tie].iter().map(kind), met);
            for kind in tie.clone() {
                met = met.marked(kinds.marks[kind], weight);
            }
            let counted = if ties { met } else { above };
            for kind in tie {
                sums.add(kind, counted);
            }
        }
    }
}
