//! Fetching and reading one document, unless it is from after the as-of date.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use chrono::NaiveDate;
use url::Url;

use super::address::parse_address;
use super::edgar::Accession;
use super::page_check::check_page;
use super::{Asking, Sources, address_date, blocked, cutoff};
use crate::base::blob::Blob;
use crate::base::error::{ToolError, mistake};
use crate::base::text::{dates, pattern};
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
                    "{url} is not in the local corpus, and nothing else can be fetched here. \
                     Use an address from a search result"
                ),
            }
        }
        let mut filed = self.date_of(&url, asking).await?;
        let response = self.download(url.clone(), asking).await?;
        if response.url != url {
            filed = self.date_of(&response.url, asking).await?.or(filed);
        }
        let vintage = self.fred_vintage(&response, asking).await;
        let response = vintage.unwrap_or(response);
        let as_of = asking.as_of;
        let bytes = response.body.clone();
        let url = response.url.to_string();
        let read = move || {
            let origin = Origin {
                url: Some(&response.url),
                content_type: response.content_type.as_deref(),
            };
            read_as_of(&response.body.bytes, origin, filed, as_of)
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
        refuse_current_data(url, asking.as_of)?;
        let date = match Accession::in_url(url) {
            Some(accession) if accession.is_certainly_after(asking.as_of) => {
                return Err(too_late(asking.as_of));
            }
            Some(accession) => self.edgar.filing_date(&accession, asking).await?,
            None if address_date::is_after(url, asking.as_of) => {
                return Err(too_late(asking.as_of));
            }
            None => address_date::published(url),
        };
        if date.is_some_and(|date| date > asking.as_of) {
            Err(too_late(asking.as_of))
        } else {
            Ok(date)
        }
    }

    pub async fn download(&self, url: Url, asking: Asking<'_>) -> Result<Response, ToolError> {
        let fetch = |freshness, check| {
            let fetch = Fetch {
                forbid: blocked::reason,
                ..Fetch::get(url.clone(), freshness, check)
            };
            self.net.fetch(fetch, asking.meter)
        };
        let Some(accession) = Accession::in_url(&url) else {
            return fetch(Freshness::AsOf(asking.as_of), &check_page).await;
        };
        // The SEC answers 503 for some addresses that do not exist, so its folder's listing is
        // asked before any retry.
        let was_unavailable = AtomicBool::new(false);
        let stop_if_unavailable = |response: &Response| {
            if response.status == 503 {
                was_unavailable.store(true, Ordering::Relaxed);
                mistake!("unavailable");
            }
            check_page(response)
        };
        let first_try = fetch(Freshness::Forever, &stop_if_unavailable).await;
        if !was_unavailable.load(Ordering::Relaxed) {
            return first_try;
        }
        if self.edgar.lacks(&accession, &url, asking).await? {
            mistake!(
                "{url} was not found. Take addresses from edgar_search rather than building them"
            );
        }
        fetch(Freshness::Forever, &check_page).await
    }
}

/// Refuses the addresses that show today's data in a form that cannot be cut at the as-of date.
fn refuse_current_data(url: &Url, as_of: NaiveDate) -> Result<(), ToolError> {
    let sec_listing = pattern!(
        r"(?x) ^/ (
            cgi-bin/ ( browse | srch | current | own-disp )
          | api/xbrl/frames/
          | Archives/edgar/ (
                ( daily | full ) -index
              | data/ [0-9]+ /? ( index\.\w+ )? $  # a company's folder
            )
        )"
    );
    if is_sec(url) && sec_listing.is_match(url.path()) {
        mistake!(
            "this listing shows the SEC's records as they are now, not as of {as_of}. \
             Use edgar_search"
        );
    }
    let fred_series = pattern!(r"^\w+://fred\.stlouisfed\.org/(data|series)/\w+/?($|\?)");
    if fred_series.is_match(url.as_str()) {
        mistake!(
            "this page shows the series as it is now. \
             Open https://fred.stlouisfed.org/graph/fredgraph.csv?id=SERIES"
        );
    }
    let yahoo_prices = pattern!(r"^/v[0-9]+/finance/(chart|spark|quote)");
    if yahoo_prices.is_match(url.path()) {
        mistake!("this address gives prices as they are now. Use price_history");
    }
    Ok(())
}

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
    let left = cut.as_ref().and_then(|cut| cut.bytes.as_deref());
    let reading = document::read(left.unwrap_or(&bytes), origin).map_err(unreadable)?;
    let cut_at = cut.filter(|cut| cut.is_complete).map(|_| as_of);
    let date = known
        .max(reading.date)
        .or(cut_at)
        .or_else(|| document::dateline(&reading.text));
    if date.is_some_and(|date| date > as_of) {
        return Err(too_late(as_of));
    }
    // A change that is dated tomorrow in another time zone is no news from the future.
    if as_of < dates::today() && reading.changed.is_some_and(|changed| changed > as_of) {
        mistake!(
            "this page was changed after {as_of}, the as-of date, and its earlier text is not \
             available. Use another source"
        );
    }
    Ok(Reading { date, ..reading })
}

/// It gives neither the date nor the title, which would be news from the future.
pub(super) fn too_late(as_of: NaiveDate) -> ToolError {
    ToolError::Mistake(format!(
        "this document is dated after {as_of}, the as-of date, so it is not available"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_secs_listings_are_refused_and_its_filings_are_not() {
        for (path, is_refused) in [
            ("cgi-bin/browse-edgar", true),
            ("api/xbrl/frames/us-gaap/Assets/USD/CY2023Q4I.json", true),
            ("Archives/edgar/full-index/2024/", true),
            ("Archives/edgar/data/320193/index.json", true),
            ("Archives/edgar/data/320193/000032019324000123/", false),
        ] {
            let url = format!("https://www.sec.gov/{path}").parse().unwrap();
            assert_eq!(
                refuse_current_data(&url, NaiveDate::MAX).is_err(),
                is_refused,
                "{path}"
            );
        }
    }
}
