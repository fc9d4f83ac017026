//! Bytes to text, in the encodings that people and servers really use.

use std::borrow::Cow;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::base::error::InputError;

/// The detector favours the encodings of a top-level domain. Without a Western one, it takes the
/// `£` of a short Windows-1252 sheet for a Central European letter.
const WESTERN_DOMAIN: &[u8] = b"uk";

/// Decodes as UTF-8 where that is valid, else by the byte-order mark, else by the `declared`
/// charset, else by the encoding that is detected.
///
/// Valid UTF-8 wins over a declaration, since pages often declare Latin-1 and send UTF-8.
pub fn decode<'a>(bytes: &'a [u8], declared: Option<&str>) -> Cow<'a, str> {
    decode_with_encoding(bytes, declared).0
}

/// The text, without any byte-order mark, if the bytes are valid UTF-8.
pub fn as_utf8(bytes: &[u8]) -> Option<&str> {
    match UTF_8.decode_without_bom_handling_and_without_replacement(bytes)? {
        Cow::Borrowed(text) => Some(text.trim_start_matches('\u{feff}')),
        Cow::Owned(_) => None,
    }
}

/// Decodes a user's file. A text with few accents or symbols can be taken for the wrong script, so
/// the user is told of any result but the usual ones.
pub fn decode_file<'a>(path: &Path, bytes: &'a [u8]) -> Cow<'a, str> {
    let (text, encoding) = decode_with_encoding(bytes, None);
    if ![UTF_8, UTF_16LE, UTF_16BE, WINDOWS_1252].contains(&encoding) {
        tracing::warn!(
            "{} was read as {}. If its text looks wrong, save it as UTF-8",
            path.display(),
            encoding.name()
        );
    }
    text
}

fn decode_with_encoding<'a>(
    bytes: &'a [u8],
    declared: Option<&str>,
) -> (Cow<'a, str>, &'static Encoding) {
    // Detection takes hundreds of times as long as this check.
    if let Some(text) = as_utf8(bytes) {
        return (text.into(), UTF_8);
    }
    let encoding = match Encoding::for_bom(bytes) {
        Some((marked, _)) => marked,
        None => declared
            .and_then(legacy_encoding)
            .unwrap_or_else(|| detect(bytes)),
    };
    (encoding.decode(bytes).0, encoding)
}

/// The encoding that a charset names, unless it is UTF-8 or UTF-16, which the bytes would show.
fn legacy_encoding(charset: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(charset.as_bytes())
        .filter(|encoding| encoding.is_ascii_compatible() && *encoding != UTF_8)
}

fn detect(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Allow)
}

/// Reads a text file, with every kind of line ending as `\n`.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    Ok(unix_lines(&decode_file(path, &read_file(path)?)).into_owned())
}

/// Reads a file that the user named.
pub fn read_file(path: &Path) -> Result<Vec<u8>, InputError> {
    std::fs::read(path).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => InputError::in_file(path, "no such file. Check the path"),
        _ => InputError::in_file(path, format!("cannot be read: {error}")),
    })
}

/// Reads the TOML `text` of `path`, with an error that shows the line.
pub fn parse_toml<T: serde::de::DeserializeOwned>(
    path: &Path,
    text: &str,
) -> Result<T, InputError> {
    toml::from_str(text).map_err(|error| InputError::in_file(path, error.to_string().trim_end()))
}

/// `text` with every kind of line ending as `\n`, and without DOS tools' end-of-file mark.
pub fn unix_lines(text: &str) -> Cow<'_, str> {
    let text = text.trim_end_matches(['\x1a', '\0']);
    if text.contains('\r') {
        super::pattern!(r"\r*\n|\r").replace_all(text, "\n")
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{ISO_8859_2, SHIFT_JIS, WINDOWS_1252};

    use super::*;

    #[test]
    fn every_common_encoding_gives_the_same_text() {
        let text = "Lowe’s café – €5";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let forms = [
            text.as_bytes().to_vec(),
            [b"\xEF\xBB\xBF", text.as_bytes()].concat(),
            [b"\xFF\xFE", &little[..]].concat(),
            [b"\xFE\xFF", &big[..]].concat(),
            WINDOWS_1252.encode(text).0.into_owned(),
        ];
        for bytes in forms {
            for declared in [None, Some("utf-8"), Some("iso-8859-1")] {
                assert_eq!(decode(&bytes, declared), text);
            }
        }
    }

    #[test]
    fn one_cell_is_enough_to_detect_a_sheets_encoding() {
        let western = "£|£5m|€|Lowe’s|2023–24|é|5½%|5\u{a0}million|Société Générale|¥500bn|Ørsted";
        let japanese = "売上高|45兆円|トヨタの営業利益はいくらですか？";
        for (encoding, cells) in [(WINDOWS_1252, western), (SHIFT_JIS, japanese)] {
            for cell in cells.split('|') {
                let sheet = format!("question,answer\r\nWhat was revenue?,{cell}\r\n");
                assert_eq!(decode(&encoding.encode(&sheet).0, None), sheet);
            }
        }
    }

    #[test]
    fn a_declared_charset_is_not_second_guessed() {
        for (encoding, text) in [
            (SHIFT_JIS, "円"),
            (ISO_8859_2, "5 zł"),
            (WINDOWS_1252, "µm µm"),
        ] {
            assert_eq!(
                decode(&encoding.encode(text).0, Some(encoding.name())),
                text
            );
        }
    }
}
