//! Any XML, in its own order: a heading for each group, a line for each value, and a table for
//! each list.

use url::Url;

use super::tree::Element;
use super::{fields, records};
use crate::data::document::block::Block;
use crate::data::document::limits::Budget;
use crate::data::document::{ReadError, html};

pub fn blocks(
    root: &Element,
    base: Option<&Url>,
    budget: &mut Budget,
) -> Result<Vec<Block>, ReadError> {
    let mut writer = Writer {
        blocks: Vec::new(),
        path: vec![root.name().to_owned()],
        needs_heading: false,
        base,
        budget,
    };
    if fields::is_value(root) {
        writer.value(root)?;
    } else {
        writer.content(root)?;
    }
    Ok(writer.blocks)
}

struct Writer<'a> {
    blocks: Vec<Block>,
    /// The names of the open groups, from the root down.
    path: Vec<String>,
    /// The last heading that was written is another group's.
    needs_heading: bool,
    base: Option<&'a Url>,
    budget: &'a mut Budget,
}

impl Writer<'_> {
    fn content(&mut self, group: &Element) -> Result<(), ReadError> {
        for (key, value) in &group.attributes {
            self.push(Block::prose(format!("{key}: {value}")))?;
        }
        for run in group.children.chunk_by(|a, b| a.name() == b.name()) {
            if records::is_list(run) && !run.iter().all(|note| footnote_id(note).is_some()) {
                self.list(run)?;
                continue;
            }
            for element in run {
                self.element(element, element.name().to_owned())?;
            }
        }
        Ok(())
    }

    fn element(&mut self, element: &Element, title: String) -> Result<(), ReadError> {
        if fields::is_value(element) {
            return self.value(element);
        }
        self.under(title, |writer| writer.content(element))
    }

    fn list(&mut self, run: &[Element]) -> Result<(), ReadError> {
        let name = run[0].name();
        let fits: Vec<bool> = run.iter().map(records::fits_in_row).collect();
        let mut start = 0;
        for alike in fits.chunk_by(|a, b| a == b) {
            let part = &run[start..start + alike.len()];
            if alike[0] {
                for table in records::tables(part, self.budget)? {
                    self.under(name.to_owned(), |writer| writer.push(Block::Table(table)))?;
                }
            } else {
                for (record, number) in part.iter().zip(start + 1..) {
                    self.element(record, format!("{name}[{number}]"))?;
                }
            }
            start += alike.len();
        }
        Ok(())
    }

    fn value(&mut self, element: &Element) -> Result<(), ReadError> {
        let name = element.name();
        if let Some(id) = footnote_id(element) {
            return self.push(Block::prose(format!("[^{id}] {}", fields::text(element))));
        }
        let mut fields = fields::of(element, name, self.budget)?;
        if records::holds_html(element) {
            fields.retain(|field| field.label != name);
            self.push(Block::prose(format!("{name}:")))?;
            let content = html::content(&element.text, self.base, self.budget)?;
            self.blocks.extend(content.blocks);
        }
        for field in fields {
            self.push(Block::prose(format!("{}: {}", field.label, field.value)))?;
        }
        Ok(())
    }

    fn under(
        &mut self,
        title: String,
        write: impl FnOnce(&mut Self) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        let needed_heading = std::mem::replace(&mut self.needs_heading, true);
        let written = self.blocks.len();
        self.path.push(title);
        write(self)?;
        self.path.pop();
        self.needs_heading = needed_heading || self.blocks.len() > written;
        Ok(())
    }

    fn push(&mut self, block: Block) -> Result<(), ReadError> {
        if std::mem::take(&mut self.needs_heading) {
            let below_root = usize::from(self.path.len() > 1);
            let heading = self.path[below_root..].join(" / ");
            self.budget.repeated_bytes += heading.len();
            self.blocks.push(Block::Heading(2, heading));
        }
        self.blocks.push(block);
        self.budget.check()
    }
}

/// The id of a footnote of Form 3, 4 or 5.
fn footnote_id(element: &Element) -> Option<&str> {
    let is_text = element.has_text() || element.children.is_empty();
    if element.name() != "footnote" || element.attributes.len() != 1 || !is_text {
        return None;
    }
    element.attribute("id")
}
