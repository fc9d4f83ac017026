//! Whose figure a check asks for, of what and when, as far as words in common can tell.

use super::period::Period;
use super::place::Place;
use super::reading::Asked;
use super::words::{Word, words};
use crate::base::figures::Figure;
use crate::base::stats::share;

pub struct Subject {
    period: Period,
    /// The check names the period itself, and does not only take the question's.
    has_own_period: bool,
    ticker: Option<String>,
    words: Vec<Word>,
    asked: Vec<Word>,
}

/// The words round a figure, beside those of a check.
pub struct Overlap {
    label: Vec<Word>,
    /// The check's words that the figure's context lacks.
    missing: Vec<Word>,
    /// The share of the check's words that the context has.
    pub share: f64,
}

impl Overlap {
    pub fn has_label(&self) -> bool {
        !self.label.is_empty()
    }

    /// Whether it has all the check's words that `other` has, and more.
    pub fn is_closer_than(&self, other: &Self) -> bool {
        self.share > other.share && self.missing.iter().all(|word| word.is_in(&other.missing))
    }
}

impl Subject {
    /// `check` is without its figure.
    pub fn of(check: &str, question: &Asked) -> Self {
        let own = Period::of(check);
        Self {
            has_own_period: own.names_a_year(),
            period: if own.names_a_year() {
                own
            } else {
                question.period.clone()
            },
            ticker: ticker(check).map(str::to_owned),
            words: words(check),
            asked: question.words.clone(),
        }
    }

    pub fn period(&self) -> &Period {
        &self.period
    }

    /// How many of the check's words the question lacks.
    pub fn new_words(&self) -> usize {
        self.words
            .iter()
            .filter(|word| !word.is_in(&self.asked))
            .count()
    }

    /// Whether each of `words` is the check's or the question's.
    pub fn has_all(&self, words: &[Word]) -> bool {
        words
            .iter()
            .all(|word| word.is_in(&self.words) || word.is_in(&self.asked))
    }

    /// Whether a figure of `text` is given to another period or ticker.
    pub fn differs(&self, text: &str, place: &Place) -> bool {
        let clause = [place.before, place.after].join(" ");
        // The question's period is a weak guide, so only the figure's own clause may contradict it.
        let period = if self.has_own_period {
            Period::at(place)
        } else {
            Period::of(&clause)
        };
        let is_other_company = self
            .ticker
            .as_ref()
            .is_some_and(|ours| !clause.contains(ours) && is_peer(text, ours, &clause));
        is_other_company || self.period.differs(&period)
    }

    pub fn overlap(&self, place: &Place) -> Overlap {
        let context: Vec<Word> = place.context().flat_map(words).collect();
        let mut missing = self.words.clone();
        missing.retain(|word| !word.is_in(&context));
        let shared = self.words.len() - missing.len();
        Overlap {
            label: place.label().into_iter().flat_map(words).collect(),
            share: share(shared, self.words.len()).unwrap_or(1.0),
            missing,
        }
    }

    /// How far a figure of `text` seems to be about the same thing, from 0 to 1. Half is for the
    /// check's words that stand round it, and half for its label's words that the check or the
    /// question has. A figure of another period gets 0.
    pub fn likeness(&self, text: &str, figure: &Figure) -> f64 {
        let place = Place::of(text, figure);
        if self.differs(text, &place) {
            return 0.0;
        }
        let Overlap { label, share, .. } = self.overlap(&place);
        let is_known = |word: &&Word| word.is_in(&self.words) || word.is_in(&self.asked);
        let known = label.iter().filter(is_known).count() as f64 / label.len().max(1) as f64;
        if self.words.is_empty() {
            known
        } else {
            (share + known) / 2.0
        }
    }

    /// Whether the label has a name that the check lacks, or a word that the question lacks too.
    pub fn has_foreign_word(&self, overlap: &Overlap) -> bool {
        let is_foreign = |word: &Word| {
            !word.is_in(&self.words)
                && !word.is_qualifier()
                && (self.is_name_in_question(word) || !word.is_in(&self.asked))
        };
        // Working names the inputs, and an answer need not repeat whom the question is about.
        let lacks_more = overlap
            .missing
            .iter()
            .any(|word| !self.is_name_in_question(word));
        overlap
            .label
            .iter()
            .any(|word| is_foreign(word) && (lacks_more || self.is_name_in_question(word)))
    }

    /// Whether the label names a metric, as "revenue" does, where the check names only others.
    pub fn is_other_metric(&self, overlap: &Overlap) -> bool {
        let mut ours = self.words.iter().filter(|word| word.is_metric()).peekable();
        let is_foreign = |word: &Word| word.is_metric() && !word.is_in(&self.words);
        ours.peek().is_some()
            && ours.all(|word| word.is_in(&overlap.missing))
            && overlap.label.iter().any(is_foreign)
    }

    /// Whether a word of the check that the figure lacks heads another column of its table.
    pub fn is_other_column(&self, overlap: &Overlap, place: &Place) -> bool {
        let owner = self
            .words
            .first()
            .filter(|word| word.is_in(&overlap.missing));
        owner.is_some_and(|word| word.is_in(&words(place.header)))
    }

    /// Whether the label has another word in the place of one of the check's, as "Retail revenue"
    /// has for "Wholesale revenue". For a figure that is unlikely to match by chance, both must be
    /// names.
    pub fn is_other_owner(&self, overlap: &Overlap, is_distinctive: bool) -> bool {
        let can_own = |word: &Word| {
            !word.is_qualifier() && !word.is_metric() && (word.is_capitalised || !is_distinctive)
        };
        let replaces = |ours: &Word, theirs: &Word| {
            can_own(ours)
                && can_own(theirs)
                && ours.is_in(&overlap.missing)
                && !theirs.is_in(&self.words)
                && !(self.is_implied(ours, theirs) && (is_distinctive || self.new_words() == 0))
        };
        pairs(&self.words).any(|[ours, our_next]| {
            pairs(&overlap.label).any(|[theirs, their_next]| {
                our_next.stem == their_next.stem && replaces(ours, theirs)
            })
        })
    }

    /// An answer need not repeat whom the question is about, and may use a ticker for the name.
    fn is_implied(&self, ours: &Word, theirs: &Word) -> bool {
        let is_other_name = theirs.is_capitalised
            && theirs.stem[0] != ours.stem[0]
            && self.is_name_in_question(theirs);
        ours.is_in(&self.asked) && !is_other_name
    }

    fn is_name_in_question(&self, word: &Word) -> bool {
        self.asked
            .iter()
            .any(|it| it.is_capitalised && it.stem == word.stem)
    }
}

/// The words that stood side by side.
fn pairs(words: &[Word]) -> impl Iterator<Item = [&Word; 2]> {
    let neighbours = words.windows(2).filter(|pair| pair[1].follows_word);
    neighbours.map(|pair| [&pair[0], &pair[1]])
}

/// The word in capitals that a text opens with.
fn ticker(text: &str) -> Option<&str> {
    let word = text
        .split(|c: char| !c.is_alphanumeric())
        .find(|word| !word.is_empty())?;
    let is_ticker = (2..=5).contains(&word.len()) && word.bytes().all(|it| it.is_ascii_uppercase());
    (is_ticker && word != "FY").then_some(word)
}

/// Whether `text` says of `ours` what `clause` says of its own ticker: `HD DIO` beside `LOW DIO`.
fn is_peer(text: &str, ours: &str, clause: &str) -> bool {
    let Some((_, rest)) = ticker(clause).and_then(|theirs| clause.split_once(theirs)) else {
        return false;
    };
    let next = phrase!(r"^\W+[0-9A-Za-z]+").find(rest);
    next.is_some_and(|next| text.contains(&format!("{ours}{}", next.as_str())))
}
