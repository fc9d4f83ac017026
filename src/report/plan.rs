//! `--dry-run`: what a run would do.

use std::path::Path;

use super::{Page, Style};
use crate::base::text::{counted, thousands};
use crate::grading::jury::NUMERIC;
use crate::run::Plan;
use crate::store::Agent;

pub fn write(plan: &Plan, out: &Path) -> String {
    let (mut page, manifest, settings) = (
        Page::new(Style::Terminal),
        &plan.manifest,
        &plan.manifest.settings,
    );
    let (questions, repeats) = (
        plan.set.questions.len(),
        manifest.trials as usize * manifest.agents.len(),
    );
    let shape = [
        counted(questions, "question"),
        counted(manifest.trials as usize, "trial"),
        counted(manifest.agents.len(), "agent"),
    ]
    .join(" × ");
    page.line(format!(
        "Plan for {}: {} ({shape}), {} at a time, into {}",
        plan.set.name,
        counted(questions * repeats, "episode"),
        manifest.operation.parallelism,
        out.display()
    ));
    page.line(plan.grading.as_ref().map_or_else(
        || "No grading.".to_owned(),
        |grading| {
            let (checks, paid) = (
                grading.rubrics.iter().flatten().count(),
                grading
                    .judges
                    .iter()
                    .filter(|judge| judge.name != NUMERIC)
                    .count(),
            );
            format!(
                "Judge calls: up to {} ({} × {} × {})",
                thousands(checks * repeats * paid),
                counted(checks, "check"),
                counted(repeats, "answer"),
                counted(paid, "paid judge")
            )
        },
    ));
    let dates: std::collections::BTreeSet<String> = plan
        .set
        .questions
        .iter()
        .map(|question| settings.as_of(question).to_string())
        .collect();
    page.line(format!(
        "As of: {}",
        crate::base::text::clip(&Vec::from_iter(dates).join(", "), 100)
    ));
    let limits = [
        settings
            .max_turns
            .map(|turns| counted(turns as usize, "turn")),
        Some(format!("{} s", settings.max_time)),
        settings
            .max_episode_tokens
            .map(|tokens| format!("{} tokens", thousands(tokens))),
        settings.max_episode_cost.map(|cost| format!("${cost}")),
    ];
    let budget = manifest
        .operation
        .max_cost
        .map_or_else(|| "none".to_owned(), |cost| format!("${cost}"));
    page.line(format!(
        "Limits for each episode: {}. Budget for the run: {budget}.",
        limits.into_iter().flatten().collect::<Vec<_>>().join(", ")
    ));
    let row = |role: &str, agent: &Agent| {
        let unpriced = if agent.name == NUMERIC {
            "free"
        } else {
            "unknown"
        };
        let price = agent.price.map_or_else(
            || unpriced.to_owned(),
            |price| format!("${} in, ${} out", price.input, price.output),
        );
        vec![
            agent.name.clone(),
            role.to_owned(),
            price,
            serde_json::json!(agent.settings)
                .to_string()
                .replace("{}", ""),
        ]
    };
    let judges = plan
        .grading
        .iter()
        .flat_map(|grading| &grading.judges)
        .map(|judge| row("judge", judge));
    page.table(
        "",
        ["Model", "Role", "Price for a million tokens", "Settings"],
        manifest
            .agents
            .iter()
            .map(|agent| row("agent", agent))
            .chain(judges),
    );
    let source = |tool: &str| {
        settings
            .sources
            .get(tool)
            .map_or("", |source| source.as_deref().unwrap_or("NO SOURCE"))
            .to_owned()
    };
    page.table(
        "",
        ["Tool", "Source"],
        settings
            .tools
            .iter()
            .map(|tool| vec![tool.name.clone(), source(&tool.name)]),
    );
    page.paragraphs(&plan.notes);
    page.finish()
}
