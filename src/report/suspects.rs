//! The suspect checks of a report, as text.

use super::Page;
use crate::base::text::{clip, thousands};
use crate::grading::suspects::{Reason, Suspect};

const SHOWN: usize = 10;

pub fn write(page: &mut Page, suspects: &[Suspect]) {
    let mut heading = format!("Suspect checks: {}", thousands(suspects.len()));
    if suspects.len() > SHOWN {
        heading += &format!(" (the first {SHOWN}; --json has them all)");
    }
    let rows = suspects.iter().take(SHOWN).map(|suspect| {
        vec![
            suspect.question.clone(),
            suspect.check.to_string(),
            why(suspect),
            clip(&suspect.criteria, 60).into_owned(),
        ]
    });
    page.table(&heading, ["Question", "Check", "Why", "Criteria"], rows);
}

fn why(suspect: &Suspect) -> String {
    let answers = suspect.answers;
    match (&suspect.agreed, suspect.reason) {
        (Some(agreed), _) => format!(
            "answers say {} ({} of {answers})",
            agreed.figure, agreed.answers
        ),
        (None, Reason::SplitJury) => format!("jury split on {} of {answers}", suspect.split),
        (None, _) => "every model fails".to_owned(),
    }
}
