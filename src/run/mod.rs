//! Starting, scheduling and continuing runs.

pub mod cluster;
pub mod demo;
pub mod descriptions;
pub mod doctor;
mod job;
mod progress;
mod reopen;
pub mod replay;
mod rig;
mod setup;

pub use job::Job;
pub use reopen::{Changes, regrade, reopen};
pub use rig::{Cast, Rig};
pub use setup::{DIRECT_PROMPT, Plan, Setup, check_priced, new_grading, seat_jury};
