//! Cells' addresses, and how the text of a sheet carries them.
//!
//! Each heading and the first cell of each row end with their own address, as in `Revenue [A5]`.
//! So any cell's address follows from its row and the header, which every passage repeats.

const MOST_LETTERS: usize = 3;

/// Rows and columns count from 1.
#[derive(Clone, Copy)]
pub struct Address {
    pub row: u32,
    pub column: u32,
}

impl Address {
    pub fn parse(text: &str) -> Option<Self> {
        let (letters, digits) = split_letters(text)?;
        let values = letters.bytes().map(|letter| u32::from(letter - b'A') + 1);
        Some(Self {
            row: digits.parse().ok()?,
            column: values.fold(0, |column, value| column * 26 + value),
        })
    }

    pub fn label(self, text: &str) -> String {
        let labelled = format!("{text} [{}{}]", letters(self.column), self.row);
        labelled.trim_start().to_owned()
    }
}

pub fn letters(mut column: u32) -> String {
    let mut letters = String::new();
    while column > 0 {
        letters.insert(0, char::from(b'A' + ((column - 1) % 26) as u8));
        column = (column - 1) / 26;
    }
    letters
}

/// The text, the column's letters and the row's digits in `Revenue [A5]`. The heading of a column
/// that has none is its letters alone, as in `[B]`.
pub fn split_address(cell: &str) -> Option<(&str, &str, &str)> {
    let (text, address) = cell.trim_end().strip_suffix(']')?.rsplit_once('[')?;
    let (letters, digits) = split_letters(address)?;
    Some((text.trim(), letters, digits))
}

fn split_letters(address: &str) -> Option<(&str, &str)> {
    let count = address.bytes().take_while(u8::is_ascii_uppercase).count();
    let (letters, digits) = address.split_at(count);
    let is_address =
        (1..=MOST_LETTERS).contains(&count) && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_address.then_some((letters, digits))
}
