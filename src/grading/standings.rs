//! Which models score best for their cost and their time.

use serde::Serialize;

use super::Results;
use super::conditions::are_graded_alike;
use super::scoreboard::{Estimate, ModelReport, Report};

#[derive(Serialize)]
pub struct Standing {
    pub model: String,
    pub partial_credit: Estimate,
    pub complete: bool,
    pub cost_per_episode_usd: Option<f64>,
    pub episode_latency_ms: Option<f64>,
    /// No other model is known to score at least as well for no more; null where that is unknown.
    pub on_cost_front: Option<bool>,
    pub on_latency_front: Option<bool>,
}

/// Whether no rival is sure to score at least as well as `own` for no higher a `price`. It is
/// unknown where that depends on `own`'s unscored episodes.
fn is_on_front(
    own: &ModelReport,
    rivals: &[&ModelReport],
    price: fn(&ModelReport) -> Option<f64>,
) -> Option<bool> {
    let own_price = price(own)?;
    let is_beaten_at = |own_score: f64| {
        rivals
            .iter()
            .filter(|rival| rival.partial_credit.mean.is_some())
            .filter_map(|rival| rival.partial_credit.lowest.zip(price(rival)))
            .any(|(score, price)| {
                let is_tie = score == own_score && price == own_price;
                score >= own_score && price <= own_price && !is_tie
            })
    };
    own.partial_credit.mean?;
    let at_worst = is_beaten_at(own.partial_credit.lowest?);
    let at_best = is_beaten_at(own.partial_credit.highest?);
    (at_worst == at_best).then_some(!at_best)
}

pub fn standings(runs: &[Results], report: &Report) -> Vec<Standing> {
    let mut standings = Vec::new();
    for model in &report.models {
        let rivals: Vec<&ModelReport> = report
            .models
            .iter()
            .filter(|rival| are_graded_alike(runs, model, rival))
            .collect();
        standings.push(Standing {
            model: model.label.clone(),
            partial_credit: model.partial_credit,
            complete: model.complete,
            cost_per_episode_usd: model.cost_per_episode_usd,
            episode_latency_ms: model.episode_latency_ms.mean,
            on_cost_front: is_on_front(model, &rivals, |model| model.cost_per_episode_usd),
            on_latency_front: is_on_front(model, &rivals, |model| model.episode_latency_ms.mean),
        });
    }
    standings
}
