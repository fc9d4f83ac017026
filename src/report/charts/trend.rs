//! The charts of `tickmark trend --svg`.

use std::collections::BTreeSet;

use super::canvas::{Canvas, Font, SOFT, colour};
use super::plot::{self, Axis, BOTTOM, Unit};
use super::{Chart, drawn};
use crate::base::text::counted;
use crate::grading::trend::{Changes, Point, Trend, TrendRun};
use crate::report::words::ending;

/// More dates than this would run into each other.
const MOST_DATES: usize = 7;
const SMALL: Font = Font::new(13.0, SOFT);

pub fn charts(trend: &Trend) -> Vec<Chart> {
    let seconds = |point: &Point| Some(point.episode_latency_ms? / 1e3);
    drawn([
        (
            "trend-partial-credit.svg",
            lines(trend, "Partial Credit", Unit::Share, |point| {
                point.partial_credit.mean
            }),
        ),
        (
            "trend-cost.svg",
            lines(trend, "Cost per episode", Unit::Dollars, |point| {
                point.cost_per_episode_usd
            }),
        ),
        (
            "trend-latency.svg",
            lines(trend, "Time per episode", Unit::Seconds, seconds),
        ),
    ])
}

fn lines(
    trend: &Trend,
    title: &str,
    unit: Unit,
    value: fn(&Point) -> Option<f64>,
) -> Option<String> {
    let values = || {
        trend
            .runs
            .iter()
            .flat_map(|run| &run.models)
            .filter_map(value)
    };
    values().next()?;
    let subtitle = "Runs are in order of date. A line breaks where the questions, the rubrics or the jury changed.";
    let mut canvas = Canvas::new(&format!("{title} by run"), subtitle);
    let axis = Axis::holding(values(), unit);
    plot::vertical_axis(&mut canvas, &axis);
    label_runs(&mut canvas, trend);
    let mut entries = Vec::new();
    for (index, model) in trend.models().into_iter().enumerate() {
        let mut places = Vec::new();
        let mut last = None;
        for (position, run) in trend.runs.iter().enumerate() {
            let Some(point) = run.point(model) else {
                continue;
            };
            let here =
                value(point).map(|value| plot::at(across(trend, position), axis.place(value)));
            if let Some((from, to)) = last.zip(here)
                && point
                    .changes
                    .iter()
                    .all(|changes| changes.kinds().is_empty())
            {
                canvas.line(&[from, to], colour(index), 3.0);
            }
            places.extend(here);
            last = here;
        }
        for place in places {
            canvas.mark(place, index);
        }
        entries.push((model.to_owned(), incomplete_runs(trend, model)));
    }
    plot::legend(&mut canvas, &entries);
    Some(canvas.finish())
}

fn across(trend: &Trend, position: usize) -> f64 {
    (position as f64 + 0.5) / trend.runs.len() as f64
}

/// The dates and names under the plot, and a rule before each run that differs from an earlier one.
fn label_runs(canvas: &mut Canvas, trend: &Trend) {
    let every = trend.runs.len().div_ceil(MOST_DATES);
    let mut rules = 0;
    for (position, run) in trend.runs.iter().enumerate() {
        if position % every == 0 {
            let (x, _) = plot::at(across(trend, position), 0.0);
            canvas.text(
                (x, BOTTOM + 26.0),
                SMALL.centred(),
                &run.date.format("%Y-%m-%d").to_string(),
            );
            canvas.text((x, BOTTOM + 46.0), SMALL.centred(), &ending(&run.run, 13));
        }
        let changes = run.models.iter().filter_map(|point| point.changes.as_ref());
        let kinds: BTreeSet<&str> = changes.flat_map(Changes::kinds).collect();
        if !kinds.is_empty() {
            let before = position as f64 / trend.runs.len() as f64;
            let (x, top) = plot::at(before, 1.0);
            canvas.line(&[(x, top), plot::at(before, 0.0)], SOFT, 1.0);
            // Neighbouring labels take different heights.
            let y = BOTTOM - 14.0 - 18.0 * f64::from(rules % 4);
            canvas.text((x + 6.0, y), SMALL, &Vec::from_iter(kinds).join(", "));
            rules += 1;
        }
    }
}

fn incomplete_runs(trend: &Trend, model: &str) -> String {
    let is_incomplete = |run: &&TrendRun| run.point(model).is_some_and(|point| !point.complete);
    match trend.runs.iter().filter(is_incomplete).count() {
        0 => String::new(),
        count => format!("incomplete in {}", counted(count, "run")),
    }
}
