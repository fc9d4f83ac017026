//! What could be asked: a kind of question, its subject, and whose periods it is about.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::calendar::{Span, day_in_words};
use super::catalogue::{Kind, Over, name_of};
use super::company::Company;
use super::working::{Step, Working};
use crate::base::text::fill;

/// How many companies a ranking has, if there are that many.
const PEERS: usize = 3;

/// A number that looks random, and that a seed fixes in every release and on every machine.
pub fn draw(seed: u64, purpose: &str) -> u64 {
    let hash = blake3::hash(format!("{seed} {purpose}").as_bytes());
    u64::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index]))
}

pub struct Candidate<'a> {
    pub kind: &'static Kind,
    subject: &'static str,
    /// One, except in a ranking.
    periods: Vec<(&'a Company, Span)>,
}

/// A candidate whose facts leave no doubt.
pub struct Solution<'a> {
    pub working: Working<'a>,
    pub result: Step<'a>,
    /// The peers' names, from the first to the last.
    pub ranking: Vec<&'a str>,
}

impl<'a> Candidate<'a> {
    /// Every candidate of a kind, in the seed's order.
    pub fn all(kind: &'static Kind, companies: &'a [Company], seed: u64) -> Vec<Self> {
        let mut periods = Vec::new();
        for company in companies {
            periods.extend(company.periods(kind.over).map(|span| (company, span)));
        }
        let mut candidates = Vec::new();
        for subject in &kind.subjects {
            let groups = match kind.over {
                Over::PeerYears => peer_groups(&periods, subject, seed),
                _ => periods.iter().map(|period| vec![*period]).collect(),
            };
            candidates.extend(groups.into_iter().map(|periods| Self {
                kind,
                subject,
                periods,
            }));
        }
        candidates.sort_by_cached_key(|candidate| draw(seed, &candidate.id()));
        candidates
    }

    /// The same whatever the seed and the wording.
    pub fn id(&self) -> String {
        let mut parts = vec![self.kind.name.clone(), self.subject.replace('.', "_")];
        parts.retain(|part| !part.is_empty());
        parts.extend(
            self.periods
                .iter()
                .map(|(company, _)| company.cik.to_string()),
        );
        parts.push(self.periods[0].1.end.format("%Y%m%d").to_string());
        parts.join("-")
    }

    pub fn solve(&self) -> Option<Solution<'a>> {
        let reference = self.kind.result.replace("subject", self.subject);
        let mut working = Working {
            has_peers: self.periods.len() > 1,
            ..Working::default()
        };
        let mut results = Vec::new();
        for (company, span) in &self.periods {
            results.push(working.resolve(company, &reference, *span)?);
        }
        if working.mixes_bases() {
            return None;
        }
        if !working.has_peers {
            let result = results.pop()?;
            let ranking = Vec::new();
            return Some(Solution {
                working,
                result,
                ranking,
            });
        }
        results.sort_by(|a, b| b.value.total_cmp(&a.value));
        let is_tie = |pair: &[Step]| {
            pair[0].value - pair[1].value <= 2.0 * pair[0].unit.step_tolerance(pair[0].value)
        };
        if results.windows(2).any(is_tie) {
            return None;
        }
        Some(Solution {
            working,
            result: Working::gap(&name_of(&reference), &results)?,
            ranking: results
                .iter()
                .map(|step| step.company.name.as_str())
                .collect(),
        })
    }

    /// The question, before its definitions.
    pub fn wording(&self, seed: u64, as_of: NaiveDate) -> String {
        let wordings = &self.kind.wordings;
        let choice = draw(seed, &format!("wording {}", self.id())) % wordings.len() as u64;
        let (company, span) = self.periods[0];
        fill(&wordings[choice as usize], |placeholder| {
            let text = match placeholder {
                "company" => company.name.clone(),
                "peers" => self.peers(),
                "subject" => name_of(self.subject),
                "end" => day_in_words(span.end),
                "as_of" => day_in_words(as_of),
                "period" => span.words("fiscal year"),
                _ => {
                    let shifted = company
                        .calendar
                        .shift(span, placeholder.strip_prefix("period.")?);
                    shifted?.words("fiscal year")
                }
            };
            Some(text.into())
        })
    }

    fn peers(&self) -> String {
        let dated = |(company, span): &(&Company, Span)| {
            format!("{} (for {})", company.name, span.words("fiscal year"))
        };
        let mut peers: Vec<String> = self.periods.iter().map(dated).collect();
        let last = peers.pop().unwrap_or_default();
        format!("{} and {last}", peers.join(", "))
    }
}

/// Groups of companies that have `subject` for fiscal years that lie mostly in one calendar year.
fn peer_groups<'a>(
    years: &[(&'a Company, Span)],
    subject: &str,
    seed: u64,
) -> Vec<Vec<(&'a Company, Span)>> {
    let mut cohorts: BTreeMap<i32, BTreeMap<u64, (&Company, Span)>> = BTreeMap::new();
    for &(company, span) in years {
        if Working::default().resolve(company, subject, span).is_some() {
            let year = span.main_year();
            let place = draw(seed, &format!("peer {subject} {year} {}", company.cik));
            cohorts
                .entry(year)
                .or_default()
                .insert(place, (company, span));
        }
    }
    let mut groups = Vec::new();
    for cohort in cohorts.into_values().filter(|cohort| cohort.len() > 1) {
        let cohort = Vec::from_iter(cohort.into_values());
        groups.extend(cohort.windows(PEERS.min(cohort.len())).map(<[_]>::to_vec));
    }
    for group in &mut groups {
        group.sort_by_key(|(company, _)| company.cik);
    }
    groups
}
