//! A tantivy index, for a collection of documents that is searched many times.

use tantivy::directory::RamDirectory;
use tantivy::query::{PhraseQuery, Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{ReloadPolicy, Searcher, TantivyDocument, Term};

use super::words::analyzer;

/// The least that tantivy lets a writer have.
const WRITER_BYTES: usize = 15_000_000;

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
