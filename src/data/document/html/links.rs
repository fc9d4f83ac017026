//! The links worth their length: those to the other documents of a filing.

use url::Url;

use super::paragraph::OpenParagraph;
use crate::base::text::any_case;
use crate::data::document::head_of;

/// How the titles of EDGAR's lists of documents start.
const INDEX_TITLES: [&str; 4] = [
    "EDGAR Filing Documents",
    "EDGAR Search Results",
    "SEC.gov | Directory List",
    "Directory List",
];

#[derive(Default)]
pub struct Links<'a> {
    base: Option<&'a Url>,
    /// The page is one of EDGAR's lists of documents.
    is_index: bool,
    open: Option<OpenLink<'a>>,
    last: Option<WrittenLink<'a>>,
    /// The open link continues the last one, so its `[` is already written.
    continued: bool,
}

/// A link whose text is being read. Its position is a byte offset in the paragraph.
struct OpenLink<'a> {
    href: &'a str,
    text_start: usize,
}

/// A link that stands in the paragraph as `[text](address)`.
struct WrittenLink<'a> {
    href: &'a str,
    text_end: usize,
    end: usize,
}

impl<'a> Links<'a> {
    pub fn new(html: &str, base: Option<&'a Url>) -> Self {
        let names_index = |title: &str| {
            let title = title.trim_ascii_start();
            INDEX_TITLES
                .iter()
                .any(|start| any_case::starts_with(title, start))
        };
        Self {
            base,
            is_index: any_case::after_each(head_of(html, 8 << 10), "<title>").any(names_index),
            ..Self::default()
        }
    }

    pub fn start(&mut self, href: Option<&'a str>, paragraph: &mut OpenParagraph) {
        let Some(href) = href.map(str::trim).filter(|href| self.keeps(href)) else {
            return;
        };
        paragraph.end_raised();
        self.continued = false;
        // Filing software often splits one link into several.
        if let Some(last) = self.last.take()
            && last.href == href
            && last.end == paragraph.text.len()
        {
            self.continued = true;
            paragraph.text.truncate(last.text_end);
        }
        self.open = Some(OpenLink {
            href,
            text_start: paragraph.text.len(),
        });
    }

    pub fn end(&mut self, paragraph: &mut OpenParagraph) {
        let Some(OpenLink { href, text_start }) = self.open.take() else {
            return;
        };
        paragraph.end_raised();
        if !self.continued {
            let text = paragraph.text.get(text_start..).unwrap_or("");
            if text.trim().is_empty() {
                return;
            }
            paragraph.text.insert(text_start, '[');
        }
        let text_end = paragraph.text.len();
        paragraph.text.extend(["](", &self.target(href), ")"]);
        self.last = Some(WrittenLink {
            href,
            text_end,
            end: paragraph.text.len(),
        });
    }

    /// The address to write: absolute, without EDGAR's XBRL viewer, and safe inside Markdown.
    fn target(&self, href: &str) -> String {
        let address = htmlize::unescape_attribute(href);
        let address = address.strip_prefix("/ix?doc=").unwrap_or(&address);
        let absolute = self.base.and_then(|base| base.join(address).ok());
        let target = absolute.as_ref().map_or(address, Url::as_str);
        target
            .replace(char::is_whitespace, "%20")
            .replace(')', "%29")
    }

    /// The paragraph has ended, so positions in it mean nothing.
    pub fn forget(&mut self) {
        if let Some(link) = &mut self.open {
            link.text_start = 0;
        }
        self.last = None;
        self.continued = false;
    }

    fn keeps(&self, href: &str) -> bool {
        if self.is_index {
            return href.contains("/Archives/");
        }
        !href.contains(['/', ':', '#']) && href.contains('.')
    }
}
