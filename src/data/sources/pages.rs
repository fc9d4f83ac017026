//! Fetching and reading one document, unless it is from after the as-of date.

use std::sync::Arc;

use chrono::NaiveDate;
use url::Url;

use super::address::{date_in_address, is_of_later_month, parse_address};
use super::edgar::Accession;
use super::page_check::check_page;
use super::{Asking, Sources, blocked, cutoff};
use crate::base::blob::Blob;
use crate::base::error::{ToolError, mistake};
use crate::base::text::pattern;
use crate::data::document::{self, Origin, Reading};
use crate::data::net::{Fetch, Freshness, Response, is_sec};

pub struct Page {
    /// After redirects.
    pub url: String,
    pub bytes: Arc<Blob>,
    pub reading: Reading,
}

impl Sources {
    pub async fn page(&self, address: &str, asking: Asking<'_>) -> Result<Page, ToolError> {
        let url = parse_address(address)?;
        if let Some(corpus) = &self.corpus {
            match corpus.page(&url, asking).await? {
                Some(page) => return Ok(page),
                None if self.net.allows(&url) => {}
                None => mistake!(
                    "{url} is not in the local corpus, and nothing else can be fetched here. Use an address from a search result"
                ),
            }
        }
        let mut filed = self.date_of(&url, asking).await?;
        let response = self.download(url.clone(), asking).await?;
        if response.url != url {
            filed = self.date_of(&response.url, asking).await?.or(filed);
        }
        let (as_of, bytes, url) = (
            asking.as_of,
            response.body.clone(),
            response.url.to_string(),
        );
        let read = move || {
            read_as_of(
                &response.body.bytes,
                Origin {
                    url: Some(&response.url),
                    content_type: response.content_type.as_deref(),
                },
                filed,
                as_of,
            )
        };
        Ok(Page {
            url,
            bytes,
            reading: asking.meter.compute(read).await?,
        })
    }

    /// The date that can be known from an address, checked before anything is downloaded.
    pub(super) async fn date_of(
        &self,
        url: &Url,
        asking: Asking<'_>,
    ) -> Result<Option<NaiveDate>, ToolError> {
        if is_sec(url) && pattern!(r"^/(cgi-bin/(browse|srch|current|own-disp)|api/xbrl/frames/|Archives/edgar/((daily|full)-index|data/[0-9]+/?(index\.\w+)?$))").is_match(url.path()) {
            mistake!("this listing shows the SEC's records as they are now, not as of {}. Use edgar_search", asking.as_of);
        }
        // These hold a whole series in a form whose rows cannot be cut.
        if pattern!(r"^\w+://fred\.stlouisfed\.org/(data|series)/\w+/?($|\?)")
            .is_match(url.as_str())
        {
            mistake!(
                "this page shows the series as it is now. Open https://fred.stlouisfed.org/graph/fredgraph.csv?id=SERIES"
            );
        }
        if pattern!(r"^/v[0-9]+/finance/(chart|spark|quote)").is_match(url.path()) {
            mistake!("this address gives prices as they are now. Use price_history");
        }
        let date = match Accession::in_url(url) {
            Some(accession) if accession.is_certainly_after(asking.as_of) => {
                return Err(too_late(asking.as_of));
            }
            Some(accession) => self.edgar.filing_date(&accession, asking).await?,
            None if is_of_later_month(url.as_str(), asking.as_of) => {
                return Err(too_late(asking.as_of));
            }
            None => date_in_address(url.as_str()),
        };
        if date.is_some_and(|date| date > asking.as_of) {
            Err(too_late(asking.as_of))
        } else {
            Ok(date)
        }
    }

    pub async fn download(&self, url: Url, asking: Asking<'_>) -> Result<Response, ToolError> {
        let accession = Accession::in_url(&url);
        let freshness = if accession.is_some() {
            Freshness::Forever
        } else {
            Freshness::AsOf(asking.as_of)
        };
        let fetch = |check| {
            self.net.fetch(
                Fetch {
                    forbid: blocked::reason,
                    ..Fetch::get(url.clone(), freshness, check)
                },
                asking.meter,
            )
        };
        let Some(accession) = accession else {
            return fetch(&check_page).await;
        };
        // The SEC answers 503 for some addresses that do not exist, so its folder's listing is asked before any retry.
        let doubt = |response: &Response| {
            if response.status == 503 {
                mistake!("{UNAVAILABLE}")
            } else {
                check_page(response)
            }
        };
        match fetch(&doubt).await {
            Err(ToolError::Mistake(reason)) if reason == UNAVAILABLE => {
                match self.edgar.lacks(&accession, &url, asking).await? {
                    true => mistake!(
                        "{url} was not found. Take addresses from edgar_search rather than building them"
                    ),
                    false => fetch(&check_page).await,
                }
            }
            result => result,
        }
    }
}

const UNAVAILABLE: &str = "unavailable";

/// Reads `bytes` as they may be seen on `as_of`. `known` is their date from elsewhere.
pub(super) fn read_as_of(
    bytes: &[u8],
    origin: Origin,
    known: Option<NaiveDate>,
    as_of: NaiveDate,
) -> Result<Reading, ToolError> {
    let unreadable = |error| ToolError::Mistake(format!("the document cannot be read: {error}"));
    let bytes = document::unzipped(bytes).map_err(unreadable)?;
    let cut = cutoff::cut(&bytes, as_of);
    let reading = document::read(cut.as_deref().unwrap_or(&bytes), origin).map_err(unreadable)?;
    let date = known.max(reading.date).or(cut.map(|_| as_of));
    if date.is_some_and(|date| date > as_of) {
        Err(too_late(as_of))
    } else {
        Ok(Reading { date, ..reading })
    }
}

/// It gives neither the date nor the title, which would be news from the future.
pub(super) fn too_late(as_of: NaiveDate) -> ToolError {
    ToolError::Mistake(format!(
        "this document is dated after {as_of}, the as-of date, so it is not available"
    ))
}
