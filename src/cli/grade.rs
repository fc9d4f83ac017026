//! `tickmark grade`: judges a run again, or answers from elsewhere.

use std::path::{Path, PathBuf};

use super::Done;
use super::audit::{Documents, supply};
use super::job::carry_out;
use super::options::{Generated, Judges, Pace};
use super::output::{print, print_json, say};
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::benchmarks;
use crate::grading::Results;
use crate::questions::QuestionSet;
use crate::report::formats::{Import, answers};
use crate::report::{estimate, grading_plan};
use crate::run::estimate::CostEstimate;
use crate::run::{
    Additions, Changes, Job, Participants, Regrading, Services, check_priced, choose_judges_for,
    new_grading, next_grading, regrade, stored_services,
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
    #[arg(long, value_name = "FILE", requires = "questions")]
    answers: Option<PathBuf>,
    /// The folder of the run that the answers become
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
    /// A seat on the jury [default: the run's latest jury]
    #[arg(long, value_name = "MODEL")]
    judge: Vec<String>,
    #[command(flatten)]
    judges: Judges,
    /// What to call this grading
    #[arg(long)]
    name: Option<String>,
    /// Print the plan and what it would cost, and call nothing
    #[arg(long)]
    dry_run: bool,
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
            (Some(answers), _) if self.dry_run => return self.plan_answers(answers, set),
            (None, _) if self.dry_run => return self.plan_again(env, set),
            (Some(answers), Some(out)) => self.grade_answers(answers, set, out, &mut notes).await?,
            (Some(_), None) => {
                bad_input!("--answers needs --out, the folder of the run that they become")
            }
            (None, _) => {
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
        RunFolder::check_free(out)?;
        let corpus = self.documents.open()?;
        let grading = self.first_grading(&import.set, &services, notes)?;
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

    fn first_grading(
        &self,
        set: &QuestionSet,
        services: &Services,
        notes: &mut Vec<String>,
    ) -> Result<NewGrading, InputError> {
        if !set.has_rubrics() {
            bad_input!(
                "{} has neither rubrics nor reference answers, so there is nothing to grade against",
                set.name
            );
        }
        if let Some(out) = &self.out {
            RunFolder::check_free(out)?;
        }
        let judges = choose_judges_for(&set.questions, &self.judge, services, notes)?;
        if self.pace.max_cost.is_some() {
            check_priced(&judges)?;
        }
        Ok(NewGrading {
            name: self.name.clone(),
            ..new_grading(judges, &set.questions, &self.judges.options()?)
        })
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
        let changes = self.changes(stored.operation);
        regrade(&path, env, changes, self.regrading(rubrics)?, &rules, notes)
    }

    fn changes(&self, stored: Operation) -> Changes {
        let mut operation = Operation {
            max_cost: None,
            ..stored
        };
        self.pace.apply(&mut operation);
        Changes {
            operation,
            config: self.pace.config.clone(),
            additions: Additions::default(),
        }
    }

    fn regrading(&self, rubrics: Option<QuestionSet>) -> Result<Regrading, InputError> {
        Ok(Regrading {
            name: self.name.clone(),
            judges: self.judge.clone(),
            rubrics,
            options: self.judges.options()?,
        })
    }

    fn plan_answers(&self, answers: &Path, set: Option<QuestionSet>) -> Done {
        let import = Import::new(answers::read(answers)?, set)?;
        let services = self.pace.services()?;
        let mut notes = Vec::new();
        let grading = self.first_grading(&import.set, &services, &mut notes)?;
        let scratch = tempfile::tempdir()?;
        import.save(scratch.path(), Operation::default(), None)?;
        let results = Results::open(scratch.path(), None)?;
        self.print_plan(&results, &grading, &services, notes)
    }

    fn plan_again(&self, env: Env, rubrics: Option<QuestionSet>) -> Done {
        let mut results = Results::open(&self.run.clone().unwrap_or_default(), None)?;
        let changes = self.changes(results.run.manifest.operation.clone());
        let services = stored_services(&mut results.run, env, changes)?;
        let mut notes = Vec::new();
        let grading = next_grading(
            &results.run,
            &services,
            self.regrading(rubrics)?,
            &mut notes,
        )?;
        results.run.check_grading_name(&grading)?;
        self.print_plan(&results, &grading, &services, notes)
    }

    fn print_plan(
        &self,
        results: &Results,
        grading: &NewGrading,
        services: &Services,
        mut notes: Vec<String>,
    ) -> Done {
        let jury = services.jury(&grading.judges, &grading.prompts);
        if let Err(cause) = &jury {
            notes.push(format!("The grading would be refused: {cause}"));
        }
        let cost = CostEstimate::of_grading(results, grading, jury.as_ref().ok())?;
        if self.json {
            let mut fields = grading_plan::to_json(results, grading, &notes);
            fields["estimate"] = serde_json::json!(cost);
            print_json(&fields)?;
        } else {
            print(grading_plan::write(results, grading, &notes))?;
            let text = estimate::write("The grading", &cost, self.pace.max_cost);
            print(format!("\n{text}"))?;
        }
        Ok(true)
    }
}
