//! FinBen's results as tables and curves, for the terminal and the viewer.

use super::datasets::{ALL, Dataset};
use super::results::{DatasetScore, Scores};
use super::scoring::Metrics;
use super::trading::{Average, METRIC_NAMES, Performance, Strategy};
use crate::base::stats::group;
use crate::base::text::or_dash;
use crate::benchmarks::tables::{Curve, ScoreTable, ScoreTables, Series};

const DATASET_HEADER: [&str; 11] = [
    "Task",
    "Dataset",
    "Model",
    "Metric",
    "Score",
    "95% interval",
    "Majority baseline",
    "Unparsed",
    "Cut off",
    "Rows",
    "Also",
];
/// The titles of the first of `METRIC_NAMES`, which are the ones that tables show.
const TRADING_TITLES: [&str; 6] = ["CR %", "SR", "DV %", "AV %", "MD %", "Compounded return %"];

impl Scores {
    /// One table for each spectrum and ability, as in the paper's Table 3.
    pub fn tables(&self) -> ScoreTables {
        let mut tables: Vec<ScoreTable> = Vec::new();
        for result in &self.results {
            let Some(dataset) = ALL.iter().find(|dataset| dataset.name == result.dataset) else {
                continue;
            };
            let title = format!("Spectrum {}: {}", dataset.spectrum, dataset.ability);
            let row = dataset_row(dataset, result);
            match tables.last_mut() {
                Some(table) if table.title == title => table.rows.push(row),
                _ => tables.push(ScoreTable {
                    title,
                    header: DATASET_HEADER.map(str::to_owned).to_vec(),
                    rows: vec![row],
                }),
            }
        }
        ScoreTables {
            tables,
            curves: Vec::new(),
            notes: self.notes.clone(),
        }
    }
}

fn dataset_row(dataset: &Dataset, result: &DatasetScore) -> Vec<String> {
    let score = &result.score;
    let lead = |metrics: &Metrics| metrics.get(score.lead).copied().flatten();
    let mut others = Vec::new();
    for (name, value) in &score.metrics {
        if let Some(value) = value
            && name != score.lead
            && name != "missing"
        {
            others.push(format!("{name} {value:.3}"));
        }
    }
    let incomplete = if result.complete { "" } else { ", incomplete" };
    vec![
        dataset.task.clone(),
        dataset.title.clone(),
        result.model.clone(),
        score.lead.to_owned(),
        figure(lead(&score.metrics), result.sem, 3),
        or_dash(score.ci95, |[low, high]| format!("{low:.3} to {high:.3}")),
        figure(score.baseline.as_ref().and_then(lead), None, 3),
        score.unparsed.to_string(),
        result.cut_off.to_string(),
        format!("{}{incomplete}", score.n),
        others.join(", "),
    ]
}

fn figure(value: Option<f64>, margin: Option<f64>, decimals: usize) -> String {
    let value = or_dash(value, |value| format!("{value:.decimals$}"));
    match margin {
        Some(margin) => format!("{value} ± {margin:.decimals$}"),
        None => value,
    }
}

impl Performance {
    pub fn tables(&self) -> ScoreTables {
        let by_ticker = group(&self.results, |strategy| strategy.ticker.clone());
        let strategies = by_ticker.values().flatten().copied();
        let mut tables = vec![ScoreTable {
            title: "Spectrum III: trading (CR is the sum of log returns)".into(),
            header: trading_header(&["Ticker", "Strategy"], &["Unparsed days"]),
            rows: strategies.map(strategy_row).collect(),
        }];
        if by_ticker.len() > 1 {
            tables.push(ScoreTable {
                title: "Mean over tickers, with its 95% interval".into(),
                header: trading_header(&["Strategy", "Tickers"], &[]),
                rows: self.averages.iter().map(average_row).collect(),
            });
        }
        ScoreTables {
            tables,
            curves: by_ticker
                .values()
                .map(|strategies| curve(strategies))
                .collect(),
            notes: self.notes.clone(),
        }
    }
}

fn trading_header(before: &[&str], after: &[&str]) -> Vec<String> {
    let titles = [before, &TRADING_TITLES, after].concat();
    titles.into_iter().map(str::to_owned).collect()
}

fn name_with_trial(strategy: &Strategy) -> String {
    if strategy.trial > 1 {
        format!("{}, trial {}", strategy.strategy, strategy.trial)
    } else {
        strategy.strategy.clone()
    }
}

fn strategy_row(strategy: &Strategy) -> Vec<String> {
    let mut row = vec![strategy.ticker.clone(), name_with_trial(strategy)];
    for &metric in &METRIC_NAMES[..TRADING_TITLES.len()] {
        row.push(figure(strategy.metrics[metric], None, 4));
    }
    row.push(strategy.unparsed.to_string());
    row
}

fn average_row(average: &Average) -> Vec<String> {
    let mut row = vec![average.strategy.clone(), average.tickers.to_string()];
    for &metric in &METRIC_NAMES[..TRADING_TITLES.len()] {
        row.push(figure(average.metrics[metric], average.margins[metric], 2));
    }
    row
}

/// `strategies` are those of one ticker.
fn curve(strategies: &[&Strategy]) -> Curve {
    let series = |strategy: &&Strategy| Series {
        name: name_with_trial(strategy),
        values: strategy.cumulative_return.clone(),
    };
    Curve {
        title: strategies[0].ticker.clone(),
        dates: strategies[0].dates.clone(),
        lines: strategies.iter().map(series).collect(),
    }
}
