use super::*;
use crate::agent::model::providers::available_judges;

fn try_price(config: &str, model: &str, day: &str) -> Result<Option<Price>, InputError> {
    price_on(
        day.parse().unwrap(),
        model,
        &toml::from_str(config).unwrap(),
        &Env::default(),
    )
}

fn price(config: &str, model: &str, day: &str) -> Option<Price> {
    try_price(config, model, day).unwrap()
}

fn rates(config: &str, model: &str) -> Option<[f64; 2]> {
    price(config, model, "2026-12-01").map(|price| [price.input, price.output])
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

#[test]
fn our_table_prices_the_vendors_models_and_dates_each_row() {
    for (model, expected) in [
        ("google/gemini-4-argon", [4.0, 20.0]),
        ("Gemini/gemini-4-argon", [4.0, 20.0]),
        ("mistralai/mistral-large-latest", [0.7, 2.1]),
        ("openai/gpt-6-sol", [2.0, 10.0]),
        ("anthropic/claude-opus-5", [5.0, 25.0]),
        ("anthropic/claude-sonnet-5", [2.0, 10.0]),
        ("anthropic/claude-haiku-4-5-20251001", [1.0, 5.0]),
        ("moonshot/kimi-k3", [3.0, 15.0]),
        ("deepseek/deepseek-v4-flash", [0.3, 1.2]),
    ] {
        assert_eq!(rates("", model), Some(expected), "{model}");
    }
    for (model, price) in Tables::read(&Config::default(), false).unwrap().built_in {
        assert!(
            price.checked.is_some() && has_valid_rates(&price),
            "{model}"
        );
    }
}

#[test]
fn every_default_judge_has_a_price_that_does_not_lapse() {
    let direct = "OPENAI ANTHROPIC GOOGLE DEEPSEEK XAI MISTRAL TOGETHER FIREWORKS KIMI";
    for (providers, count) in [(direct, 6), ("OPENROUTER", 3)] {
        let mut env = Env::default();
        for provider in providers.split(' ') {
            env.set(&format!("{provider}_API_KEY"), "key");
        }
        let judges = available_judges(&env);
        assert_eq!(judges.len(), count);
        for judge in judges {
            assert!(price("", &judge, "2100-01-01").is_some(), "{judge}");
        }
    }
}

#[test]
fn a_resold_model_has_our_price_only_where_its_name_leaves_no_doubt() {
    for (model, expected) in [
        ("bedrock/anthropic.claude-opus-5-5", [4.4, 22.0]),
        ("bedrock/openai.gpt-6.1-sol", [2.2, 11.0]),
        ("bedrock/global.anthropic.claude-opus-5-5", [4.0, 20.0]),
        (
            "bedrock/eu.anthropic.claude-haiku-4-5-20251001-v1:0",
            [1.1, 5.5],
        ),
        ("vertex/gemini-4-argon", [4.0, 20.0]),
        ("vertex/claude-haiku-4-5@20251001", [1.0, 5.0]),
        ("openrouter/anthropic/claude-sonnet-5.5", [2.0, 10.0]),
    ] {
        assert_eq!(rates("", model), Some(expected), "{model}");
    }
    for model in [
        "azure/gpt-6.1-sol",
        "bedrock/us-gov.anthropic.claude-opus-5-5",
        "bedrock/anthropic.claude-haiku-4-5-20251001-v1:0",
        "vertex/gpt-6.1-sol",
        "openrouter/openai/gpt-6.1-sol:free",
        "openrouter/deepseek/deepseek-v4-pro",
        "together/deepseek/deepseek-v4-pro",
    ] {
        assert_eq!(rates("", model), None, "{model}");
    }
    let sol = price("", "bedrock/us.openai.gpt-6.1-sol", "2026-12-01").unwrap();
    assert_eq!(sol.cache_read, Some(0.11));
    assert_eq!(sol.long.unwrap().output, 16.5);
}

#[test]
fn litellms_keys_are_matched_to_our_providers() {
    let cases = [
        ("google/a", "gemini/a"),
        ("kimi/a", "moonshot/a"),
        ("together/org/a", "together_ai/org/a"),
        (
            "fireworks/accounts/f/models/a",
            "fireworks_ai/accounts/f/models/a",
        ),
        ("azure/a", "azure/a"),
        ("azure/b", "azure_ai/b"),
        ("bedrock/a", "bedrock_mantle/a"),
        ("bedrock/us.a-v1:0", "us.a-v1:0"),
        ("vertex/a@20260101", "vertex_ai/a"),
        ("openai/a", "a"),
    ];
    let mut table = serde_json::json!({"sample_spec": {"input_cost_per_token": "words"}});
    for (index, (_, key)) in cases.iter().enumerate() {
        table[key] = serde_json::json!({
            "input_cost_per_token": index as f64 * 1e-6,
            "output_cost_per_token": 2.1e-6,
        });
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, table.to_string()).unwrap();
    let written: DateTime<Utc> = "2026-03-04T12:00:00Z".parse().unwrap();
    file.as_file().set_modified(written.into()).unwrap();
    let config = format!("price_file = {:?}", file.path());
    for (index, (model, _)) in cases.iter().enumerate() {
        assert_eq!(rates(&config, model), Some([index as f64, 2.1]), "{model}");
    }
    let checked = price(&config, "kimi/a", "2026-12-01").unwrap().checked;
    assert_eq!(checked, Some(written.date_naive()));
}

#[test]
fn a_deployment_takes_the_price_of_the_model_that_it_names() {
    for table in ["models", "judges"] {
        let config = format!("{table}.'azure/ours'.price_as = 'openai/gpt-6.1-sol'\n");
        assert_eq!(rates(&config, "azure/ours"), Some([2.0, 10.0]));
        let with_own = config + "prices.'azure/ours' = { input = 1, output = 3 }";
        assert_eq!(rates(&with_own, "azure/ours"), Some([1.0, 3.0]));
    }
    let misspelt = "models.'azure/ours'.price_as = 'openai/gpt-6.1-soll'";
    let error = try_price(misspelt, "azure/ours", "2026-12-01").unwrap_err();
    assert!(error.0.contains("Use openai/gpt-6.1-sol,"), "{error}");
}

#[test]
fn both_long_rates_must_be_numbers() {
    for long in [
        "input = nan, output = 1",
        "input = 1, output = nan",
        "input = 1, output = inf",
        "input = 1e12, output = 1",
        "input = 1, output = -1",
    ] {
        let config =
            format!("prices.m = {{ input = 1, output = 1, long = {{ above = 9, {long} }} }}");
        assert!(
            try_price(&config, "vllm/m", "2026-12-01").is_err(),
            "{long}"
        );
    }
}

#[test]
fn a_region_of_vertex_costs_a_tenth_more() {
    let entry = serde_json::json!({
        "input_cost_per_token": 1e-6,
        "output_cost_per_token": 2e-6,
        "regional_endpoint_uplift_multiplier": 1.1,
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!(r#"{{"vertex_ai/a": {entry}}}"#)).unwrap();
    let config: Config = toml::from_str(&format!("price_file = {:?}", file.path())).unwrap();
    for (location, model, input) in [
        ("global", "vertex/claude-opus-5-5", 4.0),
        ("europe-west1", "vertex/claude-opus-5-5", 4.4),
        ("europe-west1", "anthropic/claude-opus-5-5", 4.0),
        ("global", "vertex/a", 1.0),
        ("us", "vertex/a", 1.1),
    ] {
        let mut env = Env::default();
        env.set("GOOGLE_CLOUD_LOCATION", location);
        let price = super::price(model, &config, &env).unwrap().unwrap();
        assert_eq!(price.input, input, "{model} in {location}");
    }
}
