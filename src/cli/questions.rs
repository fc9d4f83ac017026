//! `tickmark questions`: lists a question set, or looks for its faults.

use std::path::PathBuf;

use super::Done;
use super::options::{Generated, Pace, set_help};
use super::output::{print, print_json, say};
use crate::base::env::Env;
use crate::base::text::counted;
use crate::grading::jury::{NUMERIC, shipped_prompts};
use crate::grading::set_check;
use crate::questions::{QuestionSet, builtin};
use crate::report::{self, dollars};
use crate::run::{check_priced, choose_judges};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark questions starter\n  \
        tickmark questions questions.csv --check --corpus filings\n  \
        tickmark questions financial-reasoning --count 500 --seed 7 --json")]
pub struct Args {
    #[arg(help = set_help())]
    set: String,
    /// Print the questions with their checks as JSON
    #[arg(long)]
    json: bool,
    /// Look for typos and other faults in the rubrics, and exit 1 if there are any
    #[arg(long)]
    check: bool,
    /// With --check: look for the checks' figures in this folder of documents
    #[arg(long, value_name = "DIR", requires = "check")]
    corpus: Vec<PathBuf>,
    /// With --check: a judge to try the checks with [default: builtin/numeric]
    #[arg(long, value_name = "MODEL", requires = "check")]
    judge: Vec<String>,
    #[command(flatten)]
    generated: Generated,
    #[command(flatten)]
    pace: Pace,
}

impl Args {
    pub async fn run(self) -> Done {
        let set = self.generated.load(&self.set, &Env::load()?).await?;
        if self.check {
            return self.check(&set).await;
        }
        if self.json {
            print_json(&set.questions)?;
        } else {
            print(report::questions::write(&set))?;
        }
        Ok(true)
    }

    async fn check(mut self, set: &QuestionSet) -> Done {
        let mut services = self.pace.services()?;
        services.use_corpus(&self.corpus, builtin::is_starter(set))?;
        let models = self.judge.iter().filter(|name| *name != NUMERIC).count();
        if self.judge.is_empty() {
            self.judge.push(NUMERIC.to_owned());
        }
        let judges = choose_judges(&self.judge, &services, &mut Vec::new())?;
        if self.pace.max_cost.is_some() {
            check_priced(&judges)?;
        }
        let jury = services.jury(&judges, &shipped_prompts())?;
        if models > 0 {
            let checks: usize = set.questions.iter().map(|it| it.checks.len()).sum();
            let votes = counted(checks * models * set_check::VOTES_PER_CHECK, "vote");
            say(format!("Asking for up to {votes}"));
        }
        let parallelism = self.pace.operation().parallelism;
        let checked = set_check::check(set, services.sources.corpus(), &jury, parallelism).await?;
        if models > 0 {
            let cost = dollars(checked.spend.cost_usd());
            say(format!("The judges' cost: {cost}"));
        }
        if self.json {
            print_json(&checked.questions)?;
        } else {
            print(report::set_check::write(&set.name, &checked))?;
        }
        Ok(checked.questions.iter().all(|it| it.problems.is_empty()))
    }
}
