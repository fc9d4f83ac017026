//! Which characters a glyph stands for.

use encoding_rs::{Encoding, WINDOWS_1252};
use foldhash::HashMap;
use hayro_interpret::font::{Glyph, GlyphId, GlyphIdentifier};
use hayro_interpret::hayro_syntax::object::{self, Dict};

use crate::data::document::glyphs::UNKNOWN;

const SOFT_HYPHEN: char = '\u{ad}';
/// What PDFDocEncoding has from 0x80 on, where it differs from Windows-1252.
const DOC_ENCODING: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

/// Remembers which glyphs are blank, since finding out means drawing them.
#[derive(Default)]
pub struct Characters {
    blanks: HashMap<GlyphIdentifier, bool>,
}

impl Characters {
    /// What to write for a glyph that its font calls `named`. A glyph with ink is never left out,
    /// since it may be a minus or a digit.
    #[inline]
    pub fn printed(&mut self, named: char, glyph: &Glyph) -> Option<char> {
        match named {
            ' '..='~' => Some(named),
            SOFT_HYPHEN => (!self.is_blank(glyph)).then_some('-'),
            '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => None,
            '\t' | '\n' | '\r' if is_missing(glyph) => Some(' '),
            _ if named.is_control() || matches!(named, UNKNOWN | '\u{fffe}' | '\u{ffff}') => {
                Some(if self.is_blank(glyph) { ' ' } else { UNKNOWN })
            }
            _ => Some(ordinary(named)),
        }
    }

    fn is_blank(&mut self, glyph: &Glyph) -> bool {
        match glyph {
            Glyph::Outline(drawn) if !is_missing(glyph) => *self
                .blanks
                .entry(drawn.identifier())
                .or_insert_with(|| drawn.outline().is_empty()),
            _ => glyph.char_code() == u32::from(b' '),
        }
    }
}

/// The usual character for one that would show as a blank, or pass for another.
fn ordinary(character: char) -> char {
    match character {
        SOFT_HYPHEN => '-',
        // The Greek question mark, which shares its glyph.
        '\u{37e}' => ';',
        // Private codes, under which Windows keeps the glyphs of Symbol and Wingdings.
        '\u{f02d}' => '−',
        '\u{f06f}' | '\u{f0a8}' => '☐',
        '\u{f078}' | '\u{f0fd}' => '☒',
        '\u{f0fe}' => '☑',
        _ => character,
    }
}

/// Whether the font at hand lacks the glyph. The author's font may have had it.
fn is_missing(glyph: &Glyph) -> bool {
    matches!(glyph, Glyph::Outline(drawn) if drawn.glyph_id() == GlyphId::NOTDEF)
}

/// The text that the file gives in place of some glyphs, unless it would erase what they show.
pub fn actual_text(properties: &Dict) -> Option<String> {
    let text = decode(properties.get::<object::String>("ActualText")?.as_bytes());
    let is_usable = !text.trim().is_empty() && !text.contains(UNKNOWN);
    is_usable.then(|| text.chars().map(ordinary).collect())
}

/// A string that stands outside a page's drawing, with its control codes as spaces.
pub fn decode(bytes: &[u8]) -> String {
    let text = match Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned(),
        None => {
            let (latin, _) = WINDOWS_1252.decode_without_bom_handling(bytes);
            let special = |byte: u8| DOC_ENCODING.chars().nth(byte.checked_sub(0x80)?.into());
            let pairs = bytes.iter().zip(latin.chars());
            pairs
                .map(|(byte, usual)| special(*byte).unwrap_or(usual))
                .collect()
        }
    };
    text.replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_decoded_in_each_encoding() {
        assert_eq!(decode(b"\x8a\xa05 \xa3"), "−€5 £");
        assert_eq!(decode(b"\xfe\xff\x22\x12\x005\x00\r"), "−5 ");
        assert_eq!(decode("\u{feff}−5".as_bytes()), "−5");
    }
}
