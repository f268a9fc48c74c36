//! Parsers for the files that no library reads quickly, and the grouping of a table's rows.

pub mod batch;
pub mod columns;
pub mod delimited;
pub mod groups;
pub mod numbers;
pub mod preflib;
