//! Reads stored documents: by a search for passages, word for word, or through a prompt to the model.

mod bounds;
mod selection;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::arguments;
use super::context::Context;
use super::tool::{Output, Tool, ToolProperties, shipped_spec};
use crate::agent::model::Caller;
use crate::base::chat::{Reply, Stop, ToolSpec};
use crate::base::error::{FaultKind, ToolError, mistake};
use crate::base::text::{fill, placeholders};
use crate::store::{Evidence, Retrieval};
use selection::{Quotation, Selection};

/// Passages that a query returns by default, and the most from one document.
const PASSAGES: usize = 5;
const MOST_PASSAGES: usize = 10;
/// The most characters that one call returns word for word.
const MOST_VERBATIM: usize = 40_000;
/// Without a model, a text of up to this many characters is returned whole.
const SHORT: usize = 20_000;
/// A smaller budget would not hold one passage.
const LEAST_BUDGET: usize = 4_000;

pub struct RetrieveInformation;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    prompt: String,
    input_character_ranges: Vec<KeyRange>,
    query: String,
    max_passages: Option<usize>,
    verbatim: bool,
}

#[derive(Deserialize)]
struct KeyRange {
    key: String,
    start: usize,
    end: usize,
}

impl Arguments {
    /// The keys in the prompt. A call that needs no model may leave them to its ranges, and a query
    /// that names none searches all that is `stored`.
    fn keys<'a>(&'a self, stored: Vec<&'a str>) -> Vec<&'a str> {
        let mut keys = placeholders(&self.prompt);
        if keys.is_empty() && self.verbatim {
            for range in &self.input_character_ranges {
                if !keys.contains(&range.key.trim()) {
                    keys.push(range.key.trim());
                }
            }
        }
        if keys.is_empty() && !self.query.trim().is_empty() {
            return stored;
        }
        keys
    }
}

#[async_trait]
impl Tool for RetrieveInformation {
    fn spec(&self) -> ToolSpec {
        shipped_spec!("retrieve_information")
    }

    fn properties(&self) -> ToolProperties {
        ToolProperties {
            needs_outside_world: false,
            waits_for_earlier_calls: true,
            ..ToolProperties::default()
        }
    }

    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError> {
        let given: Arguments = arguments::parse(arguments)?;
        let has_query = !given.query.trim().is_empty();
        let mut selections = select(&given, context).await?;
        // Under the schemas of Vals and of earlier runs, a document is inserted exactly as asked.
        let is_exact = !context.offers("verbatim");
        if !is_exact {
            for selection in &mut selections {
                selection.widen();
            }
        }
        if given.verbatim && !has_query {
            return Ok(verbatim(&selections));
        }
        let parts: usize = selections.iter().map(Selection::parts).sum();
        let retrieval = Arc::new(RetrievalRequest {
            selections,
            is_labelled: !is_exact && parts > 1,
            max_passages: given.max_passages,
            query: if has_query {
                given.query
            } else {
                fill(&given.prompt, |_| Some(" ".into()))
            },
            template: given.prompt,
        });
        match &context.workspace.model {
            Some(model) if !has_query => ask(model, retrieval, context).await,
            None if !has_query && retrieval.length() <= SHORT => Ok(quoting(
                retrieval.selections.iter().flat_map(Selection::whole),
            )),
            _ => context.meter.compute(move || retrieval.search()).await,
        }
    }
}

/// The documents, or parts of them, that a call names.
async fn select(given: &Arguments, context: &Context<'_>) -> Result<Vec<Selection>, ToolError> {
    let documents = context.documents();
    let stored_keys: Vec<&str> = documents.keys().map(String::as_str).collect();
    let hint = if stored_keys.is_empty() {
        "Nothing is stored yet: use parse_html_page first".to_owned()
    } else {
        format!("Stored keys: {}", stored_keys.join(", "))
    };
    let keys = given.keys(stored_keys);
    if keys.is_empty() {
        mistake!("the prompt must name a document as {{{{key}}}}. {hint}");
    }
    let ranges = &given.input_character_ranges;
    if let Some(stray) = ranges
        .iter()
        .find(|range| !keys.contains(&range.key.trim()))
    {
        mistake!(
            "there is a range for \"{0}\", but the prompt has no {{{{{0}}}}}. {hint}",
            stray.key
        );
    }
    let mut selections = Vec::new();
    for key in keys {
        let Some(stored) = documents.get(key) else {
            mistake!("no document is stored as \"{key}\". {hint}")
        };
        let own_ranges = ranges
            .iter()
            .filter(|range| range.key.trim() == key)
            .map(|range| range.start..range.end);
        selections.push(Selection::new(
            stored,
            context.open(stored).await?,
            own_ranges,
        )?);
    }
    Ok(selections)
}

fn verbatim(selections: &[Selection]) -> Output {
    let mut room = MOST_VERBATIM;
    quoting(
        selections
            .iter()
            .flat_map(|selection| selection.verbatim(&mut room)),
    )
}

fn quoting(quotations: impl IntoIterator<Item = Quotation>) -> Output {
    let mut shown = Vec::new();
    let mut evidence = Vec::new();
    for quotation in quotations {
        shown.push(quotation.labelled);
        evidence.extend(quotation.evidence);
    }
    Output::from(shown.join("\n\n")).with_evidence(evidence)
}

/// Sends the prompt with its documents, and with less of them each time that the context overflows.
async fn ask(
    model: &Caller,
    retrieval: Arc<RetrievalRequest>,
    context: &Context<'_>,
) -> Result<Output, ToolError> {
    let may_shorten = context.settings.retrieval == Retrieval::Auto;
    let mut budget = if may_shorten {
        context.settings.retrieval_budget
    } else {
        usize::MAX
    };
    loop {
        let retrieval = retrieval.clone();
        let prompt = context
            .meter
            .compute(move || retrieval.prompt_within(budget))
            .await?;
        budget = budget.min(prompt.text.len()) / 2;
        match context.ask(model, prompt.text).await {
            Ok(reply) => return reporting(reply, &prompt.notes),
            Err(fault) if fault.kind != FaultKind::Overflow => return Err(fault.into()),
            Err(_) if may_shorten && budget >= LEAST_BUDGET => {}
            Err(_) => mistake!(
                "the text is too long for the model's context. Send less of it with input_character_ranges, or use a query"
            ),
        }
    }
}

fn reporting(reply: Reply, notes: &[String]) -> Result<Output, ToolError> {
    if reply.stop == Stop::Refused || reply.text.trim().is_empty() {
        mistake!("the model gave no answer to that prompt. Reword it, or use a query");
    }
    let mut shown = reply.text.clone();
    if reply.stop == Stop::CutOff {
        shown += "\n[The reply reached the output limit here.]";
    }
    for note in notes {
        shown += &format!("\n\n[{note}]");
    }
    Ok(Output::from(shown).with_evidence([Evidence::Report { text: reply.text }]))
}

struct RetrievalRequest {
    selections: Vec<Selection>,
    /// The prompt, with `{{key}}` where each document goes.
    template: String,
    /// What passages are ranked by.
    query: String,
    /// From each document.
    max_passages: Option<usize>,
    /// Whether the prompt says where each document begins and ends.
    is_labelled: bool,
}

struct Prompt {
    text: String,
    /// What was left out of it.
    notes: Vec<String>,
}

impl RetrievalRequest {
    fn length(&self) -> usize {
        self.selections.iter().map(Selection::length).sum()
    }

    fn search(&self) -> Result<Output, ToolError> {
        let from_each = match self.max_passages {
            Some(most) => most.clamp(1, MOST_PASSAGES),
            None => PASSAGES.div_ceil(self.selections.len()).max(2),
        };
        let mut found = Vec::new();
        for selection in &self.selections {
            found.extend(selection.best(&self.query, from_each)?);
        }
        Ok(quoting(found))
    }

    /// The prompt with at most `budget` characters of its documents. Short ones go whole, and long ones share the rest.
    fn prompt_within(&self, budget: usize) -> Result<Prompt, ToolError> {
        let mut shortest_first: Vec<&Selection> = self.selections.iter().collect();
        shortest_first.sort_by_key(|selection| selection.length());
        let mut left = budget;
        let mut texts = HashMap::new();
        let mut notes = Vec::new();
        for (index, selection) in shortest_first.iter().enumerate() {
            let share = left / (shortest_first.len() - index);
            left -= selection.length().min(share);
            let excerpt = selection.within(share, &self.query, self.is_labelled)?;
            texts.insert(selection.key.as_str(), excerpt.text);
            notes.extend(excerpt.note);
        }
        let text = fill(&self.template, |key| texts.get(key).map(Cow::from));
        Ok(Prompt { text, notes })
    }
}
