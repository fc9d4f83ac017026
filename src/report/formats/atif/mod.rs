//! The Agent Trajectory Interchange Format. It allows no unknown keys, so all that is ours goes
//! under `extra`.

mod reader;
mod writer;

pub use reader::{continuation, join, read, subagent_logs};
pub use writer::write;
