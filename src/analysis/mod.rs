//! Everything that is worked out from a run folder: scores, tool mix, latency, the jury's health, comparisons and the audit.

pub mod audit;
pub mod compare;
pub mod health;
mod results;
pub mod scoreboard;

pub use results::{Judged, Results, Scored, Status};
