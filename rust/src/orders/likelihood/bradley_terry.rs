//! Bradley-Terry: x precedes y with the chance logistic(score(x) - score(y)), pair by pair.
//!
//! Bradley and Terry, "Rank Analysis of Incomplete Block Designs" (1952).

use super::{Pass, piece_count};
use crate::error::{Result, at_most, require};
use crate::orders::Orders;
use crate::orders::logistic::{Odds, log_logistic, logistic};
use crate::orders::pairs::scan::{self, Level};
use crate::orders::pairs::{Attribute, MOST_PAIRS, less};
use crate::runtime::job::{Job, pieces};
use crate::runtime::memory::{reserve, room};
use crate::runtime::vector::{self, dispatched};

/// How many pairs go through each loop at a time.
pub(super) const BLOCK: usize = 256;

/// The distinct pairs of some orders. A tie is half a win for each side, and entries that were left
/// unordered do not meet.
#[derive(Debug, Default)]
pub struct Pairs {
    items: Vec<[u32; 2]>,
    /// The weight of all meetings, and of those that the first item lost.
    games: Vec<f64>,
    losses: Vec<f64>,
    size: usize,
}

impl Pairs {
    /// Counts the pairs. With `top_k`, the items that an order leaves out follow it, unordered.
    pub fn new(orders: &Orders, top_k: bool, job: &Job) -> Result<Self> {
        let n = orders.size;
        let codes: Vec<i32> = (1..=n as i32).collect();
        let (items, mut all) = (
            Attribute::new(&codes, n + 1, n)?,
            Self {
                size: n,
                ..Self::default()
            },
        );
        // On a ballot, a listed item beats every item but those that are counted against it here.
        let unordered = f64::from(top_k);
        let wins = scan::count(
            orders,
            &items,
            Level {
                tied: 0.5,
                unordered,
            },
            None,
            job,
        )?;
        let losses = wins.transposed()?;
        if top_k {
            at_most(n.saturating_mul(n), MOST_PAIRS, "pairs of items")?;
            let (listed, mut against) = (orders.appearances(), vec![(0.0, 0.0); n + 1]);
            for x in 0..n {
                job.check()?;
                all.reserve(n - x)?;
                against.fill((0.0, 0.0));
                wins.merge_row(&losses, x + 1, |y, won, lost| against[y] = (lost, won));
                for y in x + 1..n {
                    let won = less(listed[x], against[y + 1].0);
                    let lost = less(listed[y], against[y + 1].1);
                    if won + lost > 0.0 {
                        all.push(x, y, won + lost, lost);
                    }
                }
            }
            return Ok(all);
        }
        for x in 1..=n {
            job.check()?;
            all.reserve(wins.row(x).0.len() + losses.row(x).0.len())?;
            wins.merge_row(&losses, x, |y, won, lost| {
                if y > x {
                    all.push(x - 1, y - 1, won + lost, lost);
                }
            });
        }
        Ok(all)
    }

    fn reserve(&mut self, more: usize) -> Result<()> {
        reserve(&mut self.items, more)?;
        reserve(&mut self.games, more)?;
        reserve(&mut self.losses, more)
    }

    fn push(&mut self, x: usize, y: usize, games: f64, losses: f64) {
        self.items.push([x as u32, y as u32]);
        self.games.push(games);
        self.losses.push(losses);
    }

    /// The number of distinct pairs.
    pub fn count(&self) -> usize {
        self.items.len()
    }

    /// One pass, in time linear in the distinct pairs.
    pub fn pass(&self, scores: &[f64], job: &Job) -> Result<Pass> {
        require(scores.len() == self.size, "there must be a score per item")?;
        let count = piece_count(2 * self.count(), self.size);
        room(count * self.size, 16)?;
        let parts = job.map(pieces(self.count(), count), |piece| {
            let mut pass = Pass::new(self.size);
            for start in piece.clone().step_by(BLOCK) {
                job.check()?;
                let block = start..piece.end.min(start + BLOCK);
                let outcomes = (&self.games[block.clone()], &self.losses[block.clone()]);
                add_block(&self.items[block], outcomes, scores, &mut pass);
            }
            Ok(pass)
        })?;
        Ok(Pass::total(parts, self.size))
    }

    /// The two items of each pair, and minus the Hessian's cell between them.
    pub fn couplings(&self, scores: &[f64]) -> Result<(Vec<u32>, Vec<f64>)> {
        require(scores.len() == self.size, "there must be a score per item")?;
        room(self.count(), 16)?;
        let coupling = |(&[x, y], games): (&[u32; 2], &f64)| {
            let lead = scores[x as usize] - scores[y as usize];
            games * logistic(lead, Odds::of(lead)) * logistic(-lead, Odds::of(lead))
        };
        Ok((
            self.items.concat(),
            self.items.iter().zip(&self.games).map(coupling).collect(),
        ))
    }
}

/// The loss of a block of pairs, and each one's derivatives in its first item's lead.
pub(super) struct Outcomes {
    pub loss: f64,
    pub gradient: [f64; BLOCK],
    pub curvature: [f64; BLOCK],
}

impl Outcomes {
    /// From the weight of each pair's meetings, and of those that the first item lost.
    #[inline(always)]
    pub fn of(leads: &[f64], games: &[f64], losses: &[f64]) -> Self {
        let n = leads.len().min(BLOCK);
        let (leads, games, losses) = (&leads[..n], &games[..n], &losses[..n]);
        let [mut cells, mut gradient, mut curvature] = [[0.0; BLOCK]; 3];
        let mut odds = [Odds::default(); BLOCK];
        for at in 0..n {
            odds[at] = Odds::of(leads[at]);
        }
        for at in 0..n {
            let (lead, odds) = (leads[at], odds[at]);
            let upsets = games[at] * logistic(-lead, odds);
            gradient[at] = losses[at] - upsets;
            curvature[at] = upsets * logistic(lead, odds);
            cells[at] = losses[at] * lead - games[at] * log_logistic(lead, odds);
        }
        Self {
            loss: vector::sum(&cells[..n]),
            gradient,
            curvature,
        }
    }
}

dispatched! {
    /// Gathers, computes and scatters in separate loops, so that the middle ones vectorise.
    fn add_block(items: &[[u32; 2]], outcomes: (&[f64], &[f64]), scores: &[f64], pass: &mut Pass) {
        let (n, mut leads) = (items.len().min(BLOCK), [0.0; BLOCK]);
        for (lead, &[x, y]) in leads.iter_mut().zip(items) {
            *lead = scores[x as usize] - scores[y as usize];
        }
        let Outcomes { loss, gradient, curvature } = Outcomes::of(&leads[..n], outcomes.0, outcomes.1);
        pass.loss += loss;
        // Pairs are sorted by their first item, whose sums wait in registers until it changes.
        let (mut first, mut sums) = (items[0][0], [0.0; 2]);
        for (at, &[x, y]) in items[..n].iter().enumerate() {
            if x != first {
                pass.add(first as usize, sums[0], sums[1]);
                (first, sums) = (x, [0.0; 2]);
            }
            sums = [sums[0] + gradient[at], sums[1] + curvature[at]];
            pass.add(y as usize, -gradient[at], curvature[at]);
        }
        pass.add(first as usize, sums[0], sums[1]);
    }
}

/// Writes the gradient of one copy of each order in each of its entries: expected less real wins.
pub fn residuals(orders: &Orders, scores: &[f64], out: &mut [f64], job: &Job) -> Result<()> {
    require(
        scores.len() == orders.size,
        "there must be a score per item",
    )?;
    orders.spans.fill(
        out,
        job,
        <(Vec<_>, Vec<_>)>::default,
        |(own, chances), order, out| {
            let order = orders.get(order);
            own.clear();
            own.extend(order.item.iter().map(|&item| scores[item as usize]));
            chances.resize(own.len(), 0.0);
            for tie in order.ties() {
                // In a true tie, both counts take the item's meeting with itself for one more.
                let level = if order.is_unordered(&tie) {
                    0..0
                } else {
                    tie.clone()
                };
                let wins = (own.len() - tie.end) as f64 + level.len() as f64 / 2.0;
                let rivals = match level.is_empty() {
                    true => [0..tie.start, tie.end..own.len()],
                    false => [0..own.len(), 0..0],
                };
                for at in tie {
                    job.check()?;
                    out[at] = -wins;
                    for span in rivals.iter().filter(|span| !span.is_empty()) {
                        beat(own[at], &own[span.clone()], chances);
                        out[at] += vector::sum(&chances[..span.len()]);
                    }
                }
            }
            Ok(())
        },
    )
}

dispatched! {
    fn beat(score: f64, others: &[f64], chances: &mut [f64]) {
        for (chance, other) in chances.iter_mut().zip(others) {
            *chance = logistic(score - other, Odds::of(score - other));
        }
    }
}
