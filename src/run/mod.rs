//! Starting, scheduling and continuing runs.

pub mod cluster;
pub mod demo;
pub mod descriptions;
pub mod doctor;
mod job;
mod judging;
mod progress;
mod reopen;
pub mod replay;
mod services;
mod setup;

pub use job::Job;
pub use progress::{Counts, Problem, Progress};
pub use reopen::{Changes, regrade, reopen};
pub use services::{PlayerFactory, Services};
pub use setup::{DIRECT_PROMPT, Plan, Setup, check_priced, choose_judges, new_grading};
