//! `tickmark serve`: offers a question set as an environment for training.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket};

use super::Done;
use super::briefing::Briefing;
use super::options::{Data, Generated, Judges, Pace, count, set_help};
use super::output::{fresh_folder, print, quoted, say};
use super::progress::problem_line;
use super::signals::interruption;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::counted;
use crate::questions::QuestionSet;
use crate::report::questions::training_notice;
use crate::run::serve::{Admission, Environment, serve};
use crate::run::{Progress, Setup};
use crate::store::Operation;

const TOKEN: &str = "TICKMARK_SERVE_TOKEN";
const USUAL_CONNECTIONS: usize = 1024;
const BETWEEN_LOOKS: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  \
        tickmark serve fresh.toml --corpus filings --judge builtin/numeric --out runs/training",
    mut_arg("parallelism", |arg| arg.help("Clients at once [default: 1024]")),
    mut_arg("cluster", |arg| arg.hide(true)),
)]
pub struct Args {
    #[arg(help = set_help())]
    set: String,
    /// A seat on the jury [default: three providers that have keys]
    #[arg(long, value_name = "MODEL")]
    judge: Vec<String>,
    #[command(flatten)]
    judges: Judges,
    /// The folder of the run that records the rollouts [default: under runs/]
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
    /// What reports call the policy
    #[arg(long, default_value = "policy")]
    name: String,
    /// The address to listen on. Any but loopback needs a token in TICKMARK_SERVE_TOKEN
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    host: IpAddr,
    /// The port; 0 for any free one
    #[arg(long, value_name = "N", default_value_t = 8000)]
    port: u16,
    /// Calls in one rollout, after which its reward is 0 [default: no limit]
    #[arg(long, value_name = "N", value_parser = count::<u32>)]
    max_turns: Option<u32>,
    #[command(flatten)]
    briefing: Briefing,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    pace: Pace,
    #[command(flatten)]
    generated: Generated,
}

impl Args {
    pub async fn run(self) -> Done {
        let env = Env::load()?;
        let token = env.key(&[TOKEN])?.map(|(_, token)| token.to_owned());
        let listener = self.listen(token.is_some())?;
        let mut set = self.generated.load(&self.set, &env).await?;
        if let Some(notice) = training_notice(&set) {
            say(format!("warning: {notice}"));
        }
        keep_gradable(&mut set);
        let out = self
            .out
            .clone()
            .unwrap_or_else(|| fresh_folder(None, &set.name));
        let plan = self.setup(set)?.plan(env, self.pace.config()?).await?;
        for note in &plan.notes {
            say(format!("note: {note}"));
        }
        let admission = Admission {
            token,
            most_connections: plan.manifest.operation.parallelism.min(1 << 20) as u32,
        };
        let environment = Arc::new(plan.serve(&out)?);

        let interruption = interruption();
        say(format!("Recording to {}. Ctrl-C stops.", quoted(&out)));
        print(format!("http://{}", listener.local_addr()?))?;
        let stop = async {
            tokio::pin!(interruption);
            while tokio::time::timeout(BETWEEN_LOOKS, &mut interruption)
                .await
                .is_err()
            {
                show_problems(&environment.progress);
            }
        };
        serve(environment.clone(), listener, admission, stop).await?;
        sum_up(&environment);
        Ok(true)
    }

    fn listen(&self, has_token: bool) -> Result<TcpListener, InputError> {
        /// A trainer opens all its connections at once.
        const BACKLOG: u32 = 4096;

        let Self { host, port, .. } = *self;
        if !host.is_loopback() && !has_token {
            bad_input!(
                "--host {host} would let other machines use the tools and the jury. Set {TOKEN} to \
                 a secret that clients must send"
            );
        }
        let listen = || {
            let socket = if host.is_ipv4() {
                TcpSocket::new_v4()?
            } else {
                TcpSocket::new_v6()?
            };
            // On Windows it would let two servers share the port.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind((host, port).into())?;
            socket.listen(BACKLOG)
        };
        listen().map_err(|error| {
            InputError(format!(
                "cannot listen on port {port} of {host}: {error}. Choose another, or 0 for any free one"
            ))
        })
    }

    fn setup(&self, set: QuestionSet) -> Result<Setup, InputError> {
        if self.pace.cluster.is_some() {
            bad_input!("a client plays the rollouts, so there is none for --cluster. Leave it out");
        }
        let mut setup = self.generated.benchmark(Some(&self.set), &set).setup(set);
        setup.policy = Some(self.name.clone());
        setup.trials = 1;
        setup.judges = setup.judges.map(|_| self.judge.clone());
        setup.judge_options = self.judges.options()?;
        setup.settings.as_of = self.data.as_of;
        setup.settings.allow_hosts = self.data.allow_host.clone();
        setup.settings.max_turns = self.max_turns;
        setup.operation = Operation {
            corpus_folders: self.data.corpus.clone(),
            parallelism: self.pace.parallelism.unwrap_or(USUAL_CONNECTIONS),
            ..self.pace.operation()
        };
        self.briefing.apply(&mut setup)?;
        Ok(setup)
    }
}

/// A question without a rubric has no reward. A set that has none at all is refused later.
fn keep_gradable(set: &mut QuestionSet) {
    let all = set.questions.len();
    if set.has_rubrics() {
        set.questions.retain(|question| !question.checks.is_empty());
    }
    if set.questions.len() < all {
        let lacking = counted(all - set.questions.len(), "question");
        say(format!(
            "note: {lacking} will not be served, for want of a check or an answer."
        ));
    }
}

fn show_problems(progress: &Progress) {
    for problem in progress.take_problems() {
        say(problem_line(problem));
    }
}

fn sum_up(environment: &Environment) {
    show_problems(&environment.progress);
    let counts = environment.progress.counts();
    say(format!(
        "\n{} had a reward, and {} met an error.\nNext: tickmark report {}",
        counted(counts.done, "rollout"),
        counts.failed,
        quoted(&environment.run.path)
    ));
}
