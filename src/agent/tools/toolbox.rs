//! Runs a turn's calls side by side, with the results that running them in order would give.

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::Mutex;

use super::arguments;
use super::context::{Context, EarlierCall, ToolSettings};
use super::tool::{Output, Tool, ToolProperties};
use super::workspace::Workspace;
use crate::agent::time_limit::TimeLimit;
use crate::base::chat::{Reply, ToolCall, ToolSpec};
use crate::base::error::{Fault, InputError, ToolError, bad_input, mistake};
use crate::base::meter::lock;
use crate::base::text::clip;
use crate::store::{CallResult, EventKind};

pub struct Toolbox {
    pub specs: Vec<ToolSpec>,
    /// One for each spec.
    tools: Vec<Arc<dyn Tool>>,
    settings: ToolSettings,
}

impl Toolbox {
    /// The tools that `specs` name, described as they say. Of two with one name, the later is used.
    pub fn new(
        specs: Vec<ToolSpec>,
        available: &[Arc<dyn Tool>],
        settings: ToolSettings,
    ) -> Result<Self, InputError> {
        let mut tools = Vec::new();
        for spec in &specs {
            match available.iter().rfind(|tool| tool.spec().name == spec.name) {
                Some(tool) => tools.push(tool.clone()),
                None => bad_input!(
                    "the run uses the tool \"{}\", which a program added. Go on with that program",
                    spec.name
                ),
            }
        }
        Ok(Self {
            specs,
            tools,
            settings,
        })
    }

    /// What the tool of this name declares. A name that no tool has gets the default.
    pub fn properties(&self, name: &str) -> ToolProperties {
        self.position(name)
            .map(|index| self.tools[index].properties())
            .unwrap_or_default()
    }

    /// Runs those of a turn's calls that have no result yet. Each may work for `time_ms`.
    pub async fn run_turn(
        &self,
        workspace: &Workspace,
        turn: u32,
        time_ms: f64,
    ) -> Result<(), Fault> {
        let Some(state) = workspace.journal.state().turn(turn).cloned() else {
            return Ok(());
        };
        let limit = TimeLimit::new(&workspace.journal, time_ms);
        let mut earlier = Vec::new();
        let mut running = Vec::new();
        for (index, call) in self.up_to_answer(&state.reply.calls).iter().enumerate() {
            let follows = earlier.clone();
            let mut guard = None;
            if self.properties(&call.name).changes_state {
                let running = Arc::new(Mutex::new(()));
                guard = running.clone().try_lock_owned().ok();
                earlier.push(EarlierCall { index, running });
            }
            if state.calls[index].result.is_none() {
                running.push(async move {
                    let _held_until_recorded = guard;
                    let context = Context {
                        workspace,
                        turn,
                        call: index,
                        tool_name: &call.name,
                        schema: self
                            .position(&call.name)
                            .map(|at| &self.specs[at].parameters),
                        settings: &self.settings,
                        meter: workspace.journal.meter(turn, Some(index)),
                        earlier: follows,
                        unmetered: Default::default(),
                    };
                    self.run_call(call, context, limit).await
                });
            }
        }
        // A fault in one call does not cancel the others, whose model replies are already being paid for.
        futures::future::join_all(running)
            .await
            .into_iter()
            .collect()
    }

    /// Records and runs a call that no reply of ours made, as a turn of its own. `ms` is how long its maker thought.
    pub async fn run_alone(
        &self,
        workspace: &Workspace,
        name: &str,
        arguments: String,
        ms: f64,
    ) -> Result<CallResult, Fault> {
        let call = ToolCall {
            id: format!("call-{:08x}", fastrand::u32(..)),
            name: name.to_owned(),
            arguments,
        };
        let reply = EventKind::Reply {
            parent: None,
            reply: Reply::calling(vec![call]),
            ms,
            wait_ms: 0.0,
        };
        let turn = workspace.journal.record_at(|latest| latest + 1, reply)?;
        self.run_turn(workspace, turn, f64::INFINITY).await?;
        let state = workspace.journal.state();
        let result = state
            .turn(turn)
            .and_then(|turn| turn.calls.first()?.result.clone());
        Ok(result.unwrap_or_default())
    }

    /// The calls as far as the first that submits an answer. Later ones are never run.
    fn up_to_answer<'a>(&self, calls: &'a [ToolCall]) -> &'a [ToolCall] {
        let submits = |call: &ToolCall| {
            self.prepare(call)
                .is_ok_and(|(tool, arguments)| tool.properties().answer_in(&arguments).is_some())
        };
        match calls.iter().position(submits) {
            Some(index) => &calls[..=index],
            None => calls,
        }
    }

    async fn run_call(
        &self,
        call: &ToolCall,
        context: Context<'_>,
        limit: TimeLimit,
    ) -> Result<(), Fault> {
        let journal = &context.workspace.journal;
        journal.record(
            context.turn,
            EventKind::ToolCall {
                call: context.call,
                name: call.name.clone(),
            },
        )?;
        let output = tokio::select! {
            biased;
            result = self.call_tool(call, &context) => match result {
                Ok(output) => output,
                Err(ToolError::Mistake(reason)) => Output::error(&reason),
                Err(ToolError::Fault(fault)) => return Err(fault),
            },
            reached = limit.reached(&context.meter) => {
                reached?;
                Output::error("the time limit was reached")
            }
        };
        let timing = context.meter.timing();
        let unmetered = *lock(&context.unmetered);
        let result = CallResult {
            text: output.text,
            is_error: output.is_error,
            ms: timing.ms + unmetered.reused_ms,
            wait_ms: (timing.wait_ms - unmetered.after_ms).max(0.0),
            after_ms: unmetered.after_ms,
            stored: output.stored,
            answer: output.answer,
            evidence: output.evidence,
        };
        journal.record(
            context.turn,
            EventKind::ToolResult {
                call: context.call,
                result,
            },
        )
    }

    async fn call_tool(&self, call: &ToolCall, context: &Context<'_>) -> Result<Output, ToolError> {
        let (tool, arguments) = self.prepare(call)?;
        let properties = tool.properties();
        if properties.waits_for_earlier_calls {
            context.wait_for_earlier_calls().await?;
        }
        let answer = properties.answer_in(&arguments).map(str::to_owned);
        let called = tool.call(arguments, context);
        // The built-in sources say whom they wait for. A program's own tool cannot.
        let mut output = if properties.needs_outside_world && properties.source.is_none() {
            context.meter.pulse.awaiting(&call.name, called).await?
        } else {
            called.await?
        };
        if answer.is_some() && !output.is_error {
            output.answer = answer;
        }
        Ok(output)
    }

    /// The tool that a call names, and its arguments with the types that the tool's schema gives them.
    fn prepare(&self, call: &ToolCall) -> Result<(&dyn Tool, Value), ToolError> {
        let Some(index) = self.position(&call.name) else {
            let names: Vec<&str> = self.specs.iter().map(|spec| spec.name.as_str()).collect();
            mistake!(
                "there is no tool called \"{}\". The tools are: {}",
                clip(&call.name, 60),
                names.join(", ")
            );
        };
        let arguments = call.parsed_arguments().map_err(ToolError::Mistake)?;
        let arguments =
            arguments::conform(arguments, &self.specs[index].parameters, "the arguments")?;
        Ok((&*self.tools[index], arguments))
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.specs.iter().position(|spec| spec.name == name)
    }
}
