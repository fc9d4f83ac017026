//! The text of a DrawingML shape.

use super::line::{Effect, Line};
use super::numbering::{Counters, LEVELS, numeral};
use super::xml::Element;

/// The paragraphs of a text body, each after its bullet or number.
pub fn paragraphs(body: &Element) -> Vec<String> {
    let mut counters = Counters::default();
    let mut paragraphs = Vec::new();
    for paragraph in body.all("p") {
        let text = line(paragraph);
        if !text.is_empty() {
            paragraphs.push(label(paragraph, &mut counters) + &text);
        }
    }
    paragraphs
}

/// All the text in `element`, on one line.
pub fn text(element: &Element) -> String {
    let lines = element.descendants("p").into_iter().map(line);
    let lines: Vec<String> = lines.filter(|line| !line.is_empty()).collect();
    lines.join(" ")
}

fn line(paragraph: &Element) -> String {
    let mut line = Line::default();
    for run in &paragraph.children {
        if run.name() == "br" {
            line.push(" ", Effect::None);
        } else if let Some(text) = run.at("t") {
            line.push(&text.text, run.at("rPr").map_or(Effect::None, effect));
        }
    }
    line.finish()
}

fn effect(properties: &Element) -> Effect {
    // Either thousandths of a percent, or a percentage with its sign.
    let baseline = properties.attribute("baseline").unwrap_or_default();
    if baseline.starts_with(|first| matches!(first, '1'..='9')) {
        Effect::Raised
    } else if properties.is("strike", "sngStrike") || properties.is("strike", "dblStrike") {
        Effect::Struck
    } else {
        Effect::None
    }
}

fn label(paragraph: &Element, counters: &mut Counters) -> String {
    let level = paragraph.at("pPr").and_then(|own| own.number("lvl"));
    let level = level.unwrap_or(0).min(LEVELS - 1);
    let Some(numbering) = paragraph.at("pPr/buAutoNum") else {
        counters.restart(level);
        let bullet = paragraph.at("pPr/buChar").map_or("", |_| "• ");
        return bullet.to_owned();
    };
    let style = numbering.attribute("type").unwrap_or_default();
    let number = counters.next(level, numbering.number("startAt").unwrap_or(1));
    let number = numeral(number, &style);
    if style.ends_with("ParenBoth") {
        format!("({number}) ")
    } else if style.ends_with("ParenR") {
        format!("{number}) ")
    } else {
        format!("{number}. ")
    }
}
