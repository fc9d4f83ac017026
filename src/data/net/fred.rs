//! FRED, to which the tools send models for indices and economic series.

use url::Url;

/// FRED is reported to leave some clients unanswered, though reports differ on which.
pub const IF_SILENT: &str = "FRED ignores some User-Agents: set TICKMARK_USER_AGENT to another";

/// ALFRED, which holds FRED's earlier vintages, counts as FRED.
pub fn is_fred(url: &Url) -> bool {
    let host = url.domain().map(|host| host.trim_end_matches('.'));
    matches!(host, Some("fred.stlouisfed.org" | "alfred.stlouisfed.org"))
}
