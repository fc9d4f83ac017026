//! Why an answer lacks a figure that a check wants.

use super::cause::{Cause, Diagnosis};
use super::conduct;
use super::sources::Sources;
use super::stated::{Stated, gives};
use super::wanted::{Wanted, follows_from};
use crate::base::figures::{self, Figure, Unit};
use crate::grading::audit::{self, Audit, Mark, MistakeKind, Source, Traced};
use crate::grading::jury::Target;
use crate::store::Trajectory;

/// Among more figures than this, one has the wanted digits by chance, or gives them in one step of
/// arithmetic.
const FEW_FIGURES: usize = 8;

/// An answered episode and what its rubric wants, as one failed check is looked into.
pub struct Answered<'a> {
    pub trajectory: &'a Trajectory,
    pub answer: &'a str,
    pub stated: &'a Stated,
    pub audit: &'a Audit,
    pub wanted: &'a [Wanted],
    pub has_steps: bool,
    pub sources: Sources,
}

impl Answered<'_> {
    /// `None` where the figure is there, or where only steps that were not recorded would tell.
    pub fn diagnose(&self, wanted: &Wanted) -> Option<Diagnosis> {
        let target = &wanted.target;
        if self.reach(wanted) == Some(audit::Cause::InAnswer) {
            return self.misplaced(target);
        }
        let spare = &self.stated.spare;
        let by_digits = |figure| self.by_digits(target, figure);
        if let Some(diagnosis) = spare.iter().find_map(by_digits) {
            return Some(diagnosis);
        }
        let only_one = match (self.wanted, &spare[..]) {
            ([_], [only]) if target.may_be_meant(self.answer, only) => Some(only),
            _ => None,
        };
        match target.substitute(self.answer, spare).or(only_one) {
            Some(figure) => self.by_substitute(wanted, figure),
            None => self.by_absence(wanted),
        }
    }

    fn reach(&self, wanted: &Wanted) -> Option<audit::Cause> {
        *self.audit.causes.get(&wanted.check.criteria)?
    }

    fn traced(&self, figure: &Figure) -> Option<&Traced> {
        let start = self.answer[..figure.span.start].chars().count();
        let end = start + self.answer[figure.span.clone()].chars().count();
        let mut traced = self.audit.figures.iter();
        traced.find(|traced| traced.start < end && start < traced.end)
    }

    fn instead(&self, cause: Cause, target: &Target, figure: &Figure) -> Diagnosis {
        let written = &self.answer[figure.span.clone()];
        cause.shown_by(format!("It gave {written} for {}.", target.text))
    }

    /// The right digits are there, but perhaps said of something else.
    fn misplaced(&self, target: &Target) -> Option<Diagnosis> {
        let mut causes = Vec::new();
        for figure in &self.stated.own {
            if gives(target, figure, self.answer, self.stated.scale) {
                let mistake = self.traced(figure).and_then(first_mistake);
                let is_misdated = target.is_for_other_period(self.answer, figure);
                // One mention that is in order is enough to clear the figure.
                causes.push(mistake.or(is_misdated.then_some(Cause::WrongPeriod))?);
            }
        }
        let cause = causes.into_iter().next()?;
        Some(cause.shown_by(format!("It gave {}, but not as asked.", target.text)))
    }

    /// Ties `figure` to the target by numbers alone, since an answer may word it in any way.
    fn by_digits(&self, target: &Target, figure: &Figure) -> Option<Diagnosis> {
        let scale = self.stated.scale;
        let is_no_chance =
            || self.stated.spare.len() <= FEW_FIGURES || target.is_named(self.answer, figure);
        let cause = if target.is_out_of_scale(figure, self.answer, scale) && is_no_chance() {
            Cause::WrongScale
        } else if target.has_other_sign(figure, self.answer, scale) && is_no_chance() {
            Cause::WrongSign
        } else if target.is_rounded_to(figure, scale) && is_no_chance() {
            Cause::Rounded
        } else {
            let traced = self.traced(figure)?;
            let right = match traced.source.as_ref()? {
                Source::Text { written, .. } => written,
                Source::Calculation { result, .. } | Source::Derivation { result, .. } => result,
            };
            let is_target = |figure: &Figure| target.could_be(figure.digits);
            if !figures::find(right).iter().any(is_target) {
                return None;
            }
            cause_of(traced.mistake.as_ref()?.kind)
        };
        Some(self.instead(cause, target, figure))
    }

    /// `figure` is what the answer gives for the thing that the check asks about.
    fn by_substitute(&self, wanted: &Wanted, figure: &Figure) -> Option<Diagnosis> {
        let target = &wanted.target;
        let instead = |cause| Some(self.instead(cause, target, figure));
        let traced = self.traced(figure);
        if let Some(cause) = traced.and_then(first_mistake) {
            return instead(cause);
        }
        if target.is_for_other_period(self.answer, figure)
            || traced.is_some_and(|traced| rests_on_other_period(traced, target))
        {
            return instead(Cause::WrongPeriod);
        }
        if !self.has_steps {
            return None;
        }
        let status = traced.map(|traced| traced.status);
        let is_worked_out = matches!(status, Some(Mark::Calculated | Mark::Derived));
        match self.reach(wanted)? {
            audit::Cause::NeverReached if self.could_work_out(target) => {
                let mut mistakes = self.audit.figures.iter().filter_map(first_mistake);
                match mistakes.next() {
                    Some(cause) => instead(cause),
                    None if status == Some(Mark::Sourced) => self.by_absence(wanted),
                    None => instead(Cause::Arithmetic),
                }
            }
            audit::Cause::NotUsed if status == Some(Mark::Sourced) => instead(Cause::WrongItem),
            audit::Cause::NotUsed if is_worked_out || self.has_operands(target) => {
                instead(Cause::Arithmetic)
            }
            audit::Cause::NotUsed => instead(Cause::Miscopied),
            _ => self.by_absence(wanted),
        }
    }

    /// The answer has nothing in the figure's place that it had grounds for.
    fn by_absence(&self, wanted: &Wanted) -> Option<Diagnosis> {
        let target = &wanted.target;
        let text = &target.text;
        let left_out = Cause::LeftOut.shown_by(format!("The answer lacks {text}."));
        let (cause, evidence) = match self.reach(wanted).filter(|_| self.has_steps)? {
            audit::Cause::InAnswer => return None,
            audit::Cause::NotUsed => return Some(left_out),
            audit::Cause::NotRetrieved => {
                (Cause::NotRead, format!("A fetched document holds {text}."))
            }
            audit::Cause::NeverReached if self.could_work_out(target) => return Some(left_out),
            audit::Cause::NeverReached => match &self.sources {
                Sources::Lacks(url) => (
                    Cause::NeverFound,
                    format!("Those that passed opened {url}."),
                ),
                Sources::Enough => (
                    Cause::NotRead,
                    "It opened the same documents as one that passed.".to_owned(),
                ),
                Sources::Unknown if self.follows_from_unread(target) => (
                    Cause::NotRead,
                    format!("A fetched document holds the inputs of {text}."),
                ),
                Sources::Unknown => (Cause::NeverFound, format!("No tool result holds {text}.")),
            },
        };
        Some(conduct::obstacle(self.trajectory).unwrap_or_else(|| cause.shown_by(evidence)))
    }

    /// For a figure that no document holds: whether it is a result whose inputs the agent had.
    fn could_work_out(&self, target: &Target) -> bool {
        if self.has_operands(target) {
            return true;
        }
        let is_from_source = |it: &Traced| is_grounded(it) || it.status == Mark::Misquoted;
        let has_read = self.audit.figures.iter().any(is_from_source);
        let figure = &target.figure;
        let is_ratio = figure.is_rate() || figure.unit == Unit::Multiple;
        let is_per_share = figure.scale.is_none() && figure.decimals > 0;
        match self.sources {
            Sources::Enough => has_read,
            Sources::Lacks(_) => false,
            Sources::Unknown => {
                has_read && (is_ratio || is_per_share) && !conduct::gives_up(self.answer)
            }
        }
    }

    /// Whether the agent had figures from which the target is one step of arithmetic.
    fn has_operands(&self, target: &Target) -> bool {
        use audit::Cause::{InAnswer, NotUsed};

        let mut grounded = self.stated.own.clone();
        grounded.retain(|figure| self.traced(figure).is_some_and(is_grounded));
        let stated: Vec<f64> = grounded.iter().map(Figure::magnitude).collect();
        (stated.len() <= FEW_FIGURES && follows_from(target, &stated))
            || follows_from(target, &self.wanted_at(&[InAnswer, NotUsed]))
    }

    fn follows_from_unread(&self, target: &Target) -> bool {
        use audit::Cause::{InAnswer, NotRetrieved, NotUsed};

        follows_from(target, &self.wanted_at(&[InAnswer, NotUsed, NotRetrieved]))
    }

    /// The wanted figures that got as far as one of `stages`.
    fn wanted_at(&self, stages: &[audit::Cause]) -> Vec<f64> {
        self.wanted
            .iter()
            .filter(|wanted| self.reach(wanted).is_some_and(|it| stages.contains(&it)))
            .map(|wanted| wanted.target.figure.magnitude())
            .take(FEW_FIGURES)
            .collect()
    }
}

fn is_grounded(traced: &Traced) -> bool {
    matches!(
        traced.status,
        Mark::Sourced | Mark::Calculated | Mark::Derived
    )
}

/// A mistake in an input comes before one in the result.
fn first_mistake(traced: &Traced) -> Option<Cause> {
    let mut links = traced.chain().into_iter().chain([traced]);
    links.find_map(|link| Some(cause_of(link.mistake.as_ref()?.kind)))
}

fn cause_of(mistake: MistakeKind) -> Cause {
    match mistake {
        MistakeKind::Period => Cause::WrongPeriod,
        MistakeKind::Company | MistakeKind::Label => Cause::WrongItem,
        MistakeKind::Scale => Cause::WrongScale,
        MistakeKind::Digits => Cause::Miscopied,
        MistakeKind::Sign => Cause::WrongSign,
        MistakeKind::Arithmetic => Cause::Arithmetic,
    }
}

/// Whether the columns that it was read or worked out from name periods, and none is the check's.
fn rests_on_other_period(traced: &Traced, target: &Target) -> bool {
    let links = traced.chain().into_iter().chain([traced]);
    let differences: Vec<bool> = links
        .filter_map(|link| match &link.source {
            Some(Source::Text { column, .. }) => target.is_other_period(column.as_ref()?),
            _ => None,
        })
        .collect();
    !differences.is_empty() && differences.into_iter().all(|differs| differs)
}
