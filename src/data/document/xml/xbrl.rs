//! An XBRL instance: one row for each fact, with its period, dimensions and unit written out.

use foldhash::{HashMap, HashSet};
use url::Url;

use super::tree::{Element, local, one_line};
use super::{fields, records};
use crate::data::document::block::Block;
use crate::data::document::limits::Budget;
use crate::data::document::table::Table;
use crate::data::document::{ReadError, html};

pub const ROOT: &str = "xbrl";

const HEADER: [&str; 6] = [
    "Concept",
    "Period",
    "Dimensions",
    "Value",
    "Unit",
    "Decimals",
];
/// A fact with more bytes than this is a text block.
const LONGEST_VALUE: usize = 1_000;

/// What becomes of facts that are whole notes or policies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextBlocks {
    Kept,
    /// The filing that they are copied from is read too.
    LeftOut,
}

pub fn blocks(
    root: &Element,
    base: Option<&Url>,
    text_blocks: TextBlocks,
    budget: &mut Budget,
) -> Result<Vec<Block>, ReadError> {
    let instance = Instance::of(root, budget)?;
    let mut rows = Vec::new();
    let mut seen = HashSet::default();
    let mut texts = Vec::new();
    for fact in facts(root) {
        let row = instance.row(fact);
        budget.cells += row.len();
        budget.repeated_bytes += row.iter().map(String::len).sum::<usize>();
        budget.check()?;
        if !records::holds_html(fact) && fact.text.len() <= LONGEST_VALUE {
            // A figure that a filing prints twice is tagged twice.
            if seen.insert((&fact.full_name, row.clone())) {
                rows.push(row);
            }
        } else if text_blocks == TextBlocks::Kept {
            texts.extend(text_block(fact, &row, base, budget)?);
        }
    }
    let mut blocks = Vec::new();
    if let [entity] = instance.entities[..] {
        blocks.push(Block::prose(format!("Entity: {entity}")));
    }
    if !rows.is_empty() {
        let header = HEADER.map(String::from).to_vec();
        blocks.push(Block::Heading(2, "Facts".into()));
        blocks.push(Block::Table(Table { header, rows }));
    }
    for (text, number) in instance.footnotes.texts.iter().zip(1..) {
        blocks.push(Block::prose(format!("[^{number}] {text}")));
    }
    blocks.extend(texts);
    Ok(blocks)
}

/// The facts in their order, those inside tuples included.
fn facts(parent: &Element) -> Vec<&Element> {
    let mut found = Vec::new();
    for child in &parent.children {
        match child.attribute("contextRef") {
            Some(_) => found.push(child),
            None => found.extend(facts(child)),
        }
    }
    found
}

fn text_block(
    fact: &Element,
    row: &[String],
    base: Option<&Url>,
    budget: &mut Budget,
) -> Result<Vec<Block>, ReadError> {
    let about = format!("{} {}", row[1], row[2]);
    let mut blocks = vec![
        Block::Heading(2, fact.name().to_owned()),
        Block::prose(format!("Period: {}", about.trim_end())),
    ];
    if records::holds_html(fact) {
        blocks.extend(html::content(&fact.text, base, budget)?.blocks);
    } else {
        blocks.push(Block::prose(fields::text(fact)));
    }
    Ok(blocks)
}

/// What facts refer to by id.
struct Instance<'a> {
    contexts: HashMap<&'a str, Context>,
    units: HashMap<&'a str, String>,
    entities: Vec<&'a str>,
    footnotes: Footnotes<'a>,
}

struct Context {
    period: String,
    dimensions: String,
}

impl<'a> Instance<'a> {
    fn of(root: &'a Element, budget: &mut Budget) -> Result<Self, ReadError> {
        let with_ids = |name| {
            let elements = root.children_named(name);
            elements.filter_map(|element| Some((element.attribute("id")?, element)))
        };
        let mut entities: Vec<&str> = root.children_named("context").filter_map(entity).collect();
        entities.sort_unstable();
        entities.dedup();
        let contexts = with_ids("context").map(|(id, context)| {
            let period = period(context);
            let dimensions = dimensions(context, entities.len() > 1);
            (id, Context { period, dimensions })
        });
        Ok(Self {
            contexts: contexts.collect(),
            units: with_ids("unit").map(|(id, of)| (id, unit(of))).collect(),
            footnotes: Footnotes::of(root, budget)?,
            entities,
        })
    }

    /// A context or unit that the file does not define is given by its id.
    fn row(&self, fact: &Element) -> Vec<String> {
        let attribute = |name| fact.attribute(name).unwrap_or("");
        let context = self.contexts.get(attribute("contextRef"));
        let unit = self.units.get(attribute("unitRef"));
        let mut value = match attribute("nil") {
            "true" | "1" => "nil".to_owned(),
            _ => fields::text(fact),
        };
        if let Some(marks) = self.footnotes.marks.get(attribute("id")) {
            value.push_str(marks);
        }
        vec![
            fact.name().to_owned(),
            context
                .map_or(attribute("contextRef"), |context| &context.period)
                .to_owned(),
            context.map_or("", |context| &context.dimensions).to_owned(),
            value,
            unit.map_or(attribute("unitRef"), String::as_str).to_owned(),
            attribute("decimals").to_owned(),
        ]
    }
}

fn entity(context: &Element) -> Option<&str> {
    let entity = context.children_named("entity").next()?;
    Some(entity.children_named("identifier").next()?.text.trim())
}

fn period(context: &Element) -> String {
    let ends = context
        .children_named("period")
        .flat_map(|period| &period.children);
    let dates = ends.map(|end| match end.name() {
        "forever" => "forever".to_owned(),
        _ => one_line(&end.text),
    });
    dates.collect::<Vec<_>>().join(" to ")
}

fn dimensions(context: &Element, names_entity: bool) -> String {
    let mut dimensions = Vec::new();
    if names_entity && let Some(entity) = entity(context) {
        dimensions.push(format!("Entity: {entity}"));
    }
    let entities = context.children_named("entity");
    let segments = entities.flat_map(|entity| entity.children_named("segment"));
    let groups = segments.chain(context.children_named("scenario"));
    for member in groups.flat_map(|group| &group.children) {
        let axis = member.attribute("dimension").map_or(member.name(), local);
        let value = match (member.name(), &member.children[..]) {
            ("explicitMember", _) => one_line(local(&member.text)),
            (_, []) => fields::text(member),
            (_, typed) => typed.iter().map(fields::text).collect::<Vec<_>>().join(" "),
        };
        dimensions.push(format!("{axis}: {value}"));
    }
    dimensions.join("; ")
}

/// `USD`, or `USD/shares`.
fn unit(element: &Element) -> String {
    if element.children.is_empty() {
        return one_line(local(&element.text));
    }
    let operator = if element.name() == "divide" { "/" } else { "*" };
    let parts: Vec<String> = element.children.iter().map(unit).collect();
    parts.join(operator)
}

#[derive(Default)]
struct Footnotes<'a> {
    /// Numbered from 1.
    texts: Vec<String>,
    /// By the id of the fact that they follow.
    marks: HashMap<&'a str, String>,
}

impl<'a> Footnotes<'a> {
    fn of(root: &'a Element, budget: &mut Budget) -> Result<Self, ReadError> {
        let mut footnotes = Self::default();
        for link in root.children_named("footnoteLink") {
            footnotes.add(link, budget)?;
        }
        Ok(footnotes)
    }

    /// A link's arcs lead from the labels of facts to the labels of footnotes.
    fn add(&mut self, link: &'a Element, budget: &mut Budget) -> Result<(), ReadError> {
        let mut facts: HashMap<Option<&str>, Vec<&str>> = HashMap::default();
        for locator in link.children_named("loc") {
            let id = locator
                .attribute("href")
                .and_then(|href| href.rsplit('#').next());
            facts
                .entry(locator.attribute("label"))
                .or_default()
                .extend(id);
        }
        let mut marks: HashMap<Option<&str>, String> = HashMap::default();
        for footnote in link.children_named("footnote") {
            self.texts.push(fields::text(footnote));
            let mark = format!("[^{}]", self.texts.len());
            marks
                .entry(footnote.attribute("label"))
                .or_default()
                .push_str(&mark);
        }
        for arc in link.children_named("footnoteArc") {
            let Some(mark) = marks.get(&arc.attribute("to")) else {
                continue;
            };
            for id in facts.get(&arc.attribute("from")).into_iter().flatten() {
                budget.repeated_bytes += mark.len();
                budget.check()?;
                self.marks.entry(id).or_default().push_str(mark);
            }
        }
        Ok(())
    }
}
