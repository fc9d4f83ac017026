//! Splits HTML into tags and text, as the HTML standard's tokenizer does, without copying anything.
//!
//! General tokenizers visit every byte. Filings are mostly long quoted styles, which `memchr` jumps
//! over.

use memchr::{memchr, memmem};

/// How most of a filing's attributes start. One comparison then stands for reading the name.
const USUAL_STYLE: &[u8; 8] = b" style=\"";
const USUAL_SPAN: &[u8; 10] = b" colspan=\"";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Token<'a> {
    /// With its character references still in it.
    Text(&'a str),
    /// The content of a script, style sheet, title or the like.
    Raw(&'a str),
    Start(&'a str, Attributes<'a>),
    End(&'a str),
}

/// The attributes that affect the text.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Attributes<'a> {
    pub style: Option<&'a str>,
    pub class: Option<&'a str>,
    pub colspan: Option<&'a str>,
    pub rowspan: Option<&'a str>,
    pub href: Option<&'a str>,
    pub face: Option<&'a str>,
    pub hidden: bool,
    pub self_closing: bool,
}

pub struct Scanner<'a> {
    html: &'a str,
    at: usize,
    /// The element whose raw content comes next.
    raw: Option<&'a str>,
}

impl<'a> Scanner<'a> {
    pub fn new(html: &'a str) -> Self {
        Self {
            html,
            at: 0,
            raw: None,
        }
    }

    fn byte(&self, at: usize) -> Option<u8> {
        self.html.as_bytes().get(at).copied()
    }

    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        self.html.as_bytes().get(self.at..).unwrap_or_default()
    }

    #[inline(always)]
    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        let rest = self.rest();
        self.at += rest
            .iter()
            .position(|byte| !test(*byte))
            .unwrap_or(rest.len());
    }

    fn skip_past(&mut self, byte: u8) {
        let rest = &self.html.as_bytes()[self.at..];
        self.at += memchr(byte, rest).map_or(rest.len(), |found| found + 1);
    }

    #[inline]
    fn text(&mut self) -> Token<'a> {
        let start = self.at;
        let rest = &self.html.as_bytes()[start + 1..];
        self.at += 1 + memchr(b'<', rest).unwrap_or(rest.len());
        Token::Text(&self.html[start..self.at])
    }

    #[inline(always)]
    fn name(&mut self) -> &'a str {
        let start = self.at;
        // Most of a filing's tags are one of these.
        match self.rest() {
            [b't', b'd' | b'r', b' ' | b'>', ..] => self.at += 2,
            [b'd', b'i', b'v', b' ' | b'>', ..] => self.at += 3,
            [b's', b'p', b'a', b'n', b' ' | b'>', ..] => self.at += 4,
            _ => self.skip_while(|byte| !ends_name(byte)),
        }
        &self.html[start..self.at]
    }

    /// Reads the rest of a tag, or gives `None` if the file cuts it off.
    #[inline(always)]
    fn attributes(&mut self) -> Option<Attributes<'a>> {
        let mut attributes = Attributes::default();
        loop {
            let rest = self.rest();
            let next = *rest.first()?;
            if next == b'>' {
                self.at += 1;
                return Some(attributes);
            } else if rest.first_chunk() == Some(USUAL_STYLE) {
                self.at += USUAL_STYLE.len();
                attributes.style.get_or_insert(self.quoted(b'"')?);
            } else if let Some((start, [b'0'..=b'9', b'"', ..])) = rest.split_first_chunk()
                && start == USUAL_SPAN
            {
                let digit = self.at + USUAL_SPAN.len();
                attributes.colspan.get_or_insert(&self.html[digit..=digit]);
                self.at = digit + 2;
            } else if next.is_ascii_whitespace() {
                self.at += 1;
            } else if next == b'/' {
                self.at += 1;
                attributes.self_closing = self.byte(self.at) == Some(b'>');
            } else {
                self.attribute(&mut attributes)?;
            }
        }
    }

    #[inline(always)]
    fn end_tag(&mut self) -> Option<Token<'a>> {
        let name = self.name();
        if self.byte(self.at)? == b'>' {
            self.at += 1;
        } else {
            self.skip_attributes()?;
        }
        Some(Token::End(name))
    }

    #[cold]
    fn skip_attributes(&mut self) -> Option<()> {
        self.attributes().map(drop)
    }

    /// Reads one attribute, or gives `None` if the file ends in it. Of two alike, the first counts.
    #[inline]
    fn attribute(&mut self, attributes: &mut Attributes<'a>) -> Option<()> {
        let start = self.at;
        self.at += 1;
        self.skip_while(|byte| !ends_name(byte) && byte != b'=');
        let name = &self.html.as_bytes()[start..self.at];
        self.skip_while(|byte| byte.is_ascii_whitespace());
        let value = if self.byte(self.at)? == b'=' {
            self.value()?
        } else {
            ""
        };
        let slot = match name.len() {
            5 if name.eq_ignore_ascii_case(b"style") => &mut attributes.style,
            5 if name.eq_ignore_ascii_case(b"class") => &mut attributes.class,
            7 if name.eq_ignore_ascii_case(b"colspan") => &mut attributes.colspan,
            7 if name.eq_ignore_ascii_case(b"rowspan") => &mut attributes.rowspan,
            4 if name.eq_ignore_ascii_case(b"href") => &mut attributes.href,
            4 if name.eq_ignore_ascii_case(b"face") => &mut attributes.face,
            _ => {
                attributes.hidden |= name.eq_ignore_ascii_case(b"hidden");
                return Some(());
            }
        };
        slot.get_or_insert(value);
        Some(())
    }

    #[inline]
    fn value(&mut self) -> Option<&'a str> {
        self.at += 1;
        self.skip_while(|byte| byte.is_ascii_whitespace());
        let start = self.at;
        if let quote @ (b'"' | b'\'') = self.byte(start)? {
            self.at += 1;
            return self.quoted(quote);
        }
        self.skip_while(|byte| !byte.is_ascii_whitespace() && byte != b'>');
        Some(&self.html[start..self.at])
    }

    /// Reads a value from after its opening `quote`.
    #[inline(always)]
    fn quoted(&mut self, quote: u8) -> Option<&'a str> {
        let start = self.at;
        let Some(length) = memchr(quote, &self.html.as_bytes()[start..]) else {
            self.at = self.html.len();
            return None;
        };
        self.at += length + 1;
        Some(&self.html[start..start + length])
    }

    fn skip_comment(&mut self) {
        let body = self.at + "<!--".len();
        let rest = &self.html.as_bytes()[body..];
        // `-->` and `--!>` end a comment, and `<!-->` and `<!--->` are whole ones.
        let closes = |end: &usize| {
            matches!(
                rest[..*end],
                [] | [b'-'] | [.., b'-', b'-'] | [.., b'-', b'-', b'!']
            )
        };
        self.at = memchr::memchr_iter(b'>', rest)
            .find(closes)
            .map_or(self.html.len(), |end| body + end + 1);
    }

    /// Reads up to the end tag of the element `name`.
    fn raw_text(&mut self, name: &str) -> Token<'a> {
        let start = self.at;
        let rest = &self.html.as_bytes()[start..];
        let closes = |found: &usize| match rest.get(found + 2..found + 3 + name.len()) {
            Some([tag @ .., next]) => tag.eq_ignore_ascii_case(name.as_bytes()) && ends_name(*next),
            _ => false,
        };
        self.at += memmem::find_iter(rest, b"</")
            .find(closes)
            .unwrap_or(rest.len());
        Token::Raw(&self.html[start..self.at])
    }
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Token<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Token<'a>> {
        if let Some(name) = self.raw.take() {
            return Some(self.raw_text(name));
        }
        loop {
            match self.html.as_bytes()[self.at..] {
                [] => return None,
                [b'<', letter, ..] if letter.is_ascii_alphabetic() => {
                    self.at += 1;
                    let name = self.name();
                    let attributes = self.attributes()?;
                    // Filings are XHTML, where `<title/>` is empty and not the start of raw text.
                    if holds_raw_text(name) && !attributes.self_closing {
                        self.raw = Some(name);
                    }
                    return Some(Token::Start(name, attributes));
                }
                [b'<', b'/', letter, ..] if letter.is_ascii_alphabetic() => {
                    self.at += 2;
                    return self.end_tag();
                }
                [b'<', b'!', b'-', b'-', ..] => self.skip_comment(),
                [b'<', b'!' | b'?', ..] | [b'<', b'/', _, ..] => self.skip_past(b'>'),
                _ => return Some(self.text()),
            }
        }
    }
}

#[inline]
pub fn ends_name(byte: u8) -> bool {
    // Letters, which most are, take one comparison.
    byte <= b'>' && (byte.is_ascii_whitespace() || byte == b'/' || byte == b'>')
}

#[inline]
pub fn holds_raw_text(name: &str) -> bool {
    (5..=8).contains(&name.len())
        && ["script", "style", "title", "textarea", "iframe"]
            .iter()
            .any(|raw| raw.eq_ignore_ascii_case(name))
}
