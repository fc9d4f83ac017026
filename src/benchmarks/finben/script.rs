//! An episode that is a series of separate prompts. Run again over its journal, it asks only for
//! what is missing.

use serde_json::Value;

use crate::agent::Episode;
use crate::agent::model::{Caller, Request};
use crate::base::chat::{Message, Reply};
use crate::base::error::Fault;
use crate::store::EventKind;

pub struct Script<'a> {
    episode: &'a Episode,
    asked: usize,
}

impl<'a> Script<'a> {
    pub fn begin(episode: &'a Episode) -> Result<Self, Fault> {
        episode.begin(String::new(), &episode.question.question, false)?;
        Ok(Self { episode, asked: 0 })
    }

    pub async fn ask(
        &mut self,
        model: &Caller,
        prompt: String,
        schema: Option<&Value>,
    ) -> Result<Reply, Fault> {
        let turn = self.asked;
        self.asked += 1;
        if let Some(reply) = self.recorded_reply(turn) {
            return Ok(reply);
        }
        if !self.is_prompt_recorded(turn, &prompt) {
            let text = prompt.clone();
            self.episode.journal.note(EventKind::Notice { text })?;
        }
        let messages = [Message::User(prompt)];
        let request = Request {
            schema,
            ..self.episode.request(&messages)
        };
        self.episode.ask(model, &request, f64::INFINITY).await
    }

    fn recorded_reply(&self, turn: usize) -> Option<Reply> {
        let state = self.episode.journal.state();
        Some(state.turns.get(turn)?.reply.clone())
    }

    /// As the episode's opening message, or as a notice from an attempt that got no reply.
    fn is_prompt_recorded(&self, turn: usize, prompt: &str) -> bool {
        let state = self.episode.journal.state();
        (turn == 0 && state.start.user == prompt)
            || state
                .notices
                .last()
                .is_some_and(|(after, _)| *after == turn)
    }
}
