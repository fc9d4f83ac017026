//! Tells what is hidden, or belongs to the site, from the content of a page.

use scraper::ElementRef;

use super::text_length;
use crate::base::text::pattern;
use crate::data::document::html::style::Style;

/// Whether an element's own attributes hide it.
pub fn is_hidden_inline(element: ElementRef) -> bool {
    let hides = |style| pattern!(r"(?i)display\s*:\s*none").is_match(style);
    element.attr("hidden").is_some() || element.attr("style").is_some_and(hides)
}

/// Whether `css`, which gives `style`, hides an element. A tab or a folded panel is a click away,
/// and is content.
pub fn is_hidden_by(css: &str, style: &Style, element: ElementRef) -> bool {
    if style.hidden || style.blank {
        let panel = pattern!(r"(?i-u)tab-?(pane|content)|accordion|collaps");
        return !labels(element).any(|label| panel.is_match(label));
    }
    // An element inside may have a size of its own.
    !css.is_empty()
        && element.child_elements().next().is_none()
        && pattern!(r"(?i-u)font-size\s*:\s*0[a-z%]*\s*($|[;!])").is_match(css)
}

fn labels(element: ElementRef<'_>) -> impl Iterator<Item = &str> {
    ["class", "id", "role"]
        .into_iter()
        .filter_map(move |key| element.attr(key))
}

/// What an element's name or labels suggest that it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Suggestion {
    /// A menu, though the word may also mean a net asset value or a social programme.
    Links,
    /// The head or foot of the site, or else of a story or table.
    Margin,
    /// A notice or sidebar, or else a box of key figures.
    Aside,
    /// Never this page's content.
    Site,
}

/// Whether an element is part of the site, and not of this page. A name alone seldom settles it.
pub fn is_boilerplate(element: ElementRef) -> bool {
    let has_title = || {
        element
            .descendent_elements()
            .any(|inner| inner.value().name() == "h1")
    };
    let by_name = match element.value().name() {
        "aside" => Some(Suggestion::Aside),
        "footer" => Some(Suggestion::Margin),
        "header" if !has_title() => Some(Suggestion::Margin),
        _ => None,
    };
    match labels(element).filter_map(suggestion).chain(by_name).max() {
        None => false,
        Some(Suggestion::Site) => true,
        Some(_) if is_mostly_links(element) => true,
        Some(Suggestion::Links) => false,
        Some(Suggestion::Margin) => !is_in_content(element) && !has_amount(element),
        Some(Suggestion::Aside) => !has_amount(element),
    }
}

fn suggestion(label: &str) -> Option<Suggestion> {
    let whole_word = pattern!(
        r"(?ix-u) (?: ^ | [\s_-])
        (?: (?<site> navbar | navigation | breadcrumbs? | contentinfo | advert | advertisements?
            | (related | recommended | trending | popular) [_-]* (posts | articles | stories | news)
            | (site | global) [_-]* (footer | nav) )
          | (?<aside> sidebar | complementary | cookies? | consent | advert\w* | newsletter )
          | (?<margin> footer )
          | nav | menu | social
        ) (?: $ | [\s_-])"
    );
    let kinds = [
        ("site", Suggestion::Site),
        ("aside", Suggestion::Aside),
        ("margin", Suggestion::Margin),
    ];
    let found = label
        .split_whitespace()
        .filter_map(|word| whole_word.captures(word));
    let suggestions = found.map(|found| {
        let kind = kinds.iter().find(|(name, _)| found.name(name).is_some());
        kind.map_or(Suggestion::Links, |(_, suggestion)| *suggestion)
    });
    suggestions.max()
}

fn is_control(element: ElementRef) -> bool {
    matches!(element.value().name(), "a" | "button" | "select" | "nav")
}

fn is_mostly_links(element: ElementRef) -> bool {
    linked_length(element) * 2 >= text_length(element)
}

fn linked_length(element: ElementRef) -> usize {
    if is_control(element) {
        return text_length(element);
    }
    element.child_elements().map(linked_length).sum()
}

fn is_in_content(element: ElementRef) -> bool {
    element
        .ancestors()
        .filter_map(ElementRef::wrap)
        .any(|outer| {
            matches!(outer.value().name(), "main" | "article") || outer.attr("role") == Some("main")
        })
}

fn has_amount(element: ElementRef) -> bool {
    let amount = pattern!(
        r"(?x) [$€£¥] \x20? [0-9]
        | [0-9] \x20? (% | [mb]illion)
        | (^ | [\x20(]) [0-9]{1,3} (,[0-9]{3} | \.[0-9]{2}) ($ | [\x20),])   # not a phone number"
    );
    let code = |parent: ElementRef| matches!(parent.value().name(), "script" | "style");
    element.descendants().any(|node| {
        node.value()
            .as_text()
            .is_some_and(|text| amount.is_match(text.trim()))
            && !node.parent().and_then(ElementRef::wrap).is_some_and(code)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_known_by_whole_words() {
        for (label, expected) in [
            ("nav", Some(Suggestion::Links)),
            ("table-footer", Some(Suggestion::Margin)),
            ("cookie_banner", Some(Suggestion::Aside)),
            ("nav site-Footer", Some(Suggestion::Site)),
            ("advertisement", Some(Suggestion::Site)),
            ("navy submenus content", None),
        ] {
            assert_eq!(suggestion(label), expected, "{label}");
        }
    }
}
