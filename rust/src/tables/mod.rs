//! Encoded attributes, and the trees that split them, for orders and matrices alike.

pub mod centring;
pub mod forest;
pub mod trees;
