//! Has a model group the jury's reasons for the losses that nothing else explains.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Cause, Loss};
use crate::agent::model::{Caller, Purpose, Request};
use crate::base::chat::{Message, Spend};
use crate::base::text::{clip, fill, squeeze, without_thinking};
use crate::grading::jury::{ask_once, json_objects};

/// Failures in one request. Later requests are told the names that earlier ones gave.
const BATCH: usize = 60;
const LONGEST_TEXT: usize = 400;
const LONGEST_NAME: usize = 48;

#[derive(Deserialize)]
struct Prompts {
    system: String,
    request: String,
}

#[derive(Deserialize)]
struct Grouping {
    groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    name: String,
    /// By their numbers in the request, from 1.
    failures: Vec<usize>,
}

/// Adds what it costs to `spend`. A loss that the judge leaves out, or does not come to because a
/// request failed, stays unexplained.
pub async fn group_reasons(
    losses: &mut [Loss],
    judge: &Caller,
    spend: &mut Spend,
) -> Result<(), String> {
    let mut open: Vec<&mut Loss> = losses
        .iter_mut()
        .filter(|loss| loss.cause == Cause::Unexplained && loss.check.is_some())
        .collect();
    let mut names = BTreeSet::new();
    for batch in open.chunks_mut(BATCH) {
        for group in ask(judge, batch, &names, spend).await?.groups {
            let name = clip(&squeeze(&group.name.to_lowercase()), LONGEST_NAME).into_owned();
            if name.is_empty() {
                continue;
            }
            for (number, loss) in (1..).zip(batch.iter_mut()) {
                if group.failures.contains(&number) && loss.cause == Cause::Unexplained {
                    loss.cause = Cause::Grouped(name.clone());
                    names.insert(name.clone());
                }
            }
        }
    }
    Ok(())
}

async fn ask(
    judge: &Caller,
    batch: &[&mut Loss],
    names: &BTreeSet<String>,
    spend: &mut Spend,
) -> Result<Grouping, String> {
    let prompts: Prompts = toml::from_str(include_str!("../../../rubrics/grouping.toml"))
        .expect("a valid prompt file");
    let lines: Vec<String> = (1..).zip(batch).map(|(at, loss)| line(at, loss)).collect();
    let messages = [Message::User(fill(&prompts.request, |name| match name {
        "names" => Some(json!(names).to_string().into()),
        "failures" => Some(lines.join("\n").into()),
        _ => None,
    }))];
    let schema = schema();
    let request = Request {
        system: &prompts.system,
        schema: Some(&schema),
        ..Request::new(Purpose::Grouping, &messages)
    };
    let reply = ask_once(judge, &request, spend).await;
    let text = reply.map_err(|fault| fault.message)?.text;
    let mut objects = json_objects(without_thinking(&text)).into_iter().rev();
    let grouping = objects.find_map(|object| serde_json::from_value(object.value).ok());
    grouping.ok_or_else(|| format!("its reply held no groups: {}", clip(&text, LONGEST_TEXT)))
}

fn line(number: usize, loss: &Loss) -> String {
    json!({
        "number": number,
        "check": loss.check.as_deref().map(|check| clip(check, LONGEST_TEXT)),
        "reason": clip(&loss.evidence, LONGEST_TEXT),
    })
    .to_string()
}

fn schema() -> Value {
    let group = json!({
        "type": "object",
        "properties": {
            "name": {"type": "string"},
            "failures": {"type": "array", "items": {"type": "integer"}},
        },
        "required": ["name", "failures"],
        "additionalProperties": false,
    });
    json!({
        "type": "object",
        "properties": {"groups": {"type": "array", "items": group}},
        "required": ["groups"],
        "additionalProperties": false,
    })
}
