//! Tickmark runs finance-research questions against LLM agents, records every step and grades the answers with a jury.
//!
//! Build an [`Evaluation`] from a [`QuestionSet`], add a [`Model`] or a [`Tool`] of your own if you wish, and run it
//! to get a [`Report`]. `examples/own_tool.rs` does all of that in a page.

mod agent;
mod analysis;
mod blob;
mod chat;
mod cli;
mod cluster;
mod config;
mod document;
mod env;
mod error;
mod figures;
mod finben;
mod formats;
mod jury;
mod mcp;
mod meter;
mod model;
mod net;
mod questions;
mod records;
mod replay;
mod report;
mod run;
mod sources;
mod stats;
mod store;
#[cfg(test)]
mod testing;
mod text;
mod tools;

pub use analysis::Status;
pub use analysis::scoreboard::{EpisodeReport, Estimate, ModelReport, Report};
/// For implementing [`Model`] and [`Tool`].
pub use async_trait::async_trait;
pub use chat::{Message, Reply, Stop, ToolCall, ToolResult, ToolSpec, Usage};
pub use cli::command_line;
pub use error::{Fault, FaultKind, InputError, ToolError};
pub use model::{Model, Request};
pub use questions::{Check, CheckKind, Question, QuestionSet};
pub use run::Evaluation;
pub use tools::{Context, Output, Tool};

/// A document's bytes (HTML, PDF, text, an SEC submission, CSV or JSON) as the Markdown that an agent is given.
pub fn read_document(bytes: &[u8]) -> Result<String, InputError> {
    document::read(bytes, document::Origin::default())
        .map(|reading| reading.text)
        .map_err(|error| InputError::new(error.to_string()))
}
