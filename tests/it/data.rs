//! The data services, against servers that keep their rules.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::chat::*;
use crate::support::*;

const AGENT: &str = "Test Desk desk@example.com";

fn wire(name: &str) -> Response {
    Response::ok(std::fs::read(shared(&format!("data/wire/{name}"))).unwrap())
}

/// A sandbox whose SEC is `respond`, behind the SEC's demand for a User-Agent.
pub fn sec(respond: impl Fn(&Request) -> Response + Send + Sync + 'static) -> (Sandbox, Server) {
    let server = Server::start(move |request| {
        if request.header("user-agent") == AGENT {
            respond(request)
        } else {
            Response::status(403, "Undeclared Automated Tool")
        }
    });
    (
        Sandbox::new()
            .env("SEC_BASE_URL", &server.url)
            .env("SEC_USER_AGENT", AGENT),
        server,
    )
}

pub fn real_sec() -> (Sandbox, Server) {
    sec(|request| match request.path.split('?').next().unwrap() {
        "/LATEST/search-index" => wire("efts-search-maqc.json"),
        "/files/company_tickers.json" => wire("sec-company-tickers.json"),
        "/submissions/CIK0000320193.json" => wire("sec-submissions-aapl.json"),
        "/submissions/CIK0001045810.json" => wire("sec-submissions-nvda.json"),
        "/submissions/CIK0001009672.json" => wire("sec-submissions-crr.json"),
        "/submissions/CIK0001009672-submissions-001.json" => wire("sec-submissions-crr-001.json"),
        "/api/xbrl/companyfacts/CIK0000320193.json" => wire("sec-companyfacts-aapl.json"),
        path if path.contains("0001045810-26-000024-index") => wire("sec-index-nvda-8k.html"),
        path if path.contains("0000796343-23-000044-index") => wire("sec-index-adbe-8k.html"),
        path if path.ends_with(".htm") && !path.contains("index") => Response::ok(FILING),
        _ => Response::status(404, "<Error><Code>NoSuchKey</Code></Error>"),
    })
}

pub fn prices(ticker: &str, class: &str, start: &str, end: &str) -> Value {
    json!({"ticker": ticker, "asset_class": class, "start_date": start, "end_date": end})
}

#[test]
fn full_text_search_sends_what_edgar_needs_and_reads_every_kind_of_hit() {
    let hit = |file: &str, date: Value| json!({"_id": format!("0000000042-25-000007:{file}"), "_score": null, "_source": {"adsh": "0000000042-25-000007", "ciks": ["0000000042"], "display_names": ["Example Corp  (CIK 0000000042)"], "form": "8-K", "file_date": date, "period_ending": null}});
    let hits = json!([
        hit("a.htm", json!("2025-02-03")),
        hit("ex991.htm", json!("2025-02-03")),
        hit("late.htm", json!("2025-07-01"))
    ]);
    let (sandbox, server) = sec(move |request| {
        Response::json(
            200,
            json!({"hits": {"total": {"value": 10000, "relation": "gte"}, "hits": if request.query("q") == "none" { json!([]) } else { hits.clone() }}}),
        )
    });
    let found = sandbox
        .tool(
            "edgar_search",
            json!({"search_query": "\"a b\" OR c", "form_types": ["8-k"], "ciks": [42], "page": 2}),
            "--as-of 2025-06-30",
        )
        .exits(0)
        .json();
    let folder = "https://www.sec.gov/Archives/edgar/data/42/000000004225000007";
    assert_eq!(
        each(&found, "filingUrl"),
        json!([format!("{folder}/a.htm"), format!("{folder}/ex991.htm")])
    );
    let sent = ["q", "forms", "ciks", "startdt", "enddt", "from"]
        .map(|name| server.requests()[0].query(name));
    assert_eq!(
        sent,
        [
            "\"a b\" OR c",
            "8-K",
            "0000000042",
            "2001-01-01",
            "2025-06-30",
            "100"
        ]
    );
    assert_eq!(
        sandbox
            .tool("edgar_search", json!({"search_query": "none"}), "")
            .exits(0)
            .json(),
        json!([])
    );
}

#[test]
fn a_made_up_filing_that_answers_503_is_not_found() {
    let (sandbox, server) = sec(|request| {
        Response::status(
            if request.path.ends_with("made-up.htm") {
                503
            } else {
                404
            },
            "no",
        )
    });
    sandbox
        .tool(
            "parse_html_page",
            json!({"url": "https://www.sec.gov/Archives/edgar/data/42/000000004220000007/made-up.htm", "key": "k"}),
            "",
        )
        .exits(1)
        .says("Error: ")
        .says("not found");
    assert!(
        server
            .requests()
            .iter()
            .all(|request| request.header("user-agent") == AGENT)
    );
}

#[test]
fn each_call_has_its_own_retries_and_identical_calls_go_out_once_across_runs() {
    let throttled = Mutex::new(HashSet::new());
    let search = Server::start(move |request| {
        match throttled
            .lock()
            .unwrap()
            .insert(request.body["query"].to_string())
        {
            true => Response::status(429, "slow down").header("retry-after", "0"),
            false => Response::json(
                200,
                json!({"results": [{"url": "https://example.com/a", "title": "T", "content": "C"}]}),
            ),
        }
    });
    let calls: Vec<_> = (0..24)
        .map(|number| {
            (
                "web_search",
                json!({"search_query": format!("q{}", number % 12)}),
            )
        })
        .collect();
    let sandbox = Sandbox::with(&serving(move |request| {
        if request.turn() == 1 {
            call(&calls)
        } else {
            submit("Done")
        }
    }))
    .env("TAVILY_BASE_URL", &search.url)
    .env("TAVILY_API_KEY", "tvly-12345678");
    for run in ["one", "two"] {
        sandbox
            .run(&format!(
                "run --questions A B --model vllm/a --retries 1 --as-of 2025-01-01 --out {run}"
            ))
            .exits(0);
        assert_eq!(
            (search.count(), &sandbox.model(run)["tool_errors"]),
            (24, &json!({}))
        );
    }
    assert_eq!(
        (
            search.requests()[0].header("authorization"),
            &search.requests()[0].body["end_date"]
        ),
        ("Bearer tvly-12345678", &json!("2025-01-01"))
    );
}

#[test]
fn an_error_sent_with_200_is_not_cached() {
    let asked = AtomicUsize::new(0);
    let tiingo = Server::start(move |_| match asked.fetch_add(1, Ordering::SeqCst) {
        0 => Response::ok("You have run over your 500 symbol look up for this month."),
        _ => Response::json(
            200,
            json!([{"date": "2024-01-02T00:00:00.000Z", "close": 10.5, "adjClose": 5.25}]),
        ),
    });
    let sandbox = Sandbox::new()
        .env("TIINGO_BASE_URL", &tiingo.url)
        .env("PRICING_DATA_API_KEY", "tiingo-12345678");
    let ask = || {
        sandbox.tool(
            "price_history",
            prices("BRK.B", "equity", "2024-01-02", "2024-01-02"),
            "",
        )
    };
    ask().exits(1).says("run over");
    assert_eq!(
        (ask().out, ask().code, tiingo.count()),
        ("date,close,adjClose\n2024-01-02,10.5,5.25\n".into(), 0, 2)
    );
    assert!(
        tiingo.requests()[0]
            .path
            .to_lowercase()
            .starts_with("/tiingo/daily/brk-b/prices?")
            && tiingo.requests()[0].header("authorization") == "Token tiingo-12345678"
    );
}

#[test]
fn an_empty_page_or_a_page_in_place_of_data_is_not_cached() {
    let server = Server::start(|request| {
        Response::ok(if request.path == "/empty" {
            ""
        } else {
            "<p>File Unavailable</p>"
        })
    });
    let sandbox = Sandbox::new();
    for path in ["empty", "facts.json", "empty", "facts.json"] {
        let page = json!({"url": format!("{}/{path}", server.url), "key": "k"});
        sandbox
            .tool(
                "parse_html_page",
                page,
                &format!("--as-of 2025-06-30 --allow-host {}", server.address),
            )
            .exits(1);
    }
    assert_eq!(server.count(), 4);
}

#[test]
#[ignore = "needs ../shared"]
fn a_block_by_the_sec_holds_back_every_episode() {
    let times = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let seen = times.clone();
    let (sandbox, _sec) = sec(move |_| {
        let mut seen = seen.lock().unwrap();
        seen.push(std::time::Instant::now());
        if seen.len() == 1 {
            wire("sec-rate-limit.html").header("retry-after", "2")
        } else {
            wire("efts-search-maqc.json")
        }
    });
    let model = serving(|request| match request.turn() {
        1 => call(&[("edgar_search", json!({"search_query": request.question()}))]),
        _ => submit("Done"),
    });
    sandbox
        .env("VLLM_BASE_URL", &model.url)
        .run("run --questions a b c d e f --model vllm/a")
        .exits(0);
    let times = times.lock().unwrap();
    // One more may have left before the block was read.
    assert!(
        times.len() >= 7 && (times[2] - times[0]).as_secs() >= 2,
        "{times:?}"
    );
}

#[test]
fn brave_and_searxng_serve_web_search() {
    let server = Server::start(|request| match request.header("x-subscription-token") {
        "" if request.query("q") == "off" => Response::status(403, "Forbidden"),
        "" => Response::json(
            200,
            json!({"results": [{"url": "https://example.com/s", "title": "S", "content": "old", "publishedDate": "2020-01-01T00:00:00"}, {"url": "https://example.com/new", "publishedDate": "2026-01-01T00:00:00"}]}),
        ),
        _ if request.query("q") == "none" => Response::json(200, json!({"type": "search"})),
        _ => Response::json(
            200,
            json!({"web": {"results": [{"url": "https://example.com/b", "title": "B", "description": "a &amp; b"}]}}),
        ),
    });
    let brave = Sandbox::new()
        .env("BRAVE_BASE_URL", &server.url)
        .env("BRAVE_API_KEY", "brave-12345678");
    let searxng = Sandbox::new().env("SEARXNG_BASE_URL", &server.url);
    let search = |sandbox: &Sandbox, query| {
        sandbox.tool(
            "web_search",
            json!({"search_query": query}),
            "--as-of 2025-01-01",
        )
    };
    assert_eq!(
        search(&brave, "x").json(),
        json!([{"url": "https://example.com/b", "title": "B", "excerpt": "a & b", "date": "unknown"}])
    );
    assert_eq!(
        (
            search(&brave, "none").json(),
            each(&search(&searxng, "x").json(), "date")
        ),
        (json!([]), json!(["2020-01-01"]))
    );
    search(&searxng, "off").exits(1).says("search.formats");
}

#[test]
fn private_addresses_are_refused_even_behind_a_name_or_a_redirect() {
    let private = Server::start(|_| Response::ok("<p>Private</p>"));
    let target = private.url.clone();
    let allowed = Server::start(move |_| Response::status(302, "").header("location", &target));
    let sandbox = Sandbox::new();
    let port = private.address.split(':').nth(1).unwrap();
    sandbox.write("secret.txt", "Private");
    let file = format!("file://{}", sandbox.path("secret.txt").display());
    for url in [
        private.url.clone(),
        format!("http://localhost:{port}/"),
        format!("http://2130706433:{port}/"),
        format!("http://[::ffff:127.0.0.1]:{port}/"),
        allowed.url.clone(),
        file,
    ] {
        sandbox
            .tool(
                "parse_html_page",
                json!({"url": url, "key": "k"}),
                &format!("--allow-host {}", allowed.address),
            )
            .exits(1)
            .says("Error: ");
    }
    assert_eq!((private.count(), allowed.count()), (0, 1));
    sandbox
        .run(&format!(
            "read {} --allow-host {}",
            private.url, private.address
        ))
        .exits(0)
        .says("Private");
}

#[test]
fn local_files_join_a_corpus_without_harming_its_manifest() {
    let sandbox = Sandbox::new();
    sandbox
        .write("c/old.txt", "Old news")
        .write("c/manifest.csv", "File;Note\r\nold.txt;mine\r\n")
        .write("acme.htm", FILING)
        .write("other/acme.htm", "<p>Other</p>");
    sandbox
        .run("corpus add c acme.htm --company Acme --form 10-K --filed 2025-02-14")
        .exits(0);
    sandbox
        .run("corpus add c acme.htm")
        .exits(0)
        .says("already there");
    sandbox
        .run("corpus add c other/acme.htm")
        .exits(1)
        .says("another file of this name");
    assert!(sandbox.read("c/manifest.csv").contains("old.txt,mine"));
    assert_eq!(
        each(
            &sandbox.run("corpus list c --json").json()["documents"],
            "filed"
        ),
        json!([null, "2025-02-14"])
    );
    assert_eq!(
        each(
            &sandbox
                .tool(
                    "edgar_search",
                    json!({"search_query": "news OR sales"}),
                    "--corpus c --as-of 2025-01-01"
                )
                .json(),
            "filedAt"
        ),
        json!(["unknown"])
    );
}

#[test]
#[ignore = "needs ../shared"]
fn the_secs_real_bodies_are_read_and_older_filings_found() {
    let (sandbox, _) = real_sec();
    assert!(
        sandbox
            .tool("edgar_search", json!({"search_query": "maqc"}), "")
            .exits(0)
            .json()
            .as_array()
            .unwrap()
            .len()
            > 50
    );
    let older = sandbox
        .tool(
            "edgar_search",
            json!({"search_query": "", "ciks": ["1009672"], "form_types": ["10-K"], "end_date": "2004-12-31"}),
            "",
        )
        .exits(0)
        .json();
    assert!(
        older.as_array().unwrap().len() > 1 && older[0]["filedAt"].as_str() < Some("2005"),
        "{older}"
    );
    sandbox
        .run("corpus add c --company aapl --form 10-K --limit 2 --to 2024-12-31")
        .exits(0);
    assert_eq!(
        each(
            &sandbox.run("corpus list c --json").json()["documents"],
            "filed"
        ),
        json!(["2024-11-01", "2023-11-03"])
    );
    sandbox
        .run("read https://www.sec.gov/Archives/edgar/data/796343/0000796343-23-000044-index.html")
        .says(
            "(https://www.sec.gov/Archives/edgar/data/796343/000079634323000044/adbeex991q123.htm)",
        );
}

#[test]
#[ignore = "needs ../shared"]
fn the_other_services_real_bodies_are_read() {
    let server =
        Server::start(
            |request| match request.path.split(['/', '?']).collect::<Vec<_>>()[1..] {
                ["full-text-search"] => wire("secapi-full-text-search.json"),
                ["search"] => wire("tavily-search-basic.json"),
                ["tiingo", "daily", ..] => wire("tiingo-daily-googl.json"),
                ["tiingo", "crypto", ..] => wire("tiingo-crypto-prices.json"),
                ["tiingo", "fx", ..] => wire("tiingo-fx-eurusd.json"),
                _ => wire("yahoo-chart-aapl.json"),
            },
        );
    let reaching = || {
        ["SEC_API", "TAVILY", "TIINGO", "YAHOO"]
            .iter()
            .fold(Sandbox::new(), |sandbox, name| {
                sandbox.env(&format!("{name}_BASE_URL"), &server.url)
            })
    };
    let sandbox = reaching()
        .env("SEC_EDGAR_API_KEY", "first-key-1;second-key-2")
        .env("TAVILY_API_KEY", "tvly-12345678")
        .env("TIINGO_API_KEY", "tiingo-12345678");
    sandbox
        .tool("edgar_search", json!({"search_query": "x"}), "")
        .exits(0)
        .says("accessionNo");
    assert!(
        server.requests()[0]
            .header("authorization")
            .contains("-key-")
            && server.requests()[0].body["startDate"].as_str() < Some("2002")
    );
    sandbox
        .tool("web_search", json!({"search_query": "x"}), "")
        .exits(0)
        .says("excerpt");
    let header = "date,open,high,low,close,adjOpen,adjHigh,adjLow,adjClose,volume,adjVolume,divCash,splitFactor\n2018-01-05,";
    sandbox
        .tool(
            "price_history",
            prices("GOOGL", "equity", "2018-01-05", "2018-01-19"),
            "",
        )
        .exits(0)
        .says(header);
    sandbox
        .tool(
            "price_history",
            prices("btcusd", "crypto", "2019-05-01", "2019-05-02"),
            "",
        )
        .exits(0)
        .says("volumeNotional,tradesDone\n2019-05-01,5");
    sandbox
        .tool(
            "price_history",
            prices("EUR/USD", "fx", "2023-01-01", "2023-01-31"),
            "",
        )
        .exits(0)
        .says("date,open,high,low,close\n2023-01-0");
    assert!(
        reaching()
            .tool(
                "price_history",
                prices("AAPL", "equity", "2020-01-01", "2026-12-01"),
                ""
            )
            .exits(0)
            .out
            .lines()
            .count()
            > 100
    );
    let nvda = sandbox.tool(
        "price_history",
        prices("NVDA", "equity", "2024-03-08", "2024-03-08"),
        &format!("--corpus {}", shared("data/prices")),
    );
    nvda.exits(0).says("875.28");
}
