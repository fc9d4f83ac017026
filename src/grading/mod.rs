//! The jury, and all that is worked out from a run folder: scores, latency, comparisons and the
//! audit.

pub mod audit;
pub mod compare;
mod conditions;
pub mod failures;
pub mod health;
pub mod jury;
mod nearby;
mod results;
pub mod review;
mod rulings;
pub mod scoreboard;
pub mod set_check;
pub mod spending;
pub mod standings;
mod status;
pub mod suspects;
pub mod transcript;
pub mod trend;
mod typo;

pub use results::{Judged, Results, Scored};
pub use status::Status;
