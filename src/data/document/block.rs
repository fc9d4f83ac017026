//! What every format is reduced to before it is written as Markdown.

use super::table::Table;

#[derive(Debug, Clone, PartialEq)]
pub enum Block {
    Paragraph(Paragraph),
    /// Marked as a heading by the source. Most headings of filings are paragraphs, and are found
    /// later.
    Heading(usize, String),
    Table(Table),
    /// A printed page ends here.
    PageBreak,
    /// A PDF's page, counted from 1, starts here.
    Page(usize),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Paragraph {
    pub text: String,
    /// All of it is bold or underlined.
    pub strong: bool,
}

impl Block {
    pub fn prose(text: impl Into<String>) -> Self {
        Self::Paragraph(Paragraph {
            text: text.into(),
            strong: false,
        })
    }
}

pub const BULLETS: [char; 14] = [
    '•', '●', '◦', '▪', '■', '·', '○', '►', '➢', '‣', '∙', '◾', '\u{f0b7}', '\u{f0a7}',
];

/// Raised text with more characters than this is words, and no footnote mark.
const LONGEST_MARK: usize = 16;
/// How many bytes of text are checked at once.
const STRIDE: usize = 32;

/// Raised text as it is written: `(a)` becomes the footnote mark `[^a]`, while `th`, `®` and `$`
/// stay as they are.
pub fn raised(text: &str) -> String {
    let mark = text.trim();
    let is_ending = matches!(mark, "st" | "nd" | "rd" | "th" | "TM" | "SM");
    if is_ending || !mark.contains(|c: char| c.is_alphanumeric() || "*†‡".contains(c)) {
        return text.to_owned();
    }
    if mark.chars().count() > LONGEST_MARK {
        return format!(" {mark}");
    }
    let marks = mark
        .split(['(', ')', '[', ']', ',', ' '])
        .filter(|mark| !mark.is_empty());
    marks.map(|mark| format!("[^{mark}]")).collect()
}

/// Appends `text` with runs of white space as one space and without invisible characters.
pub fn push_clean(line: &mut String, mut text: &str) {
    while !text.is_empty() {
        let before = line.as_bytes().last().copied().unwrap_or(b' ');
        let (clean, rest) = text.split_at(clean_length(before, text.as_bytes()));
        line.push_str(clean);
        let mut rest = rest.chars();
        if let Some(other) = rest.next() {
            push_char(line, other);
        }
        text = rest.as_str();
    }
}

/// How many bytes at the start of `text` can follow the byte `before` as they are.
fn clean_length(mut before: u8, text: &[u8]) -> usize {
    let is_clean =
        |before: u8, byte: u8| (b' '..=b'~').contains(&byte) & ((before != b' ') | (byte != b' '));
    let mut length = 0;
    // This sees every character of a filing. Without branches, a stride takes a few instructions.
    while let Some(stride) = text.get(length..=length + STRIDE) {
        let pairs = stride.iter().zip(&stride[1..]);
        let start = is_clean(before, stride[0]);
        if !pairs.fold(start, |all, (before, byte)| all & is_clean(*before, *byte)) {
            break;
        }
        before = stride[STRIDE - 1];
        length += STRIDE;
    }
    while let Some(&byte) = text.get(length)
        && is_clean(before, byte)
    {
        before = byte;
        length += 1;
    }
    length
}

pub fn push_char(line: &mut String, character: char) {
    match character {
        // Zero-width and direction marks, the soft hyphen and the replacement character.
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}' | '\u{fffd}' => {}
        // Ligatures.
        '\u{fb00}' => line.push_str("ff"),
        '\u{fb01}' => line.push_str("fi"),
        '\u{fb02}' => line.push_str("fl"),
        '\u{fb03}' => line.push_str("ffi"),
        '\u{fb04}' => line.push_str("ffl"),
        space if space.is_whitespace() => push_space(line),
        control if control.is_control() => {}
        other => line.push(other),
    }
}

pub fn push_space(line: &mut String) {
    if line.as_bytes().last().is_some_and(|last| *last != b' ') {
        line.push(' ');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cleaned_alike_at_every_place_in_a_stride() {
        for (written, clean) in [
            ("  ", " "),
            (" \n ", " "),
            ("\u{ad}", ""),
            ("\x7f", ""),
            ("é", "é"),
        ] {
            for place in 1..3 * STRIDE {
                let (before, after) = ("a".repeat(place), "b".repeat(2 * STRIDE));
                let mut line = String::new();
                push_clean(&mut line, &format!(" {before}{written}{after}"));
                assert_eq!(line, format!("{before}{clean}{after}"));
            }
        }
    }
}
