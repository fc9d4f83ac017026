//! A report's table of scores that are corrected for the jury's error.

use super::Page;
use super::ranking::Ranked;
use super::words::{percent, range};

pub fn scores(page: &mut Page, models: &[Ranked]) {
    let on_scale = |score: f64| score.clamp(0.0, 1.0);
    let mut rows = Vec::new();
    for ranked in models {
        if let Some(corrected) = ranked.report.corrected {
            rows.push(vec![
                ranked.row_name(),
                percent(Some(on_scale(corrected.mean))),
                range(corrected.ci95.map(|ends| ends.map(on_scale))),
                corrected.episodes.to_string(),
            ]);
        }
    }
    let header = ["Model", "Corrected", "95% interval", "Episodes labelled"];
    page.table(
        "Partial Credit corrected for the jury's error",
        header,
        rows,
    );
}
