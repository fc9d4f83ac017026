//! Figures that were worked out, with the calculator or without it.

pub mod commentary;
mod cost;
pub mod derive;
pub mod equation;
mod formula;
pub mod inputs;
pub mod near;
pub mod operand;
mod possible;
mod subtotal;
pub mod worked;
