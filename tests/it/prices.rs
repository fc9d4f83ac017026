//! Prices that are not what their source says they are.

use crate::data::prices;
use crate::support::*;

/// 2024-03-11, during trading hours in London and New York.
const MONDAY: i64 = 1_710_167_400;
const DAY: i64 = 86_400;

/// Yahoo's chart of one week, with a split on its Thursday unless `ratio` is 1.
fn chart(currency: &str, closes: [f64; 5], ratio: f64) -> Value {
    let mut chart = json!({
        "meta": {"currency": currency, "exchangeTimezoneName": "Europe/London"},
        "timestamp": ([0, 1, 2, 3, 4].map(|day| MONDAY + day * DAY)),
        "indicators": {"quote": [{"close": closes, "volume": ([1000; 5])}], "adjclose": [{"adjclose": closes}]},
    });
    if ratio != 1.0 {
        let split = json!({"date": MONDAY + 3 * DAY, "numerator": ratio, "denominator": 1});
        chart["events"] = json!({"splits": {"1": split}});
    }
    chart
}

fn from_yahoo(chart: Value) -> String {
    let body = json!({"chart": {"result": [chart]}});
    let yahoo = Server::start(move |_| Response::json(200, body.clone()));
    let week = prices("EXMP", "equity", "2024-03-11", "2024-03-15");
    let sandbox = Sandbox::new().env("YAHOO_BASE_URL", &yahoo.url);
    sandbox.tool("price_history", week, "").exits(0).out
}

#[test]
fn a_split_is_undone_only_where_yahoo_has_applied_it() {
    let cases = [
        ([240.0, 244.0, 246.0, 61.0, 62.5], 4.0, "246,61.5,1000,"),
        ([60.0, 61.0, 61.5, 61.0, 62.5], 4.0, "246,61.5,250,"),
        ([0.5, 0.52, 0.51, 4.6, 4.4], 0.1, "0.51,5.1,1000,"),
        ([30.0, 30.3, 30.6, 20.2, 20.5], 1.5, "30.6,20.4,1000,"),
        // Real crashes, with a split and without.
        ([60.0, 61.0, 61.5, 40.0, 41.0], 4.0, "246,61.5,250,"),
        ([240.0, 244.0, 246.0, 61.0, 62.5], 1.0, "246,246,1000,"),
        ([240.0, 244.0, 246.0, 2.46, 2.5], 1.0, "246,246,1000,"),
    ];
    for (closes, ratio, wednesday) in cases {
        let rows = from_yahoo(chart("USD", closes, ratio));
        let is_right = rows.contains(&format!("2024-03-13,{wednesday}"));
        assert!(is_right && !rows.contains('#'), "{rows}");
    }
}

#[test]
fn a_split_applied_in_part_or_twice_gets_a_warning() {
    for closes in [
        [240.0, 244.0, 61.5, 61.0, 62.5],
        [15.0, 15.2, 15.3, 61.0, 62.5],
    ] {
        let rows = from_yahoo(chart("USD", closes, 4.0));
        assert!(rows.contains("may not be the prices that traded"), "{rows}");
    }
}

#[test]
fn pounds_among_pence_are_converted() {
    let cases = [
        ("GBp", [512.0, 518.0, 5.21, 5.19, 5.23], "521,521,"),
        ("GBp", [5.12, 5.18, 5.21, 519.0, 523.0], "521,521,"),
        ("ZAc", [512.0, 518.0, 5.21, 519.0, 523.0], "521,521,"),
        ("GBP", [5.12, 5.18, 521.0, 5.19, 5.23], "5.21,5.21,"),
    ];
    for (currency, closes, wednesday) in cases {
        let rows = from_yahoo(chart(currency, closes, 1.0));
        let is_right = rows.contains(&format!("2024-03-13,{wednesday}"));
        assert!(is_right && rows.contains("converted"), "{rows}");
    }
    let crash = from_yahoo(chart("GBp", [512.0, 518.0, 52.0, 50.0, 51.0], 1.0));
    assert!(crash.contains("03-13,52,") && !crash.contains("100 times"));
    let consolidation = from_yahoo(chart("GBp", [5.12, 5.18, 5.21, 519.0, 523.0], 0.01));
    assert!(consolidation.contains("03-13,5.21,") && !consolidation.contains("100 times"));
    let spike = from_yahoo(chart("USD", [512.0, 518.0, 5.21, 519.0, 523.0], 1.0));
    assert!(spike.contains("03-13,5.21,") && spike.contains("Warning"));
}

/// A corpus with one file, whose rows are on these days of 2024.
fn corpus(days: &str) -> Sandbox {
    let rows = Vec::from_iter(days.split(' ').map(|day| format!("2024-{day},40\n")));
    let sandbox = Sandbox::new();
    sandbox.write("c/EXMP.csv", format!("Date,Close\n{}", rows.concat()));
    sandbox
}

fn ask(sandbox: &Sandbox, start: &str, end: &str) -> Output {
    let (start, end) = (format!("2024-{start}"), format!("2024-{end}"));
    let arguments = prices("EXMP", "equity", &start, &end);
    sandbox.tool("price_history", arguments, "--corpus c")
}

#[test]
fn rows_that_are_not_daily_say_so_and_never_close_after_the_period() {
    let weekly = corpus("03-04 03-11 03-18 03-25 03-27");
    ask(&weekly, "03-11", "03-15")
        .says("2024-03-11,40")
        .says("weekly, not daily");
    let cut = ask(&weekly, "03-04", "03-13").says("2024-03-11 is left out");
    assert!(!cut.out.contains("2024-03-11,40"));
    ask(&weekly, "03-11", "03-11").says("none lies wholly within");
    ask(&weekly, "03-12", "03-14").says("weekly, not daily");
    weekly
        .run("finben trade --prices c/EXMP.csv --policy buy-and-hold")
        .exits(2)
        .says("its rows are weekly");

    weekly.write("c/exmp-adjusted.csv", "Date,Close\n2024-03-11,39\n");
    ask(&weekly, "03-11", "03-11").says("2024-03-11,39");

    ask(&corpus("01-31 02-29 03-28 04-30"), "02-29", "02-29")
        .says("2024-02-29,40")
        .says("monthly, not daily");
    let mixed = corpus("01-01 02-01 03-01 04-01 05-01 06-03 07-01 07-02 07-03 07-05");
    ask(&mixed, "02-01", "02-29").says("monthly, not daily");
    assert!(!ask(&mixed, "07-01", "07-05").out.contains("not daily"));
}

#[test]
fn a_file_with_holidays_and_gaps_is_still_daily() {
    for days in [
        "03-27 03-28 04-02 04-03",
        "01-02 01-03 01-10 01-17 01-18 03-01 03-04",
        "01-02 01-19 04-30",
    ] {
        let output = ask(&corpus(days), "01-01", "04-30").exits(0);
        assert!(!output.out.contains("not daily"), "{days}");
    }
}

#[test]
fn yahoos_prices_are_made_raw_again_across_a_later_split() {
    let chart = json!({"chart": {"error": null, "result": [{
        "meta": {"currency": "USD", "exchangeTimezoneName": "America/New_York"}, "timestamp": [1_598_621_400, 1_598_880_600, 1_598_967_000],
        "indicators": {"quote": [{"close": [124.807_502_746_582_03, 129.04, null]}], "adjclose": [{"adjclose": [121.5, 125.6, null]}]},
        "events": {"splits": {"1598880600": {"date": 1_598_880_600, "numerator": 4, "denominator": 1}}},
    }]}});
    let yahoo = Server::start(move |_| Response::json(200, chart.clone()));
    let rows = Sandbox::new()
        .env("YAHOO_BASE_URL", &yahoo.url)
        .tool(
            "price_history",
            prices("AAPL", "equity", "2020-08-28", "2020-09-30"),
            "--as-of 2020-08-28",
        )
        .exits(0)
        .out;
    assert!(
        rows.starts_with("date,close,")
            && rows.contains("\n2020-08-28,499.23,")
            && !rows.contains("2020-08-31"),
        "{rows}"
    );
    assert!(yahoo.requests()[0].query("period2").parse::<i64>().unwrap() > 1_790_000_000);
}

#[test]
fn a_corpus_never_calls_adjusted_prices_raw_nor_splices_two_files() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "c/abc-adjusted.csv",
            "Date,Close\n2024-01-02,5\n2024-01-03,6\n",
        )
        .write(
            "c/ABC.csv",
            "Date;Close/Last\n04.01.2024;70,5\n31.01.2024;71,5\n",
        );
    let rows = sandbox
        .tool(
            "price_history",
            prices("abc", "equity", "2024-01-01", "2024-01-04"),
            "--corpus c",
        )
        .exits(0)
        .says("only in ABC.csv")
        .out;
    assert!(
        rows.starts_with("date,adjClose\n2024-01-02,5\n2024-01-03,6\n#"),
        "{rows}"
    );
    sandbox
        .tool(
            "price_history",
            prices("abc", "equity", "2024-01-04", "2024-01-04"),
            "--corpus c",
        )
        .says("date,close\n2024-01-04,70.5\n");
}
