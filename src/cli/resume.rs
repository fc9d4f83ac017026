use std::path::PathBuf;

use super::Done;
use super::job::carry_out;
use super::options::Pace;
use crate::base::env::Env;
use crate::run::{Changes, reopen};
use crate::store::{Operation, RunFolder};

/// Go on with a run from its last recorded event and vote
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tickmark resume runs/first --max-cost 50")]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// Lift the run's cost limit
    #[arg(long, conflicts_with = "max_cost")]
    no_max_cost: bool,
    /// Where the run's corpus is now, if it has moved
    #[arg(long, value_name = "DIR")]
    corpus: Vec<PathBuf>,
    /// Go on here with a run that was on a cluster
    #[arg(long, conflicts_with = "cluster")]
    local: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pace: Pace,
}

impl Args {
    pub async fn run(self) -> Done {
        let Self {
            run,
            no_max_cost,
            corpus,
            local,
            json,
            pace,
        } = self;
        let (config, env) = (pace.config.clone(), Env::load()?);
        let stored = RunFolder::open(&run)?;
        let has_episodes_left = stored
            .summaries()?
            .iter()
            .any(|(_, summary)| !summary.is_final());
        let cluster = pace
            .cluster
            .clone()
            .or(stored.manifest.operation.cluster)
            .filter(|_| !local && has_episodes_left);
        let cast = super::cluster::cast(cluster.as_deref(), &env).await?;
        let change = move |operation: &mut Operation| {
            pace.apply(operation);
            operation.cluster = operation.cluster.take().filter(|_| !local);
            operation.max_cost = operation.max_cost.filter(|_| !no_max_cost);
            if !corpus.is_empty() {
                operation.corpus_folders = corpus
                    .into_iter()
                    .map(|folder| std::path::absolute(&folder).unwrap_or(folder))
                    .collect();
            }
        };
        carry_out(
            reopen(
                &run,
                env,
                Changes {
                    operation: Some(Box::new(change)),
                    config,
                    ..Changes::default()
                },
                &*cast,
            )?,
            json,
        )
        .await
    }
}
