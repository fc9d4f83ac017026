//! The paragraph being read.

use super::struck;
use crate::data::document::block::{Paragraph, push_char, push_clean};
use crate::data::document::superscript;

/// Character references that filings use by the ten thousand, and that skip the general decoder.
const COMMON_REFERENCES: [(&str, char); 4] = [
    ("&#160;", ' '),
    ("&nbsp;", ' '),
    ("&#8217;", '’'),
    ("&#8212;", '—'),
];

#[derive(Default)]
pub struct OpenParagraph {
    pub text: String,
    /// The bullet or number of the list item that it starts.
    pub marker: Option<String>,
    pub has_struck: bool,
    /// It has a letter or digit that is not bold.
    has_plain: bool,
    /// Where the raised text that it ends with starts.
    raised_from: Option<usize>,
}

impl OpenParagraph {
    /// Adds text from the markup, decoding its character references.
    pub fn push(&mut self, mut source: &str, strong: bool, is_raised: bool) {
        if is_raised {
            self.raised_from.get_or_insert(self.text.len());
        } else if let Some(start) = self.raised_from
            && is_numerator(&self.text[start..], source)
        {
            self.raised_from = None;
            let numerator = self.text.split_off(start);
            push_clean(&mut self.text, &format!(" {numerator}"));
        } else {
            self.end_raised();
        }
        let start = self.text.len();
        while let Some(at) = memchr::memchr(b'&', source.as_bytes()) {
            push_clean(&mut self.text, &source[..at]);
            source = self.push_reference(&source[at..]);
        }
        push_clean(&mut self.text, source);
        if !strong && !is_raised && !self.has_plain {
            self.has_plain = self.text[start..].contains(char::is_alphanumeric);
        }
    }

    /// Adds text that is struck out, and has no character references.
    pub fn push_struck(&mut self, text: &str, strong: bool, is_raised: bool) {
        // Only a mark on this side of where raised text starts may be taken away.
        let marked = match self.raised_from {
            None if !is_raised => struck::marked(&mut self.text, text),
            _ => struck::marked(&mut String::new(), text),
        };
        self.has_struck = true;
        self.push(&htmlize::escape_text(marked), strong, is_raised);
    }

    /// Decodes the reference that `source` starts with, and returns what follows it.
    fn push_reference<'a>(&mut self, source: &'a str) -> &'a str {
        for (reference, character) in COMMON_REFERENCES {
            if let Some(rest) = source.strip_prefix(reference) {
                push_char(&mut self.text, character);
                return rest;
            }
        }
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'#';
        let mut end = 1 + source.bytes().skip(1).take_while(is_in_name).count();
        if source.as_bytes().get(end) == Some(&b';') {
            end += 1;
        }
        push_clean(&mut self.text, &htmlize::unescape(&source[..end]));
        &source[end..]
    }

    /// Rewrites the raised text at the end as an exponent, cents or footnote marks.
    pub fn end_raised(&mut self) {
        if let Some(start) = self.raised_from.take() {
            let text = self.text.split_off(start);
            let written = superscript::written(&self.text, &text);
            push_clean(&mut self.text, &written);
            if text.ends_with(' ') {
                push_char(&mut self.text, ' ');
            }
        }
    }

    /// Ends the paragraph. A bullet with no text yet waits for the next one.
    pub fn take(&mut self) -> Option<Paragraph> {
        self.end_raised();
        if std::mem::take(&mut self.has_struck) {
            self.text = struck::without_slips(&self.text).into_owned();
        }
        let strong = !self.has_plain;
        let paragraph = match self.text.trim_end() {
            "" => None,
            text if self.marker.is_some() => self.marker.take().map(|marker| Paragraph {
                text: format!("{marker} {text}"),
                strong,
            }),
            text => Some(Paragraph {
                text: text.to_owned(),
                strong,
            }),
        };
        self.text.clear();
        self.has_plain = false;
        paragraph
    }
}

/// Whether raised text is the top of a fraction, as in a coupon of 6 1/2%.
fn is_numerator(raised: &str, next: &str) -> bool {
    raised.trim().parse::<u8>().is_ok()
        && ["/", "⁄", "&#8260;", "&#x2044;", "&frasl;"]
            .iter()
            .any(|slash| next.starts_with(slash))
}
