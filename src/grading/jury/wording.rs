//! The words that a grading's judges are given: those that ship, or the user's own.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::base::error::InputError;
use crate::base::text::decode::{parse_toml, read_text};
use crate::base::text::{pattern, placeholders};
use crate::questions::{Check, Question};
use crate::store::JudgePrompts;

const PLACEHOLDERS: [&str; 8] = [
    "question",
    "answer",
    "criteria",
    "kind",
    "tolerance",
    "reply",
    "code",
    "trajectory",
];

pub fn shipped_prompts() -> JudgePrompts {
    toml::from_str(include_str!("../../../rubrics/judge.toml")).expect("a valid prompt file")
}

#[derive(Deserialize)]
struct Additions {
    penalty: String,
    markers: String,
    trajectory: String,
}

fn additions() -> Additions {
    toml::from_str(include_str!("../../../rubrics/judge-additions.toml"))
        .expect("a valid prompt file")
}

/// What a user has chosen for the judges. `None` leaves the choice to the defaults.
#[derive(Debug, Clone, Default)]
pub struct JudgeOptions {
    pub prompts: Option<JudgePrompts>,
    /// Whether they see the agent's steps. By default they do only if the prompt or the questions
    /// call for it.
    pub see_trajectory: Option<bool>,
}

impl JudgeOptions {
    /// These, with the choices of an earlier grading where they make none.
    pub fn or_those_of(self, earlier: &JudgePrompts) -> Self {
        let saw = !earlier.trajectory.is_empty();
        let is_newly_asked_for = self.prompts.as_ref().is_some_and(has_place_for_steps);
        Self {
            see_trajectory: self.see_trajectory.or(Some(saw || is_newly_asked_for)),
            prompts: self
                .prompts
                .or_else(|| earlier.is_own.then(|| earlier.clone())),
        }
    }

    /// The prompts of a grading. It gets no addition that it would not use, so that its fingerprint
    /// changes only with what its judges read.
    pub fn prompts_for(&self, questions: &[Question]) -> JudgePrompts {
        let mut prompts = self.prompts.clone().unwrap_or_else(shipped_prompts);
        let mut checks = questions.iter().flat_map(|question| &question.checks);
        if prompts.penalty.is_empty() && checks.any(Check::is_penalty) {
            prompts.penalty = additions().penalty;
        }
        let is_asked_for = has_place_for_steps(&prompts)
            || questions.iter().any(|question| question.is_judged_on_steps);
        prompts.trajectory = if self.see_trajectory.unwrap_or(is_asked_for) {
            additions().trajectory
        } else {
            String::new()
        };
        prompts
    }
}

fn has_place_for_steps(prompts: &JudgePrompts) -> bool {
    placeholders(&prompts.request).contains(&"trajectory")
}

/// The shipped prompts, with the parts that a user's file replaces.
pub fn read_prompts(path: &Path) -> Result<JudgePrompts, InputError> {
    let text = read_text(path)?;
    let extension = path.extension().unwrap_or_default();
    let prompts = if extension.eq_ignore_ascii_case("toml") {
        with_parts(parse_toml(path, &text)?).and_then(completed)
    } else {
        own_prompts(&text)
    };
    prompts.map_err(|cause| InputError::in_file(path, cause))
}

/// A text with placeholders is the whole of what a judge reads. One without is its instructions.
pub fn own_prompts(text: &str) -> Result<JudgePrompts, String> {
    let text = text.trim();
    if text.is_empty() {
        return Err("the judges' prompt is empty. Write it, or leave it out".into());
    }
    let mut prompts = shipped_prompts();
    if !placeholders(text).is_empty() {
        prompts.system.clear();
        prompts.numbers.clear();
        prompts.request = text.to_owned();
    } else if let Some(found) = pattern!(r"\{(question|answer|criteria)\}").find(text) {
        let name = found.as_str();
        return Err(format!("{name} would not be filled in. Write {{{name}}}"));
    } else {
        prompts.system = format!("{text}\n\n{}", additions().markers);
    }
    completed(prompts)
}

/// The shipped prompts, with `parts` in place of those of the same names.
fn with_parts(parts: Map<String, Value>) -> Result<JudgePrompts, String> {
    let mut all = json!(shipped_prompts());
    all["penalty"] = json!("");
    replace(&mut all, parts)?;
    serde_json::from_value(all).map_err(|error| error.to_string())
}

fn replace(table: &mut Value, parts: Map<String, Value>) -> Result<(), String> {
    for (name, part) in parts {
        match (table.get_mut(&name), part) {
            (Some(known @ Value::String(_)), text @ Value::String(_)) => *known = text,
            (Some(known @ Value::Object(_)), Value::Object(inner)) => replace(known, inner)?,
            (Some(Value::Object(_)), _) => return Err(format!("`{name}` must be a table")),
            (Some(_), _) => return Err(format!("`{name}` must be text. Put it in quotes")),
            (None, _) => {
                let names = table.as_object().into_iter().flat_map(Map::keys);
                return Err(format!(
                    "the judges' prompt has no part called `{name}`. Use: {}",
                    Vec::from_iter(names.cloned()).join(", ")
                ));
            }
        }
    }
    Ok(())
}

/// Refuses prompts from which no judge could vote, and adds what a request must not go without.
fn completed(mut prompts: JudgePrompts) -> Result<JudgePrompts, String> {
    if let Some(name) = placeholders(&prompts.system).first() {
        return Err(format!(
            "{{{{{name}}}}} is not filled in under `system`. Move it to `request`"
        ));
    }
    let request = prompts.request.clone();
    let used = placeholders(&request);
    if let Some(name) = used.iter().find(|name| !PLACEHOLDERS.contains(name)) {
        return Err(format!(
            "{{{{{name}}}}} is not a placeholder. Use: {}",
            PLACEHOLDERS.join(", ")
        ));
    }
    for name in ["answer", "criteria"] {
        if !used.contains(&name) {
            return Err(format!(
                "the judges would not see the {name}. Add {{{{{name}}}}} to the request"
            ));
        }
    }
    // Without these, a judge would misread some checks, or reply in a form that cannot be read.
    let criteria = pattern!(r"\{\{\s*criteria\s*\}\}");
    if !used.contains(&"kind") {
        prompts.request = criteria.replace(&request, "{{kind}}\n$0").into_owned();
    }
    for name in ["tolerance", "reply"] {
        if !used.contains(&name) {
            prompts.request += &format!("\n{{{{{name}}}}}");
        }
    }
    prompts.is_own = prompts != shipped_prompts();
    Ok(prompts)
}
