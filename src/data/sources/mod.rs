//! Where the tools get their data: EDGAR, web search and prices, or a local corpus in place of
//! them all.

mod address;
mod address_date;
mod blocked;
pub mod corpus;
mod cutoff;
pub mod edgar;
mod fred;
mod page_check;
mod pages;
pub mod prices;
mod ticker;
pub mod web;

use std::sync::Arc;

use chrono::NaiveDate;
use serde_json::Value;

use crate::base::error::{InputError, ToolError};
use crate::base::meter::Meter;
use crate::data::net::{NO_USER_AGENT, Net};
use corpus::Corpus;
use corpus::manifest::Skipped;
pub use pages::Page;

/// The circumstances of one tool call.
#[derive(Clone, Copy)]
pub struct Asking<'a> {
    pub as_of: NaiveDate,
    pub meter: &'a Meter,
}

/// Days from `start` to `end`, both included. `end` is never after the as-of date.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Period {
    pub start: Option<NaiveDate>,
    pub end: NaiveDate,
}

impl Period {
    pub fn contains(&self, date: NaiveDate) -> bool {
        self.start.is_none_or(|start| start <= date) && date <= self.end
    }
}

/// A kind of data that tools draw on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Filings,
    WebSearch,
    Pages,
    Prices,
}

pub struct Sources {
    pub net: Arc<Net>,
    corpus: Option<Arc<Corpus>>,
    pub edgar: edgar::Edgar,
    web: Option<web::Engine>,
    prices: prices::Feed,
}

impl Sources {
    pub fn new(net: Arc<Net>, corpus: Option<Corpus>) -> Result<Arc<Self>, InputError> {
        Ok(Arc::new(Self {
            edgar: edgar::Edgar::new(&net)?,
            web: web::Engine::new(&net)?,
            prices: prices::Feed::new(&net)?,
            corpus: corpus.map(Arc::new),
            net,
        }))
    }

    pub fn corpus(&self) -> Option<&Corpus> {
        self.corpus.as_deref()
    }

    pub fn corpus_digest(&self) -> Option<String> {
        self.corpus.as_ref().map(|corpus| corpus.digest.clone())
    }

    /// The corpus's files that no tool will show.
    pub fn skipped_files(&self) -> Vec<Skipped> {
        self.corpus
            .as_deref()
            .map(Corpus::skipped)
            .unwrap_or_default()
    }

    /// What serves `source`, if anything does.
    pub fn provider(&self, source: Source) -> Option<&'static str> {
        match (&self.corpus, source) {
            (Some(corpus), Source::Prices) => corpus.has_prices().then_some("corpus"),
            (Some(corpus), _) => corpus.has_documents().then_some("corpus"),
            (None, Source::Filings) => self.edgar.name(),
            (None, Source::WebSearch) => self.web.as_ref().map(web::Engine::name),
            (None, Source::Pages) if self.net.has_sec() => Some("the web and the SEC"),
            (None, Source::Pages) => Some("the web, without the SEC"),
            (None, Source::Prices) => Some(self.prices.name()),
        }
    }

    /// Fails if what serves `source` is set up wrongly.
    pub fn check(&self, source: Source) -> Result<(), InputError> {
        match (&self.corpus, source) {
            (None, Source::Filings | Source::Pages) => self.net.check_sec(),
            _ => Ok(()),
        }
    }

    /// What to say, after its name, of a tool that lacks all or part of `source`.
    pub fn advice(&self, source: Source) -> Option<String> {
        if source == Source::Pages && self.corpus.is_none() && !self.net.has_sec() {
            return Some(format!("cannot open filings: {NO_USER_AGENT}"));
        }
        if self.provider(source).is_some() {
            return None;
        }
        let cause = match source {
            Source::Prices => "the corpus holds no price files",
            _ if self.corpus.is_some() => "the corpus holds no documents",
            Source::Filings | Source::Pages => NO_USER_AGENT,
            Source::WebSearch => "set TAVILY_API_KEY, BRAVE_API_KEY or SEARXNG_BASE_URL",
        };
        Some(format!("has no source: {cause}"))
    }

    /// How to get a dependable provider, where `source` has one that is only best effort.
    pub fn better_provider(&self, source: Source) -> Option<&'static str> {
        let is_yahoo = self.corpus.is_none() && matches!(self.prices, prices::Feed::Yahoo(_));
        (source == Source::Prices && is_yahoo)
            .then_some("For a dependable source, set TIINGO_API_KEY")
    }

    pub async fn filings(
        &self,
        search: edgar::Search,
        asking: Asking<'_>,
    ) -> Result<Vec<edgar::Filing>, ToolError> {
        match &self.corpus {
            Some(corpus) => corpus.filings(search, asking.meter).await,
            None => self.edgar.search(&search, asking).await,
        }
    }

    /// What to change in a search for filings that found nothing, where that can be known.
    pub async fn filings_advice(
        &self,
        search: edgar::Search,
        asking: Asking<'_>,
    ) -> Result<Option<String>, ToolError> {
        match &self.corpus {
            Some(corpus) => corpus.advice(search, asking).await.map(Some),
            None => Ok(None),
        }
    }

    pub async fn web(
        &self,
        search: web::Search,
        asking: Asking<'_>,
    ) -> Result<Vec<web::Hit>, ToolError> {
        match (&self.corpus, &self.web) {
            (Some(corpus), _) => corpus.pages(search, asking.meter).await,
            (None, Some(engine)) => {
                let hits = engine.search(&self.net, &search, asking).await?;
                self.without_later_filings(hits, asking).await
            }
            (None, None) => Ok(Vec::new()),
        }
    }

    /// A search engine does not date filings, and the number of one from the as-of year does not
    /// settle it.
    async fn without_later_filings(
        &self,
        hits: Vec<web::Hit>,
        asking: Asking<'_>,
    ) -> Result<Vec<web::Hit>, ToolError> {
        let mut kept = Vec::new();
        let year_before = asking.as_of - chrono::Months::new(12);
        for mut hit in hits {
            if edgar::is_filing_after(&hit.url, year_before)
                && let Ok(url) = address::parse_address(&hit.url)
            {
                match self.date_of(&url, asking).await {
                    Ok(date) => hit.date = date.or(hit.date),
                    Err(ToolError::Mistake(_)) => continue,
                    Err(fault) => return Err(fault),
                }
            }
            kept.push(hit);
        }
        Ok(kept)
    }

    pub async fn prices(
        &self,
        quote: &prices::Quote,
        asking: Asking<'_>,
    ) -> Result<prices::Series, ToolError> {
        let mut series = match &self.corpus {
            Some(corpus) => corpus.prices(quote)?,
            None => self.prices.history(&self.net, quote, asking).await?,
        };
        series.bars.retain(|date, _| quote.period.contains(*date));
        Ok(series)
    }
}

fn date_or_unknown<S: serde::Serializer>(
    date: &Option<NaiveDate>,
    out: S,
) -> Result<S::Ok, S::Error> {
    out.serialize_str(&date.map_or_else(|| "unknown".to_owned(), |date| date.to_string()))
}

/// The items of a JSON list, or none if `list` is something else.
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The day at the start of a field such as `2024-03-14T00:00:00Z`.
fn date(field: &Value) -> Option<NaiveDate> {
    field.as_str()?.get(..10)?.parse().ok()
}
