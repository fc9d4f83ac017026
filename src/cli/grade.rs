//! `tickmark grade`: judges a run again, or answers from elsewhere.

use std::path::{Path, PathBuf};

use super::Done;
use super::audit::{Documents, supply};
use super::job::carry_out;
use super::options::{Generated, Pace};
use super::output::say;
use crate::base::env::Env;
use crate::base::error::bad_input;
use crate::benchmarks;
use crate::questions::QuestionSet;
use crate::report::formats::{Import, answers};
use crate::run::{
    Additions, Changes, Job, Participants, Regrading, check_priced, choose_judges, new_grading,
    regrade,
};
use crate::store::{NewGrading, Operation, RunFolder};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark grade runs/first --judge google/gemini-3.1-pro-preview \
        --name second-opinion\n  \
        tickmark grade --questions set.csv --answers answers.xlsx --judge openai/gpt-5.5 \
        --out runs/theirs")]
pub struct Args {
    /// The run to judge again. Its earlier gradings are kept
    #[arg(required_unless_present = "answers", conflicts_with_all = ["answers", "out"])]
    run: Option<PathBuf>,
    /// The question set: for a run, one with corrected rubrics
    #[arg(long, value_name = "SET")]
    questions: Option<String>,
    /// CSV, xlsx or JSONL with a question's id or text, and an answer
    #[arg(long, value_name = "FILE", requires_all = ["questions", "out"])]
    answers: Option<PathBuf>,
    /// The folder of the run that the answers become
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
    /// A seat on the jury [default: the run's latest jury]
    #[arg(long, value_name = "MODEL")]
    judge: Vec<String>,
    /// What to call this grading
    #[arg(long)]
    name: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    documents: Documents,
    #[command(flatten)]
    pace: Pace,
    #[command(flatten)]
    generated: Generated,
}

impl Args {
    pub async fn run(self) -> Done {
        let env = Env::load()?;
        let set = match &self.questions {
            Some(set) => Some(self.generated.load(set, &env).await?),
            None => None,
        };
        let mut notes = Vec::new();
        let job = match (&self.answers, &self.out) {
            (Some(answers), Some(out)) => self.grade_answers(answers, set, out, &mut notes).await?,
            _ => {
                self.documents
                    .add_to(&self.run.clone().unwrap_or_default())
                    .await?;
                self.grade_again(env, set, &mut notes)?
            }
        };
        for note in notes {
            say(format!("note: {note}"));
        }
        carry_out(job, self.json).await
    }

    async fn grade_answers(
        &self,
        answers: &Path,
        set: Option<QuestionSet>,
        out: &Path,
        notes: &mut Vec<String>,
    ) -> anyhow::Result<Job> {
        let import = Import::new(answers::read(answers)?, set)?;
        let services = self.pace.services()?;
        if !import.set.has_rubrics() {
            bad_input!(
                "{} has neither rubrics nor reference answers, so there is nothing to grade against",
                import.set.name
            );
        }
        RunFolder::check_free(out)?;
        let corpus = self.documents.open()?;
        let judges = choose_judges(&self.judge, &services, notes)?;
        if self.pace.max_cost.is_some() {
            check_priced(&judges)?;
        }
        let grading = NewGrading {
            name: self.name.clone(),
            ..new_grading(judges, &import.set.questions)
        };
        let participants = Participants {
            players: Vec::new(),
            jury: Some(services.jury(&grading.judges, &grading.prompts)?),
        };
        let operation = Operation {
            config: services.config.path.clone(),
            ..self.pace.operation()
        };
        let run = import.save(out, operation, Some(grading))?;
        if let Some(corpus) = &corpus {
            supply(&run, corpus).await?;
        }
        Job::new(run, participants, true, services.budget)
    }

    fn grade_again(
        &self,
        env: Env,
        rubrics: Option<QuestionSet>,
        notes: &mut Vec<String>,
    ) -> anyhow::Result<Job> {
        let path = self.run.clone().unwrap_or_default();
        let stored = RunFolder::open(&path)?.manifest;
        let rules = benchmarks::rules_of(&stored)?;
        let mut operation = Operation {
            max_cost: None,
            ..stored.operation
        };
        self.pace.apply(&mut operation);
        let changes = Changes {
            operation,
            config: self.pace.config.clone(),
            additions: Additions::default(),
        };
        let regrading = Regrading {
            name: self.name.clone(),
            judges: self.judge.clone(),
            rubrics,
        };
        regrade(&path, env, changes, regrading, &rules, notes)
    }
}
