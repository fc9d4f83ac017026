//! The `[models]` and `[judges]` tables.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

/// What is sent with a model's requests. No sampling parameter is sent that is not set.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelSettings {
    #[serde(alias = "effort", skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<String>,
    /// Whether to ask for a summary of hidden reasoning. It is asked for unless this is false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_summary: Option<bool>,
    /// Thinking tokens, for older models that take a budget and not an effort.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking_budget: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
    /// The name under which Chat Completions is sent `max_tokens`, where the model's name does not tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens_field: Option<LimitField>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    /// In tokens. Longer requests count as overflow without being sent, for servers that cut them silently.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_window: Option<u64>,
    /// The model whose price this one has. It affects no answer, so it is neither sent nor stored.
    #[serde(skip_serializing)]
    pub price_as: Option<String>,
    /// Merged into every request's body.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub extra: Map<String, Value>,
    /// What the standard price is multiplied by on each service tier.
    #[serde(
        deserialize_with = "factors",
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    pub tier_factors: BTreeMap<String, f64>,
}

impl ModelSettings {
    pub fn is_reasoning_off(&self) -> bool {
        self.reasoning_effort.as_deref() == Some("none")
    }

    pub fn wants_reasoning_summary(&self) -> bool {
        self.reasoning_summary != Some(false)
            && self.thinking_budget != Some(0)
            && !self.is_reasoning_off()
    }

    /// These settings, with `base`'s where they have none.
    pub fn over(&self, base: Option<&Self>) -> Self {
        let mut base = base.cloned().unwrap_or_default();
        base.extra.extend(self.extra.clone());
        base.tier_factors.extend(self.tier_factors.clone());
        Self {
            reasoning_effort: self.reasoning_effort.clone().or(base.reasoning_effort),
            reasoning_summary: self.reasoning_summary.or(base.reasoning_summary),
            thinking_budget: self.thinking_budget.or(base.thinking_budget),
            max_tokens: self.max_tokens.or(base.max_tokens),
            max_tokens_field: self.max_tokens_field.or(base.max_tokens_field),
            temperature: self.temperature.or(base.temperature),
            top_p: self.top_p.or(base.top_p),
            context_window: self.context_window.or(base.context_window),
            ..base
        }
    }
}

fn factors<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<String, f64>, D::Error> {
    let factors = BTreeMap::<String, f64>::deserialize(input)?;
    for (tier, factor) in &factors {
        if !factor.is_finite() || *factor < 0.0 {
            return Err(D::Error::custom(format!(
                "the factor of the tier {tier} is {factor}. Give a multiple of the standard price, such as 2"
            )));
        }
    }
    Ok(factors)
}

/// The two names of Chat Completions' limit on output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LimitField {
    MaxTokens,
    MaxCompletionTokens,
}

impl LimitField {
    pub fn name(self) -> &'static str {
        match self {
            Self::MaxTokens => "max_tokens",
            Self::MaxCompletionTokens => "max_completion_tokens",
        }
    }
}
