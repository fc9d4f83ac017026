//! Telling which listed ticker a typed one means.

use crate::base::text::{pattern, simplify};

/// Those of `listed` that have the ticker `typed`. Failing any, those that differ from it only in
/// punctuation, as `BRKB` does from `BRK-B`.
pub fn matching<'a, T>(typed: &str, listed: &'a [T], ticker_of: fn(&T) -> &str) -> Vec<&'a T> {
    for form in [dashed, unpunctuated] {
        let wanted = form(typed);
        let is_match = |item: &&T| !wanted.is_empty() && form(ticker_of(item)) == wanted;
        let found: Vec<&T> = listed.iter().filter(is_match).collect();
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// As [`matching`], where the company is wanted and not the security: a preferred share, warrant,
/// unit or right that is not listed stands for its issuer.
pub fn of_company<'a, T>(typed: &str, listed: &'a [T], ticker_of: fn(&T) -> &str) -> Vec<&'a T> {
    let found = matching(typed, listed, ticker_of);
    match issuer(&dashed(typed)) {
        // After a dot, it may be an exchange: `MC.PA` is LVMH in Paris, and `MC` is Moelis.
        Some(issuer) if found.is_empty() && !typed.contains('.') => {
            matching(issuer, listed, ticker_of)
        }
        _ => found,
    }
}

/// As the SEC writes tickers: `brk.b` is `BRK-B`.
fn dashed(ticker: &str) -> String {
    let parts = ticker.split(|character: char| !character.is_alphanumeric());
    let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
    parts.join("-").to_uppercase()
}

/// `T-PC` keeps its dash, since it is AT&T's and `TPC` is Tutor Perini's.
fn unpunctuated(ticker: &str) -> String {
    let dashed = dashed(ticker);
    if issuer(&dashed).is_some() {
        dashed
    } else {
        simplify(ticker)
    }
}

/// The first part of the ticker of a preferred share, a warrant, a unit or a right.
fn issuer(dashed: &str) -> Option<&str> {
    let security = pattern!(r"^(?<issuer>[A-Z]+)-(PR?-?[A-Z]?|W[ST]-?[A-Z]?|UN|R[IT])$");
    Some(security.captures(dashed)?.name("issuer")?.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_is_forgiven_unless_it_could_name_another_company() {
        let listed = ["TPC", "T-PC", "BCPC", "BC", "NE-WT", "BRK-B", "BFB", ""];
        for (typed, security, company) in [
            ("t.pc", Some("T-PC"), Some("T-PC")),
            ("tpc", Some("TPC"), Some("TPC")),
            ("BC-PC", None, Some("BC")),
            ("BC.PA", None, None),
            ("NEWT", None, None),
            ("BRKB", Some("BRK-B"), Some("BRK-B")),
            ("BF/B", Some("BFB"), Some("BFB")),
            ("-", None, None),
        ] {
            let first = |found: Vec<&&'static str>| found.first().map(|ticker| **ticker);
            assert_eq!(first(matching(typed, &listed, |ticker| ticker)), security);
            assert_eq!(first(of_company(typed, &listed, |ticker| ticker)), company);
        }
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn each_of_the_secs_tickers_is_told_from_those_that_look_like_it() {
        let file = "../shared/data/wire/sec-company-tickers.json";
        let table: serde_json::Value =
            serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        let rows = table.as_object().unwrap().values();
        let all: Vec<&str> = rows.map(|row| row["ticker"].as_str().unwrap()).collect();
        let mut alike = std::collections::HashMap::<String, Vec<&str>>::new();
        for ticker in &all {
            alike.entry(simplify(ticker)).or_default().push(ticker);
        }
        assert!(alike.len() < all.len());
        for ticker in all {
            let found = of_company(ticker, &alike[&simplify(ticker)], |ticker| ticker);
            assert_eq!(found, [&ticker]);
        }
    }
}
