//! Decides whether a claim quotes a text, and whether it quotes it rightly.

use std::rc::Rc;

use super::cell::{other_clause, other_row};
use super::rows::Rows;
use super::search::{self, DISTINCTIVE, LabelFit, Match};
use crate::base::figures::Sign;
use crate::base::text::pattern;
use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::evidence::index::{Entry, Index};
use crate::grading::audit::finding::Finding;
use crate::grading::audit::language::period::Period;
use crate::grading::audit::language::sentence::Tie;
use crate::grading::audit::language::wording::{
    Direction, phrase, speaks_of_change, speaks_of_effect,
};
use crate::grading::audit::{Mark, MistakeKind};

/// What the texts say of a claim.
#[derive(Clone)]
pub struct Quote<'a> {
    pub finding: Finding<'a>,
    /// It was surely read, so that no calculation is a better account of it.
    pub is_certain: bool,
    /// Only a calculation is a better account of it.
    pub is_likely: bool,
}

impl Quote<'_> {
    pub fn is_sourced(&self) -> bool {
        self.finding.mark == Mark::Sourced
    }
}

pub struct Quoter<'q, 'a> {
    pub index: &'q Index<'a>,
    pub claims: &'q [Claim],
    /// Those of each claim.
    pub matches: &'q [Vec<Match<'a>>],
    /// The periods that the question and the answer name.
    pub dates: &'q Period,
}

impl<'a> Quoter<'_, 'a> {
    pub fn quote(&self, claim: &Claim, matches: &[Match<'a>], rows: &Rows) -> Option<Quote<'a>> {
        let mut right = Vec::new();
        let mut wrong = Vec::new();
        for found in matches {
            match self.mistake(claim, found) {
                Some(finding) => wrong.push((found, finding)),
                None if self.is_citable(claim, found) => right.push(found),
                None => {}
            }
        }
        wrong.retain(|(found, _)| is_telling(claim, found));
        let worst = wrong
            .into_iter()
            .rev()
            .max_by(|a, b| a.0.score().total_cmp(&b.0.score()));
        let best = search::best(right.iter().copied());
        if let Some((found, finding)) = worst
            && !right.iter().any(|it| outweighs(it, found))
        {
            let is_certain = self.was_read(claim, found) && claim.figure.significant >= 3;
            let is_named_amount =
                found.label == LabelFit::Close && claim.is_level() && !claim.figure.is_rate();
            let is_rescaled =
                !found.is_at_scale && found.label > LabelFit::None && claim.figure.significant >= 3;
            let is_likely = found.entry.is_shown
                && (is_named_amount || (found.is_exact && (found.shares_line || is_rescaled)));
            return Some(Quote {
                finding,
                is_certain,
                is_likely,
            });
        }
        let best = best?;
        let finding = other_row(claim, best, &right, rows, self.index)
            .or_else(|| other_clause(claim, best, &right, self.index))
            .or_else(|| self.earlier_column(claim, best, &right))
            .or_else(|| self.other_series(claim, best, &right));
        // A short figure may be in another row by chance, and have been worked out.
        let may_be_chance = finding
            .as_ref()
            .is_some_and(|it| it.has_mistake(MistakeKind::Label))
            && claim.figure.significant < DISTINCTIVE
            && !best.is_exact;
        // A short change may equal some cell by chance, and have been worked out.
        let is_copied = best.is_copied_amount(claim)
            && (best.entry.place.table.is_none()
                || claim.figure.significant > 2
                || claim.is_level());
        Some(Quote {
            finding: finding.unwrap_or_else(|| Finding::sourced(claim, &best.entry)),
            is_certain: self.was_read(claim, best) && !may_be_chance,
            is_likely: (best.is_likely(claim) || is_copied) && !may_be_chance,
        })
    }

    fn was_read(&self, claim: &Claim, found: &Match) -> bool {
        let calculations = &self.index.material.calculations;
        let is_coincidence = found.label == LabelFit::None
            && !found.shares_line
            && calculations.iter().any(|it| claim.rounds(it.value));
        found.is_certain(claim)
            && !is_coincidence
            && (found.entry.is_shown || !self.index.knows_all_shown())
    }

    /// A short figure of another company or period is more likely chance than a source.
    fn is_citable(&self, claim: &Claim, found: &Match) -> bool {
        let is_distinctive = claim.figure.significant >= DISTINCTIVE;
        let is_named = found.entry.is_shown
            && (found.label == LabelFit::Close
                || found.shares_line
                || found.is_copied_amount(claim));
        let is_other_company = found.company == Some(false)
            && (claim.company_tie == Tie::Stated
                || !is_named
                || claim.figure.significant < 3 && !found.is_exact);
        let is_other_period = found.is_other_period()
            && (!is_named
                || (found.period_tie(claim) == Some(Tie::Stated)
                    && found.entry.meaning().is_dated
                    && found.entry.place.table.is_some()));
        is_distinctive || !(is_other_company || is_other_period)
    }

    fn mistake(&self, claim: &Claim, found: &Match<'a>) -> Option<Finding<'a>> {
        let entry = &found.entry;
        let written = entry.written();
        if !found.is_at_scale {
            let says = format!("the source has {}", entry.written_with_scale());
            return Some(Finding::misquoted(entry, MistakeKind::Scale, says));
        }
        if found.company == Some(false) && self.is_surely_other_company(claim, entry) {
            let says = format!("{written} is in another company's document");
            return Some(Finding::misquoted(entry, MistakeKind::Company, says));
        }
        if let Some(finding) = self.other_period(claim, found) {
            return Some(finding);
        }
        let says = other_sign(claim, entry).or_else(|| self.other_sign_in_row(claim, entry))?;
        Some(Finding::misquoted(entry, MistakeKind::Sign, says))
    }

    /// A row that copies one of its source's negative figures as such cannot turn a positive one round.
    fn other_sign_in_row(&self, claim: &Claim, entry: &Entry) -> Option<String> {
        let is_negative_cell =
            |it: &Claim| it.position.column.is_some() && it.sign() < 0.0 && !it.is_change;
        if !is_negative_cell(claim) || entry.is_negative() {
            return None;
        }
        let cells = self.index.siblings(entry);
        let keeps_sign = |other: &Claim| {
            other.position.line == claim.position.line
                && is_negative_cell(other)
                && cells
                    .iter()
                    .any(|it| it.is_negative() && other.may_quote(it.digits(), &it.scales))
        };
        self.claims
            .iter()
            .any(keeps_sign)
            .then(|| format!("the source has a positive figure, {}", entry.written()))
    }

    fn is_surely_other_company(&self, claim: &Claim, entry: &Entry) -> bool {
        let companies = &self.index.companies;
        let texts = self.index.material.texts.iter().enumerate();
        let named: Vec<&str> = texts
            .filter(|(index, _)| {
                companies.is_among(companies.of_text(*index), &claim.companies) == Some(true)
            })
            .map(|(_, text)| &*text.text)
            .collect();
        let passage = entry.place.passage();
        // A brand, such as AWS, names its owner too.
        let is_brand = |word: regex::Match| {
            passage.contains(word.as_str())
                && !named.iter().any(|text| text.contains(word.as_str()))
        };
        let mut names = pattern!(r"[A-Z][A-Za-z]+").find_iter(&claim.label.text);
        claim.company_tie > Tie::Inherited
            && !companies
                .named_in(&passage)
                .iter()
                .any(|it| claim.companies.contains(it))
            && !(claim.company_tie < Tie::Stated && names.any(is_brand))
    }

    fn other_period(&self, claim: &Claim, found: &Match<'a>) -> Option<Finding<'a>> {
        let entry = &found.entry;
        if entry.place.table.is_none()
            && found.length == Some(false)
            && claim.length_tie > Tie::Inherited
            && !claim.is_comparative
        {
            let says = format!(
                "{} is for {} months",
                entry.written(),
                entry.meaning().period.months[0]
            );
            return Some(Finding::misquoted(entry, MistakeKind::Period, says));
        }
        let tie = found
            .period_tie(claim)
            .filter(|_| entry.meaning().is_dated)?;
        let Some(right) = cell_for_period(self.index, claim, entry) else {
            let is_other_length = found.length == Some(false)
                && claim.length_tie > Tie::Inherited
                && claim.figure.significant >= DISTINCTIVE
                && !claim.is_comparative;
            let is_dated_cell = tie == Tie::Stated && claim.position.column.is_some();
            let is_plain = (is_dated_cell || is_other_length) && entry.place.table.is_some();
            let period = match entry.meaning().period.months[..] {
                [months] if is_other_length => format!("{months} months"),
                _ => period_of(entry).to_owned(),
            };
            let says = format!("{} is for {period}", entry.written());
            return is_plain.then(|| Finding::misquoted(entry, MistakeKind::Period, says));
        };
        // Where the answer also gives the period's own figure, this one is there for comparison.
        let gives_right = |other: &Claim| {
            let is_near = tie == Tie::Inherited || other.position.block == claim.position.block;
            let is_alike = other.figure.is_rate() == right.place.is_rate();
            // As in "rose from $4 to $5", whichever year the sentence names.
            let is_start = other.position.sentence == claim.position.sentence
                && entry.meaning().period.is_after(&right.meaning().period) == Some(true)
                && tie == Tie::Sentence;
            is_near
                && is_alike
                && (!other.is_comparative || is_start)
                && (other.rounds(right.digits()) || other.may_quote(right.digits(), &right.scales))
        };
        if tie < Tie::Stated && self.claims.iter().any(gives_right) {
            return None;
        }
        Some(Finding::misquoted(
            &right,
            MistakeKind::Period,
            wrong_column(entry, &right),
        ))
    }
}

/// Whether a match with a mistake shows a misquotation, and not just the same digits.
fn is_telling(claim: &Claim, found: &Match) -> bool {
    let faults = [
        !found.is_at_scale,
        found.company == Some(false),
        found.is_other_period(),
    ];
    let is_named = found.label == LabelFit::Close || found.shares_line;
    let is_shown = found.entry.is_shown;
    match claim.figure.significant {
        DISTINCTIVE.. => found.is_exact || found.label > LabelFit::None,
        _ if faults.iter().filter(|it| **it).count() > 1 => false,
        3 => is_named || (is_shown && found.is_exact),
        _ => is_named && is_shown && (found.is_exact || found.is_at_scale),
    }
}

/// Whether a match without a mistake is as good an account of a figure as one with a mistake.
fn outweighs(right: &Match, wrong: &Match) -> bool {
    let is_of_period = right.year == Some(true)
        && !right.is_other_period()
        && (wrong.length != Some(false) || right.length == Some(true));
    let is_as_named = right.label >= wrong.label || right.shares_line;
    if right.company == Some(false) && wrong.company != Some(false) {
        false
    } else if wrong.company == Some(false) {
        right.company != Some(false) && (right.label > LabelFit::None || is_as_named)
    } else if wrong.is_other_period() && wrong.is_at_scale {
        // The same figure in a sentence or a table without dates does not make it this period's.
        let is_same_figure = right.entry.digits() == wrong.entry.digits() || right.is_exact;
        (is_of_period && (is_as_named || right.is_exact && right.label > LabelFit::None))
            || right.label > wrong.label
            || (!is_same_figure && is_as_named && !right.is_other_period() && !wrong.is_exact)
    } else if !wrong.is_at_scale {
        is_as_named || (right.is_exact && right.label > LabelFit::None)
    } else {
        right.score() > wrong.score() || (is_as_named && right.entry.meaning().direction.is_some())
    }
}

/// The cell of an entry's row that is for the claim's period.
pub fn cell_for_period<'a>(
    index: &Index<'a>,
    claim: &Claim,
    entry: &Entry,
) -> Option<Rc<Entry<'a>>> {
    let own = entry.meaning();
    let mut cells = index.siblings(entry);
    cells.retain(|cell| {
        let meaning = cell.meaning();
        !meaning.period.years.is_empty()
            && meaning.direction.is_some() == own.direction.is_some()
            && !claim.period.conflicts_with(&meaning.period, &cell.calendar)
    });
    let is_alike = |cell: &&Rc<Entry>| {
        let period = &cell.meaning().period;
        period.years == own.period.years || period.months == own.period.months
    };
    cells.iter().find(is_alike).or(cells.first()).cloned()
}

pub fn wrong_column(quoted: &Entry, right: &Entry) -> String {
    format!(
        "{} is for {}; the source has {} for {}",
        quoted.written(),
        period_of(quoted),
        right.written(),
        period_of(right)
    )
}

fn period_of<'e>(entry: &'e Entry) -> &'e str {
    match &entry.place.table {
        Some(table) if table.column.contains(char::is_numeric) => table.column,
        Some(table) if table.row.contains(char::is_numeric) => table.row,
        _ => "another period",
    }
}

/// What the source says, if it has the claim moving the other way, or has a loss for its profit.
fn other_sign(claim: &Claim, entry: &Entry) -> Option<String> {
    let written = entry.written();
    if let (Some(ours), Some(theirs)) = (claim.direction, entry.meaning().direction) {
        let is_cost =
            phrase!(r"cost | expense").is_match(&entry.text.text[entry.place.line.clone()]);
        let is_opposite = ours != theirs && !(is_cost && speaks_of_effect(&claim.context));
        return is_opposite.then(|| format!("the source has {} of {written}", theirs.noun()));
    }
    let table = entry.place.table.as_ref()?;
    let says = format!("the source has a negative figure, {written}");
    if claim.is_in_signed_row && claim.sign() > 0.0 && entry.is_negative() && !claim.is_change {
        return Some(says);
    }
    // A row such as "Other income (expense)" means its signs.
    let has_plus = claim.direction == Some(Direction::Up) && !speaks_of_change(&claim.wording);
    if has_plus
        && entry.is_negative()
        && phrase!(r"(?: income | gains? ) [\s/]* \(").is_match(table.row)
    {
        return Some(says);
    }
    // Only results have a sign that matters: an outlay may be printed either way.
    let is_result = phrase!(
        r"\b (?: earnings | income | profit | margin | equity | eps | operating \s activities | deficit ) \b
        | ^ (?: net | operating ) \s loss \b | ^ loss \s from \s operations"
    );
    let may_be_outlay = phrase!(
        r"\b (?: tax | method | invest | other | interest | less | non | comprehensive | deferred )"
    );
    let says_loss = phrase!(
        r"\b (?: loss | lost | negative | deficit | used | outflow | burn | expense | cost | charge | unallocated | corporate | eliminat )"
    );
    let printed = if is_result.is_match(table.row) {
        table.row
    } else {
        table.group
    };
    if !is_result.is_match(printed)
        || may_be_outlay.is_match(printed)
        || !is_result.is_match(&claim.label.text)
    {
        return None;
    }
    if entry.is_negative() {
        let is_unsigned = !matches!(claim.figure.sign, Sign::Minus | Sign::Brackets);
        return (is_unsigned && !says_loss.is_match(&claim.context)).then_some(says);
    }
    let is_gain = is_result.is_match(table.row)
        && !phrase!(r"^ [^(/]* (?: loss | deficit | used )").is_match(table.row);
    let is_negative = claim.sign() < 0.0 && !claim.is_change && !speaks_of_effect(&claim.context);
    (is_gain && is_negative).then(|| format!("the source has a positive figure, {written}"))
}
