//! The one table of what providers' errors mean.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::error::FaultKind;

/// Stands for the status of an error that came inside a reply, and names no status of its own.
pub const IN_STREAM: u16 = 0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Meaning {
    /// The provider's policy blocked what was asked or written. It scores 0.
    Refusal,
    QuotaSpent,
    AccountBlocked,
    BadKey,
    RateLimited,
    /// The account's rate limit will not let this request through, however long we wait.
    OverLimit,
    ContextFull,
    MissingModel,
    ToolCallingOff,
    /// Either the key may not use the model, or a firewall objects to this one request.
    Forbidden,
    /// The server failed over the request's schema.
    SchemaFailed,
    Unavailable,
    BadRequest,
}

impl Meaning {
    /// A refusal is a reply, and so has no kind of fault.
    pub fn kind(self) -> Option<FaultKind> {
        Some(match self {
            Self::Refusal => return None,
            Self::QuotaSpent | Self::AccountBlocked | Self::BadKey => FaultKind::Fatal,
            Self::RateLimited => FaultKind::Throttled,
            Self::ContextFull => FaultKind::Overflow,
            Self::MissingModel | Self::ToolCallingOff | Self::Forbidden => FaultKind::NoSuchModel,
            Self::SchemaFailed | Self::Unavailable => FaultKind::Transient,
            Self::OverLimit | Self::BadRequest => FaultKind::Rejected,
        })
    }
}

/// The first row that matches decides, and the last matches everything.
///
/// Only `Refusal` and `ContextFull` can lower a score, so their rows must be narrow. Gateways pass
/// on other vendors' errors, so a row names its provider only if others may mean something else by
/// the same words. Each row needs an example in `error_examples.toml`.
const ROWS: &[Row] = {
    use Meaning::*;
    &[
        // Content filters.
        row(Refusal).code("content_filter|content_policy_violation|ResponsibleAIPolicyViolation"),
        row(Refusal).code("cyber_policy|bio_policy|misalignment_policy_violation"),
        // Gateways also give this code to a malformed request.
        row(Refusal)
            .code("invalid_prompt")
            .wording("flagged|usage polic|safety"),
        row(Refusal).wording("Output blocked by content filtering policy"),
        row(Refusal)
            .status(&[403, IN_STREAM])
            .wording("Content violates usage guidelines"),
        row(Refusal)
            .status(&[403])
            .wording("(input|prompt|content) was flagged"),
        // Azure's filter did not run, so it has judged nothing.
        row(Unavailable).code("content_filter_error"),
        // Limits that look like a spent quota or a refused schema, but pass.
        row(RateLimited).code("in_flight_budget_exhausted"),
        row(RateLimited).wording("compilation rate limit"),
        // Accounts and keys.
        row(AccountBlocked).code("billing_not_active|organization_on_hold"),
        row(AccountBlocked).code("BILLING_DISABLED|SERVICE_DISABLED|CONSUMER_SUSPENDED"),
        row(AccountBlocked).code("card_verification_required"),
        row(QuotaSpent).status(&[402]),
        row(QuotaSpent).code("insufficient_quota|credit_balance_exhausted|billing_error"),
        row(QuotaSpent).code(r"\w*(spend_limit|usage_limit_exceeded|PerDay)\w*"),
        row(QuotaSpent).wording("API usage limits|credit balance is too low"),
        row(QuotaSpent).wording(r"insufficient (balance|credits)|limit: 0\b"),
        row(QuotaSpent).wording("used all available credits|reached its monthly spending limit"),
        row(QuotaSpent)
            .provider("bedrock")
            .wording("Too many tokens per day"),
        row(BadKey).status(&[401]),
        row(BadKey).code("authentication_error|UNAUTHENTICATED|invalid_api_key"),
        row(BadKey).wording("API[ _]key (not valid|expired|invalid)|(incorrect|invalid) API key"),
        row(BadKey).code("(ExpiredToken|UnrecognizedClient|InvalidSignature)Exception"),
        row(BadKey)
            .status(&[403])
            .wording(r"\b(token|signature)\b.{0,40}\b(expired|invalid)|Authentication failed"),
        // Rate limits. These come before overflows, since a limit on tokens can be worded like one.
        row(OverLimit).wording(r"Request too large for .*Limit \d+, Requested \d+"),
        row(OverLimit).status(&[429]).should_retry(false),
        row(RateLimited).status(&[429]),
        row(RateLimited).code(r"\w*rate_limit\w*|RESOURCE_EXHAUSTED"),
        row(RateLimited).code("too_many_requests|ThrottlingException"),
        // Overflows.
        row(ContextFull).status(&[413]),
        row(ContextFull).code(r"context_length_exceeded|exceed_context_size\w*"),
        row(ContextFull).code("request_too_large|string_above_max_length"),
        row(ContextFull).wording("(prompt|input) is too long"),
        row(ContextFull).wording("exceeds? (the )?(available |model's )?context"),
        row(ContextFull).wording("maximum (context|prompt|model) length|maximum number of tokens"),
        row(ContextFull).wording("context length exceeded|longer than the model's context"),
        row(ContextFull).wording("exceeded model token limit"),
        row(ContextFull).wording(r"Current length is \d+ while limit is \d+"),
        row(ContextFull).wording("Input tokens exceed the configured limit"),
        row(ContextFull).wording("Input too large: couldn't fit"),
        // These servers work out the room for a reply, and complain that there is none.
        row(ContextFull).wording(r"max_new_tokens\W* must be"),
        row(ContextFull).wording(r"max_tokens must be at least 1, got -\d"),
        // Models that cannot be used.
        row(ToolCallingOff).wording("--enable-auto-tool-choice|--jinja|does not support tools"),
        row(MissingModel).code("DeploymentNotFound|model_not_found|unknown_model"),
        row(MissingModel).code(r"AccessDenied\.Unpurchased"),
        row(MissingModel)
            .provider("azure")
            .code("OperationNotSupported"),
        row(MissingModel)
            .provider("bedrock")
            .code("AccessDeniedException"),
        row(MissingModel).wording("model identifier is invalid|with on-demand throughput"),
        row(MissingModel).wording("not allowed to use Publisher Model|not servable in region"),
        // Requests that may succeed without their schema.
        row(BadRequest)
            .status(&[IN_STREAM])
            .code(r"invalid_request\w*|invalid_prompt|ValidationException"),
        row(SchemaFailed)
            .status(&[500, 501, 502, IN_STREAM])
            .wording("response_format|schema|grammar"),
        row(BadRequest)
            .status(&[403, 404, 405])
            .wording("response_format|json_schema"),
        // Where the words say no more, the status decides.
        row(Unavailable).should_retry(true),
        row(Forbidden).status(&[403]),
        row(MissingModel).status(&[301, 302, 303, 307, 308, 404, 405]),
        row(BadRequest).should_retry(false),
        // Bedrock says 424 when the model behind it fails.
        row(Unavailable).provider("bedrock").status(&[424]),
        row(Unavailable).status(&[408, 409, IN_STREAM]),
        row(Unavailable).server_error(),
        row(BadRequest),
    ]
};

/// What the table knows an error by.
pub struct Facts<'a> {
    pub provider: &'a str,
    pub status: u16,
    /// Its types, codes and reasons, with spaces between them.
    pub codes: &'a str,
    pub message: &'a str,
    /// What its `x-should-retry` header says.
    pub should_retry: Option<bool>,
}

impl Facts<'_> {
    pub fn meaning(&self) -> Meaning {
        ROWS[self.row_index()].meaning
    }

    fn row_index(&self) -> usize {
        let index = MATCHERS.iter().position(|matcher| matcher.matches(self));
        index.expect("the last row matches everything")
    }
}

/// A row matches an error that meets all of its conditions. Patterns ignore case.
struct Row {
    provider: Option<&'static str>,
    statuses: Option<&'static [u16]>,
    least_status: u16,
    /// A pattern for the whole of one code.
    code: Option<&'static str>,
    /// A pattern for any part of the message.
    wording: Option<&'static str>,
    should_retry: Option<bool>,
    meaning: Meaning,
}

const fn row(meaning: Meaning) -> Row {
    Row {
        provider: None,
        statuses: None,
        least_status: 0,
        code: None,
        wording: None,
        should_retry: None,
        meaning,
    }
}

impl Row {
    const fn provider(mut self, name: &'static str) -> Self {
        self.provider = Some(name);
        self
    }

    const fn status(mut self, statuses: &'static [u16]) -> Self {
        self.statuses = Some(statuses);
        self
    }

    const fn server_error(mut self) -> Self {
        self.least_status = 500;
        self
    }

    const fn code(mut self, pattern: &'static str) -> Self {
        self.code = Some(pattern);
        self
    }

    const fn wording(mut self, pattern: &'static str) -> Self {
        self.wording = Some(pattern);
        self
    }

    const fn should_retry(mut self, value: bool) -> Self {
        self.should_retry = Some(value);
        self
    }
}

/// A row with its patterns compiled.
struct Matcher {
    row: &'static Row,
    code: Option<Regex>,
    wording: Option<Regex>,
}

static MATCHERS: LazyLock<Vec<Matcher>> = LazyLock::new(|| ROWS.iter().map(Matcher::new).collect());

impl Matcher {
    fn new(row: &'static Row) -> Self {
        let compile = |pattern: &str| Regex::new(&format!("(?i){pattern}")).expect("a pattern");
        Self {
            row,
            code: row.code.map(|code| compile(&format!(r"\b({code})\b"))),
            wording: row.wording.map(compile),
        }
    }

    fn matches(&self, error: &Facts) -> bool {
        let Self { row, code, wording } = self;
        let found = |pattern: &Option<Regex>, text: &str| {
            pattern.as_ref().is_none_or(|regex| regex.is_match(text))
        };
        row.provider.is_none_or(|name| name == error.provider)
            && row.statuses.is_none_or(|list| list.contains(&error.status))
            && error.status >= row.least_status
            && (row.should_retry.is_none() || row.should_retry == error.should_retry)
            && found(code, error.codes)
            && found(wording, error.message)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use reqwest::header::HeaderMap;

    use super::super::provider_error::ProviderError;
    use super::*;

    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Example {
        from: String,
        status: Option<u16>,
        header: Option<(String, String)>,
        body: String,
    }

    #[test]
    fn each_example_has_its_meaning_and_each_row_decides_an_example() {
        let examples: BTreeMap<String, Vec<Example>> =
            toml::from_str(include_str!("error_examples.toml")).unwrap();
        let mut unused: BTreeSet<usize> = (0..ROWS.len()).collect();
        for (meaning, examples) in examples {
            for example in examples {
                let mut headers = HeaderMap::new();
                if let Some((name, value)) = &example.header {
                    let name: reqwest::header::HeaderName = name.parse().unwrap();
                    headers.insert(name, value.parse().unwrap());
                }
                let error = ProviderError::read(example.status, &headers, &example.body);
                let facts = error.facts(&example.from);
                assert_eq!(
                    format!("{:?}", facts.meaning()),
                    meaning,
                    "{}",
                    example.body
                );
                unused.remove(&facts.row_index());
            }
        }
        let describe = |index: &usize| (*index, ROWS[*index].code, ROWS[*index].wording);
        assert_eq!(unused.iter().map(describe).collect::<Vec<_>>(), []);
    }
}
