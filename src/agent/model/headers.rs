//! The headers that a `[providers]` entry adds to its requests.

use crate::agent::headers::{header_map, header_name, hide_headers};
use crate::base::config::ProviderSettings;
use crate::base::env::Env;
use crate::base::error::InputError;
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
    auth.headers
        .extend(header_map(&settings.headers, &table, env)?);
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
    hide_headers(&settings.headers, env);
}
