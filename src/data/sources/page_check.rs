//! Tells a page from an error, whatever status it came with.

use crate::base::error::{ToolError, mistake};
use crate::base::text::pattern;
use crate::data::net::{Response, Wording, is_sec};

pub(super) fn check_page(response: &Response) -> Result<(), ToolError> {
    let url = &response.url;
    let body = response.body.bytes.trim_ascii_start();
    let is_page_for_data =
        pattern!(r"\.(json|csv)$").is_match(url.path()) && body.starts_with(b"<");
    match response.status {
        // An error sent as a success must not reach the cache.
        200..300 if body.is_empty() => mistake!("{url} answered with an empty page"),
        200..300 if is_page_for_data => {
            mistake!(
                "{url} answered with a web page, not its data: {}",
                response.excerpt()
            )
        }
        200..300 => Ok(()),
        404 | 410 => mistake!("{url} was not found (HTTP {})", response.status),
        _ if is_not_found(response) => {
            mistake!("{url} was not found")
        }
        408 | 429 | 500.. => Err(response.fault(url.host_str().unwrap_or("the site")).into()),
        status => mistake!("{url} answered HTTP {status}: {}", response.excerpt()),
    }
}

pub(super) fn is_not_found(response: &Response) -> bool {
    match response.status {
        404 | 410 => true,
        403 => is_sec(&response.url) && response.says(Wording::SecAccessDenied),
        _ => false,
    }
}
