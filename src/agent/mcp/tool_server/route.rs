//! How a tool server is reached: its settings, checked and with their variables filled in.

use std::path::PathBuf;

use reqwest::header::HeaderMap;
use url::Url;

use crate::agent::headers::{fill_in, header_map, headers_in, headers_variable, hide_headers};
use crate::base::config::ServerSettings;
use crate::base::env::{Env, parse_base_url};
use crate::base::error::{InputError, bad_input};

pub enum Route {
    Stdio(Launch),
    Http { url: Url, headers: HeaderMap },
}

pub struct Launch {
    pub words: Vec<String>,
    /// Besides those of our own process.
    pub variables: Vec<(String, String)>,
    pub folder: Option<PathBuf>,
}

impl Route {
    pub fn new(name: &str, settings: &ServerSettings, env: &Env) -> Result<Self, InputError> {
        let table = format!("[mcp.{name}]");
        if let Some(url) = &settings.url {
            hide_headers(&settings.headers, env);
            let mut headers = header_map(&settings.headers, &table, env)?;
            headers.extend(headers_in(&headers_variable("MCP", name), env)?);
            let url = parse_base_url(&format!("the url of the MCP server {name}"), url)?;
            return Ok(Self::Http { url, headers });
        }
        let command = settings.command.as_deref().unwrap_or("");
        let Some(mut words) = shlex::split(command).filter(|words| !words.is_empty()) else {
            bad_input!("the command of the MCP server {name} is empty or has an unclosed quote");
        };
        words.extend(settings.args.iter().cloned());
        let mut variables = Vec::new();
        for (variable, value) in env.not_inherited() {
            variables.push((variable.to_owned(), value.to_owned()));
        }
        // Clones share their secrets, so a key that is set here is hidden everywhere.
        let mut servers_env = env.clone();
        for (variable, template) in &settings.env {
            let value = fill_in(template, &format!("{variable} in {table}"), env)?;
            servers_env.set(variable, &value);
            variables.push((variable.clone(), value));
        }
        Ok(Self::Stdio(Launch {
            words,
            variables,
            folder: settings.folder.clone(),
        }))
    }

    /// What a user can do about a server that does not start.
    pub fn advice(&self, name: &str) -> String {
        match self {
            Self::Stdio(_) => {
                "Check that its command serves MCP on standard input and output".into()
            }
            Self::Http { .. } => format!(
                "Check that it serves streamable HTTP at that address, and any headers in {}",
                headers_variable("MCP", name)
            ),
        }
    }
}
