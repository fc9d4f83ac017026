//! How each Claude model is told to think, since each generation refuses the others' ways.

use serde_json::{Value, json};

use crate::base::config::ModelSettings;
use crate::base::error::{InputError, bad_input};
use crate::base::text::pattern;

/// The API demands a limit, which counts thinking.
const MAX_TOKENS: u32 = 32_000;
/// For the efforts `xhigh` and `max`.
const HIGH_MAX_TOKENS: u32 = 64_000;
const LEAST_BUDGET: u32 = 1024;
/// What each effort means to a model that takes only a budget.
const BUDGETS: [(&str, u32); 5] = [
    ("low", 4_000),
    ("medium", 8_000),
    ("high", 16_000),
    ("xhigh", 32_000),
    ("max", 48_000),
];

/// A model of the Messages API, as far as its id tells.
pub struct Claude<'a> {
    id: &'a str,
    /// Such as `opus`. It is empty for a deployment's own name, or another maker's model.
    family: String,
    version: Option<(u32, u32)>,
}

impl<'a> Claude<'a> {
    /// Finds the model inside a cloud's id too, as in `us.anthropic.claude-haiku-4-5-20251001-v1:0`.
    pub fn named(id: &'a str) -> Self {
        let name = pattern!(
            r"(?x)
            claude-
            (?: (?<early_major> [0-9] ) (?: [-.] (?<early_minor> [0-9] ) )? - )?  # claude-3-7-sonnet
            (?<family> haiku | sonnet | opus | fable | mythos )
            (?: - (?<major> [0-9]{1,2} ) (?: [-.] (?<minor> [0-9]{1,2} ) )?
                (?: [^0-9] | $ )  # not the start of a date
            )?"
        );
        let lowercase = id.to_lowercase();
        let found = name.captures(&lowercase);
        let part = |name: &str| Some(found.as_ref()?.name(name)?.as_str());
        let number = |name: &str| part(name)?.parse::<u32>().ok();
        let major = number("early_major").or(number("major"));
        let minor = number("early_minor").or(number("minor"));
        Self {
            id,
            family: part("family").unwrap_or("").to_owned(),
            version: major.map(|major| (major, minor.unwrap_or(0))),
        }
    }

    fn is_before(&self, major: u32, minor: u32) -> bool {
        self.version.is_some_and(|version| version < (major, minor))
    }

    fn is_since(&self, major: u32, minor: u32) -> bool {
        self.version
            .is_some_and(|version| version >= (major, minor))
    }

    pub fn takes_only_a_budget(&self) -> bool {
        self.is_before(4, 6)
    }

    fn always_thinks(&self) -> bool {
        match self.family.as_str() {
            "fable" | "mythos" => true,
            "opus" => self.is_since(5, 5),
            _ => false,
        }
    }

    /// Refuses settings that the model would refuse on every request.
    pub fn check(&self, settings: &ModelSettings) -> Result<(), InputError> {
        let id = self.id;
        if settings.thinking_budget.is_some() && self.is_since(4, 7) {
            bad_input!("{id} takes no thinking_budget. Set reasoning_effort in its place");
        }
        let most = self.max_tokens(settings);
        match (self.budget(settings), effort(settings)) {
            (Some(budget), _) if (LEAST_BUDGET..most).contains(&budget) => Ok(()),
            (Some(_), _) if settings.thinking_budget.is_some() => bad_input!(
                "the thinking_budget of {id} must be at least {LEAST_BUDGET} and below its \
                 max_tokens, {most}"
            ),
            (Some(_), _) => bad_input!(
                "{id} needs {LEAST_BUDGET} tokens to think in, and its max_tokens is {most}. \
                 Raise that, or set no reasoning effort"
            ),
            (None, Some(effort)) if self.takes_only_a_budget() => bad_input!(
                "{id} has no reasoning effort \"{effort}\". Use none, low, medium, high, xhigh \
                 or max, or set its thinking_budget"
            ),
            (None, _) => Ok(()),
        }
    }

    /// Refuses an effort that the model would ignore, which would mislabel its results.
    pub fn check_effort(&self, settings: &ModelSettings) -> Result<(), InputError> {
        let id = self.id;
        if settings.is_reasoning_off() && self.always_thinks() {
            bad_input!(
                "{id} always thinks, so its reasoning effort cannot be none. Its least is low"
            );
        }
        Ok(())
    }

    pub fn max_tokens(&self, settings: &ModelSettings) -> u32 {
        let can_write_more = !(self.family == "opus" && self.is_before(4, 5));
        match (settings.max_tokens, effort(settings)) {
            (Some(most), _) => most,
            (None, Some("xhigh" | "max")) if can_write_more => HIGH_MAX_TOKENS,
            (None, _) => MAX_TOKENS,
        }
    }

    /// The user's budget, or else the effort's, which leaves a quarter of the reply for the answer.
    fn budget(&self, settings: &ModelSettings) -> Option<u32> {
        if settings.thinking_budget.is_some() || !self.takes_only_a_budget() {
            return settings.thinking_budget;
        }
        let effort = effort(settings)?;
        let (_, budget) = BUDGETS.into_iter().find(|(name, _)| *name == effort)?;
        let room = self.max_tokens(settings) / 4 * 3;
        Some(budget.min(room).max(LEAST_BUDGET))
    }

    /// The request's `thinking`. With a budget, the summary comes unasked.
    pub fn thinking(&self, settings: &ModelSettings, wants_summary: bool) -> Option<Value> {
        if let Some(budget) = self.budget(settings) {
            return Some(json!({"type": "enabled", "budget_tokens": budget}));
        }
        if settings.is_reasoning_off() && !self.always_thinks() {
            let refuses_disabled = self.family == "sonnet" && self.is_since(5, 5);
            let kind = if refuses_disabled {
                "between_tools"
            } else {
                "disabled"
            };
            return Some(json!({"type": kind}));
        }
        // Asking for a summary must not make a model think that otherwise would not.
        let thinks = effort(settings).is_some() || self.always_thinks() || self.is_since(5, 0);
        if thinks && wants_summary && !settings.extra.contains_key("thinking") {
            return Some(json!({"type": "adaptive", "display": "summarized"}));
        }
        effort(settings).map(|_| json!({"type": "adaptive"}))
    }

    /// The request's `output_config.effort`.
    pub fn effort<'s>(&self, settings: &'s ModelSettings) -> Option<&'s str> {
        let effort = effort(settings)?;
        if !self.takes_only_a_budget() {
            return Some(effort);
        }
        // Of the models that take a budget, only Opus 4.5 also takes an effort, and only up to high.
        let takes_effort = self.family == "opus" && self.is_since(4, 5);
        takes_effort.then_some(match effort {
            "xhigh" | "max" => "high",
            effort => effort,
        })
    }
}

/// The effort that the user asked for, unless that is none.
fn effort(settings: &ModelSettings) -> Option<&str> {
    let effort = settings.reasoning_effort.as_deref();
    effort.filter(|_| !settings.is_reasoning_off())
}
