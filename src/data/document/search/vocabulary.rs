//! The analyst's vocabulary in `tools/vocabulary.toml`.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

use super::words_of;
use crate::data::document::headings::is_statement;

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../tools/vocabulary.toml")).expect("a valid vocabulary")
});

/// Stemmed words that stand side by side.
type Phrase = Vec<String>;

#[derive(Deserialize)]
pub struct Vocabulary {
    #[serde(deserialize_with = "word_set")]
    noise: HashSet<String>,
    statements: BTreeMap<String, Statement>,
    terms: Vec<Term>,
}

#[derive(Deserialize)]
struct Statement {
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
}

pub struct NeededStatement<'a> {
    pub name: &'a str,
    /// The question names it, and does not only ask for something on it.
    pub is_named: bool,
}

impl Vocabulary {
    pub fn is_noise(&self, word: &str) -> bool {
        self.noise.contains(word)
    }

    pub fn terms_in(&self, question: &[String]) -> impl Iterator<Item = &Term> {
        self.terms
            .iter()
            .filter(|term| holds_any(question, &term.asked))
    }

    /// The statements that a question needs.
    pub fn statements_for(&self, question: &[String]) -> Vec<NeededStatement<'_>> {
        let mut needed = Vec::new();
        for (name, statement) in &self.statements {
            let is_named = holds_any(question, &statement.titles);
            if is_named || self.terms_in(question).any(|term| term.on.contains(name)) {
                needed.push(NeededStatement { name, is_named });
            }
        }
        needed
    }

    /// The statements that a passage is part of.
    pub fn statements_in(
        &self,
        passage: &str,
        heading: Option<&String>,
    ) -> impl Iterator<Item = &str> {
        let table = passage
            .lines()
            .filter(|line| line.starts_with('|'))
            .collect::<String>()
            .to_lowercase();
        let titles = passage
            .lines()
            .filter_map(|line| line.strip_prefix("### "))
            .chain(heading.map(String::as_str));
        let titles = titles.filter(|title| !table.is_empty() && is_statement(title));
        let title = words_of(&titles.collect::<Vec<_>>().join(" "));
        let matching = self.statements.iter().filter(move |(_, statement)| {
            holds_any(&title, &statement.titles) || statement.has_most_rows_in(&table)
        });
        matching.map(|(name, _)| name.as_str())
    }
}

impl Statement {
    /// Whether more than three quarters of its rows are in `table`, which is in lower case.
    fn has_most_rows_in(&self, table: &str) -> bool {
        let found = self.rows.iter().filter(|row| table.contains(row.as_str()));
        found.count() * 4 > self.rows.len() * 3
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
