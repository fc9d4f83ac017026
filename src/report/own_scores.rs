//! The scores of a benchmark that has metrics of its own.

use serde_json::{Map, Value, json};

use super::{Page, Style};
use crate::benchmarks::{self, Curve, OwnScores, ScoreTables, Scorer};
use crate::grading::Results;

const WIDTH: usize = 72;
const HEIGHT: usize = 12;
const MARKS: [char; 6] = ['*', '.', '+', 'o', 'x', '#'];

/// A run's own scores, where its benchmark has any. If they cannot be worked out, the rest of a
/// report still stands.
pub fn of(results: &Results) -> Option<OwnScores> {
    benchmarks::own_scores(results)
        .inspect_err(|error| tracing::warn!("{error}"))
        .ok()?
}

/// A list for each benchmark with its own scores, under its kind: `part` of each run's scores, or
/// null for another benchmark's run.
pub fn by_benchmark(runs: &[Results], part: fn(OwnScores) -> Value) -> Map<String, Value> {
    let mut lists = Map::new();
    for benchmark in benchmarks::ALL {
        let is_own = |results: &Results| {
            benchmarks::scoring(results).is_ok_and(|own| own.kind() == benchmark.kind())
        };
        let is_listed = match benchmark.scorer() {
            Scorer::Jury => false,
            Scorer::JuryAndPublisher { .. } => runs.iter().any(is_own),
            Scorer::Own { .. } => true,
        };
        if !is_listed {
            continue;
        }
        let mut list = Vec::new();
        for results in runs {
            list.push(if is_own(results) {
                of(results).map(part)
            } else {
                None
            });
        }
        lists.insert(benchmark.kind().to_owned(), json!(list));
    }
    lists
}

pub fn write(scores: &ScoreTables, style: Style) -> String {
    write_on(Page::new(style), scores, style)
}

/// As part of `tickmark report`, which fits a terminal.
pub fn write_fitted(scores: &ScoreTables, style: Style, full: bool) -> String {
    let mut page = Page::fitted(style);
    if !full {
        page.hide_unknown();
    }
    write_on(page, scores, style)
}

fn write_on(mut page: Page, scores: &ScoreTables, style: Style) -> String {
    for table in &scores.tables {
        page.table(&table.title, &table.header, table.rows.clone());
    }
    if style == Style::Terminal {
        for curve in &scores.curves {
            draw(curve, &mut page);
        }
    }
    page.paragraphs(&scores.notes);
    page.finish()
}

fn draw(curve: &Curve, page: &mut Page) {
    let values = || {
        curve
            .lines
            .iter()
            .flat_map(|series| series.values.iter().copied())
    };
    // The scale takes in zero, and is never empty.
    let low = values().fold(0.0, f64::min);
    let high = values().fold(1e-9, f64::max);
    let mark = |index: usize| MARKS[index % MARKS.len()];

    let mut grid = [[' '; WIDTH]; HEIGHT];
    // The first series is drawn last, so that it stays on top.
    for (index, series) in curve.lines.iter().enumerate().rev() {
        for (column, value) in across_the_width(&series.values).enumerate() {
            let row = ((high - value) / (high - low) * (HEIGHT - 1) as f64).round() as usize;
            grid[row][column] = mark(index);
        }
    }

    let legend: Vec<String> = curve
        .lines
        .iter()
        .enumerate()
        .map(|(index, series)| format!("{} {}", mark(index), series.name))
        .collect();
    page.heading(&format!(
        "{}: cumulative return ({})",
        curve.title,
        legend.join(", ")
    ));
    for (index, row) in grid.iter().enumerate() {
        let level = high - (high - low) * index as f64 / (HEIGHT - 1) as f64;
        page.indented(1, format!("{level:>7.1}% │{}", String::from_iter(row)));
    }
    let first = &curve.dates[0];
    let last = &curve.dates[curve.dates.len() - 1];
    page.indented(6, format!("{first:<rest$}{last}", rest = WIDTH - 10));
}

/// The value of the day nearest to each column.
fn across_the_width(values: &[f64]) -> impl Iterator<Item = f64> {
    (0..WIDTH).map(move |column| {
        let day = column as f64 * (values.len() - 1) as f64 / (WIDTH - 1) as f64;
        values[day.round() as usize]
    })
}
