//! Figures that were read: where, and whether rightly.

pub mod cell;
pub mod neighbours;
pub mod quote;
pub mod rows;
pub mod search;
