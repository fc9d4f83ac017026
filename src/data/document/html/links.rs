//! The links worth their length: those to the other documents of a filing.

use url::Url;

use super::paragraph::Line;
use crate::base::text::light_pattern;
use crate::data::document::head_of;

#[derive(Default)]
pub struct Links<'a> {
    base: Option<&'a Url>,
    /// The page is one of EDGAR's lists of documents.
    is_index: bool,
    /// The open link's address, and where its text starts.
    open: Option<(&'a str, usize)>,
    /// The last link's address, and where its text and its markup end.
    last: Option<(&'a str, usize, usize)>,
    /// The open link continues the last one, so its `[` is already written.
    continued: bool,
}

impl<'a> Links<'a> {
    pub fn new(html: &str, base: Option<&'a Url>) -> Self {
        let titles = light_pattern!(
            r"(?i-u)<title>\s*(EDGAR (Filing Documents|Search Results)|(SEC\.gov \| )?Directory List)"
        );
        Self {
            base,
            is_index: titles.is_match(head_of(html, 8 << 10)),
            ..Self::default()
        }
    }

    pub fn start(&mut self, href: Option<&'a str>, line: &mut Line) {
        let Some(href) = href.map(str::trim).filter(|href| self.keeps(href)) else {
            return;
        };
        line.lower();
        // Filing software often splits one link into several.
        self.continued = self
            .last
            .is_some_and(|(last, _, end)| last == href && end == line.text.len());
        if let Some((_, text_end, _)) = self.last.take().filter(|_| self.continued) {
            line.text.truncate(text_end);
        }
        self.open = Some((href, line.text.len()));
    }

    pub fn end(&mut self, line: &mut Line) {
        let Some((href, start)) = self.open.take() else {
            return;
        };
        line.lower();
        if !self.continued {
            if line
                .text
                .get(start..)
                .is_none_or(|text| text.trim().is_empty())
            {
                return;
            }
            line.text.insert(start, '[');
        }
        let text_end = line.text.len();
        let address = htmlize::unescape_attribute(href);
        let address = address.strip_prefix("/ix?doc=").unwrap_or(&address);
        let absolute = self
            .base
            .and_then(|base| base.join(address).ok())
            .map(String::from);
        let target = absolute
            .as_deref()
            .unwrap_or(address)
            .replace(char::is_whitespace, "%20")
            .replace(')', "%29");
        line.text.extend(["](", &target, ")"]);
        self.last = Some((href, text_end, line.text.len()));
    }

    /// The paragraph has ended, so positions in it mean nothing.
    pub fn forget(&mut self) {
        self.open = self.open.map(|(href, _)| (href, 0));
        (self.last, self.continued) = (None, false);
    }

    fn keeps(&self, href: &str) -> bool {
        if self.is_index {
            return href.contains("/Archives/");
        }
        !href.contains(['/', ':', '#']) && href.contains('.')
    }
}
