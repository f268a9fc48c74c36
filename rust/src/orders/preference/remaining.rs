//! The items of a large set that greedy search has yet to place, with no table of their pairs.

use super::{Criterion, LogRatios, to_terms};
use crate::error::Result;
use crate::orders::pairs::Attribute;
use crate::runtime::job::Job;
use crate::runtime::vector;
use crate::search::greedy::Candidates;

type Attributes<'a> = &'a [(&'a LogRatios, Attribute<'a>)];

/// Distinct items, each with its multiplicity.
pub struct Remaining<'a> {
    joints: Vec<Joint<'a>>,
    criterion: Criterion,
    items: Vec<i32>,
    multiplicities: Vec<f64>,
}

/// Attributes with few values between them, taken as one, so that one look-up serves them all.
struct Joint<'a> {
    attributes: Attributes<'a>,
    /// Each item's values as the digits of one number, the first attribute's being the lowest.
    codes: Vec<i32>,
}

impl<'a> Remaining<'a> {
    pub fn new(
        mut attributes: Attributes<'a>,
        criterion: Criterion,
        items: Vec<i32>,
        multiplicities: Vec<f64>,
    ) -> Self {
        let mut joints = Vec::new();
        while !attributes.is_empty() {
            let sizes = attributes.iter().scan(1_usize, |size, (_, attribute)| {
                *size = size.saturating_mul(attribute.size);
                Some(*size)
            });
            let count = sizes
                .take_while(|&size| size <= items.len() / 2)
                .count()
                .max(1);
            let joined;
            (joined, attributes) = attributes.split_at(count);
            let code = |&item: &i32| {
                let digit =
                    |code, (_, a): &(_, Attribute)| code * a.size as i32 + a.codes[item as usize];
                joined.iter().rev().fold(0, digit)
            };
            joints.push(Joint {
                attributes: joined,
                codes: items.iter().map(code).collect(),
            });
        }
        Self {
            joints,
            criterion,
            items,
            multiplicities,
        }
    }

    /// Writes the log odds by which each of the first items precedes item `y`.
    fn log_odds(&self, y: usize, out: &mut [f64]) {
        out.fill(0.0);
        for Joint { attributes, codes } in &self.joints {
            if let [(log_ratios, _)] = attributes {
                log_ratios.add_column(codes, codes[y] as usize, out);
                continue;
            }
            let mut joint = vec![0.0];
            for (log_ratios, attribute) in *attributes {
                let mut wider = Vec::with_capacity(joint.len() * attribute.size);
                for ratio in log_ratios
                    .row(attribute.codes[self.items[y] as usize] as usize)
                    .iter()
                {
                    wider.extend(joint.iter().map(|sum| sum - ratio));
                }
                joint = wider;
            }
            out.iter_mut()
                .zip(codes)
                .for_each(|(z, &code)| *z += joint[code as usize]);
        }
    }
}

impl Candidates for Remaining<'_> {
    fn size(&self) -> usize {
        self.items.len()
    }

    /// An item's term against itself is the same for every item, so it is left in.
    fn column(&self, y: usize, out: &mut [f64]) -> f64 {
        self.log_odds(y, out);
        to_terms(self.criterion, out);
        self.multiplicities[y]
    }

    fn swap_remove(&mut self, y: usize) {
        self.joints
            .iter_mut()
            .for_each(|joint| _ = joint.codes.swap_remove(y));
        self.items.swap_remove(y);
        self.multiplicities.swap_remove(y);
    }

    /// Each pair is visited once, since PREF(y, x) is 1 - PREF(x, y).
    fn row_sums(&self, job: &Job) -> Result<Vec<f64>> {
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
