//! What a tool result shows, in a form that the audit can use without reading the model's text.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Evidence {
    /// An address that was opened, as the agent wrote it.
    Address { url: String },
    /// A document that was fetched. The agent sees only the passages that it retrieves.
    Document {
        url: String,
        date: Option<NaiveDate>,
        /// The body that holds its text.
        body: String,
    },
    /// Part of a document, shown word for word.
    Passage { url: String, text: String },
    /// Text that was shown whole, such as a search result.
    Text { url: String, text: String },
    /// A result of a user's own tool, laid out as Markdown. It may leave its units unsaid.
    Data { url: String, text: String },
    /// A table that was shown whole.
    Rows {
        url: String,
        title: String,
        header: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    Calculation {
        expression: String,
        /// As it was shown.
        result: String,
        value: f64,
    },
    /// What a model said about a document. It tells what the agent learned, but is no source.
    Report { text: String },
}
