//! `tickmark report --by`, as text.

use super::Page;
use super::ranking::Ranked;
use super::words::{estimate, or_dash};
use crate::grading::scoreboard::Estimate;
use crate::grading::scoreboard::slices::{Slice, Slices};

pub fn write(page: &mut Page, slices: &Slices, models: &[Ranked]) {
    table(page, slices, models, "Partial Credit", |slice| {
        slice.partial_credit
    });
    table(page, slices, models, "All-Pass", |slice| slice.all_pass);
}

fn table(
    page: &mut Page,
    slices: &Slices,
    models: &[Ranked],
    measure: &str,
    score: fn(&Slice) -> Estimate,
) {
    let mut header = vec![String::new(), "Questions".to_owned()];
    header.extend(models.iter().map(Ranked::column_name));
    let mut rows = Vec::new();
    for value in slices.values() {
        let mut row = vec![value.to_owned(), questions(slices, value)];
        for model in models {
            let slice = slices.models[model.index].get(value);
            row.push(or_dash(slice.map(score), estimate));
        }
        rows.push(row);
    }
    page.table(&format!("{measure} by {}", slices.column), header, rows);
}

/// A range, where the models did not all meet as many.
fn questions(slices: &Slices, value: &str) -> String {
    let counts = || {
        slices
            .models
            .iter()
            .filter_map(|model| Some(model.get(value)?.questions))
    };
    let fewest = counts().min().unwrap_or(0);
    let most = counts().max().unwrap_or(0);
    if fewest == most {
        most.to_string()
    } else {
        format!("{fewest}–{most}")
    }
}
