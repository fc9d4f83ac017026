//! Works out a reference such as `revenue.growth`, and keeps every figure on the way.

use chrono::NaiveDate;

use super::calendar::{Span, day_in_words};
use super::catalogue::{ITEMS, MEASURES, Measure, name_of, split};
use super::company::Company;
use super::history::{History, Report};
use super::unit::Unit;
use crate::base::text::{fill, pattern};

/// One figure of a worked answer.
#[derive(Clone)]
pub struct Step<'a> {
    pub company: &'a Company,
    /// What it is, and for which period.
    pub label: String,
    pub unit: Unit,
    pub value: f64,
    /// Arithmetic over facts' names, or one fact's name.
    pub formula: String,
    pub origin: Origin<'a>,
    pub is_optional: bool,
}

#[derive(Clone)]
pub enum Origin<'a> {
    Filed {
        /// Never empty, and all of one value.
        reports: &'a [Report],
        /// `None` where the question is about the revision itself.
        history: Option<&'a History>,
    },
    Worked {
        /// With the figures as they are written.
        arithmetic: String,
        /// What that arithmetic gives.
        from_rounded: f64,
    },
}

impl<'a> Step<'a> {
    pub fn write(&self) -> String {
        self.unit.write(self.value, &self.company.currency)
    }

    /// None for a figure that was worked out.
    pub fn reports(&self) -> &'a [Report] {
        match self.origin {
            Origin::Filed { reports, .. } => reports,
            Origin::Worked { .. } => &[],
        }
    }

    /// Applies `formula`, whose references stand for `operands` in order.
    fn worked(label: String, unit: Unit, formula: &str, operands: &[Self]) -> Option<Self> {
        let with = |write: &dyn Fn(&Self) -> String| {
            let mut operands = operands.iter().map(write);
            let next = |_: &regex::Captures| operands.next().unwrap_or_default();
            references().replace_all(formula, next).into_owned()
        };
        let evaluate = |value: &dyn Fn(&Self) -> f64| {
            let result = meval::eval_str(with(&|step| format!("({})", value(step))));
            result.ok().filter(|result| result.is_finite())
        };
        let arithmetic = with(&|step| bracketed(step.write(), step.value < 0.0));
        Some(Self {
            company: operands.first()?.company,
            label,
            unit,
            value: evaluate(&|step| step.value)?,
            formula: with(&|step| bracketed(step.formula.clone(), step.reports().is_empty())),
            origin: Origin::Worked {
                arithmetic: arithmetic.replace('*', "×"),
                from_rounded: evaluate(&|step| step.unit.rounded(step.value))?,
            },
            is_optional: false,
        })
    }
}

fn references() -> &'static regex::Regex {
    pattern!(r"[a-z][a-z0-9_.]*")
}

fn bracketed(text: String, is_needed: bool) -> String {
    if is_needed { format!("({text})") } else { text }
}

/// The figures that one question needs, each after those that it rests on.
#[derive(Default)]
pub struct Working<'a> {
    pub steps: Vec<Step<'a>>,
    pub definitions: Vec<&'static str>,
    /// There are several companies, so labels and names say whose a figure is.
    pub has_peers: bool,
}

impl<'a> Working<'a> {
    /// `None` wherever a fact is missing or in doubt, or a measure would mean nothing.
    pub fn resolve(
        &mut self,
        company: &'a Company,
        reference: &str,
        span: Span,
    ) -> Option<Step<'a>> {
        let (subject, last) = split(reference);
        let step = if let Some(measure) = MEASURES.get(last) {
            self.measure(company, measure, reference, span)?
        } else if subject.is_empty() {
            self.fact(company, last, "", span)?
        } else if matches!(last, "first" | "revised") {
            self.fact(company, subject, last, span)?
        } else {
            return self.resolve(company, subject, company.calendar.shift(span, last)?);
        };
        if self.steps.iter().all(|known| known.formula != step.formula) {
            self.steps.push(step.clone());
        }
        Some(step)
    }

    fn fact(
        &mut self,
        company: &'a Company,
        key: &str,
        version: &str,
        span: Span,
    ) -> Option<Step<'a>> {
        let item = ITEMS.get(key)?;
        let history = &company.histories[key];
        let (reports, remark) = match version {
            "first" => (history.revised(span)?[0], " as first reported"),
            "revised" => (history.revised(span)?[1], " as revised"),
            _ => (history.agreed(span)?, ""),
        };
        self.define(&item.definition);
        let (when, months) = if item.balance {
            ("at {{end}}", String::new())
        } else {
            ("for {{period}}", format!("{}m", span.quarters * 3))
        };
        let end = span.end.format("%Y%m%d").to_string();
        let owner = self.has_peers.then(|| format!("cik{}", company.cik));
        let mut name = vec![key, &months, &end, version, owner.as_deref().unwrap_or("")];
        name.retain(|part| !part.is_empty());
        Some(Step {
            company,
            label: self.label(company, &format!("{}{remark}", item.name), when, span),
            unit: item.unit,
            value: reports[0].fact.value,
            formula: name.join("_"),
            origin: Origin::Filed {
                reports,
                history: version.is_empty().then_some(history),
            },
            is_optional: false,
        })
    }

    fn measure(
        &mut self,
        company: &'a Company,
        measure: &'static Measure,
        reference: &str,
        span: Span,
    ) -> Option<Step<'a>> {
        let about = |text: &str| text.replace("subject", split(reference).0);
        self.define(&measure.definition);
        let steps_before = self.steps.len();
        let formula = about(&measure.formula);
        let mut operands = Vec::new();
        for operand in references().find_iter(&formula) {
            operands.push(self.resolve(company, operand.as_str(), span)?);
        }
        let aside = |reference: &str| Working::default().resolve(company, &about(reference), span);
        let is_positive = |reference: &String| aside(reference).is_some_and(|it| it.value > 0.0);
        if !measure.positive.iter().all(is_positive) {
            return None;
        }
        let when = measure.when.as_deref().unwrap_or("for {{period}}");
        let label = self.label(company, &name_of(reference), when, span);
        let mut step = Step::worked(label, measure.unit, &formula, &operands)?;
        step.is_optional = measure.optional;

        if let Some(reported) = &measure.reported
            && let Some(theirs) = aside(reported)
        {
            if (theirs.value - step.value).abs() > step.unit.step_tolerance(step.value) / 2.0 {
                return None;
            }
            if measure.shortcut {
                self.steps.truncate(steps_before);
                return self.resolve(company, &about(reported), span);
            }
        }
        Some(step)
    }

    /// How far the first of `ranked` is ahead of the last.
    pub fn gap(name: &str, ranked: &[Step<'a>]) -> Option<Step<'a>> {
        let ends = [ranked.first()?.clone(), ranked.last()?.clone()];
        let label = format!("gap in {name} from top to bottom");
        Step::worked(label, Unit::Points, "top - bottom", &ends)
    }

    fn define(&mut self, definition: &'static Option<String>) {
        if let Some(definition) = definition.as_deref()
            && !self.definitions.contains(&definition)
        {
            self.definitions.push(definition);
        }
    }

    fn label(&self, company: &Company, name: &str, when: &str, span: Span) -> String {
        let mut label = name.to_owned();
        if self.has_peers {
            label = format!("{}'s {label}", company.name);
        }
        if when.is_empty() {
            return label;
        }
        let when = fill(when, |placeholder| match placeholder {
            "end" => Some(day_in_words(span.end).into()),
            _ => Some(span.words("year").into()),
        });
        // An answer may date a quarter by its fiscal year, which a judge could take for another period.
        match company.calendar.later_year_end(span.end) {
            Some(year) => format!("{label} {when} (in the year that ends in {year})"),
            None => format!("{label} {when}"),
        }
    }

    /// Whether two figures of one item lie on either side of a restatement or a split.
    pub fn mixes_bases(&self) -> bool {
        let figures = || {
            self.steps.iter().filter_map(|step| match step.origin {
                Origin::Filed { reports, history } => Some((history?, reports)),
                Origin::Worked { .. } => None,
            })
        };
        figures().any(|(history, earlier)| {
            figures().any(|(other, later)| {
                std::ptr::eq(history, other) && history.is_revised_between(earlier, later)
            })
        })
    }

    /// The day by which every figure had been filed.
    pub fn first_answerable(&self) -> Option<NaiveDate> {
        let firsts = self.steps.iter().filter_map(|step| step.reports().first());
        firsts.map(|report| report.fact.filed).max()
    }
}
