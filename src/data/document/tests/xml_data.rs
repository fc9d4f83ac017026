//! The SEC's XML forms, XBRL instances and other XML.

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

const HOLDINGS: &str = "<n:informationTable xmlns:n='urn:x'><n:infoTable><n:nameOfIssuer>A &amp; B</n:nameOfIssuer>\
    <n:value>4210500</n:value><n:shrsOrPrnAmt><n:sshPrnamt>118300</n:sshPrnamt></n:shrsOrPrnAmt>\
    <n:votingAuthority><n:Sole>9</n:Sole></n:votingAuthority></n:infoTable></n:informationTable>";
const HOLDINGS_READ: &str = "## infoTable\n\n|nameOfIssuer|value|sshPrnamt|votingAuthority.Sole|\n\
    |---|---|---|---|\n|A & B|4210500|118300|9|";

const INSTANCE: &str = r##"<?xml version="1.0"?><xbrli:xbrl>
    <g:Revenues id="f1" contextRef="year" unitRef="usd" decimals="-3">9130000</g:Revenues>
    <g:Eps contextRef="year" unitRef="each" decimals="2">-1.25</g:Eps>
    <g:Eps contextRef="year" unitRef="each" decimals="2">-1.25</g:Eps>
    <g:Debt contextRef="end" unitRef="usd" xsi:nil="true"/>
    <g:DebtTextBlock contextRef="year">&lt;p&gt;We owe nothing.&lt;/p&gt;</g:DebtTextBlock>
    <context id="year"><entity><identifier>0000000042</identifier></entity>
      <period><startDate>2024-01-01</startDate><endDate>2024-12-31</endDate></period></context>
    <context id="end"><entity><identifier>0000000042</identifier><segment>
      <d:explicitMember dimension="g:SegmentAxis">x:RetailMember</d:explicitMember>
      <d:typedMember dimension="g:DueAxis"><g:due>2026</g:due></d:typedMember></segment></entity>
      <period><instant>2024-12-31</instant></period></context>
    <unit id="usd"><measure>iso4217:USD</measure></unit>
    <unit id="each"><divide><unitNumerator><measure>iso4217:USD</measure></unitNumerator>
      <unitDenominator><measure>shares</measure></unitDenominator></divide></unit>
    <l:footnoteLink><l:loc x:href="#f1" x:label="a"/><l:footnoteArc x:from="a" x:to="b"/>
      <l:footnote x:label="b">Restated.</l:footnote></l:footnoteLink></xbrli:xbrl>"##;
const FACTS_READ: &str = "Entity: 0000000042\n\n## Facts\n\n\
    |Concept|Period|Dimensions|Value|Unit|Decimals|\n|---|---|---|---|---|---|\n\
    |Revenues|2024-01-01 to 2024-12-31||9130000[^1]|USD|-3|\n\
    |Eps|2024-01-01 to 2024-12-31||-1.25|USD/shares|2|\n\
    |Debt|2024-12-31|SegmentAxis: RetailMember; DueAxis: 2026|nil|USD||\n\n[^1] Restated.";

fn declared(body: &str) -> String {
    text(format!("<?xml version='1.0'?>{body}"))
}

#[test]
fn an_insiders_figures_keep_their_footnotes() {
    let form = "<ownershipDocument><issuer><issuerName>Acme</issuerName></issuer><nonDerivativeTable>\
        <nonDerivativeTransaction><transactionAmounts><shares><value>4000</value></shares>\
        <price><value>31.42</value><footnoteId id='F2'/></price></transactionAmounts></nonDerivativeTransaction>\
        <nonDerivativeTransaction><transactionCoding><code>F</code><footnoteId id='F2'/></transactionCoding>\
        <transactionAmounts><price><footnoteId id='F1'/></price></transactionAmounts></nonDerivativeTransaction>\
        </nonDerivativeTable><footnotes><footnote id='F1'>A gift.</footnote>\
        <footnote id='F2'>An average.</footnote></footnotes><remarks>None</remarks></ownershipDocument>";
    let expected = "## issuer\n\nissuerName: Acme\n\n## nonDerivativeTable / nonDerivativeTransaction\n\n\
        |transactionCoding|code|shares|price|\n|---|---|---|---|\n|||4000|31.42[^F2]|\n|[^F2]|F||[^F1]|\n\n\
        ## footnotes\n\n[^F1] A gift.\n\n[^F2] An average.\n\n## ownershipDocument\n\nremarks: None";
    assert_eq!(text(form), expected);
}

#[test]
fn a_holding_is_a_labelled_row() {
    assert_eq!(text(HOLDINGS), HOLDINGS_READ);
}

#[test]
fn attributes_are_values_too() {
    let fund = "<fund><mon1Flow sales='910' redemption='1430'/><rtn class='A' rtn1='-1.37'/><rtn class='B' rtn1='.84'/>\
        <invstOrSec><identifiers><isin value='US1'/><other desc='Own' value='7'/><other value='8'/></identifiers>\
        </invstOrSec></fund>";
    let expected = "mon1Flow.sales: 910\n\nmon1Flow.redemption: 1430\n\n\
        ## rtn\n\n|class|rtn1|\n|---|---|\n|A|-1.37|\n|B|.84|\n\n\
        ## invstOrSec\n\n|isin|other.desc|other|other[2]|\n|---|---|---|---|\n|US1|Own|7|8|";
    assert_eq!(declared(fund), expected);
}

#[test]
fn facts_have_their_period_unit_and_dimensions() {
    let note = "## DebtTextBlock\n\nPeriod: 2024-01-01 to 2024-12-31\n\nWe owe nothing.";
    assert_eq!(text(INSTANCE), format!("{FACTS_READ}\n\n{note}"));
}

#[test]
fn xml_in_a_submission_reads_as_it_does_alone() {
    let documents = [
        ("INFORMATION TABLE", HOLDINGS),
        (
            "EX-101.LAB",
            "<?xml version='1.0'?><linkbase><label>Sales</label></linkbase>",
        ),
        ("XML", INSTANCE),
    ];
    let submission = documents.map(|(kind, body)| {
        format!("<DOCUMENT>\n<TYPE>{kind}\n<TEXT>\n<XML>\n{body}\n</XML>\n</TEXT>\n</DOCUMENT>\n")
    });
    assert_eq!(
        text(submission.concat()),
        format!("# INFORMATION TABLE\n\n{HOLDINGS_READ}\n\n# XML\n\n{FACTS_READ}")
    );
}

#[test]
fn mixed_quoted_and_broken_xml_loses_nothing() {
    for (xml, expected) in [
        (
            "<a>Due <sum cur='EUR'>5</sum> <b>now</b></a>",
            "a: Due (sum: 5; cur: EUR) now",
        ),
        (
            "<r><a><![CDATA[<html><p>Up <b>4%</b></p>]]></a></r>",
            "a:\n\nUp 4%",
        ),
        (
            "<r><a>AT&T&nbsp;&own;</a><b>1 < 2</b><c>3</c></r>",
            "a: AT&T &own;\n\nb: 1 < 2\n\nc: 3",
        ),
        (
            "<r><a>42",
            "a: 42\n\n[The XML breaks off here, so its last value may be incomplete.]",
        ),
        ("<!DOCTYPE r [<!ENTITY e 'long'>]><r>&e;</r>", "r: &e;"),
        ("<html xmlns='urn:x'><p>A page</p></html>", "A page"),
    ] {
        assert_eq!(declared(xml), expected, "{xml}");
    }
}

#[test]
fn nesting_is_read_up_to_its_limit() {
    let nested = |open: &str, depth| format!("<?xml version='1.0'?>{}7", open.repeat(depth));
    for open in ["<a>", "<a>x", "<infoTable>"] {
        assert!(text(nested(open, limits::XML_NESTING)).contains('7'));
    }
    assert!(refusal(nested("<a>", limits::XML_NESTING + 1)).contains("nested XML elements"));
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(1_000))]

    #[test]
    fn no_value_is_lost_or_repeated(steps in vec((0..5_usize, 0..7_usize), 1..40)) {
        let names = ["a", "row", "value", "infoTable", "footnote", "footnoteId", "identifiers"];
        let mut xml = String::from("<root>");
        let mut figures = Vec::new();
        for (step, name) in steps {
            let name = names[name];
            let figure = format!("7,{:03}", figures.len());
            let piece = [
                format!("<{name}>"),
                format!("</{name}>"),
                format!("<{name}>{figure}</{name}>"),
                format!("<{name} value='{figure}'>"),
                format!("<{name} id='{figure}'/>"),
            ];
            xml += &piece[step];
            figures.extend((step > 1).then_some(figure));
        }
        let read = declared(&format!("{xml}<end>.</end></root>"));
        for figure in figures {
            prop_assert_eq!(read.matches(&figure).count(), 1, "{} of {} in {}", figure, xml, read);
        }
    }
}
