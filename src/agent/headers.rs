//! The headers that a user adds to requests, and the secrets among them.

use std::collections::BTreeMap;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::pattern;

/// Values by the headers' names. `${NAME}` in a value stands for a variable.
pub type Templates = BTreeMap<String, String>;

/// `table` says where the templates stand, for errors.
pub fn header_map(templates: &Templates, table: &str, env: &Env) -> Result<HeaderMap, InputError> {
    let mut headers = HeaderMap::new();
    for (name, template) in templates {
        let header = header_name(name, table)?;
        let place = format!("the header {name} of {table}");
        let text = fill_in(template, &place, env)?;
        let value = HeaderValue::from_str(text.trim()).ok();
        let Some(mut value) = value.filter(|_| text.is_ascii()) else {
            bad_input!("{place} holds a line break or a character that is not plain ASCII");
        };
        value.set_sensitive(is_secret(name));
        headers.insert(header, value);
    }
    Ok(headers)
}

/// Keeps the headers' values out of all that is stored or shown.
pub fn hide_headers(templates: &Templates, env: &Env) {
    for (name, template) in templates {
        if let Ok(value) = fill_in(template, name, env)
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

/// The variable with the headers for the `kind` of thing called `name`, as in
/// `TICKMARK_AGENT_MY_DESK_HEADERS`.
pub fn headers_variable(kind: &str, name: &str) -> String {
    let name = pattern!(r"[^A-Za-z0-9]").replace_all(name, "_");
    format!("TICKMARK_{kind}_{}_HEADERS", name.to_uppercase())
}

/// The headers that `variable` holds, one to a line. Their values are hidden from now on.
pub fn headers_in(variable: &str, env: &Env) -> Result<HeaderMap, InputError> {
    let mut templates = Templates::new();
    let lines = env.get(variable).unwrap_or("").lines();
    for line in lines.map(str::trim).filter(|line| !line.is_empty()) {
        let header = pattern!(r"^([\w-]+) *:(.*)$").captures(line);
        let Some(header) = header else {
            bad_input!(
                "{variable} must hold one header to a line, as in Authorization: Bearer TOKEN"
            );
        };
        templates.insert(header[1].to_owned(), header[2].trim().to_owned());
    }
    hide_headers(&templates, env);
    header_map(&templates, variable, env)
}

/// A version or a media type is public, and may stand in any page.
fn is_secret(name: &str) -> bool {
    !pattern!(r"(?i)^(accept|content-type|user-agent|anthropic-beta|.*-version)$").is_match(name)
}

pub fn header_name(name: &str, table: &str) -> Result<HeaderName, InputError> {
    // It is not quoted, since a whole header may have been pasted there.
    name.parse().map_err(|_| {
        InputError(format!(
            "a header's name in {table} has a space, a colon or the like. Write headers as \
             {{ \"X-Team\" = \"research\" }}"
        ))
    })
}

/// `template` with each `${NAME}` replaced. `place` says where it stands, for errors.
pub fn fill_in(template: &str, place: &str, env: &Env) -> Result<String, InputError> {
    let mut text = template.to_owned();
    for found in pattern!(r"\$\{([A-Za-z0-9_]+)\}").captures_iter(template) {
        let variable = &found[1];
        let Some(value) = env.get(variable) else {
            bad_input!("{place} needs {variable}. Set it, in the environment or in a .env file");
        };
        text = text.replace(&found[0], value);
    }
    Ok(text)
}
