//! What an element's name and style mean for its text.

use foldhash::HashMap;

use crate::base::text::pattern;

/// The role of an element. Those that are not listed are inline and plain.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Inline,
    Strong,
    Raised,
    Link,
    Hidden,
    Title,
    /// Has no content and no end tag.
    Void,
    LineBreak,
    Rule,
    Block,
    Paragraph,
    Heading(usize),
    ListItem,
    Preformatted,
    Table,
    Row,
    Cell,
}

impl Role {
    #[inline]
    pub fn of(name: &str) -> Self {
        let mut lower = [0; 12];
        let Some(lower) = lower.get_mut(..name.len()) else {
            return Self::Inline;
        };
        lower
            .iter_mut()
            .zip(name.bytes())
            .for_each(|(to, from)| *to = from.to_ascii_lowercase());
        match &*lower {
            b"td" | b"th" => Self::Cell,
            b"span" | b"font" => Self::Inline,
            b"tr" => Self::Row,
            b"p" => Self::Paragraph,
            b"b" | b"strong" | b"u" => Self::Strong,
            b"a" => Self::Link,
            b"sup" => Self::Raised,
            b"br" => Self::LineBreak,
            b"hr" => Self::Rule,
            b"li" => Self::ListItem,
            b"pre" => Self::Preformatted,
            b"table" => Self::Table,
            b"title" => Self::Title,
            [b'h', level @ b'1'..=b'6'] => Self::Heading(usize::from(level - b'0')),
            b"ix:header" | b"ix:hidden" | b"script" | b"style" | b"template" | b"iframe"
            | b"textarea" | b"select" | b"svg" | b"noscript" => Self::Hidden,
            b"img" | b"meta" | b"link" | b"input" | b"col" | b"base" | b"area" | b"wbr"
            | b"embed" | b"source" => Self::Void,
            b"div" | b"ul" | b"ol" | b"dl" | b"dt" | b"dd" | b"center" | b"blockquote"
            | b"caption" | b"section" | b"article" | b"main" | b"header" | b"footer" | b"nav"
            | b"aside" | b"address" | b"figure" | b"form" | b"figcaption" | b"details"
            | b"summary" | b"body" => Self::Block,
            _ => Self::Inline,
        }
    }

    pub fn is_block(self) -> bool {
        matches!(
            self,
            Self::Block | Self::Paragraph | Self::Heading(_) | Self::ListItem | Self::Preformatted
        )
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Style {
    pub hidden: bool,
    /// Hidden, but it keeps its place.
    pub blank: bool,
    /// It runs on in its line, though its element is a block.
    pub inline: bool,
    pub strong: Option<bool>,
    pub raised: bool,
    /// Set apart from the text before it, as a list item's text is from its bullet.
    pub spaced: bool,
    pub breaks_before: bool,
    pub breaks_after: bool,
}

impl Style {
    pub fn parse(css: &str) -> Self {
        let css = css.to_ascii_lowercase();
        let mut style = Self::default();
        let (mut relative, mut lifted, mut underlined, mut at_top, mut size) =
            (false, false, false, false, "");
        for (property, value) in css
            .split(';')
            .filter_map(|declaration| declaration.split_once(':'))
        {
            let value = value.trim().trim_end_matches("!important").trim_end();
            match property.trim() {
                "display" => {
                    style.hidden = value == "none";
                    style.inline = matches!(value, "inline" | "inline-block");
                    style.spaced |= matches!(value, "inline-block" | "block" | "table-cell");
                }
                "visibility" => style.blank = value == "hidden",
                "font-weight" => {
                    style.strong = Some(value.starts_with("bold") || length(value) >= 600.0)
                }
                "font" if value.contains("bold") => style.strong = Some(true),
                "text-decoration" => underlined = value.contains("underline"),
                "font-size" => size = value,
                "vertical-align" => {
                    at_top = value.ends_with("top");
                    style.raised |= value == "super"
                        || length(value) >= if value.ends_with("em") { 0.2 } else { 2.0 };
                }
                "position" => {
                    relative = value == "relative";
                    style.spaced |= value == "absolute";
                }
                "float" => style.spaced |= value != "none",
                "top" => lifted |= length(value) < 0.0,
                "bottom" => lifted |= length(value) > 0.0,
                "padding-left" | "margin-left" => {
                    style.spaced |= length(value) >= 2.0 || value.ends_with("in")
                }
                "page-break-before" | "break-before" => {
                    style.breaks_before = matches!(value, "always" | "page")
                }
                "page-break-after" | "break-after" => {
                    style.breaks_after = matches!(value, "always" | "page")
                }
                _ => {}
            }
        }
        // Small type at the top of the line is a footnote mark, unless all the text round it is as small.
        let is_smaller = size == "smaller" || (size.ends_with('%') && length(size) < 90.0);
        style.raised |= (relative && lifted) || (at_top && is_smaller);
        style.spaced |= at_top && !is_smaller && (0.1..8.0).contains(&length(size));
        if underlined {
            style.strong = Some(true);
        }
        style
    }
}

/// The number that a CSS value starts with.
fn length(value: &str) -> f32 {
    value
        .trim_end_matches(|c: char| c.is_alphabetic() || c == '%')
        .parse()
        .unwrap_or(0.0)
}

/// The declarations that a document's own style sheets give to single classes.
#[derive(Default)]
pub struct Classes(HashMap<String, String>);

impl Classes {
    pub fn learn(&mut self, sheet: &str) {
        // What holds only in print or on a phone is left out.
        let sheet = pattern!(r"(?s)/\*.*?\*/|@media[^{]*\{([^{}]*\{[^{}]*\})*[^{}]*\}")
            .replace_all(sheet, "");
        for (selectors, css) in sheet.split('}').filter_map(|rule| rule.split_once('{')) {
            let class = pattern!(r"(?-u)^\s*\w*\.([\w-]+)\s*$");
            for found in selectors
                .split(',')
                .filter_map(|selector| class.captures(selector))
            {
                self.0
                    .entry(found[1].to_owned())
                    .or_default()
                    .extend([css, ";"]);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The style of an element with these classes and this inline style.
    pub fn style(&self, classes: &str, inline: &str) -> Style {
        let own = classes
            .split_whitespace()
            .filter_map(|class| self.0.get(class))
            .map(String::as_str);
        Style::parse(&own.chain([inline]).collect::<String>())
    }
}
