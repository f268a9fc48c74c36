//! Passes over the data for the likelihoods of orders, as functions of one score per item.

pub mod bradley_terry;
pub mod matches;
pub mod plackett_luce;

use crate::runtime::vector;

/// The negative log likelihood at some scores, with its first and second derivative in each.
#[derive(Debug)]
pub struct Pass {
    /// The negative log likelihood. It is infinite where the scores are too far apart to tell.
    pub loss: f64,
    /// The gradient and the diagonal of the Hessian, alternating, to share cache lines.
    pub slopes: Vec<f64>,
}

impl Pass {
    fn new(size: usize) -> Self {
        Self {
            loss: 0.0,
            slopes: vec![0.0; 2 * size],
        }
    }

    #[inline(always)]
    fn add(&mut self, item: usize, gradient: f64, curvature: f64) {
        let slopes = &mut self.slopes.as_chunks_mut::<2>().0[item];
        slopes[0] += gradient;
        slopes[1] += curvature;
    }

    fn total(parts: Vec<Self>, size: usize) -> Self {
        let loss = parts.iter().map(|part| part.loss).sum();
        let mut slopes = vector::total(parts.into_iter().map(|part| part.slopes));
        slopes.resize(2 * size, 0.0);
        Self { loss, slopes }
    }
}

/// How many pieces are worth a [`Pass`] each, when there are `steps` to take.
fn piece_count(steps: usize, size: usize) -> usize {
    (steps / (size + 8192)).min(16)
}
