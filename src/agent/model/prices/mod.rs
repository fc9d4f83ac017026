//! What a reply cost.

mod names;

use std::collections::BTreeMap;
use std::path::Path;

use chrono::{DateTime, NaiveDate, Utc};
use serde_json::Value;

use crate::base::chat::Usage;
use crate::base::config::{Config, LongPrice, Price};
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::decode::{parse_toml, read_text};
use crate::base::text::nearest;
use names::{is_in_vertex_region, keys, resold};

/// Dollars for a million tokens. A rate this high is a mistake.
const ABSURD_RATE: f64 = 1e9;

type Table = BTreeMap<String, Price>;

/// Today's price of the model `name`: the user's, or else ours.
pub fn price(name: &str, config: &Config, env: &Env) -> Result<Option<Price>, InputError> {
    price_on(Utc::now().date_naive(), name, config, env)
}

/// Whether each reply of the model says what it cost, so that it needs no price.
pub fn states_own_cost(name: &str) -> bool {
    name.starts_with("openrouter/")
}

fn price_on(
    day: NaiveDate,
    name: &str,
    config: &Config,
    env: &Env,
) -> Result<Option<Price>, InputError> {
    let tables = Tables::read(config, is_in_vertex_region(name, env))?;
    let found = match config.price_as(name) {
        Some(other) if !config.prices.contains_key(name) => Some(tables.priced_as(name, other)?),
        _ => tables.find(name),
    };
    let Some(price) = found else {
        return Ok(None);
    };
    if !has_valid_rates(&price) {
        bad_input!(
            "the price of {name} is negative or not a number. Give US dollars for a million tokens"
        );
    }
    let is_current = price.until.is_none_or(|until| day <= until);
    Ok(is_current.then_some(price))
}

struct Tables<'a> {
    configured: &'a Table,
    from_file: Table,
    built_in: Table,
    is_in_vertex_region: bool,
}

impl<'a> Tables<'a> {
    fn read(config: &'a Config, is_in_vertex_region: bool) -> Result<Self, InputError> {
        Ok(Self {
            configured: &config.prices,
            from_file: match &config.price_file {
                Some(path) => read_file(path, is_in_vertex_region)?,
                None => Table::new(),
            },
            built_in: parse_toml(Path::new("prices.toml"), include_str!("../prices.toml"))?,
            is_in_vertex_region,
        })
    }

    fn find(&self, name: &str) -> Option<Price> {
        let users = listed(self.configured, name).or_else(|| listed(&self.from_file, name));
        if users.is_some() {
            return users;
        }
        if let Some(resold) = resold(name, self.is_in_vertex_region) {
            return Some(listed(&self.built_in, &resold.name)?.times(resold.markup));
        }
        // Another host's `deepseek/deepseek-v4-pro` does not cost what DeepSeek's own does.
        let is_hosted_elsewhere = name.matches('/').count() > 1;
        listed(&self.built_in, name).filter(|_| !is_hosted_elsewhere)
    }

    /// The price of `other`, which the `price_as` of `name` names.
    fn priced_as(&self, name: &str, other: &str) -> Result<Price, InputError> {
        if let Some(price) = self.find(other) {
            return Ok(price);
        }
        let known = self.configured.keys().chain(self.built_in.keys());
        let meant = match nearest(other, known.map(String::as_str)) {
            Some(meant) => meant.to_string(),
            None => "a provider/name that has one".to_owned(),
        };
        bad_input!(
            "the price_as of {name} is \"{other}\", which has no known price. Use {meant}, or give \
             its price under [prices]"
        )
    }
}

fn listed(table: &Table, name: &str) -> Option<Price> {
    keys(name).iter().find_map(|key| table.get(key)).copied()
}

fn has_valid_rates(price: &Price) -> bool {
    let rates = [
        Some(price.input),
        Some(price.output),
        price.cache_read,
        price.cache_write,
        price.long.map(|long| long.input),
        price.long.map(|long| long.output),
    ];
    rates
        .iter()
        .flatten()
        .all(|rate| (0.0..ABSURD_RATE).contains(rate))
}

/// Reads our TOML, or LiteLLM's JSON.
fn read_file(path: &Path, is_in_vertex_region: bool) -> Result<Table, InputError> {
    let text = read_text(path)?;
    if !text.trim_start().starts_with('{') {
        return parse_toml(path, &text);
    }
    let table: BTreeMap<String, Value> =
        serde_json::from_str(&text).map_err(|error| InputError::in_file(path, error))?;
    // LiteLLM gives no dates, but its prices are no newer than the file.
    let written = path.metadata().and_then(|file| file.modified()).ok();
    let checked = written.map(|time| DateTime::<Utc>::from(time).date_naive());
    let mut prices = Table::new();
    for (name, entry) in table {
        let markup = entry["regional_endpoint_uplift_multiplier"].as_f64();
        let markup = markup.filter(|_| is_in_vertex_region).unwrap_or(1.0);
        if let Some(price) = from_litellm(&entry, checked) {
            prices.insert(name, price.times(markup));
        }
    }
    Ok(prices)
}

/// `rate` times `factor`, without the stray last digits that a product of floats has.
fn scaled(rate: f64, factor: f64) -> f64 {
    (rate * factor * 1e9).round() / 1e9
}

fn from_litellm(entry: &Value, checked: Option<NaiveDate>) -> Option<Price> {
    let rate = |name: &str| entry[name].as_f64().map(|per_token| scaled(per_token, 1e6));
    let long = entry.as_object()?.keys().find_map(|key| {
        let thousands: u64 = key
            .strip_prefix("input_cost_per_token_above_")?
            .strip_suffix("k_tokens")?
            .parse()
            .ok()?;
        Some(LongPrice {
            above: thousands.checked_mul(1000)?,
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
        checked,
    })
}

impl Price {
    fn times(self, factor: f64) -> Self {
        let times = |rate| scaled(rate, factor);
        Self {
            input: times(self.input),
            output: times(self.output),
            cache_read: self.cache_read.map(times),
            cache_write: self.cache_write.map(times),
            long: self.long.map(|long| LongPrice {
                input: times(long.input),
                output: times(long.output),
                ..long
            }),
            ..self
        }
    }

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
mod tests;
