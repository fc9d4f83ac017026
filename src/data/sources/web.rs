//! Web search: Tavily, Brave or SearXNG, whichever is configured first.

use chrono::{Months, NaiveDate};
use serde::Serialize;
use serde_json::{Value, json};
use url::Url;

use super::address::parse_address;
use super::edgar::{Accession, is_filing_after};
use super::{Asking, Period, address_date, blocked, date_or_unknown, items};
use crate::base::error::{InputError, ToolError, mistake};
use crate::base::text::{clip, dates, pattern, squeeze};
use crate::data::document;
use crate::data::net::{Fetch, Freshness, Net, Response, Service, Wording, under};

/// Tavily and Brave refuse longer queries.
const MOST_QUERY_CHARACTERS: usize = 399;
const MOST_BRAVE_WORDS: usize = 50;
const EXCERPT_LENGTH: usize = 2_000;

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

impl Hit {
    /// The engines' own filters by date are not relied on.
    fn is_allowed_in(&self, period: Period) -> bool {
        !blocked::is_blocked(&self.url)
            && !is_filing_after(&self.url, period.end)
            && !parse_address(&self.url).is_ok_and(|url| address_date::is_after(&url, period.end))
            && self.date.is_none_or(|date| period.contains(date))
    }
}

/// Each with its key, if it needs one.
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
        if let Some((_, key)) = env.key(&["TAVILY_API_KEY"])? {
            let tavily = service("Tavily", "TAVILY_BASE_URL", "https://api.tavily.com")?;
            return Ok(Some(Self::Tavily(tavily, key.to_owned())));
        }
        if let Some((_, key)) = env.key(&["BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"])? {
            let brave = service("Brave", "BRAVE_BASE_URL", "https://api.search.brave.com")?;
            return Ok(Some(Self::Brave(brave, key.to_owned())));
        }
        for variable in ["SEARXNG_BASE_URL", "SEARXNG_URL"] {
            if env.get(variable).is_some() {
                return Ok(Some(Self::Searxng(service("SearXNG", variable, "")?)));
            }
        }
        Ok(None)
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
        let get = |url| Fetch {
            service: Some(service),
            ..Fetch::get(url, Freshness::AsOf(asking.as_of), &check)
        };
        let query: String = squeeze(&search.query)
            .chars()
            .take(MOST_QUERY_CHARACTERS)
            .collect();
        let fetch = |wants_dates| match self {
            Self::Tavily(_, key) => Fetch {
                key: Some(("authorization", format!("Bearer {key}"))),
                json: Some(tavily_body(&query, search, wants_dates)),
                ..get(under(&service.base, "search"))
            },
            Self::Brave(_, key) => Fetch {
                key: Some(("x-subscription-token", key.clone())),
                ..get(brave_url(&service.base, &query, search))
            },
            Self::Searxng(_) => get(searxng_url(&service.base, &query)),
        };
        let mut response = net.fetch(fetch(true), asking.meter).await;
        // Tavily's SDK does not name the option for dates, so a server may refuse it.
        if matches!(
            (self, &response),
            (Self::Tavily(..), Err(ToolError::Mistake(_)))
        ) {
            response = net.fetch(fetch(false), asking.meter).await;
        }
        let body = response?.json();
        let results = if body["results"].is_array() {
            &body["results"]
        } else {
            &body["web"]["results"]
        };
        let hits = items(results).iter().filter_map(hit);
        let allowed = hits.filter(|hit| hit.is_allowed_in(search.period));
        Ok(allowed.take(search.most).collect())
    }

    fn check(&self, response: &Response) -> Result<(), ToolError> {
        let body = response.json();
        let name = self.name();
        let fatal = |fix| Err(response.fatal(name, fix).into());
        let is_empty = |list: &Value| items(list).is_empty();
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

fn tavily_body(query: &str, search: &Search, wants_dates: bool) -> Value {
    let Period { start, end } = search.period;
    let mut body = json!({
        "query": query,
        "search_depth": "fast",
        "chunks_per_source": 1,
        "max_results": search.most,
        "end_date": end,
    });
    if wants_dates {
        // Not `filter_by_published_date`, which drops every undated page, filings among them.
        body["include_published_date"] = json!(true);
    }
    if let Some(start) = start {
        // It refuses a start on the same day as the end.
        body["start_date"] = json!(start.min(end.pred_opt().unwrap_or(end)));
    }
    body
}

fn brave_url(base: &Url, query: &str, search: &Search) -> Url {
    let Period { start, end } = search.period;
    let words: Vec<&str> = query.split(' ').take(MOST_BRAVE_WORDS).collect();
    let mut url = under(base, "res/v1/web/search");
    url.query_pairs_mut()
        .append_pair("q", &words.join(" "))
        .append_pair("count", &search.most.to_string())
        .append_pair("text_decorations", "false")
        .append_pair(
            "freshness",
            &format!("{}to{end}", start.unwrap_or_default()),
        );
    url
}

fn searxng_url(base: &Url, query: &str) -> Url {
    let mut url = under(base, "search");
    url.query_pairs_mut()
        .append_pair("q", query)
        .append_pair("format", "json");
    url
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
    let excerpt = clip(&plain(text(&["content", "description"])), EXCERPT_LENGTH).into_owned();
    Some(Hit {
        title: plain(text(&["title"])),
        date: date_of_hit(&url, dates::parse(stated, None).ok(), &excerpt),
        excerpt,
        url,
    })
}

fn date_of_hit(address: &str, stated: Option<NaiveDate>, excerpt: &str) -> Option<NaiveDate> {
    let Ok(url) = parse_address(address) else {
        return stated;
    };
    if let Some(accession) = Accession::in_url(&url) {
        // A date in a year after the filing's own is that of a crawl.
        return stated.filter(|date| accession.is_certainly_after(*date - Months::new(12)));
    }
    stated
        .or_else(|| address_date::published(&url))
        .or_else(|| document::dateline(excerpt))
}
