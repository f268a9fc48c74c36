//! Example orders: their pair counts, preferences and likelihoods.

pub mod arrange;
pub mod connectivity;
mod dataset;
pub mod likelihood;
mod logistic;
pub mod mixed;
pub mod pairs;
pub mod places;
pub mod preference;
pub mod rows;
pub mod sparse;

pub use dataset::{MOST_ENTRIES, Order, Orders, Slices, Spans, any_set, check_codes};
