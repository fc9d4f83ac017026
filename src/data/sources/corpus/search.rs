//! Full-text search over a corpus, and its answers as a web search engine.

use std::sync::Arc;

use tantivy::collector::TopDocs;
use tantivy::query::{BooleanQuery, BoostQuery, Query};
use tantivy::schema::{Field, Schema};
use tantivy::{Searcher, TantivyDocument};

use super::labels::Cover;
use super::manifest::About;
use super::{Corpus, Entry, text};
use crate::base::error::{Fault, ToolError};
use crate::base::meter::{Meter, blocking};
use crate::base::text::clip;
use crate::data::document::{self, Document, index_in_memory, phrase, text_field, words_of};
use crate::data::net::Cache;
use crate::data::sources::{Period, cutoff, web};

const EXCERPT_LENGTH: usize = 700;
/// How much more a word counts in a document's names than in its text.
const NAME_BOOST: f32 = 2.0;

pub struct Index {
    pub documents: Vec<Indexed>,
    pub searcher: Searcher,
    pub body: Field,
    /// The company, ticker, form and title.
    names: Field,
    /// Those, with the file's name, the year and the quarter.
    pub labels: Field,
}

pub struct Indexed {
    pub about: About,
    pub url: String,
    text: Document,
    /// It holds dated rows, some of which may be later than the as-of date.
    has_rows: bool,
}

struct Scored<'a> {
    score: f32,
    document: &'a Indexed,
}

impl Corpus {
    /// Built on first use. That is the harness's time and not the tool's.
    pub(super) async fn index(&self, meter: &Meter) -> Result<Arc<Index>, Fault> {
        let build = || {
            let entries = self.documents.clone();
            let cache = self.cache.clone();
            blocking(move || Index::build(&entries, cache.as_ref()).map(Arc::new))
        };
        meter.wait(self.index.get_or_try_init(build)).await.cloned()
    }

    pub(in crate::data::sources) async fn pages(
        &self,
        search: web::Search,
        meter: &Meter,
    ) -> Result<Vec<web::Hit>, ToolError> {
        let index = self.index(meter).await?;
        Ok(meter
            .compute(move || index.pages(&search))
            .await
            .map_err(failed)?)
    }
}

pub fn failed(error: tantivy::TantivyError) -> Fault {
    Fault::rejected(format!("the corpus cannot be searched: {error}"))
}

impl Index {
    fn build(entries: &[Entry], cache: Option<&Cache>) -> Result<Self, Fault> {
        let documents = read_all(entries, cache)?;
        let mut schema = Schema::builder();
        let body = schema.add_text_field("body", text_field());
        let names = schema.add_text_field("names", text_field());
        let labels = schema.add_text_field("labels", text_field());
        let covers: Vec<Cover> = documents
            .iter()
            .map(|document| Cover::of(&document.about, document.text.text()))
            .collect();
        let fields = documents.iter().zip(&covers).map(|(document, cover)| {
            let Indexed { about, text, .. } = document;
            let mut fields = TantivyDocument::new();
            fields.add_text(body, text.text());
            for name in [&about.title, &about.company, &about.ticker, &about.form]
                .into_iter()
                .flatten()
            {
                fields.add_text(body, name);
                fields.add_text(names, name);
            }
            for label in cover.labels(&covers) {
                fields.add_text(labels, label);
            }
            fields
        });
        Ok(Self {
            searcher: index_in_memory(schema.build(), fields).map_err(failed)?,
            documents,
            body,
            names,
            labels,
        })
    }

    /// Best first, and newest first among equals. A document of unknown date is kept unless it must
    /// be later.
    pub fn ranked(&self, query: &dyn Query, period: Period) -> tantivy::Result<Vec<&Indexed>> {
        let hits = self.searcher.search(
            query,
            &TopDocs::with_limit(self.documents.len().max(1)).order_by_score(),
        )?;
        let mut scored = Vec::new();
        for (score, hit) in hits {
            let document = &self.documents[hit.doc_id as usize];
            if document.may_be_in(period) {
                scored.push(Scored { score, document });
            }
        }
        scored.sort_by(|a, b| {
            let earliest = |hit: &Scored| hit.document.about.earliest();
            b.score
                .total_cmp(&a.score)
                .then(earliest(b).cmp(&earliest(a)))
                .then(a.document.url.cmp(&b.document.url))
        });
        Ok(scored.into_iter().map(|hit| hit.document).collect())
    }

    fn pages(&self, search: &web::Search) -> tantivy::Result<Vec<web::Hit>> {
        let words = words_of(&search.query);
        let mut choices: Vec<Box<dyn Query>> = Vec::new();
        for word in words.chunks(1) {
            let in_names = BoostQuery::new(phrase(self.names, word), NAME_BOOST);
            choices.push(phrase(self.body, word));
            choices.push(Box::new(in_names));
        }
        let ranked = self.ranked(&BooleanQuery::union(choices), search.period)?;
        let best = ranked.into_iter().take(search.most);
        Ok(best
            .map(|document| document.hit(&search.query, &words))
            .collect())
    }
}

impl Indexed {
    fn may_be_in(&self, period: Period) -> bool {
        self.about.filed.is_none_or(|date| period.contains(date))
            && self.about.earliest().is_none_or(|date| date <= period.end)
    }

    fn hit(&self, query: &str, words: &[String]) -> web::Hit {
        web::Hit {
            url: self.url.clone(),
            title: self
                .about
                .title()
                .unwrap_or_else(|| self.about.file.clone()),
            excerpt: if self.has_rows {
                "A table of dated rows.".to_owned()
            } else {
                excerpt(&self.text, query, words)
            },
            date: self.about.filed,
        }
    }
}

fn read_all(entries: &[Entry], cache: Option<&Cache>) -> Result<Vec<Indexed>, Fault> {
    let mut documents = Vec::new();
    for entry in entries {
        // To leave out a file that only cannot be opened just now would change what is found.
        let bytes = entry
            .place
            .bytes()
            .map_err(|error| Fault::rejected(error.0))?;
        match read(entry, &bytes, cache) {
            Ok(document) => documents.push(document),
            Err(cause) => {
                tracing::warn!("{} is left out of searches: {cause}", entry.about.file)
            }
        }
    }
    Ok(documents)
}

fn read(entry: &Entry, bytes: &[u8], cache: Option<&Cache>) -> Result<Indexed, String> {
    let reading = text::read(entry, bytes, cache)?;
    let dated = entry.about.filed.max(reading.date);
    let dated = dated.or_else(|| document::dateline(&reading.text));
    let about = About {
        filed: dated.max(reading.changed),
        title: entry.about.title().or(reading.title),
        ..entry.about.clone()
    };
    let has_rows = document::unzipped(bytes)
        .is_ok_and(|bytes| cutoff::cut(&bytes, chrono::NaiveDate::MAX).is_some());
    Ok(Indexed {
        about,
        url: entry.url.to_string(),
        text: Document::new(reading.text),
        has_rows,
    })
}

/// The best passage, from its line that holds most of the query's words.
fn excerpt(document: &Document, query: &str, words: &[String]) -> String {
    let best = document
        .find(query, 1, &[])
        .unwrap_or_default()
        .pop()
        .map(|passage| passage.text);
    let text = best
        .as_deref()
        .unwrap_or_else(|| document.slice(0..EXCERPT_LENGTH));
    let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
    let matches = |line: &str| {
        let own = words_of(line);
        words.iter().filter(|word| own.contains(word)).count()
    };
    let first = (0..lines.len())
        .min_by_key(|index| std::cmp::Reverse(matches(lines[*index])))
        .unwrap_or(0);
    clip(&lines[first..].join("\n"), EXCERPT_LENGTH).into_owned()
}
