//! The providers that are known by name.

use crate::base::config::Protocol::{self, Anthropic, Chat, Gemini, Responses};

pub struct Provider {
    /// The first is its own name; the rest are other harnesses' names for it.
    pub names: &'static [&'static str],
    pub protocol: Protocol,
    pub base: &'static str,
    /// The names in its `*_BASE_URL` variables, where they differ from `names`.
    pub base_url_names: Option<&'static [&'static str]>,
    /// The model that it lends to a jury that the user has not named.
    pub judge: Option<&'static str>,
    /// Without its own key, its judge is reached through OpenRouter.
    pub judges_through_openrouter: bool,
}

impl Provider {
    const fn new(names: &'static [&'static str], protocol: Protocol, base: &'static str) -> Self {
        Self {
            names,
            protocol,
            base,
            base_url_names: None,
            judge: None,
            judges_through_openrouter: false,
        }
    }

    const fn base_url_names(mut self, names: &'static [&'static str]) -> Self {
        self.base_url_names = Some(names);
        self
    }

    const fn judge(mut self, model: &'static str) -> Self {
        self.judge = Some(model);
        self
    }

    const fn or_through_openrouter(mut self) -> Self {
        self.judges_through_openrouter = true;
        self
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        PROVIDERS.iter().find(|known| known.names.contains(&name))
    }

    pub fn name(&self) -> &'static str {
        self.names[0]
    }
}

/// A provider that speaks a known protocol needs only a row here.
pub const PROVIDERS: &[Provider] = &[
    Provider::new(&["openai"], Responses, "https://api.openai.com/v1")
        .judge("gpt-6.1-sol")
        .or_through_openrouter(),
    Provider::new(&["anthropic"], Anthropic, "https://api.anthropic.com")
        .judge("claude-sonnet-5-5")
        .or_through_openrouter(),
    Provider::new(
        &["google", "gemini"],
        Gemini,
        "https://generativelanguage.googleapis.com",
    )
    .base_url_names(&["google", "google_gemini", "gemini"])
    .judge("gemini-3.1-pro-preview")
    .or_through_openrouter(),
    Provider::new(&["deepseek"], Chat, "https://api.deepseek.com").judge("deepseek-v4-pro"),
    Provider::new(&["xai", "grok"], Chat, "https://api.x.ai/v1").judge("grok-4.7"),
    Provider::new(&["mistral", "mistralai"], Chat, "https://api.mistral.ai/v1")
        .judge("mistral-large-latest"),
    Provider::new(&["openrouter"], Chat, "https://openrouter.ai/api/v1"),
    Provider::new(&["together"], Chat, "https://api.together.xyz/v1"),
    Provider::new(
        &["fireworks"],
        Chat,
        "https://api.fireworks.ai/inference/v1",
    ),
    Provider::new(&["kimi", "moonshot"], Chat, "https://api.moonshot.ai/v1"),
    Provider::new(&["vllm"], Chat, "http://localhost:8000/v1"),
    Provider::new(&["ollama"], Chat, "http://localhost:11434/v1"),
    Provider::new(&["llamacpp"], Chat, "http://localhost:8080/v1"),
];
