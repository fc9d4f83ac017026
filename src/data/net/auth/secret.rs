//! A token, or keys that sign.

use super::aws::AwsKeys;
use crate::base::env::Env;

/// It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, PartialEq)]
pub enum Secret {
    Token(String),
    Aws(AwsKeys),
}

impl Secret {
    /// Keeps it out of all that is stored or shown from now on.
    pub fn hide_in(&self, env: &Env) {
        match self {
            Self::Token(token) => env.hide(token),
            Self::Aws(keys) => {
                env.hide(&keys.access_key_id);
                env.hide(&keys.secret_access_key);
                env.hide(keys.session_token.as_deref().unwrap_or_default());
            }
        }
    }
}
