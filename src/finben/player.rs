//! Rows as questions, and a model answering them. A dialogue is one episode, so that its turns go in order.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::datasets::{self, Dataset, Scorer};
use super::rows::Row;
use super::script::Script;
use crate::agent::{Episode, Player};
use crate::error::{Fault, FaultKind, InputError};
use crate::model::Caller;
use crate::questions::Question;
use crate::run::Rig;
use crate::store::{Agent, Limit, Outcome};
use crate::text::pattern;

/// Output tokens for a label or a figure, and for tagging or summarising a whole text. Both leave room to reason.
const LIMITS: [u32; 2] = [2_048, 8_192];

/// A question's `data`.
#[derive(Serialize, Deserialize)]
pub struct Item {
    pub dataset: String,
    /// Solved rows that go before each prompt.
    examples: String,
    pub rows: Vec<Row>,
}

impl Item {
    pub fn of(question: &Question) -> Result<Self, InputError> {
        Self::deserialize(&question.data).map_err(|error| {
            InputError(format!("the rows of \"{}\" are damaged ({error}). Restore questions.json", question.id))
        })
    }

    /// The replies in an episode's answer: a dialogue's are a JSON list.
    pub fn replies(&self, answer: &str) -> Vec<String> {
        if self.rows.len() == 1 { vec![answer.to_owned()] } else { serde_json::from_str(answer).unwrap_or_default() }
    }
}

/// The first `limit` rows, each after `shots` examples drawn by `seed`: from the other rows where there are enough.
pub fn questions(dataset: &Dataset, mut rows: Vec<Row>, limit: usize, shots: usize, seed: u64) -> Vec<Question> {
    let mut first_seen = HashMap::new();
    for (index, row) in rows.iter().enumerate() {
        first_seen.entry(row.dialogue.clone()).or_insert(index);
    }
    rows.sort_by_key(|row| (first_seen[&row.dialogue], row.turn));
    let (asked, spare) = rows.split_at(limit.min(rows.len()));
    let drawn =
        |rows| crate::stats::sample(<[Row]>::iter(rows).filter(|row| row.turn == 0).collect(), shots * 20, seed);
    let (pool, mut ids) = ([drawn(spare), drawn(asked)].concat(), HashSet::new());
    let question = |(index, rows): (usize, &[Row])| {
        let is_other = |example: &&&Row| {
            example.cluster() != rows[0].cluster() && (example.text.is_empty() || example.text != rows[0].text)
        };
        let examples: String = pool
            .iter()
            .filter(is_other)
            .take(shots)
            .map(|example| format!("{} {}\n\n", example.query.trim_end(), example.answer))
            .collect();
        let id = format!("{}/{}", dataset.name, rows[0].id);
        Question {
            id: if ids.insert(id.clone()) { id } else { format!("{id}#{index}") },
            question: format!("{examples}{}", rows[0].query),
            category: Some(dataset.title.clone()),
            data: json!(Item { dataset: dataset.name.clone(), examples, rows: rows.to_vec() }),
            ..Question::default()
        }
    };
    asked
        .chunk_by(|one, next| one.dialogue.is_some() && one.dialogue == next.dialogue)
        .enumerate()
        .map(question)
        .collect()
}

pub struct Answerer {
    /// The model under each of `LIMITS`.
    callers: [Arc<Caller>; 2],
}

impl Answerer {
    pub fn new(rig: &Rig, agent: &Agent) -> Result<Self, InputError> {
        let thinks_at_length = agent.settings.reasoning_effort.is_some() || agent.settings.thinking_budget.is_some();
        let [short, long] = LIMITS.map(|limit| {
            let mut agent = agent.clone();
            agent.settings.max_tokens = agent.settings.max_tokens.or((!thinks_at_length).then_some(limit));
            rig.caller(&agent)
        });
        Ok(Self { callers: [short?, long?] })
    }
}

#[async_trait]
impl Player for Answerer {
    fn check(&self) -> Result<(), Fault> {
        self.callers.iter().try_for_each(|caller| caller.check())
    }

    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault> {
        let mut script = Script::begin(episode)?;
        let item = Item::of(&episode.question).map_err(|error| Fault::rejected(error.0))?;
        let is_long = datasets::find(&item.dataset)
            .is_ok_and(|it| matches!(it.scorer, Scorer::Tokens | Scorer::Extractive | Scorer::Abstractive));
        let mut replies: Vec<String> = Vec::new();
        for row in &item.rows {
            let earlier = |found: &regex::Captures| {
                let place =
                    item.rows.iter().position(|it| it.turn.to_string() == found[1]).filter(|_| row.dialogue.is_some());
                place
                    .and_then(|place| replies.get(place))
                    .map_or_else(|| found[0].to_owned(), |reply| reply.trim().to_owned())
            };
            let prompt =
                format!("{}{}", item.examples, pattern!(r"\{answer([0-9]+)\}").replace_all(&row.query, earlier));
            match script.ask(&self.callers[usize::from(is_long)], prompt, None).await {
                Err(fault) if fault.kind == FaultKind::Overflow && replies.is_empty() => {
                    return Ok(Outcome::limit(Limit::Context, "the prompt does not fit the model's context"));
                }
                Err(fault) if fault.kind == FaultKind::Overflow => break,
                reply => replies.push(reply?.text),
            }
        }
        Ok(Outcome::Answered {
            answer: if item.rows.len() == 1 { replies.concat() } else { json!(replies).to_string() },
        })
    }
}
