//! Gives each figure of an answer its mark, taking the surest accounts first.

use super::answer::claim::Claim;
use super::answer::read;
use super::arithmetic::inputs::{Inputs, NEGLIGIBLE};
use super::arithmetic::operand::Operand;
use super::arithmetic::worked::{self, Worked};
use super::arithmetic::{commentary, derive, equation, near};
use super::evidence::index::Index;
use super::finding::Finding;
use super::language::period::Period;
use super::language::sentence::Tie;
use super::quoting::quote::{Quote, Quoter};
use super::quoting::rows::Rows;
use super::quoting::{cell, neighbours, search};
use super::{Mark, MistakeKind, Traced};
use crate::base::figures::{self, Figure, Unit};

/// How many steps of mental arithmetic may rest on each other.
const MOST_STEPS: usize = 10;

type Known<'c, 'a> = [(&'c Claim, &'c Finding<'a>)];

pub struct Tracer<'t, 'a> {
    index: &'t Index<'a>,
    question: &'t str,
    answer: &'t str,
    /// The question's figures.
    given: Vec<Figure>,
    dates: Period,
    claims: Vec<Claim>,
    rows: Rows,
    quotes: Vec<Option<Quote<'a>>>,
    findings: Vec<Option<Finding<'a>>>,
    pub calculations: Vec<Worked<'a>>,
}

impl<'t, 'a> Tracer<'t, 'a> {
    pub fn new(index: &'t Index<'a>, question: &'t str, answer: &'t str) -> Self {
        let claims = read::claims(answer, question, &index.companies);
        let matches = neighbours::plausible_matches(index, &claims);
        let best = matches.iter().filter_map(|all| search::best(all.iter()));
        let rows = Rows::read(index, &best.map(|it| it.entry.clone()).collect::<Vec<_>>());
        let dates = Period::named_in(&format!("{question}\n{answer}"));
        let quoter = Quoter {
            index,
            claims: &claims,
            matches: &matches,
            dates: &dates,
        };
        let quotes = claims
            .iter()
            .zip(&matches)
            .map(|(claim, all)| quoter.quote(claim, all, &rows));
        let mut tracer = Self {
            index,
            question,
            answer,
            given: figures::find(question),
            quotes: quotes.collect(),
            findings: vec![None; claims.len()],
            calculations: Vec::new(),
            dates,
            claims,
            rows,
        };
        tracer.trace();
        tracer
    }

    fn trace(&mut self) {
        self.settle(|it, at, _| it.at_wrong_scale(at).or_else(|| it.surely_read(at)));
        self.trace_calculations();
        self.settle(|it, at, _| {
            it.calculated(at)
                .filter(|found| found.mark != Mark::Unsupported)
        });
        self.settle(|it, at, _| it.quoted(at, |quote| quote.is_likely));
        self.settle(Self::as_unquoted_operand);
        // A cell that was miscopied may still have been used as its source has it.
        self.settle(|it, at, _| it.miscopied(at).filter(|_| it.is_untraced_cell(at)));
        self.settle_mental_steps();
        if self.settle(|it, at, _| it.quoted(at, |_| true)) {
            self.settle_mental_steps();
        }
        // A calculation may have had one of those steps as an input.
        if !self.calculations.iter().all(Worked::is_sound) {
            self.trace_calculations();
        }
        let has_more = self.settle(|it, at, _| it.calculated(at))
            | self.settle(Self::as_operand)
            | self.settle(|it, at, _| it.miscopied(at));
        if has_more {
            self.settle_mental_steps();
        }
        if self.settle(Self::miscalculated) {
            self.settle_mental_steps();
        }
        if self
            .settle(|it, at, known| commentary::derive(it.answer, &it.claims[at], known, it.index))
        {
            self.settle_mental_steps();
        }
        if self.settle_on_untraced() {
            self.settle_mental_steps();
        }
    }

    /// Finds the formulas whose terms are untraced figures earlier in the same list or paragraph.
    /// Their results stay flagged, but the reader sees which figures the doubt starts from.
    fn settle_on_untraced(&mut self) -> bool {
        let unsupported = Finding::bare(Mark::Unsupported);
        let mut has_found = false;
        for (at, claim) in self.claims.iter().enumerate() {
            let is_term = |other: &usize| {
                self.findings[*other].is_none()
                    && self.claims[*other].position.block == claim.position.block
            };
            let untraced: Vec<usize> = (0..at).filter(is_term).collect();
            if self.findings[at].is_some() || untraced.is_empty() {
                continue;
            }
            let mut known = self.known();
            known.extend(untraced.iter().map(|it| (&self.claims[*it], &unsupported)));
            let mut operands = near::operands(claim, &known, self.index, &self.rows);
            operands.retain(|it| it.stated.is_some());
            let found = equation::check(self.answer, claim, &known, &self.claims)
                .or_else(|| Some(derive::derive(self.answer, claim, &operands)?.0));
            self.findings[at] = found.filter(|it| it.mark.is_flag());
            has_found |= self.findings[at].is_some();
        }
        has_found
    }

    pub fn figures(&self) -> Vec<Traced> {
        let mut figures = Vec::new();
        for (claim, finding) in self.claims.iter().zip(&self.findings) {
            let finding = finding.clone().unwrap_or(Finding::bare(Mark::Unsupported));
            if !(claim.is_doubtful && finding.mark.is_flag()) {
                figures.push(finding.traced(self.answer, &claim.figure));
            }
        }
        figures
    }

    fn known(&self) -> Vec<(&Claim, &Finding<'a>)> {
        let all = self.claims.iter().zip(&self.findings);
        all.filter_map(|(claim, finding)| Some((claim, finding.as_ref()?)))
            .collect()
    }

    /// Tries `account` on each figure that has none yet, and says whether any now has one.
    fn settle(
        &mut self,
        account: impl Fn(&Self, usize, &Known<'_, 'a>) -> Option<Finding<'a>>,
    ) -> bool {
        let known = self.known();
        let open = (0..self.claims.len()).filter(|at| self.findings[*at].is_none());
        let found: Vec<_> = open
            .filter_map(|at| Some((at, account(self, at, &known)?)))
            .collect();
        let has_found = !found.is_empty();
        for (at, finding) in found {
            self.findings[at] = Some(finding);
        }
        has_found
    }

    fn settle_mental_steps(&mut self) {
        for step in 0..MOST_STEPS {
            let spelled_out = self.settle(|it, at, known| {
                equation::check(it.answer, &it.claims[at], known, &it.claims)
            });
            let repeated = self.settle(Self::repeated) | self.settle(Self::as_unquoted_operand);
            if !(self.settle_derivations(step) || spelled_out || repeated) {
                break;
            }
        }
    }

    fn inputs<'k>(&'k self, known: &'k Known<'k, 'a>) -> Inputs<'k, 'a> {
        Inputs {
            index: self.index,
            rows: &self.rows,
            question: self.question,
            given: &self.given,
            dates: &self.dates,
            known,
        }
    }

    fn trace_calculations(&mut self) {
        self.calculations = self.inputs(&self.known()).trace_all();
    }

    fn surely_read(&self, at: usize) -> Option<Finding<'a>> {
        let claim = &self.claims[at];
        let figure = &claim.figure;
        let is_given = |given: &Figure| {
            given.is_rate() == figure.is_rate()
                && given.magnitude() > 0.0
                && (figure.magnitude() / given.magnitude() - 1.0).abs() < NEGLIGIBLE
        };
        if self.given.iter().any(is_given) {
            return Some(Finding::bare(Mark::Given));
        }
        self.quoted(at, |quote| quote.is_certain)
    }

    /// A bare number in a formula has the scale that the answer gives it elsewhere.
    fn at_wrong_scale(&self, at: usize) -> Option<Finding<'a>> {
        let claim = Some(&self.claims[at]).filter(|it| it.is_operand && it.unit().is_none())?;
        let same = (0..self.claims.len())
            .filter(|other| self.claims[*other].figure.digits == claim.figure.digits);
        same.filter_map(|other| self.quoted(other, |it| it.is_certain || it.is_likely))
            .find(|it| it.has_mistake(MistakeKind::Scale))
    }

    fn quoted(&self, at: usize, suffices: impl Fn(&Quote) -> bool) -> Option<Finding<'a>> {
        let quote = self.quotes[at].as_ref().filter(|it| suffices(it))?;
        Some(quote.finding.clone())
    }

    fn is_untraced_cell(&self, at: usize) -> bool {
        let Claim {
            position, figure, ..
        } = &self.claims[at];
        position.column.is_some() && figure.significant >= 3 && self.quotes[at].is_none()
    }

    fn miscopied(&self, at: usize) -> Option<Finding<'a>> {
        cell::intended(&self.claims[at], &self.rows, self.index)
    }

    fn calculated(&self, at: usize) -> Option<Finding<'a>> {
        worked::account_for(&self.claims[at], &self.calculations, self.index)
    }

    /// A figure that the answer gives twice, perhaps once in short, has one account.
    fn repeated(&self, at: usize, known: &Known<'_, 'a>) -> Option<Finding<'a>> {
        let claim = &self.claims[at];
        if self.quotes[at].as_ref().is_some_and(|it| !it.is_sourced()) {
            return None;
        }
        let mut same = known.iter().filter(|(other, finding)| {
            is_repeat(claim, &Operand::stated(other, finding, 0.0), other)
        });
        let (_, finding) = same
            .clone()
            .find(|(_, it)| !it.mark.is_flag())
            .or(same.next())?;
        Some(Finding {
            unrounded: finding.unrounded.and_then(|digits| claim.unrounded(digits)),
            ..(*finding).clone()
        })
    }

    /// Takes the surer derivations first, since their results may give the others better ones.
    fn settle_derivations(&mut self, step: usize) -> bool {
        let known = self.known();
        let mut found = Vec::new();
        for (at, claim) in self.claims.iter().enumerate() {
            if self.findings[at].is_none() {
                let mut operands = near::operands(claim, &known, self.index, &self.rows);
                // The calculator gave this figure from an untraced input. Only the answer's own figures can clear it.
                if claim.figure.significant > 1 && self.calculated(at).is_some() {
                    operands.retain(|it| it.stated.is_some());
                }
                found.extend(derive::derive(self.answer, claim, &operands).map(|it| (at, it)));
            }
        }
        let surest = found.iter().map(|(_, (_, rank))| *rank).reduce(f64::min);
        let Some(surest) = surest else { return false };
        let limit = surest.max(step as f64) + 1.0;
        for (at, (finding, rank)) in found {
            if rank <= limit {
                self.findings[at] = Some(finding);
            }
        }
        true
    }

    /// A bare number in a formula has no label, and is traced as a calculator's input is.
    fn as_operand(&self, at: usize, known: &Known<'_, 'a>) -> Option<Finding<'a>> {
        let figure = &Some(&self.claims[at]).filter(|it| it.is_operand)?.figure;
        let (finding, _) = self.inputs(known).origin(figure, &self.calculations, &[]);
        (!finding.mark.is_flag()).then_some(finding)
    }

    fn as_unquoted_operand(&self, at: usize, known: &Known<'_, 'a>) -> Option<Finding<'a>> {
        self.quotes[at]
            .is_none()
            .then(|| self.as_operand(at, known))?
    }

    fn miscalculated(&self, at: usize, known: &Known<'_, 'a>) -> Option<Finding<'a>> {
        let claim = &self.claims[at];
        derive::correct(
            self.answer,
            claim,
            &near::operands(claim, known, self.index, &self.rows),
        )
    }
}

fn is_repeat(claim: &Claim, operand: &Operand, other: &Claim) -> bool {
    let (ours, theirs) = (&claim.figure, &other.figure);
    let is_same = |digits: f64| claim.may_quote(digits, &[operand.unit]);
    if ours.is_rate() != theirs.is_rate()
        || (ours.unit == Unit::Multiple && theirs.unit == Unit::Money)
        || !(is_same(operand.digits) || is_same(operand.unrounded))
    {
        return false;
    }
    let is_other_cell =
        claim.position.column.is_some() && claim.position.block == other.position.block;
    let is_other_company = claim.company_tie > Tie::Inherited
        && !claim.companies.is_empty()
        && operand
            .company()
            .is_some_and(|it| !claim.companies.contains(&it));
    let is_other_period = claim.year_tie == Tie::Stated
        && other.year_tie == Tie::Stated
        && claim
            .period
            .conflicts_with(&other.period, &Default::default());
    let is_opposite = claim
        .direction
        .zip(other.direction)
        .is_some_and(|(ours, theirs)| ours != theirs);
    let is_other_kind = ours.is_rate() && claim.is_rise_or_fall() && other.is_level();
    let is_named =
        other.label.own.shared(&claim.label.wider) + claim.label.own.shared(&other.label.wider) > 0;
    let digits = ours.significant
        + usize::from(ours.scale.is_some())
        + usize::from(ours.digits == theirs.digits);
    let needed = if is_named { 2 } else { 3 }
        + if is_other_cell || is_other_period {
            2
        } else {
            0
        };
    digits >= needed && !is_opposite && !is_other_kind && !is_other_company
}
