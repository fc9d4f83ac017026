//! What a question is asked after: earlier turns, and a context.

use serde::{Deserialize, Serialize};

use super::Question;

/// A prompt, and the reply that it got.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub prompt: String,
    pub reply: String,
}

/// A conversation that ends in `prompt`, for a reader that takes one text.
pub fn as_one_text(history: &[Exchange], prompt: &str) -> String {
    if history.is_empty() {
        return prompt.to_owned();
    }
    let mut text = String::new();
    for Exchange { prompt, reply } in history {
        text += &format!("User:\n{prompt}\n\nAssistant:\n{reply}\n\n");
    }
    format!("{text}User, in the turn to be answered:\n{prompt}")
}

impl Question {
    /// The agent's message: the context, then the question.
    pub(crate) fn prompt(&self) -> String {
        match &self.context {
            Some(context) => format!("{context}\n\n{}", self.question),
            None => self.question.clone(),
        }
    }
}
