//! The run folder, which is a run's only state.

mod agent;
mod bodies;
mod derived;
mod differences;
mod events;
mod evidence;
pub mod files;
mod forked;
mod gradings;
mod growth;
mod home;
mod journal;
mod json;
mod lines;
mod origin;
mod overrules;
mod requests;
mod reviews;
mod rollouts;
mod run_folder;
mod settings;
mod stale_prices;
mod summary;
mod ties;
mod trajectory;
mod variant;
mod vote_log;

use serde::{Deserialize, Serialize};

pub(crate) use crate::base::config::Retrieval;
pub use agent::{Agent, AgentKind};
pub use bodies::Bodies;
pub use derived::Derived;
pub use differences::differences;
pub use events::{CallResult, Event, EventKind, Limit, Outcome, Start, Stored, Supplied};
pub use evidence::Evidence;
pub use gradings::{Grading, Item, JudgePrompts, NewGrading, Verdict, Vote, VoteRecord, Votes};
pub use growth::Growth;
pub use journal::{Journal, Sink};
pub use json::write_json;
pub use origin::Origin;
pub use overrules::Overrule;
pub use reviews::{Draw, Drawn, Label};
pub use rollouts::RolloutLog;
pub use run_folder::RunFolder;
pub use settings::{
    Extension, Manifest, Operation, Prompts, QuestionFiles, ServerTool, Settings, Task,
};
pub use stale_prices::StalePrice;
pub use summary::Summary;
pub use ties::answer_hash;
pub use trajectory::{Call, Trajectory, Turn};
pub use variant::{Conditions, Variant};
pub use vote_log::{Stage, VoteLog};

/// One agent on one question in one trial. The first two are positions in the run's lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EpisodeId {
    pub agent: usize,
    pub question: usize,
    /// From 1.
    pub trial: u32,
}
