//! The rules of a page's own style sheets that change what its text says.

use std::cell::Cell;

use foldhash::{HashMap, HashSet};
use scraper::{ElementRef, Html, Selector};

use crate::base::text::pattern;
use crate::data::document::html::fonts::Font;

/// The width of the window, in pixels, for which rules are chosen.
const WINDOW_WIDTH: f32 = 1280.0;
const PIXELS_IN_EM: f32 = 16.0;
const MOST_RULES: usize = 20_000;
/// After this many tests of a rule against an element, only inline styles count.
const MOST_TESTS: usize = 1_000_000;
const LONGEST_SELECTOR: usize = 200;

#[derive(Default)]
pub struct Sheet {
    /// By the `#id`, `.class` or tag that an element must have, or else by `""`.
    rules: HashMap<String, Vec<Rule>>,
    count: usize,
    tests: Cell<usize>,
}

struct Rule {
    selector: Selector,
    declaration: String,
    rank: Rank,
}

/// Of two rules, the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_important: bool,
    ids: usize,
    classes: usize,
    tags: usize,
    position: usize,
}

impl Sheet {
    pub fn of(page: &Html) -> Self {
        let elements = || page.root_element().descendent_elements();
        let names: HashSet<String> = elements().flat_map(keys).collect();
        let mut sheet = Self::default();
        for style in elements().filter(|element| element.value().name() == "style") {
            if style.attr("media").is_none_or(applies) {
                sheet.learn(&style.text().collect::<String>(), &names);
            }
        }
        sheet
    }

    /// The declarations that hold for `element`, its own included, with the strongest last.
    pub fn css(&self, element: ElementRef) -> String {
        let mut matched: Vec<&Rule> = Vec::new();
        if self.count > 0 && self.tests.get() < MOST_TESTS {
            for rules in keys(element).filter_map(|key| self.rules.get(&key)) {
                self.tests.set(self.tests.get() + rules.len());
                matched.extend(rules.iter().filter(|rule| rule.selector.matches(&element)));
            }
        }
        matched.sort_by_key(|rule| rule.rank);
        let mut declarations: Vec<&str> = matched.iter().map(|rule| &*rule.declaration).collect();
        if let Some(inline) = element.attr("style") {
            let place = matched.partition_point(|rule| !rule.rank.is_important);
            declarations.insert(place, inline);
        }
        declarations.join(";")
    }

    /// `names` has the keys of all the page's elements. Most rules are for other pages.
    fn learn(&mut self, css: &str, names: &HashSet<String>) {
        let css = pattern!(r"(?s)/\*.*?\*/|<!--|-->").replace_all(css, "");
        // For each open block: what stands before it, and whether its rules apply.
        let mut open: Vec<(&str, bool)> = Vec::new();
        for piece in css.split_inclusive(['{', '}']) {
            if let Some(text) = piece.strip_suffix('{') {
                let prelude = text.rsplit(';').next().unwrap_or(text).trim();
                let is_in_force = |(outer, holds): &(&str, bool)| *holds && outer.starts_with('@');
                let holds = open.last().is_none_or(is_in_force) && is_for_screen(prelude);
                open.push((prelude, holds));
            } else if let Some((selectors, true)) = open.pop() {
                let declarations = piece.trim_end_matches('}').split(';');
                for declaration in declarations.filter_map(relevant) {
                    self.add(selectors, &declaration, names);
                }
            }
        }
    }

    fn add(&mut self, selectors: &str, declaration: &str, names: &HashSet<String>) {
        let name = pattern!(r"[.#][A-Za-z0-9_-]+");
        for source in selectors.split(',').map(str::trim) {
            self.tests.set(self.tests.get() + 1);
            if self.count >= MOST_RULES || self.tests.get() >= MOST_TESTS {
                return;
            }
            // Other pseudo-classes are states such as `:hover`, or are slow to test, as `~` is.
            if source.len() > LONGEST_SELECTOR || source.replace(":not(", "").contains([':', '~']) {
                continue;
            }
            let required = pattern!(r":not\([^)]*\)|\[[^\]]*\]").replace_all(source, "");
            if name
                .find_iter(&required)
                .all(|found| names.contains(found.as_str()))
                && let Ok(selector) = Selector::parse(source)
            {
                let last = required.rsplit([' ', '>', '+', '\n']).next().unwrap_or("");
                let key = match name.find(last) {
                    Some(found) => found.as_str().to_owned(),
                    None => last.trim_matches('*').to_ascii_lowercase(),
                };
                self.count += 1;
                self.rules.entry(key).or_default().push(Rule {
                    selector,
                    declaration: declaration.to_owned(),
                    rank: Rank::of(source, declaration, self.count),
                });
            }
        }
    }
}

impl Rank {
    fn of(selector: &str, declaration: &str, position: usize) -> Self {
        let compounds = selector.split([' ', '>', '+']);
        Self {
            is_important: declaration.ends_with("!important"),
            ids: selector.matches('#').count(),
            classes: selector.matches(['.', '[']).count(),
            tags: compounds
                .filter(|part| part.starts_with(char::is_alphabetic))
                .count(),
            position,
        }
    }
}

fn keys(element: ElementRef<'_>) -> impl Iterator<Item = String> {
    let element = element.value();
    let classes = element.classes().map(|class| format!(".{class}"));
    let id = element.id().map(|id| format!("#{id}"));
    classes
        .chain(id)
        .chain([element.name().to_owned(), String::new()])
}

/// A declaration as it is kept, if it bears on the text.
fn relevant(declaration: &str) -> Option<String> {
    let (property, value) = declaration.split_once(':')?;
    let property = property.trim().to_ascii_lowercase();
    let value = value.trim().to_ascii_lowercase();
    let is_relevant = match property.as_str() {
        "display" | "visibility" | "list-style" | "list-style-type" => true,
        "text-decoration" | "text-decoration-line" => value.contains("line-through"),
        "font-family" => Font::named(&value) != Font::Text,
        "font-size" => value.len() < 32 && !value.contains(|c| matches!(c, '1'..='9' | '(')),
        "vertical-align" => value == "super",
        "position" => value == "absolute",
        _ => false,
    };
    // Sites set the parts of one figure as inline blocks.
    let value = value.replace("inline-block", "inline");
    (is_relevant && value.len() < LONGEST_SELECTOR).then(|| format!("{property}:{value}"))
}

fn is_for_screen(prelude: &str) -> bool {
    match prelude.strip_prefix("@media") {
        Some(queries) => applies(queries),
        None => !prelude.starts_with('@') || prelude.starts_with("@layer"),
    }
}

/// Whether any of some media queries holds on a desktop's screen.
fn applies(queries: &str) -> bool {
    let holds = |condition: &str| {
        let condition = condition.trim_matches(|c: char| c.is_whitespace() || "()".contains(c));
        match condition.split_once(':') {
            Some(("min-width", width)) => pixels(width).is_some_and(|least| least <= WINDOW_WIDTH),
            Some(("max-width", width)) => pixels(width).is_some_and(|most| most >= WINDOW_WIDTH),
            _ => matches!(
                condition,
                "" | "all" | "screen" | "only screen" | "not print"
            ),
        }
    };
    let queries = queries.to_ascii_lowercase();
    queries
        .split(',')
        .any(|query| query.split("and").all(holds))
}

fn pixels(length: &str) -> Option<f32> {
    let number = length.trim().trim_end_matches(char::is_alphabetic);
    let scale = if length.ends_with("em") {
        PIXELS_IN_EM
    } else {
        1.0
    };
    Some(number.parse::<f32>().ok()? * scale)
}
