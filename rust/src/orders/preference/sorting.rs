//! Sorting sets of items by a preference function: the SumClass (SC) and ProductClass (PC) methods
//! of Kamishima and Akaho, "Learning from order examples", 2002.

use std::ops::Range;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{Criterion, LogRatios, compared, contenders, to_terms};
use crate::error::{Error, Result, at_most, require};
use crate::orders::pairs::{Attribute, MOST_PAIRS};
use crate::orders::{Order, Orders};
use crate::runtime::job::Job;
use crate::runtime::memory::{clear_to, room};
use crate::search::Weights;
use crate::search::components::positions;
use crate::search::greedy;
use crate::search::solve::{Plan, Search};

/// Sets up to this size are sorted from their whole table, and larger ones a column at a time.
const SMALL_SET: usize = 64;
/// With up to this many items, one table of them all may serve every set.
const SHARED_TABLE: usize = 2048;

/// PREF over the items of one table.
pub struct Preference<'a> {
    attributes: Vec<(&'a LogRatios, Attribute<'a>)>,
    criterion: Criterion,
    items: usize,
}

impl<'a> Preference<'a> {
    /// Checks that `codes` holds, for each attribute in turn, a known code for each item.
    pub fn new(
        log_ratios: &'a [LogRatios],
        codes: &'a [i32],
        items: usize,
        criterion: Criterion,
    ) -> Result<Self> {
        let fits =
            !log_ratios.is_empty() && log_ratios.len().checked_mul(items) == Some(codes.len());
        require(fits, "there must be a code for each attribute and item")?;
        let attribute = |(at, log_ratios): (usize, &'a LogRatios)| {
            Ok((
                log_ratios,
                Attribute::new(&codes[at * items..][..items], log_ratios.size(), items)?,
            ))
        };
        let attributes = log_ratios
            .iter()
            .enumerate()
            .map(attribute)
            .collect::<Result<_>>()?;
        Ok(Self {
            attributes,
            criterion,
            items,
        })
    }

    fn tabulate(&self, look_ups: usize, job: &Job) -> Result<()> {
        (self.attributes.iter()).try_for_each(|(log_ratios, _)| log_ratios.tabulate(look_ups, job))
    }

    /// The criterion's term for every pair of items, row by row.
    pub fn table(&self, job: &Job) -> Result<Vec<f64>> {
        let n = self.items;
        at_most(n.saturating_mul(n), MOST_PAIRS, "pairs of items")?;
        self.tabulate(n * n, job)?;
        room(n * n, 8)?;
        let mut table = vec![0.0; n * n];
        job.map(table.chunks_mut(n.max(1)).enumerate(), |(x, row)| {
            for (log_ratios, attribute) in &self.attributes {
                log_ratios.add_column(attribute.codes, attribute.codes[x] as usize, row);
            }
            row.iter_mut().for_each(|z| *z = -*z);
            to_terms(self.criterion, row);
            Ok(())
        })?;
        Ok(table)
    }

    /// Writes the step at which greedy search takes each entry of each set.
    pub fn sort_greedily(&self, sets: &Orders, out: &mut [u32], job: &Job) -> Result<()> {
        let pairs = sets.spans.pairs();
        let has_large = (sets.spans.lengths(&(0..sets.spans.count()))).any(|n| n > SMALL_SET);
        self.tabulate(if has_large { usize::MAX } else { 2 * pairs }, job)?;
        let worth_sharing = self.items <= SHARED_TABLE && self.items.pow(2) <= pairs;
        let shared = worth_sharing.then(|| self.table(job)).transpose()?;
        sets.spans
            .fill(out, job, Scratch::default, |scratch, set, out| {
                let set = sets.get(set).item;
                if set.len() > SMALL_SET {
                    return self.sort_large(set, out, job);
                }
                if let Some(shared) = &shared {
                    scratch.table.clear();
                    for &x in set {
                        let row = &shared[x as usize * self.items..][..self.items];
                        scratch.table.extend(set.iter().map(|&y| row[y as usize]));
                    }
                } else {
                    self.log_odds(set, scratch, job)?;
                    to_terms(self.criterion, &mut scratch.table);
                }
                scratch.search(out, job)
            })
    }

    /// Writes each entry's place in an order that is proven best within `limit` for each set.
    pub fn sort_exactly(
        &self,
        sets: &Orders,
        limit: Option<Duration>,
        out: &mut [u32],
        job: &Job,
    ) -> Result<()> {
        self.tabulate(2 * sets.spans.pairs(), job)?;
        sets.spans.fill(
            out,
            job,
            || (),
            |(), set, out| {
                let (weights, group) = self.merge_equivalent(sets.get(set).item, job)?;
                let weights = Weights::new(&weights, weights.len().isqrt())?;
                let best = Plan::new(weights, Search::Exhaustive, limit, job)?.solve(0, job)?;
                best.optimal
                    .then_some(())
                    .ok_or(Error::Unproven(out.len()))?;
                let place = positions(&best.order);
                out.iter_mut()
                    .zip(group)
                    .for_each(|(out, group)| *out = place[group]);
                Ok(())
            },
        )
    }

    /// Groups the items that PREF can't tell apart, and returns the weights between groups.
    ///
    /// Some optimal order keeps each group together. Groups are numbered by their attributes, so
    /// that the choice among equal optima does not depend on labels.
    fn merge_equivalent(&self, set: &[i32], job: &Job) -> Result<(Vec<f64>, Vec<usize>)> {
        at_most(set.len().pow(2), MOST_PAIRS, "pairs of items")?;
        let (distinct, multiplicities, kind) = self.distinct(set);
        let (mut scratch, n) = (Scratch::default(), distinct.len());
        self.log_odds(&distinct, &mut scratch, job)?;

        room(n * n, 24)?; // the rows as keys, and the weights
        let (mut known, mut groups) = (FxHashMap::default(), Vec::new());
        let group_of_kind = |x: usize| {
            let row = scratch.table[x * n..][..n]
                .iter()
                .map(|z| (z + 0.0).to_bits());
            let group = *known.entry(row.collect::<Vec<_>>()).or_insert_with(|| {
                groups.push((x, 0.0));
                groups.len() - 1
            });
            groups[group].1 += multiplicities[x];
            group
        };
        let group: Vec<_> = (0..n).map(group_of_kind).collect();
        to_terms(self.criterion, &mut scratch.table);
        let (table, all) = (&scratch.table, groups.iter());
        let row = |&(x, a): &(usize, f64)| all.clone().map(move |&(y, b)| a * b * table[x * n + y]);
        Ok((
            groups.iter().flat_map(row).collect(),
            kind.iter().map(|&kind| group[kind]).collect(),
        ))
    }

    /// Sorts each order's items greedily, with that order's own pairs taken out of the counts.
    pub fn sort_held_out(&self, orders: &Orders, out: &mut [u32], job: &Job) -> Result<()> {
        orders
            .spans
            .fill(out, job, Scratch::default, |scratch, order, out| {
                let order = orders.get(order);
                at_most(order.item.len().pow(2), MOST_PAIRS, "pairs of items")?;
                clear_to(&mut scratch.table, order.item.len().pow(2))?;
                for (log_ratios, attribute) in &self.attributes {
                    job.check()?;
                    scratch.add_without(order, log_ratios, attribute)?;
                }
                to_terms(self.criterion, &mut scratch.table);
                scratch.search(out, job)
            })
    }

    /// Fills the scratch table with the log odds that each item precedes each other.
    fn log_odds(&self, set: &[i32], scratch: &mut Scratch, job: &Job) -> Result<()> {
        clear_to(&mut scratch.table, set.len().pow(2))?;
        for (log_ratios, attribute) in &self.attributes {
            job.check()?;
            scratch.values.clear();
            scratch
                .values
                .extend(set.iter().map(|&item| attribute.codes[item as usize]));
            for (row, &w) in scratch
                .table
                .chunks_mut(set.len().max(1))
                .zip(&scratch.values)
            {
                log_ratios.add_column(&scratch.values, w as usize, row);
            }
        }
        scratch.table.iter_mut().for_each(|z| *z = -*z);
        Ok(())
    }

    /// An item for each distinct row of codes, how many share it, and each entry's row.
    fn distinct(&self, set: &[i32]) -> (Vec<i32>, Vec<f64>, Vec<usize>) {
        let codes = |at: usize| {
            self.attributes
                .iter()
                .map(move |a| a.1.codes[set[at] as usize])
        };
        let mut sorted: Vec<usize> = (0..set.len()).collect();
        sorted.sort_unstable_by(|&a, &b| codes(a).cmp(codes(b)));
        let (mut items, mut multiplicities, mut kind) =
            (Vec::new(), Vec::new(), vec![0; set.len()]);
        for alike in sorted.chunk_by(|&a, &b| codes(a).eq(codes(b))) {
            alike.iter().for_each(|&at| kind[at] = items.len());
            items.push(set[alike[0]]);
            multiplicities.push(alike.len() as f64);
        }
        (items, multiplicities, kind)
    }

    fn sort_large(&self, set: &[i32], out: &mut [u32], job: &Job) -> Result<()> {
        let (items, multiplicities, kind) = self.distinct(set);
        let (log_ratios, attribute) = self.attributes[0];
        let steps = match log_ratios.sparse().filter(|_| self.attributes.len() == 1) {
            // With few counted pairs, as among many labels, visit only those.
            Some(ratios) if 8 * ratios.listed() < items.len().pow(2) => {
                let values: Vec<_> = items.iter().map(|&x| attribute.codes[x as usize]).collect();
                compared::steps_of_values(ratios, &values, &multiplicities, self.criterion, job)?
            }
            _ => contenders::steps(&self.attributes, self.criterion, items, multiplicities, job)?,
        };
        out.iter_mut()
            .zip(kind)
            .for_each(|(out, kind)| *out = steps[kind]);
        Ok(())
    }
}

/// Working memory for one small set.
#[derive(Default)]
struct Scratch {
    table: Vec<f64>,
    values: Vec<i32>,
    own: Vec<f64>,
}

impl Scratch {
    fn search(&self, out: &mut [u32], job: &Job) -> Result<()> {
        let table = greedy::Table::from(Weights::new(&self.table, out.len())?);
        out.copy_from_slice(&greedy::steps(table, job)?);
        Ok(())
    }

    /// Adds one attribute's log ratios, less the pairs of `order`, to the table.
    fn add_without(
        &mut self,
        order: Order,
        log_ratios: &LogRatios,
        attribute: &Attribute,
    ) -> Result<()> {
        let codes = order
            .item
            .iter()
            .map(|&item| attribute.codes[item as usize]);
        self.values.clear();
        self.values.extend(codes.clone());
        self.values.sort_unstable();
        self.values.dedup();
        let local: Vec<_> = codes
            .map(|code| self.values.partition_point(|&v| v < code))
            .collect();
        let (n, m) = (local.len(), self.values.len());

        clear_to(&mut self.own, m * m)?;
        for Range { start, end } in order.ties() {
            for &v in &local[start..end] {
                local[end..]
                    .iter()
                    .for_each(|&w| self.own[v * m + w] += order.weight);
            }
        }
        // The order's counts become the log ratios without them, in place.
        for v in 0..m {
            self.own[v * m + v] = 0.0;
            for w in 0..v {
                let own = (self.own[v * m + w], self.own[w * m + v]);
                let ratio =
                    log_ratios.without(self.values[v] as usize, self.values[w] as usize, own);
                (self.own[v * m + w], self.own[w * m + v]) = (ratio, -ratio);
            }
        }
        for (row, &v) in self.table.chunks_mut(n.max(1)).zip(&local) {
            row.iter_mut()
                .zip(&local)
                .for_each(|(cell, &w)| *cell += self.own[v * m + w]);
        }
        Ok(())
    }
}
