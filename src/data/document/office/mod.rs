//! Word documents, Excel workbooks and PowerPoint decks, in Office Open XML.

mod chart;
mod deck;
mod drawing;
mod line;
mod number_format;
mod numbering;
mod package;
mod shape_text;
mod word;
mod workbook;
mod xml;

use super::limits::Budget;
use super::{ReadError, Reading, markdown};
use package::Package;
pub use workbook::address::split_address;

const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
/// Starts the formats of Office 97-2003, and any Office file that is encrypted.
const COMPOUND_SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

/// Whether `bytes` are in one of the two containers that Office uses.
pub fn is_container(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP_SIGNATURE) || bytes.starts_with(COMPOUND_SIGNATURE)
}

pub fn read(bytes: &[u8]) -> Result<Reading, ReadError> {
    if bytes.starts_with(COMPOUND_SIGNATURE) {
        return Err(ReadError(why_unreadable(bytes).into()));
    }
    let mut package = Package::open(bytes)?;
    let main = package.main_part()?;
    let budget = &mut Budget::default();
    let blocks = match main.root.name() {
        "document" => word::blocks(&main, &mut package, budget)?,
        "workbook" => workbook::blocks(&main, &mut package, budget)?,
        "presentation" => deck::blocks(&main, &mut package, budget)?,
        _ => {
            return Err(ReadError(
                "this is no Word, Excel or PowerPoint file. Save it as PDF".into(),
            ));
        }
    };
    if blocks.is_empty() {
        return Err(ReadError(
            "the file has no text; it may be empty, or hold only pictures".into(),
        ));
    }
    Ok(Reading {
        text: markdown::write(blocks),
        ..Reading::default()
    })
}

/// The heading of the slide or sheet in which `before` ends, if it starts a deck or a workbook.
pub fn slide_or_sheet(before: &str) -> Option<&str> {
    let mut headings = before.lines().filter_map(|line| line.strip_prefix("# "));
    let kind = ["Slide ", "Sheet: "].into_iter().find(|kind| {
        before
            .strip_prefix("# ")
            .is_some_and(|first| first.starts_with(kind))
    })?;
    headings.rfind(|heading| heading.starts_with(kind))
}

/// Tells a compound file's kind by the names of its streams, which are in UTF-16.
fn why_unreadable(bytes: &[u8]) -> &'static str {
    let has_stream = |name: &str| {
        let name: Vec<u8> = name.bytes().flat_map(|byte| [byte, 0]).collect();
        memchr::memmem::find(bytes, &name).is_some()
    };
    if has_stream("EncryptedPackage") {
        "this Office file is encrypted. Save a copy without its password or protection"
    } else {
        "this binary file is in an old Office format, such as .doc, .xls or .ppt. \
         Save it as .docx, .xlsx or .pptx"
    }
}

fn damaged(cause: impl std::fmt::Display) -> ReadError {
    ReadError(format!(
        "the Office file is damaged ({cause}). Download it again, or open it and save a new copy"
    ))
}

#[cfg(test)]
mod tests;
