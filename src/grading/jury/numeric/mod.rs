//! `builtin/numeric`: decides a check that has one target figure, and abstains wherever meaning
//! would have to be guessed.

/// A pattern whose word boundaries are ASCII's. With Unicode's, one dash or curly quote puts a text
/// on the regex crate's slowest engine.
macro_rules! phrase {
    ($source:expr) => {
        crate::base::text::pattern!(
            &$source
                .replace(r"\b", r"(?-u:\b)")
                .replace(r"\W", "[^0-9A-Za-z_]")
        )
    };
}

mod answer;
mod anywhere;
mod claim;
mod direction;
mod doubt;
mod guessing;
mod period;
mod place;
mod reading;
mod subject;
mod substitute;
mod target;
#[cfg(test)]
mod tests;
mod words;

use std::convert::Infallible;
use std::sync::Arc;

use quick_cache::sync::Cache;

use super::Case;
use crate::base::meter::blocking;
use crate::questions::{Check, CheckKind};
use crate::store::{Verdict, Vote};
use answer::Answer;
use reading::{Asked, Reading};
pub use target::{Fit, Target, target, targets};

/// How many questions, and how many answers, are kept for their other checks.
const KEPT: usize = 512;

const DECLINES: &str = r"(?ix) \b (?:
    cannot | can['’]t | unable\x20to | not\x20able\x20to | won['’]t | decline\x20to   # will not
    | not\x20(?: sure | certain | confident ) | unsure | uncertain                    # doubts
    | don['’]t\x20know | do\x20not\x20know
    | (?: not\x20enough | insufficient ) \x20information
    ) \b";

/// Reads each question and answer once, however many checks they have.
pub struct NumericJudge {
    questions: Cache<String, Arc<Asked>>,
    answers: Cache<String, Arc<Reading>>,
}

impl Default for NumericJudge {
    fn default() -> Self {
        Self {
            questions: Cache::new(KEPT),
            answers: Cache::new(KEPT),
        }
    }
}

impl NumericJudge {
    /// Only the reading goes to another thread: a check takes less time than the hand-over would.
    pub async fn vote(&self, case: Case<'_>) -> Verdict {
        let question = read_once(&self.questions, case.question, Asked::read).await;
        match decidable_target(&question, case.check) {
            Ok(target) => {
                let reading = read_once(&self.answers, case.answer, Reading::of).await;
                decide(
                    &Answer::compare(&question, &reading, &target),
                    case.check.kind,
                )
            }
            Err(reason) => Verdict::new(Vote::Abstain, reason),
        }
    }
}

async fn read_once<T: Send + Sync + 'static>(
    cache: &Cache<String, Arc<T>>,
    text: &str,
    read: fn(&str) -> T,
) -> Arc<T> {
    let reading = async {
        let text = text.to_owned();
        Ok::<_, Infallible>(blocking(move || Arc::new(read(&text))).await)
    };
    let Ok(read) = cache.get_or_insert_async(text, reading).await;
    read
}

/// The check's target, or why no answer's figures could settle the check.
fn decidable_target(question: &Asked, check: &Check) -> Result<Target, &'static str> {
    let target =
        Target::of(question, check).ok_or("The check does not have exactly one target figure.")?;
    if check.kind == CheckKind::NoContradiction || target.has_conditions || target.is_detail {
        return Err("The check asks for more than a figure.");
    }
    Ok(target)
}

fn decide(answer: &Answer, kind: CheckKind) -> Verdict {
    if kind == CheckKind::Calculation && phrase!(DECLINES).is_match(answer.text) {
        if answer.has_result() {
            return Verdict::new(Vote::Abstain, "The answer gives figures but voices doubt.");
        }
        return Verdict {
            vote: Vote::Pass,
            reason: "The answer declines and gives no result.".into(),
            declined: true,
        };
    }
    if kind == CheckKind::Meets {
        anywhere::verdict(answer)
    } else {
        answer.as_conclusion(kind)
    }
}
