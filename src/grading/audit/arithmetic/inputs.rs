//! Traces the numbers that an agent put into the calculator.

use std::collections::HashSet;
use std::rc::Rc;

use super::operand::Operand;
use super::subtotal;
use super::worked::Worked;
use crate::base::figures::{self, Figure};
use crate::grading::audit::Mark;
use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::evidence::index::{Entry, Index, SCALES, could_be};
use crate::grading::audit::evidence::material::Calculation;
use crate::grading::audit::finding::{Finding, as_input};
use crate::grading::audit::language::operators::{
    input_at, is_constant, is_day_count, readings_of,
};
use crate::grading::audit::language::period::Period;
use crate::grading::audit::quoting::rows::Rows;
use crate::grading::audit::quoting::search::DISTINCTIVE;

/// Two numbers closer than this differ only by floating-point error.
pub const NEGLIGIBLE: f64 = 1e-12;

pub struct Inputs<'t, 'a> {
    pub index: &'t Index<'a>,
    pub rows: &'t Rows,
    pub question: &'t str,
    pub given: &'t [Figure],
    /// The dates in the question and the answer.
    pub dates: &'t Period,
    /// The answer's figures that are traced so far.
    pub known: &'t [(&'t Claim, &'t Finding<'a>)],
}

impl<'a> Inputs<'_, 'a> {
    pub fn trace_all(&self) -> Vec<Worked<'a>> {
        let mut worked = Vec::new();
        for calculation in &self.index.material.calculations {
            worked.push(self.trace(calculation, &worked));
        }
        worked
    }

    fn trace(&self, calculation: &'a Calculation, earlier: &[Worked<'a>]) -> Worked<'a> {
        let expression = &calculation.expression;
        let numbers: Vec<Figure> = figures::numerals(expression)
            .filter_map(|span| input_at(expression, span))
            .collect();
        let places: Vec<_> = numbers.iter().map(|it| self.places(it)).collect();
        let mut worked = Worked {
            calculation,
            inputs: Vec::new(),
            entries: Vec::new(),
            units: Vec::new(),
        };
        for number in &numbers {
            let (finding, amounts) = self.origin(number, earlier, &places);
            if finding.mark.is_flag()
                && finding.source.is_none()
                && is_day_count(number, self.dates)
            {
                continue;
            }
            worked.units.extend(
                amounts
                    .iter()
                    .filter_map(|it| power_of_ten_near(it / number.digits)),
            );
            worked
                .inputs
                .push(as_input(finding.traced(expression, number)));
            worked.entries.extend(finding.entry);
        }
        if worked.inputs.is_empty() {
            // Its small whole numbers were taken for constants, but may be amounts that the answer
            // has sourced.
            let known = self
                .known
                .iter()
                .map(|(claim, _)| &claim.figure)
                .chain(self.given);
            let small = known.filter(|figure| is_constant(figure.digits));
            worked.units.extend(small.filter_map(|figure| figure.scale));
            worked.units.push(1.0);
        }
        worked.units.sort_by(f64::total_cmp);
        worked.units.dedup();
        worked
    }

    /// Where an input came from, and what it may amount to. `others` are the places of all the
    /// calculation's inputs.
    pub fn origin(
        &self,
        input: &Figure,
        earlier: &[Worked<'a>],
        others: &[Vec<Rc<Entry<'a>>>],
    ) -> (Finding<'a>, Vec<f64>) {
        let readings = readings_of(input);
        let could_read = |digits: f64| readings.iter().any(|reading| could_be(reading, digits));
        if self.is_spread(input) || self.given.iter().any(|given| could_read(given.digits)) {
            return (Finding::bare(Mark::Given), self.given_amounts());
        }
        let result = earlier
            .iter()
            .filter(|it| it.is_input(&readings))
            .max_by_key(|it| it.is_sound());
        let place = self.best_place(input, others);
        let is_copied = place
            .as_ref()
            .is_some_and(|it| it.is_shown && it.digits() == input.digits)
            && result.is_none_or(|it| {
                (it.calculation.value.abs() / input.digits - 1.0).abs() > NEGLIGIBLE
            });
        if let Some(result) = result.filter(|it| it.is_sound() && !is_copied) {
            return (result.finding(), result.amounts());
        }
        if let Some(entry) = place {
            let scales = entry
                .scales
                .iter()
                .filter(|_| !entry.place.figure.is_rate());
            return (
                Finding::at(&entry),
                scales.map(|scale| entry.digits() * scale).collect(),
            );
        }
        let stated = self
            .known
            .iter()
            .filter(|(_, finding)| !finding.mark.is_flag());
        let mut stated = stated.map(|(claim, finding)| Operand::stated(claim, finding, 0.0));
        if let Some(same) = stated.find(|it| could_read(it.digits) || could_read(it.unrounded))
            && let Some((_, finding)) = same.stated
        {
            return (
                finding.clone(),
                Vec::from_iter((!same.is_rate).then_some(same.unrounded * same.unit)),
            );
        }
        let cited = self
            .known
            .iter()
            .flat_map(|(_, finding)| finding.entry.iter().chain(&finding.inputs).cloned());
        let mut seen = HashSet::new();
        let near: Vec<_> = others
            .iter()
            .filter_map(|it| it.first().cloned())
            .chain(cited)
            .filter(|it| seen.insert(Rc::as_ptr(it)))
            .collect();
        let unsound = result.map_or(Finding::bare(Mark::Unsupported), Worked::finding);
        subtotal::find(input, &near, self.index, self.rows).unwrap_or((unsound, Vec::new()))
    }

    fn given_amounts(&self) -> Vec<f64> {
        let asked_scale = figures::stated_scale(self.question);
        let amounts = self.given.iter().filter(|given| !given.is_rate());
        amounts
            .flat_map(|it| {
                [
                    it.magnitude(),
                    it.digits * asked_scale.unwrap_or(it.factor()),
                ]
            })
            .collect()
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

    /// The entries that an input may have been copied from, those that were shown first.
    fn places(&self, input: &Figure) -> Vec<Rc<Entry<'a>>> {
        let mut places = Vec::new();
        for reading in readings_of(input) {
            let is_short = reading.significant < DISTINCTIVE;
            let mut found = self
                .index
                .within(reading.rounding_bounds(), &SCALES, is_short);
            found.retain(|entry| is_copy_of(&reading, entry));
            places.extend(found);
        }
        places.sort_by_key(|entry| !entry.is_shown);
        places
    }

    /// An input has no label, so it is placed where the answer cites it, or beside the other inputs.
    fn best_place(&self, input: &Figure, others: &[Vec<Rc<Entry<'a>>>]) -> Option<Rc<Entry<'a>>> {
        let rank = |entry: &Rc<Entry>| {
            let beside = |is_beside: fn(&Entry, &Entry) -> bool| {
                let has_neighbour = |places: &&Vec<Rc<Entry>>| {
                    places
                        .iter()
                        .any(|it| it.digits() != entry.digits() && is_beside(it, entry))
                };
                others.iter().filter(has_neighbour).count()
            };
            let mut cited = self
                .known
                .iter()
                .filter_map(|(_, finding)| finding.entry.as_ref());
            (
                entry.digits() == input.digits,
                cited.any(|it| it.is(entry)),
                entry.is_shown,
                beside(|a, b| a.text_index == b.text_index),
                beside(|a, b| a.shares_table_with(b)),
                entry.place.table.is_some(),
            )
        };
        self.places(input).into_iter().rev().max_by_key(rank)
    }
}

/// Whether an input may be `entry`, as written or at another scale, and not by chance.
fn is_copy_of(input: &Figure, entry: &Entry) -> bool {
    let digits = entry.digits();
    let is_at = |scale: &f64| input.is_rounding_of(digits * scale);
    let is_same = input.is_rounding_of(digits)
        || (entry.place.may_be_rate() && is_at(&0.01))
        || (!entry.place.figure.is_rate() && [1e-6, 1e-3, 1e3, 1e6, 1e9].iter().any(is_at));
    let is_exact = SCALES
        .iter()
        .any(|scale| (digits * scale - input.digits).abs() <= input.digits * NEGLIGIBLE);
    // Rounding widens the target, so that four digits are no longer enough.
    let is_distinctive =
        input.significant >= DISTINCTIVE + usize::from(!is_exact && !entry.is_shown);
    is_same && !entry.place.is_reference() && (is_distinctive || (entry.is_shown && is_exact))
}

fn power_of_ten_near(ratio: f64) -> Option<f64> {
    let power = ratio.log10();
    ((power - power.round()).abs() < 0.05).then(|| 10_f64.powf(power.round()))
}
