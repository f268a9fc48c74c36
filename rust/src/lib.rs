//! The loops behind the `precede` Python package.
//!
//! Python owns labels, validation messages and policy. This crate sees only arrays, a batch at
//! a time, and only `bindings` knows that Python exists.

pub mod error;
pub mod job;
pub mod search;
pub mod vector;

#[cfg(feature = "python")]
mod bindings;
