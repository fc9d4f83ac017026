//! An episode that is a series of separate prompts. Run again over its journal, it asks only for what is missing.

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
        episode
            .begin(String::new(), &episode.question.question, false)
            .map(|()| Self { episode, asked: 0 })
    }

    pub async fn ask(
        &mut self,
        model: &Caller,
        prompt: String,
        schema: Option<&Value>,
    ) -> Result<Reply, Fault> {
        let (journal, before) = (&self.episode.journal, self.asked);
        self.asked += 1;
        if let Some(reply) = journal.read(|state| Some(state.turns.get(before)?.reply.clone())) {
            return Ok(reply);
        }
        if !journal.read(|state| {
            (before == 0 && state.start.user == prompt)
                || state
                    .notices
                    .last()
                    .is_some_and(|(after, _)| *after == before)
        }) {
            journal.note(EventKind::Notice {
                text: prompt.clone(),
            })?;
        }
        let messages = [Message::User(prompt)];
        self.episode
            .ask(
                model,
                &Request {
                    schema,
                    ..self.episode.request(&messages)
                },
                f64::INFINITY,
            )
            .await
    }
}
