//! Figures as people read them. What is unknown never looks like zero.

use crate::base::stats::Spread;
pub use crate::base::text::or_dash;
use crate::base::text::thousands;
use crate::grading::scoreboard::Estimate;
use crate::store::{EpisodeId, RunFolder};

pub fn percent(share: Option<f64>) -> String {
    or_dash(share, |share| format!("{:.1}%", share * 100.0))
}

pub fn range(ends: Option<[f64; 2]>) -> String {
    or_dash(ends, |[low, high]| {
        format!("{:.1}–{:.1}%", low * 100.0, high * 100.0)
    })
}

pub fn estimate(score: Estimate) -> String {
    let mean = percent(score.mean);
    match score.sem {
        Some(sem) => format!("{mean} ± {:.1}", sem * 100.0),
        None => mean,
    }
}

pub fn dollars(cost: Option<f64>) -> String {
    match cost {
        Some(cost) if cost > 0.0 && cost < 1.0 => format!("${cost:.4}"),
        Some(cost) => format!("${cost:.2}"),
        None => "unknown".to_owned(),
    }
}

pub fn tokens(count: Option<u64>) -> String {
    count.map_or_else(|| "unknown".to_owned(), thousands)
}

pub fn yes_or_no(is_so: bool) -> String {
    if is_so { "yes" } else { "no" }.to_owned()
}

pub fn duration(ms: f64) -> String {
    match ms {
        ..999.5 => format!("{ms:.0} ms"),
        ..120e3 => format!("{:.1} s", ms / 1e3),
        _ => format!("{:.1} min", ms / 60e3),
    }
}

pub fn spread(times: Spread) -> String {
    or_dash(times.p50.zip(times.p95), |(p50, p95)| {
        format!("{} / {}", duration(p50), duration(p95))
    })
}

/// At most the last `limit` characters of a name, since names that start alike end apart.
pub fn ending(name: &str, limit: usize) -> String {
    let length = name.chars().count();
    if length <= limit {
        return name.to_owned();
    }
    let end: String = name.chars().skip(length + 1 - limit).collect();
    // The stump of a provider's name tells nothing.
    let slash = end.find('/').filter(|slash| *slash < end.len() / 2);
    format!("…{}", &end[slash.unwrap_or(0)..])
}

pub fn episode_name(run: &RunFolder, id: EpisodeId) -> String {
    let question = &run.question(id).id;
    format!("{question} · {} · trial {}", run.agent(id).name, id.trial)
}

/// The name that a plain enum has in JSON.
pub fn name_of(value: impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or("").to_owned()
}
