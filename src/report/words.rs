//! Figures as people read them. What is unknown never looks like zero.

use crate::base::stats::Spread;
pub use crate::base::text::or_dash;
use crate::grading::scoreboard::Estimate;

pub fn percent(share: Option<f64>) -> String {
    or_dash(share, |share| format!("{:.1}%", share * 100.0))
}

pub fn range(ends: Option<[f64; 2]>) -> String {
    or_dash(ends, |[low, high]| {
        format!("{:.1}–{:.1}%", low * 100.0, high * 100.0)
    })
}

pub fn estimate(score: Estimate) -> String {
    percent(score.mean)
        + &score
            .sem
            .map(|sem| format!(" ± {:.1}", sem * 100.0))
            .unwrap_or_default()
}

pub fn dollars(cost: Option<f64>) -> String {
    cost.map_or_else(
        || "unknown".to_owned(),
        |cost| format!("${cost:.*}", if cost > 0.0 && cost < 1.0 { 4 } else { 2 }),
    )
}

pub fn tokens(count: Option<u64>) -> String {
    count.map_or_else(|| "unknown".to_owned(), crate::base::text::thousands)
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

/// The name that a plain enum has in JSON.
pub fn name_of(value: impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or("").to_owned()
}
