//! The items of a large set that greedy search has yet to place, with no table of their pairs.

use std::borrow::Cow;
use std::ops::Range;

use super::odds::{self, Odds};
use super::{Attributes, Criterion, to_terms};
use crate::error::Result;
use crate::orders::pairs::Attribute;
use crate::runtime::job::Job;
use crate::runtime::vector;
use crate::search::greedy::Candidates;

/// Distinct items, each with its multiplicity.
pub struct Remaining<'a> {
    attributes: Attributes<'a>,
    joints: Vec<Joint>,
    odds: Option<&'a Odds<'a>>,
    criterion: Criterion,
    items: Vec<i32>,
    multiplicities: Vec<f64>,
}

/// Attributes with few values between them, taken as one, so that one look-up serves them all.
struct Joint {
    attributes: Range<usize>,
    /// Each item's values as the digits of one number, the first attribute's being the lowest.
    codes: Vec<i32>,
}

impl<'a> Remaining<'a> {
    pub fn new(
        attributes: Attributes<'a>,
        odds: Option<&'a Odds<'a>>,
        criterion: Criterion,
        items: Vec<i32>,
        multiplicities: Vec<f64>,
    ) -> Self {
        let (mut joints, mut first) = (Vec::new(), 0);
        while first < attributes.len() {
            let sizes = attributes[first..]
                .iter()
                .scan(1_usize, |size, (_, attribute)| {
                    *size = size.saturating_mul(attribute.size);
                    Some(*size)
                });
            let count = sizes
                .take_while(|&size| size <= items.len() / 2)
                .count()
                .max(1);
            let joined = &attributes[first..first + count];
            let code = |&item: &i32| {
                let digit =
                    |code, (_, a): &(_, Attribute)| code * a.size as i32 + a.codes[item as usize];
                joined.iter().rev().fold(0, digit)
            };
            joints.push(Joint {
                attributes: first..first + count,
                codes: items.iter().map(code).collect(),
            });
            first += count;
        }
        Self {
            attributes,
            joints,
            odds,
            criterion,
            items,
            multiplicities,
        }
    }

    /// For each code of a joint, the `join` of its cells in the rows of item `y`'s values.
    #[inline(always)]
    fn against<'s>(
        &'s self,
        joint: &Joint,
        y: usize,
        row: impl Fn(usize, usize) -> Cow<'s, [f64]>,
        join: impl Fn(f64, f64) -> f64,
    ) -> Cow<'s, [f64]> {
        let value = |at: usize| self.attributes[at].1.codes[self.items[y] as usize] as usize;
        let rows = joint.attributes.clone().map(|at| row(at, value(at)));
        let widen = |cells: Cow<[f64]>, row: Cow<[f64]>| {
            let mut wider = Vec::with_capacity(cells.len() * row.len());
            for &more in row.iter() {
                wider.extend(cells.iter().map(|&cell| join(cell, more)));
            }
            wider.into()
        };
        rows.reduce(widen).unwrap_or_default()
    }

    /// Writes the log odds by which each of the first items precedes item `y`.
    fn log_odds(&self, y: usize, out: &mut [f64]) {
        out.fill(0.0);
        for joint @ Joint { attributes, codes } in &self.joints {
            if let [(log_ratios, _)] = self.attributes[attributes.clone()] {
                log_ratios.add_column(codes, codes[y] as usize, out);
                continue;
            }
            let row = |at: usize, v| self.attributes[at].0.row(v);
            let sums: &[f64] = &self.against(joint, y, row, |a, b| a + b);
            (out.iter_mut().zip(codes)).for_each(|(z, &code)| *z -= sums[code as usize]);
        }
    }

    /// Writes the odds by which item `y` precedes each item. Two joints share a pass.
    fn odds_of(&self, odds: &Odds, y: usize, out: &mut [f64]) {
        let products = |joint| self.against(joint, y, |at, v| odds.row(at, v).into(), |a, b| a * b);
        let (twos, rest) = self.joints.as_chunks();
        out.fill(1.0);
        for [first, second] in twos {
            let (a, b): (&[f64], &[f64]) = (&products(first), &products(second));
            for (out, (&v, &w)) in out.iter_mut().zip(first.codes.iter().zip(&second.codes)) {
                *out *= a[v as usize] * b[w as usize];
            }
        }
        for joint in rest {
            let last: &[f64] = &products(joint);
            (out.iter_mut().zip(&joint.codes)).for_each(|(out, &v)| *out *= last[v as usize]);
        }
    }
}

impl Candidates for Remaining<'_> {
    fn size(&self) -> usize {
        self.items.len()
    }

    /// An item's term against itself is the same for every item, so it is left in.
    fn column(&self, y: usize, out: &mut [f64]) -> f64 {
        if let Some(odds) = self.odds {
            self.odds_of(odds, y, out);
            odds::to_terms(self.criterion, out);
        } else {
            self.log_odds(y, out);
            to_terms(self.criterion, out);
        }
        self.multiplicities[y]
    }

    fn swap_remove(&mut self, y: usize) {
        self.joints
            .iter_mut()
            .for_each(|joint| _ = joint.codes.swap_remove(y));
        self.items.swap_remove(y);
        self.multiplicities.swap_remove(y);
    }

    fn row_sums(&self, job: &Job) -> Result<Vec<f64>> {
        // Each pair is visited once, since PREF(y, x) is 1 - PREF(x, y).
        let (n, count) = (self.size(), (self.size() / 128).clamp(1, 32));
        let parts = job.map(0..count, |first| {
            let [mut sums, mut odds, mut terms] = [0; 3].map(|_| vec![0.0; n]);
            for y in (first..n).step_by(count) {
                job.check()?;
                let (odds, terms, multiplicities) =
                    (&mut odds[..=y], &mut terms[..=y], &self.multiplicities[..y]);
                self.log_odds(y, odds);
                terms.copy_from_slice(odds);
                to_terms(self.criterion, terms);
                vector::add(&mut sums, terms, self.multiplicities[y]);
                sums[y] += match self.criterion {
                    Criterion::Sum => {
                        vector::sum(multiplicities) - vector::dot(multiplicities, terms)
                    }
                    Criterion::Product => {
                        vector::dot(multiplicities, terms) - vector::dot(multiplicities, odds)
                    }
                };
            }
            Ok(sums)
        })?;
        Ok(vector::total(parts))
    }
}
