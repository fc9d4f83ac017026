//! An answer's audit, as text.

use super::Page;
use super::words::name_of;
use crate::base::text::{clip, counted, squeeze};
use crate::grading::Scored;
use crate::grading::audit::{Audit, Mark, Source, Traced};

pub fn write_episode(page: &mut Page, heading: &str, audit: &Audit, episode: &Scored) {
    let grounded = audit
        .figures
        .iter()
        .filter(|figure| figure.status != Mark::Unsupported)
        .count();
    page.heading(&format!(
        "{heading}: {grounded} of {} grounded",
        counted(audit.figures.len(), "figure")
    ));
    let mut seen = std::collections::HashSet::new();
    for figure in audit
        .figures
        .iter()
        .filter(|figure| seen.insert((&figure.text, figure.status)))
    {
        let mark = if figure.status == Mark::Unsupported {
            "✗"
        } else {
            "✓"
        };
        page.indented(
            1,
            format!(
                "{mark} {:<18} {:<11} {}",
                figure.text,
                name_of(figure.status),
                squeeze(&source(figure))
            ),
        );
    }
    audit
        .unseen_citations
        .iter()
        .for_each(|url| page.indented(1, format!("cited but never fetched or seen: {url}")));
    audit
        .undated_pages
        .iter()
        .for_each(|url| page.indented(1, format!("page of unknown date: {url}")));
    for failed in audit.failed_checks(episode) {
        page.indented(
            1,
            format!(
                "failed, {}: {}",
                failed
                    .cause
                    .map_or("no single target figure".into(), name_of),
                clip(&squeeze(&failed.criteria), 140)
            ),
        );
    }
}

fn source(figure: &Traced) -> String {
    match &figure.source {
        None => String::new(),
        Some(Source::Text {
            url,
            section,
            row,
            column,
            ..
        }) => {
            let place: Vec<_> = [section, row, column]
                .into_iter()
                .flatten()
                .map(|part| clip(part, 50))
                .collect();
            format!("{} ({url})", place.join(" / "))
        }
        Some(Source::Calculation {
            expression, inputs, ..
        }) => {
            let invented: Vec<&str> = inputs
                .iter()
                .filter(|input| input.status == Mark::Unsupported)
                .map(|input| input.text.as_str())
                .collect();
            format!(
                "= {}{}",
                clip(expression, 90),
                if invented.is_empty() {
                    String::new()
                } else {
                    format!(", with no source for {}", invented.join(", "))
                }
            )
        }
    }
}
