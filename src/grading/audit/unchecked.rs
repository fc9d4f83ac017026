//! The audit's last pass: what cannot be said of an episode whose documents or steps are not held.

use super::{Audit, Cause, Mark, Source, Traced};

/// For an episode that read documents which the run does not hold. Any figure may be in one.
pub fn without_documents(audit: &mut Audit) {
    for figure in &mut audit.figures {
        withdraw_flag(figure);
    }
    for cause in audit.causes.values_mut() {
        cause.take_if(|cause| *cause == Cause::NeverReached);
    }
}

fn withdraw_flag(figure: &mut Traced) {
    if figure.status != Mark::Unsupported {
        return;
    }
    if let Some(Source::Calculation { inputs, .. }) = &mut figure.source {
        for input in inputs {
            withdraw_flag(input);
        }
    } else if figure.source.is_some() {
        // The flag rests on something that is held.
        return;
    }
    figure.status = Mark::Unchecked;
}

/// For an answer whose steps are unknown. Without documents, the few figures that repeat the
/// question would make up its whole grounded share.
pub fn without_steps(audit: &mut Audit, has_documents: bool) {
    audit.unseen_citations.clear();
    if !has_documents {
        for figure in &mut audit.figures {
            figure.status = Mark::Unchecked;
            figure.source = None;
        }
    }
}
