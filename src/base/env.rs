//! The variables that configure providers and sources, and the secrets among them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use crate::base::error::{InputError, bad_input};
use crate::base::text::decode::read_text;
use crate::base::text::pattern;

/// Shorter values are placeholders such as `EMPTY`, and hiding them would damage ordinary text.
const SHORTEST_SECRET: usize = 8;
/// What stands in a secret's place.
pub(crate) const HIDDEN: &str = "[hidden]";
/// Each is read in lower case too.
pub(crate) const PROXY_VARIABLES: [&str; 4] =
    ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"];

/// Environment variables. It has no `Debug`, so that keys cannot reach a log.
#[derive(Clone, Default)]
pub struct Env {
    variables: BTreeMap<String, String>,
    /// Longest first, since one may hold another. Clones share them, so that all learn of a token
    /// that is issued during a run.
    secrets: Arc<RwLock<Vec<String>>>,
}

impl Env {
    /// The process's variables, over those in the working folder's `.env`.
    pub fn load() -> Result<Self, InputError> {
        let mut env = Self::default();
        let file = Path::new(".env");
        if file.is_file() {
            for (name, value) in parse_dotenv(&read_text(file)?)? {
                if is_proxy_set_in_process(&name) {
                    env.hide_proxy_password(&value);
                } else {
                    env.set(&name, &value);
                }
            }
        }
        for (name, value) in std::env::vars_os() {
            env.set(&name.to_string_lossy(), &value.to_string_lossy());
        }
        Ok(env)
    }

    /// Sets a variable for Tickmark alone. An empty value counts as not set.
    pub fn set(&mut self, name: &str, value: &str) {
        let value = value.trim();
        if value.is_empty() {
            return;
        }
        if pattern!(r"(?i)(^|_)(KEYS?|TOKEN|TOKEN_BEDROCK|SECRET|PASSWORD)$").is_match(name) {
            self.hide(value);
        } else if is_proxy_variable(name) {
            self.hide_proxy_password(value);
        } else if let Some(password) = Url::parse(value).ok().as_ref().and_then(Url::password) {
            self.hide(password);
        }
        self.variables.insert(name.to_owned(), value.to_owned());
    }

    /// Hides it as it is written, as it is meant, and as it is sent, which a proxy may repeat.
    fn hide_proxy_password(&mut self, address: &str) {
        if let Some(url) = parse_proxy(address)
            && let Some(written) = url.password()
        {
            let user = percent_decode_str(url.username()).decode_utf8_lossy();
            let password = percent_decode_str(written).decode_utf8_lossy();
            self.hide(written);
            self.hide(&password);
            self.hide(&BASE64_STANDARD.encode(format!("{user}:{password}")));
        }
    }

    /// Treats `value`, or each of several joined by `;`, as a secret.
    pub(crate) fn hide(&self, value: &str) {
        // Local servers are often given a word or a number for a key, and either may stand in any filing.
        let is_word =
            |key: &str| key.len() < 16 && pattern!(r"^([A-Za-z_]+|[0-9]+)$").is_match(key);
        let mut secrets = self.secrets.write().unwrap_or_else(PoisonError::into_inner);
        for key in value.split(';').map(str::trim) {
            if key.len() < SHORTEST_SECRET
                || is_word(key)
                || secrets.iter().any(|known| known == key)
            {
                continue;
            }
            secrets.push(key.to_owned());
            // Some servers escape the slashes in their JSON.
            if key.contains('/') {
                secrets.push(key.replace('/', "\\/"));
            }
        }
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    }

    fn secrets(&self) -> RwLockReadGuard<'_, Vec<String>> {
        self.secrets.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// The variables that a child process would lack, such as those of `.env`.
    pub(crate) fn not_inherited(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables
            .iter()
            .filter(|(name, _)| std::env::var_os(name).is_none())
            .map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// The first of `names` that is set, with its value, checked to be fit for an HTTP header.
    pub(crate) fn key<'a>(&self, names: &[&'a str]) -> Result<Option<(&'a str, &str)>, InputError> {
        let Some((name, key)) = names.iter().find_map(|name| Some((*name, self.get(name)?))) else {
            return Ok(None);
        };
        if !key.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
            bad_input!(
                "{name} holds a line break or a character that is not plain ASCII. Paste it again"
            );
        }
        Ok(Some((name, key)))
    }

    /// The address in `name`, or else `default`.
    pub(crate) fn url(&self, name: &str, default: &str) -> Result<Url, InputError> {
        parse_base_url(name, self.get(name).unwrap_or(default))
    }

    pub(crate) fn cache_dir(&self) -> PathBuf {
        let default = || {
            dirs::cache_dir()
                .unwrap_or_else(std::env::temp_dir)
                .join("tickmark")
        };
        self.get("TICKMARK_CACHE_DIR")
            .map_or_else(default, PathBuf::from)
    }

    /// `text` without any secret: servers echo keys in their errors.
    pub(crate) fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::from(text);
        for secret in self.secrets().iter() {
            if text.contains(secret) {
                text = text.replace(secret, HIDDEN).into();
            }
        }
        text
    }

    /// Scrubs `text`. If it is JSON, as a call's arguments are, escapes do not hide a secret.
    pub(crate) fn scrub_in_place(&self, text: &mut String) {
        if let Cow::Owned(scrubbed) = self.scrub(text) {
            *text = scrubbed;
        }
        if !self.secrets().is_empty()
            && text.contains('\\')
            && let Some(Ok(json)) = serde_json::Deserializer::from_str(text)
                .into_iter::<Value>()
                .next()
        {
            let mut scrubbed = json.clone();
            self.scrub_json(&mut scrubbed);
            if scrubbed != json {
                *text = scrubbed.to_string();
            }
        }
    }

    /// Scrubs every string in `value`, the names of fields too.
    pub(crate) fn scrub_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.scrub_in_place(text),
            Value::Array(items) => {
                for item in items {
                    self.scrub_json(item);
                }
            }
            Value::Object(fields) => {
                for (mut name, mut field) in std::mem::take(fields) {
                    self.scrub_in_place(&mut name);
                    self.scrub_json(&mut field);
                    fields.insert(name, field);
                }
            }
            _ => {}
        }
    }

    /// Scrubs the text that `pieces` make together. The mark goes where the secret began.
    pub(crate) fn scrub_pieces(&self, pieces: &mut [&mut String]) {
        for secret in self.secrets().iter() {
            let whole: String = pieces.iter().map(|piece| piece.as_str()).collect();
            // From the last, so that the earlier ones stay where they were found.
            for (start, _) in whole.rmatch_indices(secret.as_str()) {
                hide_across(pieces, start..start + secret.len());
            }
        }
    }

    pub(crate) fn is_leaked_in(&self, bytes: &[u8]) -> bool {
        self.secrets()
            .iter()
            .any(|secret| memchr::memmem::find(bytes, secret.as_bytes()).is_some())
    }
}

/// Hides `span` of the text that `pieces` make together.
fn hide_across(pieces: &mut [&mut String], span: Range<usize>) {
    let mut offset = 0;
    for piece in pieces {
        let end = offset + piece.len();
        if span.start < end && offset < span.end {
            let mark = if span.start >= offset { HIDDEN } else { "" };
            piece.replace_range(
                span.start.saturating_sub(offset)..span.end.min(end) - offset,
                mark,
            );
        }
        offset = end;
    }
}

pub(crate) fn parse_base_url(name: &str, value: &str) -> Result<Url, InputError> {
    match Url::parse(value) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => {
            bad_input!("{name} is not an address. Write it in full, as in http://localhost:8000/v1")
        }
    }
}

fn is_proxy_variable(name: &str) -> bool {
    PROXY_VARIABLES.contains(&name.to_uppercase().as_str())
}

/// The process's `https_proxy` stands over the `HTTPS_PROXY` of `.env`, and the other way round.
fn is_proxy_set_in_process(name: &str) -> bool {
    let is_set = |name: String| std::env::var(name).is_ok_and(|value| !value.trim().is_empty());
    is_proxy_variable(name) && (is_set(name.to_uppercase()) || is_set(name.to_lowercase()))
}

/// A proxy's address may leave out its scheme.
pub(crate) fn parse_proxy(address: &str) -> Option<Url> {
    if address.contains("://") {
        Url::parse(address).ok()
    } else {
        Url::parse(&format!("http://{address}")).ok()
    }
}

/// Reads `NAME=value` lines. Unquoted values may hold spaces, as `SEC_USER_AGENT` always does.
fn parse_dotenv(text: &str) -> Result<Vec<(String, String)>, InputError> {
    let unquoted = pattern!(
        r#"(?mx) ^
        (?<name> [\x20\t]* (?: export\x20 )? \w+ ) [\x20\t]* = [\x20\t]*
        (?<value> [^\s'"] [^'\n]*? )
        (?: [\x20\t]+ \# .* )?  # a comment
        [\x20\t]* $"#
    );
    let quoted = unquoted.replace_all(text, |found: &regex::Captures| {
        // Quotes would stop another variable from being filled in.
        if found["value"].contains("${") {
            found[0].to_owned()
        } else {
            format!("{}='{}'", &found["name"], &found["value"])
        }
    });
    dotenvy::from_read_iter(quoted.as_bytes())
        .collect::<Result<_, _>>()
        .map_err(|error| unreadable_dotenv(&quoted, &error))
}

/// The line itself may hold a key, so only its number is shown.
fn unreadable_dotenv(text: &str, error: &dotenvy::Error) -> InputError {
    let mut place = String::new();
    if let dotenvy::Error::LineParse(unread, _) = error
        && let Some(first) = unread.lines().next()
        && let Some(index) = text.lines().position(|line| line.contains(first))
    {
        place = format!(", line {}", index + 1);
    }
    InputError(format!(
        ".env{place}: cannot be read. Write each line as NAME=value or NAME=\"value\""
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dotenv_files_are_read_as_people_write_them() {
        let text = "# keys\nexport A = one;two # both\nB=Acme Research me@example.com\n\
            C=\"x y\"\nD=p$ss\nE=\n";
        let read = parse_dotenv(text).unwrap();
        let values: Vec<_> = read.iter().map(|(_, value)| value.as_str()).collect();
        assert_eq!(
            values,
            ["one;two", "Acme Research me@example.com", "x y", "p$ss", ""]
        );
        assert_eq!(
            parse_dotenv("A=1\nsk-secret-12345\n")
                .unwrap_err()
                .0
                .split(':')
                .next(),
            Some(".env, line 2")
        );
    }

    #[test]
    fn every_key_is_scrubbed() {
        let mut env = Env::default();
        env.set("SEC_EDGAR_API_KEY", "first-key-1;second-key-2");
        env.set("VLLM_API_KEY", "EMPTY");
        env.set("A_API_KEY", "abc/def+ghi1==");
        env.set("B_API_KEY", "12345678");
        assert_eq!(
            env.scrub(r"abc\/def+ghi1== 9123456780"),
            "[hidden] 9123456780"
        );
        assert_eq!(env.scrub("bad second-key-2, EMPTY"), "bad [hidden], EMPTY");
    }
}
