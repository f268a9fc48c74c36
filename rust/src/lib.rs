//! The loops behind the `precede` Python package.
//!
//! Python owns labels, validation messages and policy. This crate sees only arrays, a batch at
//! a time, and only `bindings` knows that Python exists.

pub mod arrange;
pub mod correlation;
pub mod error;
pub mod gaps;
pub mod job;
pub mod likelihood;
pub mod logistic;
pub mod orders;
pub mod pairs;
pub mod preference;
pub mod preflib;
pub mod ranking;
pub mod search;
pub mod sparse;
pub mod vector;

#[cfg(feature = "python")]
mod bindings;
