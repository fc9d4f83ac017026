//! Finds the headings of a filing, which are only paragraphs to its markup.

mod entry;
mod label;
mod line;
mod marking;
mod statements;

pub use line::{Headings, is_capitals};
pub use marking::mark_headings;
pub use statements::{find_word, is_statement};

// The levels of headings.
const PART: usize = 1;
const ITEM: usize = 2;
/// A financial statement, a note to one, or the auditor's report.
pub const STATEMENT: usize = 3;
/// Any other heading that stands out.
pub const MINOR: usize = 4;
/// A heading in the type of the body, as far as the reader can tell.
const PLAIN: usize = 5;

/// Whether a heading is that of management's discussion and analysis, or its like in a 20-F.
pub fn is_discussion(title: &str) -> bool {
    find_word(title, "discussion and analysis").is_some()
        || find_word(title, "financial review").is_some()
}

/// Whether the section with this heading is a part of a form that has no statements in it, so
/// that any which follow have been appended to the form.
pub fn holds_no_statements(title: &str) -> bool {
    let is_item = matches!(label::split_label(title), Some((label::Label::Item(..), title)) if !title.is_empty());
    (is_item && find_word(title, "financial").is_none()) || title.eq_ignore_ascii_case("signatures")
}
