//! Fetches from data services and web sites, through the cache and along redirects.

use chrono::Utc;

use super::hop::Hop;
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
        let is_cached = !matches!(fetch.freshness, Freshness::Never);
        let Some(cache) = self.cache.as_ref().filter(|_| is_cached) else {
            return self.follow(&fetch, meter).await;
        };
        let key = self.cache_key(&fetch);
        let _only_request_for_key = meter.wait(self.in_flight.enter(&key)).await;
        let look_up = {
            let cache = cache.clone();
            let key = key.clone();
            move || cache.get::<Response>(&key)
        };
        if let Some((response, body)) = blocking(look_up).await {
            return Ok(Response {
                body: body.into(),
                ..response
            });
        }
        let response = self.follow(&fetch, meter).await?;
        let cache = cache.clone();
        let store = move || {
            cache.put(&key, &response, &response.body);
            response
        };
        Ok(meter.wait(meter.compute(store)).await)
    }

    /// Whether `fetch` would be answered from the cache.
    pub async fn has_cached(&self, fetch: &Fetch<'_>) -> bool {
        let Some(cache) = self.cache.clone() else {
            return false;
        };
        let key = self.cache_key(fetch);
        blocking(move || cache.get::<Response>(&key).is_some()).await
    }

    fn cache_key(&self, fetch: &Fetch) -> String {
        let day = match fetch.freshness {
            Freshness::Forever | Freshness::Never => None,
            Freshness::AsOf(date) => Some(date.min(Utc::now().date_naive())),
        };
        // What came from a mirror or an allowed host must not be served to a run without it.
        let mut mirrored = None;
        let mut allowed = None;
        if fetch.service.is_none() {
            mirrored = self.mirrored(&fetch.url);
            allowed = (!is_sec(&fetch.url)).then(|| format!("{:?}", self.allowed));
        }
        fingerprint(&(fetch.url.as_str(), &fetch.json, day, mirrored, allowed))
    }

    /// Follows redirects by hand, so that each hop meets the guard and the SEC's rules.
    async fn follow(&self, fetch: &Fetch<'_>, meter: &Meter) -> Result<Response, ToolError> {
        let mut url = fetch.url.clone();
        for _ in 0..=MOST_REDIRECTS {
            let hop = Hop::new(self, fetch, &url, meter).await?;
            let response = hop.send(meter).await?;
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
