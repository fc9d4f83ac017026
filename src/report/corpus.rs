//! `tickmark corpus list`, as text and as JSON.

use chrono::NaiveDate;
use serde::Serialize;

use super::{Page, Style};
use crate::data::sources::corpus::Corpus;
use crate::data::sources::corpus::manifest::{About, Skipped};

#[derive(Serialize)]
pub struct Listing {
    documents: Vec<About>,
    prices: Vec<Prices>,
    skipped_files: Vec<Skipped>,
}

#[derive(Serialize)]
struct Prices {
    adjusted_for: String,
    file: String,
    first: String,
    last: String,
    ticker: String,
}

impl Listing {
    pub fn of(corpus: &Corpus) -> Self {
        let mut documents = Vec::new();
        for entry in &corpus.documents {
            documents.push(About {
                url: Some(entry.url.clone()),
                ..entry.about.clone()
            });
        }
        let mut prices = Vec::new();
        for (ticker, name, file) in &corpus.prices {
            prices.push(Prices {
                adjusted_for: format!("{:?}", file.adjustment),
                file: name.clone(),
                first: day(file.series.bars.keys().next()),
                last: day(file.series.bars.keys().next_back()),
                ticker: ticker.clone(),
            });
        }
        Self {
            documents,
            prices,
            skipped_files: corpus.skipped(),
        }
    }

    pub fn into_text(self) -> String {
        let documents = self.documents.into_iter().map(|document| {
            vec![
                document.file,
                document.company.unwrap_or_default(),
                document.form.unwrap_or_default(),
                day(document.filed.as_ref()),
                document.url.map(String::from).unwrap_or_default(),
            ]
        });
        let prices = self.prices.into_iter().map(|prices| {
            vec![
                prices.file,
                prices.ticker,
                prices.first,
                prices.last,
                prices.adjusted_for,
            ]
        });
        let mut page = Page::new(Style::Terminal);
        page.table(
            "Documents",
            ["File", "Company", "Form", "Filed", "Address"],
            documents,
        );
        page.table(
            "Prices",
            ["File", "Ticker", "First", "Last", "Adjusted for"],
            prices,
        );
        page.paragraphs(&Vec::from_iter(
            self.skipped_files.iter().map(ToString::to_string),
        ));
        page.finish()
    }
}

fn day(date: Option<&NaiveDate>) -> String {
    date.map_or_else(|| "unknown".to_owned(), NaiveDate::to_string)
}
