//! `tickmark failures`: ranks the causes of a run's lost points.

use std::path::PathBuf;

use super::Done;
use super::options::Pace;
use super::output::{print, print_json, quoted, say};
use crate::base::chat::Spend;
use crate::base::error::{InputError, bad_input};
use crate::grading::Results;
use crate::grading::failures::{Failures, group_reasons};
use crate::grading::jury::NUMERIC;
use crate::report::{dollars, episode_name, failures};
use crate::run::{check_priced, choose_judges};
use crate::store::{EpisodeId, RunFolder};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tickmark failures runs/first --judge openai/gpt-5.5")]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// Only this model's or variant's
    #[arg(long)]
    model: Option<String>,
    /// Have a model group the jury's reasons for what is unexplained [default: the run's first judge]
    #[arg(long, value_name = "MODEL")]
    judge: Option<Option<String>>,
    /// Examples to print for each cause; JSON has them all
    #[arg(long, value_name = "N", default_value_t = 2)]
    examples: usize,
    /// Use the grading of this name, and not the latest
    #[arg(long, value_name = "NAME")]
    grading: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pace: Pace,
}

impl Args {
    pub async fn run(self) -> Done {
        let results = Results::open(&self.run, self.grading.as_deref())?;
        let run = &results.run;
        let agent = self.model.as_deref().map(|name| results.agent_index(name));
        let mut failures = Failures::of(&results, agent.transpose()?)?;
        for (episode, error) in &failures.unreadable {
            say(format!("error: {}: {error}", episode_name(run, *episode)));
        }
        let mut went_well = failures.unreadable.is_empty();
        if let Some(judge) = &self.judge {
            let judge = judge_name(judge.as_deref(), &results)?;
            went_well &= self.group(&mut failures, judge).await?;
        }
        let command = |episode| self.show_command(run, episode);
        if self.json {
            print_json(&failures::to_json(run, &failures, &command))?;
        } else {
            print(failures::write(&failures, self.examples, &command))?;
        }
        Ok(went_well)
    }

    /// Whether the judge did its part. The other causes are worth printing even if it did not.
    async fn group(&self, failures: &mut Failures, name: String) -> Result<bool, InputError> {
        let services = self.pace.services()?;
        let judges = choose_judges(&[name], &services, &mut Vec::new())?;
        if self.pace.max_cost.is_some() {
            check_priced(&judges)?;
        }
        let judge = services.judge_caller(&judges[0])?;
        let mut spend = Spend::default();
        let grouped = group_reasons(&mut failures.losses, &judge, &mut spend).await;
        say(format!("Cost of grouping: {}", dollars(spend.cost_usd())));
        if let Err(cause) = &grouped {
            say(format!(
                "error: {} could not group the reasons: {cause}",
                judge.name
            ));
        }
        Ok(grouped.is_ok())
    }

    fn show_command(&self, run: &RunFolder, episode: EpisodeId) -> String {
        let mut command = format!(
            "tickmark show {} {} --model {} --trial {}",
            quoted(&self.run),
            quoted(&run.question(episode).id),
            quoted(&run.agent(episode).name),
            episode.trial
        );
        if let Some(grading) = &self.grading {
            command += &format!(" --grading {}", quoted(grading));
        }
        command
    }
}

fn judge_name(named: Option<&str>, results: &Results) -> Result<String, InputError> {
    let jury = results.grading.iter().flat_map(|grading| &grading.judges);
    let mut models = jury.map(|it| it.name.as_str()).filter(|it| *it != NUMERIC);
    match named.or_else(|| models.next()) {
        None | Some(NUMERIC) => {
            bad_input!("grouping reasons needs a model. Name one, as in --judge openai/gpt-5.5")
        }
        Some(name) => Ok(name.to_owned()),
    }
}
