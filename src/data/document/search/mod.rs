//! Ranks a document's passages for a question: BM25, helped by an analyst's vocabulary.

mod vocabulary;
mod words;

use tantivy::collector::TopDocs;
use tantivy::directory::RamDirectory;
use tantivy::query::{
    BooleanQuery, BoostQuery, ConstScoreQuery, DisjunctionMaxQuery, PhraseQuery, Query, TermQuery,
};
use tantivy::schema::{Field, IndexRecordOption, STRING, Schema, TextFieldIndexing, TextOptions};
use tantivy::{ReloadPolicy, Searcher, TantivyDocument, Term};

use super::passages::Excerpt;
use crate::base::text::pattern;
use vocabulary::{NeededStatement, VOCABULARY};
use words::analyzer;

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

/// The least that tantivy lets a writer have.
const WRITER_BYTES: usize = 15_000_000;

/// The stemmed words of `text`, as an index holds them.
pub fn words_of(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    analyzer()
        .token_stream(text)
        .process(&mut |token| words.push(token.text.clone()));
    words
}

/// The options of a field that [`index_in_memory`] stems and can match phrases in.
pub fn text_field() -> TextOptions {
    let indexing = TextFieldIndexing::default().set_tokenizer("words");
    TextOptions::default()
        .set_indexing_options(indexing.set_index_option(IndexRecordOption::WithFreqsAndPositions))
}

/// Indexes on the calling thread. A hit's `doc_id` is its document's position in `documents`.
pub fn index_in_memory(
    schema: Schema,
    documents: impl Iterator<Item = TantivyDocument>,
) -> tantivy::Result<Searcher> {
    let tokenizers = tantivy::tokenizer::TokenizerManager::default();
    tokenizers.register("words", analyzer());
    let settings = tantivy::IndexSettings {
        docstore_compress_dedicated_thread: false,
        ..Default::default()
    };
    let builder = tantivy::Index::builder()
        .schema(schema)
        .tokenizers(tokenizers)
        .settings(settings);
    let mut writer = builder.single_segment_index_writer(RamDirectory::create(), WRITER_BYTES)?;
    for document in documents {
        writer.add_document(document)?;
    }
    Ok(writer
        .finalize()?
        .reader_builder()
        .reload_policy(ReloadPolicy::Manual)
        .try_into()?
        .searcher())
}

/// Matches `words` side by side in `field`.
pub fn phrase(field: Field, words: &[String]) -> Box<dyn Query> {
    let terms: Vec<Term> = words
        .iter()
        .map(|word| Term::from_field_text(field, word))
        .collect();
    match &terms[..] {
        [] => Box::new(tantivy::query::EmptyQuery),
        [term] => Box::new(TermQuery::new(term.clone(), IndexRecordOption::WithFreqs)),
        _ => Box::new(PhraseQuery::new(terms)),
    }
}

pub struct Index {
    excerpts: Vec<Excerpt>,
    searcher: Searcher,
    body: Field,
    heading: Field,
    statement: Field,
}

impl Index {
    pub fn build(document: &str, excerpts: Vec<Excerpt>) -> tantivy::Result<Self> {
        let mut schema = Schema::builder();
        let body = schema.add_text_field("body", text_field());
        let heading = schema.add_text_field("heading", text_field());
        let statement = schema.add_text_field("statement", STRING);
        let entries = excerpts.iter().map(|excerpt| {
            let text = excerpt.text(document);
            let mut entry = TantivyDocument::new();
            for name in VOCABULARY.statements_in(&text, excerpt.headings.last()) {
                entry.add_text(statement, name);
            }
            for title in &excerpt.headings {
                entry.add_text(heading, title);
            }
            entry.add_text(body, text);
            entry
        });
        let searcher = index_in_memory(schema.build(), entries)?;
        Ok(Self {
            excerpts,
            searcher,
            body,
            heading,
            statement,
        })
    }

    /// Every passage that matches, best first.
    pub fn search(&self, question: &str) -> tantivy::Result<Vec<&Excerpt>> {
        let all = TopDocs::with_limit(self.excerpts.len().max(1)).order_by_score();
        let hits = self.searcher.search(&self.query(question), &all)?;
        Ok(hits
            .into_iter()
            .map(|(_, hit)| &self.excerpts[hit.doc_id as usize])
            .collect())
    }

    fn query(&self, question: &str) -> BooleanQuery {
        let words = words_of(&spell_out_periods(question));
        let mut clauses = self.word_clauses(&words);
        for quoted in pattern!(r#"["“]([^"”]+)["”]"#).captures_iter(question) {
            clauses.push(weighted(phrase(self.body, &words_of(&quoted[1])), QUOTED));
        }
        for term in VOCABULARY.terms_in(&words) {
            let names = term.printed.iter().map(|name| phrase(self.body, name));
            let any_name = DisjunctionMaxQuery::with_tie_breaker(names.collect(), OTHER_NAMES);
            clauses.push(weighted(Box::new(any_name), PRINTED_NAME));
        }
        for statement in VOCABULARY.statements_for(&words) {
            clauses.push(self.statement_clause(statement));
        }
        BooleanQuery::union(clauses)
    }

    /// Clauses for each word and each pair of neighbours. Noise counts only if there is no more.
    fn word_clauses(&self, words: &[String]) -> Vec<Box<dyn Query>> {
        let is_all_noise = words.iter().all(|word| VOCABULARY.is_noise(word));
        let counts = |word: &String| is_all_noise || !VOCABULARY.is_noise(word);
        let mut clauses = Vec::new();
        for (index, word) in words.iter().enumerate() {
            if counts(word) && !words[..index].contains(word) {
                let alone = std::slice::from_ref(word);
                clauses.push(phrase(self.body, alone));
                clauses.push(weighted(phrase(self.heading, alone), IN_HEADING));
            }
        }
        for pair in words.windows(2) {
            if pair.iter().all(counts) {
                clauses.push(weighted(phrase(self.body, pair), WORD_PAIR));
            }
        }
        clauses
    }

    fn statement_clause(&self, statement: NeededStatement) -> Box<dyn Query> {
        let name = Term::from_field_text(self.statement, statement.name);
        let is_statement = TermQuery::new(name, IndexRecordOption::Basic);
        let bonus = if statement.is_named {
            NAMED_STATEMENT
        } else {
            IMPLIED_STATEMENT
        };
        Box::new(ConstScoreQuery::new(Box::new(is_statement), bonus))
    }
}

fn weighted(query: Box<dyn Query>, weight: f32) -> Box<dyn Query> {
    Box::new(BoostQuery::new(query, weight))
}

/// Writes `FY22` and `Q2'2023` as filings do, and drops possessive endings.
fn spell_out_periods(question: &str) -> String {
    let fiscal_year =
        pattern!(r"(?i)\b(?:FY|CY)\s?'?(?:20)?(?<year>[0-9]{2})(?<quarter>Q[1-4])?\b");
    let quarter = pattern!(r"(?i)\bQ(?<number>[1-4])(?<year>20[0-9]{2})?\b");
    let question = fiscal_year.replace_all(question, "20$year $quarter");
    let question = quarter.replace_all(&question, spell_out_quarter);
    pattern!(r"['’]s\b").replace_all(&question, "").into_owned()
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
