use std::path::PathBuf;

use super::Done;
use super::job::carry_out;
use super::options::{Generated, Pace};
use super::output::say;
use crate::base::env::Env;
use crate::base::error::bad_input;
use crate::report::formats::{Import, answers};
use crate::run::{Changes, Job, check_priced, choose_judges, new_grading, regrade};
use crate::store::{NewGrading, Operation, RunFolder};

/// Judge a run again with another jury or rubric, or grade answers produced elsewhere
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tickmark grade runs/first --judge google/gemini-3.1-pro-preview --name second-opinion\n  tickmark grade --questions set.csv --answers answers.xlsx --judge openai/gpt-5.5 --out runs/theirs"
)]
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
    pace: Pace,
    #[command(flatten)]
    generated: Generated,
}

impl Args {
    pub async fn run(self) -> Done {
        let (env, mut notes, pace) = (Env::load()?, Vec::new(), self.pace.clone());
        let set = match &self.questions {
            Some(set) => Some(self.generated.load(set, &env).await?),
            None => None,
        };
        let job = if let Some((answers, out)) = self.answers.zip(self.out) {
            let (import, services) = (
                Import::new(answers::read(&answers)?, set)?,
                pace.services()?,
            );
            if !import.set.has_rubrics() {
                bad_input!(
                    "{} has neither rubrics nor reference answers, so there is nothing to grade against",
                    import.set.name
                );
            }
            RunFolder::check_free(&out)?;
            let grading = NewGrading {
                name: self.name,
                ..new_grading(
                    choose_judges(&self.judge, &services, &mut notes)?,
                    &import.set.questions,
                )
            };
            check_priced(grading.judges.iter().filter(|_| pace.max_cost.is_some()))?;
            let jury = services.jury(&grading.judges, &grading.prompts)?;
            Job::new(
                import.save(
                    &out,
                    Operation {
                        config: services.config.path.clone(),
                        ..pace.operation()
                    },
                    Some(grading),
                )?,
                Vec::new(),
                Some(jury),
                services.budget,
            )?
        } else {
            let change = move |operation: &mut Operation| {
                operation.max_cost = None;
                pace.apply(operation);
            };
            let changes = Changes {
                operation: Some(Box::new(change)),
                config: self.pace.config,
                ..Changes::default()
            };
            regrade(
                &self.run.unwrap_or_default(),
                env,
                changes,
                (&self.judge, set.as_ref(), self.name),
                &mut notes,
            )?
        };
        notes.iter().for_each(|note| say(format!("note: {note}")));
        carry_out(job, self.json).await
    }
}
