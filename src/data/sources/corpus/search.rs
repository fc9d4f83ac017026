//! Full-text search over a corpus, answering as EDGAR and as a web search engine would.

use std::collections::HashSet;
use std::sync::Arc;

use tantivy::collector::TopDocs;
use tantivy::query::{BooleanQuery, BoostQuery, Query};
use tantivy::schema::{Field, Schema};
use tantivy::{Searcher, TantivyDocument};

use super::manifest::About;
use super::{Corpus, Entry, query, text};
use crate::base::error::{Fault, ToolError};
use crate::base::meter::{Meter, blocking};
use crate::base::text::{clip, simplify};
use crate::data::document::{self, Document, index_in_memory, phrase, text_field, words_of};
use crate::data::net::Cache;
use crate::data::sources::edgar::{self, Filing, PAGE_SIZE, parse_cik};
use crate::data::sources::{Period, cutoff, ticker, web};

const EXCERPT_LENGTH: usize = 700;
/// How much more a word counts in a document's names than in its text.
const NAME_BOOST: f32 = 2.0;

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

struct Scored<'a> {
    score: f32,
    document: &'a Indexed,
}

impl Corpus {
    /// Built on first use. That is the harness's time and not the tool's.
    async fn index(&self, meter: &Meter) -> Result<Arc<Index>, Fault> {
        let build = || {
            let entries = self.documents.clone();
            let cache = self.cache.clone();
            blocking(move || Index::build(&entries, cache.as_ref()).map(Arc::new))
        };
        meter.wait(self.index.get_or_try_init(build)).await.cloned()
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
    fn build(entries: &[Entry], cache: Option<&Cache>) -> Result<Self, Fault> {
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
        let mut schema = Schema::builder();
        let body = schema.add_text_field("body", text_field());
        let names = schema.add_text_field("names", text_field());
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
            searcher: index_in_memory(schema.build(), fields).map_err(failed)?,
            documents,
            body,
            names,
        })
    }

    /// Best first, and newest first among equals. A document of unknown date is kept unless it must
    /// be later.
    fn ranked(&self, query: &dyn Query, period: Period) -> tantivy::Result<Vec<&Indexed>> {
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

    fn filings(&self, search: &edgar::Search) -> tantivy::Result<Vec<Filing>> {
        let mut of_companies = HashSet::new();
        for company in &search.companies {
            of_companies.extend(
                self.documents_of(company)
                    .iter()
                    .map(|document| &document.url),
            );
        }
        let is_of_wanted_company = |document: &&Indexed| {
            search.companies.is_empty() || of_companies.contains(&document.url)
        };
        let forms = search.wanted_forms();
        let is_of_wanted_form = |filing: &Filing| {
            [&filing.form_type, &filing.document_type]
                .iter()
                .any(|form| forms.include(form.as_deref().unwrap_or("")))
        };
        let ranked = self.ranked(&*query::parse(&search.query, self.body), search.period)?;
        Ok(ranked
            .into_iter()
            .filter(is_of_wanted_company)
            .map(filing)
            .filter(is_of_wanted_form)
            .skip(search.skipped())
            .take(PAGE_SIZE)
            .collect())
    }

    /// `company` is a CIK, a ticker or a name.
    fn documents_of(&self, company: &str) -> Vec<&Indexed> {
        let mut found = ticker::of_company(company, &self.documents, |document| {
            document.about.ticker.as_deref().unwrap_or("")
        });
        let cik = parse_cik(company);
        for document in &self.documents {
            let about = &document.about;
            let has_name = about.company.as_deref().map(simplify) == Some(simplify(company));
            if has_name || (cik.is_some() && about.cik == cik) {
                found.push(document);
            }
        }
        found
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

fn filing(document: &Indexed) -> Filing {
    let about = document.about.clone();
    let mut form_type = about.form.clone();
    let mut document_type = about.form.clone();
    if let Some((form, exhibit)) = about.form.as_ref().and_then(|form| form.split_once(" EX-")) {
        form_type = Some(form.to_owned());
        document_type = Some(format!("EX-{exhibit}"));
    }
    Filing {
        accession_no: about.accession,
        cik: about.cik.map(|cik| cik.to_string()),
        company_name_long: about.company,
        ticker: about.ticker,
        description: about.title,
        form_type,
        document_type,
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
