//! What the audit has found out about one figure.

use std::collections::HashSet;
use std::rc::Rc;

use super::answer::claim::Claim;
use super::evidence::index::Entry;
use super::{Mark, Mistake, MistakeKind, Source, Traced};
use crate::base::figures::Figure;

/// An input that rests on more figures than this lists only those at the ends of its chain.
const LARGEST_CHAIN: usize = 24;

#[derive(Clone)]
pub struct Finding<'a> {
    pub mark: Mark,
    pub source: Option<Source>,
    pub mistake: Option<Mistake>,
    /// Where the figure stands in a text, or the one that it should have been.
    pub entry: Option<Rc<Entry<'a>>>,
    /// Where its inputs stand.
    pub inputs: Vec<Rc<Entry<'a>>>,
    /// The digits of the answer's figures that it was worked out from, at any remove.
    pub terms: Vec<f64>,
    /// Its digits before they were rounded.
    pub unrounded: Option<f64>,
}

impl<'a> Finding<'a> {
    pub fn bare(mark: Mark) -> Self {
        Self {
            mark,
            source: None,
            mistake: None,
            entry: None,
            inputs: Vec::new(),
            terms: Vec::new(),
            unrounded: None,
        }
    }

    pub fn at(entry: &Rc<Entry<'a>>) -> Self {
        Self {
            source: Some(entry.source()),
            entry: Some(entry.clone()),
            ..Self::bare(Mark::Sourced)
        }
    }

    pub fn sourced(claim: &Claim, entry: &Rc<Entry<'a>>) -> Self {
        Self {
            unrounded: claim.unrounded(entry.digits()),
            ..Self::at(entry)
        }
    }

    pub fn misquoted(right: &Rc<Entry<'a>>, kind: MistakeKind, says: String) -> Self {
        Self::at(right).with_mistake(Mark::Misquoted, kind, says)
    }

    /// A result that is only as sound as its inputs.
    pub fn derived(expression: String, result: String, inputs: Vec<Traced>) -> Self {
        let is_sound = !inputs.iter().any(|input| input.status.is_flag());
        Self {
            source: Some(Source::Derivation {
                expression,
                result,
                inputs,
            }),
            ..Self::bare(if is_sound {
                Mark::Derived
            } else {
                Mark::Unsupported
            })
        }
    }

    /// Notes that it was worked out from `term`, of which `finding` is the account.
    pub fn rest_on(&mut self, term: &Claim, finding: &Self) {
        self.terms.push(term.figure.digits);
        self.terms.extend(&finding.terms);
        self.terms.sort_by(f64::total_cmp);
        self.terms.dedup();
    }

    pub fn has_mistake(&self, kind: MistakeKind) -> bool {
        self.mistake.as_ref().is_some_and(|it| it.kind == kind)
    }

    pub fn with_mistake(self, mark: Mark, kind: MistakeKind, says: String) -> Self {
        Self {
            mark,
            mistake: Some(Mistake { kind, says }),
            ..self
        }
    }

    /// As `figure` of `text`.
    pub fn traced(&self, text: &str, figure: &Figure) -> Traced {
        let start = text[..figure.span.start].chars().count();
        let written = &text[figure.span.clone()];
        Traced {
            text: written.to_owned(),
            start,
            end: start + written.chars().count(),
            significant_digits: figure.significant,
            status: self.mark,
            source: self.source.clone(),
            mistake: self.mistake.clone(),
        }
    }
}

/// Keeps a long chain from repeating itself at every link.
pub fn as_input(mut traced: Traced) -> Traced {
    if traced.chain().len() <= LARGEST_CHAIN {
        return traced;
    }
    let mut seen = HashSet::new();
    let mut ends = traced.chain();
    ends.retain(|link| link.inputs().is_empty() && seen.insert(link.text.clone()));
    ends.sort_by_key(|link| !link.status.is_flag());
    let ends = ends.into_iter().take(LARGEST_CHAIN).cloned().collect();
    if let Some(Source::Calculation { inputs, .. } | Source::Derivation { inputs, .. }) =
        &mut traced.source
    {
        *inputs = ends;
    }
    traced
}
