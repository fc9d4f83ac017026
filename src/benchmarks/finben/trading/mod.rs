//! FinBen's trading task: a FinMem-style agent, day by day, against Buy and Hold.

mod actions;
mod agent;
mod episode;
pub mod market;
mod memory;
mod performance;

use serde::{Deserialize, Serialize};

pub use agent::Trader;
pub use episode::own_result;
pub use performance::{Average, FixedStrategy, METRIC_NAMES, Performance, Strategy};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Options {
    /// The model that ranks memories; without one, shared words do.
    pub embeddings: Option<String>,
    /// Of the memories' first importance.
    pub seed: u64,
    /// From each layer, each day.
    pub memories: usize,
}
