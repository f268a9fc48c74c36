//! Parsers for the files that no library reads quickly.

pub mod preflib;
