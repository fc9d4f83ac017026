//! Giving each figure its mark, and each failed check its cause.

use super::evidence::{Calculation, Evidence};
use super::place::Place;
use super::search::{DISTINCTIVE, Wanted, could_be, search};
use super::{Cause, Mark, Source, Traced};
use crate::figures::{self, Figure, Sign, Unit};
use crate::jury::{Fit, target};
use crate::questions::Check;
use crate::text::pattern;

/// Numbers that arithmetic itself needs: days and weeks in a year, changes of scale, a half.
const CONSTANTS: [f64; 20] = [
    0.001, 0.01, 0.25, 0.5, 24.0, 30.0, 52.0, 90.0, 100.0, 180.0, 252.0, 360.0, 365.0, 365.25, 366.0, 1e3, 1e4, 1e6,
    1e9, 1e12,
];

pub struct Tracer<'a> {
    evidence: &'a Evidence,
    question: &'a str,
    given: Vec<Figure>,
    answer: &'a str,
    /// The answer's figures, each with its source where it has one.
    stated: Vec<(Figure, Option<Source>)>,
    /// The inputs of each calculation.
    inputs: Vec<Vec<Traced>>,
}

fn is_constant(digits: f64) -> bool {
    (digits.fract() == 0.0 && digits <= 12.0) || CONSTANTS.contains(&digits)
}

/// Whether a bare number stands beside an operator, where it has no label of its own.
fn is_operand(text: &str, figure: &Figure) -> bool {
    let before = &text[text.floor_char_boundary(figure.span.start.saturating_sub(8))..figure.span.start];
    let is_beside = pattern!(r"([/×÷^+−]| [x*]|[0-9)] ?[-*]) ?\(*$").is_match(before)
        || pattern!(r"^\)*( ?[/×÷^+−]| [-*x] |\*[0-9(])").is_match(&text[figure.span.end..]);
    is_beside && matches!(figure.unit, Unit::Plain | Unit::Percent) && figure.scale.is_none()
}

fn traced(text: &str, figure: &Figure, (status, source): (Mark, Option<Source>)) -> Traced {
    let (start, written) = (text[..figure.span.start].chars().count(), &text[figure.span.clone()]);
    Traced {
        text: written.to_owned(),
        start,
        end: start + written.chars().count(),
        significant_digits: figure.significant,
        status,
        source,
    }
}

impl<'a> Tracer<'a> {
    pub fn new(evidence: &'a Evidence, question: &'a str, answer: &'a str) -> Self {
        // The "100" of "x 100" is part of a formula, not a claim.
        let is_arithmetic = |figure: &Figure| {
            is_constant(figure.digits)
                && (figure.unit != Unit::Percent || figure.digits == 100.0)
                && is_operand(answer, figure)
        };
        let stated_scale = figures::stated_scale(answer).or(figures::stated_scale(question));
        let stated = figures::find(answer).into_iter().filter(|figure| !is_arithmetic(figure)).map(|figure| {
            let source = search(
                evidence,
                &Wanted { figure: &figure, label: Some(&label(answer, &figure, question)), stated_scale },
            );
            (figure, source)
        });
        let mut tracer = Self {
            evidence,
            question,
            given: figures::find(question),
            answer,
            stated: stated.collect(),
            inputs: Vec::new(),
        };
        for calculation in &evidence.calculations {
            let inputs = tracer.inputs_of(calculation);
            tracer.inputs.push(inputs);
        }
        tracer
    }

    pub fn figures(&self) -> Vec<Traced> {
        let mark = |figure: &Figure, source: &Option<Source>| {
            let is_given = self.given.iter().any(|given| {
                given.is_rate() == figure.is_rate()
                    && given.magnitude() > 0.0
                    && (figure.magnitude() / given.magnitude() - 1.0).abs() < 1e-12
            });
            // A scale cannot be checked against a bare result, but a percentage must be the result or a hundred times it.
            let is_result = |value: f64| match figure.unit {
                _ if figure.is_rate() => [1.0, 1.0 / figure.factor(), 0.01 / figure.factor()]
                    .iter()
                    .any(|scale| figure.is_rounding_of(value.abs() * scale)),
                _ if figure.scale.is_none() && figure.significant < DISTINCTIVE => figure.is_rounding_of(value.abs()),
                _ => [1.0, 1e-3, 1e-6, 1e-9, 1e-12, 1e3, 1e6]
                    .iter()
                    .any(|scale| figure.is_rounding_of(value.abs() * scale)),
            };
            match (is_given, source, self.calculated(is_result)) {
                (true, ..) => (Mark::Given, None),
                (_, Some(Source::Text { shown: true, .. }), _) if figure.significant >= DISTINCTIVE => {
                    (Mark::Sourced, source.clone())
                }
                (_, _, Some(sound @ (Mark::Calculated, _))) => sound,
                (_, Some(_), _) => (Mark::Sourced, source.clone()),
                (_, None, None) if is_operand(self.answer, figure) => self.input(figure),
                (_, None, flagged) => flagged.unwrap_or((Mark::Unsupported, None)),
            }
        };
        self.stated.iter().map(|(figure, source)| traced(self.answer, figure, mark(figure, source))).collect()
    }

    /// The calculation so far whose result fits: a sound one if there is any.
    fn calculated(&self, is_result: impl Fn(f64) -> bool) -> Option<(Mark, Option<Source>)> {
        let fitting =
            self.evidence.calculations.iter().zip(&self.inputs).filter(|(calculation, _)| is_result(calculation.value));
        let is_sound = |inputs: &[Traced]| inputs.iter().all(|input| input.status != Mark::Unsupported);
        let (calculation, inputs) = fitting.max_by_key(|(_, inputs)| is_sound(inputs))?;
        let Calculation { turn, expression, result, .. } = calculation;
        let source = Source::Calculation {
            turn: *turn,
            expression: expression.clone(),
            result: result.clone(),
            inputs: inputs.clone(),
        };
        Some((if is_sound(inputs) { Mark::Calculated } else { Mark::Unsupported }, Some(source)))
    }

    fn inputs_of(&self, calculation: &Calculation) -> Vec<Traced> {
        let expression = &calculation.expression;
        let is_literal = |span: &std::ops::Range<usize>| {
            !pattern!(r"([a-zA-Z]|[0-9][eE][-+]|(\^|\*\*) ?(\(1 ?/ ?)?)$").is_match(&expression[..span.start])
        };
        let inputs = figures::numerals(expression).filter(is_literal).filter_map(|span| {
            let written = expression[span.clone()].replace(',', "");
            let (whole, fraction) = written.split_once('.').unwrap_or((written.trim_end_matches('0'), ""));
            // An input is copied and not rounded, so the zero of 3760 is a digit like the others.
            let significant = format!("{whole}{fraction}").trim_start_matches('0').len()
                + usize::from(fraction.is_empty() && whole.len() < written.len());
            let figure = Figure {
                span,
                digits: written.parse().ok()?,
                decimals: fraction.len() as i32,
                significant,
                sign: Sign::None,
                scale: None,
                unit: Unit::Plain,
            };
            (!is_constant(figure.digits)).then(|| traced(expression, &figure, self.input(&figure)))
        });
        inputs.collect()
    }

    fn input(&self, figure: &Figure) -> (Mark, Option<Source>) {
        // 1.05 and 0.95 are how 5% enters a product.
        let rate = Some((figure.digits - 1.0).abs())
            .filter(|rate| *rate < 1.0 && figure.decimals > 0)
            .map(|digits| Figure { digits, significant: figure.significant.saturating_sub(1), ..figure.clone() });
        let readings = || std::iter::once(figure).chain(&rate);
        // A spread between two given rates, such as a discount rate less growth, is worked out at a glance.
        let rates = || self.given.iter().filter(|given| given.is_rate()).map(Figure::magnitude);
        let is_spread =
            rates().any(|one| rates().any(|other| one != other && (one - other - figure.magnitude()).abs() < 1e-12));
        if is_spread || readings().any(|reading| self.given.iter().any(|given| could_be(reading, given.digits))) {
            return (Mark::Given, None);
        }
        // A long result may have been copied without rounding its last digit properly.
        let is_copy = |value: f64| {
            figure.significant > DISTINCTIVE && (value.abs() - figure.digits).abs() < 10_f64.powi(-figure.decimals)
        };
        let earlier = self.calculated(|value| {
            is_copy(value) || readings().any(|reading| reading.significant > 1 && could_be(reading, value))
        });
        let source = || {
            let in_answer = || {
                self.stated
                    .iter()
                    .filter(|(stated, _)| readings().any(|reading| could_be(reading, stated.digits)))
                    .find_map(|(_, source)| source.clone())
            };
            readings()
                .find_map(|reading| search(self.evidence, &Wanted { figure: reading, label: None, stated_scale: None }))
                .or_else(in_answer)
        };
        match earlier {
            Some((Mark::Calculated, source)) => (Mark::Calculated, source.map(without_inputs)),
            flagged => source().map_or_else(
                || (Mark::Unsupported, flagged.and_then(|(_, source)| source).map(without_inputs)),
                |source| (Mark::Sourced, Some(source)),
            ),
        }
    }

    pub fn cause(&self, check: &Check) -> Option<Cause> {
        let target = target(self.question, check)?;
        let scale = figures::stated_scale(self.question);
        let holds = |text: &str| {
            figures::find(text).iter().any(|figure| {
                matches!(target.fit(figure, text, figures::stated_scale(text).or(scale)), Fit::Equal | Fit::Doubtful)
            })
        };
        if holds(self.answer) {
            return Some(Cause::InAnswer);
        }
        let label = label(&check.criteria, &target.figure, self.question);
        let source =
            search(self.evidence, &Wanted { figure: &target.figure, label: Some(&label), stated_scale: scale });
        let is_calculated = self.evidence.calculations.iter().any(|calculation| target.could_be(calculation.value));
        Some(match source {
            Some(Source::Text { shown: true, .. }) => Cause::NotUsed,
            _ if is_calculated || holds(&self.evidence.reports) => Cause::NotUsed,
            Some(_) => Cause::NotRetrieved,
            None => Cause::NeverReached,
        })
    }
}

/// An input's own inputs are left out, or a long chain would repeat itself at every link.
fn without_inputs(source: Source) -> Source {
    match source {
        Source::Calculation { turn, expression, result, .. } => {
            Source::Calculation { turn, expression, result, inputs: Vec::new() }
        }
        text @ Source::Text { .. } => text,
    }
}

/// The words that say what a figure of `text` is. A bare answer takes them from the question.
fn label(text: &str, figure: &Figure, question: &str) -> String {
    let label = figures::numerals(&text[figure.span.clone()])
        .next()
        .and_then(|digits| Place::of(text, figure.span.start + digits.start))
        .map(|place| match &place.table {
            Some(table) => format!("{} {} {}", table.group, table.row, table.column),
            None => place.label(),
        });
    let label = label.unwrap_or_default();
    if crate::document::topic_words(&label).is_empty() { format!("{label} {question}") } else { label }
}
