//! The analyst's vocabulary in `tools/vocabulary.toml`.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

use super::words_of;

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
    rows: Vec<String>,
}

#[derive(Deserialize)]
pub struct Term {
    #[serde(deserialize_with = "phrases")]
    asked: Vec<Phrase>,
    #[serde(deserialize_with = "phrases")]
    pub printed: Vec<Phrase>,
    #[serde(default)]
    on: Vec<String>,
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

    /// The statements that a question needs, and whether it names each.
    pub fn statements_for(&self, question: &[String]) -> impl Iterator<Item = (&str, bool)> {
        self.statements.iter().filter_map(|(name, statement)| {
            let named = holds_any(question, &statement.titles);
            (named || self.terms_in(question).any(|term| term.on.contains(name)))
                .then_some((name.as_str(), named))
        })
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
        let titles = titles.filter(|title| {
            !table.is_empty() && crate::data::document::headings::is_statement(title)
        });
        let title = words_of(&titles.collect::<Vec<_>>().join(" "));
        let matching = self.statements.iter().filter(move |(_, statement)| {
            let rows = statement
                .rows
                .iter()
                .filter(|row| table.contains(row.as_str()))
                .count();
            holds_any(&title, &statement.titles) || rows * 4 > statement.rows.len() * 3
        });
        matching.map(|(name, _)| name.as_str())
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
