//! Finds the headings of a filing, which are only paragraphs to its markup.

use super::block::Paragraph;
use crate::base::text::{light_pattern, pattern};

/// Parts, Items, and statements and notes are levels 1, 2 and 3.
const STATEMENT: usize = 3;
/// Any other heading.
pub const MINOR: usize = 4;

#[derive(Default)]
pub struct Headings {
    /// Within the notes to the financial statements, the number of the last note.
    note: Option<u32>,
}

impl Headings {
    /// The level of the heading that `paragraph` is, if it is one.
    pub fn level(&mut self, paragraph: &Paragraph) -> Option<usize> {
        let text = paragraph.text.as_str();
        if text.len() > 180 || !text.starts_with(|c: char| c.is_alphanumeric() || c == '(') {
            return None;
        }
        let stands_out = paragraph.strong || is_capitals(text);
        let is_title = stands_out || reads_as_title(text);
        if !is_title || light_pattern!(r"(?i-u)\bcontinued\)?$").is_match(text) {
            return None;
        }
        if pattern!(r"(?i-u)^part [ivx]{1,4}\b(?u-i:[^,])*$").is_match(text)
            && (stands_out || !ends_with_page(text))
        {
            return Some(1);
        }
        if pattern!(r"(?i-u)^items? ?[0-9]{1,2}[a-z]?\b").is_match(text) && !ends_with_page(text) {
            self.note = None;
            return Some(2);
        }
        if self.is_statement_or_note(text) {
            return Some(STATEMENT);
        }
        let is_minor = stands_out
            && text.len() <= 120
            && text.starts_with(char::is_alphabetic)
            && !text.ends_with([',', ';'])
            && (!text.ends_with('.') || text.len() < 40)
            && text.chars().filter(|c| c.is_alphabetic()).count() > 2;
        is_minor.then_some(MINOR)
    }

    fn is_statement_or_note(&mut self, text: &str) -> bool {
        if ends_with_page(text) && !pattern!(r"(?i-u)^note [0-9]+$").is_match(text) {
            return false;
        }
        if pattern!(r"(?i-u)^notes to (the )?(\w+ ){0,4}financial statements\b").is_match(text) {
            self.note.get_or_insert(0);
            return true;
        }
        let numbered =
            pattern!(r"(?-u)^(?:((?i:note)) ?([0-9]{1,2})\b|\(?([0-9]{1,2})[.)] ?[A-Z])")
                .captures(text);
        if let Some(found) = numbered {
            let number = found
                .get(2)
                .or(found.get(3))
                .and_then(|number| number.as_str().parse().ok());
            // Without the word "Note", only the next number in turn is a note and not a list item.
            let is_note = found.get(1).is_some()
                || (self.note.is_some() && number == self.note.map(|last| last + 1));
            if is_note {
                self.note = number;
            }
            return is_note;
        }
        is_statement(text)
    }
}

/// An Item's heading and the text that runs on after it in the same paragraph.
pub fn split_run_in(text: &str) -> Option<(&str, &str)> {
    if !text.starts_with("Item ") && !text.starts_with("ITEM ") {
        return None;
    }
    let heading = pattern!(r"^[A-Za-z]+ [0-9]{1,2}[A-C]?\. [A-Z][^.]+\. ")
        .find(text)?
        .as_str();
    let rest = &text[heading.len()..];
    (heading.len() < 130
        && reads_as_title(heading)
        && rest.starts_with(char::is_uppercase)
        && rest.len() > 40)
        .then(|| (heading.trim_end(), rest))
}

pub fn is_statement(text: &str) -> bool {
    let statements = light_pattern!(
        r"(?ix-u)^ ((?u-i:.)*\ consolidated\ | ((unaudited|condensed|consolidated|combined|interim|group|u\.?s\.?\ gaap)\ )*)
        ( balance\ sheets? | (income|cash\ flows?|comprehensive\ income)\ statements?
        | statements?\ of\ (consolidated\ )?(changes\ in\ )?
          (income|operations|earnings|cash\ flows?|financial\ (position|condition)|comprehensive|profit|loss|((?u-i:[^\ ])+\ ){0,2}(equity|deficit))
          (\ (and|or|other|comprehensive|income|loss|earnings|equity))*
        ) (\ ?(?u-i:[(\[—–-].*))? $"
    );
    // A company's name may come first, but not a whole sentence.
    statements.is_match(text)
        && text
            .to_ascii_lowercase()
            .find(" consolidated ")
            .is_none_or(|at| at <= 60)
}

/// A line of a table of contents.
fn ends_with_page(text: &str) -> bool {
    light_pattern!(r"[a-zA-Z)\]]\.*[ .](F-)?[0-9]{1,3}$").is_match(text)
        && !light_pattern!(r"(?i-u)(^items?|\b(topic|asc|ifrs|section|rule|no\.)) [0-9]+$")
            .is_match(text)
}

fn is_capitals(text: &str) -> bool {
    !text.contains(char::is_lowercase) && text.chars().filter(|c| c.is_uppercase()).count() > 3
}

/// Whether most words that could be capitalised are, as in a title and not in a sentence.
fn reads_as_title(text: &str) -> bool {
    let (mut capitalised, mut lower) = (0, 0);
    for word in text.split(' ').filter(|word| word.len() > 4) {
        capitalised += usize::from(word.starts_with(char::is_uppercase));
        lower += usize::from(word.starts_with(char::is_lowercase));
    }
    lower == 0
        || capitalised > 2 * lower
        || (capitalised > 0 && text.len() < 60 && !text.ends_with(['.', ':', ',']))
}
