//! Ranks a document's passages for a question: BM25, helped by an analyst's vocabulary.

mod bm25;
mod collection;
mod spans;
mod vocabulary;
mod words;

pub use collection::{index_in_memory, phrase, text_field};
pub use words::words_of;

use foldhash::HashSet;

use super::headings::find_word;
use super::passages::Excerpt;
use crate::base::text::pattern;
use bm25::{Field, Matches};
use vocabulary::{Phrase, VOCABULARY};

/// Weights beside that of a word of the question in a passage's text.
const IN_HEADING: f32 = 0.5;
const WORD_PAIR: f32 = 0.4;
const QUOTED: f32 = 2.0;
const PRINTED_NAME: f32 = 0.7;
/// Added for being a statement that the question names, and one that it only implies.
const NAMED_STATEMENT: f32 = 16.0;
const IMPLIED_STATEMENT: f32 = 8.0;
/// The share of their scores that a term's other printed names add to that of the best.
const OTHER_NAMES: f32 = 0.3;

/// How far into a document its cover may reach.
const COVER_BYTES: usize = 4_000;

pub struct Index {
    excerpts: Vec<Excerpt>,
    body: Field,
    headings: Field,
    /// The stems of the name of the company that the document is about.
    company: Vec<String>,
}

impl Index {
    pub fn build(document: &str, excerpts: Vec<Excerpt>) -> Self {
        let body = Field::new(
            excerpts
                .iter()
                .map(|excerpt| [excerpt.repeated.as_str(), &document[excerpt.bytes.clone()]]),
        );
        let headings = Field::new(
            excerpts
                .iter()
                .map(|excerpt| excerpt.headings.iter().map(String::as_str)),
        );
        Self {
            excerpts,
            body,
            headings,
            company: words_of(registrant(document).unwrap_or("")),
        }
    }

    /// Every passage of `document` that matches, best first.
    pub fn search(&self, document: &str, question: &str) -> Vec<&Excerpt> {
        let stems = VOCABULARY.stems_of(&spell_out(question));
        let query = Query::new(question, &stems, &self.company);
        let mut scores = self.scores(&query);
        for statement in VOCABULARY.statements_for(&stems) {
            let bonus = if statement.is_named {
                NAMED_STATEMENT
            } else {
                IMPLIED_STATEMENT
            };
            for (score, excerpt) in scores.iter_mut().zip(&self.excerpts) {
                if statement.statement.is_in(excerpt, document) {
                    *score += bonus;
                }
            }
        }
        let mut found: Vec<_> = scores.into_iter().zip(&self.excerpts).collect();
        found.retain(|(score, _)| *score > 0.0);
        found.sort_by(|(first, _), (second, _)| second.total_cmp(first));
        found.into_iter().map(|(_, excerpt)| excerpt).collect()
    }

    fn scores(&self, query: &Query) -> Vec<f32> {
        let body = self.body.matches(query.stems());
        let headings = self.headings.matches(query.stems());
        let mut scores = vec![0.0; self.excerpts.len()];
        let mut add = |found: Vec<(usize, f32)>, weight: f32| {
            for (passage, score) in found {
                scores[passage] += weight * score;
            }
        };
        for word in &query.words {
            add(body.scores(word), 1.0);
            add(headings.scores(word), IN_HEADING);
        }
        for pair in &query.pairs {
            add(body.scores(pair), WORD_PAIR);
        }
        for quoted in &query.quoted {
            add(body.scores(quoted), QUOTED);
        }
        for names in &query.terms {
            add(any_name(&body, names), PRINTED_NAME);
        }
        scores
    }
}

/// Scores for the names of one term, of which a passage's best counts in full.
fn any_name(body: &Matches, names: &[Phrase]) -> Vec<(usize, f32)> {
    let mut found: Vec<_> = names.iter().flat_map(|name| body.scores(name)).collect();
    found.sort_by_key(|(passage, _)| *passage);
    let passages = found.chunk_by(|first, second| first.0 == second.0);
    passages
        .map(|names| {
            let scores = names.iter().map(|(_, score)| *score);
            let best = scores.clone().fold(0.0, f32::max);
            (
                names[0].0,
                best + OTHER_NAMES * (scores.sum::<f32>() - best),
            )
        })
        .collect()
}

/// The phrases that are looked for.
struct Query<'a> {
    words: Vec<&'a [String]>,
    /// Words that are neighbours in the question.
    pairs: Vec<&'a [String]>,
    quoted: Vec<Phrase>,
    /// For each term of the vocabulary that is asked for, the names that filings print.
    terms: Vec<&'a [Phrase]>,
}

impl<'a> Query<'a> {
    fn new(question: &str, stems: &'a [String], company: &[String]) -> Self {
        // The company's name says no more about where an answer is than noise does. Both count only
        // if there is nothing else.
        let is_noise = |stem: &String| VOCABULARY.is_noise(stem) || company.first() == Some(stem);
        let is_all_noise = stems.iter().all(is_noise);
        let counts = |stem: &String| is_all_noise || !is_noise(stem);
        let phrases = |length| {
            let mut seen = HashSet::default();
            let windows = stems.windows(length);
            windows
                .filter(|phrase| phrase.iter().all(counts) && seen.insert(*phrase))
                .collect()
        };
        let quotations = pattern!(r#"["“]([^"”]+)["”]"#).captures_iter(question);
        Self {
            words: phrases(1),
            pairs: phrases(2),
            quoted: quotations.map(|quoted| words_of(&quoted[1])).collect(),
            terms: VOCABULARY
                .terms_in(stems)
                .map(|term| &term.printed[..])
                .collect(),
        }
    }

    fn stems(&self) -> impl Iterator<Item = &str> {
        let names = self.terms.iter().copied().flatten();
        let phrases = self.quoted.iter().chain(names).flatten();
        let words = self.words.iter().copied().flatten();
        words.chain(phrases).map(String::as_str)
    }
}

/// The company's name on the cover of an SEC form.
fn registrant(document: &str) -> Option<&str> {
    let cover = &document[..document.floor_char_boundary(COVER_BYTES)];
    let above = cover[..find_word(cover, "(exact name of")?].trim_end();
    let name = above.lines().next_back()?.trim_start_matches(['#', ' ']);
    Some(
        name.strip_prefix("THE ")
            .or(name.strip_prefix("The "))
            .unwrap_or(name),
    )
}

/// Writes `FY22`, `Q2'2023` and `US` as filings do, and drops possessive endings.
fn spell_out(question: &str) -> String {
    let fiscal_year =
        pattern!(r"(?i-u)\b(?:FY|CY)\s?'?(?:20)?(?<year>[0-9]{2})(?<quarter>Q[1-4])?\b");
    let quarter = pattern!(r"(?i-u)\bQ(?<number>[1-4])(?<year>20[0-9]{2})?\b");
    let question = fiscal_year.replace_all(question, "20$year $quarter");
    let question = quarter.replace_all(&question, spell_out_quarter);
    let question = pattern!(r"(?-u)\bUSA?([ ,)?]|$)").replace_all(&question, "U.S.$1");
    pattern!(r"['’]s(?-u:\b)")
        .replace_all(&question, "")
        .into_owned()
}

fn spell_out_quarter(found: &regex::Captures) -> String {
    let number = &found["number"];
    let ordinal = match number {
        "1" => "first",
        "2" => "second",
        "3" => "third",
        _ => "fourth",
    };
    let year = found.name("year").map_or("", |year| year.as_str());
    format!("Q{number} {ordinal} quarter {year}")
}

/// The stemmed words of `text` that say what it is about, each once.
pub fn topic_words(text: &str) -> Vec<String> {
    let mut words = words_of(text);
    words.retain(|word| {
        word.len() > 1 && word.starts_with(char::is_alphabetic) && !VOCABULARY.is_noise(word)
    });
    words.sort();
    words.dedup();
    words
}

/// The topic words of `text`, with those of the names that filings print for its terms.
pub fn topic_words_and_synonyms(text: &str) -> Vec<String> {
    let words = words_of(text);
    let printed = VOCABULARY
        .terms_in(&words)
        .flat_map(|term| term.printed.iter().flatten().cloned());
    printed.chain(topic_words(text)).collect()
}
