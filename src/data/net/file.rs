//! A file too large for memory, such as a model's weights, straight to disk.

use std::io::Write;
use std::path::Path;

use url::Url;

use super::{Net, Service, unless_stalled};
use crate::base::error::Fault;
use crate::base::meter::Meter;

const MOST_REDIRECTS: usize = 10;

impl Net {
    /// `path` is either whole or absent afterwards.
    pub async fn save(&self, service: &Service, url: &Url, path: &Path) -> Result<(), Fault> {
        let download = Download { net: self, url };
        let attempt = || download.save(path);
        service
            .retrier
            .run(&service.gate, &Meter::start(), attempt)
            .await
    }
}

struct Download<'a> {
    net: &'a Net,
    url: &'a Url,
}

impl Download<'_> {
    async fn save(&self, path: &Path) -> Result<(), Fault> {
        let mut response = self.open().await?;
        let unwritable = |error: std::io::Error| Fault::storage(path, error);
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder).map_err(unwritable)?;
        let mut file = tempfile::NamedTempFile::new_in(folder).map_err(unwritable)?;
        while let Some(chunk) = self.receive(response.chunk()).await? {
            file.write_all(&chunk).map_err(unwritable)?;
        }
        file.persist(path)
            .map_err(|failure| unwritable(failure.error))?;
        Ok(())
    }

    /// Follows redirects to the response whose body is the file.
    async fn open(&self) -> Result<reqwest::Response, Fault> {
        let url = self.url;
        let mut target = url.clone();
        for _ in 0..MOST_REDIRECTS {
            let request = self.net.client()?.get(target.clone());
            let response = self.receive(request.send()).await?;
            if let Some(location) = response.headers().get("location")
                && let Ok(location) = location.to_str()
                && let Ok(next) = target.join(location)
            {
                target = next;
                continue;
            }
            return match response.status().as_u16() {
                200 => Ok(response),
                status @ (429 | 500..) => Err(self.broken(&format!("HTTP {status}"))),
                status => Err(Fault::rejected(format!("{url} answered HTTP {status}"))),
            };
        }
        Err(Fault::rejected(format!("{url} redirects too often")))
    }

    /// Waits for the head of a response, or for the next part of its body.
    async fn receive<T>(&self, part: impl Future<Output = reqwest::Result<T>>) -> Result<T, Fault> {
        let stall = self.net.retry_policy.for_data().stall;
        let received = unless_stalled(stall, part)
            .await
            .map_err(|silence| self.broken(&silence))?;
        received.map_err(|error| self.broken(&self.net.describe(error)))
    }

    fn broken(&self, cause: &str) -> Fault {
        Fault::transient(format!("{} cannot be downloaded: {cause}", self.url))
    }
}
