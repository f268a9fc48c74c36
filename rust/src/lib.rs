//! The loops behind the `precede` Python package, under the names of its subjects.
//!
//! Python owns labels, validation messages and policy. This crate sees only arrays, a batch at
//! a time, and only `bindings` knows that Python exists.

pub mod correlation;
pub mod error;
pub mod matrix;
pub mod orders;
pub mod runtime;
pub mod search;
pub mod tables;

#[cfg(feature = "python")]
mod bindings;
