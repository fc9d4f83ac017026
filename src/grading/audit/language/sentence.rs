//! Which of a sentence's words belong to which of its figures.

use std::ops::Range;

use super::wording::phrase;

/// How surely a period or a company is that of a figure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    /// From an earlier sentence, a heading or the question.
    Inherited,
    /// From elsewhere in its sentence.
    Sentence,
    /// Right beside it, or heading its row or column.
    Stated,
}

pub struct Sentence<'a> {
    pub text: &'a str,
    /// Where its figures stand.
    pub figures: Vec<Range<usize>>,
}

/// The sentences of a line.
pub fn split(line: &str) -> Vec<Range<usize>> {
    let abbreviation = phrase!(
        r"\b (?: vs | inc | corp | co | approx | incl | excl | no | [a-z]
               | jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec ) $"
    );
    let mut sentences = Vec::new();
    let mut start = 0;
    for stop in phrase!(r#"[.!?] [*")]* \x20+"#).find_iter(line) {
        let last_word = line[start..stop.start()].rsplit(' ').next().unwrap_or("");
        if !abbreviation.is_match(last_word) {
            sentences.push(start..stop.end());
            start = stop.end();
        }
    }
    sentences.push(start..line.len());
    sentences
}

/// Those `mentions` of `text` that it is about: the first of "2024 against 2023".
pub fn without_compared(text: &str, mentions: &[Range<usize>]) -> String {
    let sentence = Sentence {
        text,
        figures: Vec::new(),
    };
    let mut groups = sentence.grouped(mentions);
    groups.retain(|it| !sentence.is_compared_with(it));
    groups
        .into_iter()
        .map(|it| &text[it])
        .collect::<Vec<_>>()
        .join(" ; ")
}

impl<'a> Sentence<'a> {
    fn gap_before(&self, index: usize) -> Range<usize> {
        let end = self
            .figures
            .get(index)
            .map_or(self.text.len(), |it| it.start);
        let start = index.checked_sub(1).map_or(0, |it| self.figures[it].end);
        start.min(end)..end
    }

    pub fn before(&self, index: usize) -> &'a str {
        &self.text[self.gap_before(index)]
    }

    pub fn after(&self, index: usize) -> &'a str {
        self.before(index + 1)
    }

    /// Whether the figure is what another is compared with, like the second of "5, up from 4".
    pub fn is_comparative(&self, index: usize) -> bool {
        let leading = phrase!(
            r"\b (?: from | vs | versus | against | than | compared \s (?: to | with ) )
              \b [^,;:]{0,32} $
            | \b (?: prior | previous | earlier | ago | last \s year | year \s before ) \b [^,;]* $"
        );
        let trailing = phrase!(
            r"^ \** \s? (?: → | -> )
            | ^ [^,;(]{0,24} \b (?: prior | previous | earlier | ago | last \s year | before ) \b"
        );
        let before = self.before(index);
        let is_destination = phrase!(r"\b to [\s*]* $").is_match(before)
            && !phrase!(r"compared \s to [\s*]* $").is_match(before);
        (leading.is_match(before) && !is_destination) || trailing.is_match(self.after(index))
    }

    /// The words that say what the figure measures: its clause up to it, and a phrase after it.
    pub fn label(&self, index: usize) -> String {
        let mut before = self.before(index);
        let clause_start = phrase!(r"[;)] | , \s | \b (?: and | while | but | plus | with ) \b");
        if index > 0
            && let Some(found) = clause_start.find(before)
        {
            before = &before[found.end()..];
        }
        format!("{before} {}", self.phrase_after(index))
    }

    pub fn phrase_after(&self, index: usize) -> &'a str {
        let after = self.after(index);
        let clause_end = phrase!(
            r"[,;:(.=—] | \b (?: and | while | but | plus | with | versus | vs | against | than ) \b"
        );
        if let Some(end) = clause_end.find(after) {
            return &after[..end.start()];
        }
        // As in "$5 on sales of $40".
        let leads_next = index + 1 < self.figures.len()
            && after.trim_end_matches([' ', '*']).ends_with(" of")
            && !after.trim_start_matches('*').starts_with(" of ");
        if leads_next { "" } else { after }
    }

    /// The text of those `mentions`, of periods or of companies, that the figure is for.
    pub fn attached(&self, index: usize, mentions: &[Range<usize>]) -> Option<(String, Tie)> {
        let single = mentions;
        let mentions = self.grouped(single);
        let text_of = |spans: &[&Range<usize>]| {
            let texts: Vec<&str> = spans.iter().map(|it| &self.text[(*it).clone()]).collect();
            (!texts.is_empty()).then(|| texts.join(" ; "))
        };
        let all: Vec<&Range<usize>> = mentions.iter().collect();
        if self.text.contains("respectively") {
            if let Some(own) = single
                .get(index)
                .filter(|_| single.len() == self.figures.len())
            {
                return Some((text_of(&[own])?, Tie::Stated));
            }
            return Some((text_of(&all)?, Tie::Sentence));
        }
        if let Some(own) = all.iter().find(|it| self.follows(index, it)) {
            return Some((text_of(&[own])?, Tie::Stated));
        }
        let mut free = all.clone();
        free.retain(|it| !(0..self.figures.len()).any(|other| self.follows(other, it)));
        if let Some(own) = free.iter().find(|it| self.leads(index, it)) {
            return Some((text_of(&[own])?, Tie::Stated));
        }
        free.retain(|it| !self.is_compared_with(it));
        let leading = (0..=index).rev().find_map(|earlier| {
            let gap = self.gap_before(earlier);
            let mut inside = free.clone();
            inside.retain(|it| gap.contains(&it.start));
            text_of(&inside)
        });
        let mut rest = all;
        let leads_later =
            |it: &Range<usize>| (index + 1..self.figures.len()).any(|later| self.leads(later, it));
        rest.retain(|it| {
            !self.is_compared_with(it) && !self.is_of_comparative(it) && !leads_later(it)
        });
        Some((leading.or_else(|| text_of(&rest))?, Tie::Sentence))
    }

    /// Joins mentions that make one phrase, as in "quarter ended March 2025" and "2024 and 2023".
    fn grouped(&self, mentions: &[Range<usize>]) -> Vec<Range<usize>> {
        let joint = phrase!(
            r"^ (?: [\s/–-] | ['’]s | ended | ending | of | the | ,?\s and | to | through )* $"
        );
        let mut groups: Vec<Range<usize>> = Vec::new();
        for mention in mentions {
            match groups.last_mut() {
                Some(last) if joint.is_match(&self.text[last.end..mention.start]) => {
                    last.end = mention.end;
                }
                _ => groups.push(mention.clone()),
            }
        }
        groups
    }

    /// As in "$5 million in 2024" and "$5 million (2024)".
    fn follows(&self, index: usize, mention: &Range<usize>) -> bool {
        let gap = self.gap_before(index + 1);
        if !gap.contains(&mention.start) {
            return false;
        }
        let between = &self.text[gap.start..mention.start];
        let preposition = phrase!(
            r"^ [*)]* (?: \s [a-z-]+ ){0,3}? \s (?: in | for | at | on | during | as \s of ) \s
              (?: (?: the | its | first | second | third | fourth | fiscal | end \s of | year-end ) \s )* $"
        );
        let other_clause = phrase!(r"\b (?: and | but | while | than | from | versus | vs ) \b");
        let is_aside = between.trim_matches([' ', '*']) == "("
            && self.text[mention.end..]
                .trim_start_matches("'s")
                .starts_with(')');
        is_aside || (preposition.is_match(between) && !other_clause.is_match(between))
    }

    /// As in "2024: $5 million" and "Lowe's 13.4%".
    fn leads(&self, index: usize, mention: &Range<usize>) -> bool {
        let gap = self.gap_before(index);
        let between = self.text.get(mention.end..gap.end);
        gap.contains(&mention.start)
            && between.is_some_and(|it| phrase!(r"^ (?: ['’]s )? [\s:*]* $").is_match(it))
            && (self.text[..mention.start].ends_with('(')
                || !(self.is_compared_with(mention) && between.is_some_and(|it| it.contains(':'))))
    }

    fn is_compared_with(&self, mention: &Range<usize>) -> bool {
        let from = self
            .text
            .floor_char_boundary(mention.start.saturating_sub(32));
        let comparison = phrase!(
            r"\b (?: from | vs\.? | versus | against | than (?: \s in )? | over | since | above | below
                   | compared \s (?: to | with ) | unlike | of \s which )
              \s (?: (?: the | first | second | third | fourth | same ) \s )* $"
        );
        let is_span = self.text[mention.clone()].contains(" to ");
        // As in "$5 (2023: $4)".
        let is_aside =
            self.text[..mention.start].ends_with('(') && self.text[mention.end..].starts_with(':');
        is_aside || (!is_span && comparison.is_match(&self.text[from..mention.start]))
    }

    fn is_of_comparative(&self, mention: &Range<usize>) -> bool {
        (0..self.figures.len()).any(|it| self.follows(it, mention) && self.is_comparative(it))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::figures;
    use crate::grading::audit::language::period;

    #[test]
    fn each_figure_takes_the_period_that_a_reader_would_give_it() {
        let cases: [(&str, &[&str]); 5] = [
            (
                "Sales rose from $4 in 2023 to $5 in 2024",
                &["2023", "2024"],
            ),
            (
                "In 2024 sales were $5 and costs $3, against $2 in 2023",
                &["2024", "2024", "2023"],
            ),
            ("FY2024 sales were $5 (FY2023: $4)", &["FY2024", "FY2023"]),
            ("Sales rose 4% from 2023 to $5", &["", ""]),
            (
                "$5 and $4 in 2024 and 2023",
                &["2024 and 2023", "2024 and 2023"],
            ),
        ];
        for (text, expected) in cases {
            let figures = figures::find(text).into_iter().map(|it| it.span).collect();
            let sentence = Sentence { text, figures };
            let periods: Vec<String> = (0..expected.len())
                .map(|index| sentence.attached(index, &period::mentions(text)))
                .map(|found| found.map(|it| it.0).unwrap_or_default())
                .collect();
            assert_eq!(periods, expected, "{text}");
        }
    }
}
