//! Searching a corpus as EDGAR would, with partial matches and advice where it would find nothing.

use std::collections::{BTreeSet, HashSet};

use chrono::NaiveDate;
use tantivy::query::Query;

use super::search::{Index, Indexed, failed};
use super::{Corpus, query};
use crate::base::error::ToolError;
use crate::base::meter::Meter;
use crate::base::text::{clip, counted, simplify};
use crate::data::sources::edgar::{Filing, PAGE_SIZE, Search, parse_cik};
use crate::data::sources::{Asking, Period, ticker};

/// How much more a word counts in what a filing is called than in its text.
const LABEL_BOOST: f32 = 3.0;
/// Later partial matches have little to do with the query.
const MOST_PARTIAL: usize = 10;
/// The most characters of a list of companies or forms.
const LONGEST_LIST: usize = 400;

impl Corpus {
    pub(in crate::data::sources) async fn filings(
        &self,
        search: Search,
        meter: &Meter,
    ) -> Result<Vec<Filing>, ToolError> {
        let index = self.index(meter).await?;
        let skipped = search.skipped();
        let found = meter.compute(move || index.filings(&search)).await;
        let found = found.map_err(failed)?.into_iter();
        Ok(found.skip(skipped).take(PAGE_SIZE).collect())
    }

    /// What to change in a search that found nothing.
    pub(in crate::data::sources) async fn advice(
        &self,
        search: Search,
        asking: Asking<'_>,
    ) -> Result<String, ToolError> {
        let Asking { as_of, meter } = asking;
        let index = self.index(meter).await?;
        let advice = meter.compute(move || index.advice(&search, as_of)).await;
        Ok(advice.map_err(failed)?)
    }
}

impl Index {
    /// The documents with every word, or if no text has them all, the best of those with some.
    fn filings(&self, search: &Search) -> tantivy::Result<Vec<Filing>> {
        let in_text = query::parse(&search.query, &[(self.body, 1.0)]);
        let anywhere = query::parse(
            &search.query,
            &[(self.body, 1.0), (self.labels, LABEL_BOOST)],
        );
        // A quarter's label is a guess, so a match that needs one does not hide the partial matches.
        if !self.matching(&*in_text.all(), search)?.is_empty() {
            return self.matching(&*anywhere.all(), search);
        }
        let mut found = self.matching(&*anywhere.any(), search)?;
        found.truncate(MOST_PARTIAL);
        for term in &anywhere.terms {
            let having = self.ranked(&*term.query(), search.period)?;
            for filing in &mut found {
                if having
                    .iter()
                    .all(|document| document.url != filing.filing_url)
                {
                    filing.missing_words.push(term.written.clone());
                }
            }
        }
        Ok(found)
    }

    /// What matches `query` and passes the search's filters, best first.
    fn matching(&self, query: &dyn Query, search: &Search) -> tantivy::Result<Vec<Filing>> {
        let companies = search.companies.iter();
        let of_companies: HashSet<&String> = companies
            .flat_map(|company| self.documents_of(company))
            .map(|document| &document.url)
            .collect();
        let is_of_wanted_company = |document: &&Indexed| {
            search.companies.is_empty() || of_companies.contains(&document.url)
        };
        let forms = search.wanted_forms();
        let is_of_wanted_form = |filing: &Filing| {
            [&filing.form_type, &filing.document_type]
                .iter()
                .any(|form| forms.include(form.as_deref().unwrap_or("")))
        };
        Ok(self
            .ranked(query, search.period)?
            .into_iter()
            .filter(is_of_wanted_company)
            .map(filing)
            .filter(is_of_wanted_form)
            .collect())
    }

    /// `company` is a CIK, a ticker or a name.
    fn documents_of(&self, company: &str) -> Vec<&Indexed> {
        let mut found = ticker::of_company(company, &self.documents, |document| {
            document.about.ticker.as_deref().unwrap_or("")
        });
        let cik = parse_cik(company);
        for document in &self.documents {
            let about = &document.about;
            let has_name = about.company.as_deref().map(simplify) == Some(simplify(company));
            if has_name || (cik.is_some() && about.cik == cik) {
                found.push(document);
            }
        }
        found
    }

    /// It speaks only of the documents that exist on `as_of`.
    fn advice(&self, search: &Search, as_of: NaiveDate) -> tantivy::Result<String> {
        let matches = self.filings(search)?.len();
        if matches > 0 {
            let matches = counted(matches, "result");
            return Ok(format!(
                "This page is past the last of {matches}. Ask for page 1."
            ));
        }
        let everything = Search {
            query: String::new(),
            forms: Vec::new(),
            companies: Vec::new(),
            period: Period {
                start: None,
                end: as_of,
            },
            page: 1,
        };
        let all = self.filings(&everything)?;
        if all.is_empty() {
            return Ok(format!("The local corpus has no document as of {as_of}."));
        }
        let mut advice = vec!["Nothing in the local corpus matches.".to_owned()];
        for (change, wider) in widenings(search, everything.period) {
            let matches = self.filings(&wider)?.len();
            if matches > 0 {
                advice.push(format!("{change} to get {}.", counted(matches, "result")));
            }
        }
        if advice.len() == 1 {
            advice.push("Use an empty search_query and no filters to list its documents.".into());
        }
        advice.extend(listed("companies", all.iter().map(company_of)));
        advice.extend(listed(
            "forms",
            all.iter().map(|filing| filing.form_type.clone()),
        ));
        Ok(advice.join(" "))
    }
}

/// `search` without each of its conditions in turn, and the words for that change.
fn widenings(search: &Search, any_day: Period) -> [(&'static str, Search); 4] {
    let with = |change: &dyn Fn(&mut Search)| {
        let mut wider = search.clone();
        change(&mut wider);
        wider
    };
    [
        ("Leave out ciks", with(&|wider| wider.companies.clear())),
        ("Leave out form_types", with(&|wider| wider.forms.clear())),
        (
            "Leave out start_date and end_date, which are days of filing,",
            with(&|wider| wider.period = any_day),
        ),
        (
            "Try other words without quotes, or leave search_query empty",
            with(&|wider| wider.query.clear()),
        ),
    ]
}

fn company_of(filing: &Filing) -> Option<String> {
    filing.ticker.clone().or(filing.company_name_long.clone())
}

fn listed(what: &str, names: impl Iterator<Item = Option<String>>) -> Option<String> {
    let names = Vec::from_iter(BTreeSet::from_iter(names.flatten())).join(", ");
    (!names.is_empty()).then(|| format!("Its {what}: {}.", clip(&names, LONGEST_LIST)))
}

fn filing(document: &Indexed) -> Filing {
    let about = document.about.clone();
    let mut form_type = about.form.clone();
    let mut document_type = about.form.clone();
    if let Some((form, exhibit)) = about.form.as_ref().and_then(|form| form.split_once(" EX-")) {
        form_type = Some(form.to_owned());
        document_type = Some(format!("EX-{exhibit}"));
    }
    Filing {
        accession_no: about.accession,
        cik: about.cik.map(|cik| cik.to_string()),
        company_name_long: about.company,
        ticker: about.ticker,
        description: about.title,
        form_type,
        document_type,
        filing_url: document.url.clone(),
        filed_at: about.filed,
        period_of_report: about.period,
        missing_words: Vec::new(),
    }
}
