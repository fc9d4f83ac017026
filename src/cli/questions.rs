use super::Done;
use super::options::{Generated, set_help};
use super::output::{print, print_json};
use crate::base::env::Env;
use crate::base::text::{clip, counted, squeeze};
use crate::report::{Page, Style};

/// Check a question set and list it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tickmark questions starter\n  tickmark questions financial-reasoning --count 500 --seed 7 --json"
)]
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
            return print_json(&set.questions).map(|()| true);
        }
        let mut page = Page::new(Style::Terminal);
        let dealbreakers = |checks: &[crate::questions::Check]| {
            checks.iter().filter(|check| check.dealbreaker).count()
        };
        let rows = set.questions.iter().map(|it| {
            let counts = [it.checks.len(), dealbreakers(&it.checks)].map(|count| count.to_string());
            let about = [
                it.id.clone(),
                it.category.clone().unwrap_or_default(),
                it.as_of.map(|date| date.to_string()).unwrap_or_default(),
            ];
            [
                &about[..],
                &counts,
                &[clip(&squeeze(&it.question), 60).into_owned()],
            ]
            .concat()
        });
        page.table(
            "",
            [
                "Id",
                "Category",
                "As of",
                "Checks",
                "Dealbreakers",
                "Question",
            ],
            rows,
        );
        let checks: Vec<_> = set
            .questions
            .iter()
            .flat_map(|question| question.checks.clone())
            .collect();
        page.paragraphs(&[format!(
            "{}: {}, {}, {}",
            set.name,
            counted(set.questions.len(), "question"),
            counted(checks.len(), "check"),
            counted(dealbreakers(&checks), "dealbreaker")
        )]);
        print(page.finish()).map(|()| true)
    }
}
