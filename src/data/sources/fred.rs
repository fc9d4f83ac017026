//! Asks ALFRED, FRED's archive, for a series as it stood on the as-of date.

use std::time::Duration;

use chrono::NaiveDate;
use url::Url;

use super::{Asking, Sources, blocked, cutoff};
use crate::base::error::mistake;
use crate::base::text::dates;
use crate::data::net::{Fetch, Freshness, Response};

/// FRED's own answer is at hand, so the archive is not worth a long wait.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

impl Sources {
    /// The vintage of `current`, if that is a series of FRED's whose rows are published late.
    /// Daily series are left alone: they are seldom revised, and the archive lacks the last days.
    pub(super) async fn fred_vintage(
        &self,
        current: &Response,
        asking: Asking<'_>,
    ) -> Option<Response> {
        let as_of = asking.as_of;
        let url = vintage_address(&current.url, as_of)?;
        let bytes = current.body.clone();
        let is_late = move || cutoff::is_published_late(&bytes.bytes);
        if as_of >= dates::today() || !asking.meter.compute(is_late).await {
            return None;
        }
        let check = |response: &Response| {
            if response.status != 200 || !cutoff::is_vintage(&response.text(), as_of) {
                mistake!("no vintage");
            }
            Ok(())
        };
        let fetch = Fetch {
            forbid: blocked::reason,
            ..Fetch::get(url, Freshness::AsOf(as_of), &check)
        };
        let answer = tokio::time::timeout(LONGEST_WAIT, self.net.fetch(fetch, asking.meter));
        answer.await.ok()?.ok()
    }
}

fn vintage_address(current: &Url, as_of: NaiveDate) -> Option<Url> {
    let folder = current.path().strip_suffix("/fredgraph.csv")?;
    let (_, series) = current.query_pairs().find(|(name, _)| name == "id")?;
    let mut url = current.clone();
    if url.domain() == Some("fred.stlouisfed.org") {
        url.set_host(Some("alfred.stlouisfed.org")).ok()?;
    }
    url.set_path(&format!("{folder}/alfredgraph.csv"));
    let others = current
        .query_pairs()
        .filter(|(name, _)| name != "vintage_date");
    let one_for_each = vec![as_of.to_string(); series.split(',').count()];
    url.query_pairs_mut()
        .clear()
        .extend_pairs(others)
        .append_pair("vintage_date", &one_for_each.join(","));
    Some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_series_is_asked_for_as_of_the_date() {
        let current = "https://fred.stlouisfed.org/graph/fredgraph.csv\
            ?id=GDP,PCEC&vintage_date=2026-01-01&cosd=2020-01-01";
        let url = vintage_address(&current.parse().unwrap(), "2024-03-01".parse().unwrap());
        assert_eq!(
            url.unwrap().as_str(),
            "https://alfred.stlouisfed.org/graph/alfredgraph.csv\
             ?id=GDP%2CPCEC&cosd=2020-01-01&vintage_date=2024-03-01%2C2024-03-01"
        );
    }
}
