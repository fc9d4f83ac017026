//! Reads a web address as a model or a search engine writes it.

use url::Url;

use crate::base::error::{ToolError, mistake};
use crate::base::text::pattern;

pub(super) fn parse_address(address: &str) -> Result<Url, ToolError> {
    let address = address.trim().trim_start_matches('<').trim_end_matches('>');
    let lacks_scheme = pattern!(r"^[\w-]+(\.[\w-]+)+(/|$)").is_match(address);
    let parsed = if lacks_scheme {
        Url::parse(&format!("https://{address}"))
    } else {
        Url::parse(address)
    };
    let Ok(mut url) = parsed else {
        mistake!("\"{address}\" is not an address. Give one in full, starting with https://");
    };
    if let Some(path) = viewed_filing(&url) {
        url.set_path(&path);
        url.set_query(None);
    }
    url.set_fragment(None);
    Ok(url)
}

/// The inline-XBRL viewer is a script; the path of the filing is its `doc`.
fn viewed_filing(url: &Url) -> Option<String> {
    let (_, document) = url.query_pairs().find(|(name, _)| name == "doc")?;
    let is_viewer = pattern!(r"/ix(\.x?html)?/?$").is_match(url.path());
    let filing = url.join(&document).ok()?;
    is_viewer.then(|| filing.path().to_owned())
}
