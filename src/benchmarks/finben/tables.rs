//! FinBen's results as tables and curves, for the terminal and the viewer.

use std::collections::BTreeMap;

use super::datasets::ALL;
use super::results::Scores;
use super::trading::{NAMES, Performance, Strategy};
use crate::base::stats::group;
use crate::base::text::or_dash;
use crate::benchmarks::tables::{Curve, ScoreTable, ScoreTables, Series};

impl Scores {
    /// One table for each spectrum and ability, as in the paper's Table 3.
    pub fn tables(&self) -> ScoreTables {
        let figure = |value: Option<f64>| or_dash(value, |value| format!("{value:.3}"));
        let mut tables: Vec<ScoreTable> = Vec::new();
        for (result, dataset) in self
            .results
            .iter()
            .filter_map(|result| Some((result, ALL.iter().find(|it| it.name == result.dataset)?)))
        {
            let (score, title) = (
                &result.score,
                format!("Spectrum {}: {}", dataset.spectrum, dataset.ability),
            );
            if tables.last().is_none_or(|last| last.title != title) {
                let header = [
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
                tables.push(ScoreTable {
                    title,
                    header: header.map(str::to_owned).to_vec(),
                    rows: Vec::new(),
                });
            }
            let lead = |metrics: &BTreeMap<String, Option<f64>>| {
                metrics.get(score.lead).copied().flatten()
            };
            let others = score
                .metrics
                .iter()
                .filter(|(name, _)| *name != score.lead && *name != "missing")
                .filter_map(|(name, value)| Some(format!("{name} {:.3}", (*value)?)));
            let names =
                [&dataset.task, &dataset.title, &result.model, score.lead].map(str::to_owned);
            let sem = result
                .sem
                .map(|sem| format!(" ± {sem:.3}"))
                .unwrap_or_default();
            let figures = [
                figure(lead(&score.metrics)) + &sem,
                or_dash(score.ci95, |[low, high]| format!("{low:.3} to {high:.3}")),
                figure(score.baseline.as_ref().and_then(lead)),
            ];
            let rows = format!(
                "{}{}",
                score.n,
                if result.complete { "" } else { ", incomplete" }
            );
            let counts = [
                score.unparsed.to_string(),
                result.cut_off.to_string(),
                rows,
                others.collect::<Vec<_>>().join(", "),
            ];
            tables
                .last_mut()
                .into_iter()
                .for_each(|table| table.rows.push([&names[..], &figures, &counts].concat()));
        }
        ScoreTables {
            tables,
            curves: Vec::new(),
            notes: self.notes.clone(),
        }
    }
}

impl Performance {
    pub fn tables(&self) -> ScoreTables {
        let titles = ["CR %", "SR", "DV %", "AV %", "MD %", "Compounded return %"];
        let header = |first: [&str; 2], last: &[&str]| {
            [&first[..], &titles, last]
                .concat()
                .into_iter()
                .map(str::to_owned)
                .collect()
        };
        let cells = |write: &dyn Fn(&str) -> String| {
            NAMES[..titles.len()]
                .iter()
                .map(|name| write(name))
                .collect::<Vec<_>>()
        };
        let name = |it: &Strategy| {
            if it.trial > 1 {
                format!("{}, trial {}", it.strategy, it.trial)
            } else {
                it.strategy.clone()
            }
        };
        let by_ticker = group(&self.results, |it| it.ticker.clone());
        let rows = by_ticker.values().flatten().map(|it| {
            [
                vec![it.ticker.clone(), name(it)],
                cells(&|metric| or_dash(it.metrics[metric], |value| format!("{value:.4}"))),
                vec![it.unparsed.to_string()],
            ]
            .concat()
        });
        let mut tables = vec![ScoreTable {
            title: "Spectrum III: trading (CR is the sum of log returns)".into(),
            header: header(["Ticker", "Strategy"], &["Unparsed days"]),
            rows: rows.collect(),
        }];
        let averages = self.averages.iter().map(|it| {
            let cell = |metric: &str| {
                or_dash(it.metrics[metric], |value| format!("{value:.2}"))
                    + &it.margins[metric]
                        .map(|margin| format!(" ± {margin:.2}"))
                        .unwrap_or_default()
            };
            [
                vec![it.strategy.clone(), it.tickers.to_string()],
                cells(&cell),
            ]
            .concat()
        });
        tables.extend((by_ticker.len() > 1).then(|| ScoreTable {
            title: "Mean over tickers, with its 95% interval".into(),
            header: header(["Strategy", "Tickers"], &[]),
            rows: averages.collect(),
        }));
        let curve = |(title, own): (String, Vec<&Strategy>)| Curve {
            title,
            dates: own[0].dates.clone(),
            lines: own
                .iter()
                .map(|it| Series {
                    name: name(it),
                    values: it.cumulative_return.clone(),
                })
                .collect(),
        };
        ScoreTables {
            tables,
            curves: by_ticker.into_iter().map(curve).collect(),
            notes: self.notes.clone(),
        }
    }
}
