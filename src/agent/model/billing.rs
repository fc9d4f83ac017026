//! What a response says about its own cost.

use std::sync::Once;

use serde_json::Value;

use crate::base::chat::Usage;
use crate::base::config::{ModelSettings, Price};

/// xAI's unit of cost.
const TICKS_IN_A_DOLLAR: f64 = 1e10;

/// What a response says of its cost, apart from its token counts.
#[derive(Default)]
pub struct Billing {
    pub stated_cost: Option<f64>,
    /// The service tier that served it, or empty.
    pub tier: String,
}

impl Billing {
    /// The stated cost, or else that of `usage` on this tier.
    pub fn cost(
        &self,
        usage: Option<Usage>,
        price: Option<Price>,
        settings: &ModelSettings,
    ) -> Option<f64> {
        self.stated_cost
            .or_else(|| Some(price?.cost(usage?) * tier_factor(&self.tier, settings)?))
    }
}

/// What a request would cost on the service tier that `settings` ask for.
pub fn expected_cost(usage: Usage, price: Option<Price>, settings: &ModelSettings) -> Option<f64> {
    let tier = settings.extra.get("service_tier").and_then(Value::as_str);
    Some(price?.cost(usage) * tier_factor(tier.unwrap_or(""), settings)?)
}

/// The cost that a response's `usage` states, as OpenRouter's and xAI's do.
pub fn stated_cost(usage: &Value) -> Option<f64> {
    let amount = |value: &Value| value.as_f64().filter(|amount| *amount >= 0.0);
    if let Some(ticks) = amount(&usage["cost_in_usd_ticks"]) {
        return Some(ticks / TICKS_IN_A_DOLLAR);
    }
    let cost = amount(&usage["cost"])?;
    if usage["is_byok"] != true {
        return Some(cost);
    }
    // With the user's own key, `cost` is only OpenRouter's fee, and the model's maker bills the rest.
    Some(cost + amount(&usage["cost_details"]["upstream_inference_cost"])?)
}

/// What the standard price is multiplied by on the `tier` that served a reply, if that is known.
fn tier_factor(tier: &str, settings: &ModelSettings) -> Option<f64> {
    static WARNING: Once = Once::new();
    if let Some(factor) = settings.tier_factors.get(tier) {
        return Some(*factor);
    }
    match tier {
        "flex" => Some(0.5),
        // No one multiple is known to hold for every model on these.
        "priority" | "fast" | "ultrafast" | "offpeak" => {
            WARNING.call_once(|| {
                tracing::warn!(
                    "the cost of replies on the {tier} tier is unknown. Give its multiple of the \
                     standard price in the model's settings, as in tier_factors.{tier} = 2"
                );
            });
            None
        }
        _ => Some(1.0),
    }
}
