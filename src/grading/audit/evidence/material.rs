//! All that an episode fetched, was shown and calculated.

use crate::agent::tools::evidence_of;
use crate::base::error::Fault;
use crate::base::figures;
use crate::base::text::{bare_address, pattern};
use crate::store::{Bodies, Evidence, Trajectory};

/// A text that figures can be sourced to.
pub struct Text {
    pub url: String,
    pub text: String,
    pub numerals: Vec<Numeral>,
    /// A tool result, which the agent saw whole. Of a document it saw only what it retrieved.
    pub is_result: bool,
    /// Where it gives no unit, a number may be in any.
    pub may_omit_units: bool,
}

/// A number as it is written, without sign, scale or unit.
pub struct Numeral {
    pub digits: f64,
    /// In bytes of its text.
    pub start: usize,
}

pub struct Calculation {
    pub turn: usize,
    pub expression: String,
    pub result: String,
    pub value: f64,
}

/// The evidence of all of an episode's tool results, laid out to be searched.
#[derive(Default)]
pub struct Material {
    pub texts: Vec<Text>,
    pub calculations: Vec<Calculation>,
    /// The passages that retrievals returned.
    pub passages: String,
    /// The first and the last line of each, which a range of characters may have cut.
    pub edges: Vec<String>,
    /// What a model said about documents, which is no source.
    pub reports: String,
    pub undated: Vec<String>,
    /// The agent read a document that the run does not hold, as in an imported log.
    pub lacks_documents: bool,
    addresses: Vec<String>,
}

impl Material {
    pub fn gather(trajectory: &Trajectory, bodies: &Bodies) -> Result<Self, Fault> {
        let mut all = Self::default();
        for file in &trajectory.start.files {
            all.add(&file.url, bodies.get(&file.text)?.to_text(), false);
        }
        for document in &trajectory.supplied {
            all.add(&document.url, bodies.get(&document.body)?.to_text(), false);
        }
        for (number, turn) in (1..).zip(&trajectory.turns) {
            for (call, state) in turn.reply.calls.iter().zip(&turn.calls) {
                let shown = evidence_of(call, state);
                all.lacks_documents |= all.lacks_document_of(&shown);
                for evidence in shown {
                    all.take(evidence, number, bodies)?;
                }
            }
        }
        Ok(all)
    }

    /// Whether the call that gave this evidence opened or read a document that is not held.
    fn lacks_document_of(&self, shown: &[Evidence]) -> bool {
        match shown {
            [Evidence::Address { url }] => !self.documents().any(|held| held.url == *url),
            [Evidence::Passage { .. } | Evidence::Report { .. }, ..] => {
                self.documents().next().is_none()
            }
            _ => false,
        }
    }

    fn take(&mut self, evidence: Evidence, turn: usize, bodies: &Bodies) -> Result<(), Fault> {
        match evidence {
            Evidence::Address { url } => self.addresses.push(url),
            Evidence::Document { url, date, body } => {
                if date.is_none() && !self.undated.contains(&url) {
                    self.undated.push(url.clone());
                }
                if !self.documents().any(|known| known.url == url) {
                    let text = bodies.get(&body)?.to_text();
                    self.add(&url, text, false);
                }
            }
            Evidence::Passage { url, text } => {
                self.passages.extend([&text, "\n"]);
                let edges = [text.lines().next(), text.lines().next_back()];
                self.edges
                    .extend(edges.into_iter().flatten().map(str::to_owned));
                // An imported episode has passages without their documents.
                if self.lacks_documents {
                    self.add(&url, text, true);
                }
            }
            Evidence::Text { url, text } => self.add(&url, text, true),
            Evidence::Data { url, text } => {
                self.add(&url, text, true);
                if let Some(added) = self.texts.last_mut() {
                    added.may_omit_units = true;
                }
            }
            Evidence::Rows {
                url,
                title,
                header,
                rows,
            } => self.add(&url, markdown_table(&title, &header, &rows), true),
            Evidence::Calculation {
                expression,
                result,
                value,
            } => {
                self.calculations.push(Calculation {
                    turn,
                    expression,
                    result,
                    value,
                });
            }
            Evidence::Report { text } => self.reports.extend([&text, "\n"]),
        }
        Ok(())
    }

    fn documents(&self) -> impl Iterator<Item = &Text> {
        self.texts.iter().filter(|text| !text.is_result)
    }

    fn add(&mut self, url: &str, text: String, is_result: bool) {
        let numerals = numerals(&text);
        self.addresses.push(url.to_owned());
        self.texts.push(Text {
            url: url.to_owned(),
            text,
            numerals,
            is_result,
            may_omit_units: false,
        });
    }

    /// The addresses that `answer` cites, though nothing showed them to the agent.
    pub fn unseen_addresses(&self, answer: &str, question: &str) -> Vec<String> {
        let mut unseen: Vec<String> = Vec::new();
        for cited in pattern!(r#"\b(https?|corpus)://[^\s"'<>\])\\]+"#).find_iter(answer) {
            let cited = cited.as_str().trim_end_matches(['.', ',', ';', ':', '*']);
            let bare = bare_address(cited);
            let is_seen = question.contains(&bare)
                || self.addresses.iter().any(|url| bare_address(url) == bare)
                || self.texts.iter().any(|seen| seen.text.contains(&bare));
            if !is_seen && !unseen.iter().any(|known| known == cited) {
                unseen.push(cited.to_owned());
            }
        }
        unseen
    }
}

#[cfg(test)]
impl Material {
    /// Of an agent that was shown all of each document, and then used the calculator.
    pub fn of_reading(documents: &[(&str, &str)], expressions: &[&str]) -> Self {
        let mut all = Self::default();
        for (url, text) in documents {
            all.add(url, (*text).to_owned(), false);
            all.passages.extend([text, "\n"]);
        }
        for expression in expressions {
            let value = meval::eval_str(expression).unwrap();
            all.calculations.push(Calculation {
                turn: 1,
                expression: (*expression).to_owned(),
                result: value.to_string(),
                value,
            });
        }
        all
    }
}

fn numerals(text: &str) -> Vec<Numeral> {
    let mut numerals = Vec::new();
    for span in figures::numerals(text) {
        let start = span.start;
        let written = &text[span];
        // A filing has very many, and most need no copy.
        let parsed = if written.contains(',') {
            written.replace(',', "").parse()
        } else {
            written.parse()
        };
        if let Ok(digits) = parsed {
            numerals.push(Numeral { digits, start });
        }
    }
    numerals
}

/// Rows as a table like a filing's, so that each figure has a row and a column.
fn markdown_table(title: &str, header: &[String], rows: &[Vec<String>]) -> String {
    let line = |cells: &[String]| {
        let cells: Vec<String> = cells
            .iter()
            .map(|cell| cell.replace(['|', '\n'], " "))
            .collect();
        format!("|{}|", cells.join("|"))
    };
    let rows: Vec<String> = rows.iter().map(|row| line(row)).collect();
    format!("# {title}\n\n{}\n|---|\n{}", line(header), rows.join("\n"))
}
