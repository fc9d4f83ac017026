//! Tickmark runs finance-research questions against LLM agents, records every step and grades the answers with a jury.
//!
//! Build an [`Evaluation`] from a [`QuestionSet`], add a [`Model`] or a [`Tool`] of your own if you wish, and run it
//! to get a [`Report`]. `examples/own_tool.rs` does all of that in a page.

mod agent;
mod base;
mod benchmarks;
mod cli;
mod data;
mod grading;
mod questions;
mod report;
mod run;
mod store;

pub use agent::model::{Model, Request};
pub use agent::tools::{Context, Output, Tool, ToolProperties};
/// For implementing [`Model`] and [`Tool`].
pub use async_trait::async_trait;
pub use base::chat::{Message, Reply, Stop, ToolCall, ToolResult, ToolSpec, Usage};
pub use base::error::{Fault, FaultKind, InputError, ToolError};
pub use benchmarks::Evaluation;
pub use cli::command_line;
pub use grading::Status;
pub use grading::scoreboard::{EpisodeReport, Estimate, ModelReport, Report};
pub use grading::transcript::{Trajectory, Turn};
pub use questions::{Check, CheckKind, Question, QuestionSet};

/// A document's bytes (HTML, PDF, text, an SEC submission, CSV or JSON) as the Markdown that an agent is given.
pub fn read_document(bytes: &[u8]) -> Result<String, InputError> {
    data::document::read(bytes, data::document::Origin::default())
        .map(|reading| reading.text)
        .map_err(|error| InputError::new(error.to_string()))
}
