//! Figures that were read: where, and whether rightly.

pub mod cell;
mod columns;
pub mod neighbours;
pub mod quote;
pub mod rows;
pub mod search;
mod series;
