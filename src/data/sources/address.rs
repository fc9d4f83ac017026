//! Reads a web address as a model writes it, and the date that it shows.

use chrono::NaiveDate;
use url::Url;

use crate::base::error::{ToolError, mistake};
use crate::base::text::pattern;

/// The date in a news address such as `/2025/03/14/story` or `/story-2025-03-14/`.
pub(super) fn date_in_address(address: &str) -> Option<NaiveDate> {
    let dated = pattern!(
        r"(?x) ^ [^?]*? (?:
            / (20[0-9]{2}) / ([01]?[0-9]) / ([0-3]?[0-9]) /                    # /2025/3/14/
          | [-/] (20[0-9]{2}) - ([01][0-9]) - ([0-3][0-9]) (?: [-/.?] | $ )    # -2025-03-14
          | / (20[0-9]{2}) ([01][0-9]) ([0-3][0-9]) (?: [0-9]{6} [a-z_]* )? /  # /20250314093000/
        )"
    );
    // The year, month and day of whichever form matched.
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
    let (_, path) = url.query_pairs().find(|(name, _)| name == "doc")?;
    let is_viewer = pattern!(r"/ix(\.xhtml|viewer/ix\.html)?$").is_match(url.path());
    (is_viewer && path.starts_with('/')).then(|| path.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_read_from_the_path_alone() {
        let day = NaiveDate::from_ymd_opt(2025, 3, 14);
        for (path, expected) in [
            ("2025/3/14/story", day),
            ("story-2025-03-14", day),
            ("20250314/story", day),
            ("web/20250314093000id_/story", day),
            ("2025/03/story", None),
            ("story?from=/2025/03/14/", None),
        ] {
            let address = format!("https://news.example/{path}");
            assert_eq!(date_in_address(&address), expected, "{path}");
        }
    }
}
