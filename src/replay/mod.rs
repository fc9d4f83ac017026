//! Recorded models and tools: other implementations of the two seams, under the same loop.

pub mod demo;
pub mod diverge;
mod recorded;

pub use recorded::Recording;
