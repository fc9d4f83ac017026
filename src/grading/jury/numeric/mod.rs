//! `builtin/numeric`: decides a check that has one target figure, and abstains wherever meaning
//! would have to be guessed.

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

const DECLINES: &str = r"(?ix) \b (?:
    cannot | can['’]t | unable\x20to | not\x20able\x20to | won['’]t | decline\x20to   # will not
    | not\x20(?: sure | certain | confident ) | unsure | uncertain                    # doubts
    | don['’]t\x20know | do\x20not\x20know
    | (?: not\x20enough | insufficient ) \x20information
    ) \b";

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
        if answer.has_result() {
            return abstain("The answer gives figures but voices doubt.");
        }
        return Verdict {
            vote: Vote::Pass,
            reason: "The answer declines and gives no result.".into(),
            declined: true,
        };
    }
    if case.check.kind == CheckKind::Meets {
        answer.anywhere()
    } else {
        answer.as_conclusion(case.check.kind)
    }
}
