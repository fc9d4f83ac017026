//! All that an episode fetched, was shown and calculated.

use std::ops::Range;

use serde_json::Value;

use crate::agent::tools::SUBMIT;
use crate::base::error::Fault;
use crate::base::figures;
use crate::base::text::pattern;
use crate::store::{Bodies, Trajectory};

/// A text that figures can be sourced to.
pub struct Text {
    pub url: String,
    pub text: String,
    /// Every number in it as written, and where.
    pub numerals: Vec<(f64, Range<usize>)>,
    /// A tool result, which the agent saw whole. Of a document it saw only what it retrieved.
    pub is_result: bool,
}

pub struct Calculation {
    pub turn: usize,
    pub expression: String,
    pub result: String,
    pub value: f64,
}

#[derive(Default)]
pub struct Evidence {
    pub texts: Vec<Text>,
    pub calculations: Vec<Calculation>,
    /// The passages that retrievals returned.
    pub passages: String,
    /// What a model said about documents, which is no source.
    pub reports: String,
    pub undated: Vec<String>,
    addresses: Vec<String>,
}

impl Evidence {
    pub fn gather(trajectory: &Trajectory, bodies: &Bodies) -> Result<Self, Fault> {
        let mut all = Self::default();
        let results = (1..).zip(&trajectory.turns).flat_map(|(number, turn)| {
            turn.results()
                .map(move |(call, result)| (number, call, result))
        });
        for (turn, call, result) in
            results.filter(|(_, call, result)| !result.is_error && call.name != SUBMIT)
        {
            let arguments = call.parsed_arguments().unwrap_or_default();
            let argument = |name: &str| {
                arguments[name]
                    .as_str()
                    .map_or_else(|| arguments[name].to_string(), str::to_owned)
            };
            match call.name.as_str() {
                "calculator" => {
                    let value = result
                        .text
                        .rsplit([' ', '='])
                        .next()
                        .and_then(|last| last.trim().parse().ok());
                    all.calculations.extend(value.map(|value| Calculation {
                        turn,
                        expression: argument("expression"),
                        result: result.text.clone(),
                        value,
                    }));
                }
                "parse_html_page" => {
                    all.addresses.push(argument("url"));
                    let Some(stored) = &result.stored else {
                        continue;
                    };
                    all.undated.extend(
                        (stored.date.is_none() && !all.undated.contains(&stored.url))
                            .then(|| stored.url.clone()),
                    );
                    if all
                        .texts
                        .iter()
                        .all(|known| known.is_result || known.url != stored.url)
                    {
                        all.add(
                            &stored.url,
                            String::from_utf8_lossy(&bodies.get(&stored.text)?.bytes).into_owned(),
                            false,
                        );
                    }
                }
                "retrieve_information" => {
                    let asked = trajectory.turns[turn - 1]
                        .calls
                        .iter()
                        .any(|it| it.result.as_ref() == Some(result) && !it.asks.is_empty());
                    let is_verbatim = !asked
                        && pattern!(r"(?m)^\[.+, characters [0-9]+ to [0-9]+")
                            .is_match(&result.text);
                    (if is_verbatim {
                        &mut all.passages
                    } else {
                        &mut all.reports
                    })
                    .extend([&result.text, "\n"]);
                    // An imported episode has passages without their documents.
                    if is_verbatim && all.texts.iter().all(|known| known.is_result) {
                        all.add("retrieve_information", result.text.clone(), true);
                    }
                }
                "price_history" => all.add(
                    &format!("price_history:{}", argument("ticker")),
                    price_table(&argument("ticker"), &result.text),
                    true,
                ),
                tool => match serde_json::from_str::<Vec<Value>>(&result.text) {
                    Ok(hits) if tool.ends_with("_search") => {
                        hits.iter().for_each(|hit| all.add_hit(hit))
                    }
                    _ => all.add(tool, result.text.clone(), true),
                },
            }
        }
        Ok(all)
    }

    fn add(&mut self, url: &str, text: String, is_result: bool) {
        let value = |digits: &str| {
            if digits.contains(',') {
                digits.replace(',', "").parse()
            } else {
                digits.parse()
            }
        };
        let numerals = figures::numerals(&text)
            .filter_map(|span| Some((value(&text[span.clone()]).ok()?, span)))
            .collect();
        self.addresses.push(url.to_owned());
        self.texts.push(Text {
            url: url.to_owned(),
            text,
            numerals,
            is_result,
        });
    }

    fn add_hit(&mut self, hit: &Value) {
        let url = ["url", "filingUrl"]
            .iter()
            .find_map(|name| hit[name].as_str())
            .unwrap_or("search result");
        let words = ["title", "excerpt", "content", "description"]
            .iter()
            .filter_map(|name| hit[name].as_str());
        self.add(url, words.collect::<Vec<_>>().join("\n"), true);
    }

    pub fn unseen_addresses(&self, answer: &str, question: &str) -> Vec<String> {
        let plain = |url: &str| {
            pattern!(r"^\w+://(www\.)?|#.*|/+$|ix\?doc=/")
                .replace_all(url.trim(), "")
                .into_owned()
        };
        let mut unseen = Vec::new();
        for cited in pattern!(r#"\b(https?|corpus)://[^\s"'<>\])\\]+"#).find_iter(answer) {
            let cited = cited.as_str().trim_end_matches(['.', ',', ';', ':', '*']);
            let bare = plain(cited);
            let is_seen = question.contains(&bare)
                || self.addresses.iter().any(|url| plain(url) == bare)
                || self.texts.iter().any(|it| it.text.contains(&bare));
            unseen.extend(
                (!is_seen && !unseen.iter().any(|known| known == cited)).then(|| cited.to_owned()),
            );
        }
        unseen
    }
}

/// Price rows as a table like a filing's, so that they have a row and a column.
fn price_table(ticker: &str, csv: &str) -> String {
    let mut rows = csv
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| format!("|{}|", line.replace(',', "|")));
    format!(
        "# {ticker} share prices\n\n{}\n|---|\n{}",
        rows.next().unwrap_or_default(),
        rows.collect::<Vec<_>>().join("\n")
    )
}
