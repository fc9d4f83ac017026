//! What work will cost, as text.

use super::words::{dollars, duration, name_of, or_dash};
use super::{Page, Style};
use crate::base::inference::projection::Range;
use crate::base::text::{counted, thousands};
use crate::run::estimate::{CostEstimate, Projection, Role};

/// `what` names the work, as in "The run".
pub fn write(what: &str, estimate: &CostEstimate, max_cost: Option<f64>) -> String {
    let mut page = Page::new(Style::Terminal);
    page.line(sentence(what, "", estimate));
    if let Some((most, cost)) = max_cost.zip(estimate.cost_usd)
        && most < cost.high
    {
        let chance = if most < cost.expected {
            "would"
        } else {
            "could"
        };
        page.line(format!("The budget of ${most} {chance} stop it early."));
    }
    details(&mut page, estimate);
    page.finish()
}

/// After a pilot of some `questions`, as in "5 of 40 questions".
pub fn write_pilot(questions: &str, is_whole: bool, projection: &Projection) -> String {
    let mut page = Page::new(Style::Terminal);
    let spent = dollars(Some(projection.spent_usd));
    let part = if is_whole { "" } else { "only part of its " };
    let mut line = format!("The pilot ran {part}{questions}");
    line += &match projection.cost_usd {
        Some(cost) => format!(" for {spent}. The whole run would cost {}.", about(cost)),
        None => ".".to_owned(),
    };
    page.line(line);
    page.line(sentence("Finishing", " more", &projection.remaining));
    details(&mut page, &projection.remaining);
    page.finish()
}

/// For a run that its budget has stopped. `resume` is the command that goes on with it.
pub fn write_finishing(projection: &Projection, resume: &str) -> String {
    let remaining = &projection.remaining;
    let mut lines = vec![sentence("Finishing", " more", remaining)];
    lines.extend(remaining.notes.clone());
    if let Some(cost) = remaining.cost_usd {
        // The next cent, since a budget that is exactly spent stops the run.
        let enough = ((projection.spent_usd + cost.high) * 100.0 + 1.0).floor() / 100.0;
        lines.push(format!(
            "To allow for the high end: {resume} --max-cost {enough:.2}"
        ));
    }
    lines.join("\n")
}

fn sentence(what: &str, more: &str, estimate: &CostEstimate) -> String {
    let cost = match estimate.cost_usd {
        Some(cost) => format!(
            "{what} would cost about {}{more} ({}).",
            dollars(Some(cost.expected)),
            ends(cost)
        ),
        None => format!("{what} has an unknown cost."),
    };
    match estimate.time_seconds.filter(|time| time.high > 0.0) {
        Some(time) => {
            let [low, expected, high] = [time.low, time.expected, time.high].map(span);
            format!("{cost} It would take about {expected} ({low} to {high}).")
        }
        None => cost,
    }
}

fn details(page: &mut Page, estimate: &CostEstimate) {
    let rows = estimate.parts.iter().map(|part| {
        let noun = match part.role {
            Role::Agent => "episode",
            Role::Judge => "vote",
        };
        vec![
            part.name.clone(),
            name_of(part.role),
            counted(part.count, noun),
            thousands(part.based_on),
            dollars(part.cost_usd.map(|cost| cost.expected)),
            or_dash(part.cost_usd, ends),
        ]
    });
    let header = ["Model", "Role", "To pay for", "Based on", "Cost", "Range"];
    page.table("", header, rows);
    page.paragraphs(&estimate.notes);
}

fn about(cost: Range) -> String {
    format!("about {} ({})", dollars(Some(cost.expected)), ends(cost))
}

fn ends(cost: Range) -> String {
    let [low, high] = [cost.low, cost.high].map(|end| dollars(Some(end)));
    format!("{low} to {high}")
}

fn span(seconds: f64) -> String {
    if seconds < 7200.0 {
        duration(seconds * 1e3)
    } else {
        format!("{:.1} h", seconds / 3600.0)
    }
}
