//! What a reply cost.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::NaiveDate;
use serde_json::Value;

use crate::base::chat::Usage;
use crate::base::config::{Config, LongPrice, Price};
use crate::base::error::{InputError, bad_input};
use crate::base::text::decode::{parse_toml, read_text};
use crate::base::text::pattern;

/// Dollars for a million tokens. A rate this high is a mistake.
const ABSURD_RATE: f64 = 1e9;

/// The price of `model` (`provider/name`) on `today`: the user's, or else ours.
pub fn find(config: &Config, model: &str, today: NaiveDate) -> Result<Option<Price>, InputError> {
    let from_file = match &config.price_file {
        Some(path) => read_file(path)?,
        None => BTreeMap::new(),
    };
    let built_in: BTreeMap<String, Price> =
        parse_toml(Path::new("prices.toml"), include_str!("prices.toml"))?;
    // A dated snapshot costs what its model does.
    let undated = pattern!(r"-(20[0-9]{6}|20[0-9]{2}-[0-9]{2}-[0-9]{2})$").replace(model, "");
    let names = [
        model,
        without_provider(model),
        &undated,
        without_provider(&undated),
    ];
    let found = [&config.prices, &from_file, &built_in]
        .into_iter()
        .find_map(|table| names.iter().find_map(|name| table.get(*name)));
    let Some(price) = found else {
        return Ok(None);
    };
    if !has_valid_rates(price) {
        bad_input!(
            "the price of {model} is negative or not a number. Give US dollars for a million tokens"
        );
    }
    let is_current = price.until.is_none_or(|until| today <= until);
    Ok(is_current.then_some(*price))
}

fn without_provider(model: &str) -> &str {
    model.split_once('/').map_or(model, |(_, name)| name)
}

fn has_valid_rates(price: &Price) -> bool {
    let rates = [
        Some(price.input),
        Some(price.output),
        price.cache_read,
        price.cache_write,
        price.long.map(|long| long.input.min(long.output)),
    ];
    rates
        .iter()
        .flatten()
        .all(|rate| (0.0..ABSURD_RATE).contains(rate))
}

/// Reads our TOML, or LiteLLM's JSON.
fn read_file(path: &Path) -> Result<BTreeMap<String, Price>, InputError> {
    let text = read_text(path)?;
    if !text.trim_start().starts_with('{') {
        return parse_toml(path, &text);
    }
    let table: BTreeMap<String, Value> =
        serde_json::from_str(&text).map_err(|error| InputError::in_file(path, error))?;
    Ok(table
        .into_iter()
        .filter_map(|(name, entry)| Some((name, from_litellm(&entry)?)))
        .collect())
}

fn from_litellm(entry: &Value) -> Option<Price> {
    let rate = |name: &str| entry[name].as_f64().map(|per_token| per_token * 1e6);
    let long = entry.as_object()?.keys().find_map(|key| {
        let thousands: u64 = key
            .strip_prefix("input_cost_per_token_above_")?
            .strip_suffix("k_tokens")?
            .parse()
            .ok()?;
        Some(LongPrice {
            above: thousands * 1000,
            input: rate(key)?,
            output: rate(&key.replacen("input", "output", 1))?,
        })
    });
    Some(Price {
        input: rate("input_cost_per_token")?,
        output: rate("output_cost_per_token")?,
        cache_read: rate("cache_read_input_token_cost"),
        cache_write: rate("cache_creation_input_token_cost"),
        long,
        until: None,
        checked: None,
    })
}

impl Price {
    pub fn cost(&self, usage: Usage) -> f64 {
        let long = self.long.filter(|long| usage.input > long.above);
        let input = long.map_or(self.input, |long| long.input);
        let output = long.map_or(self.output, |long| long.output);
        // Cache rates are a share of the input rate, so they rise with it.
        let cached = |rate: Option<f64>| match rate {
            Some(rate) if self.input > 0.0 => rate * input / self.input,
            _ => input,
        };
        let fresh = usage
            .input
            .saturating_sub(usage.cache_read.saturating_add(usage.cache_write));
        let per_million = fresh as f64 * input
            + usage.cache_read as f64 * cached(self.cache_read)
            + usage.cache_write as f64 * cached(self.cache_write)
            + usage.output as f64 * output;
        per_million / 1e6
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn price(config: &str, model: &str, day: &str) -> Option<Price> {
        find(
            &toml::from_str(config).unwrap(),
            model,
            day.parse().unwrap(),
        )
        .unwrap()
    }

    #[test]
    fn cached_and_long_input_have_their_own_rates() {
        let sol = price("", "openai/gpt-6.1-sol-2026-09-01", "2026-12-01").unwrap();
        let usage = Usage {
            input: 100_000,
            cache_read: 60_000,
            cache_write: 20_000,
            output: 1_000,
            reasoning: 400,
        };
        assert!((sol.cost(usage) - (0.04 + 0.006 + 0.05 + 0.01)).abs() < 1e-12);
        assert!(
            (sol.cost(Usage {
                input: 300_000,
                output: 1_000,
                ..Usage::default()
            }) - 1.215)
                .abs()
                < 1e-12
        );
    }

    #[test]
    fn a_price_is_the_users_or_ours_or_unknown() {
        assert_eq!(
            price(
                "prices.'gpt-5.5' = { input = 1, output = 2 }",
                "openai/gpt-5.5",
                "2026-12-01"
            )
            .unwrap()
            .input,
            1.0
        );
        assert_eq!(price("", "openai/gpt-6.3-astra", "2026-12-01"), None);
        assert_eq!(price("", "vllm/gpt-5.5", "2026-12-01"), None);
        assert_eq!(price("", "google/gemini-3.8-flash", "2027-01-01"), None);
    }
}
