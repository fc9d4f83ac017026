//! Reads the label that starts a numbered heading, such as "Item 7A." or "(3)".

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Label {
    Part(u8),
    /// Its number, and any letter in lower case.
    Item(u8, Option<u8>),
    Note(u8, NoteStyle),
}

/// How a note's number is written. A filing keeps to one way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoteStyle {
    /// Note 3
    Word,
    /// 3.
    Stop,
    /// (3)
    Bracket,
}

const PARTS: [&str; 10] = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"];

/// The label that `text` starts with, and the title after it, which may be empty.
pub fn split_label(text: &str) -> Option<(Label, &str)> {
    let (label, rest) = if let Some(rest) = after_word(text, "part ") {
        part(rest)?
    } else if let Some(rest) = after_word(text, "items").or_else(|| after_word(text, "item")) {
        item(rest)?
    } else if let Some(rest) = after_word(text, "note") {
        let (number, rest) = number(rest)?;
        (Label::Note(number, NoteStyle::Word), rest)
    } else {
        return bare_note(text);
    };
    let title = rest.trim_start_matches([' ', '.', ':', '-', '–', '—']);
    (!rest.starts_with(char::is_alphanumeric)).then_some((label, title))
}

fn part(text: &str) -> Option<(Label, &str)> {
    let is_numeral = |c: char| "ivxIVX".contains(c);
    // A PDF may have a space inside the numeral.
    let is_alone = text.chars().all(|c| is_numeral(c) || c == ' ');
    let end = text
        .find(|c| !is_numeral(c))
        .filter(|_| !is_alone)
        .unwrap_or(text.len());
    let numeral = text[..end].replace(' ', "");
    let (_, number) = PARTS
        .iter()
        .zip(1..)
        .find(|(part, _)| part.eq_ignore_ascii_case(&numeral))?;
    Some((Label::Part(number), &text[end..]))
}

fn item(text: &str) -> Option<(Label, &str)> {
    let (number, rest) = number(text)?;
    let letter = rest.bytes().next().filter(u8::is_ascii_alphabetic);
    let label = Label::Item(number, letter.map(|letter| letter.to_ascii_lowercase()));
    Some((label, &rest[usize::from(letter.is_some())..]))
}

fn bare_note(text: &str) -> Option<(Label, &str)> {
    let (number, rest) = number(text.strip_prefix('(').unwrap_or(text))?;
    let (style, title) = match rest.strip_prefix(')') {
        Some(title) => (NoteStyle::Bracket, title),
        None => (NoteStyle::Stop, rest.strip_prefix('.')?),
    };
    let title = title.trim_start();
    title
        .starts_with(char::is_uppercase)
        .then_some((Label::Note(number, style), title))
}

fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then(|| rest.trim_start())
}

/// A number of one or two digits, and what follows it.
fn number(text: &str) -> Option<(u8, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let number = text[..digits].parse().ok().filter(|_| digits <= 2)?;
    Some((number, &text[digits..]))
}

#[cfg(test)]
mod tests {
    use super::Label::*;
    use super::*;

    #[test]
    fn labels_are_split_from_titles() {
        for (text, expected) in [
            ("PART II — OTHER", Some((Part(2), "OTHER"))),
            ("PART I V", Some((Part(4), ""))),
            ("Part I Item 1", Some((Part(1), "Item 1"))),
            ("Item7A. Risk", Some((Item(7, Some(b'a')), "Risk"))),
            ("NOTE 3", Some((Note(3, NoteStyle::Word), ""))),
            ("3.Leases", Some((Note(3, NoteStyle::Stop), "Leases"))),
            ("(3) Debt", Some((Note(3, NoteStyle::Bracket), "Debt"))),
            ("Part in Full", None),
            ("Item 601", None),
            ("3.5 Million", None),
            ("Notes 2030", None),
        ] {
            assert_eq!(split_label(text), expected, "{text}");
        }
    }
}
