//! What a run asks of a model: a tool call and its result over two turns, and a verdict.

use std::collections::BTreeMap;

use super::{Finding, PROXY_FIX};
use crate::agent::model::{Caller, Purpose, Request, prices};
use crate::agent::tools::{Toolbox, Workspace};
use crate::base::chat::{Message, Reply, Stop, ToolCall, ToolResult};
use crate::base::config::ModelSettings;
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::Meter;
use crate::base::text::clip;
use crate::grading::jury::{self, Case};
use crate::questions::Check;
use crate::run::services::Services;
use crate::store::{Agent, StalePrice, Vote};

/// The one tool that is run, since it reaches nothing outside.
const CALCULATOR: &str = "calculator";
const SYSTEM: &str = "You answer questions about company finances, using your tools.";
const QUESTION: &str = "Sales rose from 45107 to 48213. Call the calculator tool to work out the \
                        rise, and then submit it as your final result.";
const LONGEST_QUOTE: usize = 100;
const TOOLS_FIX: &str = "An agent needs a model that calls tools, on a server that parses the calls \
                         (vLLM: --enable-auto-tool-choice and --tool-call-parser; llama.cpp: \
                         --jinja). Check a model that only judges with --judge";
const VERDICT_FIX: &str = "Check its settings under [judges], or choose another judge";

/// Why a model cannot take a role.
enum Failure {
    /// No request to it can succeed, so no more are made.
    Unreachable(String),
    /// It may still take the other role.
    Unfit(String),
}

impl Failure {
    /// `fix` is for a request that the server will not take.
    fn of(fault: &Fault, request: &str, fix: &str) -> Self {
        let cause = fault.cause();
        match fault.kind {
            FaultKind::Transient => Self::Unreachable(format!(
                "{request} failed: {cause}. Check that the server is up, and its _BASE_URL \
                 variable. {PROXY_FIX}"
            )),
            FaultKind::Throttled => Self::Unreachable(format!(
                "{cause}. A run would wait. If it lasts, lower concurrency or \
                 requests_per_minute under [providers] in tickmark.toml"
            )),
            FaultKind::Overflow => Self::Unfit(format!(
                "{request} does not fit: {cause}. Give the server a larger context, or lower \
                 max_tokens"
            )),
            FaultKind::Rejected => Self::Unfit(format!("{request} was refused: {cause}. {fix}")),
            // These name their own fix. A model without tools is among them, and may yet judge.
            FaultKind::NoSuchModel => Self::Unfit(cause.to_owned()),
            _ => Self::Unreachable(cause.to_owned()),
        }
    }
}

/// Tries `name` as a judge and, with a `toolbox`, as an agent too.
pub async fn check(services: &Services, name: &str, toolbox: Option<&Toolbox>) -> Finding {
    Finding::of(name, check_roles(services, name, toolbox).await)
}

async fn check_roles(
    services: &Services,
    name: &str,
    toolbox: Option<&Toolbox>,
) -> Result<String, String> {
    let config = &services.config;
    let price = prices::price(name, config, &services.net.env).map_err(|error| error.0)?;
    let with_settings = |table: &BTreeMap<String, ModelSettings>| Agent {
        name: name.to_owned(),
        settings: table.get(name).cloned().unwrap_or_default(),
        price,
        ..Agent::default()
    };
    let judge = with_settings(&config.judges);
    let meter = Meter::start();
    let mut results = Vec::new();
    if let Some(toolbox) = toolbox {
        let caller = services.caller(&with_settings(&config.models));
        results.push(use_tool(&*caller.map_err(|error| error.0)?, toolbox).await);
    }
    if !matches!(results.last(), Some(Err(Failure::Unreachable(_)))) {
        results.push(give_verdict(services, &judge).await);
    }

    let mut done = Vec::new();
    let mut failures = Vec::new();
    for result in results {
        match result {
            Ok(what) => done.push(what),
            Err(Failure::Unreachable(cause) | Failure::Unfit(cause)) => failures.push(cause),
        }
    }
    failures.dedup();
    if !failures.is_empty() {
        failures.extend(done.iter().map(|what| format!("otherwise it {what}")));
        return Err(failures.join("; "));
    }
    let seconds = meter.timing().ms / 1e3;
    let mut detail = vec![format!(
        "answered in {seconds:.1} s: {}",
        done.join(" and ")
    )];
    detail.extend(price_note(&judge));
    Ok(detail.join("; "))
}

fn price_note(model: &Agent) -> Option<String> {
    if model.price.is_none() && !prices::states_own_cost(&model.name) {
        return Some(
            "its cost is unknown, so give it [prices] or price_as in tickmark.toml".into(),
        );
    }
    let stale = StalePrice::among([(model, chrono::Utc::now())]).pop()?;
    Some(format!(
        "its price was last checked on {}, so give a current one under [prices] in tickmark.toml",
        stale.checked
    ))
}

/// Offers the tools of a run, and sends back the results of the model's calls.
async fn use_tool(caller: &Caller, toolbox: &Toolbox) -> Result<String, Failure> {
    let mut messages = vec![Message::User(QUESTION.to_owned())];
    let fix = format!("Check its settings under [models]. {TOOLS_FIX}");
    let reply = take_turn(caller, toolbox, &messages)
        .await
        .map_err(|fault| Failure::of(&fault, "a request with tools", &fix))?;
    check_finished(&reply, "models")?;
    if reply.calls.is_empty() {
        let said = clip(&reply.text, LONGEST_QUOTE);
        let cause = format!("it made no tool call, but said \"{said}\". {TOOLS_FIX}");
        return Err(Failure::Unfit(cause));
    }
    let mut results = Vec::new();
    for call in &reply.calls {
        results.push(run_call(toolbox, call).await?);
    }
    messages.extend([Message::Assistant(reply), Message::Results(results)]);
    let fix = "The server must take back its own call and reasoning, so check its chat template, \
               or the protocol under [providers]";
    let reply = take_turn(caller, toolbox, &messages)
        .await
        .map_err(|fault| Failure::of(&fault, "the second turn, with the tool's result,", fix))?;
    check_finished(&reply, "models")?;
    Ok("used a tool".to_owned())
}

async fn take_turn(
    caller: &Caller,
    toolbox: &Toolbox,
    messages: &[Message],
) -> Result<Reply, Fault> {
    let request = Request {
        system: SYSTEM,
        tools: &toolbox.specs,
        ..Request::new(Purpose::Probe, messages)
    };
    caller.ask(&request, &Meter::start()).await
}

async fn run_call(toolbox: &Toolbox, call: &ToolCall) -> Result<ToolResult, Failure> {
    if let Err(cause) = call.parsed_arguments() {
        let cause = format!("its tool call cannot be read: {cause}. {TOOLS_FIX}");
        return Err(Failure::Unfit(cause));
    }
    let mut result = ToolResult {
        id: call.id.clone(),
        name: call.name.clone(),
        text: format!("only {CALCULATOR} can be used for this question"),
        is_error: true,
    };
    if call.name == CALCULATOR {
        let unrecorded = |fault: Fault| Failure::Unfit(fault.message);
        let workspace = Workspace::scratch(None, None).map_err(unrecorded)?;
        let running = toolbox.run_alone(&workspace, CALCULATOR, call.arguments.clone(), 0.0);
        let output = running.await.map_err(unrecorded)?;
        result.text = output.text;
        result.is_error = output.is_error;
    }
    Ok(result)
}

/// `table` is where the configuration holds the settings of this role.
fn check_finished(reply: &Reply, table: &str) -> Result<(), Failure> {
    let cause = match reply.stop {
        Stop::Finished => return Ok(()),
        Stop::CutOff => format!("its reply was cut off. Raise max_tokens under [{table}]"),
        Stop::Refused => "it declined a harmless request. Check the content filter".to_owned(),
    };
    Err(Failure::Unfit(cause))
}

/// Asks for a verdict under its schema, and failing that, in each way that a jury would.
async fn give_verdict(services: &Services, judge: &Agent) -> Result<String, Failure> {
    let case = Case {
        question: "What were the company's sales in 2024?",
        answer: "Sales were $48,213 million in 2024.",
        check: &Check::new("Gives sales of $48,213 million"),
        steps: None,
    };
    let prompt = jury::render(&jury::shipped_prompts(), case);
    let schema = jury::schema(case.check);
    let messages = [Message::User(prompt.request)];
    let request = Request {
        system: &prompt.system,
        schema: Some(&schema),
        ..Request::new(Purpose::Probe, &messages)
    };
    let caller = services
        .judge_caller(judge)
        .map_err(|error| Failure::Unfit(error.0))?;
    let failure = |fault: &Fault| Failure::of(fault, "a request for a verdict", VERDICT_FIX);
    match &caller.ask(&request, &Meter::start()).await {
        Ok(reply) if jury::read_verdict(&reply.text, case).is_some() => {
            Ok("gave a structured verdict".to_owned())
        }
        Ok(reply) => {
            check_finished(reply, "judges")?;
            vote_in_plain_text(services, judge, case, "ignores the schema").await
        }
        Err(fault) if fault.kind == FaultKind::Rejected => {
            let lack = format!("refuses the schema: {}", fault.cause());
            vote_in_plain_text(services, judge, case, &lack).await
        }
        // Some servers crash on a schema, which only a request without one tells from an outage.
        Err(fault) if fault.kind == FaultKind::Transient => {
            let lack = format!("failed on the schema: {}", fault.cause());
            let voted = vote_in_plain_text(services, judge, case, &lack).await;
            voted.map_err(|_| failure(fault))
        }
        Err(fault) => Err(failure(fault)),
    }
}

/// Votes as a jury's seat does, which asks again and does without a schema. `lack` says why.
async fn vote_in_plain_text(
    services: &Services,
    judge: &Agent,
    case: Case<'_>,
    lack: &str,
) -> Result<String, Failure> {
    let jury = services
        .jury(std::slice::from_ref(judge), &jury::shipped_prompts())
        .map_err(|error| Failure::Unfit(error.0))?;
    let cause = match jury.vote(0, case).await {
        Ok((verdict, _)) if verdict.vote != Vote::Error => {
            return Ok(format!(
                "gave a verdict in plain text, which will do (the server {lack})"
            ));
        }
        Ok((verdict, _)) => verdict.reason,
        Err(fault) => fault.message,
    };
    Err(Failure::Unfit(format!(
        "it cannot judge: {cause}. {VERDICT_FIX}"
    )))
}
