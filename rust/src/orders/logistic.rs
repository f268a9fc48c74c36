//! The logistic function and its logarithm, free of branches and calls so that loops vectorise.
//!
//! Both are good to a few units in the last place, and neither overflows.
//!
//! On one AVX-512 core, BT's fit takes twice as long with std's `exp` and `ln_1p`, and at least 1.5
//! times with the `wide` crate. That draws level only if compiled for one processor, which a wheel
//! can't be.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

/// The odds of the less likely outcome, e to the power of -|z|.
///
/// Finding these in a loop of their own keeps both loops short enough for the processor to overlap
/// their iterations, which about halves the time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Odds(f64);

impl Odds {
    /// For the log odds `z`, or `-z`.
    #[inline(always)]
    pub fn of(z: f64) -> Self {
        Self(exp_of_minus(z.abs()))
    }
}

/// 1 / (1 + e⁻ᶻ).
#[inline(always)]
pub fn logistic(z: f64, odds: Odds) -> f64 {
    (if z < 0.0 { odds.0 } else { 1.0 }) / (1.0 + odds.0)
}

/// The logarithm of [`logistic`].
#[inline(always)]
pub fn log_logistic(z: f64, odds: Odds) -> f64 {
    (if z < 0.0 { z } else { 0.0 }) - ln_1p(odds.0)
}

/// e⁻ˣ for x ≥ 0, as 2ᵏ eʳ with |r| ≤ ln(2) / 2. It stops at e⁻⁷⁰⁰, short of the subnormals.
#[inline(always)]
fn exp_of_minus(x: f64) -> f64 {
    // Adding this leaves the nearest integer in the low bits.
    const ROUND: f64 = (3_u64 << 51) as f64;
    // ln(2) in two parts, the first so short that its product with k is exact.
    const HIGH: f64 = f64::from_bits(LN_2.to_bits() >> 32 << 32);
    const LOW: f64 = (LN_2 - HIGH) + 2.319_046_813_846_299_6e-17;
    const SERIES: [f64; 13] = {
        let (mut terms, mut k) = ([1.0; 13], 1);
        while k < 13 {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let x = if x < 700.0 { -x } else { -700.0 };
    let rounded = x * LOG2_E + ROUND;
    let k = rounded - ROUND;
    let power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    polynomial(&SERIES, x - k * HIGH - k * LOW) * power
}

/// ln(1 + x) for x in 0..=1, as 2 atanh(s), after halving 1 + x if that brings it nearer to 1.
#[inline(always)]
fn ln_1p(x: f64) -> f64 {
    let halved = if x > SQRT_2 - 1.0 { 1.0 } else { 0.0 };
    twice_atanh((x - halved) / (x + 2.0 + halved)) + halved * LN_2
}

/// The logarithm of a positive number that is not subnormal.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    let (mantissa, exponent) = split(x);
    twice_atanh((mantissa - 1.0) / (mantissa + 1.0)) + exponent * LN_2
}

/// m and e such that x is m 2ᵉ, with m from √½ up to √2.
#[inline(always)]
pub fn split(x: f64) -> (f64, f64) {
    const LEAST: u64 = (SQRT_2 / 2.0).to_bits();
    // A whole number in the low bits of this is added to it.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    let bits = x.to_bits().wrapping_add(1_f64.to_bits() - LEAST);
    let exponent = f64::from_bits(WHOLE.to_bits() | bits >> 52) - (WHOLE + 1023.0);
    (f64::from_bits(LEAST + bits % (1 << 52)), exponent)
}

/// ln((1 + s) / (1 - s)), for |s| up to 0.172.
#[inline(always)]
fn twice_atanh(s: f64) -> f64 {
    let series: [f64; 10] = std::array::from_fn(|k| 2.0 / (2 * k + 1) as f64);
    s * polynomial(&series, s * s)
}

/// Horner's rule in x⁴, as four short chains that the processor runs side by side.
#[inline(always)]
fn polynomial<const N: usize>(terms: &[f64; N], x: f64) -> f64 {
    let square = x * x;
    let chain = |first: usize| {
        let mut at = first + (N - 1 - first) / 4 * 4;
        let mut sum = terms[at];
        while at >= 4 {
            at -= 4;
            sum = sum * (square * square) + terms[at];
        }
        sum
    };
    (chain(0) + x * chain(1)) + square * (chain(2) + x * chain(3))
}
