//! An outside agent that is a service: each attempt is one request over HTTP.

use std::net::{IpAddr, Ipv4Addr, TcpListener};

use async_trait::async_trait;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use url::Url;

use super::episode_host::{Ending, PrivateAddress};
use super::outside::{Asker, Terms};
use super::usage::Reported;
use crate::agent::Episode;
use crate::agent::headers::{headers_in, headers_variable};
use crate::agent::rules::out_of_time;
use crate::base::env::{Env, parse_base_url};
use crate::base::error::{Fault, InputError, bad_input};
use crate::data::net::Response;
use crate::store::{Limit, Outcome};

/// This machine's address as a service elsewhere reaches it.
const TOOLS_HOST: &str = "TICKMARK_TOOLS_HOST";

pub struct Service {
    name: String,
    url: Url,
    headers: HeaderMap,
    tools_host: IpAddr,
}

impl Service {
    pub fn new(name: &str, url: &str, env: &Env) -> Result<Self, InputError> {
        Ok(Self {
            name: name.to_owned(),
            url: parse_base_url(&format!("what follows --agent {name}="), url)?,
            headers: headers_in(&headers_variable("AGENT", name), env)?,
            tools_host: tools_host(env)?,
        })
    }

    /// What to say if it seems to run where it cannot reach the tools.
    pub fn reach_note(&self) -> Option<String> {
        let host = self.url.host_str()?.trim_matches(['[', ']']);
        let is_here = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        (!is_here && self.tools_host.is_loopback()).then(|| {
            format!(
                "{} is given an mcp_url on loopback. If it needs Tickmark's tools and runs on \
                 another machine, set {TOOLS_HOST} to this one's IP address.",
                self.name
            )
        })
    }

    /// The outcome of an attempt in which nothing was submitted.
    fn outcome(&self, response: &Response) -> Result<Outcome, Fault> {
        let name = &self.name;
        match response.status {
            200..300 => {}
            401 | 403 => {
                let fix = format!("Check {}", headers_variable("AGENT", name));
                return Err(response.fatal(name, &fix));
            }
            300..=399 | 404 | 405 => {
                let fix = format!("Give --agent {name}= the very address that takes the POST");
                return Err(response.fatal(name, &fix));
            }
            _ => return Err(response.fault(name)),
        }
        let body = response.json();
        let answer = match body.get("answer") {
            Some(Value::String(text)) => Some(text.trim().to_owned()),
            Some(Value::Number(number)) => Some(number.to_string()),
            Some(Value::Null) => Some(String::new()),
            _ => None,
        };
        match answer {
            Some(answer) if !answer.is_empty() => Ok(Outcome::Answered { answer }),
            Some(_) if body["error"].is_null() => {
                Ok(Outcome::limit(Limit::Crashed, "the agent gave no answer"))
            }
            _ => Err(Fault::rejected(format!(
                "{name} must reply with JSON such as {{\"answer\": \"…\"}}, and sent: {}",
                response.excerpt()
            ))),
        }
    }

    /// A service that never called a tool may be slow or may be down, so it is not scored.
    fn silence(&self, terms: &Terms, episode: &Episode) -> Ending {
        if episode.journal.state().turns.is_empty() {
            return Err(Fault::rejected(format!(
                "{} was silent for the whole time limit of {} s. If it was down, resume. If it is \
                 that slow, start a run with a higher --max-time",
                self.name, terms.settings.max_time
            )));
        }
        Ok(out_of_time(&terms.settings))
    }
}

#[async_trait]
impl Asker for Service {
    async fn attempt(&self, terms: &Terms, episode: &Episode) -> Result<Ending, Fault> {
        let failed = |error: std::io::Error| {
            Fault::transient(format!("the tools cannot be served: {error}"))
        };
        let address = PrivateAddress::open(self.tools_host)
            .await
            .map_err(failed)?;
        let start = episode.journal.state().start.clone();
        let request = json!({
            "question": start.first_message(),
            "id": start.question,
            "trial": start.trial,
            "as_of": start.as_of,
            "mcp_url": address.url,
        });
        let host = terms.host(episode);
        let post = terms
            .net
            .post(&self.name, &self.url, &self.headers, &request);
        let served = host.serve(address, terms.settings.max_time, post).await;
        let replied = served.map_err(failed)?;
        let thinking_ms = host.thinking_ms();

        let mut usage = Value::Null;
        if let Some(Ok(response)) = &replied {
            usage = response.json()["usage"].clone();
        }
        let submitted = host.ending();
        let ending = match (&submitted, replied) {
            (Some(ending), _) => Ok(ending.clone()),
            (None, Some(replied)) => replied.and_then(|response| self.outcome(&response)).map(Ok),
            (None, None) => Ok(self.silence(terms, episode)),
        };
        if !usage.is_null() {
            let reported =
                Reported::parse(usage.to_string().as_bytes(), &self.name, &terms.net.env);
            terms.record_usage(episode, &reported)?;
        } else if matches!(ending, Ok(Ok(_))) {
            terms.record_usage(episode, &Reported::default())?;
        }
        match &ending {
            Ok(Ok(outcome)) if submitted.is_none() => {
                host.record_last_reply(outcome, thinking_ms)?
            }
            Ok(_) => {}
            Err(_) => host.abandon_calls(),
        }
        ending
    }
}

fn tools_host(env: &Env) -> Result<IpAddr, InputError> {
    let Some(text) = env.get(TOOLS_HOST) else {
        return Ok(Ipv4Addr::LOCALHOST.into());
    };
    match text.parse::<IpAddr>() {
        Ok(host) if !host.is_unspecified() && TcpListener::bind((host, 0)).is_ok() => Ok(host),
        _ => bad_input!("{TOOLS_HOST} must be one of this machine's IP addresses, not {text}"),
    }
}
