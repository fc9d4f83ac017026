//! Giving each figure its mark, and each failed check its cause.

use super::arithmetic::{input_at, is_constant, is_operand, is_part_of_formula, readings_of};
use super::material::{Calculation, Material};
use super::place::Place;
use super::search::{DISTINCTIVE, Wanted, could_be, search};
use super::worked::Worked;
use super::{Cause, Mark, Source, Traced};
use crate::base::figures::{self, Figure};
use crate::data::document::topic_words;
use crate::grading::jury::{Fit, target};
use crate::questions::Check;

/// Two numbers closer than this differ only by floating-point error.
const NEGLIGIBLE: f64 = 1e-12;

pub struct Tracer<'a> {
    material: &'a Material,
    question: &'a str,
    /// The question's figures.
    given: Vec<Figure>,
    answer: &'a str,
    stated: Vec<Stated>,
    calculations: Vec<Worked<'a>>,
}

/// A figure of the answer, with the text that has it, if any does.
struct Stated {
    figure: Figure,
    source: Option<Source>,
}

/// Where a figure came from.
struct Origin {
    mark: Mark,
    source: Option<Source>,
}

impl Origin {
    const GIVEN: Self = Self {
        mark: Mark::Given,
        source: None,
    };
    const UNKNOWN: Self = Self {
        mark: Mark::Unsupported,
        source: None,
    };

    fn sourced(source: Source) -> Self {
        Self {
            mark: Mark::Sourced,
            source: Some(source),
        }
    }

    /// An input's own inputs are left out, or a long chain would repeat itself at every link.
    fn without_inputs(mut self) -> Self {
        if let Some(Source::Calculation { inputs, .. }) = &mut self.source {
            *inputs = Vec::new();
        }
        self
    }
}

impl<'a> Tracer<'a> {
    pub fn new(material: &'a Material, question: &'a str, answer: &'a str) -> Self {
        let mut tracer = Self {
            material,
            question,
            given: figures::find(question),
            answer,
            stated: stated_figures(material, question, answer),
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
        self.stated
            .iter()
            .map(|stated| traced(self.answer, &stated.figure, self.origin(stated)))
            .collect()
    }

    fn origin(&self, stated: &Stated) -> Origin {
        let figure = &stated.figure;
        if self.is_given(figure) {
            return Origin::GIVEN;
        }
        if let Some(source @ Source::Text { shown: true, .. }) = &stated.source
            && figure.significant >= DISTINCTIVE
        {
            return Origin::sourced(source.clone());
        }
        match (
            self.calculated(|worked| worked.gives(figure)),
            &stated.source,
        ) {
            (Some(sound), _) if sound.mark == Mark::Calculated => sound,
            (_, Some(source)) => Origin::sourced(source.clone()),
            (Some(unsound), None) => unsound,
            (None, None) if is_operand(self.answer, figure) => self.origin_of_input(figure),
            (None, None) => Origin::UNKNOWN,
        }
    }

    fn is_given(&self, figure: &Figure) -> bool {
        self.given.iter().any(|given| {
            given.is_rate() == figure.is_rate()
                && given.magnitude() > 0.0
                && (figure.magnitude() / given.magnitude() - 1.0).abs() < NEGLIGIBLE
        })
    }

    /// The calculation so far whose result fits: a sound one if there is any.
    fn calculated(&self, fits: impl Fn(&Worked) -> bool) -> Option<Origin> {
        let worked = self
            .calculations
            .iter()
            .filter(|worked| fits(worked))
            .max_by_key(|worked| worked.is_sound())?;
        let mark = if worked.is_sound() {
            Mark::Calculated
        } else {
            Mark::Unsupported
        };
        Some(Origin {
            mark,
            source: Some(worked.source()),
        })
    }

    /// What one unit of each input is worth: a thousand, for one copied from a table in thousands.
    fn units_of(&self, inputs: &[Traced]) -> Vec<f64> {
        let mut units = Vec::new();
        for input in inputs {
            let digits: f64 = input.text.replace(',', "").parse().unwrap_or(1.0);
            let amounts = self.amounts_of(input).into_iter();
            units.extend(amounts.filter_map(|amount| power_of_ten_near(amount / digits)));
        }
        if inputs.is_empty() {
            // Its small whole numbers were taken for constants, but may be amounts that the answer
            // has sourced.
            let sourced = self.stated.iter().filter(|stated| stated.source.is_some());
            let known = sourced.map(|stated| &stated.figure).chain(&self.given);
            let small = known.filter(|figure| is_constant(figure.digits));
            units.extend(small.filter_map(|figure| figure.scale));
            units.push(1.0);
        }
        units.sort_by(f64::total_cmp);
        units.dedup();
        units
    }

    /// What an input may amount to, by where it came from.
    fn amounts_of(&self, input: &Traced) -> Vec<f64> {
        match &input.source {
            Some(Source::Text { amounts, .. } | Source::Calculation { amounts, .. }) => {
                amounts.clone()
            }
            None if input.status == Mark::Given => {
                let asked_scale = figures::stated_scale(self.question);
                let mut amounts = Vec::new();
                for given in self.given.iter().filter(|given| !given.is_rate()) {
                    amounts.push(given.magnitude());
                    amounts.push(given.digits * asked_scale.unwrap_or(given.factor()));
                }
                amounts
            }
            None => Vec::new(),
        }
    }

    fn inputs_of(&self, calculation: &Calculation) -> Vec<Traced> {
        let expression = &calculation.expression;
        figures::numerals(expression)
            .filter_map(|span| input_at(expression, span))
            .map(|input| traced(expression, &input, self.origin_of_input(&input)))
            .collect()
    }

    fn origin_of_input(&self, input: &Figure) -> Origin {
        let readings = readings_of(input);
        let could_read = |given: &Figure| {
            readings
                .iter()
                .any(|reading| could_be(reading, given.digits))
        };
        if self.is_spread(input) || self.given.iter().any(could_read) {
            return Origin::GIVEN;
        }
        // A long result may have been copied without rounding its last digit properly.
        let is_copy = |value: f64| {
            input.significant > DISTINCTIVE
                && (value.abs() - input.digits).abs() < 10_f64.powi(-input.decimals)
        };
        let earlier = self.calculated(|worked| {
            let value = worked.calculation.value;
            is_copy(value)
                || readings
                    .iter()
                    .any(|reading| reading.significant > 1 && could_be(reading, value))
        });
        let earlier = earlier.map_or(Origin::UNKNOWN, Origin::without_inputs);
        if earlier.mark == Mark::Calculated {
            return earlier;
        }
        self.source_of_input(&readings)
            .map_or(earlier, Origin::sourced)
    }

    /// A spread between two given rates, such as a discount rate less growth, needs no calculator.
    fn is_spread(&self, input: &Figure) -> bool {
        let rates = || {
            self.given
                .iter()
                .filter(|given| given.is_rate())
                .map(Figure::magnitude)
        };
        rates().any(|one| {
            rates()
                .any(|other| one != other && (one - other - input.magnitude()).abs() < NEGLIGIBLE)
        })
    }

    /// A text that has the input, or else the source of the same figure in the answer.
    fn source_of_input(&self, readings: &[Figure]) -> Option<Source> {
        for figure in readings {
            let wanted = Wanted {
                figure,
                label: None,
                stated_scale: None,
                is_bound: false,
            };
            if let Some(source) = search(self.material, &wanted) {
                return Some(source);
            }
        }
        let is_same = |stated: &&Stated| {
            readings
                .iter()
                .any(|reading| could_be(reading, stated.figure.digits))
        };
        self.stated
            .iter()
            .filter(is_same)
            .find_map(|stated| stated.source.clone())
    }

    /// How far the figure that `check` wants had got; `None` unless it wants exactly one.
    pub fn cause(&self, check: &Check) -> Option<Cause> {
        // A penalty's figure is a wrong one, and a pattern or an address holds none.
        if check.is_penalty() || !check.kind.needs_judge() {
            return None;
        }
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
        let wanted = Wanted {
            figure: &target.figure,
            label: Some(&label),
            stated_scale: scale,
            is_bound: false,
        };
        let source = search(self.material, &wanted);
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

/// The figures that `answer` claims, each looked for in the texts.
fn stated_figures(material: &Material, question: &str, answer: &str) -> Vec<Stated> {
    let stated_scale = figures::stated_scale(answer).or(figures::stated_scale(question));
    let mut stated = Vec::new();
    for figure in figures::find(answer) {
        if is_part_of_formula(answer, &figure) {
            continue;
        }
        let table_scale =
            place(answer, &figure).and_then(|place| figures::stated_scale(place.table?.header));
        let wanted = Wanted {
            figure: &figure,
            label: Some(&label(answer, &figure, question)),
            stated_scale: table_scale.or(stated_scale),
            is_bound: table_scale.is_some(),
        };
        let source = search(material, &wanted);
        stated.push(Stated { figure, source });
    }
    stated
}

fn traced(text: &str, figure: &Figure, origin: Origin) -> Traced {
    let start = text[..figure.span.start].chars().count();
    let written = &text[figure.span.clone()];
    Traced {
        text: written.to_owned(),
        start,
        end: start + written.chars().count(),
        significant_digits: figure.significant,
        status: origin.mark,
        source: origin.source,
    }
}

fn power_of_ten_near(ratio: f64) -> Option<f64> {
    let power = ratio.log10();
    ((power - power.round()).abs() < 0.05).then(|| 10_f64.powf(power.round()))
}

fn place<'a>(text: &'a str, figure: &Figure) -> Option<Place<'a>> {
    let digits = figures::numerals(&text[figure.span.clone()]).next()?;
    Place::of(text, figure.span.start + digits.start)
}

/// The words that say what a figure of `text` is. A bare answer takes them from the question.
fn label(text: &str, figure: &Figure, question: &str) -> String {
    let label = place(text, figure).map(|place| match &place.table {
        Some(table) => format!("{} {} {}", table.group, table.row, table.column),
        None => place.label(),
    });
    let label = label.unwrap_or_default();
    if topic_words(&label).is_empty() {
        format!("{label} {question}")
    } else {
        label
    }
}
