//! Tickmark runs finance-research questions against LLM agents, records every step and grades the
//! answers with a jury.
//!
//! Build an [`Evaluation`] from a [`QuestionSet`], add a [`Model`] or a [`Tool`] of your own if you
//! wish, and run it to get a [`Report`]. This one needs no network and no key:
//!
//! ```
//! use serde_json::json;
//! use tickmark::{Evaluation, Fault, Model, Question, QuestionSet, Reply, Request, ToolCall};
//!
//! struct Guesser;
//!
//! #[tickmark::async_trait]
//! impl Model for Guesser {
//!     async fn complete(&self, _: &Request<'_>) -> Result<Reply, Fault> {
//!         let answer = json!({"final_result": "Revenue was $391.0 billion."});
//!         Ok(Reply::calling(vec![ToolCall::new("1", "submit_final_result", answer)]))
//!     }
//! }
//!
//! #[tokio::main]
//! async fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
//!     let question = Question::new("What was Apple's 2024 revenue?").with_answer("$391 billion");
//!     let folder = tempfile::tempdir()?;
//!     let report = Evaluation::new(QuestionSet::new("apple", [question])?)
//!         .register("guesser", Guesser)
//!         .model("guesser")
//!         .judge("builtin/numeric")
//!         .run(folder.path().join("run"))
//!         .await?;
//!
//!     let guesser = &report.models[0];
//!     assert_eq!(guesser.partial_credit.mean, Some(1.0));
//!     assert_eq!(guesser.episodes[0].answer.as_deref(), Some("Revenue was $391.0 billion."));
//!     Ok(())
//! }
//! ```
//!
//! [`QuestionSet::read`] reads a set from a file, and `examples/own_tool.rs` adds a tool.

#![deny(missing_docs)]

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
pub use grading::review::correction::Corrected;
pub use grading::scoreboard::{EpisodeReport, Estimate, ModelReport, Report};
pub use grading::transcript::{Trajectory, Turn};
pub use questions::{Check, CheckKind, Question, QuestionSet};

/// A document's bytes (HTML, PDF, text, an SEC submission, CSV or JSON) as the Markdown that an
/// agent is given.
pub fn read_document(bytes: &[u8]) -> Result<String, InputError> {
    data::document::read(bytes, data::document::Origin::default())
        .map(|reading| reading.text)
        .map_err(|error| InputError::new(error.to_string()))
}
