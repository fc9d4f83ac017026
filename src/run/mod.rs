//! Starting, scheduling and continuing runs. Nothing here knows which benchmark it runs, or prints.

pub mod cluster;
pub mod demo;
pub mod descriptions;
pub mod doctor;
pub mod estimate;
mod extend;
mod extra_keys;
mod fork;
mod job;
mod judges;
mod judging;
mod offered_tools;
mod outside_agents;
mod plan;
mod progress;
mod question_files;
mod reopen;
pub mod replay;
mod rules;
mod selection;
mod services;
mod setup;
mod tool_servers;
mod twins;
mod variants;

pub use extend::{Extending, ExtensionPlan};
pub use fork::Forking;
pub use job::{Job, JobEnd, Participants};
pub use judges::{check_priced, choose_judges, choose_judges_for, new_grading};
pub use plan::Plan;
pub use progress::{Counts, Problem, Progress};
pub use reopen::{Changes, Regrading, next_grading, regrade, reopen, stored_services};
pub use rules::Rules;
pub use selection::{Selection, keep_failed};
pub use services::{Additions, Services};
pub use setup::Setup;
