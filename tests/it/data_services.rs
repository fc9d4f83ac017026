//! The names that data services use, and the ways in which they fail.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::data::{prices, real_sec, sec};
use crate::support::chat::*;
use crate::support::*;

fn no_hits() -> Response {
    Response::json(200, json!({"hits": {"hits": []}}))
}

fn with_sec_api(server: &Server, keys: &str) -> Sandbox {
    Sandbox::new()
        .env("SEC_API_BASE_URL", &server.url)
        .env("SEC_EDGAR_API_KEY", keys)
}

/// A corpus `c` whose documents have these tickers and forms.
fn corpus(documents: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut manifest = "file,ticker,form\n".to_owned();
    for (index, (ticker, form)) in documents.iter().enumerate() {
        sandbox.write(&format!("c/{index}.txt"), "Shares held");
        manifest += &format!("{index}.txt,{ticker},{form}\n");
    }
    sandbox.write("c/manifest.csv", manifest);
    sandbox
}

#[test]
fn a_form_is_found_under_each_of_its_names_in_every_backend() {
    let search = json!({"search_query": "shares", "form_types": ["sc 13d", "13F", "10k"]});
    let names = ["SC 13D", "SCHEDULE 13D", "13F-HR", "13F-NT", "10-K"];

    let (sandbox, edgar) = sec(|_| no_hits());
    sandbox.tool("edgar_search", search.clone(), "").exits(0);
    assert_eq!(edgar.requests()[0].query("forms"), names.join(","));

    let sec_api = Server::start(|_| Response::json(200, json!({"filings": []})));
    with_sec_api(&sec_api, "first-key-1")
        .tool("edgar_search", search.clone(), "")
        .exits(0);
    assert_eq!(sec_api.requests()[0].body["formTypes"], json!(names));

    let documents = ["SCHEDULE 13D/A", "SC 13G", "13F-HR", "10-K"].map(|form| ("A", form));
    let found = corpus(&documents).tool("edgar_search", search, "--corpus c");
    assert_eq!(
        each(&found.json(), "formType"),
        json!(["13F-HR", "10-K", "SCHEDULE 13D/A"])
    );
}

#[test]
fn amendments_alone_can_be_asked_for_beside_another_form() {
    let (sandbox, _edgar) = sec(|_| {
        let hits = ["10-K", "10-K/A", "8-K"]
            .map(|form| json!({"_id": "0000000042-20-000007:a.htm", "_source": {"form": form}}));
        Response::json(200, json!({"hits": {"hits": hits}}))
    });
    let search = json!({"search_query": "x", "form_types": ["10-K/A", "8-K"]});
    let found = sandbox.tool("edgar_search", search, "").json();
    assert_eq!(each(&found, "formType"), json!(["10-K/A", "8-K"]));
}

#[test]
#[ignore = "needs ../shared"]
fn nvidias_real_list_gives_its_schedules_from_both_sides_of_the_renaming() {
    let (sandbox, _sec) = real_sec();
    let dates = |form: &str| {
        let search = json!({
            "search_query": "", "ciks": ["NVDA"], "form_types": [form], "start_date": "2024-11-01"
        });
        each(
            &sandbox
                .tool("edgar_search", search, "--as-of 2025-03-01")
                .json(),
            "filedAt",
        )
    };
    for form in ["SC 13G", "SCHEDULE 13G", "13G/A"] {
        assert_eq!(dates(form), json!(["2025-02-14", "2024-11-12"]), "{form}");
    }
    assert_eq!(dates("13F"), json!(["2025-02-14", "2024-11-14"]));
}

#[test]
#[ignore = "needs ../shared"]
fn a_ticker_with_a_dash_is_not_taken_for_another_companys() {
    let (sandbox, sec) = real_sec();
    for (ticker, cik) in [
        ("BC-PC", "0000014930"),
        ("BCPC", "0000009326"),
        ("t.pc", "0000732717"),
        ("TPC", "0000077543"),
        ("NE-WT", "0001895262"),
        ("BRKB", "0001067983"),
        ("Apple Inc", "0000320193"),
    ] {
        let search = json!({"search_query": ticker, "ciks": [ticker]});
        sandbox.tool("edgar_search", search, "").exits(0);
        assert_eq!(sec.requests().pop().unwrap().query("ciks"), cik, "{ticker}");
    }
}

#[test]
fn a_corpus_keeps_tickers_apart_as_the_sec_does() {
    let sandbox = corpus(&[("TPC", "10-K"), ("T", "10-K"), ("BRK.B", "10-K")]);
    for (typed, ticker) in [("T-PC", "T"), ("tpc", "TPC"), ("BRK-B", "BRK.B")] {
        let search = json!({"search_query": "", "ciks": [typed]});
        let found = sandbox.tool("edgar_search", search, "--corpus c").json();
        assert_eq!(each(&found, "ticker"), json!([ticker]));
    }
    sandbox
        .write("c/T-PC.csv", "date,close\n2024-01-02,19.5\n")
        .write("c/TPC.csv", "date,close\n2024-01-02,9.25\n");
    let ask = |ticker| sandbox.tool("price_history", one_day(ticker, "equity"), "--corpus c");
    ask("T-PC").exits(0).says("19.5");
    ask("TPC").exits(0).says("9.25");
    ask("T").exits(1).says("no prices for T.");
}

fn one_day(ticker: &str, class: &str) -> Value {
    prices(ticker, class, "2024-01-02", "2024-01-02")
}

#[test]
fn a_bare_coin_is_its_dollar_pair_and_not_the_fund_of_that_name() {
    let server = Server::start(|_| Response::status(404, ""));
    let yahoo = Sandbox::new().env("YAHOO_BASE_URL", &server.url);
    for (class, path) in [("crypto", "/chart/BTC-USD?"), ("etf", "/chart/BTC?")] {
        yahoo.tool("price_history", one_day("BTC", class), "");
        assert!(
            server.requests().pop().unwrap().path.contains(path),
            "{class}"
        );
    }
    Sandbox::new()
        .env("TIINGO_BASE_URL", &server.url)
        .env("TIINGO_API_KEY", "tiingo-12345678")
        .tool("price_history", one_day("ETH", "crypto"), "");
    assert_eq!(server.requests().pop().unwrap().query("tickers"), "ethusd");

    let local = Sandbox::new();
    local
        .write("c/BTC.csv", "date,close\n2024-01-02,27.5\n")
        .write("c/BTC-USD.csv", "date,close\n2024-01-02,44957.5\n");
    for (class, close) in [("crypto", ",44957.5"), ("etf", ",27.5")] {
        local
            .tool("price_history", one_day("BTC", class), "--corpus c")
            .says(close);
    }
}

/// A model that makes one search in each of three turns.
fn searcher() -> Server {
    serving(|request| match request.turn() {
        turn @ 1..=3 => call(&[("edgar_search", json!({"search_query": format!("q{turn}")}))]),
        _ => submit("Done"),
    })
}

#[test]
fn a_spent_sec_api_key_is_used_no_more_and_a_throttled_one_is_waited_for() {
    let busy = AtomicUsize::new(0);
    let server = Server::start(move |request| match request.header("authorization") {
        "spent-key-1" => Response::json(429, json!({"error": "You exceeded the free query limit"})),
        _ if busy.fetch_add(1, Ordering::SeqCst) < 2 => Response::status(429, "Too many requests"),
        _ => Response::json(200, json!({"filings": []})),
    });
    with_sec_api(&server, "spent-key-1")
        .tool("edgar_search", json!({"search_query": "x"}), "")
        .exits(1)
        .says("allowance is spent");
    assert_eq!(server.count(), 1);

    with_sec_api(&server, "busy-key-22;spent-key-1")
        .env("VLLM_BASE_URL", &searcher().url)
        .run("run --questions Q --model vllm/a --trials 1")
        .exits(0);
    let mut with_spent_key = server.requests();
    with_spent_key.retain(|request| request.header("authorization") == "spent-key-1");
    assert_eq!((with_spent_key.len(), server.count()), (2, 7));
}

#[test]
fn a_search_that_always_gets_a_500_is_the_models_to_change_unless_all_do() {
    let is_down = Arc::new(AtomicBool::new(false));
    let down = is_down.clone();
    let (sandbox, _edgar) = sec(move |request| {
        if request.query("q") == "q2" || down.load(Ordering::SeqCst) {
            Response::json(500, json!({"message": "Internal server error"}))
        } else {
            no_hits()
        }
    });
    let sandbox = sandbox.env("VLLM_BASE_URL", &searcher().url);
    let run = "run --questions Q --model vllm/a --trials 1 --retries 0 --out";
    sandbox.run(&format!("{run} up")).exits(0);
    assert_eq!(
        sandbox.model("up")["tool_errors"],
        json!({"edgar_search": 1})
    );

    // The plain search's earlier success must not be taken from the cache.
    is_down.store(true, Ordering::SeqCst);
    sandbox
        .run(&format!("{run} down"))
        .exits(1)
        .says("HTTP 500");
    assert_eq!(sandbox.model("down")["episodes"][0]["status"], "error");
}

#[test]
fn a_search_that_met_a_short_outage_is_answered() {
    let asked = AtomicUsize::new(0);
    let (sandbox, edgar) = sec(move |_| match asked.fetch_add(1, Ordering::SeqCst) {
        0..3 => Response::status(500, ""),
        _ => no_hits(),
    });
    sandbox
        .tool("edgar_search", json!({"search_query": "x"}), "")
        .exits(0);
    let queries: Vec<_> = edgar
        .requests()
        .iter()
        .map(|request| request.query("q"))
        .collect();
    assert_eq!(queries, ["x", "x", "x", "revenue", "x"]);
}

#[test]
fn freds_silence_leaves_the_episode_to_resume_under_another_user_agent() {
    let fred = Server::start(|request| match request.header("user-agent") {
        "desk/1.0" => Response::ok("observation_date,DGS10\n2020-01-02,1.88\n"),
        _ => Response::Silence,
    });
    let url = "https://fred.stlouisfed.org/graph/fredgraph.csv?id=DGS10";
    let model = serving(move |request| match request.turn() {
        1 => call(&[("parse_html_page", json!({"url": url, "key": "k"}))]),
        _ => submit("Done"),
    });
    let sandbox = Sandbox::with(&model).env("FRED_BASE_URL", &fred.url);
    sandbox
        .run("run --questions Q --model vllm/a --request-timeout 1 --retries 0 --out run")
        .exits(1)
        .says("TICKMARK_USER_AGENT");
    assert_eq!(sandbox.model("run")["episodes"][0]["status"], "error");

    let sandbox = sandbox.env("TICKMARK_USER_AGENT", "desk/1.0");
    sandbox.run("resume run --request-timeout 60").exits(0);
    assert_eq!(sandbox.model("run")["tool_errors"], json!({}));
}

#[test]
fn the_users_own_user_agent_goes_to_data_services_but_not_to_the_sec() {
    let yahoo = Server::start(|_| Response::status(404, ""));
    let (sandbox, _edgar) = sec(|_| no_hits());
    let sandbox = sandbox
        .env("YAHOO_BASE_URL", &yahoo.url)
        .env("TICKMARK_USER_AGENT", "desk/1.0");
    sandbox
        .tool("edgar_search", json!({"search_query": "x"}), "")
        .exits(0);
    sandbox.tool("price_history", one_day("A", "equity"), "");
    assert_eq!(yahoo.requests()[0].header("user-agent"), "desk/1.0");
}

#[test]
fn a_user_agent_without_an_address_is_refused_only_where_the_sec_would_see_it() {
    let model = searcher();
    let (sandbox, edgar) = sec(|_| no_hits());
    let sandbox = sandbox.env("VLLM_BASE_URL", &model.url);
    let run = "run --questions Q --model vllm/a --trials 1";
    sandbox.run(&format!("{run} --out earlier")).exits(0);
    let requests = (model.count(), edgar.count());

    let sandbox = sandbox.env("SEC_USER_AGENT", "Test Desk");
    let cause = "SEC_USER_AGENT has no email address";
    sandbox.run(run).exits(2).says(cause);
    sandbox
        .tool("edgar_search", json!({"search_query": "x"}), "")
        .exits(1)
        .says(cause);
    sandbox.run("replay earlier").exits(0);
    assert_eq!((model.count(), edgar.count()), requests);

    sandbox.write("c/a.txt", "Shares held");
    sandbox.run(&format!("{run} --corpus c")).exits(0);
}
