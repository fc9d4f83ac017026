//! A local folder of documents and price files that stands in for every data service.

pub mod add;
pub mod manifest;
mod prices;
mod query;
mod search;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use url::Url;

use super::Asking;
use super::pages::{Page, read_as_of, too_late};
use super::prices::file::{self as price_file, Adjustment, PriceFile};
use crate::base::blob::{Blob, fingerprint, hash};
use crate::base::error::{Fault, InputError, ToolError, bad_input};
use crate::base::text::decode::read_file;
use crate::base::text::pattern;
use crate::data::document::Origin;
use crate::data::net::Cache;
use manifest::About;

static STARTER: Dir = include_dir!("$CARGO_MANIFEST_DIR/questions/starter/corpus");

pub struct Corpus {
    pub documents: Vec<Entry>,
    /// Each with its ticker and its file's name.
    pub prices: Vec<(String, String, PriceFile)>,
    /// A hash of every file and all that is said about it.
    pub digest: String,
    index: tokio::sync::OnceCell<Result<Arc<search::Index>, Fault>>,
    /// Holds the text of PDFs, which are slow to read.
    cache: Option<Cache>,
}

#[derive(Clone)]
pub struct Entry {
    pub about: About,
    pub url: Url,
    hash: String,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Disk(PathBuf),
    Embedded(&'static [u8]),
}

impl Place {
    fn bytes(&self) -> Result<Cow<'static, [u8]>, InputError> {
        match self {
            Self::Disk(path) => read_file(path).map(Cow::Owned),
            Self::Embedded(bytes) => Ok(Cow::Borrowed(bytes)),
        }
    }
}

impl Corpus {
    /// The sample corpus of the starter set, which is part of the binary.
    pub fn starter() -> Result<Self, InputError> {
        let place = |name: &str| {
            STARTER
                .get_file(name)
                .map(|file| file.contents())
                .unwrap_or_default()
        };
        let listed = manifest::parse(Path::new(manifest::FILE), place(manifest::FILE))?;
        Self::new(
            listed
                .into_iter()
                .map(|about| (Place::Embedded(place(&about.file)), about))
                .collect(),
            None,
        )
    }

    pub fn open(folders: &[PathBuf], cache: Option<Cache>) -> Result<Self, InputError> {
        let mut files = Vec::new();
        for folder in folders {
            let listed = manifest::list(folder)?;
            if listed.is_empty() {
                bad_input!(
                    "{} holds no documents or price files. Add some with `tickmark corpus add`",
                    folder.display()
                );
            }
            files.extend(
                listed
                    .into_iter()
                    .map(|about| (Place::Disk(folder.join(&about.file)), about)),
            );
        }
        Self::new(files, cache)
    }

    fn new(files: Vec<(Place, About)>, cache: Option<Cache>) -> Result<Self, InputError> {
        let (mut documents, mut prices, mut hashes) = (Vec::<Entry>::new(), Vec::new(), Vec::new());
        for (place, about) in files {
            let bytes = place.bytes()?;
            let hash = hash(&bytes);
            let path = if let Place::Disk(path) = &place {
                path
            } else {
                Path::new(&about.file)
            };
            hashes.push(fingerprint(&(&hash, &about)));
            if manifest::is_table(&about.file) && price_file::is_price_file(path, &bytes) {
                let adjustment =
                    Adjustment::described(about.adjustment.as_deref().unwrap_or(stem(&about.file)));
                for file in price_file::read(path, &bytes, adjustment)? {
                    let ticker = file
                        .ticker
                        .clone()
                        .or(about.ticker.clone())
                        .unwrap_or_else(|| ticker_in(stem(&about.file)));
                    prices.push((ticker.to_uppercase(), about.file.clone(), file));
                }
                continue;
            }
            let url = address(&about);
            match documents.iter().find(|known| known.url == url) {
                Some(known) if known.hash == hash => {}
                Some(_) => bad_input!(
                    "{}: another document of the corpus has the address {url}. Rename one, or give each its own url",
                    path.display()
                ),
                None => documents.push(Entry {
                    about,
                    url,
                    hash,
                    place,
                }),
            }
        }
        hashes.sort();
        Ok(Self {
            documents,
            prices,
            digest: fingerprint(&hashes),
            index: Default::default(),
            cache,
        })
    }

    pub fn has_documents(&self) -> bool {
        !self.documents.is_empty()
    }

    pub fn has_prices(&self) -> bool {
        !self.prices.is_empty()
    }

    /// The document at `url`, if the corpus has it.
    pub(super) async fn page(
        &self,
        url: &Url,
        asking: Asking<'_>,
    ) -> Result<Option<Page>, ToolError> {
        // The same page is often written with and without `www.`, a padded CIK or a last slash.
        let plain = |url: &Url| {
            pattern!(r"^\w+://(www\.)?|/+$|(/data/)0+")
                .replace_all(url.as_str(), "$2")
                .into_owned()
        };
        let by_name = |entry: &&Entry| {
            url.scheme() == "corpus"
                && plain(&address(&About {
                    url: None,
                    ..entry.about.clone()
                })) == plain(url)
        };
        let found = self
            .documents
            .iter()
            .find(|entry| plain(&entry.url) == plain(url))
            .or_else(|| self.documents.iter().find(by_name));
        let Some(entry) = found.cloned() else {
            return Ok(None);
        };
        let as_of = asking.as_of;
        if entry.about.earliest().is_some_and(|date| date > as_of) {
            return Err(too_late(as_of));
        }
        let read = move || {
            let bytes = Blob::new(
                entry
                    .place
                    .bytes()
                    .map_err(|error| Fault::rejected(error.0))?
                    .into_owned(),
            );
            let mut reading = read_as_of(&bytes.bytes, entry.origin(), entry.about.filed, as_of)?;
            reading.title = entry.about.title().or(reading.title);
            Ok(Some(Page {
                url: entry.url.to_string(),
                bytes: bytes.into(),
                reading,
            }))
        };
        asking.meter.compute(read).await
    }
}

impl Entry {
    fn origin(&self) -> Origin<'_> {
        Origin {
            url: Some(&self.url),
            content_type: manifest::is_table(&self.about.file).then_some("text/csv"),
        }
    }
}

fn address(about: &About) -> Url {
    let own = || {
        let escaped: Vec<String> = about
            .file
            .split('/')
            .map(|part| url::form_urlencoded::byte_serialize(part.as_bytes()).collect())
            .collect();
        Url::parse(&format!(
            "corpus://{}",
            escaped.join("/").replace('+', "%20")
        ))
        .expect("an escaped address")
    };
    about.url.clone().unwrap_or_else(own)
}

fn stem(file: &str) -> &str {
    Path::new(file)
        .file_stem()
        .and_then(|stem| stem.to_str())
        .unwrap_or(file)
}

/// The ticker in a name such as `AAPL (1)`, `aapl_us_d`, `BRK-B-adjusted` or `BTC-USD`.
pub fn ticker_in(stem: &str) -> String {
    let found = pattern!(r"(?i)^(?:(?:historical_?data|daily|prices?|download data - [a-z]+_[a-z]{2}_[a-z]{4})[-_ ])?([a-z0-9]+(?:[-.](?:[a-z]|usd|eur|de|to|hk|pa))?)(?:[^a-z0-9]|$)").captures(stem);
    found.map_or_else(|| stem.to_owned(), |found| found[1].to_owned())
}
