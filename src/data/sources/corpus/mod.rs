//! A local folder of documents and price files that stands in for every data service.

pub mod add;
mod audited;
mod filings;
mod labels;
pub mod manifest;
mod prices;
mod query;
mod search;
mod text;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::NaiveDate;
use include_dir::{Dir, include_dir};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use super::Asking;
use super::pages::{Page, read_as_of, too_late};
use super::prices::file::{self as price_file, Adjustment, PriceFile};
use crate::base::blob::{Blob, fingerprint, hash};
use crate::base::error::{Fault, InputError, ToolError, bad_input};
use crate::base::text::decode::read_file;
use crate::base::text::pattern;
use crate::data::document::{Origin, content_type_of};
use crate::data::net::Cache;
use manifest::{About, Skipped};

static STARTER: Dir = include_dir!("$CARGO_MANIFEST_DIR/questions/starter/corpus");

/// What is escaped where a file's name becomes an address.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'*')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_');

pub struct Corpus {
    pub documents: Vec<Entry>,
    /// Each with its ticker and its file's name.
    pub prices: Vec<(String, String, PriceFile)>,
    /// A hash of every file and all that is said about it.
    pub digest: String,
    /// The same without the documents that are `is_newer_type`.
    older_digest: String,
    /// What the folders hold besides the documents and prices.
    unlisted: Vec<Skipped>,
    index: tokio::sync::OnceCell<Arc<search::Index>>,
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

/// A file that is yet to be read.
struct Listed {
    about: About,
    place: Place,
}

impl Listed {
    /// What errors call it.
    fn path(&self) -> &Path {
        match &self.place {
            Place::Disk(path) => path,
            Place::Embedded(_) => Path::new(&self.about.file),
        }
    }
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
        let contents = |name: &str| {
            STARTER
                .get_file(name)
                .map(|file| file.contents())
                .unwrap_or_default()
        };
        let mut files = Vec::new();
        for about in manifest::parse(Path::new(manifest::FILE), contents(manifest::FILE))? {
            let place = Place::Embedded(contents(&about.file));
            files.push(Listed { about, place });
        }
        Self::new(files, None)
    }

    pub fn open(folders: &[PathBuf], cache: Option<Cache>) -> Result<Self, InputError> {
        let mut files = Vec::new();
        let mut unlisted = Vec::new();
        for folder in folders {
            let listed = manifest::list(folder, &mut unlisted)?;
            if listed.is_empty() {
                let reasons = unlisted.iter().map(|file| format!("\n  {file}"));
                bad_input!(
                    "{} holds no documents or price files. Add some with `tickmark corpus add`{}",
                    folder.display(),
                    String::from_iter(reasons)
                );
            }
            for about in listed {
                let place = Place::Disk(folder.join(&about.file));
                files.push(Listed { about, place });
            }
        }
        Ok(Self {
            unlisted,
            ..Self::new(files, cache)?
        })
    }

    fn new(files: Vec<Listed>, cache: Option<Cache>) -> Result<Self, InputError> {
        let mut corpus = Self {
            documents: Vec::new(),
            prices: Vec::new(),
            digest: String::new(),
            older_digest: String::new(),
            unlisted: Vec::new(),
            index: Default::default(),
            cache,
        };
        let mut fingerprints = Vec::new();
        for file in files {
            let bytes = file.place.bytes()?;
            let hash = hash(&bytes);
            fingerprints.push((
                fingerprint(&(&hash, &file.about)),
                file.about.is_newer_type(),
            ));
            if manifest::is_table(&file.about.file)
                && price_file::is_price_file(file.path(), &bytes)
            {
                corpus.add_prices(&file, &bytes)?;
            } else {
                corpus.add_document(file, hash)?;
            }
        }
        fingerprints.sort();
        let digest = |takes_newer: bool| {
            let taken = fingerprints
                .iter()
                .filter(|(_, is_newer)| takes_newer || !is_newer);
            fingerprint(&taken.map(|(file, _)| file).collect::<Vec<_>>())
        };
        (corpus.digest, corpus.older_digest) = (digest(true), digest(false));
        Ok(corpus)
    }

    /// Leaves out the newer types of file if the run with this `digest` began without them.
    pub fn into_stored(mut self, digest: Option<&str>) -> Self {
        if digest == Some(&self.older_digest) {
            self.documents.retain(|entry| !entry.about.is_newer_type());
            self.digest.clone_from(&self.older_digest);
        }
        self
    }

    fn add_prices(&mut self, file: &Listed, bytes: &[u8]) -> Result<(), InputError> {
        let about = &file.about;
        let stem = stem(&about.file);
        let adjustment = Adjustment::described(about.adjustment.as_deref().unwrap_or(stem));
        for prices in price_file::read(file.path(), bytes, adjustment)? {
            let stated = prices.ticker.clone().or(about.ticker.clone());
            let ticker = stated.unwrap_or_else(|| ticker_in(stem)).to_uppercase();
            self.prices.push((ticker, about.file.clone(), prices));
        }
        Ok(())
    }

    fn add_document(&mut self, file: Listed, hash: String) -> Result<(), InputError> {
        let url = file
            .about
            .url
            .clone()
            .unwrap_or_else(|| local_address(&file.about.file));
        match self.documents.iter().find(|known| known.url == url) {
            Some(known) if known.hash == hash => {}
            Some(_) => bad_input!(
                "{}: another document of the corpus has the address {url}. \
                 Rename one, or give each its own url",
                file.path().display()
            ),
            None => self.documents.push(Entry {
                about: file.about,
                url,
                hash,
                place: file.place,
            }),
        }
        Ok(())
    }

    /// Every file that no tool will show. It reads each document to find out.
    pub fn skipped(&self) -> Vec<Skipped> {
        let mut skipped = self.unlisted.clone();
        skipped.extend(text::unreadable(&self.documents, self.cache.as_ref()));
        skipped.sort_by(|a, b| a.file.cmp(&b.file));
        skipped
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
        let Some(entry) = self.find(url).cloned() else {
            return Ok(None);
        };
        let as_of = asking.as_of;
        if entry.about.earliest().is_some_and(|date| date > as_of) {
            return Err(too_late(as_of));
        }
        let page = asking.meter.compute(move || entry.read(as_of)).await?;
        Ok(Some(page))
    }

    /// By its address, or else by its file's name.
    fn find(&self, url: &Url) -> Option<&Entry> {
        let wanted = plain(url);
        let by_address = |entry: &&Entry| plain(&entry.url) == wanted;
        let by_name = |entry: &&Entry| {
            url.scheme() == "corpus" && plain(&local_address(&entry.about.file)) == wanted
        };
        let entries = || self.documents.iter();
        entries()
            .find(by_address)
            .or_else(|| entries().find(by_name))
    }
}

impl Entry {
    fn read(&self, as_of: NaiveDate) -> Result<Page, ToolError> {
        let bytes = self
            .place
            .bytes()
            .map_err(|error| Fault::rejected(error.0))?;
        let bytes = Blob::new(bytes.into_owned());
        let mut reading = read_as_of(&bytes.bytes, self.origin(), self.about.filed, as_of)?;
        reading.title = self.about.title().or(reading.title);
        Ok(Page {
            url: self.url.to_string(),
            bytes: bytes.into(),
            reading,
        })
    }

    fn origin(&self) -> Origin<'_> {
        Origin {
            url: Some(&self.url),
            content_type: content_type_of(&self.about.file),
        }
    }
}

/// The address of a file for which the manifest gives none.
fn local_address(file: &str) -> Url {
    let escaped = utf8_percent_encode(file, ESCAPED);
    Url::parse(&format!("corpus://{escaped}")).expect("an escaped address")
}

/// The same page is often written with and without `www.`, a padded CIK or a last slash.
fn plain(url: &Url) -> String {
    pattern!(r"^\w+://(www\.)?|/+$|(?<before_cik>/data/)0+")
        .replace_all(url.as_str(), "$before_cik")
        .into_owned()
}

fn stem(file: &str) -> &str {
    Path::new(file)
        .file_stem()
        .and_then(|stem| stem.to_str())
        .unwrap_or(file)
}

/// The ticker in a name such as `AAPL (1)`, `aapl_us_d`, `BRK-B-adjusted` or `BTC-USD`.
pub fn ticker_in(stem: &str) -> String {
    let name = pattern!(
        r"(?ix) ^
        (?: # What a site puts before it
            (?: historical_?data | daily | prices?
              | download\x20data\x20-\x20 [a-z]+ _ [a-z]{2} _ [a-z]{4}
            ) [-_\x20]
        )?
        (?<ticker>
            [a-z0-9]+
            (?: [-.]
                (?: [a-z] | p[a-wyz] | w[st] | un | r[it]  # a class or a kind of security; px is price
                  | usd | eur | de | to | hk               # a currency or an exchange
                )
            )?
        )
        (?: [^a-z0-9] | $ )"
    );
    match name.captures(stem) {
        Some(found) => found["ticker"].to_owned(),
        None => stem.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticker_is_read_from_a_files_name() {
        for (stem, ticker) in [
            ("AAPL (1)", "AAPL"),
            ("aapl_us_d", "aapl"),
            ("BRK-B-adjusted", "BRK-B"),
            ("BTC-USD", "BTC-USD"),
            ("T-PC", "T-PC"),
            ("NE-WT_daily", "NE-WT"),
            ("T-prices", "T"),
            ("T-px", "T"),
            ("prices SAP.DE", "SAP.DE"),
            ("Download Data - STOCK_US_XNAS_MSFT", "MSFT"),
        ] {
            assert_eq!(ticker_in(stem), ticker);
        }
    }

    #[test]
    fn a_files_name_is_escaped_in_its_address() {
        assert_eq!(
            local_address("Q1 & Q2/a+b_é~*-#1.htm").as_str(),
            "corpus://Q1%20%26%20Q2/a%2Bb_%C3%A9%7E*-%231.htm"
        );
    }
}
