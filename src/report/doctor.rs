//! `tickmark doctor`, as text.

use super::{Page, Style};
use crate::run::doctor::Finding;

pub fn write(findings: &[Finding]) -> String {
    let mut rows = Vec::new();
    for finding in findings {
        let result = match finding.works {
            Some(true) => "ok",
            Some(false) => "FAILED",
            None => "not set up",
        };
        rows.push(vec![
            finding.what.clone(),
            result.to_owned(),
            finding.detail.clone(),
        ]);
    }
    let mut page = Page::new(Style::Terminal);
    page.table("", ["Check", "Result", ""], rows);
    page.finish()
}
