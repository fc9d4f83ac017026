//! Reads an answer's tables, lists and sentences, to find what each figure claims.

use std::ops::Range;

use super::claim::{self, Claim, Label, Origin, Position};
use super::exempt::{is_time, is_unit};
use super::scope::{Headings, set_companies, set_period};
use crate::base::figures::{self, Figure, Sign, Unit};
use crate::grading::audit::evidence::company::Companies;
use crate::grading::audit::language::operators::{is_operand, is_part_of_formula};
use crate::grading::audit::language::period::Period;
use crate::grading::audit::language::sentence::{self, Sentence, Tie};
use crate::grading::audit::language::wording::{
    Direction, Words, phrase, speaks_of_change, split_ratio,
};
use crate::grading::nearby;

/// Bare whole numbers up to this one count items in prose, and measure nothing.
const LARGEST_COUNT: f64 = 12.0;

struct Reader<'a> {
    answer: &'a str,
    question: &'a str,
    companies: &'a Companies,
    figures: Vec<Figure>,
    stated_scale: Option<f64>,
    split: Option<u8>,
    heading: &'a str,
    /// The line that introduces the present table or list.
    lead: &'a str,
    header: Vec<&'a str>,
    group: &'a str,
    position: Position,
    claims: Vec<Claim>,
}

pub fn claims(answer: &str, question: &str, companies: &Companies) -> Vec<Claim> {
    // A closing list of sources names documents, and claims nothing.
    let sources = phrase!(r#"\{ \s* "sources" \s* :"#).find(answer);
    let answer = &answer[..sources.map_or(answer.len(), |found| found.start())];
    let mut reader = Reader {
        answer,
        question,
        companies,
        figures: figures::find(answer),
        stated_scale: figures::stated_scale(answer).or(figures::stated_scale(question)),
        split: split_ratio(answer),
        heading: "",
        lead: "",
        header: Vec::new(),
        group: "",
        position: Position::default(),
        claims: Vec::new(),
    };
    let mut start = 0;
    for line in answer.split_inclusive('\n') {
        reader.read_line(start..start + line.trim_end().len());
        start += line.len();
    }
    reader.claims
}

impl<'a> Reader<'a> {
    fn figures_in(&self, span: &Range<usize>) -> &[Figure] {
        let before = |at: usize| self.figures.partition_point(|it| it.span.start < at);
        &self.figures[before(span.start)..before(span.end)]
    }

    fn read_line(&mut self, span: Range<usize>) {
        let line = self.answer[span.clone()].trim_start();
        self.position.line += 1;
        if line.starts_with('|') {
            return self.read_row(span);
        }
        if !self.header.is_empty() {
            self.header.clear();
            self.position.block += 1;
            self.lead = "";
        }
        if line.is_empty() {
            return;
        }
        let is_item = phrase!(r"^ (?: [-*•+] | [0-9]{1,2} [.)] ) \s").is_match(line);
        let is_title = line.len() < 80 && !line.ends_with('.') && self.figures_in(&span).is_empty();
        if !is_item {
            self.position.block += 1;
            self.lead = "";
        }
        if line.starts_with('#') || (is_title && !is_item) {
            self.heading = line;
        }
        self.position.column = None;
        for part in sentence::split(&self.answer[span.clone()]) {
            self.position.sentence += 1;
            let sentence = span.start + part.start..span.start + part.end;
            let earlier = &self.answer[span.start..sentence.start];
            self.read_sentence(sentence, earlier, &Headings::default());
        }
        if !is_item || line.trim_end_matches('*').ends_with(':') {
            self.lead = line;
        }
    }

    fn read_row(&mut self, span: Range<usize>) {
        let line = &self.answer[span.clone()];
        let mut cells = Vec::new();
        let mut start = span.start;
        for cell in line.split('|') {
            cells.push(start..start + cell.len());
            start += cell.len() + 1;
        }
        let answer = self.answer;
        let text = |cell: &Range<usize>| answer[cell.clone()].trim();
        if self.header.is_empty() {
            self.header = cells.iter().map(text).collect();
            self.position.block += 1;
            self.group = "";
        } else if self.figures_in(&span).is_empty() && !line.contains("--") {
            self.group = cells.get(1).map_or("", text);
        }
        let is_label = |cell: &&Range<usize>| {
            let figures = self.figures_in(cell);
            figures.iter().all(is_count) || cell.start == cells[1].start
        };
        let row: Vec<&str> = cells.iter().take_while(is_label).map(text).collect();
        let row = row.join(" ");
        self.position.sentence += 1;
        for (column, cell) in cells.into_iter().enumerate() {
            let headings = Headings {
                column: self.header.get(column).unwrap_or(&""),
                row: row.clone(),
                group: self.group,
                corner: self.header.get(1).unwrap_or(&""),
            };
            self.position.column = Some(column);
            self.read_sentence(cell, "", &headings);
        }
        let first = self
            .claims
            .partition_point(|it| it.position.line < self.position.line);
        let is_negative_level =
            |it: &Claim| it.sign() < 0.0 && !it.figure.is_rate() && !it.is_change;
        let is_signed = self.claims[first..].iter().any(is_negative_level);
        for claim in &mut self.claims[first..] {
            claim.is_in_signed_row = is_signed;
        }
    }

    /// Reads a sentence or a cell. `earlier` is what its paragraph has said so far.
    fn read_sentence(&mut self, span: Range<usize>, earlier: &str, headings: &Headings) {
        let mut figures = self.figures_in(&span).to_vec();
        figures.retain(|figure| self.is_claim(figure, &span, headings));
        let within =
            |it: &Figure| it.span.start - span.start..it.span.end.min(span.end) - span.start;
        let sentence = Sentence {
            text: &self.answer[span.clone()],
            figures: figures.iter().map(within).collect(),
        };
        for (index, figure) in figures.into_iter().enumerate() {
            let mut claim = self.claim(figure, &sentence, index, headings);
            let wider = [earlier, self.lead, self.heading, self.question];
            set_period(&mut claim, &sentence, index, headings, &wider);
            set_companies(
                &mut claim,
                self.companies,
                &sentence,
                index,
                headings,
                &wider,
            );
            if claim.is_operand {
                claim.label.origin = Origin::Borrowed;
            }
            claim.label.topic = Words::of(&format!("{earlier} ; {}", self.question));
            claim.is_change = self.is_change(&claim, sentence.before(index));
            self.claims.push(claim);
        }
    }

    /// "Rose to 5%" gives a level. "Rose 5%, against 3%" gives two changes.
    fn is_change(&self, claim: &Claim, before: &str) -> bool {
        let mut earlier = self
            .claims
            .iter()
            .rev()
            .take_while(|it| it.position.sentence == claim.position.sentence);
        // As in "rose $5 (4%)".
        if before.trim_matches('*') == " ("
            && claim.figure.is_rate()
            && !claim.wording.contains(" of ")
            && earlier
                .clone()
                .next()
                .is_some_and(|it| it.is_rise_or_fall() && !it.figure.is_rate())
        {
            return true;
        }
        let alike = earlier.find(|it| {
            it.figure.unit == claim.figure.unit && it.position.column == claim.position.column
        });
        let is_bare = claim.is_comparative
            || Words::of(before).is_empty() && before.contains(" and ")
            || (alike.is_some_and(Claim::is_rise_or_fall) && omits_verb(before));
        let is_level = phrase!(r"\b (?: to | from | at ) [\s*~]* $").is_match(before);
        let is_directed = claim.is_rise_or_fall();
        let is_by = before.ends_with(" by ")
            && !phrase!(r"divid | multipl | follow | led | driven").is_match(before);
        !is_level
            && match alike {
                Some(alike) if is_bare && !is_directed => alike.is_change,
                _ => is_directed || is_by || speaks_of_change(&claim.wording),
            }
    }

    /// Ranks, list numbers, counts, lengths of time and a formula's constants are no claims.
    fn is_claim(&self, figure: &Figure, sentence: &Range<usize>, headings: &Headings) -> bool {
        let before = nearby::before(self.answer, figure, 16);
        let after = nearby::after(self.answer, figure, 24);
        if is_part_of_formula(self.answer, figure) {
            return false;
        }
        if is_unit(figure, before) || is_time(self.answer, figure, before, headings) {
            return false;
        }
        if !is_bare_whole(figure) {
            return true;
        }
        let text = self.answer[sentence.clone()].trim_matches([' ', '*']);
        let is_ordinal =
            phrase!(r"^ \** (?: rank (?:ing)? | \# | no\.? | step | order ) (?: [\s*(] | $ )");
        let is_duration = phrase!(r"^ \** \s (?: [a-z]+ \s )? days \b").is_match(after)
            && !phrase!(
                r"\b (?: d[isp]o | outstanding | inventory | cycle | receivable | payable )"
            )
            .is_match(&format!("{text} {}", headings.row));
        let fills_cell = self.position.column.is_some() && text.len() == figure.span.len();
        let is_days_of_year = [360.0, 365.0, 366.0].contains(&figure.digits)
            && phrase!(r"(?: \b (?: times | multiplied \s by | x ) | × ) \s $").is_match(before);
        !(is_days_of_year
            || is_ordinal.is_match(headings.column)
            || is_ordinal.is_match(headings.row.trim())
            || is_duration
            || before.ends_with('#')
            || (is_count(figure)
                && !after.starts_with(" point")
                && !fills_cell
                && !before.ends_with('+')))
    }

    fn claim(
        &self,
        mut figure: Figure,
        sentence: &Sentence,
        index: usize,
        headings: &Headings,
    ) -> Claim {
        let Headings {
            column,
            row,
            group,
            corner,
        } = headings;
        if figure.unit == Unit::Plain && figure.scale.is_none() && sentence.figures.len() == 1 {
            figure.unit = unit_in(column).or(unit_in(row)).unwrap_or(Unit::Plain);
        }
        if figure.unit == Unit::Plain
            && figure.scale.is_none()
            && let Some(word) = phrase!(r"^ [\x20-] points? \b").find(sentence.after(index))
        {
            figure.unit = Unit::Points;
            figure.span.end += word.end();
        }
        let is_cell = self.position.column.is_some();
        let context = if is_cell {
            format!("{} ; {row} ; {column} ; {group} ; {corner}", sentence.text)
        } else {
            sentence.text.to_owned()
        };
        let table_scale = [column, &**row, group, corner, self.lead]
            .into_iter()
            .find_map(|label| figures::stated_scale(&format!("{label}|")))
            .filter(|_| is_cell);
        let unscaled = phrase!(
            r"\b (?: per | eps | price | shares | stores | employees | count | days | ratio ) \b | /"
        );
        let is_bracketed_rate = is_cell && figure.sign == Sign::Brackets && figure.is_rate();
        let beside_name = phrase!(r"(?-i: [A-Z][A-Za-z]+ \x20 $ )")
            .is_match(sentence.before(index))
            || phrase!(r"(?-i: ^ [\x20-] [A-Z] )").is_match(sentence.after(index));
        let may_be_name =
            beside_name && figure.digits < 1000.0 && !is_operand(self.answer, &figure);
        Claim {
            bounds: claim::bounds(&figure, sentence.before(index)),
            stated_scale: table_scale.or(self.stated_scale),
            is_bound: table_scale.is_some()
                && !unscaled.is_match(&format!("{row} {column}").replace("n/a", "")),
            label: self.label(sentence, index, headings, &context),
            base: self.base(&figure, sentence, index),
            period: Period::default(),
            year_tie: Tie::Inherited,
            length_tie: Tie::Inherited,
            companies: Vec::new(),
            company_tie: Tie::Inherited,
            is_comparative: sentence.is_comparative(index)
                || phrase!(r"\b (?: prior | previous | ago | earlier | last \s year ) \b")
                    .is_match(&format!("{row} {column}")),
            direction: Direction::stated(self.answer, &figure)
                .or(is_bracketed_rate.then_some(Direction::Down)),
            is_change: false,
            is_in_signed_row: false,
            is_operand: is_operand(self.answer, &figure),
            split: self.split,
            position: self.position,
            is_doubtful: figure.digits == 0.0 || (is_bare_whole(&figure) && may_be_name),
            wording: format!("{} ; {row} ; {column}", sentence.label(index)),
            context,
            figure,
        }
    }

    /// As in "58% of operating income" and "3.5x Netflix's debt".
    fn base(&self, figure: &Figure, sentence: &Sentence, index: usize) -> Words {
        let after = sentence.phrase_after(index);
        let is_named =
            figure.unit == Unit::Multiple || after.trim_start_matches('*').starts_with(" of ");
        Words::with_synonyms(
            &self
                .companies
                .without_names(if is_named { after } else { "" }),
        )
    }

    /// A figure with no words of its own takes those of the one before, of the headings or of the question.
    fn label(
        &self,
        sentence: &Sentence,
        index: usize,
        headings: &Headings,
        context: &str,
    ) -> Label {
        let own = format!(
            "{} {} {}",
            headings.row,
            headings.column,
            sentence.label(index)
        );
        let previous = self.claims.last().filter(|_| index > 0);
        let above = format!(
            "{} {} {} {}",
            headings.group, headings.corner, self.lead, self.heading
        );
        let choices = [
            own.as_str(),
            previous.map_or("", |it| &it.label.text),
            sentence.text,
            &above,
            self.question,
        ];
        let text = choices
            .into_iter()
            .map(|text| self.companies.without_names(text))
            .find(|text| !Words::of(text).is_empty())
            .unwrap_or_default();
        let wider = self
            .companies
            .without_names(&format!("{text} ; {context} ; {above}"));
        let has_words = !Words::of(&self.companies.without_names(&own)).is_empty();
        let origin = match previous {
            _ if has_words && Words::of(sentence.text).is_empty() => Origin::Headings,
            _ if has_words => Origin::Clause,
            Some(previous)
                if sentence.is_comparative(index) || sentence.before(index).trim() == "to" =>
            {
                previous.label.origin
            }
            _ => Origin::Borrowed,
        };
        Label {
            origin,
            topic: Words::default(),
            own: Words::of(&text),
            with_synonyms: Words::with_synonyms(&text),
            wider: Words::with_synonyms(&wider),
            line: Words::with_synonyms(
                &self.companies.without_names(&format!("{text} ; {context}")),
            ),
            text,
        }
    }
}

/// Whether the words before a figure are only a subject, as in "sales fell $5 and costs $3".
fn omits_verb(before: &str) -> bool {
    phrase!(r"^ \** ,? \s and (?: \s [a-z&-]+ ){1,3} [\s*]+ $").is_match(before)
        && !phrase!(r"ed \b | \b (?: was | were | is | are | ha[sd] | have | hit | stood | made | paid | spent | held ) \b | \b (?: of | at | to | cost ) [\s*]+ $").is_match(before)
}

/// The unit that a heading gives the bare numbers under it.
fn unit_in(heading: &str) -> Option<Unit> {
    let unit = phrase!(
        r"(?<basis_points> \b bps? \b | basis \s points ) | (?<points> \b (?: pp | ppts? | pts ) \b ) | %"
    );
    let found = unit.captures(heading)?;
    let is_heading_of_amounts = heading.contains('$') || !figures::find(heading).is_empty();
    (!is_heading_of_amounts).then(
        || match (found.name("basis_points"), found.name("points")) {
            (Some(_), _) => Unit::BasisPoints,
            (_, Some(_)) => Unit::Points,
            _ => Unit::Percent,
        },
    )
}

fn is_bare_whole(figure: &Figure) -> bool {
    figure.unit == Unit::Plain && figure.scale.is_none() && figure.decimals == 0
}

fn is_count(figure: &Figure) -> bool {
    is_bare_whole(figure) && figure.digits <= LARGEST_COUNT && figure.sign != Sign::Minus
}
