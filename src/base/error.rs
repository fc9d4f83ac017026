//! The three kinds of failure: the user's input, the outside world, and the model's own mistakes.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use crate::base::chat::Usage;

/// Something the user gave us cannot be used. It stops the command before any money is spent.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InputError(pub(crate) String);

impl InputError {
    /// The message should name the cause and the fix.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    pub(crate) fn in_file(path: &Path, cause: impl Display) -> Self {
        Self(format!("{}: {cause}", path.display()))
    }
}

/// Returns an [`InputError`] with a formatted message.
macro_rules! bad_input {
    ($($message:tt)*) => {
        return Err($crate::base::error::InputError(format!($($message)*)).into())
    };
}
pub(crate) use bad_input;

/// What can be done about a [`Fault`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// May pass: tried again after a pause.
    Transient,
    /// The service asked us to slow down: tried again, with fewer requests at once.
    Throttled,
    /// A bad key or a spent quota: no request to this service can succeed.
    Fatal,
    /// The provider does not have this model, or not for this key.
    NoSuchModel,
    /// This request cannot succeed, though others may.
    Rejected,
    /// The conversation no longer fits the model's context.
    Overflow,
    /// The run folder cannot be written, so nothing more may be paid for.
    Storage,
    /// The run is stopping, and the work is left for `resume`.
    Stopped,
    /// The agent's time ran out during the request.
    OutOfTime,
    /// This machine lacks open files, memory or ports: tried again after a pause.
    Shortage,
}

/// A failure outside the agent's control. It never counts against a score.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Fault {
    /// What can be done about it.
    pub kind: FaultKind,
    /// The cause, for people to read.
    pub message: String,
    /// How long the service asked us to wait.
    pub retry_after: Option<Duration>,
    /// What a reply that was of no use is charged for all the same.
    pub(crate) billed: Option<Box<Billed>>,
    /// The last attempt's own message, where the request was given up after several.
    pub(crate) last_attempt: Option<Box<str>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Billed {
    pub usage: Usage,
    pub cost_usd: Option<f64>,
}

impl Fault {
    /// A fault with no wait asked for. `kind` decides whether the request is tried again.
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            retry_after: None,
            billed: None,
            last_attempt: None,
        }
    }

    pub(crate) fn transient(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Transient, message)
    }

    pub(crate) fn fatal(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Fatal, message)
    }

    pub(crate) fn rejected(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Rejected, message)
    }

    pub(crate) fn storage(path: &Path, cause: impl Display) -> Self {
        let advice = "Free some space or fix the permissions; what was written before is safe";
        Self::new(
            FaultKind::Storage,
            format!("cannot write {}: {cause}. {advice}", path.display()),
        )
    }

    pub(crate) fn after(self, retry_after: Option<Duration>) -> Self {
        Self {
            retry_after,
            ..self
        }
    }

    /// The same fault, saying that no further attempt will be made.
    pub(crate) fn given_up(self, attempts: usize) -> Self {
        let plural = if attempts == 1 { "" } else { "s" };
        Self {
            message: format!(
                "{} (gave up after {attempts} attempt{plural})",
                self.message
            ),
            last_attempt: Some(self.message.into()),
            ..self
        }
    }

    /// What went wrong, however often it was tried.
    pub(crate) fn cause(&self) -> &str {
        self.last_attempt.as_deref().unwrap_or(&self.message)
    }

    /// Whether it stops the whole run, and so is no failure of the episode that met it.
    pub(crate) fn interrupts(&self) -> bool {
        matches!(self.kind, FaultKind::Stopped | FaultKind::Storage)
    }

    pub(crate) fn is_retryable(&self) -> bool {
        matches!(
            self.kind,
            FaultKind::Transient | FaultKind::Throttled | FaultKind::Shortage
        )
    }
}

/// Why a tool gave no result.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ToolError {
    /// The model can do something about it, so it is told and the episode goes on.
    #[error("{0}")]
    Mistake(String),
    /// The episode ends as `error`, unscored.
    #[error(transparent)]
    Fault(#[from] Fault),
}

/// Returns a [`ToolError::Mistake`] with a formatted message.
macro_rules! mistake {
    ($($message:tt)*) => {
        return Err($crate::base::error::ToolError::Mistake(format!($($message)*)))
    };
}
pub(crate) use mistake;

/// The message that a panic carried.
pub(crate) fn panic_message(panic: &(dyn std::any::Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| panic.downcast_ref::<&str>().copied())
        .unwrap_or("no message")
}
