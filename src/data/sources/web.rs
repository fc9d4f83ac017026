//! Web search: Tavily, Brave or SearXNG, whichever is configured first.

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::{Value, json};

use super::edgar::Accession;
use super::{Asking, Period, address, blocked, date_or_unknown};
use crate::base::error::{InputError, ToolError, mistake};
use crate::base::text::{clip, dates, pattern, squeeze};
use crate::data::net::{Fetch, Freshness, Net, Response, Service, Wording, under};

pub struct Search {
    pub query: String,
    pub period: Period,
    pub most: usize,
}

#[derive(Debug, Serialize)]
pub struct Hit {
    pub url: String,
    pub title: String,
    pub excerpt: String,
    #[serde(serialize_with = "date_or_unknown")]
    pub date: Option<NaiveDate>,
}

pub enum Engine {
    Tavily(Service, String),
    Brave(Service, String),
    Searxng(Service),
}

impl Engine {
    pub fn new(net: &Net) -> Result<Option<Self>, InputError> {
        let env = &net.env;
        let service = |name, variable, default| {
            Ok::<_, InputError>(Service::new(net, name, env.url(variable, default)?))
        };
        Ok(if let Some((_, key)) = env.key(&["TAVILY_API_KEY"])? {
            Some(Self::Tavily(
                service("Tavily", "TAVILY_BASE_URL", "https://api.tavily.com")?,
                key.to_owned(),
            ))
        } else if let Some((_, key)) = env.key(&["BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"])? {
            Some(Self::Brave(
                service("Brave", "BRAVE_BASE_URL", "https://api.search.brave.com")?,
                key.to_owned(),
            ))
        } else {
            let variable = ["SEARXNG_BASE_URL", "SEARXNG_URL"]
                .into_iter()
                .find(|name| env.get(name).is_some());
            variable
                .map(|variable| service("SearXNG", variable, ""))
                .transpose()?
                .map(Self::Searxng)
        })
    }

    fn service(&self) -> &Service {
        let (Self::Tavily(service, _) | Self::Brave(service, _) | Self::Searxng(service)) = self;
        service
    }

    pub fn name(&self) -> &'static str {
        self.service().name
    }

    pub async fn search(
        &self,
        net: &Net,
        search: &Search,
        asking: Asking<'_>,
    ) -> Result<Vec<Hit>, ToolError> {
        let check = |response: &Response| self.check(response);
        let service = self.service();
        let get = |path| Fetch {
            service: Some(service),
            ..Fetch::get(
                under(&service.base, path),
                Freshness::AsOf(asking.as_of),
                &check,
            )
        };
        let Period { start, end } = search.period;
        let query: String = squeeze(&search.query).chars().take(399).collect();
        let fetch = match self {
            Self::Tavily(_, key) => {
                let mut json = json!({"query": query, "search_depth": "fast", "chunks_per_source": 1, "max_results": search.most, "end_date": end});
                // It refuses a start on the same day as the end.
                if let Some(start) = start.map(|start| start.min(end.pred_opt().unwrap_or(end))) {
                    json["start_date"] = json!(start);
                }
                Fetch {
                    key: Some(("authorization", format!("Bearer {key}"))),
                    json: Some(json),
                    ..get("search")
                }
            }
            Self::Brave(_, key) => {
                let mut fetch = Fetch {
                    key: Some(("x-subscription-token", key.clone())),
                    ..get("res/v1/web/search")
                };
                let words = query.split(' ').take(50).collect::<Vec<_>>().join(" ");
                let freshness = format!("{}to{end}", start.unwrap_or_default());
                let pairs = [
                    ("q", words),
                    ("count", search.most.to_string()),
                    ("text_decorations", "false".into()),
                    ("freshness", freshness),
                ];
                fetch.url.query_pairs_mut().extend_pairs(pairs);
                fetch
            }
            Self::Searxng(_) => {
                let mut fetch = get("search");
                fetch
                    .url
                    .query_pairs_mut()
                    .extend_pairs([("q", query.as_str()), ("format", "json")]);
                fetch
            }
        };
        let body = net.fetch(fetch, asking.meter).await?.json();
        let results = body["results"]
            .as_array()
            .or(body["web"]["results"].as_array());
        let is_later_filing = |hit: &Hit| {
            hit.url
                .parse()
                .ok()
                .and_then(|url| Accession::in_url(&url))
                .is_some_and(|it| it.is_certainly_after(end))
        };
        let allowed = |hit: &Hit| {
            !blocked::is_blocked(&hit.url)
                && !is_later_filing(hit)
                && !address::is_of_later_month(&hit.url, end)
                && hit.date.is_none_or(|date| search.period.contains(date))
        };
        Ok(results
            .into_iter()
            .flatten()
            .filter_map(hit)
            .filter(allowed)
            .take(search.most)
            .collect())
    }

    fn check(&self, response: &Response) -> Result<(), ToolError> {
        let body = response.json();
        let name = self.name();
        let fatal = |fix| Err(response.fatal(name, fix).into());
        let is_empty = |list: &Value| list.as_array().is_none_or(Vec::is_empty);
        match (self, response.status) {
            (Self::Searxng(_), 200)
                if is_empty(&body["results"]) && !is_empty(&body["unresponsive_engines"]) =>
            {
                Err(response.fault(name).into())
            }
            (Self::Brave(..), 200) if body.is_object() && body["type"] != "ErrorResponse" => Ok(()),
            (_, 200) if body["results"].is_array() => Ok(()),
            (Self::Searxng(_), 403) => fatal("Add json to search.formats in its settings.yml"),
            (Self::Tavily(..), 401 | 403) => fatal("Check TAVILY_API_KEY"),
            (Self::Brave(..), status)
                if matches!(status, 401 | 403) || response.says(Wording::BraveBadKey) =>
            {
                fatal("Check BRAVE_API_KEY")
            }
            _ if is_quota_spent(response) => fatal("Its quota is spent: raise it, then resume"),
            (_, 400 | 422) => mistake!("the search was refused: {}", response.excerpt()),
            _ => Err(response.fault(name).into()),
        }
    }
}

fn is_quota_spent(response: &Response) -> bool {
    let quota = &response.json()["error"]["meta"];
    let is_at_limit = match (
        quota["quota_limit"].as_u64(),
        quota["quota_current"].as_u64(),
    ) {
        (Some(limit), Some(used)) => limit > 0 && used >= limit,
        _ => false,
    };
    // 432 and 433 are Tavily's own statuses for the limits of a plan.
    matches!(response.status, 402 | 432 | 433)
        || is_at_limit
        || response.says(Wording::SearchQuotaSpent)
}

fn hit(result: &Value) -> Option<Hit> {
    let text = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| result[*name].as_str())
            .unwrap_or("")
    };
    let url = result["url"].as_str()?.to_owned();
    let stated = text(&["published_date", "publishedDate", "page_age"]);
    let plain =
        |text| htmlize::unescape(pattern!(r"</?(strong|b|em)>").replace_all(text, "")).into_owned();
    Some(Hit {
        title: plain(text(&["title"])),
        excerpt: clip(&plain(text(&["content", "description"])), 2_000).into_owned(),
        date: dates::parse(stated, None)
            .ok()
            .or_else(|| address::date_in_address(&url)),
        url,
    })
}
