//! Knows the titles of financial statements and of their notes.
//!
//! Titles are compared by their letters alone, since a PDF may have a space inside a word.

/// The most bytes of a company's name before the title of its statement.
const LONGEST_COMPANY: usize = 60;
/// The most words in a statement's title.
const MOST_WORDS: usize = 12;

const QUALIFIERS: &str =
    "unaudited condensed consolidated consolidating combined interim group usgaap the";
const NAMES: &str = "balancesheet incomestatement cashflowstatement cashflowsstatement \
                     comprehensiveincomestatement stockholdersequitystatement \
                     shareholdersequitystatement";
/// What may follow "Statement of".
const SUBJECTS: &str = "income operations earnings cashflow financialposition financialcondition \
                        condition comprehensive profit loss";
const FILLERS: &str = "condensed consolidated combined changesin net and or other retained";
/// How the period starts, where a title gives one.
const PERIODS: &str = "forthe asof asat yearsended yearended unaudited";
/// Words after which a sentence goes on.
const LINKING_WORDS: [&str; 15] = [
    "see", "in", "to", "of", "on", "and", "or", "under", "within", "from", "with", "the", "our",
    "its", "also",
];

/// Whether `text` is the title of a financial statement.
pub fn is_statement(text: &str) -> bool {
    // Nearly every text fails here, before anything is copied.
    if find_word(text, "statement").is_none() && find_word(text, "balance").is_none() {
        return false;
    }
    let after_company = find_word(text, "consolidated")
        .filter(|at| (1..=LONGEST_COMPANY).contains(at) && !ends_in_linking_word(&text[..*at]));
    names_statement(text) || after_company.is_some_and(|at| names_statement(&text[at..]))
}

/// The title of a consolidated statement that `text` starts with, as a table's header may.
pub fn leading_statement(text: &str) -> Option<&str> {
    find_word(text, "consolidated")?;
    let ends = text
        .match_indices(' ')
        .map(|(at, _)| at)
        .chain([text.len()]);
    let titles = ends.take(MOST_WORDS).map(|end| &text[..end]);
    let mut titles = titles.filter(|title| is_statement(title));
    let shortest = titles.next()?;
    // "Operations and Comprehensive Loss" is one title, but its period and units are not part of it.
    let is_bare = |title: &&str| {
        !title.contains('(')
            && after_name(&letters(title)) == Some("")
            && !ends_in_linking_word(title)
    };
    Some(titles.filter(is_bare).last().unwrap_or(shortest))
}

/// Whether `text` is the title over all the notes.
pub fn is_notes_title(text: &str) -> bool {
    if find_word(text, "notes to") != Some(0) || text.ends_with('.') {
        return false;
    }
    let letters = letters(text);
    let ending = letters.split_once("financialstatements");
    ending.is_some_and(|(start, rest)| start.len() <= LONGEST_COMPANY && is_period(rest))
}

/// Whether `text` breaks off in the middle of a sentence.
pub fn ends_in_linking_word(text: &str) -> bool {
    let last = text.trim_end().rsplit(' ').next().unwrap_or("");
    LINKING_WORDS
        .iter()
        .any(|word| word.eq_ignore_ascii_case(last))
}

/// Where `word`, which is in lower case, first stands in `text` in any case.
pub fn find_word(text: &str, word: &str) -> Option<usize> {
    let word = word.as_bytes();
    let mut windows = text.as_bytes().windows(word.len());
    windows.position(|window| {
        window[0].to_ascii_lowercase() == word[0] && window.eq_ignore_ascii_case(word)
    })
}

fn names_statement(title: &str) -> bool {
    !title.ends_with(['.', ':', ',']) && after_name(&letters(title)).is_some_and(is_period)
}

/// The letters of a title in lower case, up to any remark such as "(Unaudited)".
pub fn letters(title: &str) -> String {
    let title = title.split(['(', '[', '—', '–', '-']).next().unwrap_or("");
    let letters = title.chars().filter(|c| c.is_alphanumeric());
    letters.map(|c| c.to_ascii_lowercase()).collect()
}

/// What follows the name of a statement, if `letters` starts with one.
fn after_name(letters: &str) -> Option<&str> {
    let name = skip_all(letters, QUALIFIERS);
    if let Some(rest) = skip_one(name, NAMES) {
        return Some(skip_plural(rest));
    }
    let subject = skip_plural(name.strip_prefix("statement")?).strip_prefix("of")?;
    // Whose equity it is varies too much to list, as in "Redeemable Units and Partners' Deficit".
    let last_words = ["equity", "deficit", "capital", "holders"].into_iter();
    let end = last_words
        .filter_map(|word| Some(subject.rfind(word)? + word.len()))
        .max();
    let mut rest = match end {
        Some(end) => &subject[end..],
        None => skip_one(skip_all(subject, FILLERS), SUBJECTS)?,
    };
    while let Some(next) = skip_one(skip_all(skip_plural(rest), FILLERS), SUBJECTS) {
        rest = next;
    }
    Some(skip_plural(rest))
}

fn is_period(rest: &str) -> bool {
    rest.is_empty() || skip_one(rest, PERIODS).is_some()
}

fn skip_plural(letters: &str) -> &str {
    letters.strip_prefix('s').unwrap_or(letters)
}

fn skip_one<'a>(letters: &'a str, words: &str) -> Option<&'a str> {
    words.split(' ').find_map(|word| letters.strip_prefix(word))
}

fn skip_all<'a>(mut letters: &'a str, words: &str) -> &'a str {
    while let Some(rest) = skip_one(letters, words) {
        letters = rest;
    }
    letters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statements_are_known_by_their_titles() {
        for title in [
            "Balance Sheet",
            "Coca-Cola Inc. Consolidated Statements of Cash Flows",
            "CONDENSED CONSOLIDATED INCOME STATEMENTS (Unaudited)",
            "Statements of Changes in Stockholders’ Equity",
            "Statement of Operations and Comprehensive Loss",
            "STATEMENTS OF CONSOLIDATED INCOME",
            "Consolidated Statement of Incom e",
            "Consolidated Balance Sheets as of June 30, 2025",
        ] {
            assert!(is_statement(title), "{title}");
        }
        for other in [
            "Off-Balance Sheet Arrangements",
            "Statement of Compliance",
            "Balance Sheet Components",
            "Amounts in the Consolidated Balance Sheets",
            "Consolidated Statements of Income.",
        ] {
            assert!(!is_statement(other), "{other}");
        }
    }

    #[test]
    fn a_title_is_told_from_the_rest_of_a_header() {
        let title = "Consolidated Statements of Operations and Comprehensive Loss";
        for rest in ["", " For the Years Ended 2024", " (in millions)", " 2024"] {
            assert_eq!(leading_statement(&format!("{title}{rest}")), Some(title));
        }
        assert_eq!(leading_statement("Consolidated net sales"), None);
    }
}
