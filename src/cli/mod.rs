//! The command line. Each command parses, calls the library and prints.

mod audit;
mod briefing;
mod calibrate;
mod cluster;
mod compare;
mod continuing;
mod corpus;
mod demo;
mod doctor;
mod export;
mod extend;
mod failures;
mod finben;
mod fork;
mod generate;
mod grade;
mod import;
mod job;
mod mcp;
mod options;
mod output;
mod overrule;
mod progress;
mod questions;
mod read;
mod replay;
mod report;
mod resume;
mod review;
mod run;
mod serve;
mod show;
mod signals;
mod tool;
mod trend;
mod view;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};
use tracing::Level;
use tracing_subscriber::filter::Targets;

use crate::base::error::{InputError, bad_input};
use crate::base::text::printable;

/// How long work that is still running may hold up the exit.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(500);

/// Runs finance-research questions against LLM agents, records every step and grades the answers with a jury.
#[derive(Parser)]
#[command(
    version,
    after_help = "Example:\n  \
        tickmark demo\n\n\
        Exit status: 0 done and complete; 1 something is unscored, diverged or failed; 2 bad \
        usage or input."
)]
struct Cli {
    /// Log retries and other diagnostics
    #[arg(short, long, global = true)]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

// Only the chosen command's flags are built. Its description stands here, for the list of commands,
// and a doc comment on its `Args`, or on any that it flattens, would replace it.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run the starter set with recorded models: no key, no network
    Demo(demo::Args),
    /// Run a question set against models or agents, and grade the answers
    Run(Box<run::Args>),
    /// Go on with a run from its last recorded event and vote
    Resume(resume::Args),
    /// Add questions, trials, models or variants to a run, and play only what is missing
    Extend(extend::Args),
    /// Play an episode on from one of its turns, with another model or tool result, as a new run
    Fork(fork::Args),
    /// Judge a run again with another jury or rubric, or grade answers produced elsewhere
    Grade(grade::Args),
    /// Put your own ruling on one check on the record, over the jury's
    Overrule(overrule::Args),
    /// Have people label a random sample blind, to measure the jury and correct its scores
    Review(review::Args),
    /// Print the scoreboard: scores, tool mix, tokens, latency and the jury's health
    Report(report::Args),
    /// Test whether one model is really better than another
    Compare(compare::Args),
    /// Show scores, cost and latency by date, and where the questions or the jury changed
    Trend(trend::Args),
    /// Print a question's episodes: timeline, calls, answer, votes and audit
    Show(show::Args),
    /// Browse runs in a web page, served on loopback; it follows a run in progress
    View(view::Args),
    /// Drive the real loop from a run's recording, with no network or keys, and say where it diverges
    Replay(replay::Args),
    /// Trace each figure of each answer to its source, and give each failed check its cause
    Audit(audit::Args),
    /// Rank the causes of lost points, to show what to fix first
    Failures(failures::Args),
    /// Score judges against answers that have labels
    Calibrate(calibrate::Args),
    /// List a question set, or check its rubrics for faults
    Questions(questions::Args),
    /// Write fresh questions with exact rubrics from the SEC's company facts
    Generate(generate::Args),
    /// Print a document as an agent would get it, or search it
    Read(read::Args),
    /// Call one tool, and print exactly what a model would get
    Tool(tool::Args),
    /// Write a run, with its scores, as another harness's logs, or as training data
    Export(export::Args),
    /// Make a run from ATIF files or the Vals harness's logs
    Import(import::Args),
    /// Run FinBen's 35 datasets and its trading agent
    Finben(finben::Args),
    /// Build or list a local corpus
    Corpus(corpus::Args),
    /// Serve the six tools to any MCP client
    Mcp(mcp::Args),
    /// Offer a question set, its tools and its reward to a trainer, over OpenEnv's protocol
    Serve(Box<serve::Args>),
    /// Run episodes for `tickmark run --cluster`, with this machine's keys
    Worker(cluster::Args),
    /// Check each configured model and source with the requests that a run makes
    Doctor(doctor::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(tickmark completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// Whether all went well: exit status 0, or else 1.
type Done = anyhow::Result<bool>;

async fn dispatch(command: Command) -> Done {
    match command {
        Command::Demo(args) => args.run().await,
        Command::Run(args) => args.run().await,
        Command::Resume(args) => args.run().await,
        Command::Extend(args) => args.run().await,
        Command::Fork(args) => args.run().await,
        Command::Grade(args) => args.run().await,
        Command::Overrule(args) => args.run(),
        Command::Review(args) => args.run().await,
        Command::Report(args) => args.run(),
        Command::Compare(args) => args.run(),
        Command::Trend(args) => args.run(),
        Command::Show(args) => args.run(),
        Command::View(args) => args.run().await,
        Command::Replay(args) => args.run().await,
        Command::Audit(args) => args.run().await,
        Command::Failures(args) => args.run().await,
        Command::Calibrate(args) => args.run().await,
        Command::Questions(args) => args.run().await,
        Command::Generate(args) => args.run().await,
        Command::Read(args) => args.run().await,
        Command::Tool(args) => args.run().await,
        Command::Export(args) => args.run(),
        Command::Import(args) => args.run().await,
        Command::Finben(args) => args.run().await,
        Command::Worker(args) => args.run().await,
        Command::Corpus(args) => args.run().await,
        Command::Mcp(args) => args.run().await,
        Command::Serve(args) => args.run().await,
        Command::Doctor(args) => args.run().await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tickmark", &mut script);
            output::print(String::from_utf8_lossy(&script))?;
            Ok(true)
        }
    }
}

/// Runs the `tickmark` command with this process's arguments.
pub fn command_line() -> ExitCode {
    match execute() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            let message = format!("{error:#}");
            let _ = writeln!(std::io::stderr(), "error: {}", printable(&message));
            ExitCode::from(if error.is::<InputError>() { 2 } else { 1 })
        }
    }
}

fn execute() -> Done {
    let cli = parse()?;
    start_logging(cli.verbose);
    let runtime = runtime(&cli.command)?;
    let result = runtime.block_on(dispatch(cli.command));
    runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
    result
}

fn runtime(command: &Command) -> std::io::Result<tokio::runtime::Runtime> {
    // One document needs no pool of workers, and starting one is a fair part of its time.
    if matches!(command, Command::Read(_)) {
        return tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
    }
    // The threads that read documents and wait for the disk. More would only take memory.
    let blocking_threads = 16 + 2 * std::thread::available_parallelism().map_or(2, usize::from);
    tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(blocking_threads)
        .enable_all()
        .build()
}

fn parse() -> Result<Cli, InputError> {
    let error = match Cli::try_parse() {
        Ok(cli) => return Ok(cli),
        Err(error) => error,
    };
    let is_resume = std::env::args_os()
        .nth(1)
        .is_some_and(|command| command == "resume");
    if is_resume
        && error.kind() == ErrorKind::UnknownArgument
        && let Some(flag) = error.get(ContextKind::InvalidArg)
        && is_flag_of_run(&flag.to_string())
    {
        bad_input!(
            "{flag} is fixed when a run starts, since changing it midway would affect scores. \
             Resume without it; start a new run to change it, or use `tickmark extend` for more \
             questions, trials or models, or `tickmark grade` for another jury"
        );
    }
    error.exit()
}

fn is_flag_of_run(flag: &str) -> bool {
    let mut cli = Cli::command();
    cli.build();
    let (Some(run), Some(name)) = (cli.find_subcommand("run"), flag.strip_prefix("--")) else {
        return false;
    };
    run.get_arguments()
        .any(|argument| argument.get_long() == Some(name))
}

fn start_logging(verbose: bool) {
    use tracing_subscriber::prelude::*;
    let level = if verbose { Level::DEBUG } else { Level::WARN };
    // Only our own events: a library's may hold a request's headers.
    let ours = Targets::new().with_target("tickmark", level);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .without_time()
        .with_target(false)
        .log_internal_errors(false);
    let _ = tracing_subscriber::registry()
        .with(lines.with_filter(ours))
        .try_init();
}
