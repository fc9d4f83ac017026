//! The names under which a model's price may be listed.

use crate::agent::model::providers::own_name;
use crate::base::env::Env;
use crate::base::text::pattern;

/// LiteLLM's prefixes for a provider, where they differ from its name here.
const LITELLM_PREFIXES: &[(&str, &[&str])] = &[
    ("google", &["gemini"]),
    ("kimi", &["moonshot"]),
    ("together", &["together_ai"]),
    ("fireworks", &["fireworks_ai"]),
    ("azure", &["azure_ai"]),
    ("vertex", &["vertex_ai"]),
    ("bedrock", &["bedrock_mantle", "bedrock/mantle"]),
];
/// A cloud's price over the vendor's, for a request that is kept in one region.
const REGIONAL_MARKUP: f64 = 1.1;

/// The keys that may hold the price of `name`, the most exact first.
pub fn keys(name: &str) -> Vec<String> {
    let Some((prefix, model)) = name.split_once('/') else {
        return vec![name.to_owned(), undated(name)];
    };
    let lower_case = prefix.to_lowercase();
    let provider = own_name(&lower_case);
    let mut prefixes = vec![prefix, provider];
    for (known, others) in LITELLM_PREFIXES {
        if *known == provider {
            prefixes.extend(*others);
        }
    }
    let mut keys = Vec::new();
    for model in [model.to_owned(), undated(model)] {
        for prefix in &prefixes {
            keys.push(format!("{prefix}/{model}"));
        }
        keys.push(model);
    }
    keys
}

/// A dated snapshot costs what its model does.
fn undated(model: &str) -> String {
    pattern!(r"[-@](20[0-9]{6}|20[0-9]{2}-[0-9]{2}-[0-9]{2})$")
        .replace(model, "")
        .into_owned()
}

/// A vendor's model, as another company sells it.
pub struct Resold {
    /// The vendor's own `provider/name`.
    pub name: String,
    pub markup: f64,
}

/// The vendor's model behind `name`, where the name leaves no doubt. On Azure it never does, since
/// a deployment is called whatever its owner likes.
pub fn resold(name: &str, is_in_vertex_region: bool) -> Option<Resold> {
    let (prefix, id) = name.split_once('/')?;
    match own_name(&prefix.to_lowercase()) {
        "bedrock" => on_bedrock(id),
        "vertex" => on_vertex(id, is_in_vertex_region),
        "openrouter" => on_openrouter(id),
        _ => None,
    }
}

fn on_bedrock(id: &str) -> Option<Resold> {
    let parts = pattern!(
        r"(?x) ^
        (?: (?<profile> global | us | eu | apac | au | jp | ca ) \. )?
        (?<vendor> anthropic | openai ) \.
        (?<model> .+? )
        (?<version> -v [0-9]+ (?: : [0-9]+ )? )? $"
    )
    .captures(id)?;
    let markup = match parts.name("profile").map(|profile| profile.as_str()) {
        Some("global") => 1.0,
        // Mantle's ids have no version, and on Runtime the price of a bare id goes by region.
        None if parts.name("version").is_some() => return None,
        _ => REGIONAL_MARKUP,
    };
    let name = format!("{}/{}", &parts["vendor"], &parts["model"]);
    Some(Resold { name, markup })
}

/// Whether `name` is a model on Vertex whose location is not `global`, which costs more.
pub fn is_in_vertex_region(name: &str, env: &Env) -> bool {
    let Some((prefix, model)) = name.split_once('/') else {
        return false;
    };
    let (googles, claudes) = (env.get("GOOGLE_CLOUD_LOCATION"), env.get("CLOUD_ML_REGION"));
    let location = if model.starts_with("claude") {
        claudes.or(googles)
    } else {
        googles.or(claudes)
    };
    own_name(&prefix.to_lowercase()) == "vertex" && location.is_some_and(|place| place != "global")
}

fn on_vertex(model: &str, is_in_region: bool) -> Option<Resold> {
    let vendor = match model.split_once('-')?.0 {
        "gemini" => "google",
        "claude" => "anthropic",
        _ => return None,
    };
    let name = format!("{vendor}/{model}");
    let markup = if is_in_region { REGIONAL_MARKUP } else { 1.0 };
    Some(Resold { name, markup })
}

/// Open models are left out, since their price depends on who serves the request.
fn on_openrouter(id: &str) -> Option<Resold> {
    let name = match id.split_once('/')?.0 {
        // OpenRouter writes Claude's versions with a dot.
        "anthropic" => id.replace('.', "-"),
        "openai" | "google" => id.to_owned(),
        _ => return None,
    };
    Some(Resold { name, markup: 1.0 })
}
