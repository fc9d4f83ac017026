//! Servers that the user names to stand in for a public site.

use url::Url;

use super::fred::is_fred;
use super::{Net, is_sec, under};
use crate::base::env::Env;
use crate::base::error::InputError;

/// The address in `variable`, if it is set.
pub fn named(env: &Env, variable: &str) -> Result<Option<Url>, InputError> {
    env.get(variable).map(|_| env.url(variable, "")).transpose()
}

impl Net {
    /// Where a request for `url` goes, if its site has a mirror.
    pub(super) fn mirrored(&self, url: &Url) -> Option<Url> {
        let mirror = if is_sec(url) {
            self.sec_mirror.as_ref()?
        } else {
            self.fred_mirror.as_ref().filter(|_| is_fred(url))?
        };
        let mut target = under(mirror, url.path());
        target.set_query(url.query());
        Some(target)
    }
}
