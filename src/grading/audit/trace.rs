//! Giving each figure its mark, and each failed check its cause.

use super::material::{Calculation, Material};
use super::place::Place;
use super::search::{DISTINCTIVE, Wanted, could_be, search};
use super::worked::Worked;
use super::{Cause, Mark, Source, Traced};
use crate::base::figures::{self, Figure, Sign, Unit};
use crate::base::text::pattern;
use crate::grading::jury::{Fit, target};
use crate::questions::Check;

/// Numbers that arithmetic itself needs: days and weeks in a year, changes of scale, a half.
const CONSTANTS: [f64; 20] = [
    0.001, 0.01, 0.25, 0.5, 24.0, 30.0, 52.0, 90.0, 100.0, 180.0, 252.0, 360.0, 365.0, 365.25,
    366.0, 1e3, 1e4, 1e6, 1e9, 1e12,
];

pub struct Tracer<'a> {
    material: &'a Material,
    question: &'a str,
    given: Vec<Figure>,
    answer: &'a str,
    /// The answer's figures, each with its source where it has one.
    stated: Vec<(Figure, Option<Source>)>,
    calculations: Vec<Worked<'a>>,
}

fn is_constant(digits: f64) -> bool {
    (digits.fract() == 0.0 && digits <= 12.0) || CONSTANTS.contains(&digits)
}

/// Whether a bare number stands beside an operator, where it has no label of its own.
fn is_operand(text: &str, figure: &Figure) -> bool {
    let before =
        &text[text.floor_char_boundary(figure.span.start.saturating_sub(12))..figure.span.start];
    let is_beside = pattern!(r"([/×÷^+−]| [x*]|[0-9)] ?[-*]|[ (][a-z] [-=]( [0-9] to)?) ?\(*$")
        .is_match(before)
        || pattern!(r"^\)*( ?[/×÷^+−]| [-*x] |\*[0-9(])").is_match(&text[figure.span.end..]);
    is_beside && matches!(figure.unit, Unit::Plain | Unit::Percent) && figure.scale.is_none()
}

fn traced(text: &str, figure: &Figure, (status, source): (Mark, Option<Source>)) -> Traced {
    let (start, written) = (
        text[..figure.span.start].chars().count(),
        &text[figure.span.clone()],
    );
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
    pub fn new(material: &'a Material, question: &'a str, answer: &'a str) -> Self {
        // The "100" of "x 100" is part of a formula, not a claim.
        let is_arithmetic = |figure: &Figure| {
            is_constant(figure.digits)
                && (figure.unit != Unit::Percent || figure.digits == 100.0)
                && is_operand(answer, figure)
        };
        let stated_scale = figures::stated_scale(answer).or(figures::stated_scale(question));
        let stated = figures::find(answer)
            .into_iter()
            .filter(|figure| !is_arithmetic(figure))
            .map(|figure| {
                let own_scale = place(answer, &figure)
                    .and_then(|place| figures::stated_scale(place.table?.header));
                let wanted = Wanted {
                    figure: &figure,
                    label: Some(&label(answer, &figure, question)),
                    stated_scale: own_scale.or(stated_scale),
                    is_bound: own_scale.is_some(),
                };
                let source = search(material, &wanted);
                (figure, source)
            });
        let mut tracer = Self {
            material,
            question,
            given: figures::find(question),
            answer,
            stated: stated.collect(),
            calculations: Vec::new(),
        };
        for calculation in &material.calculations {
            let inputs = tracer.inputs_of(calculation);
            let units = tracer.units_of(&inputs);
            tracer.calculations.push(Worked {
                calculation,
                inputs,
                units,
            });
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
            match (
                is_given,
                source,
                self.calculated(|worked| worked.gives(figure)),
            ) {
                (true, ..) => (Mark::Given, None),
                (_, Some(Source::Text { shown: true, .. }), _)
                    if figure.significant >= DISTINCTIVE =>
                {
                    (Mark::Sourced, source.clone())
                }
                (_, _, Some(sound @ (Mark::Calculated, _))) => sound,
                (_, Some(_), _) => (Mark::Sourced, source.clone()),
                (_, None, None) if is_operand(self.answer, figure) => self.input(figure),
                (_, None, flagged) => flagged.unwrap_or((Mark::Unsupported, None)),
            }
        };
        self.stated
            .iter()
            .map(|(figure, source)| traced(self.answer, figure, mark(figure, source)))
            .collect()
    }

    /// The calculation so far whose result fits: a sound one if there is any.
    fn calculated(&self, fits: impl Fn(&Worked) -> bool) -> Option<(Mark, Option<Source>)> {
        let worked = self
            .calculations
            .iter()
            .filter(|worked| fits(worked))
            .max_by_key(|worked| worked.is_sound())?;
        Some((
            if worked.is_sound() {
                Mark::Calculated
            } else {
                Mark::Unsupported
            },
            Some(worked.source()),
        ))
    }

    /// What one unit of each input is worth: a thousand, for a figure copied from a table in thousands.
    fn units_of(&self, inputs: &[Traced]) -> Vec<f64> {
        let asked = figures::stated_scale(self.question);
        let units = inputs.iter().flat_map(|input| {
            let digits: f64 = input.text.replace(',', "").parse().unwrap_or(1.0);
            let amounts = match &input.source {
                Some(Source::Text { amounts, .. } | Source::Calculation { amounts, .. }) => {
                    amounts.clone()
                }
                None => {
                    let given = self
                        .given
                        .iter()
                        .filter(|it| !it.is_rate() && input.status == Mark::Given);
                    given
                        .flat_map(|it| [it.magnitude(), it.digits * asked.unwrap_or(it.factor())])
                        .collect()
                }
            };
            let powers = amounts
                .into_iter()
                .map(move |amount| (amount / digits).log10());
            powers
                .filter(|power| (power - power.round()).abs() < 0.05)
                .map(|power| 10_f64.powf(power.round()))
        });
        let mut units: Vec<f64> = units.collect();
        if inputs.is_empty() {
            // Its small whole numbers were taken for constants, but may be amounts that the answer has sourced.
            let known = self
                .stated
                .iter()
                .filter(|(_, source)| source.is_some())
                .map(|(figure, _)| figure);
            units.extend(
                known
                    .chain(&self.given)
                    .filter(|it| is_constant(it.digits))
                    .filter_map(|it| it.scale)
                    .chain([1.0]),
            );
        }
        units.sort_by(f64::total_cmp);
        units.dedup();
        units
    }

    fn inputs_of(&self, calculation: &Calculation) -> Vec<Traced> {
        let expression = &calculation.expression;
        let is_literal = |span: &std::ops::Range<usize>| {
            !pattern!(r"([a-zA-Z]|[0-9][eE][-+]|(\^|\*\*) ?(\(1 ?/ ?)?)$")
                .is_match(&expression[..span.start])
        };
        let inputs = figures::numerals(expression)
            .filter(is_literal)
            .filter_map(|span| {
                let written = expression[span.clone()].replace(',', "");
                let (whole, fraction) = written
                    .split_once('.')
                    .unwrap_or((written.trim_end_matches('0'), ""));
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
                (!is_constant(figure.digits))
                    .then(|| traced(expression, &figure, self.input(&figure)))
            });
        inputs.collect()
    }

    fn input(&self, figure: &Figure) -> (Mark, Option<Source>) {
        // 1.05 and 0.95 are how 5% enters a product.
        let rate = Some((figure.digits - 1.0).abs())
            .filter(|rate| *rate < 1.0 && figure.decimals > 0)
            .map(|digits| Figure {
                digits,
                significant: figure.significant.saturating_sub(1),
                ..figure.clone()
            });
        let readings = || std::iter::once(figure).chain(&rate);
        // A spread between two given rates, such as a discount rate less growth, is worked out at a glance.
        let rates = || {
            self.given
                .iter()
                .filter(|given| given.is_rate())
                .map(Figure::magnitude)
        };
        let is_spread = rates().any(|one| {
            rates().any(|other| one != other && (one - other - figure.magnitude()).abs() < 1e-12)
        });
        if is_spread
            || readings().any(|reading| {
                self.given
                    .iter()
                    .any(|given| could_be(reading, given.digits))
            })
        {
            return (Mark::Given, None);
        }
        // A long result may have been copied without rounding its last digit properly.
        let is_copy = |value: f64| {
            figure.significant > DISTINCTIVE
                && (value.abs() - figure.digits).abs() < 10_f64.powi(-figure.decimals)
        };
        let earlier = self.calculated(|worked| {
            let value = worked.calculation.value;
            is_copy(value)
                || readings().any(|reading| reading.significant > 1 && could_be(reading, value))
        });
        let source = || {
            let in_answer = || {
                self.stated
                    .iter()
                    .filter(|(stated, _)| {
                        readings().any(|reading| could_be(reading, stated.digits))
                    })
                    .find_map(|(_, source)| source.clone())
            };
            readings()
                .find_map(|reading| {
                    search(
                        self.material,
                        &Wanted {
                            figure: reading,
                            label: None,
                            stated_scale: None,
                            is_bound: false,
                        },
                    )
                })
                .or_else(in_answer)
        };
        match earlier {
            Some((Mark::Calculated, source)) => (Mark::Calculated, source.map(without_inputs)),
            flagged => source().map_or_else(
                || {
                    (
                        Mark::Unsupported,
                        flagged.and_then(|(_, source)| source).map(without_inputs),
                    )
                },
                |source| (Mark::Sourced, Some(source)),
            ),
        }
    }

    pub fn cause(&self, check: &Check) -> Option<Cause> {
        let target = target(self.question, check)?;
        let scale = figures::stated_scale(self.question);
        let holds = |text: &str| {
            figures::find(text).iter().any(|figure| {
                matches!(
                    target.fit(figure, text, figures::stated_scale(text).or(scale)),
                    Fit::Equal | Fit::Doubtful
                )
            })
        };
        if holds(self.answer) {
            return Some(Cause::InAnswer);
        }
        let label = label(&check.criteria, &target.figure, self.question);
        let source = search(
            self.material,
            &Wanted {
                figure: &target.figure,
                label: Some(&label),
                stated_scale: scale,
                is_bound: false,
            },
        );
        let is_calculated = self.calculations.iter().any(|worked| {
            target.could_be(worked.calculation.value)
                && (target.figure.significant >= 3 || worked.gives(&target.figure))
        });
        Some(match source {
            Some(Source::Text { shown: true, .. }) => Cause::NotUsed,
            _ if is_calculated || holds(&self.material.reports) => Cause::NotUsed,
            Some(_) => Cause::NotRetrieved,
            None => Cause::NeverReached,
        })
    }
}

/// An input's own inputs are left out, or a long chain would repeat itself at every link.
fn without_inputs(source: Source) -> Source {
    match source {
        Source::Calculation {
            turn,
            expression,
            result,
            amounts,
            ..
        } => Source::Calculation {
            turn,
            expression,
            result,
            amounts,
            inputs: Vec::new(),
        },
        text @ Source::Text { .. } => text,
    }
}

fn place<'a>(text: &'a str, figure: &Figure) -> Option<Place<'a>> {
    Place::of(
        text,
        figure.span.start + figures::numerals(&text[figure.span.clone()]).next()?.start,
    )
}

/// The words that say what a figure of `text` is. A bare answer takes them from the question.
fn label(text: &str, figure: &Figure, question: &str) -> String {
    let label = place(text, figure).map(|place| match &place.table {
        Some(table) => format!("{} {} {}", table.group, table.row, table.column),
        None => place.label(),
    });
    let label = label.unwrap_or_default();
    if crate::data::document::topic_words(&label).is_empty() {
        format!("{label} {question}")
    } else {
        label
    }
}
