//! The audit's last pass: what cannot be said of an episode whose documents or steps are not held.

use super::{Audit, Cause, Mark, MistakeKind, Source, Traced};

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
    if !figure.status.is_flag() {
        return;
    }
    if let Some(Source::Calculation { inputs, .. } | Source::Derivation { inputs, .. }) =
        &mut figure.source
    {
        for input in inputs {
            withdraw_flag(input);
        }
    }
    let rests_on_what_is_held = match figure.mistake.as_ref().map(|it| it.kind) {
        Some(MistakeKind::Arithmetic | MistakeKind::Sign | MistakeKind::Scale) => true,
        // A missing document may have the same figure for the period, company or row that is named.
        Some(_) => {
            figure.source = None;
            false
        }
        None => false,
    };
    if rests_on_what_is_held {
        return;
    }
    figure.mistake = None;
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
            figure.mistake = None;
        }
    }
}
