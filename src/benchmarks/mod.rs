//! One folder for each benchmark.

mod evaluation;
pub mod finben;
pub mod reasoning;
pub mod sets;

pub use evaluation::Evaluation;
