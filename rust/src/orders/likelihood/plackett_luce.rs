//! Plackett-Luce: each place goes to one of the items left, in proportion to exp(score).
//!
//! Luce, "Individual Choice Behavior" (1959); Plackett, "The Analysis of Permutations" (1975).
//!
//! Tied items are each chosen from the same field, which holds them all (Breslow's rule). A last tie
//! of t items holds only t - 1 choices, so a draw is half a win for each side. Entries that were left
//! unordered are no choice at all, which makes the likelihood of a top-k ballot exact.

use std::ops::Range;

use super::{Pass, piece_count};
use crate::error::{Error, Result, require};
use crate::orders::pairs::{Attribute, scan};
use crate::orders::sparse::Sparse;
use crate::orders::{Order, Orders, any_set};
use crate::runtime::job::{Job, pieces};
use crate::runtime::vector;

/// Worths span e⁻⁶⁵⁰ to e⁶⁵⁰ at most, which leaves room to add them up and to invert them.
const WIDEST: f64 = 1300.0;

/// One pass, in time linear in the entries. With `top_k`, unlisted items follow, unordered.
pub fn pass(orders: &Orders, top_k: bool, scores: &[f64], job: &Job) -> Result<Pass> {
    let Some(worth) = worths(orders, scores)? else {
        return Ok(Pass {
            loss: f64::INFINITY,
            ..Pass::new(orders.size)
        });
    };
    let count = piece_count(orders.item.len(), orders.size);
    let parts = job.map(pieces(orders.spans.count(), count), |piece| {
        match any_set(&orders.tied[orders.spans.across(&piece)]) {
            true => part::<false>(orders, piece, top_k, &worth, job),
            false => part::<true>(orders, piece, top_k, &worth, job),
        }
    })?;
    Ok(Pass::total(parts, orders.size))
}

fn part<const STRICT: bool>(
    orders: &Orders,
    piece: Range<usize>,
    top_k: bool,
    worth: &[f64],
    job: &Job,
) -> Result<Pass> {
    let all = vector::sum(worth);
    let (mut pass, mut walk) = (Pass::new(orders.size), Walk::default());
    // What each unlisted item gets, per unit of its share of all worth and of that squared.
    let (mut everyone, mut unlisted) = ([0.0; 2], Vec::new());
    for order in piece.map(|at| orders.get(at)) {
        job.check()?;
        let (weight, mut rest) = (order.weight, 0.0);
        let has_rest = top_k && order.item.len() < orders.size;
        unlisted.clear();
        if has_rest {
            rest = all - order.item.iter().map(|&x| worth[x as usize]).sum::<f64>();
            if rest < 1e-4 * all {
                // Too little is left for the subtraction to keep its digits: visit the items.
                unlisted.extend((0..orders.size).filter(|&x| !order.item.contains(&(x as i32))));
                rest = unlisted.iter().map(|&x| worth[x]).sum();
            }
        }
        let end = walk.run::<STRICT>(order, worth, rest, |at, first, second, _| {
            pass.add(order.item[at] as usize, weight * first, weight * second);
        });
        pass.loss += weight * end.loss;
        for &x in &unlisted {
            let [first, second] = end.slopes(worth[x]);
            pass.add(x, weight * first, weight * second);
        }
        if has_rest && unlisted.is_empty() {
            let scale = all * end.inverse;
            everyone[0] += weight * end.chances * scale;
            everyone[1] += weight * end.squares * scale * scale;
            for &x in order.item {
                let [first, second] = end.slopes(worth[x as usize]);
                pass.add(x as usize, -weight * first, -weight * second);
            }
        }
    }
    for (x, share) in worth
        .iter()
        .map(|worth| worth / all)
        .enumerate()
        .filter(|_| top_k)
    {
        pass.add(
            x,
            everyone[0] * share,
            (everyone[0] - everyone[1] * share) * share,
        );
    }
    Ok(pass)
}

/// Writes the gradient of one copy of each order in each of its entries.
pub fn residuals(orders: &Orders, scores: &[f64], out: &mut [f64], job: &Job) -> Result<()> {
    per_entry(
        orders,
        &finite_worths(orders, scores)?,
        out,
        job,
        |gradient, _| gradient,
    )
}

/// Minus the Hessian's cells between items, each pair's being split between its two cells.
///
/// Rows and columns count the items from 1.
pub fn couplings(orders: &Orders, scores: &[f64], job: &Job) -> Result<Sparse> {
    let (worth, mut factors) = (finite_worths(orders, scores)?, vec![0.0; orders.item.len()]);
    per_entry(orders, &worth, &mut factors, job, |_, coupling| coupling)?;
    let codes: Vec<i32> = (1..=orders.size as i32).collect();
    let items = Attribute::new(&codes, orders.size + 1, orders.size)?;
    let counted = scan::count(orders, &items, scan::Level::both(0.5), Some(&factors), job)?;
    let (offsets, columns, mut cells) = counted.into_parts();
    cells
        .iter_mut()
        .zip(&columns)
        .for_each(|(cell, &y)| *cell *= worth[y as usize - 1]);
    Sparse::new(offsets, columns, cells)
}

fn per_entry(
    orders: &Orders,
    worth: &[f64],
    out: &mut [f64],
    job: &Job,
    pick: impl Fn(f64, f64) -> f64 + Sync,
) -> Result<()> {
    orders
        .spans
        .fill(out, job, Walk::default, |walk, order, out| {
            let write = |at: usize, gradient, _, coupling| out[at] = pick(gradient, coupling);
            walk.run::<false>(orders.get(order), worth, 0.0, write);
            Ok(())
        })
}

fn worths(orders: &Orders, scores: &[f64]) -> Result<Option<Vec<f64>>> {
    require(
        scores.len() == orders.size,
        "there must be a score per item",
    )?;
    let widen = |(low, high): (f64, f64), &score| (low.min(score), high.max(score));
    let (low, high) = scores.iter().fold((f64::MAX, f64::MIN), widen);
    let worth = |score| f64::exp(score - low.midpoint(high));
    Ok((high - low <= WIDEST).then(|| scores.iter().map(worth).collect()))
}

fn finite_worths(orders: &Orders, scores: &[f64]) -> Result<Vec<f64>> {
    worths(orders, scores)?.ok_or(Error::Invalid("scores are too far apart"))
}

/// The choices made so far in one order.
///
/// Sums are kept in units of the latest field, which only shrinks, so that none can overflow.
#[derive(Default)]
struct Choices {
    loss: f64,
    /// 1 over the worth of the latest field.
    inverse: f64,
    /// Over the choices so far, the sum of latest field over that choice's field, and of its square.
    chances: f64,
    squares: f64,
}

impl Choices {
    /// The two derivatives for an item that has been in every field so far, and was not chosen.
    #[inline(always)]
    fn slopes(&self, worth: f64) -> [f64; 2] {
        let share = worth * self.inverse;
        [
            share * self.chances,
            share * (self.chances - share * self.squares),
        ]
    }
}

#[derive(Default)]
struct Walk {
    /// Each entry's worth, and that of the field from it to the end.
    fields: Vec<[f64; 2]>,
}

impl Walk {
    /// Calls `visit(entry, gradient, curvature, coupling)` down an order that `rest` follows.
    ///
    /// `coupling`, times the worth of a later item, is minus the Hessian's cell between the two.
    /// `STRICT` promises that there is no tie.
    #[inline(always)]
    fn run<const STRICT: bool>(
        &mut self,
        order: Order,
        worth: &[f64],
        rest: f64,
        mut visit: impl FnMut(usize, f64, f64, f64),
    ) -> Choices {
        self.fields.resize(order.item.len(), [0.0; 2]);
        let mut field = rest;
        for (cell, &item) in self.fields.iter_mut().zip(order.item).rev() {
            field += worth[item as usize];
            *cell = [worth[item as usize], field];
        }

        // One logarithm serves many choices: their chances are multiplied until that gets small.
        let (mut so_far, mut likelihood) = (Choices::default(), 1.0);
        let (fields, tied) = (&self.fields[..], &order.tied[..self.fields.len()]);
        let mut chosen = 0.0;
        for (at, &[worth, field]) in fields.iter().enumerate() {
            if STRICT || at == 0 || tied[at] == 0 {
                let ties = tied[at + 1..]
                    .iter()
                    .take_while(|&&tied| !STRICT && tied != 0);
                let size = 1 + ties.count();
                chosen = if at + size < fields.len() || rest > 0.0 {
                    1.0
                } else if STRICT || order.is_unordered(&(at..at + size)) {
                    0.0
                } else {
                    1.0 - 1.0 / f64::from(size as i32)
                };
                let (shrunk, choices) = (field * so_far.inverse, chosen * f64::from(size as i32));
                so_far.chances = so_far.chances * shrunk + choices;
                so_far.squares = so_far.squares * (shrunk * shrunk) + choices;
                so_far.inverse = 1.0 / field;
            }
            let (share, [first, second]) = (worth * so_far.inverse, so_far.slopes(worth));
            visit(
                at,
                first - chosen,
                second,
                share * so_far.squares * so_far.inverse,
            );
            likelihood *= if chosen == 1.0 { share } else { 1.0 };
            if !STRICT && chosen > 0.0 && chosen < 1.0 {
                so_far.loss -= chosen * rare_ln(share);
            }
            if likelihood < 1e-50 {
                (so_far.loss, likelihood) = (so_far.loss - rare_ln(likelihood), 1.0);
            }
        }
        so_far.loss -= likelihood.ln();
        so_far
    }
}

/// Out of line, or the loop around it would keep its sums in memory for the sake of this call.
#[cold]
#[inline(never)]
fn rare_ln(value: f64) -> f64 {
    value.ln()
}
