//! `tickmark corpus`: builds or lists a local corpus.

use std::path::PathBuf;

use chrono::NaiveDate;

use super::Done;
use super::options::{Pace, count, date};
use super::output::{print, print_json, say};
use crate::data::sources::Period;
use crate::data::sources::corpus::manifest::About;
use crate::data::sources::corpus::{Corpus, add};
use crate::data::sources::edgar::Search;
use crate::report::corpus::Listing;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tickmark corpus add filings --company AAPL --form 10-K --limit 3"
)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Add(Box<Add>),
    /// List a corpus's documents and prices
    #[command(after_help = "Example:\n  tickmark corpus list filings")]
    List {
        /// The corpus's folder
        dir: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

/// Add a company's filings from EDGAR, or local files
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark corpus add filings --company AAPL --form 10-K --limit 3\n  \
        tickmark corpus add filings report.pdf --company \"Acme Inc.\" --filed 2025-02-14")]
struct Add {
    /// The corpus's folder, which is made if need be
    dir: PathBuf,
    /// Documents and price files to copy in. Without any, filings come from EDGAR
    files: Vec<PathBuf>,
    /// For EDGAR, a ticker or a CIK; for files, the company's name
    #[arg(long, required_unless_present = "files")]
    company: Option<String>,
    /// For EDGAR, the forms to fetch [default: 10-K,10-Q]; for files, their form
    #[arg(long, value_delimiter = ',')]
    form: Vec<String>,
    /// The earliest filing date to fetch
    #[arg(long, value_name = "DATE", value_parser = date, conflicts_with = "files")]
    from: Option<NaiveDate>,
    /// The latest filing date to fetch
    #[arg(long, value_name = "DATE", value_parser = date, conflicts_with = "files", alias = "as-of")]
    to: Option<NaiveDate>,
    /// The most filings to fetch, newest first
    #[arg(long, value_name = "N", value_parser = count::<usize>, default_value_t = 10)]
    limit: usize,
    /// The files' ticker
    #[arg(long, requires = "files")]
    ticker: Option<String>,
    /// When the files were filed or published
    #[arg(long, value_name = "DATE", value_parser = date, requires = "files")]
    filed: Option<NaiveDate>,
    /// The file's address
    #[arg(long, requires = "files")]
    url: Option<url::Url>,
}

impl Args {
    pub async fn run(self) -> Done {
        match self.command {
            Command::Add(add) => add.run().await,
            Command::List { dir, json } => list(dir, json),
        }
    }
}

impl Add {
    async fn run(self) -> Done {
        let outcomes = if self.files.is_empty() {
            let services = Pace::default().services()?;
            add::filings(&self.dir, &services.sources, self.search(), self.limit).await?
        } else {
            add::files(&self.dir, &self.files, &self.about_files())?
        };
        for outcome in &outcomes {
            match outcome {
                Ok(line) => print(line)?,
                Err(cause) => say(format!("error: {cause}")),
            }
        }
        Ok(outcomes.iter().all(Result::is_ok))
    }

    fn search(&self) -> Search {
        let forms = if self.form.is_empty() {
            vec!["10-K".into(), "10-Q".into()]
        } else {
            self.form.clone()
        };
        Search {
            query: String::new(),
            forms,
            companies: Vec::from_iter(self.company.clone()),
            period: Period {
                start: self.from,
                end: self.to.unwrap_or_else(|| chrono::Local::now().date_naive()),
            },
            page: 1,
        }
    }

    fn about_files(&self) -> About {
        About {
            company: self.company.clone(),
            ticker: self.ticker.clone(),
            form: self.form.first().cloned(),
            filed: self.filed,
            url: self.url.clone(),
            ..About::default()
        }
    }
}

fn list(folder: PathBuf, as_json: bool) -> Done {
    let listing = Listing::of(&Corpus::open(&[folder], None)?);
    if as_json {
        print_json(&listing)?;
    } else {
        print(listing.into_text())?;
    }
    Ok(true)
}
