//! `tickmark questions`: checks a question set and lists it.

use super::Done;
use super::options::{Generated, set_help};
use super::output::{print, print_json};
use crate::base::env::Env;
use crate::report::questions;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark questions starter\n  \
        tickmark questions financial-reasoning --count 500 --seed 7 --json")]
pub struct Args {
    #[arg(help = set_help())]
    set: String,
    /// Print the questions with their checks as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    generated: Generated,
}

impl Args {
    pub async fn run(self) -> Done {
        let set = self.generated.load(&self.set, &Env::load()?).await?;
        if self.json {
            print_json(&set.questions)?;
        } else {
            print(questions::write(&set))?;
        }
        Ok(true)
    }
}
