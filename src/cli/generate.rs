//! `tickmark generate`: writes a question set from the SEC's company facts.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use chrono::NaiveDate;
use clap::builder::PossibleValuesParser;

use super::Done;
use super::options::{Pace, count, date};
use super::output::{print, print_json, quoted, say};
use crate::base::error::{InputError, ToolError, bad_input};
use crate::base::meter::Meter;
use crate::base::text::{counted, dates};
use crate::benchmarks::xbrl::{self, Company, Difficulty, Problem, Selection};
use crate::data::facts::CompanyFacts;
use crate::data::net::NO_USER_AGENT;
use crate::data::sources::corpus::add;
use crate::data::sources::edgar::Accession;
use crate::data::sources::{Asking, Sources};
use crate::questions::QuestionSet;
use crate::questions::write::Format;
use crate::run::Services;
use crate::store::files::{Keep, write_whole};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
        tickmark generate --company AAPL --company NVDA --count 100 --seed 7 --as-of 2025-06-30 --out fresh.toml")]
pub struct Args {
    /// A ticker or a CIK, whose facts are fetched from the SEC; repeat it for more
    #[arg(
        long,
        value_name = "TICKER",
        value_delimiter = ',',
        required_unless_present = "facts"
    )]
    company: Vec<String>,
    /// A saved file of company facts, plain or gzipped; repeat it for more
    #[arg(long, value_name = "FILE", num_args = 1..)]
    facts: Vec<PathBuf>,
    /// How many questions to write
    #[arg(long, value_name = "N", value_parser = count::<usize>, default_value_t = 50)]
    count: usize,
    /// The same seed and facts give the same set
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// The questions' date; nothing filed later is used [default: today]
    #[arg(long, value_name = "DATE", value_parser = date)]
    as_of: Option<NaiveDate>,
    /// Keep to questions that need a figure first filed after this day
    #[arg(long, value_name = "DATE", value_parser = date)]
    filed_after: Option<NaiveDate>,
    /// Keep to these kinds of question
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(xbrl::kind_names()))]
    kind: Vec<String>,
    /// Keep to these difficulties
    #[arg(long, value_delimiter = ',')]
    difficulty: Vec<Difficulty>,
    /// The set's file: .toml, .csv, .json or .jsonl
    #[arg(long, value_name = "SET", required_unless_present = "json")]
    out: Option<PathBuf>,
    /// Also fetch the filings that the set needs into this corpus
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Print each question with its worked answer, formula and facts
    #[arg(long)]
    json: bool,
}

impl Args {
    pub async fn run(self) -> Done {
        let selection = self.selection()?;
        let destination = self.out.as_deref().map(Destination::new).transpose()?;
        let needs_sec = !self.company.is_empty() || self.corpus.is_some();
        let sec = needs_sec.then(services_with_sec).transpose()?;

        let mut companies = Vec::new();
        for path in &self.facts {
            companies.push(Company::of(&CompanyFacts::read(path, selection.as_of)?));
        }
        if let Some(sec) = &sec {
            for company in &self.company {
                companies.push(Company::of(
                    &fetch_facts(&sec.sources, company, selection.as_of).await?,
                ));
            }
        }
        let problems = selection.generate(companies).await?;

        if let Some(destination) = destination {
            destination.write(&problems, selection.as_of)?;
            let summary = summary(&problems, &destination.path);
            if self.json {
                say(summary)
            } else {
                print(summary)?
            }
        }
        if self.json {
            print_json(&problems)?;
        }
        match (&self.corpus, &sec) {
            (Some(folder), Some(sec)) => Ok(fetch_filings(folder, &sec.sources, &problems).await),
            _ => Ok(true),
        }
    }

    fn selection(&self) -> Result<Selection, InputError> {
        let as_of = self.as_of.unwrap_or_else(dates::today);
        if let Some(day) = self.filed_after.filter(|day| *day >= as_of) {
            bad_input!(
                "nothing is filed after {day} and by {as_of}. Make --filed-after earlier than --as-of"
            );
        }
        Ok(Selection {
            count: self.count,
            seed: self.seed,
            as_of,
            filed_after: self.filed_after,
            kinds: self.kind.clone(),
            difficulties: self.difficulty.clone(),
        })
    }
}

struct Destination {
    path: PathBuf,
    format: Format,
}

impl Destination {
    /// Only an empty file or a generated set is replaced.
    fn new(out: &Path) -> Result<Self, InputError> {
        let path = if out.is_dir() {
            out.join("questions.toml")
        } else {
            out.to_owned()
        };
        let format = Format::of(&path)?;
        let holds_something = path.metadata().is_ok_and(|file| file.len() > 0);
        if holds_something && !QuestionSet::read(&path).is_ok_and(|set| xbrl::is_generated(&set)) {
            let cause = "it exists, and is not a generated set. Give --out another name";
            return Err(InputError::in_file(&path, cause));
        }
        Ok(Self { path, format })
    }

    fn write(&self, problems: &[Problem], as_of: NaiveDate) -> anyhow::Result<()> {
        let questions: Vec<_> = problems
            .iter()
            .map(|problem| problem.to_question(as_of))
            .collect();
        write_whole(
            &self.path,
            &[&self.format.write(&questions)?],
            Keep::Durably,
        )
        .map_err(|error| {
            InputError::in_file(&self.path, format!("cannot be written: {error}")).into()
        })
    }
}

fn summary(problems: &[Problem], path: &Path) -> String {
    let kinds: HashSet<&str> = problems.iter().map(|problem| problem.kind).collect();
    format!(
        "Wrote {} of {}, with {}, to {}",
        counted(problems.len(), "question"),
        counted(kinds.len(), "kind"),
        counted(problems.iter().map(|it| it.checks.len()).sum(), "check"),
        quoted(path)
    )
}

fn services_with_sec() -> Result<Services, InputError> {
    let services = Pace::default().services()?;
    if !services.sources.net.has_sec() {
        bad_input!("--company and --corpus fetch from the SEC: {NO_USER_AGENT}");
    }
    services.sources.net.check_sec()?;
    Ok(services)
}

async fn fetch_facts(
    sources: &Sources,
    company: &str,
    as_of: NaiveDate,
) -> anyhow::Result<CompanyFacts> {
    let meter = &Meter::start();
    match sources
        .edgar
        .company_facts(company, Asking { as_of, meter })
        .await
    {
        Ok(facts) => Ok(facts),
        Err(ToolError::Mistake(cause)) => bad_input!("--company {company}: {cause}"),
        Err(ToolError::Fault(fault)) => Err(fault.into()),
    }
}

/// Whether all arrived. One that does not leaves the rest to be fetched.
async fn fetch_filings(folder: &Path, sources: &Sources, problems: &[Problem]) -> bool {
    let facts = problems.iter().flat_map(|problem| &problem.facts);
    let filings: BTreeSet<_> = facts
        .map(|it| (it.cik, it.filed, it.accession.clone()))
        .collect();
    let mut is_complete = true;
    for (cik, filed, number) in filings {
        let accession = Accession { cik, number };
        match add::filing(folder, sources, &accession, filed).await {
            Ok(line) => say(line),
            Err(cause) => {
                is_complete = false;
                say(format!(
                    "error: the corpus lacks the filing {}: {cause}",
                    accession.number
                ));
            }
        }
    }
    is_complete
}
