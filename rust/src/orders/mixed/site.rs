//! The scalar algebra of expectation propagation: sites, cavities and tilted moments.
//!
//! Rasmussen and Williams, "Gaussian Processes for Machine Learning" (2006), section 3.6.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

/// The least share of a marginal's precision that a site has. It keeps a threshold's distribution
/// proper, however sure its order is.
const LEAST_SHARE: f64 = 1e-8;
/// The same for a cavity, which is nearly flat where the other sites are that weak.
const LEAST_REST: f64 = 1e-14;
/// Beyond this many standard deviations a normal density underflows.
const FARTHEST: f64 = 30.0;

/// A normal distribution.
#[derive(Clone, Copy, Debug, Default)]
pub struct Normal {
    pub mean: f64,
    pub variance: f64,
}

/// The factor exp(`pull` x - `precision` x² / 2), which stands in for one of the likelihood.
///
/// These are its natural parameters: `pull` is the precision times the mean.
#[derive(Clone, Copy, Debug, Default)]
pub struct Site {
    pub precision: f64,
    pub pull: f64,
}

/// The mean Z of a factor under a normal distribution, and how log Z changes with that one's mean.
#[derive(Clone, Copy, Debug)]
pub struct Tilt {
    pub evidence: f64,
    pub slope: f64,
    pub curvature: f64,
}

impl Tilt {
    /// Of observing that x is 0.
    #[inline(always)]
    pub fn at_zero(x: Normal) -> Self {
        let (_, scale, density) = standardised(x);
        Self {
            evidence: density * scale,
            slope: -x.mean * scale * scale,
            curvature: scale * scale,
        }
    }

    /// Of observing that x is positive.
    #[inline(always)]
    pub fn above_zero(x: Normal) -> Self {
        let (z, scale, density) = standardised(x);
        let evidence = libm::erfc(-z * FRAC_1_SQRT_2) / 2.0;
        let hazard = density / evidence;
        Self {
            evidence,
            slope: hazard * scale,
            curvature: hazard * (hazard + z) * scale * scale,
        }
    }
}

/// The mean in standard deviations, the inverse of one of those, and the standard density there.
#[inline(always)]
fn standardised(x: Normal) -> (f64, f64, f64) {
    let scale = x.variance.sqrt().recip();
    let z = (x.mean * scale).clamp(-FARTHEST, FARTHEST);
    (z, scale, (-z * z / 2.0).exp() / TAU.sqrt())
}

impl Site {
    /// The site that gives the cavity the mean and variance of the tilted distribution.
    #[inline(always)]
    pub fn matching(cavity: Normal, slope: f64, curvature: f64) -> Self {
        let share = (curvature * cavity.variance).clamp(LEAST_SHARE, 1.0 - LEAST_REST);
        let precision = share / ((1.0 - share) * cavity.variance);
        let pull = slope + precision * (cavity.mean + cavity.variance * slope);
        Self { precision, pull }
    }

    /// A marginal without this site.
    #[inline(always)]
    pub fn cavity(self, marginal: Normal) -> Normal {
        let widening = (1.0 - self.precision * marginal.variance)
            .max(LEAST_REST)
            .recip();
        Normal {
            mean: (marginal.mean - self.pull * marginal.variance) * widening,
            variance: marginal.variance * widening,
        }
    }

    /// The normal distribution that is proportional to this factor.
    #[inline(always)]
    pub fn normalised(self) -> Normal {
        let variance = self.precision.recip();
        Normal {
            mean: self.pull * variance,
            variance,
        }
    }

    /// The log of the factor at x.
    #[inline(always)]
    pub fn log_at(self, x: f64) -> f64 {
        (self.pull - self.precision * x / 2.0) * x
    }

    /// The derivative of that log.
    #[inline(always)]
    pub fn slope_at(self, x: f64) -> f64 {
        self.pull - self.precision * x
    }

    /// The log of the factor's mean under a distribution.
    pub fn log_mean(self, x: Normal) -> f64 {
        let (slope, narrowing) = (self.slope_at(x.mean), 1.0 + self.precision * x.variance);
        self.log_at(x.mean) + (slope * slope * x.variance / narrowing - narrowing.ln()) / 2.0
    }

    /// The site that two cells hold.
    #[inline(always)]
    pub fn read([precision, pull]: [f64; 2]) -> Self {
        Self { precision, pull }
    }

    /// Moves two cells a `step` of the way to this site.
    #[inline(always)]
    pub fn write(self, cells: &mut [f64; 2], step: f64) {
        cells[0] += step * (self.precision - cells[0]);
        cells[1] += step * (self.pull - cells[1]);
    }
}
