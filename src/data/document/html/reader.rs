//! Follows the open elements through a stream of tags, and turns their text into blocks.

use foldhash::HashMap;
use url::Url;

use super::grid::Grid;
use super::links::Links;
use super::paragraph::Line;
use super::scan::{Attributes, Scanner, Token};
use super::style::{Classes, Role, Style};
use crate::base::text::{light_pattern, pattern, squeeze};
use crate::data::document::block::{Block, push_space};
use crate::data::document::{ReadError, head_of, limits, plain};

/// How far back an end tag looks for its start tag, so that broken markup cannot take quadratic time.
const LOOK_BACK: usize = 256;

/// The document's blocks, and its title.
pub fn blocks(html: &str, base: Option<&Url>) -> Result<(Vec<Block>, Option<String>), ReadError> {
    let is_xml = pattern!(r"(?-u)^\s*<\?xml").is_match(html)
        && !light_pattern!(r"(?i-u)<html").is_match(head_of(html, 16 << 10));
    let mut reader = Reader {
        links: Links::new(html, base),
        is_xml,
        ..Reader::default()
    };
    for token in Scanner::new(html) {
        match token {
            Token::Text(text) => reader.text(text),
            Token::Raw(text) => reader.raw(text),
            Token::Start(name, attributes) => reader.start(name, &attributes)?,
            Token::End(name) => reader.end(name)?,
        }
    }
    reader.close_from(0)?;
    reader.end_paragraph();
    Ok((reader.blocks, reader.title))
}

/// How text looks where the reader stands.
#[derive(Debug, Clone, Copy, Default)]
struct Look {
    hidden: bool,
    strong: bool,
    raised: bool,
    preformatted: bool,
    heading: Option<usize>,
}

/// An open element.
struct Open<'a> {
    name: &'a str,
    role: Role,
    style: Style,
    /// The look to go back to when it closes.
    outside: Look,
}

#[derive(Default)]
struct Reader<'a> {
    open: Vec<Open<'a>>,
    look: Look,
    line: Line,
    preformatted: String,
    /// The tables being read, outermost first.
    grids: Vec<Grid>,
    blocks: Vec<Block>,
    title: Option<String>,
    /// By class and inline style: a filing repeats a few hundred many thousands of times. An absent one is `None`,
    /// since comparing `""`, which points at no mapped page, stalls glibc's AVX-512 `memcmp`.
    styles: HashMap<(Option<&'a str>, Option<&'a str>), Style>,
    classes: Classes,
    links: Links<'a>,
    /// Data such as an insider's Form 4, where the names of the elements say what the values are.
    is_xml: bool,
}

impl<'a> Reader<'a> {
    fn text(&mut self, text: &str) {
        if self.look.hidden {
            return;
        }
        if self.look.preformatted {
            return self.preformatted.push_str(&htmlize::unescape(text));
        }
        if self.is_xml && self.line.text.is_empty() && !text.trim().is_empty() {
            let name = self
                .open
                .iter()
                .rev()
                .take(2)
                .map(|open| open.name)
                .find(|name| *name != "value");
            self.line
                .text
                .extend(name.into_iter().flat_map(|name| [name, ": "]));
        }
        self.line.push(text, self.look.strong, self.look.raised);
    }

    fn raw(&mut self, text: &str) {
        if self
            .open
            .last()
            .is_some_and(|open| open.name.eq_ignore_ascii_case("style"))
        {
            self.classes.learn(text);
        } else if self.title.is_none()
            && self
                .open
                .last()
                .is_some_and(|open| open.role == Role::Title)
        {
            self.title = Some(squeeze(&htmlize::unescape(text))).filter(|title| !title.is_empty());
        }
    }

    fn role(&self, name: &str) -> Role {
        if self.is_xml {
            Role::Block
        } else {
            Role::of(name)
        }
    }

    fn start(&mut self, name: &'a str, attributes: &Attributes<'a>) -> Result<(), ReadError> {
        let mut role = self.role(name);
        let mut style = match (
            attributes.class.filter(|_| !self.classes.is_empty()),
            attributes.style,
        ) {
            (None, None) => Style::default(),
            (classes, css) => *(self.styles.entry((classes, css)))
                .or_insert_with(|| self.classes.style(classes.unwrap_or(""), css.unwrap_or(""))),
        };
        style.hidden |= attributes.hidden || matches!(role, Role::Hidden | Role::Title);
        // Text filings mark their fixed-width tables as tables.
        if (self.look.preformatted && role == Role::Table) || (style.inline && role == Role::Block)
        {
            role = Role::Inline;
        }
        self.close_implied(role)?;
        let visible = !self.look.hidden && !style.hidden && !style.blank;
        if visible
            && (style.breaks_before
                || (style.breaks_after && matches!(role, Role::Rule | Role::LineBreak)))
        {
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
            Role::Table => {
                self.end_paragraph();
                limits::check(
                    self.grids.len() + 1,
                    limits::TABLE_NESTING,
                    "tables inside one another",
                )?;
                self.grids.push(Grid::default());
            }
            Role::Row | Role::Cell => self.start_in_table(role, attributes, style.hidden)?,
            _ if !visible => {}
            Role::Link => self.links.start(attributes.href, &mut self.line),
            Role::ListItem => {
                self.end_paragraph();
                self.line.bullet = true;
            }
            _ if role.is_block() => self.end_paragraph(),
            _ if style.spaced => push_space(&mut self.line.text),
            _ => {}
        }
        self.enter(name, role, style)?;
        if attributes.self_closing {
            self.close_from(self.open.len() - 1)
        } else {
            Ok(())
        }
    }

    fn enter(&mut self, name: &'a str, role: Role, style: Style) -> Result<(), ReadError> {
        limits::check(self.open.len() + 1, limits::NESTING, "nested elements")?;
        self.open.push(Open {
            name,
            role,
            style,
            outside: self.look,
        });
        let look = &mut self.look;
        look.hidden |= style.hidden || style.blank;
        look.strong = style.strong.unwrap_or(look.strong || role == Role::Strong);
        match role {
            Role::Raised => look.raised = true,
            Role::Inline | Role::Strong | Role::Link => look.raised |= style.raised,
            Role::Heading(level) => look.heading = Some(level),
            Role::Preformatted => look.preformatted = true,
            _ => look.raised = false,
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
            Role::Row => grid.start_row(),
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
            Role::Row => {
                let row = self.find(
                    |open| open.role == Role::Row,
                    |open| open.role == Role::Table,
                );
                row.or_else(|| {
                    self.find(
                        |open| open.role == Role::Cell,
                        |open| open.role == Role::Table,
                    )
                })
            }
            _ if role.is_block() || role == Role::Table => self.find(
                |open| {
                    open.role == Role::Paragraph || (role == Role::ListItem && open.role == role)
                },
                |open| open.role.is_block() || open.role == Role::Cell,
            ),
            _ => None,
        };
        closed.map_or(Ok(()), |index| self.close_from(index))
    }

    /// The innermost open element that is `wanted`, unless a `barrier` is inside it.
    fn find(
        &self,
        wanted: impl Fn(&Open) -> bool,
        barrier: impl Fn(&Open) -> bool,
    ) -> Option<usize> {
        let mut recent = self.open.iter().enumerate().rev().take(LOOK_BACK);
        recent
            .find(|(_, open)| wanted(open) || barrier(open))
            .filter(|(_, open)| wanted(open))
            .map(|(index, _)| index)
    }

    fn end(&mut self, name: &str) -> Result<(), ReadError> {
        if self.open.last().is_some_and(|open| open.name == name) {
            return self.close_from(self.open.len() - 1);
        }
        let role = self.role(name);
        let named = |open: &Open| open.name.eq_ignore_ascii_case(name);
        let found = match role {
            Role::Table if self.grids.is_empty() || self.look.preformatted => {
                self.find(named, |_| false)
            }
            Role::Table => self.open.iter().rposition(|open| open.role == Role::Table),
            Role::Cell | Role::Row => {
                self.find(|open| open.role == role, |open| open.role == Role::Table)
            }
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
                Role::Table => {
                    self.end_paragraph();
                    let blocks = self.grids.pop().map(Grid::finish).transpose()?;
                    blocks
                        .into_iter()
                        .flatten()
                        .for_each(|block| self.emit(block));
                }
                Role::Cell => {
                    self.end_paragraph();
                    self.grids.last_mut().into_iter().for_each(Grid::end_cell);
                }
                Role::Row => self.grids.last_mut().into_iter().for_each(Grid::end_row),
                _ if self.look.hidden => {}
                Role::Preformatted => {
                    plain::blocks(&std::mem::take(&mut self.preformatted))?
                        .into_iter()
                        .for_each(|block| self.emit(block));
                }
                Role::Link => self.links.end(&mut self.line),
                role if role.is_block() => self.end_paragraph(),
                _ if open.style.spaced => push_space(&mut self.line.text),
                _ => {}
            }
            if open.style.breaks_after && !self.look.hidden {
                self.page_break();
            }
            self.look = open.outside;
        }
        Ok(())
    }

    fn line_break(&mut self) {
        if self.look.preformatted {
            self.preformatted.push('\n')
        } else {
            self.end_paragraph()
        }
    }

    fn page_break(&mut self) {
        if self.grids.is_empty() {
            self.end_paragraph();
            self.blocks.push(Block::PageBreak);
        }
    }

    #[inline]
    fn end_paragraph(&mut self) {
        if self.line.text.is_empty() {
            return;
        }
        self.links.forget();
        if let Some(paragraph) = self.line.take() {
            self.emit(match self.look.heading {
                Some(level) => Block::Heading(level, paragraph.text),
                None => Block::Paragraph(paragraph),
            });
        }
    }

    fn emit(&mut self, block: Block) {
        match self.grids.last_mut() {
            Some(grid) => grid.push(block),
            None => self.blocks.push(block),
        }
    }
}
