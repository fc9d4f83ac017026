//! `builtin/numeric`: decides a check that has one target figure, and abstains wherever meaning would have to be guessed.

mod answer;
mod direction;
mod subject;
mod target;
#[cfg(test)]
mod tests;

use super::Case;
use crate::base::text::pattern;
use crate::questions::CheckKind;
use crate::store::{Verdict, Vote};
use answer::Answer;
pub use target::{Fit, target};

pub fn judge(case: Case) -> Verdict {
    let abstain = |reason: &str| Verdict::new(Vote::Abstain, reason);
    let Some(target) = target(case.question, case.check) else {
        return abstain("The check does not have exactly one target figure.");
    };
    if case.check.kind == CheckKind::NoContradiction || target.has_conditions || target.is_detail {
        return abstain("The check asks for more than a figure.");
    }
    let answer = Answer::read(case, &target);
    if case.check.kind == CheckKind::Calculation && pattern!(DECLINES).is_match(case.answer) {
        return match answer.stated.iter().all(|it| it.is_given) {
            true => Verdict {
                vote: Vote::Pass,
                reason: "The answer declines and gives no result.".into(),
                declined: true,
            },
            false => abstain("The answer gives figures but voices doubt."),
        };
    }
    if case.check.kind == CheckKind::Meets {
        answer.anywhere()
    } else {
        answer.as_conclusion(case.check.kind)
    }
}

const DECLINES: &str = r"(?i)\b(cannot|can['’]t|unable to|not able to|won['’]t|decline to|not (sure|certain|confident)|unsure|uncertain|don['’]t know|do not know|(not enough|insufficient) information)\b";
