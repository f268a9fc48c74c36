//! What every kernel runs on: threads, memory and vector code.

pub mod job;
pub mod memory;
pub mod vector;
