//! Where the tools get their data: EDGAR, web search and prices, or a local corpus in place of them all.

mod blocked;
pub mod corpus;
mod cutoff;
pub mod edgar;
mod pages;
pub mod prices;
pub mod web;

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::NaiveDate;

use crate::base::error::{InputError, ToolError, mistake};
use crate::base::meter::Meter;
use crate::data::net::{NO_USER_AGENT, Net};
use corpus::Corpus;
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

pub struct Sources {
    pub net: Arc<Net>,
    corpus: Option<Arc<Corpus>>,
    pub edgar: edgar::Edgar,
    web: Option<web::Engine>,
    prices: prices::Feed,
}

impl Sources {
    pub fn new(net: Arc<Net>, corpus: Option<Corpus>) -> Result<Arc<Self>, InputError> {
        let (edgar, web, prices) = (
            edgar::Edgar::new(&net)?,
            web::Engine::new(&net)?,
            prices::Feed::new(&net)?,
        );
        Ok(Arc::new(Self {
            net,
            corpus: corpus.map(Arc::new),
            edgar,
            web,
            prices,
        }))
    }

    pub fn corpus_digest(&self) -> Option<String> {
        self.corpus.as_ref().map(|corpus| corpus.digest.clone())
    }

    /// What serves each tool that needs a source.
    pub fn describe(&self) -> BTreeMap<String, Option<String>> {
        let served = match &self.corpus {
            Some(corpus) => {
                let documents = corpus.has_documents().then_some("corpus");
                [
                    documents,
                    documents,
                    documents,
                    corpus.has_prices().then_some("corpus"),
                ]
            }
            None => {
                let pages = if self.net.has_sec() {
                    "the web and the SEC"
                } else {
                    "the web, without the SEC"
                };
                [
                    self.edgar.name(),
                    self.web.as_ref().map(web::Engine::name),
                    Some(pages),
                    Some(self.prices.name()),
                ]
            }
        };
        let tools = [
            "edgar_search",
            "web_search",
            "parse_html_page",
            "price_history",
        ];
        tools
            .into_iter()
            .zip(served)
            .map(|(tool, source)| (tool.to_owned(), source.map(str::to_owned)))
            .collect()
    }

    /// The same, for the tools that a run offers.
    pub fn describe_for(
        &self,
        tools: &[crate::base::chat::ToolSpec],
    ) -> BTreeMap<String, Option<String>> {
        self.describe()
            .into_iter()
            .filter(|(tool, _)| tools.iter().any(|spec| spec.name == *tool))
            .collect()
    }

    /// What to tell the user about a tool that lacks all or part of its source.
    pub fn advice(&self, tool: &str) -> Option<String> {
        let lacks_source = self.describe().get(tool)?.is_none();
        Some(match tool {
            "price_history" if lacks_source => {
                "has no source: the corpus holds no price files".to_owned()
            }
            _ if self.corpus.is_some() => lacks_source
                .then_some("has no source: the corpus holds no documents")?
                .to_owned(),
            "edgar_search" if lacks_source => format!("has no source: {NO_USER_AGENT}"),
            "web_search" if lacks_source => {
                "has no source: set TAVILY_API_KEY, BRAVE_API_KEY or SEARXNG_BASE_URL".to_owned()
            }
            "parse_html_page" if !self.net.has_sec() => {
                format!("cannot open filings: {NO_USER_AGENT}")
            }
            _ => return None,
        })
    }

    fn require(&self, tool: &str) -> Result<(), ToolError> {
        match self.advice(tool) {
            Some(advice) => {
                mistake!("{tool} is not available here. It {advice}. Use the other tools")
            }
            None => Ok(()),
        }
    }

    pub async fn filings(
        &self,
        search: edgar::Search,
        asking: Asking<'_>,
    ) -> Result<Vec<edgar::Filing>, ToolError> {
        self.require("edgar_search")?;
        match &self.corpus {
            Some(corpus) => corpus.filings(search, asking.meter).await,
            None => self.edgar.search(&search, asking).await,
        }
    }

    pub async fn web(
        &self,
        search: web::Search,
        asking: Asking<'_>,
    ) -> Result<Vec<web::Hit>, ToolError> {
        self.require("web_search")?;
        match (&self.corpus, &self.web) {
            (Some(corpus), _) => corpus.pages(search, asking.meter).await,
            (None, Some(engine)) => {
                self.without_later_filings(engine.search(&self.net, &search, asking).await?, asking)
                    .await
            }
            (None, None) => Ok(Vec::new()),
        }
    }

    /// A search engine does not date filings, and the number of one from the as-of year does not settle it.
    async fn without_later_filings(
        &self,
        hits: Vec<web::Hit>,
        asking: Asking<'_>,
    ) -> Result<Vec<web::Hit>, ToolError> {
        let mut kept = Vec::new();
        let year_before = asking.as_of - chrono::Months::new(12);
        for hit in hits {
            let doubtful = hit.url.parse().ok().filter(|url| {
                edgar::Accession::in_url(url).is_some_and(|it| it.is_certainly_after(year_before))
            });
            let date = match &doubtful {
                Some(url) => self.date_of(url, asking).await,
                None => Ok(None),
            };
            match date {
                Ok(date) => kept.push(web::Hit {
                    date: date.or(hit.date),
                    ..hit
                }),
                Err(ToolError::Mistake(_)) => {}
                Err(fault) => return Err(fault),
            }
        }
        Ok(kept)
    }

    pub async fn prices(
        &self,
        quote: &prices::Quote,
        asking: Asking<'_>,
    ) -> Result<prices::Series, ToolError> {
        self.require("price_history")?;
        let mut series = match &self.corpus {
            Some(corpus) => corpus.prices(quote)?,
            None => self.prices.history(&self.net, quote, asking).await?,
        };
        series.bars.retain(|date, _| quote.period.contains(*date));
        Ok(series)
    }
}
