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
pub fn push_clean(line: &mut String, text: &str) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        // Copy runs of ordinary text whole: this loop sees every character of a filing.
        let start = at;
        let mut after_space = line.is_empty() || line.ends_with(' ');
        while let Some(&byte) = bytes.get(at) {
            let space = byte == b' ';
            if !(b' '..=b'~').contains(&byte) || (space & after_space) {
                break;
            }
            after_space = space;
            at += 1;
        }
        line.push_str(&text[start..at]);
        let Some(other) = text[at..].chars().next() else {
            break;
        };
        at += other.len_utf8();
        push_char(line, other);
    }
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
    if !line.is_empty() && !line.ends_with(' ') {
        line.push(' ');
    }
}
