//! Bytes to text, in the encodings that people and servers really use.

use std::borrow::Cow;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::base::error::InputError;

/// Decodes by the byte-order mark, else as UTF-8 where that is valid, else by `declared`, else as Windows-1252.
///
/// Valid UTF-8 wins over a declaration, since pages often declare Latin-1 and send UTF-8.
pub fn decode<'a>(bytes: &'a [u8], declared: Option<&str>) -> Cow<'a, str> {
    if let Some((encoding, mark)) = Encoding::for_bom(bytes) {
        let rest = &bytes[mark..];
        return if encoding == UTF_8 {
            decode(rest, None)
        } else {
            encoding.decode_without_bom_handling(rest).0
        };
    }
    if let Some(encoding) = unmarked_utf16(bytes) {
        return encoding.decode_without_bom_handling(bytes).0;
    }
    if let Some(text) = UTF_8.decode_without_bom_handling_and_without_replacement(bytes) {
        return text;
    }
    match declared.and_then(|label| Encoding::for_label_no_replacement(label.as_bytes())) {
        Some(encoding)
            if encoding.is_ascii_compatible() && ![UTF_8, WINDOWS_1252].contains(&encoding) =>
        {
            encoding.decode_without_bom_handling(bytes).0
        }
        _ => mixed(bytes).into(),
    }
}

/// Reads a text file, with every kind of line ending as `\n`.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    Ok(unix_lines(&decode(&read_file(path)?, None)).into_owned())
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

/// `text` with every kind of line ending as `\n`, and without the end-of-file mark that DOS tools leave.
pub fn unix_lines(text: &str) -> Cow<'_, str> {
    let text = text.trim_end_matches(['\x1a', '\0']);
    if text.contains('\r') {
        super::pattern!(r"\r*\n|\r").replace_all(text, "\n")
    } else {
        text.into()
    }
}

/// Mostly-Latin UTF-16 has a zero in every other byte.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = &bytes[..bytes.len().min(512)];
    let zeros = |offset: usize| {
        head.iter()
            .skip(offset)
            .step_by(2)
            .filter(|byte| **byte == 0)
            .count()
    };
    match (zeros(0), zeros(1)) {
        (0, odd) if odd * 3 > head.len() => Some(UTF_16LE),
        (even, 0) if even * 3 > head.len() => Some(UTF_16BE),
        _ => None,
    }
}

/// Windows-1252, or UTF-8 with stray Windows-1252 bytes pasted in: whichever most of the non-ASCII text is.
fn mixed(bytes: &[u8]) -> String {
    let (mut wide, mut stray) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        wide += chunk.valid().bytes().filter(|byte| *byte >= 0xC0).count();
        stray += usize::from(!chunk.invalid().is_empty());
    }
    if wide < stray {
        return WINDOWS_1252
            .decode_without_bom_handling(bytes)
            .0
            .into_owned();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_common_encoding_gives_the_same_text() {
        let text = "Lowe’s café – €5";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let forms = [
            [b"\xEF\xBB\xBF", text.as_bytes()].concat(),
            [b"\xFF\xFE", &little[..]].concat(),
            [b"\xFE\xFF", &big[..]].concat(),
            little,
            big,
            WINDOWS_1252.encode(text).0.into_owned(),
            [&b"Lowe\x92s"[..], " café – €5".as_bytes()].concat(),
        ];
        for bytes in forms {
            assert_eq!(decode(&bytes, None), text);
            assert_eq!(decode(&bytes, Some("utf-8")), text);
        }
        assert_eq!(
            decode(
                &encoding_rs::SHIFT_JIS.encode("売上高").0,
                Some("shift_jis")
            ),
            "売上高"
        );
    }
}
