//! A run's own model replies and tool results, matched by turn and call index.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde_json::Value;

use crate::agent::model::{Model, Purpose, Request};
use crate::agent::tools::{Context, Output, Tool, ToolProperties};
use crate::base::chat::{Reply, ToolSpec};
use crate::base::error::{Fault, FaultKind, ToolError};
use crate::base::meter::{blocking, lock};
use crate::store::{EpisodeId, Limit, Outcome, RunFolder, Trajectory};

/// Where a request stands in a run.
#[derive(PartialEq, Eq, Hash)]
struct Position {
    episode: EpisodeId,
    turn: u32,
    /// The call that asks, where it is a tool that does.
    call: Option<usize>,
}

pub struct Recording {
    pub run: RunFolder,
    open: quick_cache::sync::Cache<EpisodeId, Arc<Trajectory>>,
    /// How often each request has been made, since those that overflowed were made again.
    asked: Mutex<HashMap<Position, usize>>,
}

impl Recording {
    pub fn new(run: RunFolder) -> Arc<Self> {
        Arc::new(Self {
            run,
            open: quick_cache::sync::Cache::new(256),
            asked: Mutex::default(),
        })
    }

    pub fn model(self: &Arc<Self>, name: &str, tools_are_live: bool) -> Arc<dyn Model> {
        Arc::new(RecordedModel {
            recording: self.clone(),
            name: name.to_owned(),
            tools_are_live,
        })
    }

    /// `real` is the tool itself, where this program has it.
    pub fn tool(self: &Arc<Self>, spec: ToolSpec, real: Option<Arc<dyn Tool>>) -> Arc<dyn Tool> {
        Arc::new(RecordedTool {
            recording: self.clone(),
            real,
            spec,
        })
    }

    /// Whether the episode's time was used up by the end of `turn`.
    fn ran_out_of_time(&self, recorded: &Trajectory, turn: u32) -> bool {
        let manifest = &self.run.manifest;
        let mut agents = manifest.agents.iter();
        let agent = agents.find(|agent| agent.name == recorded.start.model);
        let variant = agent.and_then(|agent| agent.variant.as_ref());
        let own_limit = variant.map(|variant| variant.conditions.max_time);
        let limit_ms = own_limit.unwrap_or(manifest.settings.max_time) * 1e3;
        turn == recorded.latest_turn() && recorded.worked_ms() >= limit_ms
    }

    fn episode_id(&self, model: &str, question: &str, trial: u32) -> Result<EpisodeId, Fault> {
        let agents = &self.run.manifest.agents;
        let questions = &self.run.set.questions;
        let agent = agents.iter().position(|agent| agent.name == model);
        let question = questions.iter().position(|asked| asked.id == question);
        match (agent, question) {
            (Some(agent), Some(question)) => Ok(EpisodeId {
                agent,
                question,
                trial,
            }),
            _ => Err(Fault::rejected("the episode was not recorded")),
        }
    }

    fn trajectory(&self, id: EpisodeId) -> Result<Arc<Trajectory>, Fault> {
        self.open
            .get_or_insert_with(&id, || self.run.trajectory(id).map(Arc::new))
            .map_err(|error| Fault::rejected(error.0))
    }

    /// Counts a request, and says how often it had been made before.
    fn count_request(&self, position: Position) -> usize {
        let mut asked = lock(&self.asked);
        let count = asked.entry(position).or_default();
        *count += 1;
        *count - 1
    }
}

fn overflow() -> Fault {
    Fault::new(FaultKind::Overflow, "the context overflowed")
}

/// What stopped the recorded episode at the point where its recording ends.
fn ending(recorded: &Trajectory) -> Fault {
    match &recorded.outcome {
        Some(Outcome::Limit {
            reason: Limit::Time,
            ..
        }) => Fault::new(FaultKind::OutOfTime, "the time limit ran out"),
        Some(Outcome::Limit {
            reason: Limit::Context,
            ..
        }) => overflow(),
        Some(Outcome::Error { message }) => Fault::rejected(message),
        Some(_) => Fault::rejected("the recording has no reply for this turn"),
        None => Fault::new(FaultKind::Stopped, "the recording ends here"),
    }
}

struct RecordedModel {
    recording: Arc<Recording>,
    name: String,
    tools_are_live: bool,
}

#[async_trait]
impl Model for RecordedModel {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let Purpose::Episode {
            question,
            trial,
            turn,
            call,
        } = request.purpose
        else {
            return Err(Fault::rejected("a recording only plays episodes"));
        };
        let episode = self.recording.episode_id(&self.name, question, trial)?;
        let recorded = self.recording.trajectory(episode)?;
        let earlier = self.recording.count_request(Position {
            episode,
            turn,
            call,
        });
        match call {
            None => reply_to_agent(&recorded, turn, earlier),
            Some(call) => self.reply_to_tool(&recorded, turn, call, earlier),
        }
    }
}

/// Overflows once for each cut that was recorded before the turn, and then replies.
fn reply_to_agent(recorded: &Trajectory, turn: u32, earlier: usize) -> Result<Reply, Fault> {
    let cuts = recorded.cuts.iter();
    if earlier < cuts.filter(|cut| cut.after + 1 == turn as usize).count() {
        return Err(overflow());
    }
    match recorded.turn(turn) {
        Some(turn) => Ok(turn.reply.clone()),
        None => Err(ending(recorded)),
    }
}

impl RecordedModel {
    /// Overflows for each larger prompt that the tool tried first, and then replies.
    fn reply_to_tool(
        &self,
        recorded: &Trajectory,
        turn: u32,
        call: usize,
        earlier: usize,
    ) -> Result<Reply, Fault> {
        let Some(call) = recorded.turn(turn).and_then(|turn| turn.calls.get(call)) else {
            return Err(ending(recorded));
        };
        let sizes_tried: HashSet<&str> = call.asks.iter().map(|ask| ask.digest.as_str()).collect();
        match call.asks.iter().find_map(|ask| ask.reply.clone()) {
            Some((reply, _)) if self.tools_are_live || earlier + 1 >= sizes_tried.len() => {
                Ok(reply)
            }
            None if call.result.is_none() => Err(ending(recorded)),
            None if call.asks.is_empty() => Ok(Reply::saying(
                "(The recording has no reply to this prompt.)",
            )),
            _ => Err(overflow()),
        }
    }
}

struct RecordedTool {
    recording: Arc<Recording>,
    spec: ToolSpec,
    real: Option<Arc<dyn Tool>>,
}

#[async_trait]
impl Tool for RecordedTool {
    fn spec(&self) -> ToolSpec {
        self.spec.clone()
    }

    fn properties(&self) -> ToolProperties {
        self.real
            .as_ref()
            .map(|real| real.properties())
            .unwrap_or_default()
    }

    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError> {
        let journal = &context.workspace.journal;
        let start = journal.state().start.clone();
        let id = self
            .recording
            .episode_id(&start.model, &start.question, start.trial)?;
        let recorded = self.recording.trajectory(id)?;
        let call = recorded
            .turn(context.turn)
            .and_then(|turn| turn.calls.get(context.call))
            .ok_or_else(|| ending(&recorded))?;
        let result = call.result.clone().ok_or_else(|| ending(&recorded))?;

        // A replay has no clock, so a call that the time limit cut short cannot be run to the
        // same end.
        let timed_out = result.is_error && self.recording.ran_out_of_time(&recorded, context.turn);
        // Today's tool may accept what the one that the run describes refused.
        let was_refused = result.is_error && call.asks.is_empty();
        if let Some(real) = &self.real
            && !real.properties().needs_outside_world
            && !timed_out
            && (!was_refused || real.spec() == self.spec)
        {
            return real.call(arguments, context).await;
        }
        if let Some(stored) = &result.stored {
            for name in [stored.text.clone(), stored.bytes.clone()] {
                let bodies = self.recording.run.bodies();
                let body = blocking(move || bodies.get(&name)).await?;
                journal.sink.put(body.into()).await?;
            }
        }
        Ok(Output {
            text: result.text,
            evidence: result.evidence,
            stored: result.stored,
            answer: result.answer,
            is_error: result.is_error,
        })
    }
}
