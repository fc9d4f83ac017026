//! An element's values, each with a label made of the names that lead to it.

use foldhash::HashMap;

use super::tree::{Element, one_line};
use crate::data::document::ReadError;
use crate::data::document::limits::Budget;

/// Groups in the SEC's forms whose children's names say all that there is to say.
const UNNAMED_GROUPS: [&str; 11] = [
    "identifiers",
    "ownershipNature",
    "postTransactionAmounts",
    "reportingOwnerAddress",
    "reportingOwnerId",
    "reportingOwnerRelationship",
    "securityLending",
    "shrsOrPrnAmt",
    "transactionAmounts",
    "transactionCoding",
    "underlyingSecurity",
];

pub struct Field {
    pub label: String,
    pub value: String,
}

/// Whether an element is one value, and no group of them. Forms 3, 4 and 5 wrap each value in
/// `<value>`, beside the marks of its footnotes.
pub fn is_value(element: &Element) -> bool {
    element.has_text()
        || (element.children_named("value").count() <= 1
            && element.children.iter().all(is_part_of_value))
}

fn is_part_of_value(child: &Element) -> bool {
    let is_bare = child.children.is_empty() && child.attributes.is_empty();
    mark(child).is_some() || (child.name() == "value" && is_bare)
}

/// The footnote that an element refers to.
fn mark(element: &Element) -> Option<&str> {
    let is_empty = element.text.is_empty() && element.children.is_empty();
    if element.name() != "footnoteId" || element.attributes.len() != 1 || !is_empty {
        return None;
    }
    element.attribute("id")
}

/// The text of an element that is one value.
pub fn value(element: &Element) -> String {
    if element.has_text() {
        return text(element);
    }
    let wrapped = element.children.iter().map(|child| one_line(&child.text));
    wrapped.chain(marks(element)).collect()
}

/// All the text in an element.
pub fn text(element: &Element) -> String {
    let mut text = String::new();
    write_text(element, &mut text);
    one_line(&text)
}

fn marks(element: &Element) -> impl Iterator<Item = String> {
    let ids = element.children.iter().filter_map(mark);
    ids.map(|id| format!("[^{id}]"))
}

/// Writes text that has elements in it. Those that are not HTML's keep their names and attributes.
fn write_text(element: &Element, out: &mut String) {
    out.push_str(&element.text);
    for child in &element.children {
        match (child.name(), mark(child)) {
            (_, Some(id)) => out.extend(["[^", id, "]"]),
            ("a" | "b" | "em" | "font" | "i" | "span" | "strong" | "u", _) => {
                write_text(child, out)
            }
            ("br" | "div" | "li" | "p" | "table" | "td" | "th" | "tr" | "ul", _) => {
                out.push(' ');
                write_text(child, out);
                out.push(' ');
            }
            (name, _) => {
                out.extend([" (", name, ": "]);
                write_text(child, out);
                for (key, value) in &child.attributes {
                    out.extend(["; ", key, ": ", value]);
                }
                out.push(')');
            }
        }
        out.push_str(&child.tail);
    }
}

/// The fields of `element` and of all inside it. Their labels start with `path`, which may be empty.
pub fn of(element: &Element, path: &str, budget: &mut Budget) -> Result<Vec<Field>, ReadError> {
    let mut collector = Collector {
        fields: Vec::new(),
        budget,
    };
    collector.element(element, path)?;
    Ok(collector.fields)
}

struct Collector<'a> {
    fields: Vec<Field>,
    budget: &'a mut Budget,
}

impl Collector<'_> {
    fn element(&mut self, element: &Element, path: &str) -> Result<(), ReadError> {
        let label = if path.is_empty() {
            element.name()
        } else {
            path
        };
        let is_value = is_value(element);
        let own = if is_value {
            value(element)
        } else {
            marks(element).collect()
        };
        let is_blank = own.is_empty();
        self.push(label.to_owned(), own)?;
        for (key, value) in &element.attributes {
            match &**key {
                "value" if is_value && is_blank => self.push(label.to_owned(), value.clone())?,
                _ => self.push(join(path, key), value.clone())?,
            }
        }
        if !is_value {
            self.children(element, path)?;
        }
        Ok(())
    }

    fn children(&mut self, parent: &Element, path: &str) -> Result<(), ReadError> {
        let mut counts: HashMap<&str, usize> = HashMap::default();
        for child in parent.children.iter().filter(|child| mark(child).is_none()) {
            let name = child.name();
            let count = counts.entry(name).or_default();
            *count += 1;
            let path = match *count {
                1 if UNNAMED_GROUPS.contains(&name) => path.to_owned(),
                1 => join(path, name),
                count => join(path, &format!("{name}[{count}]")),
            };
            self.budget.repeated_bytes += path.len();
            self.budget.check()?;
            self.element(child, &path)?;
        }
        Ok(())
    }

    fn push(&mut self, label: String, value: String) -> Result<(), ReadError> {
        self.budget.repeated_bytes += label.len();
        if !value.is_empty() {
            self.fields.push(Field { label, value });
        }
        self.budget.check()
    }
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() {
        name.to_owned()
    } else {
        format!("{path}.{name}")
    }
}
