//! Follows the open elements through a stream of tags, and turns their text into blocks.

use foldhash::HashMap;
use url::Url;

use super::fonts::Font;
use super::grid::Grid;
use super::links::Links;
use super::lists::{List, Numbering};
use super::paragraph::OpenParagraph;
use super::scan::{Attributes, Scanner, Token};
use super::struck;
use super::style::{Classes, Role, Style};
use crate::base::text::squeeze;
use crate::data::document::block::{Block, push_space};
use crate::data::document::limits::Budget;
use crate::data::document::{ReadError, limits, plain};

/// How far back an end tag looks for its start tag, so that broken markup cannot take quadratic
/// time.
const LOOK_BACK: usize = 256;
/// Room is made in advance for one block in this many bytes of markup, up to the second number.
const BYTES_TO_A_BLOCK: usize = 1024;
const MOST_EXPECTED: usize = 3000;

pub struct Content {
    pub blocks: Vec<Block>,
    pub title: Option<String>,
}

pub fn content(html: &str, base: Option<&Url>, budget: &mut Budget) -> Result<Content, ReadError> {
    let mut reader = Reader {
        links: Links::new(html, base),
        html,
        budget: std::mem::take(budget),
        ..Reader::default()
    };
    // Each step by which these grew would take memory of its own from the system.
    let expected = (html.len() / BYTES_TO_A_BLOCK).min(MOST_EXPECTED);
    reader.blocks.reserve(expected);
    reader.styles.reserve(expected / 2);
    for token in Scanner::new(html) {
        match token {
            Token::Text(text) => reader.text(text),
            Token::Raw(text) => reader.raw(text)?,
            Token::Start(name, attributes) => reader.start(name, &attributes)?,
            Token::End(name) => reader.end(name)?,
        }
        reader.budget.check()?;
    }
    reader.close_from(0)?;
    reader.end_paragraph();
    *budget = reader.budget;
    Ok(Content {
        blocks: reader.blocks,
        title: reader.title,
    })
}

/// How text looks where the reader stands.
#[derive(Debug, Clone, Copy, Default)]
struct Formatting {
    hidden: bool,
    strong: bool,
    raised: bool,
    struck: bool,
    font: Font,
    preformatted: bool,
    heading: Option<usize>,
}

struct OpenElement<'a> {
    name: &'a str,
    role: Role,
    style: Style,
    /// The formatting to go back to when it closes.
    outside: Formatting,
}

/// The attributes that decide an element's style. An absent one is `None`, since comparing `""`,
/// which points at no mapped page, stalls glibc's AVX-512 `memcmp`.
#[derive(PartialEq, Eq, Hash)]
struct StyleSource<'a> {
    classes: Option<&'a str>,
    inline: Option<&'a str>,
}

/// Names are so short that calling `memcmp`, as `==` does, takes longer than comparing them.
#[inline(always)]
fn is_same_name(first: &str, second: &str) -> bool {
    first.len() == second.len() && first.bytes().zip(second.bytes()).all(|(a, b)| a == b)
}

#[derive(Default)]
struct Reader<'a> {
    open: Vec<OpenElement<'a>>,
    formatting: Formatting,
    paragraph: OpenParagraph,
    preformatted: String,
    /// The tables being read, outermost first.
    grids: Vec<Grid>,
    blocks: Vec<Block>,
    title: Option<String>,
    /// A filing repeats a few hundred styles many thousands of times.
    styles: HashMap<StyleSource<'a>, Style>,
    classes: Classes,
    links: Links<'a>,
    /// The lists being read, outermost first.
    lists: Vec<List>,
    html: &'a str,
    budget: Budget,
}

impl<'a> Reader<'a> {
    fn text(&mut self, text: &str) {
        if self.formatting.hidden {
            return;
        }
        if self.formatting.struck || self.formatting.font != Font::Text {
            return self.altered_text(text);
        }
        if self.formatting.preformatted {
            self.preformatted.push_str(&htmlize::unescape(text));
            return;
        }
        self.paragraph
            .push(text, self.formatting.strong, self.formatting.raised);
    }

    /// Text that is struck out, or set in a font of symbols.
    #[cold]
    fn altered_text(&mut self, source: &str) {
        let Formatting { strong, raised, .. } = self.formatting;
        let text = htmlize::unescape(source);
        let text = self.formatting.font.shown(&text);
        match (self.formatting.preformatted, self.formatting.struck) {
            (true, true) => {
                let marked = struck::marked(&mut self.preformatted, &text);
                self.preformatted.push_str(&marked);
            }
            (true, false) => self.preformatted.push_str(&text),
            (false, true) => self.paragraph.push_struck(&text, strong, raised),
            (false, false) => self
                .paragraph
                .push(&htmlize::escape_text(text), strong, raised),
        }
    }

    fn raw(&mut self, text: &str) -> Result<(), ReadError> {
        let Some(element) = self.open.last() else {
            return Ok(());
        };
        if element.name.eq_ignore_ascii_case("style") {
            // Each class is stored.
            self.budget.parts += text.matches('.').count();
            self.budget.check()?;
            self.classes.learn(text);
        } else if element.role == Role::Title && self.title.is_none() {
            self.title = Some(squeeze(&htmlize::unescape(text))).filter(|title| !title.is_empty());
        }
        Ok(())
    }

    #[inline]
    fn style(&mut self, attributes: &Attributes<'a>) -> Style {
        let classes = if self.classes.is_empty() {
            None
        } else {
            attributes.class
        };
        let inline = attributes.style;
        if classes.is_none() && inline.is_none() {
            return Style::default();
        }
        let parse = || {
            self.budget.parts += 1;
            self.classes
                .style(classes.unwrap_or(""), inline.unwrap_or(""))
        };
        let source = StyleSource { classes, inline };
        *self.styles.entry(source).or_insert_with(parse)
    }

    fn start(&mut self, name: &'a str, attributes: &Attributes<'a>) -> Result<(), ReadError> {
        let mut role = Role::of(name);
        let mut style = self.style(attributes);
        style.hidden |= attributes.hidden || matches!(role, Role::Hidden | Role::Title);
        if let Some(face) = attributes.face {
            style.font.get_or_insert_with(|| Font::named(face));
        }
        // Text filings mark their fixed-width tables as tables.
        let is_fixed_width = self.formatting.preformatted && role == Role::Table;
        if is_fixed_width || (style.inline && role == Role::Block) {
            role = Role::Inline;
        }
        self.close_implied(role)?;
        let visible = !self.formatting.hidden && !style.hidden && !style.blank;
        let is_break = matches!(role, Role::Rule | Role::LineBreak);
        if visible && (style.breaks_before || (style.breaks_after && is_break)) {
            self.page_break();
        }
        match role {
            Role::Void => return Ok(()),
            Role::LineBreak | Role::Rule => {
                if visible {
                    self.line_break();
                }
                return Ok(());
            }
            Role::Table => self.start_table()?,
            Role::Row | Role::Cell => self.start_in_table(role, attributes, style.hidden)?,
            Role::List => self.start_list(name, style, visible),
            _ if !visible => {}
            Role::Link => self.links.start(attributes.href, &mut self.paragraph),
            Role::ListItem => self.start_item(name, style),
            _ if role.is_block() => self.end_paragraph(),
            _ if style.spaced => push_space(&mut self.paragraph.text),
            _ => {}
        }
        self.enter(name, role, style)?;
        if attributes.self_closing {
            self.close_from(self.open.len() - 1)?;
        }
        Ok(())
    }

    fn enter(&mut self, name: &'a str, role: Role, style: Style) -> Result<(), ReadError> {
        limits::check(self.open.len() + 1, limits::NESTING, "nested elements")?;
        self.open.push(OpenElement {
            name,
            role,
            style,
            outside: self.formatting,
        });
        let formatting = &mut self.formatting;
        formatting.hidden |= style.hidden || style.blank;
        formatting.strong = style
            .strong
            .unwrap_or(formatting.strong || role == Role::Strong);
        formatting.struck |= style.struck;
        formatting.font = style.font.unwrap_or(formatting.font);
        match role {
            // In a fixed-width table, `<S>` marks the first column.
            Role::Struck => formatting.struck |= !formatting.preformatted || name.len() > 1,
            Role::Raised => formatting.raised = true,
            Role::Inline | Role::Strong | Role::Link => formatting.raised |= style.raised,
            Role::Heading(level) => formatting.heading = Some(level),
            Role::Preformatted => formatting.preformatted = true,
            _ => formatting.raised = false,
        }
        Ok(())
    }

    fn start_list(&mut self, name: &str, style: Style, visible: bool) {
        if visible {
            self.end_paragraph();
        }
        let numbering = Numbering::of_tag(self.html, name, style.numerals);
        self.lists.push(List::new(name, &numbering));
    }

    fn start_item(&mut self, name: &str, style: Style) {
        self.end_paragraph();
        self.write_waiting_number();
        let numbering = Numbering::of_tag(self.html, name, style.numerals);
        let number = self
            .lists
            .last_mut()
            .and_then(|list| list.number(&numbering));
        self.paragraph.marker = Some(number.unwrap_or_else(|| "•".into()));
    }

    /// The number of an item that starts with a table or a list stands on a line of its own.
    fn write_waiting_number(&mut self) {
        if let Some(number) = self
            .paragraph
            .marker
            .take_if(|marker| marker.ends_with('.'))
        {
            self.budget.parts += 1;
            self.emit(Block::prose(number));
        }
    }

    fn start_table(&mut self) -> Result<(), ReadError> {
        self.end_paragraph();
        self.write_waiting_number();
        let depth = self.grids.len() + 1;
        limits::check(depth, limits::TABLE_NESTING, "tables inside one another")?;
        self.grids.push(Grid::default());
        Ok(())
    }

    fn end_table(&mut self) -> Result<(), ReadError> {
        self.end_paragraph();
        if let Some(grid) = self.grids.pop() {
            let blocks = grid.finish(&mut self.budget)?;
            self.emit_all(blocks);
        }
        if let Some(outer) = self.grids.last_mut() {
            outer.end_inner_table();
        }
        Ok(())
    }

    fn start_in_table(
        &mut self,
        role: Role,
        attributes: &Attributes,
        hidden: bool,
    ) -> Result<(), ReadError> {
        self.end_paragraph();
        if self.grids.is_empty() {
            // A fragment of a table is still a table.
            self.grids.push(Grid::default());
            self.enter("table", Role::Table, Style::default())?;
        }
        let Some(grid) = self.grids.last_mut() else {
            return Ok(());
        };
        match role {
            // What is not displayed takes no room either.
            _ if hidden => Ok(()),
            Role::Row => {
                self.budget.parts += 1;
                grid.start_row()
            }
            _ => grid.start_cell(attributes.colspan, attributes.rowspan),
        }
    }

    /// Closes the elements whose end tags HTML lets a writer leave out.
    fn close_implied(&mut self, role: Role) -> Result<(), ReadError> {
        let closed = match role {
            Role::Cell => self.find(
                |open| open.role == Role::Cell,
                |open| matches!(open.role, Role::Row | Role::Table),
            ),
            Role::Row => self
                .find_in_table(Role::Row)
                .or_else(|| self.find_in_table(Role::Cell)),
            _ if role.is_block() || role == Role::Table => self.find(
                |open| {
                    open.role == Role::Paragraph || (role == Role::ListItem && open.role == role)
                },
                |open| open.role.is_block() || open.role == Role::Cell,
            ),
            _ => None,
        };
        match closed {
            Some(index) => self.close_from(index),
            None => Ok(()),
        }
    }

    /// The innermost open element that is `wanted`, unless a `barrier` is inside it.
    fn find(
        &self,
        wanted: impl Fn(&OpenElement) -> bool,
        barrier: impl Fn(&OpenElement) -> bool,
    ) -> Option<usize> {
        for (index, element) in self.open.iter().enumerate().rev().take(LOOK_BACK) {
            if wanted(element) {
                return Some(index);
            }
            if barrier(element) {
                break;
            }
        }
        None
    }

    /// The open row or cell of the innermost table.
    fn find_in_table(&self, role: Role) -> Option<usize> {
        self.find(|open| open.role == role, |open| open.role == Role::Table)
    }

    fn end(&mut self, name: &str) -> Result<(), ReadError> {
        if self
            .open
            .last()
            .is_some_and(|open| is_same_name(open.name, name))
        {
            return self.close_from(self.open.len() - 1);
        }
        let role = Role::of(name);
        let named = |open: &OpenElement| open.name.eq_ignore_ascii_case(name);
        let found = match role {
            Role::Table if self.grids.is_empty() || self.formatting.preformatted => {
                self.find(named, |_| false)
            }
            Role::Table => self.open.iter().rposition(|open| open.role == Role::Table),
            Role::Cell | Role::Row => self.find_in_table(role),
            Role::Heading(_) => self.find(
                |open| matches!(open.role, Role::Heading(_)),
                |open| open.role == Role::Cell,
            ),
            _ => self.find(named, |open| matches!(open.role, Role::Cell | Role::Table)),
        };
        match found {
            Some(index) => self.close_from(index)?,
            None if matches!(role, Role::Paragraph | Role::LineBreak) => self.line_break(),
            None => {}
        }
        Ok(())
    }

    /// Closes the element at `index` and all inside it.
    fn close_from(&mut self, index: usize) -> Result<(), ReadError> {
        while self.open.len() > index {
            let Some(open) = self.open.pop() else { break };
            match open.role {
                Role::Table => self.end_table()?,
                Role::Cell => {
                    self.end_paragraph();
                    if let Some(grid) = self.grids.last_mut() {
                        grid.end_cell();
                    }
                }
                Role::Row => {
                    if let Some(grid) = self.grids.last_mut() {
                        grid.end_row();
                    }
                }
                Role::List => {
                    self.lists.pop();
                    if !self.formatting.hidden {
                        self.end_paragraph();
                    }
                }
                _ if self.formatting.hidden => {}
                Role::ListItem => {
                    self.end_paragraph();
                    self.paragraph
                        .marker
                        .take_if(|marker| marker.ends_with('.'));
                }
                Role::Preformatted => {
                    let text = std::mem::take(&mut self.preformatted);
                    let blocks = plain::blocks(&text, &mut self.budget)?;
                    self.emit_all(blocks);
                }
                Role::Link => self.end_link(),
                role if role.is_block() => self.end_paragraph(),
                _ if open.style.spaced => push_space(&mut self.paragraph.text),
                _ => {}
            }
            if open.style.breaks_after && !self.formatting.hidden {
                self.page_break();
            }
            self.formatting = open.outside;
        }
        Ok(())
    }

    fn end_link(&mut self) {
        let before = self.paragraph.text.len();
        self.links.end(&mut self.paragraph);
        self.budget.repeated_bytes += self.paragraph.text.len().saturating_sub(before);
    }

    fn line_break(&mut self) {
        if self.formatting.preformatted {
            self.preformatted.push('\n')
        } else {
            self.end_paragraph()
        }
    }

    fn page_break(&mut self) {
        if self.grids.is_empty() {
            self.end_paragraph();
            self.budget.parts += 1;
            self.blocks.push(Block::PageBreak);
        }
    }

    #[inline]
    fn end_paragraph(&mut self) {
        if self.paragraph.text.is_empty() {
            return;
        }
        self.links.forget();
        if let Some(paragraph) = self.paragraph.take() {
            self.budget.parts += 1;
            self.emit(match self.formatting.heading {
                Some(level) => Block::Heading(level, paragraph.text),
                None => Block::Paragraph(paragraph),
            });
        }
    }

    fn emit_all(&mut self, blocks: Vec<Block>) {
        for block in blocks {
            self.emit(block);
        }
    }

    fn emit(&mut self, block: Block) {
        match self.grids.last_mut() {
            Some(grid) => grid.push(block),
            None => self.blocks.push(block),
        }
    }
}
