//! A file too large for memory, such as a model's weights, straight to disk.

use std::io::Write;
use std::path::Path;

use super::{Net, Service, unless_stalled};
use crate::base::error::Fault;
use crate::base::meter::Meter;

const MOST_REDIRECTS: usize = 10;

impl Net {
    /// `path` is either whole or absent afterwards.
    pub async fn save(&self, service: &Service, url: &url::Url, path: &Path) -> Result<(), Fault> {
        let (stall, broken) = (self.retry_policy.for_data().stall, |cause: String| {
            Fault::transient(format!("{url} cannot be downloaded: {cause}"))
        });
        let attempt = || async {
            let mut target = url.clone();
            for _ in 0..MOST_REDIRECTS {
                let sent = unless_stalled(stall, self.client()?.get(target.clone()).send())
                    .await
                    .map_err(broken)?;
                let mut response = sent.map_err(|error| broken(self.describe(error)))?;
                if let Some(next) = response
                    .headers()
                    .get("location")
                    .and_then(|location| target.join(location.to_str().ok()?).ok())
                {
                    target = next;
                    continue;
                }
                match response.status().as_u16() {
                    200 => {}
                    status @ (429 | 500..) => return Err(broken(format!("HTTP {status}"))),
                    status => return Err(Fault::rejected(format!("{url} answered HTTP {status}"))),
                }
                let (folder, unwritable) =
                    (path.parent().unwrap_or(path), |error: std::io::Error| {
                        Fault::storage(path, error)
                    });
                let mut file = std::fs::create_dir_all(folder)
                    .and_then(|()| tempfile::NamedTempFile::new_in(folder))
                    .map_err(unwritable)?;
                while let Some(chunk) = unless_stalled(stall, response.chunk())
                    .await
                    .map_err(broken)?
                    .map_err(|error| broken(self.describe(error)))?
                {
                    file.write_all(&chunk).map_err(unwritable)?;
                }
                return file
                    .persist(path)
                    .map(drop)
                    .map_err(|failure| unwritable(failure.error));
            }
            Err(Fault::rejected(format!("{url} redirects too often")))
        };
        service
            .retrier
            .run(&service.gate, &Meter::start(), attempt)
            .await
    }
}
