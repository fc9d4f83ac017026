//! The charts of `tickmark report --svg`.

use std::collections::BTreeSet;

use super::canvas::{Canvas, Font, INK, MARGIN, RULE, SOFT, TOP, WIDTH, colour, text_width};
use super::plot::{self, Axis, BOTTOM, TICK, Unit};
use super::{Chart, drawn};
use crate::base::stats::share;
use crate::base::text::clip;
use crate::grading::scoreboard::slices::Slices;
use crate::grading::scoreboard::{Estimate, ModelReport, Report};
use crate::report::ranking::{Ranked, best_first};
use crate::report::words::{dollars, duration, ending, or_dash, percent};

const NAME_SIZE: f64 = 16.0;
/// Characters of a model's name beside its row.
const NAME_SHOWN: usize = 52;
/// Characters in each line of a column's title.
const TITLE_LINE: usize = 14;

pub fn charts(report: &Report, slices: Option<&Slices>) -> Vec<Chart> {
    let models = best_first(report);
    let sets: BTreeSet<&str> = report.runs.iter().map(|run| run.set.as_str()).collect();
    let about = format!("On the set {}.", clip(&Vec::from_iter(sets).join(", "), 50));
    let cost = Measure {
        name: "Cost per episode",
        unit: Unit::Dollars,
        of: |model| model.cost_per_episode_usd,
        write: |cost| dollars(Some(cost)),
    };
    let time = Measure {
        name: "Time per episode",
        unit: Unit::Seconds,
        of: |model| Some(model.episode_latency_ms.mean? / 1e3),
        write: |seconds| duration(seconds * 1e3),
    };
    drawn([
        (
            "partial-credit.svg",
            bars("Partial Credit", &about, &models, |model| {
                model.partial_credit
            }),
        ),
        (
            "all-pass.svg",
            bars("All-Pass", &about, &models, |model| model.all_pass),
        ),
        ("cost.svg", scatter(&about, &models, &cost)),
        ("latency.svg", scatter(&about, &models, &time)),
        ("categories.svg", categories(&about, &models)),
        (
            "slices.svg",
            slices.and_then(|slices| by_tag(&about, &models, slices)),
        ),
        ("tools.svg", tools(&about, &models)),
    ])
}

/// A picture travels without the report's notes, so the name says if the result is incomplete.
fn name(model: &Ranked) -> String {
    let label = &model.report.label;
    if model.report.complete {
        label.clone()
    } else {
        format!("{label} (incomplete)")
    }
}

/// A row for each model, with its name on the left.
struct Rows {
    top: f64,
    height: f64,
    /// Where the names end.
    left: f64,
}

impl Rows {
    fn draw(canvas: &mut Canvas, models: &[Ranked], top: f64) -> Self {
        let names: Vec<String> = models
            .iter()
            .map(|model| ending(&name(model), NAME_SHOWN))
            .collect();
        let widest = names
            .iter()
            .map(|name| text_width(name, NAME_SIZE))
            .fold(0.0, f64::max);
        let rows = Self {
            top,
            height: ((BOTTOM + 20.0 - top) / models.len() as f64).clamp(26.0, 110.0),
            left: MARGIN + widest + 16.0,
        };
        for (index, name) in names.iter().enumerate() {
            let font = Font::new(NAME_SIZE, INK).to_the_left();
            canvas.text((rows.left - 16.0, rows.middle(index)), font, name);
        }
        rows
    }

    fn middle(&self, index: usize) -> f64 {
        self.top + self.height * (index as f64 + 0.5)
    }
}

fn bars(
    title: &str,
    about: &str,
    models: &[Ranked],
    score: fn(&ModelReport) -> Estimate,
) -> Option<String> {
    models.iter().find_map(|model| score(model.report).mean)?;
    let mut canvas = Canvas::new(
        title,
        &format!("{about} Lines are 95% intervals over questions."),
    );
    let rows = Rows::draw(&mut canvas, models, TOP);
    let x = |share: f64| rows.left + share * (WIDTH - MARGIN - 90.0 - rows.left);
    let bottom = rows.top + rows.height * models.len() as f64;
    for (share, label) in Axis::SHARE.ticks() {
        canvas.line(&[(x(share), TOP), (x(share), bottom)], RULE, 1.0);
        canvas.text((x(share), bottom + 20.0), TICK.centred(), &label);
    }
    for (index, model) in models.iter().enumerate() {
        let Estimate { mean, ci95, .. } = score(model.report);
        let y = rows.middle(index);
        let thickness = rows.height * 0.6;
        if let Some(mean) = mean {
            let size = (x(mean) - rows.left, thickness);
            canvas.rectangle((rows.left, y - thickness / 2.0), size, colour(index));
        }
        if let Some([low, high]) = ci95 {
            canvas.line(&[(x(low), y), (x(high), y)], INK, 2.0);
            for end in [low, high] {
                canvas.line(&[(x(end), y - 6.0), (x(end), y + 6.0)], INK, 2.0);
            }
        }
        canvas.text(
            (WIDTH - MARGIN, y),
            Font::new(20.0, INK).to_the_left(),
            &percent(mean),
        );
    }
    Some(canvas.finish())
}

/// What a score is plotted against.
struct Measure {
    name: &'static str,
    unit: Unit,
    of: fn(&ModelReport) -> Option<f64>,
    write: fn(f64) -> String,
}

fn scatter(about: &str, models: &[Ranked], measure: &Measure) -> Option<String> {
    let point = |model: &Ranked| (measure.of)(model.report).zip(model.report.partial_credit.mean);
    models.iter().find_map(point)?;
    let title = format!("Partial Credit against {}", measure.name.to_lowercase());
    let mut canvas = Canvas::new(
        &title,
        &format!("{about} Higher and further left is better."),
    );
    let axis = Axis::holding(
        models.iter().filter_map(point).map(|(value, _)| value),
        measure.unit,
    );
    plot::vertical_axis(&mut canvas, &Axis::SHARE);
    plot::horizontal_axis(&mut canvas, &axis, measure.name);
    // The best is drawn last, so that it stays on top.
    for (index, model) in models.iter().enumerate().rev() {
        if let Some((value, score)) = point(model) {
            canvas.mark(plot::at(axis.place(value), score), index);
        }
    }
    let mut entries = Vec::new();
    for model in models {
        let value = (measure.of)(model.report).map_or_else(|| "unknown".to_owned(), measure.write);
        let score = percent(model.report.partial_credit.mean);
        entries.push((name(model), format!("{score} · {value}")));
    }
    plot::legend(&mut canvas, &entries);
    Some(canvas.finish())
}

fn categories(about: &str, models: &[Ranked]) -> Option<String> {
    let all = models
        .iter()
        .flat_map(|model| model.report.categories.keys());
    let names: BTreeSet<&str> = all.map(String::as_str).collect();
    if names.len() < 2 {
        return None;
    }
    let canvas = Canvas::new("Partial Credit by category", about);
    shaded_table(canvas, models, &Vec::from_iter(names), |model, name| {
        model.report.categories.get(name)?.partial_credit.mean
    })
}

fn by_tag(about: &str, models: &[Ranked], slices: &Slices) -> Option<String> {
    let canvas = Canvas::new(&format!("Partial Credit by {}", slices.column), about);
    shaded_table(canvas, models, &slices.values(), |model, value| {
        slices.models[model.index].get(value)?.partial_credit.mean
    })
}

fn tools(about: &str, models: &[Ranked]) -> Option<String> {
    let all = models
        .iter()
        .flat_map(|model| model.report.tool_calls.keys());
    let names: BTreeSet<&str> = all.map(String::as_str).collect();
    let canvas = Canvas::new("Each tool's share of a model's calls", about);
    shaded_table(canvas, models, &Vec::from_iter(names), |model, tool| {
        let calls = &model.report.tool_calls;
        share(*calls.get(tool).unwrap_or(&0), calls.values().sum())
    })
}

/// A row for each model and a column for each of `titles`, darker where the share is larger.
fn shaded_table(
    mut canvas: Canvas,
    models: &[Ranked],
    titles: &[&str],
    share: impl Fn(&Ranked, &str) -> Option<f64>,
) -> Option<String> {
    models
        .iter()
        .find(|model| titles.iter().any(|title| share(model, title).is_some()))?;
    let rows = Rows::draw(&mut canvas, models, TOP + 50.0);
    let width = ((WIDTH - MARGIN - rows.left) / titles.len() as f64).clamp(92.0, 260.0);
    for (column, title) in titles.iter().enumerate() {
        let left = rows.left + width * column as f64;
        let middle = left + width / 2.0;
        for (above, line) in title_lines(title).iter().rev().enumerate() {
            let y = rows.top - 14.0 - 16.0 * above as f64;
            canvas.text((middle, y), Font::new(13.0, SOFT).centred(), line);
        }
        for (index, model) in models.iter().enumerate() {
            let share = share(model, title);
            let y = rows.middle(index);
            if let Some(share) = share {
                let corner = (left + 1.0, y - rows.height / 2.0 + 1.0);
                canvas.rectangle(corner, (width - 2.0, rows.height - 2.0), &shade(share));
            }
            let text = or_dash(share, |share| format!("{:.0}%", share * 100.0));
            canvas.text((middle, y), Font::new(NAME_SIZE, INK).centred(), &text);
        }
    }
    Some(canvas.finish())
}

/// At most four short lines.
fn title_lines(title: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in title.split_inclusive([' ', '_', '-', '/']) {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.trim_end().chars().count() <= TITLE_LINE => {
                *line += word
            }
            _ => lines.push(word.to_owned()),
        }
    }
    if lines.len() > 4 {
        let rest = lines.split_off(3).concat();
        lines.push(rest);
    }
    lines
        .iter()
        .map(|line| clip(line.trim_end(), TITLE_LINE).into_owned())
        .collect()
}

/// From nearly white to a blue that dark text can still be read on.
fn shade(share: f64) -> String {
    let mix = |none: f64, all: f64| (none + (all - none) * share) as u8;
    format!(
        "#{:02x}{:02x}{:02x}",
        mix(242.0, 96.0),
        mix(245.0, 156.0),
        mix(250.0, 232.0)
    )
}
