//! What every kernel runs on: threads and vector code.

pub mod job;
pub mod vector;
