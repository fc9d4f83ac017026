//! Finds fixed words whatever the case of their ASCII letters.
//!
//! For the questions that are asked of every document, since compiling a pattern for one takes
//! longer than reading a small file.

pub fn strip_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

pub fn starts_with(text: &str, prefix: &str) -> bool {
    strip_prefix(text, prefix).is_some()
}

/// What follows each place where `word` stands in `text`. An empty word stands nowhere.
pub fn after_each<'a>(text: &'a str, word: &str) -> impl Iterator<Item = &'a str> {
    let starts = word.bytes().take(1).flat_map(move |first| {
        let (lower, upper) = (first.to_ascii_lowercase(), first.to_ascii_uppercase());
        memchr::memchr2_iter(lower, upper, text.as_bytes())
    });
    starts.filter_map(move |start| strip_prefix(&text[start..], word))
}

pub fn contains(text: &str, word: &str) -> bool {
    after_each(text, word).next().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_found_in_any_case_and_beside_any_character() {
        let rests: Vec<_> = after_each("é Title ti€ TITLEé tit", "title").collect();
        assert_eq!(rests, [" ti€ TITLEé tit", "é tit"]);
        assert_eq!(strip_prefix("<HTML>", "<html"), Some(">"));
        assert!(!starts_with("€", "e"));
    }
}
