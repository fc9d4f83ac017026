//! The headers that a `[providers]` entry adds to its requests.

use reqwest::header::{HeaderName, HeaderValue};

use crate::base::config::ProviderSettings;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::pattern;
use crate::data::net::auth::Auth;

/// Adds the entry's `headers` and `key_header` to `auth`.
pub fn add_headers(
    auth: &mut Auth,
    provider: &str,
    settings: &ProviderSettings,
    env: &Env,
) -> Result<(), InputError> {
    let table = format!("[providers.{provider}]");
    if let Some(name) = &settings.key_header {
        auth.key_headers = vec![header_name(name, &table)?];
    }
    for (name, template) in &settings.headers {
        let header = header_name(name, &table)?;
        let place = format!("the header {name} of {table}");
        let text = fill_in(template, env).map_err(|variable| {
            InputError(format!(
                "{place} needs {variable}. Set it, in the environment or in a .env file"
            ))
        })?;
        let value = HeaderValue::from_str(text.trim()).ok();
        let Some(mut value) = value.filter(|_| text.is_ascii()) else {
            bad_input!("{place} holds a line break or a character that is not plain ASCII");
        };
        value.set_sensitive(is_secret(name));
        auth.headers.insert(header, value);
    }
    Ok(())
}

/// Keeps the entry's key and headers out of all that is stored or shown.
pub fn hide_secrets(settings: &ProviderSettings, env: &Env) {
    if let Some(key) = settings
        .key_variable
        .as_deref()
        .and_then(|name| env.get(name))
    {
        env.hide(key);
    }
    for (name, template) in &settings.headers {
        if let Ok(value) = fill_in(template, env)
            && is_secret(name)
        {
            let value = pattern!(r"(?i)^\s*(bearer|basic|token) +").replace(&value, "");
            // A label such as "Equity Research" may stand in any filing.
            if !pattern!(r"^[A-Za-z]+( [A-Za-z]+)+$").is_match(&value) {
                env.hide(&value);
            }
        }
    }
}

/// A version or a media type is public, and may stand in any page.
fn is_secret(name: &str) -> bool {
    !pattern!(r"(?i)^(accept|content-type|user-agent|anthropic-beta|.*-version)$").is_match(name)
}

fn header_name(name: &str, table: &str) -> Result<HeaderName, InputError> {
    // It is not quoted, since a whole header may have been pasted there.
    name.parse().map_err(|_| {
        InputError(format!(
            "a header's name in {table} has a space, a colon or the like. Write headers as \
             {{ \"X-Team\" = \"research\" }}"
        ))
    })
}

/// `template` with each `${NAME}` replaced, or else the first variable that is not set.
fn fill_in(template: &str, env: &Env) -> Result<String, String> {
    let mut text = template.to_owned();
    for found in pattern!(r"\$\{([A-Za-z0-9_]+)\}").captures_iter(template) {
        let value = env.get(&found[1]).ok_or_else(|| found[1].to_owned())?;
        text = text.replace(&found[0], value);
    }
    Ok(text)
}
