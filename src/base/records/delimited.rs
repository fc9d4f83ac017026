//! Splits delimited text into rows and cells, for users' tables and fetched documents alike.

use csv::StringRecord;

use super::NumberedRow;
/// The rows of `text`, which may differ in width. Empty lines are skipped, and no quote is refused.
pub fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    reader(text, delimiter).into_records().flatten()
}

/// The rows of a table that a person wrote, with `\n` for line endings.
pub(super) fn numbered_rows(text: &str, delimiter: u8) -> impl Iterator<Item = NumberedRow> {
    written_rows(text, delimiter).map(|row| row.as_meant())
}

/// Like `numbered_rows`, but refuses a broken quote, which would swallow rows in silence.
pub(super) fn checked_rows(text: &str, delimiter: u8) -> Result<Vec<NumberedRow>, String> {
    let mut rows = Vec::new();
    for row in written_rows(text, delimiter) {
        if row.has_broken_quote() {
            return Err(format!(
                "row {} opens a quote that does not close at the end of its cell. \
                 Close it, and double any quote inside the cell",
                row.number
            ));
        }
        rows.push(row.as_meant());
    }
    Ok(rows)
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

fn owned(cells: &StringRecord) -> Vec<String> {
    cells.iter().map(str::to_owned).collect()
}

/// A row with the text that it was read from.
struct WrittenRow<'a> {
    number: usize,
    cells: StringRecord,
    source: &'a str,
    delimiter: u8,
    ends_text: bool,
}

fn written_rows(text: &str, delimiter: u8) -> impl Iterator<Item = WrittenRow<'_>> {
    let mut records = reader(text, delimiter).into_records();
    let mut number = 0;
    std::iter::from_fn(move || {
        let start = records.reader().position().byte() as usize;
        let cells = records.next()?.ok()?;
        let end = records.reader().position().byte() as usize;
        let source = text[start..end].trim_start_matches('\n');
        let empty_lines = end - start - source.len();
        number += empty_lines + 1;
        Some(WrittenRow {
            number,
            cells,
            source,
            delimiter,
            ends_text: end == text.len(),
        })
    })
}

impl WrittenRow<'_> {
    fn as_meant(&self) -> NumberedRow {
        let repaired = self.without_spaces_before_quotes();
        NumberedRow {
            number: self.number,
            cells: owned(repaired.as_ref().unwrap_or(&self.cells)),
        }
    }

    /// Typed by hand, `a, "b, c"` has a space before its quote, which hides it from a CSV reader.
    fn without_spaces_before_quotes(&self) -> Option<StringRecord> {
        if !self.cells.iter().any(|cell| cell.starts_with(" \"")) {
            return None;
        }
        let delimiter = char::from(self.delimiter);
        let retyped = self
            .source
            .replace(&format!("{delimiter} \""), &format!("{delimiter}\""));
        let row = written_rows(&retyped, self.delimiter).next()?;
        (!row.has_broken_quote()).then_some(row.cells)
    }

    /// Whether a quoted cell never ends, or swallows later rows up to some other cell's quote. The
    /// reader reports neither.
    fn has_broken_quote(&self) -> bool {
        self.ends_inside_quotes() || self.cells.iter().any(|cell| self.has_swallowed_rows(cell))
    }

    /// An open quote would take in any row that came after it.
    fn ends_inside_quotes(&self) -> bool {
        self.ends_text && rows(&format!("{}\nnext row", self.source), self.delimiter).count() == 1
    }

    /// A sound cell of several lines, quoted again, is what was written.
    fn has_swallowed_rows(&self, cell: &str) -> bool {
        if !cell.contains('\n') {
            return false;
        }
        let escaped = cell.trim_end_matches(' ').replace('"', "\"\"");
        !self.source.contains(&format!("\"{escaped}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_are_read_as_they_were_meant() {
        for (text, expected) in [
            ("a,\"b, \"\"c\"\"\"", ["a", "b, \"c\""]),
            ("a,\"b\nc\" \n", ["a", "b\nc "]),
            ("a, \"b, c\"\n", ["a", "b, c"]),
            ("a, \"b\n", ["a", " \"b"]),
            ("5\" pipe,\"b\" c\n", ["5\" pipe", "b c"]),
        ] {
            assert_eq!(
                checked_rows(text, b',').unwrap()[0].cells,
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn a_broken_quote_is_refused_by_its_row() {
        for text in [
            "h\n\na,\"b",
            "h\n\na,\"b\nc,d\n",
            "h\n\na,\"b\nc,\"d\"\ne,f\n",
        ] {
            let refusal = checked_rows(text, b',').err().unwrap();
            assert!(refusal.starts_with("row 3 opens a quote"), "{text}");
        }
    }
}
