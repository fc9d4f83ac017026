//! Runs a turn's calls side by side, with the results that running them in order would give.

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::Mutex;

use super::context::{Borrowed, Context, Workspace};
use super::{Output, SUBMIT, Tool, arguments, submit_final_result};
use crate::base::chat::{Reply, ToolCall, ToolSpec};
use crate::base::error::{Fault, InputError, ToolError, bad_input, mistake};
use crate::base::meter::{Timing, lock};
use crate::base::text::clip;
use crate::store::{CallResult, EventKind};

pub const TIMED_OUT: &str = "Error: the time limit was reached";

pub struct Toolbox {
    pub specs: Vec<ToolSpec>,
    tools: Vec<Arc<dyn Tool>>,
}

impl Toolbox {
    /// The tools that `specs` name, described as they say.
    pub fn new(specs: Vec<ToolSpec>, available: &[Arc<dyn Tool>]) -> Result<Self, InputError> {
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
        Ok(Self { specs, tools })
    }

    /// Runs those of a turn's calls that have no result yet. Each may work for `time_ms`.
    pub async fn run_turn(
        &self,
        workspace: &Workspace,
        turn: u32,
        time_ms: f64,
    ) -> Result<(), Fault> {
        let Some(state) = workspace.journal.read(|state| state.turn(turn).cloned()) else {
            return Ok(());
        };
        let calls = &state.reply.calls;
        let submits = |call: &ToolCall| {
            call.name == SUBMIT
                && self
                    .prepare(call)
                    .is_ok_and(|(_, it)| submit_final_result::answer(it).is_ok())
        };
        let last = calls
            .iter()
            .position(submits)
            .map_or(calls.len(), |index| index + 1);
        let storing = (0..last).filter(|index| calls[*index].name == "parse_html_page");
        let storing: Vec<_> = storing
            .map(|index| (index, Arc::new(Mutex::new(()))))
            .collect();
        let unfinished = (0..last)
            .filter(|index| state.calls[*index].result.is_none())
            .map(|index| {
                let (earlier, rest) =
                    storing.split_at(storing.partition_point(|(other, _)| *other < index));
                let running = rest
                    .first()
                    .filter(|(own, _)| *own == index)
                    .and_then(|(_, own)| own.try_lock().ok());
                async move {
                    let meter = workspace.journal.meter(turn, Some(index));
                    let done = self
                        .run_call(
                            &calls[index],
                            Context {
                                workspace,
                                turn,
                                call: index,
                                meter,
                                earlier,
                                time: Default::default(),
                            },
                            time_ms,
                        )
                        .await;
                    drop(running);
                    done
                }
            });
        // A fault in one call does not cancel the others, whose model replies are already being paid for.
        futures::future::join_all(unfinished.collect::<Vec<_>>())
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
        let turn = workspace.journal.record_at(
            |latest| latest + 1,
            EventKind::Reply {
                parent: None,
                reply: Reply::calling(vec![call]),
                ms,
                wait_ms: 0.0,
            },
        )?;
        self.run_turn(workspace, turn, f64::INFINITY).await?;
        Ok(workspace
            .journal
            .read(|state| state.turn(turn)?.calls.first()?.result.clone())
            .unwrap_or_default())
    }

    async fn run_call(
        &self,
        call: &ToolCall,
        context: Context<'_>,
        time_ms: f64,
    ) -> Result<(), Fault> {
        let (journal, turn, index) = (&context.workspace.journal, context.turn, context.call);
        journal.record(
            turn,
            EventKind::ToolCall {
                call: index,
                name: call.name.clone(),
            },
        )?;
        let work = async {
            let (tool, arguments) = self.prepare(call)?;
            tool.call(arguments, &context).await
        };
        let (output, is_error) = tokio::select! {
            biased;
            result = work => match result {
                Ok(output) => (output, false),
                Err(ToolError::Mistake(reason)) => (Output::from(format!("Error: {reason}")), true),
                Err(ToolError::Fault(fault)) => return Err(fault),
            },
            () = context.meter.worked(time_ms) => (Output::from(TIMED_OUT.to_owned()), true),
        };
        let (
            Timing { ms, wait_ms },
            Borrowed {
                after_ms,
                reused_ms,
            },
        ) = (context.meter.timing(), *lock(&context.time));
        let Output {
            text,
            stored,
            answer,
        } = output;
        let result = CallResult {
            text,
            is_error,
            ms: ms + reused_ms,
            wait_ms: (wait_ms - after_ms).max(0.0),
            after_ms,
            stored,
            answer,
        };
        journal.record(
            turn,
            EventKind::ToolResult {
                call: index,
                result,
            },
        )
    }

    fn prepare(&self, call: &ToolCall) -> Result<(&dyn Tool, Value), ToolError> {
        let Some(at) = self.specs.iter().position(|spec| spec.name == call.name) else {
            let names: Vec<&str> = self.specs.iter().map(|spec| spec.name.as_str()).collect();
            mistake!(
                "there is no tool called \"{}\". The tools are: {}",
                clip(&call.name, 60),
                names.join(", ")
            );
        };
        let arguments = call.parsed_arguments().map_err(ToolError::Mistake)?;
        Ok((
            &*self.tools[at],
            arguments::conform(arguments, &self.specs[at].parameters, "the arguments")?,
        ))
    }
}
