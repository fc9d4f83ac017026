//! `--dry-run`: what a run would do.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Value, json};

use super::{Page, Style, notes};
use crate::base::chat::ToolSpec;
use crate::base::text::{clip, counted, thousands};
use crate::grading::jury::NUMERIC;
use crate::run::Plan;
use crate::store::{Agent, Conditions, Manifest, Settings, StalePrice};

pub(super) const MODEL_COLUMNS: [&str; 4] =
    ["Model", "Role", "Price for a million tokens", "Settings"];

pub fn write(plan: &Plan, out: &Path) -> String {
    let mut page = Page::new(Style::Terminal);
    page.line(episodes(plan, out));
    page.line(judge_calls(plan));
    page.line(as_of_dates(plan));
    page.line(limits(&plan.manifest));
    models(&mut page, plan);
    variants(&mut page, &plan.manifest);
    tools(&mut page, &plan.manifest);
    files(&mut page, &plan.manifest.settings);
    page.paragraphs(&all_notes(plan));
    page.finish()
}

pub fn to_json(plan: &Plan, out: &Path) -> Value {
    let manifest = &plan.manifest;
    let questions = plan.set.questions.len();
    let judges = plan.grading.iter().flat_map(|grading| &grading.judges);
    let tools = manifest.settings.tools_of_all(&manifest.agents);
    json!({
        "set": plan.set.name,
        "out": out.display().to_string(),
        "episodes": questions * answers_per_question(manifest),
        "questions": questions,
        "trials": manifest.trials,
        "agents": Vec::from_iter(manifest.agents.iter().map(model_json)),
        "judges": Vec::from_iter(judges.map(model_json)),
        "tools": Vec::from_iter(tools.iter().map(|tool| &tool.name)),
        "sources": manifest.settings.sources,
        "question_files": file_names(&manifest.settings),
        "skipped_files": plan.skipped_files,
        "notes": all_notes(plan),
    })
}

pub(super) fn model_json(agent: &Agent) -> Value {
    let mut fields = json!({"name": agent.name, "price": agent.price});
    if let Some(variant) = &agent.variant {
        fields["model"] = json!(variant.model);
    }
    fields
}

fn all_notes(plan: &Plan) -> Vec<String> {
    let mut notes = plan.notes.clone();
    notes.extend(stale_prices(plan));
    notes.extend(notes::as_of_unenforced(&plan.manifest.server_tool_names()));
    notes
}

fn stale_prices(plan: &Plan) -> Option<String> {
    let judges = plan.grading.iter().flat_map(|grading| &grading.judges);
    let models = plan.manifest.agents.iter().chain(judges);
    let now = plan.manifest.created;
    notes::stale_prices(&StalePrice::among(models.map(|model| (model, now))))
}

fn answers_per_question(manifest: &Manifest) -> usize {
    manifest.trials as usize * manifest.agents.len()
}

fn episodes(plan: &Plan, out: &Path) -> String {
    let manifest = &plan.manifest;
    let questions = plan.set.questions.len();
    format!(
        "Plan for {}: {} ({} × {} × {}), {} at a time, into {}",
        plan.set.name,
        counted(questions * answers_per_question(manifest), "episode"),
        counted(questions, "question"),
        counted(manifest.trials as usize, "trial"),
        counted(manifest.agents.len(), "agent"),
        manifest.operation.parallelism,
        out.display()
    )
}

fn judge_calls(plan: &Plan) -> String {
    let Some(grading) = &plan.grading else {
        return "No grading.".to_owned();
    };
    let all_checks = grading.rubrics.iter().flatten();
    let checks = all_checks.filter(|check| check.kind.needs_judge()).count();
    let answers = answers_per_question(&plan.manifest);
    let paid_judges = grading
        .judges
        .iter()
        .filter(|judge| judge.name != NUMERIC)
        .count();
    format!(
        "Judge calls: up to {} ({} × {} × {})",
        thousands(checks * answers * paid_judges),
        counted(checks, "check"),
        counted(answers, "answer"),
        counted(paid_judges, "paid judge")
    )
}

fn as_of_dates(plan: &Plan) -> String {
    let mut dates = BTreeSet::new();
    for question in &plan.set.questions {
        dates.insert(plan.manifest.settings.as_of(question).to_string());
    }
    format!("As of: {}", clip(&Vec::from_iter(dates).join(", "), 100))
}

fn limits(manifest: &Manifest) -> String {
    let settings = &manifest.settings;
    let mut limits = Vec::new();
    if let Some(turns) = settings.max_turns {
        limits.push(counted(turns as usize, "turn"));
    }
    limits.push(format!("{} s", settings.max_time));
    if let Some(tokens) = settings.max_episode_tokens {
        limits.push(format!("{} tokens", thousands(tokens)));
    }
    if let Some(cost) = settings.max_episode_cost {
        limits.push(format!("${cost}"));
    }
    let budget = match manifest.operation.max_cost {
        Some(cost) => format!("${cost}"),
        None => "none".to_owned(),
    };
    format!(
        "Limits for each episode: {}. Budget for the run: {budget}.",
        limits.join(", ")
    )
}

fn models(page: &mut Page, plan: &Plan) {
    let mut rows = Vec::new();
    for agent in &plan.manifest.agents {
        rows.push(model_row("agent", agent));
    }
    if let Some(grading) = &plan.grading {
        for judge in &grading.judges {
            rows.push(model_row("judge", judge));
        }
    }
    page.table("", MODEL_COLUMNS, rows);
}

pub(super) fn model_row(role: &str, agent: &Agent) -> Vec<String> {
    let price = match agent.price {
        Some(price) => format!("${} in, ${} out", price.input, price.output),
        None if agent.name == NUMERIC => "free".to_owned(),
        None => "unknown".to_owned(),
    };
    let settings = serde_json::json!(agent.settings)
        .to_string()
        .replace("{}", "");
    vec![agent.name.clone(), role.to_owned(), price, settings]
}

fn variants(page: &mut Page, manifest: &Manifest) {
    let mut rows = Vec::new();
    for agent in &manifest.agents {
        if let Some(variant) = &agent.variant {
            let own = own_conditions(&variant.conditions, &manifest.settings.conditions());
            rows.push(vec![agent.name.clone(), variant.model.clone(), own]);
        }
    }
    page.table("", ["Variant", "Model", "Its own conditions"], rows);
}

/// Those that are not the run's.
fn own_conditions(own: &Conditions, run: &Conditions) -> String {
    let mut parts = Vec::new();
    if own.system_prompt != run.system_prompt {
        parts.push("system_prompt".to_owned());
    }
    let names = |tools: &[ToolSpec]| json!(Vec::from_iter(tools.iter().map(|tool| &tool.name)));
    if names(&own.tools) != names(&run.tools) {
        parts.push(format!("tools = {}", names(&own.tools)));
    }
    let is_reworded = |tool: &ToolSpec| {
        let mut theirs = run.tools.iter();
        theirs.any(|other| other.name == tool.name && other != tool)
    };
    if own.tools.iter().any(is_reworded) {
        parts.push("tool_descriptions".to_owned());
    }
    let runs = json!(run);
    for (name, value) in json!(own).as_object().into_iter().flatten() {
        if (name.starts_with("max_") || name.starts_with("retrieval")) && *value != runs[name] {
            parts.push(format!("{name} = {value}"));
        }
    }
    if own.accept_text != run.accept_text {
        parts.push(format!("accept_text = {}", own.accept_text));
    }
    parts.join(", ")
}

fn tools(page: &mut Page, manifest: &Manifest) {
    let settings = &manifest.settings;
    let mut rows = Vec::new();
    for tool in settings.tools_of_all(&manifest.agents) {
        let mut served = settings.server_tools.iter();
        let served = served.find(|served| served.spec.name == tool.name);
        let source = match (settings.sources.get(&tool.name), served) {
            (Some(source), _) => source.as_deref().unwrap_or("NO SOURCE").to_owned(),
            (None, Some(served)) => format!("the MCP server {}", served.server),
            (None, None) => String::new(),
        };
        rows.push(vec![tool.name.clone(), source]);
    }
    page.table("", ["Tool", "Source"], rows);
}

fn files(page: &mut Page, settings: &Settings) {
    let rows = file_names(settings).into_iter();
    let rows = rows.map(|(question, names)| vec![question.to_owned(), names.join(", ")]);
    page.table("", ["Question", "Files"], rows);
}

/// By the question's id.
fn file_names(settings: &Settings) -> BTreeMap<&str, Vec<&str>> {
    let mut names = BTreeMap::new();
    for (question, files) in &settings.files {
        let keys = files.documents.iter().map(|file| file.key.as_str());
        names.insert(question.as_str(), keys.collect());
    }
    names
}
