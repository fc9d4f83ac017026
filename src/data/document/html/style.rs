//! What an element's name and style mean for its text.

use foldhash::HashMap;

use super::fonts::Font;
use super::lists::Numerals;
use crate::base::text::pattern;

/// The role of an element. Those that are not listed are inline and plain.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Inline,
    Strong,
    Raised,
    Struck,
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
    List,
    ListItem,
    Preformatted,
    Table,
    Row,
    Cell,
}

impl Role {
    #[inline]
    pub fn of(name: &str) -> Self {
        // Most of a filing's tags are spelled in one of these ways.
        match name {
            "td" => Self::Cell,
            "span" | "font" => Self::Inline,
            "div" => Self::Block,
            _ => Self::of_any_case(name),
        }
    }

    fn of_any_case(name: &str) -> Self {
        // Longer than any name below, and on the stack, since this runs for every tag.
        let mut buffer = [0; 12];
        let Some(lower) = buffer.get_mut(..name.len()) else {
            return Self::Inline;
        };
        for (to, from) in lower.iter_mut().zip(name.bytes()) {
            *to = from.to_ascii_lowercase();
        }
        match &*lower {
            b"td" | b"th" => Self::Cell,
            b"span" | b"font" => Self::Inline,
            b"tr" => Self::Row,
            b"p" => Self::Paragraph,
            b"b" | b"strong" | b"u" => Self::Strong,
            b"a" => Self::Link,
            b"sup" => Self::Raised,
            b"s" | b"strike" | b"del" => Self::Struck,
            b"br" => Self::LineBreak,
            b"hr" => Self::Rule,
            b"ul" | b"ol" => Self::List,
            b"li" => Self::ListItem,
            b"pre" => Self::Preformatted,
            b"table" => Self::Table,
            b"title" => Self::Title,
            [b'h', level @ b'1'..=b'6'] => Self::Heading(usize::from(level - b'0')),
            b"ix:header" | b"ix:hidden" | b"script" | b"style" | b"template" | b"iframe"
            | b"textarea" | b"select" | b"svg" | b"noscript" => Self::Hidden,
            b"img" | b"meta" | b"link" | b"input" | b"col" | b"base" | b"area" | b"wbr"
            | b"embed" | b"source" => Self::Void,
            b"div" | b"dl" | b"dt" | b"dd" | b"center" | b"blockquote" | b"caption"
            | b"section" | b"article" | b"main" | b"header" | b"footer" | b"nav" | b"aside"
            | b"address" | b"figure" | b"form" | b"figcaption" | b"details" | b"summary"
            | b"body" => Self::Block,
            _ => Self::Inline,
        }
    }

    pub fn is_block(self) -> bool {
        matches!(
            self,
            Self::Block
                | Self::Paragraph
                | Self::Heading(_)
                | Self::List
                | Self::ListItem
                | Self::Preformatted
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
    pub struck: bool,
    pub font: Option<Font>,
    pub numerals: Option<Numerals>,
    /// Set apart from the text before it, as a list item's text is from its bullet.
    pub spaced: bool,
    pub breaks_before: bool,
    pub breaks_after: bool,
}

/// Declarations whose meaning depends on the others.
#[derive(Default)]
struct Hints<'a> {
    is_relative: bool,
    /// Moved up by `top` or `bottom`.
    is_lifted: bool,
    is_underlined: bool,
    is_at_top: bool,
    font_size: &'a str,
}

/// The least `font-weight` that is bold.
const BOLD_WEIGHT: f32 = 600.0;

impl Style {
    pub fn parse(css: &str) -> Self {
        // The semicolon of a quotation mark round a font's name ends no declaration.
        let mut css = css.to_ascii_lowercase();
        if css.contains("&quot;") {
            css = css.replace("&quot;", "'");
        }
        let mut style = Self::default();
        let mut hints = Hints::default();
        for declaration in css.split(';') {
            if let Some((property, value)) = declaration.split_once(':') {
                let value = value.trim();
                let value = value
                    .strip_suffix("!important")
                    .map_or(value, str::trim_end);
                style.declare(property.trim(), value, &mut hints);
            }
        }
        style.settle(&hints);
        style
    }

    fn declare<'a>(&mut self, property: &str, value: &'a str, hints: &mut Hints<'a>) {
        match property {
            "display" => {
                self.hidden = value == "none";
                self.inline = matches!(value, "inline" | "inline-block");
                self.spaced |= matches!(value, "inline-block" | "block" | "table-cell");
            }
            "visibility" => self.blank = value == "hidden",
            "font-weight" => {
                self.strong = Some(value.starts_with("bold") || length(value) >= BOLD_WEIGHT)
            }
            "font" => {
                self.strong = value.contains("bold").then_some(true).or(self.strong);
                self.font = Some(Font::of_shorthand(value));
            }
            "font-family" => self.font = Some(Font::named(value)),
            "list-style" | "list-style-type" => {
                self.numerals = value.split(' ').find_map(Numerals::named)
            }
            "text-decoration" | "text-decoration-line" => {
                hints.is_underlined = value.contains("underline");
                self.struck = value.contains("line-through");
            }
            "font-size" => hints.font_size = value,
            "vertical-align" => {
                hints.is_at_top = value.ends_with("top");
                let least_rise = if value.ends_with("em") { 0.2 } else { 2.0 };
                self.raised |= value == "super" || length(value) >= least_rise;
            }
            "position" => {
                hints.is_relative = value == "relative";
                self.spaced |= value == "absolute";
            }
            "float" => self.spaced |= value != "none",
            "top" => hints.is_lifted |= length(value) < 0.0,
            "bottom" => hints.is_lifted |= length(value) > 0.0,
            "padding-left" | "margin-left" => {
                self.spaced |= length(value) >= 2.0 || value.ends_with("in")
            }
            "page-break-before" | "break-before" => {
                self.breaks_before = matches!(value, "always" | "page")
            }
            "page-break-after" | "break-after" => {
                self.breaks_after = matches!(value, "always" | "page")
            }
            _ => {}
        }
    }

    fn settle(&mut self, hints: &Hints) {
        // Small type at the top of the line is a footnote mark, unless all the text round it is as
        // small. A size in points cannot tell which, so that text is only set apart.
        let size = hints.font_size;
        let is_smaller = size == "smaller" || (size.ends_with('%') && length(size) < 90.0);
        self.raised |= (hints.is_relative && hints.is_lifted) || (hints.is_at_top && is_smaller);
        self.spaced |= hints.is_at_top && !is_smaller && (0.1..8.0).contains(&length(size));
        if hints.is_underlined {
            self.strong = Some(true);
        }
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
        let comment_or_media = pattern!(r"(?s)/\*.*?\*/|@media[^{]*\{([^{}]*\{[^{}]*\})*[^{}]*\}");
        let sheet = comment_or_media.replace_all(sheet, "");
        for (selectors, css) in sheet.split('}').filter_map(|rule| rule.split_once('{')) {
            for class in selectors.split(',').filter_map(single_class) {
                let declarations = self.0.entry(class.to_owned()).or_default();
                declarations.extend([css, ";"]);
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

/// The class of a selector such as `.note` or `span.note`.
fn single_class(selector: &str) -> Option<&str> {
    let found = pattern!(r"(?-u)^\s*\w*\.([\w-]+)\s*$").captures(selector)?;
    Some(found.get(1)?.as_str())
}
