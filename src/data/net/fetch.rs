//! Requests to data services and for web pages.

use chrono::Utc;

use super::{Fetch, Freshness, Net, Response, is_sec};
use crate::base::blob::fingerprint;
use crate::base::error::{ToolError, mistake};
use crate::base::meter::{Meter, blocking};

const MOST_REDIRECTS: usize = 10;
impl Net {
    pub async fn fetch(&self, fetch: Fetch<'_>, meter: &Meter) -> Result<Response, ToolError> {
        if let Some(reason) = (fetch.forbid)(&fetch.url) {
            return Err(ToolError::Mistake(reason));
        }
        let Some(cache) = &self.cache else {
            return self.follow(&fetch, meter).await;
        };
        let day = match fetch.freshness {
            Freshness::Forever => None,
            Freshness::AsOf(date) => Some(date.min(Utc::now().date_naive())),
        };
        // What was fetched from an allowed host must not be served to a run that does not allow it.
        let guard = fetch
            .service
            .is_none()
            .then(|| self.sec.mirrored(&fetch.url).filter(|_| is_sec(&fetch.url)));
        let allowed =
            (guard.is_some() && !is_sec(&fetch.url)).then(|| format!("{:?}", self.allowed));
        let key = fingerprint(&(fetch.url.as_str(), &fetch.json, day, guard, allowed));
        let _turn = meter.wait(self.in_flight.enter(&key)).await;
        let (cache, entry) = (cache.clone(), (cache.clone(), key.clone()));
        if let Some((response, body)) = blocking(move || entry.0.get::<Response>(&entry.1)).await {
            return Ok(Response {
                body: body.into(),
                ..response
            });
        }
        let response = self.follow(&fetch, meter).await?;
        let store = move || {
            cache.put(&key, &response, &response.body);
            response
        };
        Ok(meter.wait(meter.compute(store)).await)
    }

    /// Follows redirects by hand, so that each hop meets the guard and the SEC's rules.
    async fn follow(&self, fetch: &Fetch<'_>, meter: &Meter) -> Result<Response, ToolError> {
        let mut url = fetch.url.clone();
        for _ in 0..=MOST_REDIRECTS {
            let response = self.hop(fetch, &url, meter).await?;
            let Some(location) = &response.location else {
                return Ok(response);
            };
            url = url.join(location).map_err(|_| {
                ToolError::Mistake(format!(
                    "{url} redirects to something that is not an address"
                ))
            })?;
            if let Some(reason) = (fetch.forbid)(&url) {
                return Err(ToolError::Mistake(reason));
            }
        }
        mistake!("{} redirects more than {MOST_REDIRECTS} times", fetch.url)
    }
}
