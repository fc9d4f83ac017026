//! Fonts that draw check boxes, bullets and signs in the places of letters.

use std::borrow::Cow;

/// Stands for a picture that is not listed here.
const UNKNOWN: &str = "[?]";
/// Word processors write these fonts' characters this far up, among the private ones.
const PRIVATE_OFFSET: u32 = 0xf000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Font {
    #[default]
    Text,
    Symbol,
    Webdings,
    Wingdings,
    Wingdings2,
    Wingdings3,
}

impl Font {
    /// The first font of a `font-family` or a `face`.
    pub fn named(families: &str) -> Self {
        let families = families.trim_start_matches(['"', '\'', ' ']);
        if !families.starts_with(['w', 'W', 's', 'S']) {
            return Self::Text;
        }
        let first = families.split(',').next().unwrap_or("");
        let name = first
            .to_ascii_lowercase()
            .replace(['"', '\'', ' ', '-'], "");
        match name.trim_end_matches("regular") {
            "symbol" | "symbolmt" => Self::Symbol,
            "webdings" => Self::Webdings,
            "wingdings" => Self::Wingdings,
            "wingdings2" => Self::Wingdings2,
            "wingdings3" => Self::Wingdings3,
            _ => Self::Text,
        }
    }

    /// The font of a declaration such as `font: bold 10pt Wingdings`.
    pub fn of_shorthand(value: &str) -> Self {
        let mut words = value.split_inclusive(' ');
        let size = words.position(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let families = size.and_then(|size| value.splitn(size + 2, ' ').last());
        Self::named(families.unwrap_or(value))
    }

    /// What `text` shows in this font. Words stay, since they mean that its tag was left open.
    pub fn shown(self, text: &str) -> Cow<'_, str> {
        if self == Self::Text || text.split_whitespace().any(|token| self.is_word(token)) {
            return text.into();
        }
        let mut shown = String::new();
        for character in text.chars() {
            match code(character).map(|code| self.picture(code)) {
                Some(Some(picture)) => shown.push(picture),
                // Symbol has the usual digits and punctuation.
                Some(None) if self == Self::Symbol => {
                    let ascii = code(character).filter(u8::is_ascii);
                    shown.push(ascii.map_or(character, char::from));
                }
                Some(None) => shown.push_str(UNKNOWN),
                None => shown.push(character),
            }
        }
        shown.into()
    }

    fn is_word(self, token: &str) -> bool {
        let is_letter =
            |c: &char| c.is_ascii_alphabetic() || (self != Self::Symbol && c.is_ascii_digit());
        let mut letters = token.chars().filter(is_letter);
        let first = letters.next();
        letters.any(|letter| Some(letter) != first)
    }

    fn picture(self, code: u8) -> Option<char> {
        // Each pair is the Latin-1 character of a code, and what the font draws for it.
        let pairs = match self {
            Self::Text => "",
            Self::Symbol => {
                "·• ´× ¸÷ ³≥ £≤ ¹≠ »≈ ¾— ¢′ ¨♦ Ò® â® Ó© ã© Ô™ ä™ \u{ad}↑ ¯↓ ®→ Ö√ DΔ SΣ aα bβ mμ sσ"
            }
            Self::Webdings => "a✓ r✗ c☐ g■ n● =● <■ 4► 5▲ 6▼",
            Self::Wingdings => {
                "¨☐ o☐ p☐ q☐ r☐ þ☑ ý☒ x☒ ü✓ û✗ l● m○ ¡○ n■ §▪ \u{9f}• \u{9e}· s◆ t◆ u◆ v❖ w◆ «★ \
                 Ø➢ ß← à→ á↑ â↓ ç← è→ é↑ ê↓ ð→ ñ↑ ò↓"
            }
            Self::Wingdings2 => "£☐ *☐ R☑ Q☒ S☒ T☒ P✓ O✗ \u{96}• \u{97}• \u{98}● ¡■ ¢■",
            Self::Wingdings3 => "p▲ q▼ r△ s▽ t◄ u► }►",
        };
        let mut pairs = pairs.split(' ');
        pairs.find_map(|pair| pair.strip_prefix(char::from(code))?.chars().next())
    }
}

/// A character's place in the font. Spaces, and pictures that Unicode has, have none.
fn code(character: char) -> Option<u8> {
    let code = match character {
        // Windows-1252 has these where Latin-1 has control codes.
        '–' => 0x96,
        '—' => 0x97,
        'ž' => 0x9e,
        'Ÿ' => 0x9f,
        '\u{f021}'..='\u{f0ff}' => u32::from(character) - PRIVATE_OFFSET,
        _ if character.is_whitespace() => return None,
        _ => u32::from(character),
    };
    u8::try_from(code).ok()
}
