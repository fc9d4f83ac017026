use serde_json::json;

use super::*;

fn cut_text(text: &str) -> Option<String> {
    cut(text.as_bytes(), "2024-03-01".parse().unwrap()).map(|cut| {
        assert!(cut.is_complete, "{text}");
        String::from_utf8(cut.bytes.unwrap()).unwrap()
    })
}

#[test]
fn later_rows_go() {
    assert_eq!(
        cut_text("DATE,DGS10\r\n2024-03-01,.\r\n2024-03-04,4.2\r\n").unwrap(),
        "DATE,DGS10\n2024-03-01,.\n"
    );
    assert_eq!(
        cut_text("Some prose.\nMore prose, dated 2030-01-01.\n"),
        None
    );
}

#[test]
fn the_dates_are_found_in_any_layout() {
    for (kept, later) in [
        ("ticker,date,close\nA,2024-03-01,5\n", "A,2024-03-04,6\n"),
        ("Date,Price\n\"Mar 01, 2024\",5\n", "\"Mar 04, 2024\",6\n"),
        ("\"\",\"date\"\n\"1\",2024-03-01\n", "\"2\",2024-03-04\n"),
        (
            "date,news\n\"2024-03-01\",\"a; b\"\n",
            "\"2024-03-04\",\"c; d\"\n",
        ),
        ("name\tdate\nAlphabet\t2024-03-01\n", "A\t\t2024-03-04\n"),
        ("month;rate\n2024-02;5\n", "2024-03;6\n"),
        (
            "Title: A\nUnits: B\nSource: C\nNotes: D\n\nDATE VALUE\n2024-03-01 5\n",
            "2024-03-04 6\n",
        ),
    ] {
        assert_eq!(cut_text(&format!("{kept}{later}")).as_deref(), Some(kept));
    }
    assert_eq!(
        cut_text("bond,maturity date\nA,2030-01-01\nB,2031-01-01\n"),
        None
    );
}

#[test]
fn facts_are_cut_by_when_they_were_filed() {
    let concept = |filed: &[&str]| {
        let fact = |day| json!({"end": "2023-12-31", "filed": day});
        json!({"units": {"USD": filed.iter().map(fact).collect::<Vec<_>>()}})
    };
    let facts =
        json!({"Old": concept(&["2024-02-01", "2024-05-01"]), "New": concept(&["2024-05-01"])});
    assert_eq!(
        cut_text(&facts.to_string()).unwrap(),
        json!({"Old": concept(&["2024-02-01"])}).to_string()
    );
    let recent = json!({"form": ["8-K", "10-K"], "filingDate": ["2024-03-02", "2024-03-01"]});
    let list = json!({"recent": recent});
    assert_eq!(
        cut_text(&list.to_string()).unwrap(),
        r#"{"recent":{"form":["10-K"],"filingDate":["2024-03-01"]}}"#
    );
}

#[test]
fn dates_are_read_however_they_are_written() {
    for (kept, later) in [
        ("3/1/24", "3/13/24"),
        ("29/2/24", "13/3/24"),
        ("01.03.2024", "02.03.2024"),
        ("1-Mar-24", "4-Mar-24"),
        (
            "2024-03-01 23:00:00-05:00",
            "2024-03-02T00:00:00.000000000+00:00",
        ),
        ("20240301", "20240304"),
        ("1709251200", "1709510400"),
        ("1709251200000", "1709510400000"),
        ("45352", "45355"),
        ("202402", "202403"),
        ("2024M02", "2024M03"),
        ("Feb 2024", "March 2024"),
        ("2023Q4", "2024-Q1"),
        ("Q4 2023", "Q1 2024"),
    ] {
        let expected = format!("date,rate\n{kept},1\n");
        let oldest_first = format!("{expected}{later},2\n");
        let newest_first = format!("date,rate\n{later},2\n{kept},1\n");
        assert_eq!(cut_text(&oldest_first).as_ref(), Some(&expected));
        assert_eq!(cut_text(&newest_first).as_ref(), Some(&expected));
    }
}

#[test]
fn the_column_of_dates_is_found_under_any_header() {
    for (kept, later) in [
        (",date,rate\n0,2024-03-01,5\n", "1,2024-03-04,6\n"),
        (",rate\n2024-03-01,5\n", "2024-03-04,6\n"),
        ("2024-03-01,5\n", "2024-03-04,6\n"),
        (
            "a,b,c,d,e,Stichtag\nx,,,,45000,2024-03-01\n",
            ",,y,,45001,2024-03-04\n",
        ),
        (
            "note,date\n\"a, b\nc; d\",2024-03-01\n",
            "\"e\n2024-01-01,f\",2024-03-04\n",
        ),
        (
            "Rates\nSource: a, b\n\nWeek ending;rate\n2024-03-01;5,1\n",
            "2024-03-08;5,2\n",
        ),
        (
            "maturity,tradeDate\n2030-01-01,2024-03-01\n",
            "2024-01-01,2024-03-04\n",
        ),
        (
            "date,filed\n2023-09-30,2023-11-01\n",
            "2023-12-31,2024-03-04\n",
        ),
        (
            "Price,Close\nTicker,A\nDate,\n2024-03-01,5\n",
            "2024-03-04,6\n",
        ),
        (
            "Date          Price\nMar 1, 2024   5\n",
            "Mar 4, 2024   6\n",
        ),
    ] {
        assert_eq!(cut_text(&format!("{kept}{later}")).as_deref(), Some(kept));
    }
}

#[test]
fn a_row_goes_if_either_order_of_day_and_month_makes_it_later() {
    assert_eq!(
        cut_text("date,v\n01/02/2024,1\n02/04/2024,2\n04/02/2024,3\n").unwrap(),
        "date,v\n01/02/2024,1\n"
    );
    assert_eq!(
        cut_text("date,v\n04/02/2024,1\n13/02/2024,2\n02/04/2024,3\n").unwrap(),
        "date,v\n04/02/2024,1\n13/02/2024,2\n"
    );
}

#[test]
fn days_that_are_fixed_in_advance_stay() {
    for text in [
        "Maturity,coupon\n2030-01-01,5\n2031-01-01,6\n",
        "bond,maturity\nA,n/a\nB,2030-01-01\nC,2031-01-01\n",
        "Bond name   Due date\nA           2030-01-01\nB           2031-01-01\n",
        "name,volume\nA,45400\nB,45500\n",
    ] {
        assert_eq!(cut_text(text), None, "{text}");
    }
}

#[test]
fn a_cut_that_may_have_left_later_rows_says_so() {
    for text in [
        "date,v\n2024-03-01,1\n4 mars 2024,2\n",
        "date,v\nToday,2\n2024-03-01,1\n",
        "date,v\n2024-03-01,1\n,2\n",
        "date,v\n2024-03-01,\"1\n2024-03-04,2\n",
        "date,v\n24/03/01,1\n24/03/04,2\n",
        r#"[{"date": "2024-03-01"}, {"date": "soon"}]"#,
    ] {
        let cut = cut(text.as_bytes(), "2024-03-01".parse().unwrap()).unwrap();
        assert!(!cut.is_complete, "{text}");
    }
}

#[test]
fn records_are_cut_however_their_dates_are_written() {
    assert_eq!(
        cut_text(r#"[{"Date":"3/1/24"},{"Date":"3/13/24"},{"timestamp":1709510400}]"#).unwrap(),
        r#"[{"Date":"3/1/24"}]"#
    );
}

#[test]
fn a_statistic_waits_for_its_period_and_its_release() {
    for (kept, later) in [
        (
            "observation_date,UNRATE\n2024-01-01,3.7\n",
            "2024-02-01,3.9\n2024-03-01,3.8\n",
        ),
        ("DATE,GDP,PCEC\n2023-10-01,1,2\n", "2024-01-01,3,4\n"),
        ("observation_date,GDPA\n2022-01-01,1\n", "2023-01-01,2\n"),
        ("observation_date,ICSA\n2024-02-17,1\n", "2024-02-24,2\n"),
        ("observation_date,UNRATE\n", "2024-03-01,3.8\n"),
        (
            "observation_date,UNRATE_20250101\n2024-01-01,3.7\n",
            "2024-02-01,3.9\n",
        ),
        (
            "observation_date,UMCSENT_20240301\n2024-01-01,79\n2024-02-01,77\n",
            "",
        ),
        (
            "observation_date,DGS10\n2024-02-29,4.25\n2024-03-01,4.19\n",
            "",
        ),
    ] {
        assert_eq!(cut_text(&format!("{kept}{later}")).as_deref(), Some(kept));
    }
}

#[test]
fn a_row_dated_by_the_start_of_its_period_waits_for_the_end() {
    let rows = "2024-01-01,1\n2024-02-01,2\n";
    for (title, kept) in [
        ("Date", ""),
        ("filed", "2024-03-01,3\n"),
        ("Effective date", "2024-03-01,3\n"),
    ] {
        assert_eq!(
            cut_text(&format!("{title},v\n{rows}2024-03-01,3\n2024-03-28,4\n")).unwrap(),
            format!("{title},v\n{rows}{kept}")
        );
    }
    assert_eq!(
        cut_text(r#"[{"date":"2023-07-01"},{"date":"2023-10-01"},{"date":"2024-01-01"}]"#).unwrap(),
        r#"[{"date":"2023-07-01"},{"date":"2023-10-01"}]"#
    );
}

#[test]
fn whatever_is_out_today_is_known_today() {
    let today = crate::base::text::dates::today();
    let text = format!("observation_date,UNRATE\n{}-01,4\n", today.format("%Y-%m"));
    let left = cut(text.as_bytes(), today).unwrap().bytes.unwrap();
    assert_eq!(left, text.as_bytes());
}

#[test]
fn later_items_of_a_feed_go() {
    for (start, kept, later, end) in [
        (
            "<?xml version=\"1.0\"?>\n<rss version=\"2.0\"><channel>",
            "<item><pubDate>Fri, 01 Mar 2024 23:00:00 -0500</pubDate></item>",
            "<lastBuildDate>Mon, 4 Mar 2024 09:00 GMT</lastBuildDate>\
             <item><title>B & C</title><pubDate><![CDATA[Mon, 4 Mar 2024 09:00 GMT]]></pubDate></item>",
            "</channel></rss>",
        ),
        (
            "<feed xmlns=\"http://www.w3.org/2005/Atom\">",
            "<entry><updated>2024-03-01T10:00:00Z</updated></entry>",
            "<entry><published>2024-01-01</published><updated>2024-03-04</updated></entry>",
            "</feed>",
        ),
        (
            "<rdf:RDF>",
            "<item rdf:about=\"a\"><dc:date>2024-03-01</dc:date></item>",
            "<item rdf:about=\"b\"><dc:date>2024-03-04</dc:date></item>",
            "</rdf:RDF>",
        ),
        (
            "{\"items\":[",
            "{\"date_published\":\"2024-03-01\"}",
            "{\"date_published\":\"2024-03-04\"},",
            "]}",
        ),
    ] {
        assert_eq!(
            cut_text(&format!("{start}{later}{kept}{end}")).unwrap(),
            format!("{start}{kept}{end}")
        );
    }
    let undated = cut(b"<rss><item>A</item></rss>", NaiveDate::MIN).unwrap();
    assert!(!undated.is_complete);
    assert_eq!(cut_text("<html><p>An <rss> feed</p></html>"), None);
}
