//! Finds the headings of a filing, which are only paragraphs to its markup.

use super::block::Paragraph;
use crate::base::text::{light_pattern, pattern};

// The levels of headings.
const PART: usize = 1;
const ITEM: usize = 2;
/// A financial statement, or a note to one.
const STATEMENT: usize = 3;
/// Any other heading.
pub const MINOR: usize = 4;

// The most bytes in a heading, in a minor one, and in one that shares its paragraph with text.
const LONGEST: usize = 180;
const LONGEST_MINOR: usize = 120;
const LONGEST_RUN_IN: usize = 129;
/// The most bytes of a company's name before the title of its statement.
const LONGEST_COMPANY: usize = 60;

#[derive(Default)]
pub struct Headings {
    /// Within the notes to the financial statements, the number of the last note.
    note: Option<u32>,
}

impl Headings {
    /// The level of the heading that `paragraph` is, if it is one.
    pub fn level(&mut self, paragraph: &Paragraph) -> Option<usize> {
        let text = paragraph.text.as_str();
        if text.len() > LONGEST || !text.starts_with(|c: char| c.is_alphanumeric() || c == '(') {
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
            return Some(PART);
        }
        if pattern!(r"(?i-u)^items? ?[0-9]{1,2}[a-z]?\b").is_match(text) && !ends_with_page(text) {
            self.note = None;
            return Some(ITEM);
        }
        if self.is_statement_or_note(text) {
            return Some(STATEMENT);
        }
        (stands_out && could_be_minor(text)).then_some(MINOR)
    }

    fn is_statement_or_note(&mut self, text: &str) -> bool {
        if ends_with_page(text) && !pattern!(r"(?i-u)^note [0-9]+$").is_match(text) {
            return false;
        }
        if pattern!(r"(?i-u)^notes to (the )?(\w+ ){0,4}financial statements\b").is_match(text) {
            self.note.get_or_insert(0);
            return true;
        }
        let numbered = pattern!(
            r"(?x-u) ^
            (?: (?i:note) \x20? (?<after_word> [0-9]{1,2} ) \b   # Note 3
              | \(? (?<bare> [0-9]{1,2} ) [.)] \x20? [A-Z]       # 3. Leases, or (3) Leases
            )"
        );
        let Some(found) = numbered.captures(text) else {
            return is_statement(text);
        };
        let after_word = found.name("after_word");
        let digits = after_word.or(found.name("bare"));
        let number = digits.and_then(|digits| digits.as_str().parse().ok());
        // Without the word "Note", only the next number in turn is a note and not a list item.
        let is_next = self.note.is_some_and(|last| number == Some(last + 1));
        let is_note = after_word.is_some() || is_next;
        if is_note {
            self.note = number;
        }
        is_note
    }
}

/// Whether text that stands out is a heading, and not a sentence or a part of one.
fn could_be_minor(text: &str) -> bool {
    text.len() <= LONGEST_MINOR
        && text.starts_with(char::is_alphabetic)
        && !text.ends_with([',', ';'])
        && (!text.ends_with('.') || text.len() < 40)
        && text.chars().filter(|c| c.is_alphabetic()).count() > 2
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
    let runs_in = heading.len() <= LONGEST_RUN_IN
        && reads_as_title(heading)
        && rest.starts_with(char::is_uppercase)
        && rest.len() > 40;
    runs_in.then(|| (heading.trim_end(), rest))
}

/// Whether `text` is the title of a financial statement.
pub fn is_statement(text: &str) -> bool {
    let statements = light_pattern!(
        r"(?ix-u) ^
        ( (?u-i:.)* \ consolidated\x20                      # after a company's name
        | ((unaudited | condensed | consolidated | combined | interim | group | u\.?s\.?\ gaap)\ )*
        )
        ( balance\ sheets?
        | (income | cash\ flows? | comprehensive\ income) \ statements?
        | statements?\ of\ (consolidated\ )? (changes\ in\ )?
          ( income | operations | earnings | cash\ flows? | financial\ (position | condition)
          | comprehensive | profit | loss
          | ((?u-i:[^\ ])+\ ){0,2} (equity | deficit)       # as in common stockholders' equity
          )
          (\ (and | or | other | comprehensive | income | loss | earnings | equity))*
        )
        (\ ? (?u-i: [(\[—–-] .* ))?                         # a remark, such as (Unaudited)
        $"
    );
    // A company's name may come first, but not a whole sentence.
    statements.is_match(text)
        && text
            .to_ascii_lowercase()
            .find(" consolidated ")
            .is_none_or(|at| at <= LONGEST_COMPANY)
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
    fn statements_are_known_by_their_titles() {
        for title in [
            "Balance Sheet",
            "Acme Inc. Consolidated Statements of Cash Flows",
            "CONDENSED CONSOLIDATED INCOME STATEMENTS (Unaudited)",
            "Statements of Changes in Stockholders’ Equity",
            "Statement of Operations and Comprehensive Loss",
        ] {
            assert!(is_statement(title), "{title}");
        }
        for other in ["Off-Balance Sheet Arrangements", "Statement of Compliance"] {
            assert!(!is_statement(other), "{other}");
        }
    }

    #[test]
    fn a_bare_number_is_a_note_only_in_its_turn() {
        let mut headings = Headings::default();
        for (text, is_note) in [
            ("1. Policies", false),
            ("Note 3 - Debt", true),
            ("(4) Leases", true),
            ("9. Other", false),
        ] {
            assert_eq!(headings.is_statement_or_note(text), is_note, "{text}");
        }
    }
}
