//! One respondent's posterior, by expectation propagation.
//!
//! Minka, "Expectation Propagation for Approximate Bayesian Inference" (2001). All sites are updated
//! at once, so the result does not depend on how the orders are listed. The tastes have a full
//! covariance. The items' own effects, of which there may be thousands, are kept apart by messages.

use std::ops::Range;

use super::chain::{Factor, Factors, Kind};
use super::site::{Normal, Site, Tilt};
use super::{Model, Sites};
use crate::matrix::cholesky::{Cholesky, Panel};
use crate::runtime::vector::dispatched;
use crate::runtime::vector::short::{add, dot};

/// A posterior, in buffers that serve one respondent after another.
#[derive(Debug, Default)]
pub struct Posterior {
    pub factors: Factors,
    /// That of each factor's x.
    pub marginals: Vec<Normal>,
    /// For each factor, the covariance of x with the tastes.
    pub couplings: Panel,
    pub mean: Vec<f64>,
    pub covariance: Panel,
    /// What the answers add to the prior's precision.
    pub information: Panel,
    /// The own effect of each item that the respondent met, in natural parameters.
    pub own: Vec<Site>,
    /// The log of the chance of the answers, if the model asks for it.
    pub evidence: f64,
    pull: Vec<f64>,
    cholesky: Cholesky,
    root: Panel,
}

dispatched! {
    /// Finds the posterior that the `sites` of some orders give, and then updates those.
    ///
    /// Returns how far that moved any marginal, as about twice the Kullback-Leibler divergence.
    pub fn sweep(
        posterior: &mut Posterior,
        model: &Model,
        orders: Range<usize>,
        sites: &mut [Sites],
        step: f64,
    ) -> f64 {
        let first = model.orders.spans.across(&orders).start;
        posterior.factors.clear(model.rank);
        posterior.evidence = 0.0;
        for order in orders {
            let span = model.orders.spans.of(order);
            let own = &mut sites[span.start - first..span.end - first];
            posterior.factors.push(model, order, own);
            if model.wants_evidence {
                posterior.evidence += model.orders.weights[order] * posterior.factors.log_volume();
            }
        }
        posterior.condition(model);
        posterior.gather_own(model, sites, first);
        posterior.update(model, sites, first, step)
    }
}

impl Posterior {
    /// Multiplies the tastes' standard normal prior by the sites.
    #[inline(always)]
    fn condition(&mut self, model: &Model) {
        let (Factors { list, rows, .. }, rank) = (&self.factors, model.rank);
        self.pull.clear();
        self.pull.resize(rank, 0.0);
        self.couplings.fill(list.len(), rank, |_, _| ());
        for (at, factor) in list.iter().enumerate() {
            let (site, copies) = (factor.site, model.orders.weights[factor.order]);
            let (row, slope) = (rows.row(at), site.slope_at(factor.given.mean));
            add(self.couplings.row_mut(at), row, copies * site.precision);
            add(&mut self.pull, row, copies * slope);
        }
        self.information.cross_product(&self.couplings, rows);
        self.cholesky.factor(rank, |at, row| {
            row.copy_from_slice(&self.information.row(at)[at..]);
            row[0] += 1.0;
        });
        self.root.fill(rank, rank, |at, row| row[at] = 1.0);
        self.cholesky.whiten(&mut self.root);
        self.covariance.cross_product(&self.root, &self.root);
        self.mean.clear();
        self.mean
            .extend(self.covariance.rows().map(|row| dot(row, &self.pull)));
        self.couplings.product(rows, &self.covariance);

        self.marginals.clear();
        for (at, Factor { given, .. }) in list.iter().enumerate() {
            self.marginals.push(Normal {
                mean: given.mean + dot(rows.row(at), &self.mean),
                variance: given.variance + dot(rows.row(at), self.couplings.row(at)),
            });
        }
        if model.wants_evidence {
            self.evidence += (dot(&self.mean, &self.pull) - self.cholesky.log_determinant()) / 2.0;
        }
    }

    /// Multiplies the prior of each own effect by the messages from its item's entries.
    #[inline(always)]
    fn gather_own(&mut self, model: &Model, sites: &[Sites], first: usize) {
        let prior = Site {
            precision: model.own_variance.recip(),
            pull: 0.0,
        };
        let met = self
            .factors
            .list
            .iter()
            .filter_map(|factor| Some((factor, model.item_of(factor)?)));
        self.own.resize(model.item_count, prior);
        met.clone().for_each(|(_, item)| self.own[item] = prior);
        for (factor, item) in met.clone() {
            let message = Site::read(sites[factor.entry - first][2]);
            let copies = model.orders.weights[factor.order];
            self.own[item].precision += copies * message.precision;
            self.own[item].pull += copies * message.pull;
        }
        if model.wants_evidence {
            let mut items: Vec<usize> = met.map(|(_, item)| item).collect();
            items.sort_unstable();
            items.dedup();
            for Site { precision, pull } in items.into_iter().map(|item| self.own[item]) {
                self.evidence +=
                    (pull * pull / precision - (precision / prior.precision).ln()) / 2.0;
            }
        }
    }

    /// Moves each site a `step` toward the one that matches its tilted distribution's moments.
    #[inline(always)]
    fn update(&mut self, model: &Model, sites: &mut [Sites], first: usize, step: f64) -> f64 {
        let mut farthest = 0.0_f64;
        for (factor, &marginal) in self.factors.list.iter().zip(&self.marginals) {
            let [of_entry, of_gap, message] = &mut sites[factor.entry - first];
            let (cavity, sign) = (factor.site.cavity(marginal), model.signs[factor.order]);
            let (cells, noise) = match factor.kind {
                Kind::Gap => (of_gap, 0.0),
                _ => (of_entry, model.noises[factor.order]),
            };
            let own = (model.item_of(factor))
                .map(|item| Site::read(*message).cavity(self.own[item].normalised()));
            let observed = Normal {
                mean: cavity.mean - sign * own.unwrap_or_default().mean,
                variance: cavity.variance + own.unwrap_or_default().variance + noise,
            };
            let Tilt {
                evidence,
                slope,
                curvature,
            } = match factor.kind {
                Kind::Placed => Tilt::at_zero(observed),
                _ => Tilt::above_zero(observed),
            };
            Site::matching(cavity, slope, curvature).write(cells, step);
            let moved = cavity.mean + cavity.variance * slope - marginal.mean;
            // By symmetry a lone draw moves no mean, and only narrows.
            let matched = cavity.variance * (1.0 - cavity.variance * curvature);
            let narrowed = 1.0 - matched / marginal.variance;
            farthest = farthest.max(moved * moved / marginal.variance + narrowed * narrowed / 2.0);

            if model.wants_evidence {
                let mut share = evidence.ln() + factor.site.log_at(factor.given.mean);
                share -= factor.site.log_mean(cavity);
                share -= own.map_or(0.0, |own| Site::read(*message).log_mean(own));
                self.evidence += model.orders.weights[factor.order] * share;
            }
            if let Some(own) = own {
                Site::matching(own, -sign * slope, curvature).write(message, step);
            }
        }
        farthest
    }
}
