//! What kind of heading a paragraph could be, by its own words and type.

use super::label::{Label, NoteStyle, split_label};
use super::statements::{ends_in_linking_word, find_word, is_notes_title, is_statement};
use super::{ITEM, MINOR, PART, PLAIN, STATEMENT};
use crate::data::document::block::Paragraph;

// The most bytes in a heading, in a minor one, in a plain one, and in one that shares its
// paragraph with text.
const LONGEST: usize = 180;
const LONGEST_MINOR: usize = 120;
const LONGEST_PLAIN: usize = 80;
const LONGEST_RUN_IN: usize = 129;

/// How the titles start of the sections that stand beside the statements and notes.
const REPORTS: [&str; 4] = [
    "report of independent",
    "reports of independent",
    "independent auditor",
    "schedule ii",
];
/// Words that a number follows which is not a page's.
const NUMBERED_WORDS: [&str; 6] = ["topic", "asc", "ifrs", "section", "rule", "no."];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Labelled(Label),
    Signatures,
    Statement,
    /// The title over all the notes.
    Notes,
    /// The auditor's report, or a schedule.
    Report,
    Minor,
    Plain,
}

impl Kind {
    pub fn level(self) -> usize {
        match self {
            Self::Labelled(Label::Part(_)) => PART,
            Self::Labelled(Label::Item(..)) | Self::Signatures => ITEM,
            Self::Labelled(Label::Note(..)) | Self::Statement | Self::Notes | Self::Report => {
                STATEMENT
            }
            Self::Minor => MINOR,
            Self::Plain => PLAIN,
        }
    }
}

/// Knows headings by their own line and the numbers of the notes before them.
#[derive(Default)]
pub struct Headings {
    /// Within the notes to the financial statements, the number of the last note.
    note: Option<u8>,
    style: Option<NoteStyle>,
    /// A statement has come since the last note, so the notes of another company may follow.
    may_restart: bool,
    item: Option<Label>,
}

impl Headings {
    /// The level of the heading that `paragraph` could be.
    pub fn level(&mut self, paragraph: &Paragraph) -> Option<usize> {
        self.kind(&paragraph.text, paragraph.strong)
            .map(Kind::level)
    }

    pub(super) fn kind(&mut self, text: &str, is_strong: bool) -> Option<Kind> {
        if text.len() > LONGEST || !text.starts_with(|c: char| c.is_alphanumeric() || c == '(') {
            return None;
        }
        let stands_out = is_strong || is_capitals(text);
        if !(stands_out || reads_as_title(text)) || is_continued(text) {
            return None;
        }
        if let Some((label, title)) = split_label(text)
            && is_heading(label, title, stands_out)
            && self.is_in_turn(label)
        {
            return Some(Kind::Labelled(label));
        }
        if !ends_with_page(text)
            && let Some(kind) = self.named_kind(text)
        {
            return Some(kind);
        }
        (stands_out && could_be_minor(text)).then_some(Kind::Minor)
    }

    fn named_kind(&mut self, text: &str) -> Option<Kind> {
        let starts_with = |start: &str| {
            text.get(..start.len())
                .is_some_and(|head| head.eq_ignore_ascii_case(start))
        };
        if is_notes_title(text) {
            self.note.get_or_insert(0);
            Some(Kind::Notes)
        } else if is_statement(text) {
            self.may_restart = true;
            Some(Kind::Statement)
        } else if text.eq_ignore_ascii_case("signatures") {
            Some(Kind::Signatures)
        } else {
            (REPORTS.into_iter().any(starts_with) && !text.ends_with(['.', ',']))
                .then_some(Kind::Report)
        }
    }

    /// Without the word "Note", only the next number is a note's and not a list item's. One note
    /// may have been missed.
    fn is_in_turn(&mut self, label: Label) -> bool {
        let Label::Note(number, style) = label else {
            if matches!(label, Label::Item(..)) && self.item.replace(label) != Some(label) {
                self.note = None;
                self.style = None;
            }
            return true;
        };
        let is_next = self.note.is_some_and(|last| {
            number == last + 1
                || (number == last + 2 && last > 0)
                || (number == 1 && self.may_restart)
        });
        if style != NoteStyle::Word && !(is_next && self.style.is_none_or(|last| last == style)) {
            return false;
        }
        self.note = Some(number);
        self.style = Some(style);
        self.may_restart = false;
        true
    }
}

/// Whether a label and its title are a heading, and not a reference or a line of the contents.
fn is_heading(label: Label, title: &str, stands_out: bool) -> bool {
    let is_sentence = title.starts_with([',', ')', '”'])
        || (!stands_out && title.starts_with(char::is_lowercase));
    let is_listed = ends_with_page(title) || title.parse::<u8>().is_ok();
    match label {
        _ if is_sentence => false,
        Label::Part(_) => !title.contains(',') && (stands_out || !is_listed),
        Label::Item(..) => !ends_with_page(title),
        Label::Note(_, NoteStyle::Word) => !is_listed,
        Label::Note(..) => !is_listed && (stands_out || !title.ends_with('.')),
    }
}

fn is_continued(text: &str) -> bool {
    let text = text.strip_suffix(')').unwrap_or(text);
    find_word(
        &text[text.floor_char_boundary(text.len().saturating_sub(10))..],
        "continued",
    )
    .is_some()
}

/// Whether text that stands out is a heading, and not a sentence or a part of one.
fn could_be_minor(text: &str) -> bool {
    text.len() <= LONGEST_MINOR
        && text.starts_with(char::is_alphabetic)
        && !text.ends_with([',', ';'])
        && (!text.ends_with('.') || text.len() < 40)
        && text.chars().filter(|c| c.is_alphabetic()).count() > 2
}

/// Whether text in the type of the body is worded as only a heading is.
pub fn could_be_plain(text: &str) -> bool {
    let is_lower = |word: &str| word.len() > 4 && word.starts_with(char::is_lowercase);
    text.len() <= LONGEST_PLAIN
        && text.starts_with(char::is_uppercase)
        && !text.ends_with('.')
        && !text
            .trim_end_matches(':')
            .contains(['$', '%', '|', '_', ':', ';'])
        && !text.split(' ').any(is_lower)
        && could_be_minor(text)
        && !ends_in_linking_word(text)
        && !ends_with_page(text)
        && !is_continued(text)
        && split_label(text).is_none()
}

/// Whether `text` could be the title of a label that stands alone above it.
pub fn could_be_title(text: &str, is_strong: bool) -> bool {
    let is_worded_so = is_strong || is_capitals(text) || reads_as_title(text);
    is_worded_so
        && text.len() <= LONGEST
        && text.starts_with(char::is_uppercase)
        && (is_strong || !text.ends_with(['.', ':']))
        && split_label(text).is_none()
}

/// An Item's heading and the text that runs on after it in the same paragraph.
pub fn split_run_in(text: &str) -> Option<(&str, &str)> {
    if !text.starts_with("Item ") && !text.starts_with("ITEM ") {
        return None;
    }
    let (_, title) = split_label(text)?;
    let label = &text[..text.len() - title.len()];
    let rest = title.split_once('.')?.1.strip_prefix(' ')?;
    let heading = &text[..text.len() - rest.len()];
    let runs_in = label.ends_with(". ")
        && title.starts_with(char::is_uppercase)
        && heading.len() <= LONGEST_RUN_IN
        && reads_as_title(heading)
        && rest.starts_with(char::is_uppercase)
        && rest.len() > 40;
    runs_in.then(|| (heading.trim_end(), rest))
}

/// Whether `text` ends as a line of a table of contents does.
pub fn ends_with_page(text: &str) -> bool {
    let before = text.trim_end_matches(|c: char| c.is_ascii_digit());
    if !(1..=3).contains(&(text.len() - before.len())) {
        return false;
    }
    let Some(title) = before
        .strip_suffix("F-")
        .unwrap_or(before)
        .strip_suffix([' ', '.'])
    else {
        return false;
    };
    let last_word = title.rsplit(' ').next().unwrap_or("");
    title
        .trim_end_matches('.')
        .ends_with(|c: char| c.is_ascii_alphabetic() || c == ')' || c == ']')
        && !NUMBERED_WORDS
            .iter()
            .any(|word| word.eq_ignore_ascii_case(last_word))
}

pub fn is_capitals(text: &str) -> bool {
    !text.contains(char::is_lowercase) && text.chars().filter(|c| c.is_uppercase()).count() > 3
}

/// Whether most words that could be capitalised are, as in a title and not in a sentence.
fn reads_as_title(text: &str) -> bool {
    let mut capitalised = 0;
    let mut lower = 0;
    for word in text.split(' ').filter(|word| word.len() > 4) {
        capitalised += usize::from(word.starts_with(char::is_uppercase));
        lower += usize::from(word.starts_with(char::is_lowercase));
    }
    lower == 0
        || capitalised > 2 * lower
        || (capitalised > 0 && text.len() < 60 && !text.ends_with(['.', ':', ',']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_number_is_a_note_only_in_its_turn_and_style() {
        let mut headings = Headings::default();
        for (text, is_note) in [
            ("1. Policies", false),
            ("Notes to Financial Statements", true),
            ("1. Policies", true),
            ("(2) Europe and Africa", false),
            ("3. Leases", true),
            ("9. Other", false),
            ("Note 9 - Debt", true),
            ("Note 14 to our Financial Statements", false),
        ] {
            assert_eq!(headings.kind(text, false).is_some(), is_note, "{text}");
        }
    }
}
