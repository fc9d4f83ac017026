//! No tool shows anything from after the as-of date.

use crate::data::{prices, real_sec, sec};
use crate::support::chat::*;
use crate::support::*;

#[test]
fn later_pages_are_refused_and_dated_rows_are_cut() {
    let page = |date: &str| {
        format!(
            "<html><head><meta property=\"article:published_time\" content=\"{date}T09:00:00Z\"></head><body><main><p>News</p></main></body></html>"
        )
    };
    let server = Server::start(move |request| match request.path.as_str() {
        "/rows.csv" => {
            Response::ok("observation_date,DGS10\n2025-06-27,4.29\n2025-06-30,.\n2025-07-01,9.99\n")
        }
        "/bare" => Response::ok("<meta content='07/01/2025' name='pubdate'><p>News</p>"),
        "/timed" => {
            Response::ok("<main><time datetime='2025-07-01'>Tuesday</time><p>News</p></main>")
        }
        path if path == "/undated" || path.contains("story") => Response::ok("<p>News</p>"),
        path => Response::ok(page(&path[3..])),
    });
    let sandbox = Sandbox::new();
    let options = format!("--as-of 2025-06-30 --allow-host {}", server.address);
    let fetch = |path: &str| {
        sandbox.tool(
            "parse_html_page",
            json!({"url": format!("{}/{path}", server.url), "key": "k"}),
            &options,
        )
    };
    fetch("on2025-06-30").exits(0).says("Date: 2025-06-30");
    fetch("undated").exits(0).says("Date: unknown");
    for later in [
        "on2025-07-01",
        "bare",
        "timed",
        "2025/7/2/story",
        "2025/07/story",
        "story-2025-07-01/",
        "20250701005123/story",
    ] {
        fetch(later).exits(1).says("after 2025-06-30");
    }
    let rows = sandbox
        .run(&format!("read {}/rows.csv {options}", server.url))
        .exits(0)
        .says("4.29")
        .out;
    assert!(!rows.contains("9.99"));
}

#[test]
fn a_table_has_the_as_of_date_only_if_all_of_it_was_cut() {
    let server = Server::start(|request| {
        Response::ok(match request.path.as_str() {
            "/short.csv" => "date,rate\n2/27/25,4.29\n3/13/25,9.99\n",
            "/pandas.csv" => ",date,rate\n0,2025-02-27,4.29\n1,2025-03-13,9.99\n",
            _ => "date,rate\n2025-02-27,4.29\n13 mars 2025,9.99\n",
        })
    });
    let sandbox = Sandbox::new();
    let read = |name: &str| {
        let options = format!("--json --as-of 2025-03-01 --allow-host {}", server.address);
        let command = format!("read {}/{name} {options}", server.url);
        sandbox.run(&command).exits(0).says("4.29").json()
    };
    for name in ["short.csv", "pandas.csv"] {
        let table = read(name);
        assert_eq!(table["date"], "2025-03-01");
        assert!(!table["text"].as_str().unwrap().contains("9.99"));
    }
    assert_eq!(read("french.csv")["date"], json!(null));
}

#[test]
fn a_search_drops_a_filing_from_later_in_the_same_year() {
    let (sandbox, _sec) = sec(|request| {
        let day = if request.path.contains("000001") {
            "2025-06-30"
        } else {
            "2025-07-01"
        };
        Response::ok(format!(
            r#"<div>Filing Date</div><div class="info">{day}</div>"#
        ))
    });
    let hit = |number, words| json!({"url": format!("https://www.sec.gov/Archives/edgar/data/7/000000000725{number}/a.htm"), "content": words});
    let results = json!({"results": [hit("000001", "Earlier"), hit("000002", "Later")]});
    let tavily = Server::start(move |_| Response::json(200, results.clone()));
    let sandbox = sandbox
        .env("TAVILY_BASE_URL", &tavily.url)
        .env("TAVILY_API_KEY", "tvly-0123456789");
    let found = sandbox
        .tool(
            "web_search",
            json!({"search_query": "sales"}),
            "--as-of 2025-06-30",
        )
        .exits(0)
        .says("Earlier");
    assert!(!found.out.contains("Later"), "{}", found.out);
}

#[test]
fn each_questions_own_date_binds_every_tool_of_a_corpus() {
    let calls = [
        ("edgar_search", json!({"search_query": "sales"})),
        ("web_search", json!({"search_query": "sales"})),
        (
            "parse_html_page",
            json!({"url": "corpus://acme.htm", "key": "k"}),
        ),
        (
            "price_history",
            prices("ACME", "equity", "2025-01-01", "2025-12-31"),
        ),
    ];
    let server = serving(move |request| {
        if request.turn() == 1 {
            call(&calls)
        } else {
            submit("Done")
        }
    });
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("c/acme.htm", FILING)
        .write("c/acme.csv", "Date,Close\n2025-02-13,11\n2025-02-14,22\n")
        .write("c/manifest.csv", "file,filed\nacme.htm,2025-02-14\n");
    sandbox
        .write(
            "set.csv",
            "question,as of\nbefore,2025-02-13\nafter,2025-02-14\n",
        )
        .run("run set.csv --model vllm/a --corpus c --trials 1 --out run")
        .exits(0);
    for request in server
        .requests()
        .iter()
        .filter(|request| request.turn() == 2)
    {
        let shown = request
            .said("tool")
            .iter()
            .map(|result| result.contains("2025-02-14"))
            .collect::<Vec<_>>();
        assert_eq!(
            shown,
            [request.question() == "after"; 4],
            "{:?}",
            request.said("tool")
        );
    }
}

#[test]
fn the_published_rubrics_are_left_out_of_search_results() {
    let urls = [
        "https://github.com/vals-ai/finance-agent-v2/blob/main/data/public.csv",
        "https://huggingface.co/datasets/PatronusAI/financebench",
        "https://example.com/fine",
    ];
    let server = Server::start(move |_| {
        Response::json(200, json!({"results": urls.map(|url| json!({"url": url}))}))
    });
    let sandbox = Sandbox::new()
        .env("TAVILY_BASE_URL", &server.url)
        .env("TAVILY_API_KEY", "tvly-12345678");
    assert_eq!(
        each(
            &sandbox
                .tool("web_search", json!({"search_query": "x"}), "")
                .json(),
            "url"
        ),
        json!([urls[2]])
    );
}

#[test]
#[ignore = "needs ../shared"]
fn filings_are_dated_by_their_index_and_the_secs_data_is_cut() {
    let (sandbox, server) = real_sec();
    let filing = json!({"url": "https://www.sec.gov/ix?doc=/Archives/edgar/data/1045810/000104581026000024/nvda-20260302.htm", "key": "k"});
    sandbox
        .tool("parse_html_page", filing.clone(), "--as-of 2026-03-05")
        .exits(1)
        .says("after 2026-03-05");
    assert!(
        server
            .requests()
            .iter()
            .all(|request| !request.path.ends_with("20260302.htm"))
    );
    sandbox
        .tool("parse_html_page", filing, "--as-of 2026-03-06")
        .exits(0)
        .says("Date: 2026-03-06");
    for path in [
        "api/xbrl/companyfacts/CIK0000320193.json",
        "submissions/CIK0000320193.json",
    ] {
        let text = sandbox
            .run(&format!(
                "read https://data.sec.gov/{path} --as-of 2023-11-02"
            ))
            .exits(0)
            .out;
        assert!(
            text.contains("2023-08-04")
                && !text.contains("2023-11-03")
                && !text.contains("-24-000"),
            "{path}"
        );
    }
}

/// Runs `read` on a path of `server`.
fn read_from(server: &Server, path: &str, as_of: &str) -> Output {
    let options = format!("--as-of {as_of} --allow-host {}", server.address);
    Sandbox::new().run(&format!("read {}/{path} {options}", server.url))
}

#[test]
fn a_page_is_dated_by_what_it_says_of_itself() {
    let server = Server::start(|request| {
        Response::ok(match request.path.as_str() {
            "/changed" => {
                "<meta name='date' content='2025-06-02'>\
                 <meta property='article:modified_time' content='2025-07-01'><p>News</p>"
            }
            "/aside" => {
                "<main><aside><time datetime='2025-06-02'>Other</time></aside>\
                 <time datetime='2025-07-01'>Tuesday</time><p>News</p></main>"
            }
            "/dateline" => "<p>NEW YORK, July 1, 2025 /PRNewswire/ -- News</p>",
            "/dateline.txt" => "Acme grows\n\nNEW YORK, July 1, 2025 - News\n",
            _ => "<p>News</p>",
        })
    });
    for path in [
        "changed",
        "aside",
        "dateline",
        "dateline.txt",
        "monetary20250701a.htm",
    ] {
        read_from(&server, path, "2025-06-30")
            .exits(1)
            .says("after 2025-06-30");
        read_from(&server, path, "2025-07-01").exits(0).says("News");
    }
    read_from(&server, "2026/story", "2025-12-31")
        .exits(1)
        .says("after 2025-12-31");
    read_from(&server, "notes-due-2030-05-15", "2025-06-30")
        .exits(0)
        .says("News");
}

#[test]
fn a_feed_keeps_only_its_earlier_items() {
    let item = |words, day| {
        format!(
            "<item><description>{words}</description><pubDate>{day} 2025 09:00:00 GMT</pubDate></item>"
        )
    };
    let items = item("Later", "Tue, 01 Jul") + &item("Earlier", "Mon, 30 Jun");
    let feed = format!("<?xml version='1.0'?><rss version='2.0'><channel>{items}</channel></rss>");
    let server = Server::start(move |_| Response::ok(feed.clone()));
    let shown = read_from(&server, "feed.xml", "2025-06-30")
        .exits(0)
        .says("Earlier");
    assert!(!shown.out.contains("Later"), "{}", shown.out);
}

#[test]
fn a_monthly_series_comes_from_its_vintage_or_else_waits_for_release() {
    let rows = "2024-01-01,1.11\n2024-02-01,2.22\n2024-03-01,3.33\n";
    let server = Server::start(move |request| {
        let series = request.query("id");
        let vintage = request.query("vintage_date").replace('-', "");
        match series.as_str() {
            _ if !request.path.contains("alfred") => {
                Response::ok(format!("observation_date,{series}\n{rows}"))
            }
            "KEPT" => Response::ok(format!(
                "observation_date,KEPT_{vintage}\n2024-01-01,1.01\n2024-02-01,2.02\n"
            )),
            "IGNORED" => Response::ok(format!("observation_date,IGNORED_20260101\n{rows}")),
            _ => Response::status(500, "Error"),
        }
    });
    let read = |series| {
        let path = format!("graph/fredgraph.csv?id={series}");
        read_from(&server, &path, "2024-03-12").exits(0)
    };
    read("KEPT").says("1.01").says("2.02");
    for series in ["IGNORED", "BROKEN"] {
        let shown = read(series).says("1.11").out;
        assert!(
            !shown.contains("2.22") && !shown.contains("3.33"),
            "{shown}"
        );
    }
}

#[test]
fn a_search_asks_for_dates_and_drops_what_is_later() {
    let viewer = "sec.gov/ix?doc=/Archives/edgar/data/7/0000000007";
    let results = json!({"results": [
        {"url": "https://a.example/1", "published_date": "Mon, 30 Jun 2025 20:00:00 GMT", "title": "Kept"},
        {"url": "https://a.example/notes-due-2030-05-15", "title": "Kept"},
        {"url": format!("https://www.{viewer}23000001/a.htm"), "published_date": "2026-01-05", "title": "Kept"},
        {"url": "https://a.example/2", "published_date": "Tue, 01 Jul 2025 09:00:00 GMT"},
        {"url": "https://a.example/3", "content": "NEW YORK, July 1, 2025 /PRNewswire/ -- Acme"},
        {"url": "https://a.example/2026/story"},
        {"url": format!("https://www.{viewer}26000001/a.htm")},
        {"url": format!("{viewer}26000001/a.htm")},
        {"url": "https://www.sec.gov/cgi-bin/viewer?cik=7&accession_number=0000000007-26-000001"},
    ]});
    for knows_option in [true, false] {
        let results = results.clone();
        let tavily = Server::start(move |request| {
            if !knows_option && request.body["include_published_date"] == true {
                return Response::json(422, json!({"detail": "Extra inputs are not permitted"}));
            }
            Response::json(200, results.clone())
        });
        let (sandbox, _sec) = sec(|_| Response::status(404, "Not found"));
        let found = sandbox
            .env("TAVILY_BASE_URL", &tavily.url)
            .env("TAVILY_API_KEY", "tvly-0123456789")
            .tool(
                "web_search",
                json!({"search_query": "x"}),
                "--as-of 2025-06-30",
            )
            .json();
        assert_eq!(each(&found, "title"), json!(["Kept", "Kept", "Kept"]));
        assert_eq!(tavily.requests()[0].body["include_published_date"], true);
    }
}
