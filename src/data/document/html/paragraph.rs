//! The paragraph being read.

use crate::data::document::block::{Paragraph, push_char, push_clean, raised};

#[derive(Default)]
pub struct Line {
    pub text: String,
    /// It starts a list item.
    pub bullet: bool,
    /// It has a letter or digit that is not bold.
    has_plain: bool,
    /// Where the raised text that it ends with starts.
    raised_from: Option<usize>,
}

impl Line {
    /// Adds text from the markup, decoding its character references.
    pub fn push(&mut self, mut source: &str, strong: bool, is_raised: bool) {
        if is_raised {
            self.raised_from.get_or_insert(self.text.len());
        } else if let Some(start) = self
            .raised_from
            .filter(|start| is_numerator(&self.text[*start..], source))
        {
            self.raised_from = None;
            let numerator = self.text.split_off(start);
            push_clean(&mut self.text, &format!(" {numerator}"));
        } else {
            self.lower();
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

    /// Decodes the reference that `source` starts with, and returns what follows it.
    fn push_reference<'a>(&mut self, source: &'a str) -> &'a str {
        // Filings use these by the ten thousand.
        for (reference, character) in [
            ("&#160;", ' '),
            ("&nbsp;", ' '),
            ("&#8217;", '’'),
            ("&#8212;", '—'),
        ] {
            if let Some(rest) = source.strip_prefix(reference) {
                push_char(&mut self.text, character);
                return rest;
            }
        }
        let name = source
            .bytes()
            .skip(1)
            .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'#')
            .count();
        let end = 1 + name + usize::from(source.as_bytes().get(1 + name) == Some(&b';'));
        push_clean(&mut self.text, &htmlize::unescape(&source[..end]));
        &source[end..]
    }

    /// Rewrites the raised text at the end as footnote marks.
    pub fn lower(&mut self) {
        if let Some(start) = self.raised_from.take() {
            let text = self.text.split_off(start);
            push_clean(&mut self.text, &raised(&text));
            if text.ends_with(' ') {
                push_char(&mut self.text, ' ');
            }
        }
    }

    pub fn take(&mut self) -> Option<Paragraph> {
        self.lower();
        let (text, strong) = (self.text.trim_end(), !self.has_plain);
        let paragraph = (!text.is_empty()).then(|| match std::mem::take(&mut self.bullet) {
            true => Paragraph {
                text: format!("• {text}"),
                strong,
            },
            false => Paragraph {
                text: text.to_owned(),
                strong,
            },
        });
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
