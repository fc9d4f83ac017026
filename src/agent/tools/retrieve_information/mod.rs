mod selection;

use std::borrow::Cow;
use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::{Context, Output, Tool, arguments, shipped_spec};
use crate::agent::model::Caller;
use crate::base::chat::{Stop, ToolSpec};
use crate::base::error::{FaultKind, ToolError, mistake};
use crate::base::text::{fill, placeholders};
use crate::store::Retrieval;
use selection::{Excerpt, Selection};

/// Passages that a query returns.
const PASSAGES: usize = 5;
/// Without a model, a text of up to this many characters is returned whole.
const SHORT: usize = 20_000;
/// A smaller budget would not hold one passage.
const LEAST_BUDGET: usize = 4_000;

pub struct RetrieveInformation {
    pub retrieval: Retrieval,
    pub budget: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    prompt: String,
    input_character_ranges: Vec<KeyRange>,
    query: String,
}

#[derive(Deserialize)]
struct KeyRange {
    key: String,
    start: usize,
    end: usize,
}

#[async_trait]
impl Tool for RetrieveInformation {
    fn spec(&self) -> ToolSpec {
        shipped_spec!("retrieve_information")
    }

    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError> {
        let given: Arguments = arguments::parse(arguments)?;
        let selections = Arc::new(select(&given, context).await?);
        let has_query = !given.query.trim().is_empty();
        let question = if has_query {
            given.query
        } else {
            fill(&given.prompt, |_| Some(" ".into()))
        };
        match &context.workspace.model {
            Some(model) if !has_query => {
                self.ask(model, &given.prompt, question, selections, context)
                    .await
            }
            None if !has_query
                && selections.iter().map(Selection::length).sum::<usize>() <= SHORT =>
            {
                Ok(selections
                    .iter()
                    .map(Selection::labelled)
                    .collect::<Vec<_>>()
                    .join("\n\n")
                    .into())
            }
            _ => {
                context
                    .meter
                    .compute(move || search(&selections, &question))
                    .await
            }
        }
    }
}

/// The documents, or parts of them, that a call names.
async fn select(given: &Arguments, context: &Context<'_>) -> Result<Vec<Selection>, ToolError> {
    let documents = context.documents().await?;
    let stored = match documents.is_empty() {
        true => "Nothing is stored yet: use parse_html_page first".to_owned(),
        false => format!(
            "Stored keys: {}",
            documents.keys().cloned().collect::<Vec<_>>().join(", ")
        ),
    };
    let mut keys = placeholders(&given.prompt);
    if keys.is_empty() && !given.query.trim().is_empty() {
        keys = documents.keys().map(String::as_str).collect();
    }
    if keys.is_empty() {
        mistake!("the prompt must name a document as {{{{key}}}}. {stored}");
    }
    if let Some(stray) = given
        .input_character_ranges
        .iter()
        .find(|range| !keys.contains(&range.key.trim()))
    {
        mistake!(
            "there is a range for \"{0}\", but the prompt has no {{{{{0}}}}}. {stored}",
            stray.key
        );
    }
    let mut selections = Vec::new();
    for key in keys {
        let Some(document) = documents.get(key) else {
            mistake!("no document is stored as \"{key}\". {stored}")
        };
        let ranges = given
            .input_character_ranges
            .iter()
            .filter(|range| range.key.trim() == key);
        selections.push(Selection::new(
            key,
            context.open(document).await?,
            ranges.map(|range| range.start..range.end),
        )?);
    }
    Ok(selections)
}

fn search(selections: &[Selection], query: &str) -> Result<Output, ToolError> {
    let each = PASSAGES.div_ceil(selections.len()).max(2);
    let found: Vec<String> = selections
        .iter()
        .map(|selection| selection.best(query, each))
        .collect::<Result<_, _>>()?;
    Ok(found.join("\n\n").into())
}

impl RetrieveInformation {
    async fn ask(
        &self,
        model: &Caller,
        prompt: &str,
        question: String,
        selections: Arc<Vec<Selection>>,
        context: &Context<'_>,
    ) -> Result<Output, ToolError> {
        let mut budget = if self.retrieval == Retrieval::Auto {
            self.budget
        } else {
            usize::MAX
        };
        loop {
            let (chosen, question, template) =
                (selections.clone(), question.clone(), prompt.to_owned());
            let (filled, notes) = context
                .meter
                .compute(move || fill_within(&template, &chosen, &question, budget))
                .await?;
            let sent = filled.len();
            let reply = match context.ask(model, filled).await {
                Err(fault) if fault.kind != FaultKind::Overflow => return Err(fault.into()),
                Err(_)
                    if self.retrieval == Retrieval::Auto
                        && budget.min(sent) / 2 >= LEAST_BUDGET =>
                {
                    budget = budget.min(sent) / 2;
                    continue;
                }
                Err(_) => mistake!(
                    "the text is too long for the model's context. Send less of it with input_character_ranges, or use a query"
                ),
                Ok(reply) => reply,
            };
            if reply.stop == Stop::Refused || reply.text.trim().is_empty() {
                mistake!("the model gave no answer to that prompt. Reword it, or use a query");
            }
            let cut = if reply.stop == Stop::CutOff {
                "\n[The reply reached the output limit here.]"
            } else {
                ""
            };
            return Ok(format!("{}{cut}{notes}", reply.text).into());
        }
    }
}

/// The prompt with its documents in it, and notes on what was left out.
fn fill_within(
    template: &str,
    selections: &[Selection],
    question: &str,
    budget: usize,
) -> Result<(String, String), ToolError> {
    // Short texts go whole, and the long ones share what is left.
    let mut order: Vec<&Selection> = selections.iter().collect();
    order.sort_by_key(|selection| selection.length());
    let (mut left, mut excerpts) = (budget, Vec::<(&str, Excerpt)>::new());
    for (index, selection) in order.iter().enumerate() {
        let share = left / (order.len() - index);
        left -= selection.length().min(share);
        excerpts.push((&selection.key, selection.within(share, question)?));
    }
    let filled = fill(template, |name| {
        excerpts
            .iter()
            .find(|(key, _)| *key == name)
            .map(|(_, excerpt)| Cow::from(&excerpt.text))
    });
    Ok((
        filled,
        excerpts
            .iter()
            .filter_map(|(_, excerpt)| Some(format!("\n\n[{}]", excerpt.note.as_ref()?)))
            .collect(),
    ))
}
