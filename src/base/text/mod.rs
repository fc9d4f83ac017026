//! Small jobs on text that every layer needs.

pub mod any_case;
pub mod dates;
pub mod decode;

use std::borrow::Cow;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

/// A regular expression that is compiled once, on first use. Repeating a Unicode class such as `\w` makes that
/// slow, and a Unicode `\b` slows matching, so patterns on busy paths turn Unicode off with `(?-u)`.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// A pattern that is only asked whether short texts match, on the path of every filing. It skips the literal search
/// that `pattern!` prepares, which takes longer to build than it saves there.
macro_rules! light_pattern {
    ($source:expr) => {{
        use regex_automata::meta::Regex;
        static PATTERN: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
            let config = Regex::config()
                .auto_prefilter(false)
                .onepass(false)
                .dfa(false);
            Regex::builder()
                .configure(config)
                .build($source)
                .expect("a valid pattern")
        });
        &*PATTERN
    }};
}
pub(crate) use light_pattern;

/// At most `limit` characters of `text`, with an ellipsis where it was cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()).into(),
        None => text.into(),
    }
}

/// `text` on one line, with single spaces.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Letters and digits only, in lower case: the form in which names that people type are compared.
pub fn simplify(text: &str) -> String {
    text.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// The form in which two typings of one text are equal, whatever their case, spacing or encoding of accents.
pub fn folded(text: &str) -> String {
    squeeze(text).to_lowercase().nfc().collect()
}

/// An address without its scheme, fragment and last slash, or the prefix of EDGAR's viewer.
pub fn bare_address(url: &str) -> String {
    pattern!(r"^\w+://(www\.)?|#.*|/+$|ix\?doc=/")
        .replace_all(url.trim(), "")
        .into_owned()
}

/// A reply without the reasoning that some models open it with.
pub fn without_thinking(reply: &str) -> &str {
    pattern!(r"(?s)^\s*<think(ing)?>.*?(</think(ing)?>|$)")
        .find(reply)
        .map_or(reply, |thought| &reply[thought.end()..])
}

/// `1234567` as `1,234,567`.
pub fn thousands(number: impl ToString) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    groups.join(",")
}

/// `value` as `write` gives it, or a dash where it is unknown.
pub fn or_dash<T>(value: Option<T>, write: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| "–".to_owned(), write)
}

/// `1 turn`, `2 turns`.
pub fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", thousands(count))
}

/// `text` with control codes made visible, so that a page or a model cannot drive the terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    // The two ranges change the direction of text.
    let control = pattern!(r"\r\n|[\p{Cc}\u{202a}-\u{202e}\u{2066}-\u{2069}&&[^\n\t]]");
    control.replace_all(text, |found: &regex::Captures| match &found[0] {
        "\r\n" => "\n".to_owned(),
        code => code.escape_default().to_string(),
    })
}

/// `text` for a CSV cell: a spreadsheet would run it if it started like a formula.
pub fn inert(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\n']) {
        format!("'{text}")
    } else {
        text.into_owned()
    }
}

/// A name that is safe as a file name on every system. Different texts may give the same name.
pub fn slug(text: &str) -> String {
    let safe = pattern!(r"[^A-Za-z0-9_.-]+").replace_all(text, "-");
    let short: String = safe.chars().take(60).collect();
    short.trim_matches(['.', '-']).to_owned()
}

/// Replaces each `{{name}}` for which `value` has a text, in one pass: braces inside the values stay as they are.
pub fn fill<'a>(template: &str, mut value: impl FnMut(&str) -> Option<Cow<'a, str>>) -> String {
    let filled = PLACEHOLDER.replace_all(template, |found: &regex::Captures| {
        value(found[1].trim()).unwrap_or_else(|| found[0].to_owned().into())
    });
    filled.into_owned()
}

/// The names in a template's `{{name}}` placeholders, each once, in order.
pub fn placeholders(template: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for found in PLACEHOLDER.captures_iter(template) {
        let (_, [name]) = found.extract();
        if !names.contains(&name.trim()) {
            names.push(name.trim());
        }
    }
    names
}

static PLACEHOLDER: LazyLock<&regex::Regex> = LazyLock::new(|| pattern!(r"\{\{([^{}\n]+)\}\}"));

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(word, candidate), candidate));
    scored
        .filter(|(distance, candidate)| *distance <= (candidate.len() / 4).min(2))
        .min()
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filling_leaves_braces_inside_values_alone() {
        let filled = fill("{{a}} {{ b }} {{c}}", |name| match name {
            "a" => Some("{{b}}".into()),
            "b" => Some("$1".into()),
            _ => None,
        });
        assert_eq!(filled, "{{b}} $1 {{c}}");
    }

    #[test]
    fn control_codes_are_shown_not_obeyed() {
        assert_eq!(
            printable("a\x1b[2J\u{9b}\r\nb\rc\td"),
            "a\\u{1b}[2J\\u{9b}\nb\\rc\td"
        );
    }

    #[test]
    fn slugs_cannot_leave_their_folder() {
        assert_eq!(slug("../../etc/passwd"), "etc-passwd");
        assert_eq!(slug("openai/gpt-5.5"), "openai-gpt-5.5");
    }
}
