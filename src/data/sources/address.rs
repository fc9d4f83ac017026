//! Reads a web address as a model writes it, and the date that it shows.

use chrono::NaiveDate;
use url::Url;

use crate::base::error::{ToolError, mistake};
use crate::base::text::pattern;

/// The date in a news address such as `/2025/03/14/story` or `/story-2025-03-14/`.
pub(super) fn date_in_address(address: &str) -> Option<NaiveDate> {
    let dated = pattern!(
        r"^[^?]*?(?:/(20[0-9]{2})/([01]?[0-9])/([0-3]?[0-9])/|[-/](20[0-9]{2})-([01][0-9])-([0-3][0-9])(?:[-/.?]|$)|/(20[0-9]{2})([01][0-9])([0-3][0-9])(?:[0-9]{6}[a-z_]*)?/)"
    );
    let parts: Vec<&str> = dated
        .captures(address)?
        .iter()
        .skip(1)
        .flatten()
        .map(|part| part.as_str())
        .collect();
    parts.join("-").parse().ok()
}

/// Whether an address such as `/2025/03/story` names a month that had not begun on `as_of`.
pub(super) fn is_of_later_month(address: &str, as_of: NaiveDate) -> bool {
    let month = pattern!(r"^[^?]*?/(20[0-9]{2})/([01][0-9])/").captures(address);
    month
        .and_then(|found| format!("{}-{}-01", &found[1], &found[2]).parse().ok())
        .is_some_and(|first: NaiveDate| first > as_of)
}

pub(super) fn parse_address(address: &str) -> Result<Url, ToolError> {
    let address = address.trim().trim_start_matches('<').trim_end_matches('>');
    let lacks_scheme = pattern!(r"^[\w-]+(\.[\w-]+)+(/|$)").is_match(address);
    let Ok(mut url) = Url::parse(&if lacks_scheme {
        format!("https://{address}")
    } else {
        address.to_owned()
    }) else {
        mistake!("\"{address}\" is not an address. Give one in full, starting with https://");
    };
    // The inline-XBRL viewer is a script; the filing is its `doc`.
    let viewed = url
        .query_pairs()
        .find(|(name, _)| name == "doc")
        .map(|(_, path)| path.into_owned());
    if let Some(path) = viewed.filter(|path| {
        path.starts_with('/') && pattern!(r"/ix(\.xhtml|viewer/ix\.html)?$").is_match(url.path())
    }) {
        url.set_path(&path);
        url.set_query(None);
    }
    url.set_fragment(None);
    Ok(url)
}
