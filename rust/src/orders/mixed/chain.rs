//! An order as factors on a respondent's tastes, with its thresholds integrated out.
//!
//! Each place of an order has a threshold, which is the noisy utility of whatever took that place.
//! The likelihood is then a product of factors on one difference each, of the three [`Kind`]s. With
//! a site in place of each, the thresholds are a Gaussian Markov chain. So one pass down the order
//! and one back up give each difference as a linear function of the tastes, plus independent noise.

use std::f64::consts::TAU;

use super::site::{Normal, Site};
use super::{Model, Sites};
use crate::matrix::cholesky::Panel;
use crate::runtime::vector::short::{add, dot};

/// What a factor says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An entry's noisy utility is its place's threshold. Tied entries share a place.
    Placed,
    /// That of an entry which was left over lies below the last threshold, by at least the margin.
    Behind,
    /// A threshold lies below the one before, by at least the margin.
    Gap,
}

/// A factor on a difference x.
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    pub kind: Kind,
    pub order: usize,
    /// The entry that it is about, or the first one below the gap.
    pub entry: usize,
    pub site: Site,
    /// The distribution of x if the tastes are zero.
    pub given: Normal,
    place: usize,
}

/// One threshold: first what the sites say of it, and then its distribution if the tastes are zero.
#[derive(Clone, Copy, Debug, Default)]
struct Place {
    said: Site,
    given: Normal,
    /// The site of the gap above, and the entry that holds it.
    gap: Site,
    entry: usize,
}

/// The factors of some orders.
#[derive(Debug, Default)]
pub struct Factors {
    pub list: Vec<Factor>,
    /// For each factor, how x moves with the tastes.
    pub rows: Panel,
    places: Vec<Place>,
    /// The same for each place of the last order.
    thresholds: Panel,
}

impl Factors {
    /// Forgets all orders.
    #[inline(always)]
    pub fn clear(&mut self, rank: usize) {
        self.list.clear();
        self.rows.fill(0, rank, |_, _| ());
    }

    /// Adds the factors of an order, whose entries have the `sites`.
    #[inline(always)]
    pub fn push(&mut self, model: &Model, order: usize, sites: &mut [Sites]) {
        let first = self.list.len();
        self.attach(model, order, sites);
        let entries = first..self.list.len();
        self.eliminate(model.margin);
        self.substitute(model.margin, order);
        for at in entries {
            let factor = &mut self.list[at];
            let threshold = self.places[factor.place].given;
            factor.given.mean += threshold.mean;
            factor.given.variance = threshold.variance;
            add(
                self.rows.row_mut(at),
                self.thresholds.row(factor.place),
                1.0,
            );
        }
    }

    /// The log of the normalising constant of the last order's thresholds.
    pub fn log_volume(&self) -> f64 {
        let pivots = self.places.iter().map(|place| place.said.precision);
        pivots.map(|pivot| (TAU / pivot).ln() / 2.0).sum()
    }

    /// Gives each entry a factor on its threshold less its utility.
    ///
    /// It holds only the utility's part so far: `push` adds the threshold's once that is solved.
    #[inline(always)]
    fn attach(&mut self, model: &Model, at: usize, sites: &mut [Sites]) {
        let (order, start) = (model.orders.get(at), model.orders.spans.of(at).start);
        let (sign, shift) = (model.signs[at], model.shift(at));
        self.places.clear();
        self.thresholds.fill(0, model.rank, |_, _| ());
        for tie in order.ties() {
            let is_last = tie.start > 0 && tie.end == order.item.len();
            let is_behind = is_last && (tie.len() == 1 || order.is_unordered(&tie));
            let (kind, margin) = if is_behind {
                (Kind::Behind, model.margin)
            } else {
                (Kind::Placed, 0.0)
            };
            if sites[tie.start][0][0] == 0.0 {
                sites[tie.clone()].fill(first_guess(kind, tie.len(), order.item.len()));
            }
            if !is_behind {
                let (gap, entry) = (Site::read(sites[tie.start][1]), start + tie.start);
                self.places.push(Place {
                    gap,
                    entry,
                    ..Place::default()
                });
                self.thresholds.push();
            }
            let place = self.places.len() - 1;
            for within in tie {
                let (row, site) = (order.item[within] as usize, Site::read(sites[within][0]));
                let loadings = model.loadings(row);
                let mean = -sign * (model.means[row] + dot(shift, loadings)) - margin;
                self.places[place].said.precision += site.precision;
                self.places[place].said.pull += site.slope_at(mean);
                add(
                    self.thresholds.row_mut(place),
                    loadings,
                    sign * site.precision,
                );
                add(self.rows.push(), loadings, -sign);
                let (entry, given) = (
                    start + within,
                    Normal {
                        mean,
                        variance: 0.0,
                    },
                );
                self.list.push(Factor {
                    kind,
                    order: at,
                    entry,
                    site,
                    given,
                    place,
                });
            }
        }
    }

    /// The forward pass of the Thomas algorithm, on the thresholds' tridiagonal precision.
    #[inline(always)]
    fn eliminate(&mut self, margin: f64) {
        for at in 1..self.places.len() {
            let (gap, above) = (self.places[at].gap, self.places[at - 1].said);
            let (pivot, pull) = (above.precision + gap.precision, gap.slope_at(-margin));
            let ratio = gap.precision / pivot;
            self.places[at - 1].said = Site {
                precision: pivot,
                pull: above.pull + pull,
            };
            self.places[at].said.precision += ratio * above.precision;
            self.places[at].said.pull += ratio * (above.pull + pull) - pull;
            let (row, above) = self.thresholds.row_pair(at, at - 1);
            add(row, above, ratio);
        }
    }

    /// The backward pass, which also gives each gap its factor.
    #[inline(always)]
    fn substitute(&mut self, margin: f64, order: usize) {
        for at in (0..self.places.len()).rev() {
            let alone = self.places[at].said.normalised();
            self.places[at].given = alone;
            self.thresholds
                .row_mut(at)
                .iter_mut()
                .for_each(|cell| *cell *= alone.variance);
            let Some(&Place {
                given: below,
                gap: site,
                entry,
                ..
            }) = self.places.get(at + 1)
            else {
                continue;
            };
            let ratio = site.precision * alone.variance;
            let plus_below = |share: f64| Normal {
                mean: alone.mean + share * below.mean,
                variance: alone.variance + share * share * below.variance,
            };
            self.places[at].given = plus_below(ratio);
            let mut given = plus_below(ratio - 1.0);
            given.mean -= margin;
            self.list.push(Factor {
                kind: Kind::Gap,
                order,
                entry,
                site,
                given,
                place: at,
            });

            let (row, below) = self.thresholds.row_pair(at, at + 1);
            add(row, below, ratio);
            let gap = self.rows.push();
            gap.copy_from_slice(row);
            add(gap, below, -1.0);
        }
    }
}

/// Sites of about the size that those of a tie of `level` entries have, in an order of `length`.
fn first_guess(kind: Kind, level: usize, length: usize) -> Sites {
    let (share, gap) = ((level as f64).recip(), 5.0 / length as f64);
    let entry = if kind == Kind::Placed {
        [0.5, 0.0]
    } else {
        [0.5 * share, 1.2 * share]
    };
    [entry, [1.0 / (gap * gap), 1.0 / gap], [0.0; 2]]
}
