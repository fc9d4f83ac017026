//! The analyst's vocabulary in `tools/vocabulary.toml`.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

use super::words::{spellings, stem, words_of};
use crate::data::document::headings::is_statement;
use crate::data::document::passages::Excerpt;

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../tools/vocabulary.toml")).expect("a valid vocabulary")
});

/// Stemmed words that stand side by side.
pub type Phrase = Vec<String>;

#[derive(Deserialize)]
pub struct Vocabulary {
    #[serde(deserialize_with = "word_set")]
    noise: HashSet<String>,
    statements: BTreeMap<String, Statement>,
    terms: Vec<Term>,
}

#[derive(Deserialize)]
pub struct Statement {
    #[serde(deserialize_with = "phrases")]
    titles: Vec<Phrase>,
    /// Labels by which its table is known without a title.
    rows: Vec<String>,
}

/// Something that analysts ask for, with the names that filings print for it.
#[derive(Deserialize)]
pub struct Term {
    #[serde(deserialize_with = "phrases")]
    asked: Vec<Phrase>,
    #[serde(deserialize_with = "phrases")]
    pub printed: Vec<Phrase>,
    /// The statements that it is found on.
    #[serde(default)]
    on: Vec<String>,
    /// It is a kind of figure that no statement gives, such as a segment's or an adjusted one.
    #[serde(default)]
    off_statements: bool,
}

pub struct NeededStatement<'a> {
    pub statement: &'a Statement,
    /// The question names it, and does not only ask for something on it.
    pub is_named: bool,
}

impl Vocabulary {
    pub fn is_noise(&self, word: &str) -> bool {
        self.noise.contains(word)
    }

    /// The stems of a question, with two words for one that joins them, as "cashflow" does.
    pub fn stems_of(&self, question: &str) -> Vec<String> {
        let mut stems = Vec::new();
        for spelling in spellings(question) {
            let whole = stem(spelling);
            match self.halves(spelling, &whole) {
                Some(halves) => stems.extend_from_slice(halves),
                None => stems.push(whole),
            }
        }
        stems
    }

    fn halves(&self, spelling: &str, whole: &str) -> Option<&[String]> {
        let spelling = spelling.to_lowercase();
        let titles = self
            .statements
            .values()
            .flat_map(|statement| &statement.titles);
        let phrases = self.terms.iter().flat_map(|term| &term.asked).chain(titles);
        // A word that is asked for as it stands, such as "takeover", is left whole.
        if phrases.clone().any(|phrase| phrase == &[whole]) {
            return None;
        }
        phrases.flat_map(|phrase| phrase.windows(2)).find(|pair| {
            let Some(rest) = spelling
                .strip_prefix(&pair[0])
                .filter(|_| pair.iter().all(|half| half.len() > 2))
            else {
                return false;
            };
            // A stem may have lost a final "e", as that of "balance" has.
            stem(rest) == pair[1]
                || rest
                    .strip_prefix('e')
                    .is_some_and(|rest| stem(rest) == pair[1])
        })
    }

    pub fn terms_in(&self, question: &[String]) -> impl Iterator<Item = &Term> {
        self.terms
            .iter()
            .filter(|term| holds_any(question, &term.asked))
    }

    /// The statements that a question needs.
    pub fn statements_for(&self, question: &[String]) -> Vec<NeededStatement<'_>> {
        let terms: Vec<&Term> = self.terms_in(question).collect();
        let may_imply = !terms.iter().any(|term| term.off_statements);
        let mut needed = Vec::new();
        for (name, statement) in &self.statements {
            let is_named = holds_any(question, &statement.titles);
            if is_named || (may_imply && terms.iter().any(|term| term.on.contains(name))) {
                needed.push(NeededStatement {
                    statement,
                    is_named,
                });
            }
        }
        needed
    }
}

impl Statement {
    /// Whether a passage of `document` is part of it.
    pub fn is_in(&self, excerpt: &Excerpt, document: &str) -> bool {
        if !excerpt.has_table {
            return false;
        }
        let is_its_title =
            |title: &String| is_statement(title) && holds_any(&words_of(title), &self.titles);
        excerpt.headings.iter().any(is_its_title)
            || self.has_most_rows_in(&document[excerpt.bytes.clone()])
    }

    /// Whether more than three quarters of its rows are in the tables of `passage`.
    fn has_most_rows_in(&self, passage: &str) -> bool {
        if self.rows.is_empty() {
            return false;
        }
        let mut tables = String::with_capacity(passage.len());
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', passage.as_bytes()).chain([passage.len()]) {
            if passage.as_bytes().get(start) == Some(&b'|') {
                tables.push_str(&passage[start..end]);
            }
            start = end + 1;
        }
        tables.make_ascii_lowercase();
        let mut missing = self
            .rows
            .iter()
            .filter(|row| !tables.contains(row.as_str()));
        missing.nth((self.rows.len() - 1) / 4).is_none()
    }
}

fn holds_any(words: &[String], phrases: &[Phrase]) -> bool {
    phrases
        .iter()
        .any(|phrase| words.windows(phrase.len()).any(|window| window == phrase))
}

fn phrases<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Phrase>, D::Error> {
    Ok(Vec::<String>::deserialize(source)?
        .iter()
        .map(|text| words_of(text))
        .collect())
}

fn word_set<'de, D: Deserializer<'de>>(source: D) -> Result<HashSet<String>, D::Error> {
    Ok(words_of(&String::deserialize(source)?)
        .into_iter()
        .collect())
}
