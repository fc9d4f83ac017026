//! The causes of lost points.

use serde::{Serialize, Serializer};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    NeverFound,
    NotRead,
    WrongPeriod,
    WrongScale,
    WrongSign,
    WrongItem,
    Miscopied,
    Rounded,
    Arithmetic,
    LeftOut,
    Refused,
    OutOfTurns,
    OutOfTime,
    OutOfBudget,
    OutOfContext,
    Looped,
    ToolErrors,
    NotSubmitted,
    Crashed,
    /// Neither the figures nor the steps tell why.
    Unexplained,
    /// A judge's name for a group of the jury's reasons.
    Grouped(String),
}

impl Cause {
    pub fn name(&self) -> &str {
        self.words().0
    }

    pub fn meaning(&self) -> &str {
        self.words().1
    }

    fn words(&self) -> (&str, &str) {
        match self {
            Self::NeverFound => ("never_found", "Nothing that it fetched holds the figure."),
            Self::NotRead => (
                "not_read",
                "It fetched the document, and never saw the figure.",
            ),
            Self::WrongPeriod => ("wrong_period", "It gave another period's figure."),
            Self::WrongScale => (
                "wrong_scale",
                "It gave the right digits at the wrong scale.",
            ),
            Self::WrongSign => ("wrong_sign", "It gave the wrong sign or direction."),
            Self::WrongItem => ("wrong_item", "It gave another line's or company's figure."),
            Self::Miscopied => ("miscopied", "It saw the figure, and wrote other digits."),
            Self::Rounded => ("rounded", "It gave fewer digits than the check asks for."),
            Self::Arithmetic => ("arithmetic", "It worked the figure out wrongly."),
            Self::LeftOut => (
                "left_out",
                "It had what it needed, and left the figure out.",
            ),
            Self::Refused => ("refused", "It declined to answer."),
            Self::OutOfTurns => ("out_of_turns", "It reached the limit on turns."),
            Self::OutOfTime => ("out_of_time", "It reached the limit on time."),
            Self::OutOfBudget => ("out_of_budget", "It reached an episode's limit on cost."),
            Self::OutOfContext => ("out_of_context", "It overflowed the model's context."),
            Self::Looped => ("looped", "It made the same calls over and over."),
            Self::ToolErrors => ("tool_errors", "Its tool calls failed."),
            Self::NotSubmitted => ("not_submitted", "It stopped without submitting an answer."),
            Self::Crashed => ("crashed", "The agent's program failed."),
            Self::Unexplained => ("unexplained", "Neither the figures nor the steps tell why."),
            Self::Grouped(name) => (name, "A judge grouped these by the jury's reasons."),
        }
    }
}

impl Serialize for Cause {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A cause, and what shows it.
#[derive(Debug, Clone)]
pub struct Diagnosis {
    pub cause: Cause,
    pub evidence: String,
}

impl Cause {
    pub fn shown_by(self, evidence: impl Into<String>) -> Diagnosis {
        Diagnosis {
            cause: self,
            evidence: evidence.into(),
        }
    }
}
