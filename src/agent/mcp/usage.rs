//! What an outside agent says that it used: a program in `TICKMARK_USAGE_FILE`, a service in its reply.

use std::fs::OpenOptions;
use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;

use crate::base::chat::Usage;
use crate::base::config::Price;
use crate::base::env::Env;
use crate::base::text::clip;

const MOST_BYTES: u64 = 1 << 20;
/// A larger count or cost is a mistake, and could overflow a run's totals.
const LARGEST_FIGURE: f64 = 1e12;

#[derive(Default, Deserialize)]
pub struct Reported {
    #[serde(alias = "input", alias = "prompt_tokens")]
    input_tokens: Option<f64>,
    #[serde(alias = "output", alias = "completion_tokens")]
    output_tokens: Option<f64>,
    cached_tokens: Option<f64>,
    cost_usd: Option<f64>,
}

impl Reported {
    /// A file that is missing or cannot be read leaves everything unknown.
    pub fn read(path: &Path, agent: &str, env: &Env) -> Self {
        match read_small_file(path) {
            Ok(bytes) => Self::parse(&bytes, agent, env),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::default(),
            Err(error) => Self::unreadable(&error.to_string(), agent, env),
        }
    }

    pub fn parse(json: &[u8], agent: &str, env: &Env) -> Self {
        serde_json::from_slice(json)
            .unwrap_or_else(|error| Self::unreadable(&error.to_string(), agent, env))
    }

    fn unreadable(problem: &str, agent: &str, env: &Env) -> Self {
        // The parser quotes the value that it refuses.
        let problem = env.scrub(problem);
        let problem = clip(&problem, 200);
        tracing::warn!("the usage that {agent} reported cannot be read: {problem}");
        Self::default()
    }

    pub fn usage(&self) -> Option<Usage> {
        Some(Usage {
            input: plausible(self.input_tokens)? as u64,
            output: plausible(self.output_tokens)? as u64,
            cache_read: plausible(self.cached_tokens).unwrap_or(0.0) as u64,
            ..Usage::default()
        })
    }

    /// The cost that the agent states, or else its usage at `price`.
    pub fn cost(&self, price: Option<Price>) -> Option<f64> {
        if let Some(stated) = plausible(self.cost_usd) {
            return Some(stated);
        }
        // The total is of many requests, so a rate for long ones does not apply to it.
        let flat = Price {
            long: None,
            ..price?
        };
        Some(flat.cost(self.usage()?))
    }
}

fn plausible(figure: Option<f64>) -> Option<f64> {
    figure.filter(|figure| (0.0..=LARGEST_FIGURE).contains(figure))
}

/// Never waits, whatever the agent has put at `path`.
fn read_small_file(path: &Path) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    let mut options = OpenOptions::new();
    // It may have become a pipe since we looked.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        rustix::fs::OFlags::NONBLOCK.bits().cast_signed(),
    );
    let mut bytes = Vec::new();
    let file = options.read(true).open(path)?;
    file.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(io::Error::other("it is larger than 1 MB"));
    }
    Ok(bytes)
}
