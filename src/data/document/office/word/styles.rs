//! Word's styles, as far as they make text a heading, a list item, bold, raised or hidden.

use foldhash::HashMap;

use crate::data::document::office::xml::Element;

/// How far a style's ancestors are followed, since they may form a circle.
const MOST_ANCESTORS: usize = 16;
/// The outline level that means body text.
const BODY_LEVEL: usize = 9;
const DEEPEST_HEADING: usize = 6;

/// What a style, a paragraph or a run sets. What it leaves open is inherited.
#[derive(Clone, Copy, Default)]
pub struct Properties {
    outline_level: Option<usize>,
    pub list: Option<u32>,
    pub list_level: Option<usize>,
    pub is_bold: Option<bool>,
    pub is_hidden: Option<bool>,
    pub is_raised: Option<bool>,
    pub is_struck: Option<bool>,
}

impl Properties {
    pub fn of(element: &Element) -> Self {
        let switch = |path| Some(element.at(path)?.flag("val").unwrap_or(true));
        let alignment = element.at("rPr/vertAlign");
        Self {
            outline_level: element.value("pPr/outlineLvl"),
            list: element.value("pPr/numPr/numId"),
            list_level: element.value("pPr/numPr/ilvl"),
            is_bold: switch("rPr/b"),
            is_hidden: switch("rPr/vanish"),
            is_raised: alignment.map(|own| own.is("val", "superscript")),
            is_struck: switch("rPr/strike").max(switch("rPr/dstrike")),
        }
    }

    pub fn or(self, inherited: Self) -> Self {
        Self {
            outline_level: self.outline_level.or(inherited.outline_level),
            list: self.list.or(inherited.list),
            list_level: self.list_level.or(inherited.list_level),
            is_bold: self.is_bold.or(inherited.is_bold),
            is_hidden: self.is_hidden.or(inherited.is_hidden),
            is_raised: self.is_raised.or(inherited.is_raised),
            is_struck: self.is_struck.or(inherited.is_struck),
        }
    }

    pub fn heading_level(self) -> Option<usize> {
        let level = self.outline_level.filter(|level| *level < BODY_LEVEL)?;
        Some((level + 1).min(DEEPEST_HEADING))
    }
}

/// Each style's properties, with those that it inherits, by its id.
#[derive(Default)]
pub struct Styles(HashMap<String, Properties>);

impl Styles {
    pub fn new(root: &Element) -> Self {
        let mut own = HashMap::default();
        for style in root.all("style") {
            let id = style.attribute("styleId").unwrap_or_default().into_owned();
            let mut properties = Properties::of(style);
            properties.outline_level = properties.outline_level.or_else(|| level_by_name(style));
            own.insert(id, (properties, style.value::<String>("basedOn")));
        }
        let inherit = |style| {
            let parent = |(_, parent): &&(Properties, Option<String>)| own.get(parent.as_ref()?);
            std::iter::successors(Some(style), parent)
                .take(MOST_ANCESTORS)
                .fold(Properties::default(), |all, (next, _)| all.or(*next))
        };
        Self(
            own.iter()
                .map(|(id, style)| (id.clone(), inherit(style)))
                .collect(),
        )
    }

    /// The properties of a paragraph or a run, whose style is named at `path`.
    pub fn apply(&self, element: &Element, path: &'static str) -> Properties {
        let style = element.value::<String>(path).and_then(|id| self.0.get(&id));
        Properties::of(element).or(style.copied().unwrap_or_default())
    }
}

/// Built-in styles have English names in every language, though their ids differ.
fn level_by_name(style: &Element) -> Option<usize> {
    let name = style.value::<String>("name")?.to_lowercase();
    if name == "title" {
        return Some(0);
    }
    name.strip_prefix("heading ")?
        .parse::<usize>()
        .ok()?
        .checked_sub(1)
}
