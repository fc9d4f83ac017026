//! The one table of what data services say in their own words, where the status does not tell.

use regex::Regex;

use super::Response;
use crate::base::text::pattern;

/// A longer body is a document, which may quote the words of a refusal.
const LONGEST_REFUSAL: usize = 16 << 10;

/// Something that a service may be saying.
#[derive(Debug, Clone, Copy)]
pub enum Wording {
    SecUndeclaredTool,
    SecRateExceeded,
    /// The SEC's file store says this of a file that does not exist.
    SecAccessDenied,
    SecNotFound,
    EdgarBadQuery,
    SecApiAllowanceSpent,
    TiingoAllowanceSpent,
    TiingoBadKey,
    TiingoNotFound,
    BraveBadKey,
    SearchQuotaSpent,
}

/// Where in a response the words stand.
enum Part {
    Body,
    /// The body, if it is short enough to be a refusal.
    ShortBody,
    Excerpt,
    /// `error.code` in a body of JSON.
    ErrorCode,
}

impl Wording {
    fn row(self) -> (Part, &'static Regex) {
        use Part::{Body, ErrorCode, Excerpt, ShortBody};
        match self {
            Self::SecUndeclaredTool => (ShortBody, pattern!("Undeclared Automated Tool")),
            Self::SecRateExceeded => (ShortBody, pattern!("Request Rate Threshold Exceeded")),
            Self::SecAccessDenied => (Body, pattern!("<Code>AccessDenied")),
            Self::SecNotFound => (Excerpt, pattern!("not found")),
            Self::EdgarBadQuery => (
                Body,
                pattern!("(?i)pars(e|ing)|syntax|query|blank search|result window"),
            ),
            Self::SecApiAllowanceSpent => (Excerpt, pattern!("(?i)exceeded (the|your) free")),
            Self::TiingoAllowanceSpent => {
                (Excerpt, pattern!("(?i)run over your|hourly|allocation"))
            }
            Self::TiingoBadKey => (Excerpt, pattern!("Invalid token")),
            Self::TiingoNotFound => (Excerpt, pattern!("not found")),
            Self::BraveBadKey => (ErrorCode, pattern!("TOKEN")),
            Self::SearchQuotaSpent => (ErrorCode, pattern!("QUOTA")),
        }
    }
}

impl Response {
    pub fn says(&self, wording: Wording) -> bool {
        let (part, words) = wording.row();
        match part {
            Part::Body => words.is_match(&self.text()),
            Part::ShortBody => {
                self.body.bytes.len() < LONGEST_REFUSAL && words.is_match(&self.text())
            }
            Part::Excerpt => words.is_match(&self.excerpt()),
            Part::ErrorCode => words.is_match(self.json()["error"]["code"].as_str().unwrap_or("")),
        }
    }
}
