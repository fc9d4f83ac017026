//! The labels of Word's numbered paragraphs, which the file leaves to be counted.

use foldhash::HashMap;

use crate::base::text::clip;
use crate::data::document::office::line::clean;
use crate::data::document::office::numbering::{Counters, LEVELS, numeral};
use crate::data::document::office::xml::Element;

/// The most characters in a label's pattern, or in the name of its format.
const LONGEST_PATTERN: usize = 100;

#[derive(Default)]
pub struct Lists {
    lists: HashMap<u32, List>,
    definitions: HashMap<u32, Levels>,
    /// By definition, since lists that share one continue each other's numbers.
    counters: HashMap<u32, Counters>,
}

type Levels = HashMap<usize, Level>;

struct List {
    definition: u32,
    overrides: Levels,
    /// The number at which a level starts again, until this list has used it.
    restarts: HashMap<usize, u32>,
}

struct Level {
    start: u32,
    format: String,
    /// Such as `%1.%2`.
    pattern: String,
    /// All its numbers are in digits, as in Section 2.01 of Article II.
    is_legal: bool,
}

impl Lists {
    pub fn new(root: &Element) -> Self {
        let mut all = Self::default();
        let mut by_style = HashMap::default();
        let mut borrowed_styles = HashMap::default();
        for definition in root.all("abstractNum") {
            let id = definition.number("abstractNumId").unwrap_or(0);
            let levels = definition.all("lvl").filter_map(level);
            all.definitions.insert(id, levels.collect());
            by_style.extend(definition.value::<String>("styleLink").zip(Some(id)));
            borrowed_styles.extend(Some(id).zip(definition.value::<String>("numStyleLink")));
        }
        for list in root.all("num") {
            let own: u32 = list.value("abstractNumId").unwrap_or(0);
            let lender = borrowed_styles
                .get(&own)
                .and_then(|style| by_style.get(style));
            let overrides = || list.all("lvlOverride");
            let restart = |own: &Element| own.number("ilvl").zip(own.value("startOverride"));
            let entry = List {
                definition: lender.copied().unwrap_or(own),
                overrides: overrides()
                    .filter_map(|own| level(own.at("lvl")?))
                    .collect(),
                restarts: overrides().filter_map(restart).collect(),
            };
            all.lists
                .extend(list.number::<u32>("numId").zip(Some(entry)));
        }
        all
    }

    /// Counts the next item of a list, and gives its label.
    pub fn next(&mut self, list: u32, depth: usize) -> Option<String> {
        let depth = depth.min(LEVELS - 1);
        let list = self.lists.get_mut(&list)?;
        let restart = list.restarts.remove(&depth);
        let defined = self.definitions.get(&list.definition)?;
        let level_at = |depth| list.overrides.get(&depth).or(defined.get(&depth));
        let level = level_at(depth)?;
        let counters = self.counters.entry(list.definition).or_default();
        if restart.is_some() {
            counters.restart(depth);
        }
        counters.next(depth, restart.unwrap_or(level.start));
        if level.format == "bullet" {
            return Some("•".to_owned());
        }
        let mut label = level.pattern.clone();
        for (index, outer) in (0..=depth).filter_map(|index| Some((index, level_at(index)?))) {
            let number = *counters.0[index].get_or_insert(outer.start);
            let text = match outer.format.as_str() {
                "none" => String::new(),
                format if level.is_legal && format != "decimalZero" => number.to_string(),
                format => numeral(number, format),
            };
            label = label.replace(&format!("%{}", index + 1), &text);
        }
        Some(label).filter(|label| !label.is_empty())
    }
}

fn level(element: &Element) -> Option<(usize, Level)> {
    let text = |path| {
        let text: String = element.value(path).unwrap_or_default();
        clean(&clip(&text, LONGEST_PATTERN))
    };
    let level = Level {
        start: element.value("start").unwrap_or(0),
        format: text("numFmt"),
        pattern: text("lvlText"),
        is_legal: element.at("isLgl").is_some(),
    };
    Some((element.number("ilvl")?, level))
}
