//! Markup that changes what a figure says, in a filing and on a web page alike.

use super::*;

/// Checks each piece of markup through the reader of filings and the reader of web pages.
#[track_caller]
fn assert_both(cases: &[(&str, &str)]) {
    for (html, expected) in cases {
        assert_eq!(text(format!("<body>{html}")), *expected, "filing: {html}");
        assert_eq!(text(format!("<main>{html}")), *expected, "page: {html}");
    }
}

#[test]
fn struck_text_stays_apart_from_what_replaces_it() {
    assert_both(&[
        (
            "<p>It is $<strike>350</strike><u>425</u>.",
            "It is $~~350~~425.",
        ),
        (
            "<p>It is <del>3<b>5</b>0 </del><ins>425</ins>",
            "It is ~~350~~ 425",
        ),
        (
            "<p>Now <span style='text-decoration:line-through'>$9</span>$7",
            "Now ~~$9~~$7",
        ),
        (
            "<style>.was{text-decoration-line:line-through}</style><p><i class=was>9</i>7",
            "~~9~~7",
        ),
        (
            "<s><p>One &amp; all</p><p>Two</p></s><p>Three",
            "~~One & all~~\n\n~~Two~~\n\nThree",
        ),
        (
            "<table><tr><td>Level<td>Margin<tr><td>First<td><s>1.25</s> 1.50<td>%<tr><td>Second<td>2<td>%</table>",
            "|Level|Margin|\n|---|---|\n|First|~~1.25~~1.50%|\n|Second|2%|",
        ),
    ]);
    assert_eq!(
        text("<p>com<s>m</s>on loan<s>s</s> due"),
        "common loan~~s~~ due"
    );
    assert_eq!(
        text("<html><pre><S>Net sales rose.</pre>"),
        "Net sales rose."
    );
}

#[test]
fn exponents_and_cents_are_no_footnote_marks() {
    assert_both(&[
        ("<p>4.2 &times; 10<sup>9</sup> feet", "4.2 × 10^9 feet"),
        (
            "<p>3x10<sup>&minus;4</sup> (10<sup>6</sup> t)",
            "3x10^-4 (10^6 t)",
        ),
        (
            "<p>900 m<sup>2</sup> at $40/ft<sup>2</sup>",
            "900 m^2 at $40/ft^2",
        ),
        ("<p>P(1 + r)<sup>n</sup>", "P(1 + r)^(n)"),
        (
            "<p><sup>$</sup>24<sup>99</sup> or $7<sup>.10</sup>",
            "$24.99 or $7.10",
        ),
        ("<p>6<sup>1</sup>/<sub>2</sub>% notes", "6 1/2% notes"),
        (
            "<p>Top 10<sup>2</sup>, tax 10<sup>3</sup>",
            "Top 10[^2], tax 10[^3]",
        ),
        (
            "<p>$310<sup>12</sup>, £5 m<sup>2</sup>, 8m<sup>3</sup>",
            "$310[^12], £5 m[^2], 8m[^3]",
        ),
    ]);
}

#[test]
fn list_items_keep_their_numbers() {
    for (list, expected) in [
        ("<ol start=3><li>A<li><p>B</ol>", "3. A|4. B"),
        (
            "<ol><li>A<li value='7'>B<li hidden>X<li>C</ol>",
            "1. A|7. B|8. C",
        ),
        ("<OL TYPE=a START=26><li>A<li>B</OL>", "z. A|aa. B"),
        (
            "<ol style='list-style-type:upper-roman' start=4><li>A</ol>",
            "IV. A",
        ),
        ("<ol reversed start=2><li>A<li>B</ol>", "2. A|1. B"),
        (
            "<ol><li>A<ol type=i><li>B</ol><li></li><li>C</ol>D",
            "1. A|i. B|3. C|D",
        ),
    ] {
        for wrapper in ["<body>", "<main>"] {
            let read = text(format!("{wrapper}{list}"));
            let lines: Vec<&str> = read
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty())
                .collect();
            assert_eq!(lines.join("|"), expected, "{wrapper}{list}");
        }
    }
}

#[test]
fn symbol_fonts_give_what_they_draw() {
    assert_both(&[
        (
            "<p>Yes <font style='font-family:Wingdings'>&#168;</font> No <font face=wingdings>&#254;</font>",
            "Yes ☐ No ☑",
        ),
        (
            "<p>Yes <span style='font:10pt &quot;Wingdings 2&quot;'>R</span>",
            "Yes ☑",
        ),
        (
            "<style>.box{font-family:'Wingdings',serif}</style><p>No <i class=box>&#xf078;</i>",
            "No ☒",
        ),
        (
            "<p>Ratio <font face=Symbol>&#179; 3.5</font>",
            "Ratio ≥ 3.5",
        ),
        ("<p>Call <font face=Wingdings>7</font>5", "Call [?]5"),
        (
            "<p>Yes <font face=Wingdings>&#9746;<font face=Arial> a</font> left open",
            "Yes ☒ a left open",
        ),
    ]);
}

#[test]
fn a_table_with_tables_inside_keeps_its_columns() {
    let statement = |cell: &str, last_row: &str| {
        format!(
            "<table><tr><th>Income<th>3 Months<th>12 Months<tr><td>Revenue<td>2,410<td>{cell}\
             <tr><td>Net income<td>&#160;<td>1,086{last_row}</table>"
        )
    };
    let read = |cell: &str, below: &str| {
        format!(
            "|Income|3 Months|12 Months|\n|---|---|---|\n|Revenue|2,410|{cell}|\n|Net income||1,086|\n\n{below}"
        )
    };
    let notes =
        "<tr><td colspan=3><table><tr><td>[1]<td>Unaudited.<tr><td>[2]<td>Restated.</table>";
    let split = "<table><tr><td>Goods<td>9,000<tr><td>Fees<td>130</table>";
    assert_both(&[
        (
            &statement("9,130<td><sup>[1]</sup>", notes),
            &read("9,130[^1]", "[1] Unaudited.\n\n[2] Restated."),
        ),
        (
            &statement(split, ""),
            &read(
                "[Inner table 1]",
                "[Inner table 1]\n\n|||\n|---|---|\n|Goods|9,000|\n|Fees|130|",
            ),
        ),
        (
            &format!("<table><tr><td>Sales by kind<td>{split}</table>"),
            "Sales by kind\n\n|||\n|---|---|\n|Goods|9,000|\n|Fees|130|",
        ),
    ]);
}

#[test]
fn a_page_is_read_as_its_style_sheet_shows_it() {
    let body = "<p id=quote>Close: $<span id=old class='a b'>88</span>7.25</p>";
    for (sheet, price) in [
        (".a{display:none}", "7.25"),
        ("#old{visibility:hidden}", "7.25"),
        (
            "#quote > .a.b { DISPLAY: none !important } #quote #old{display:inline}",
            "7.25",
        ),
        ("p span:not(.shown){font-size:0}", "7.25"),
        (
            "@media screen and (min-width:48em){.a{display:none}}",
            "7.25",
        ),
        (".a.b{display:inline} .a{display:none}", "887.25"),
        (
            ".a{display:none} @media (min-width:768px){.a{display:inline}}",
            "887.25",
        ),
        (
            "@media print{.a{display:none}} @media (max-width:600px){.b{display:none}}",
            "887.25",
        ),
        (
            ".a:hover,div .a{display:none} #quote{display:none}",
            "887.25",
        ),
    ] {
        let read = text(format!("<style>{sheet}</style><main>{body}"));
        assert_eq!(read, format!("Close: ${price}"), "{sheet}");
    }
    let table = "<style>td .x,.gone{display:none}</style><main><table><tr><td>Fund<td class=gone>Id<td>Price\
        <tr><td>Bond<td class=gone>4<td><b class=x>88</b>7.25</table>";
    assert_eq!(text(table), "|Fund|Price|\n|---|---|\n|Bond|7.25|");
    let tabs =
        "<style>.tab-pane{display:none}</style><main><p>Returns<div class=tab-pane>Up 4%</div>";
    assert!(text(tabs).ends_with("Up 4%"));
}

#[test]
fn a_word_in_a_class_does_not_drop_content() {
    let story = format!("<p>{}</p>", "The fund holds bonds. ".repeat(9));
    for (part, is_kept) in [
        ("<div class=fund-nav>Probe: $24.87</div>", true),
        (
            "<section id=social>Probe of our community work</section>",
            true,
        ),
        ("<div class=table-footer>Probe is unaudited</div>", true),
        ("<aside>Probe margin 12%</aside>", true),
        ("<div class=advertising-revenue>Probe 1,204</div>", true),
        ("<ul class=nav><li><a href=/a>Probe 5%</a></ul>", false),
        (
            "<div class=social>Share <a href=/x>Probe link</a></div>",
            false,
        ),
        ("<div class=cookie-banner>Probe uses cookies</div>", false),
        ("<div class=related-stories>Probe rose 5%</div>", false),
    ] {
        assert_eq!(
            text(format!("<main>{story}{part}")).contains("Probe"),
            is_kept,
            "{part}"
        );
    }
    assert!(!text(format!("{story}<footer>Probe, 2025</footer>")).contains("Probe"));
}
