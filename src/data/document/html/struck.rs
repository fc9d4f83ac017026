//! Struck-out text, which is written between `~~` so that it never joins what replaces it.

use std::borrow::Cow;

use crate::base::text::pattern;

const MARK: &str = "~~";

/// `text` with its marks, to be written after `line`. Where it carries on the struck text that
/// `line` ends with, that text's closing mark is taken away.
pub fn marked(line: &mut String, text: &str) -> String {
    let words = text.trim();
    if words.is_empty() {
        return text.to_owned();
    }
    let before = &text[..text.len() - text.trim_start().len()];
    let after = &text[text.trim_end().len()..];
    if line.ends_with(MARK) {
        line.truncate(line.len() - MARK.len());
        return [before, words, MARK, after].concat();
    }
    [before, MARK, words, MARK, after].concat()
}

/// One struck letter in the middle of a word is a slip of the editor, and its marks would hide the
/// word from search.
pub fn without_slips(text: &str) -> Cow<'_, str> {
    pattern!(r"([a-z])~~([a-z])~~([a-z])").replace_all(text, "$1$2$3")
}
