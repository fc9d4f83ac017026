//! Full-text search over a corpus, answering as EDGAR and as a web search engine would.

use std::sync::Arc;

use tantivy::collector::TopDocs;
use tantivy::query::{BooleanQuery, BoostQuery, Query};
use tantivy::schema::{Field, Schema};
use tantivy::{Searcher, TantivyDocument};

use super::manifest::About;
use super::{Corpus, Entry, query};
use crate::base::blob::{Blob, fingerprint};
use crate::base::error::{Fault, ToolError};
use crate::base::meter::{Meter, blocking};
use crate::base::text::{clip, simplify};
use crate::data::document::{
    self, Document, Reading, index_in_memory, phrase, text_field, words_of,
};
use crate::data::net::Cache;
use crate::data::sources::edgar::{self, Filing, PAGE_SIZE, parse_cik};
use crate::data::sources::{Period, cutoff, web};

const EXCERPT: usize = 700;

pub struct Index {
    documents: Vec<Indexed>,
    searcher: Searcher,
    body: Field,
    /// The company, ticker, form and title.
    names: Field,
}

struct Indexed {
    about: About,
    url: String,
    text: Document,
    /// It holds dated rows, some of which may be later than the as-of date.
    has_rows: bool,
}

impl Corpus {
    /// Built on first use. That is the harness's time and not the tool's.
    async fn index(&self, meter: &Meter) -> Result<Arc<Index>, Fault> {
        let build = || {
            let (entries, cache) = (self.documents.clone(), self.cache.clone());
            blocking(move || {
                Index::build(&entries, cache.as_ref())
                    .map(Arc::new)
                    .map_err(failed)
            })
        };
        meter.wait(self.index.get_or_init(build)).await.clone()
    }

    pub(in crate::data::sources) async fn filings(
        &self,
        search: edgar::Search,
        meter: &Meter,
    ) -> Result<Vec<Filing>, ToolError> {
        let index = self.index(meter).await?;
        Ok(meter
            .compute(move || index.filings(&search))
            .await
            .map_err(failed)?)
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

fn failed(error: tantivy::TantivyError) -> Fault {
    Fault::rejected(format!("the corpus cannot be searched: {error}"))
}

impl Index {
    fn build(entries: &[Entry], cache: Option<&Cache>) -> tantivy::Result<Self> {
        let read = |entry: &Entry| {
            read(entry, cache)
                .inspect_err(|cause| {
                    tracing::warn!("{} is left out of searches: {cause}", entry.about.file)
                })
                .ok()
        };
        let documents: Vec<Indexed> = entries.iter().filter_map(read).collect();
        let mut schema = Schema::builder();
        let (body, names) = (
            schema.add_text_field("body", text_field()),
            schema.add_text_field("names", text_field()),
        );
        let fields = documents.iter().map(|Indexed { about, text, .. }| {
            let mut fields = TantivyDocument::new();
            fields.add_text(body, text.text());
            for name in [&about.title, &about.company, &about.ticker, &about.form]
                .into_iter()
                .flatten()
            {
                fields.add_text(body, name);
                fields.add_text(names, name);
            }
            fields
        });
        Ok(Self {
            searcher: index_in_memory(schema.build(), fields)?,
            documents,
            body,
            names,
        })
    }

    /// Best first, and newest first among equals. A document of unknown date is kept unless it must be later.
    fn ranked(&self, query: &dyn Query, period: Period) -> tantivy::Result<Vec<&Indexed>> {
        let hits = self.searcher.search(
            query,
            &TopDocs::with_limit(self.documents.len().max(1)).order_by_score(),
        )?;
        let mut hits: Vec<_> = hits
            .into_iter()
            .map(|(score, hit)| (score, &self.documents[hit.doc_id as usize]))
            .collect();
        hits.sort_by(|a, b| {
            b.0.total_cmp(&a.0)
                .then(b.1.about.earliest().cmp(&a.1.about.earliest()))
                .then(a.1.url.cmp(&b.1.url))
        });
        let in_period = |about: &About| {
            about.filed.is_none_or(|date| period.contains(date))
                && about.earliest().is_none_or(|date| date <= period.end)
        };
        Ok(hits
            .into_iter()
            .map(|(_, document)| document)
            .filter(|document| in_period(&document.about))
            .collect())
    }

    fn filings(&self, search: &edgar::Search) -> tantivy::Result<Vec<Filing>> {
        let is_company = |about: &About, wanted: &String| {
            parse_cik(wanted).is_some_and(|cik| about.cik == Some(cik))
                || [&about.ticker, &about.company]
                    .into_iter()
                    .flatten()
                    .any(|name| simplify(name) == simplify(wanted))
        };
        let ranked = self.ranked(&*query::parse(&search.query, self.body), search.period)?;
        let of_companies = ranked.into_iter().filter(|it| {
            search.companies.is_empty()
                || search
                    .companies
                    .iter()
                    .any(|wanted| is_company(&it.about, wanted))
        });
        let of_forms = of_companies.map(filing).filter(|it| {
            [&it.form_type, &it.document_type]
                .iter()
                .any(|form| search.wants_form(form.as_deref().unwrap_or("")))
        });
        Ok(of_forms.skip(search.skipped()).take(PAGE_SIZE).collect())
    }

    fn pages(&self, search: &web::Search) -> tantivy::Result<Vec<web::Hit>> {
        let words = words_of(&search.query);
        let in_names =
            |word| Box::new(BoostQuery::new(phrase(self.names, word), 2.0)) as Box<dyn Query>;
        let query = BooleanQuery::union(
            words
                .chunks(1)
                .flat_map(|word| [phrase(self.body, word), in_names(word)])
                .collect(),
        );
        let hit = |document: &Indexed| web::Hit {
            url: document.url.clone(),
            title: document
                .about
                .title()
                .unwrap_or_else(|| document.about.file.clone()),
            excerpt: if document.has_rows {
                "A table of dated rows.".to_owned()
            } else {
                excerpt(&document.text, &search.query, &words)
            },
            date: document.about.filed,
        };
        Ok(self
            .ranked(&query, search.period)?
            .into_iter()
            .take(search.most)
            .map(hit)
            .collect())
    }
}

fn read(entry: &Entry, cache: Option<&Cache>) -> Result<Indexed, String> {
    let bytes = entry.place.bytes().map_err(|error| error.0)?;
    let cache = cache.filter(|_| bytes.starts_with(b"%PDF")).map(|cache| {
        (
            cache,
            fingerprint(&(env!("CARGO_PKG_VERSION"), &entry.hash)),
        )
    });
    let reading = match cache.as_ref().and_then(|(cache, key)| cache.get::<()>(key)) {
        Some(((), text)) => Reading {
            text: String::from_utf8_lossy(&text.bytes).into_owned(),
            ..Reading::default()
        },
        None => {
            let reading =
                document::read(&bytes, entry.origin()).map_err(|error| error.to_string())?;
            cache
                .iter()
                .for_each(|(cache, key)| cache.put(key, &(), &Blob::new(reading.text.clone())));
            reading
        }
    };
    let about = About {
        filed: entry.about.filed.max(reading.date),
        title: entry.about.title().or(reading.title),
        ..entry.about.clone()
    };
    let has_rows = crate::data::document::unzipped(&bytes)
        .is_ok_and(|bytes| cutoff::cut(&bytes, chrono::NaiveDate::MAX).is_some());
    Ok(Indexed {
        about,
        url: entry.url.to_string(),
        text: Document::new(reading.text),
        has_rows,
    })
}

fn filing(document: &Indexed) -> Filing {
    let about = document.about.clone();
    let (form, exhibit) = match about
        .form
        .as_deref()
        .and_then(|form| form.split_once(" EX-"))
    {
        Some((form, exhibit)) => (Some(form.to_owned()), Some(format!("EX-{exhibit}"))),
        None => (about.form.clone(), about.form.clone()),
    };
    Filing {
        accession_no: about.accession,
        cik: about.cik.map(|cik| cik.to_string()),
        company_name_long: about.company,
        ticker: about.ticker,
        description: about.title,
        form_type: form,
        document_type: exhibit,
        filing_url: document.url.clone(),
        filed_at: about.filed,
        period_of_report: about.period,
    }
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
        .unwrap_or_else(|| document.slice(0..EXCERPT));
    let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
    let matches = |line: &str| {
        let own = words_of(line);
        words.iter().filter(|word| own.contains(word)).count()
    };
    let first = (0..lines.len())
        .min_by_key(|index| std::cmp::Reverse(matches(lines[*index])))
        .unwrap_or(0);
    clip(&lines[first..].join("\n"), EXCERPT).into_owned()
}
