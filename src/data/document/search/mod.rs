//! Ranks a document's passages for a question: BM25, helped by an analyst's vocabulary.

mod vocabulary;

use tantivy::collector::TopDocs;
use tantivy::directory::RamDirectory;
use tantivy::query::{
    BooleanQuery, BoostQuery, ConstScoreQuery, DisjunctionMaxQuery, PhraseQuery, Query, TermQuery,
};
use tantivy::schema::{Field, IndexRecordOption, STRING, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{
    AsciiFoldingFilter, Language, LowerCaser, RemoveLongFilter, SimpleTokenizer, Stemmer,
    TextAnalyzer,
};
use tantivy::{ReloadPolicy, Searcher, TantivyDocument, Term};

use super::passages::Excerpt;
use crate::base::text::pattern;
use vocabulary::VOCABULARY;

/// Weights beside that of a word of the question in a passage's text.
const IN_HEADING: f32 = 0.5;
const WORD_PAIR: f32 = 0.4;
const QUOTED: f32 = 2.0;
const PRINTED_NAME: f32 = 0.7;
/// Added for being a statement that the question names, and one that it only implies.
const NAMED_STATEMENT: f32 = 16.0;
const IMPLIED_STATEMENT: f32 = 8.0;

fn analyzer() -> TextAnalyzer {
    let words =
        TextAnalyzer::builder(SimpleTokenizer::default()).filter(RemoveLongFilter::limit(40));
    words
        .filter(LowerCaser)
        .filter(AsciiFoldingFilter)
        .filter(Stemmer::new(Language::English))
        .build()
}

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
    let mut writer = builder.single_segment_index_writer(RamDirectory::create(), 15_000_000)?;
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
            VOCABULARY
                .statements_in(&text, excerpt.headings.last())
                .for_each(|name| entry.add_text(statement, name));
            excerpt
                .headings
                .iter()
                .for_each(|title| entry.add_text(heading, title));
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
        let is_noise = |word: &String| {
            VOCABULARY.is_noise(word) && !words.iter().all(|word| VOCABULARY.is_noise(word))
        };
        let weighted =
            |query, weight| -> Box<dyn Query> { Box::new(BoostQuery::new(query, weight)) };
        let mut clauses = Vec::new();
        for (index, word) in words
            .iter()
            .enumerate()
            .filter(|(index, word)| !is_noise(word) && !words[..*index].contains(word))
        {
            clauses.push(phrase(self.body, &words[index..=index]));
            clauses.push(weighted(
                phrase(self.heading, std::slice::from_ref(word)),
                IN_HEADING,
            ));
        }
        for pair in words.windows(2).filter(|pair| !pair.iter().any(is_noise)) {
            clauses.push(weighted(phrase(self.body, pair), WORD_PAIR));
        }
        for quoted in pattern!(r#"["“]([^"”]+)["”]"#).captures_iter(question) {
            clauses.push(weighted(phrase(self.body, &words_of(&quoted[1])), QUOTED));
        }
        for term in VOCABULARY.terms_in(&words) {
            let names = term
                .printed
                .iter()
                .map(|name| phrase(self.body, name))
                .collect();
            clauses.push(weighted(
                Box::new(DisjunctionMaxQuery::with_tie_breaker(names, 0.3)),
                PRINTED_NAME,
            ));
        }
        for (name, named) in VOCABULARY.statements_for(&words) {
            let is_statement = TermQuery::new(
                Term::from_field_text(self.statement, name),
                IndexRecordOption::Basic,
            );
            let bonus = if named {
                NAMED_STATEMENT
            } else {
                IMPLIED_STATEMENT
            };
            clauses.push(Box::new(ConstScoreQuery::new(
                Box::new(is_statement),
                bonus,
            )));
        }
        BooleanQuery::union(clauses)
    }
}

/// Writes `FY22` and `Q2'2023` as filings do, and drops possessive endings.
fn spell_out_periods(question: &str) -> String {
    let question = pattern!(r"(?i)\b(?:FY|CY)\s?'?(?:20)?([0-9]{2})(Q[1-4])?\b")
        .replace_all(question, "20$1 $2");
    let question = pattern!(r"(?i)\bQ([1-4])(20[0-9]{2})?\b").replace_all(
        &question,
        |found: &regex::Captures| {
            let ordinal =
                ["first", "second", "third", "fourth"][usize::from(found[1].as_bytes()[0] - b'1')];
            format!(
                "Q{} {ordinal} quarter {}",
                &found[1],
                found.get(2).map_or("", |year| year.as_str())
            )
        },
    );
    pattern!(r"['’]s\b").replace_all(&question, "").into_owned()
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
