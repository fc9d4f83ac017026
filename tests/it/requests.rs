//! How a model's settings become a request: limits, efforts and reasoning summaries.

use crate::support::chat::*;
use crate::support::vendors::*;
use crate::support::*;

/// The body of the first request that `model` is sent.
fn first_body(model: &str, settings: &str) -> Value {
    let server = Server::start(|_| error(401, "invalid_api_key"));
    episode(model, &server, settings, "").1.exits(1);
    server.requests()[0].body.clone()
}

#[test]
fn chat_completions_is_sent_its_limit_under_the_name_that_the_model_takes() {
    let limit = "max_tokens = 99";
    let old_name = "max_tokens = 99\nmax_tokens_field = 'max_tokens'";
    let new_name = "max_tokens = 99\nmax_tokens_field = 'max_completion_tokens'";
    let in_extra = "extra.max_completion_tokens = 99";
    for (model, settings, max_tokens, max_completion_tokens) in [
        ("fireworks/m", "", Some(65_536), None),
        ("fireworks/m", limit, Some(99), None),
        ("fireworks/m", in_extra, None, Some(99)),
        ("together/m", "", None, None),
        ("gateway/gpt-5.5", limit, None, Some(99)),
        ("gateway/openai.gpt-6.1-sol", limit, None, Some(99)),
        ("gateway/openai/o4-mini", limit, None, Some(99)),
        ("gateway/gpt-4o", limit, Some(99), None),
        ("gateway/gpt-oss-120b", limit, Some(99), None),
        ("gateway/gpt-5.5", old_name, Some(99), None),
        ("gateway/analyst", new_name, None, Some(99)),
        ("ollama/gpt-5-distilled", limit, Some(99), None),
    ] {
        let body = first_body(model, settings);
        assert_eq!(
            ["max_tokens", "max_completion_tokens"].map(|field| body[field].as_u64()),
            [max_tokens, max_completion_tokens],
            "{model} with {settings}"
        );
    }
}
