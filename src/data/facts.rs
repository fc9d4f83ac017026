//! The SEC's company facts: the figures that a company tagged in all its filings.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use chrono::NaiveDate;
use serde::Deserialize;
use serde_json::Value;

use crate::base::error::InputError;
use crate::base::text::decode::{decode, read_file};
use crate::base::text::{printable, squeeze};

const MOST_MEGABYTES: u64 = 256;
const GZIP: [u8; 2] = [0x1f, 0x8b];

/// Facts by their tag.
pub type Taxonomy = BTreeMap<String, Concept>;

pub struct CompanyFacts {
    pub cik: u64,
    pub name: String,
    pub us_gaap: Taxonomy,
    pub ifrs: Taxonomy,
}

#[derive(Deserialize)]
pub struct Concept {
    /// By a unit such as `USD` or `USD/shares`.
    pub units: BTreeMap<String, Vec<Fact>>,
}

/// One filing's figure for one period. The SEC's `fy`, `fp` and `frame` are left out, since the
/// first two describe the filing, and the last depends on later ones.
#[derive(Debug, Clone, Deserialize)]
pub struct Fact {
    /// A balance has none.
    pub start: Option<NaiveDate>,
    pub end: NaiveDate,
    #[serde(rename = "val")]
    pub value: f64,
    #[serde(rename = "accn")]
    pub accession: String,
    pub form: String,
    pub filed: NaiveDate,
}

/// The SEC's layout.
#[derive(Deserialize)]
pub struct Published {
    /// A number, or its digits as text.
    cik: Value,
    #[serde(rename = "entityName")]
    name: String,
    facts: Taxonomies,
}

#[derive(Deserialize)]
struct Taxonomies {
    #[serde(default, rename = "us-gaap")]
    us_gaap: Taxonomy,
    #[serde(default, rename = "ifrs-full")]
    ifrs: Taxonomy,
}

impl CompanyFacts {
    /// Reads a saved response, which may be gzipped.
    pub fn read(path: &Path, as_of: NaiveDate) -> Result<Self, InputError> {
        let parse = |bytes: Vec<u8>| {
            let bytes = unpacked(bytes)?;
            let published = serde_json::from_str(&decode(&bytes, None));
            Self::known_on(published.map_err(|error| error.to_string())?, as_of)
        };
        parse(read_file(path)?).map_err(|cause| {
            let advice = "Give one company's file from data.sec.gov/api/xbrl/companyfacts";
            InputError::in_file(
                path,
                format!("cannot be read as company facts ({cause}). {advice}"),
            )
        })
    }

    /// Leaves out all that was filed after `as_of`.
    pub fn known_on(published: Published, as_of: NaiveDate) -> Result<Self, String> {
        let Published {
            cik,
            name,
            mut facts,
        } = published;
        let cik = cik.as_u64().or_else(|| cik.as_str()?.parse().ok());
        let name = squeeze(&printable(&name));
        if name.is_empty() {
            return Err("it names no company".into());
        }
        for concept in facts.us_gaap.values_mut().chain(facts.ifrs.values_mut()) {
            for facts in concept.units.values_mut() {
                facts.retain(|fact| fact.filed <= as_of);
            }
        }
        Ok(Self {
            cik: cik.ok_or("its `cik` is not a number")?,
            name,
            us_gaap: facts.us_gaap,
            ifrs: facts.ifrs,
        })
    }
}

fn unpacked(mut bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    let limit = MOST_MEGABYTES << 20;
    if bytes.starts_with(&GZIP) {
        let packed = std::mem::take(&mut bytes);
        flate2::read::MultiGzDecoder::new(&packed[..])
            .take(limit + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| error.to_string())?;
    }
    if bytes.len() as u64 > limit {
        return Err(format!("it holds more than {MOST_MEGABYTES} MB"));
    }
    Ok(bytes)
}
