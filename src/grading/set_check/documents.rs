//! Finding what a check's figure was meant to be, in the corpus and the question's files.
//!
//! A filing has so many figures that almost any other is one slip from some of them. A near figure
//! is therefore named only if few figures are labelled as much like the check as it is.

use std::cell::{LazyCell, OnceCell};
use std::collections::{HashMap, HashSet};
use std::path::Path;

use chrono::NaiveDate;

use super::{Kind, NearMiss, Problem};
use crate::base::figures::{self, Figure, Unit};
use crate::base::text::decode::read_file;
use crate::data::document::{self, Origin, content_type_of};
use crate::data::sources::corpus::{Corpus, Entry};
use crate::grading::jury::Target;
use crate::grading::typo::{LARGEST_CHANCE, Typo};
use crate::questions::{Check, Question, QuestionSet};

/// A label that is less like the check than this is about something else.
const LEAST_LIKENESS: f64 = 0.25;
/// With this many significant digits, an equal figure is the check's source whatever its label.
const DISTINCTIVE: usize = 5;

pub struct Documents<'a> {
    corpus: Vec<Filing<'a>>,
    files: HashMap<&'a Path, Result<Text, String>>,
}

/// A document of the corpus, which is read only if a question is about it.
struct Filing<'a> {
    /// Its ticker and the first word of its company's name, in lower case.
    names: Vec<String>,
    date: Option<NaiveDate>,
    text: LazyCell<Text, Box<dyn FnOnce() -> Text + 'a>>,
}

struct Text {
    name: String,
    text: String,
    figures: Vec<Figure>,
}

/// A figure of a document, with its value in a target's scale and unit.
struct Candidate<'a> {
    source: &'a Text,
    figure: &'a Figure,
    reading: f64,
    likeness: OnceCell<f64>,
}

impl<'a> Documents<'a> {
    pub fn new(corpus: Option<&'a Corpus>, set: &'a QuestionSet) -> Self {
        let mut filings = Vec::new();
        if let Some(corpus) = corpus {
            filings.extend(corpus.documents.iter().map(|it| Filing::new(corpus, it)));
        }
        let mut files = HashMap::new();
        for path in set.questions.iter().flat_map(|question| &question.files) {
            files
                .entry(path.as_path())
                .or_insert_with(|| Text::read(path));
        }
        Self {
            corpus: filings,
            files,
        }
    }

    pub fn unreadable(&self, question: &Question) -> impl Iterator<Item = Problem> {
        question.files.iter().filter_map(|path| {
            let cause = self.files[path.as_path()].as_ref().err()?;
            let message = format!("A run cannot read its file {cause}");
            Some(Problem::of_question(Kind::UnreadableFile, message))
        })
    }

    pub fn near_miss(
        &self,
        question: &Question,
        check: &Check,
        target: &Target,
    ) -> Option<NearMiss> {
        let ours = &target.figure;
        let mut candidates = Vec::new();
        for source in self.about(question, check) {
            candidates.extend(source.candidates(ours));
        }
        let is_source = |candidate: &Candidate| {
            ours.is_rounding_of(candidate.reading)
                && (ours.significant >= DISTINCTIVE || candidate.likeness(target) >= LEAST_LIKENESS)
        };
        if candidates.iter().any(is_source) {
            return None;
        }
        let (chance, typo, near) = candidates
            .iter()
            .filter_map(|near| {
                let typo = near.typo(target)?;
                Some((near.chance(typo, target, &candidates)?, typo, near))
            })
            .min_by(|a, b| a.0.total_cmp(&b.0))?;
        (chance <= LARGEST_CHANCE).then(|| NearMiss {
            typo,
            written: near.source.text[near.figure.span.clone()].to_owned(),
            source: near.source.name.clone(),
        })
    }

    /// The question's files, and the corpus as of its date. Where the corpus has several
    /// companies, the documents of those that it does not name are left out.
    fn about(&self, question: &Question, check: &Check) -> Vec<&Text> {
        let named: HashSet<String> = capitalised(&question.question)
            .chain(capitalised(&check.criteria))
            .collect();
        let is_named = |filing: &Filing| filing.names.iter().any(|name| named.contains(name));
        let companies: HashSet<_> = self
            .corpus
            .iter()
            .filter_map(|it| it.names.last())
            .collect();
        let mut texts: Vec<&Text> = Vec::new();
        for filing in &self.corpus {
            let is_later = question.as_of.is_some_and(|day| filing.date > Some(day));
            if !is_later && (companies.len() < 2 || filing.names.is_empty() || is_named(filing)) {
                texts.push(&filing.text);
            }
        }
        for path in &question.files {
            texts.extend(self.files[path.as_path()].as_ref());
        }
        texts
    }
}

/// The words of `text` that could be names, in lower case.
fn capitalised(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 1 && word.contains(char::is_uppercase))
        .map(str::to_lowercase)
        .filter(|word| word != "the")
}

impl<'a> Filing<'a> {
    fn new(corpus: &'a Corpus, entry: &'a Entry) -> Self {
        let about = &entry.about;
        let read = move || {
            let text = corpus.text_of(entry).unwrap_or_else(|cause| {
                tracing::warn!("a document is not searched for figures: {cause}");
                String::new()
            });
            Text::new(about.file.clone(), text)
        };
        Self {
            names: [&about.ticker, &about.company]
                .into_iter()
                .filter_map(|name| capitalised(name.as_deref()?).next())
                .collect(),
            date: about.earliest(),
            text: LazyCell::new(Box::new(read)),
        }
    }
}

impl Text {
    fn new(name: String, text: String) -> Self {
        Self {
            figures: figures::find(&text),
            name,
            text,
        }
    }

    fn read(path: &Path) -> Result<Self, String> {
        let name = path.display().to_string();
        let bytes = read_file(path).map_err(|error| error.0)?;
        let origin = Origin {
            url: None,
            content_type: content_type_of(&name),
        };
        let reading = document::read(&bytes, origin).map_err(|cause| format!("{name}: {cause}"))?;
        Ok(Self::new(name, reading.text))
    }

    /// Its figures that are of the kind of `ours`, and within a digit of its size.
    fn candidates(&self, ours: &Figure) -> impl Iterator<Item = Candidate<'_>> {
        self.figures.iter().filter_map(|figure| {
            Some(Candidate {
                source: self,
                figure,
                reading: reading(ours, figure)?,
                likeness: OnceCell::new(),
            })
        })
    }
}

/// `theirs` in the scale and unit of `ours`. A table states its scale elsewhere, and marks only its
/// first percentage, so a bare figure is taken at whichever scale brings it near.
fn reading(ours: &Figure, theirs: &Figure) -> Option<f64> {
    let is_bare = theirs.unit == Unit::Plain && theirs.scale.is_none();
    let factors: &[f64] = match (ours.is_rate(), theirs.is_rate()) {
        (true, false) if is_bare => &[ours.factor()],
        (true, false) | (false, true) => return None,
        (false, false) if theirs.scale.is_none() => &[1.0, 1e3, 1e6, 1e9],
        (true, true) | (false, false) => &[theirs.factor()],
    };
    factors
        .iter()
        .map(|factor| theirs.digits * factor / ours.factor())
        .find(|reading| (0.05..20.0).contains(&(reading / ours.digits)))
}

impl Candidate<'_> {
    fn likeness(&self, target: &Target) -> f64 {
        let likeness = || target.subject.likeness(&self.source.text, self.figure);
        *self.likeness.get_or_init(likeness)
    }

    /// Its scale is a guess, so a difference of scale is no typo.
    fn typo(&self, target: &Target) -> Option<Typo> {
        let typo = Typo::between(&target.figure, self.figure, self.reading)?;
        let may_differ =
            target.has_conditions || target.is_approximate || target.allows(self.reading);
        let counts = !may_differ || typo.is_unmistakable(&target.figure, self.reading);
        (counts && typo != Typo::Scale).then_some(typo)
    }

    /// The chance that one of the values of its size whose labels fit as well would show this typo.
    /// `None` if it is plainly too large.
    fn chance(&self, typo: Typo, target: &Target, all: &[Self]) -> Option<f64> {
        let of_one = typo.chance(&target.figure, self.reading);
        if of_one > LARGEST_CHANCE {
            return None;
        }
        let likeness = Some(self.likeness(target)).filter(|it| *it >= LEAST_LIKENESS)?;
        let mut rivals = HashSet::new();
        for other in all {
            if (0.5..2.0).contains(&(other.reading / self.reading))
                && other.likeness(target) >= likeness
            {
                rivals.insert(other.reading.to_bits());
            }
            if of_one * rivals.len() as f64 > LARGEST_CHANCE {
                return None;
            }
        }
        Some(of_one * rivals.len() as f64)
    }
}
