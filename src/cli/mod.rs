//! The command line: one file a command, and wiring only.

mod audit;
mod check;
mod completions;
pub mod connection;
mod consult;
mod doctor;
mod explain;
mod footprint;
mod inputs;
pub mod judging;
mod logging;
pub mod project;
mod rules;
pub mod serve;
mod wait;
mod why;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Context;
use clap::{Parser, Subcommand};
use tokio::runtime::{Builder, Runtime};

/// Says at apply time why a Ray or JobSet workload would never start.
#[derive(Parser)]
#[command(
    name = "anteroom",
    version,
    after_help = "Exit status: 0 fine, 1 something was denied or failed its check, 2 the command could not do its job."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the admission webhook server
    Serve(Box<serve::Args>),
    /// Judge manifests in files, with no cluster
    Check(Box<check::Args>),
    /// Add up the Pods, CPUs, memory and accelerators that manifests ask for
    Footprint(Box<footprint::Args>),
    /// Say why an admitted workload is not running
    Why(Box<why::Args>),
    /// Wait until requests through the API server are really being judged
    Wait(Box<wait::Args>),
    /// Judge the objects already stored in a cluster
    Audit(Box<audit::Args>),
    /// Find out why an installation does not work
    Doctor(Box<doctor::Args>),
    /// List the rules
    Rules(rules::Args),
    /// Explain a rule, with an example
    Explain(explain::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

const COULD_NOT_RUN: u8 = 2;

/// The values of `--output` for the commands that have no other format.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum TextOrJson {
    #[default]
    Text,
    Json,
}

pub fn main() -> ExitCode {
    // The only error is that a provider is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let outcome = match parse().command {
        Command::Serve(args) => serve::run(*args),
        Command::Check(args) => check::run(*args),
        Command::Footprint(args) => footprint::run(&args),
        Command::Why(args) => why::run(&args),
        Command::Wait(args) => wait::run(*args),
        Command::Audit(args) => audit::run(*args),
        Command::Doctor(args) => doctor::run(*args),
        Command::Rules(args) => rules::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Completions(args) => completions::run(args),
    };
    outcome.unwrap_or_else(|error| {
        // The cause may quote a file that anyone could have written.
        format!("error: {error:#}").lines().for_each(|line| anstream::eprintln!("{}", crate::report::inert(line)));
        ExitCode::from(COULD_NOT_RUN)
    })
}

/// Like `Cli::parse`, but a bad flag is one line, as suits a Pod's log.
fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        let text = error.to_string();
        if !error.use_stderr() || !text.starts_with("error:") {
            error.exit();
        }
        let is_advice = |paragraph: &&str| !paragraph.starts_with("Usage:") && !paragraph.starts_with("For more");
        let one_line = |paragraph: &str| paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
        anstream::eprintln!("{}", text.split("\n\n").filter(is_advice).map(one_line).collect::<Vec<_>>().join("; "));
        std::process::exit(COULD_NOT_RUN.into())
    })
}

fn runtime() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

/// Runs `write` on a buffered `stream`. A broken pipe, as after `head` exits, is not an error.
fn print(stream: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::new(stream);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the output"),
        _ => Ok(()),
    }
}

/// Ends a command whose whole result is `text`.
fn succeed_with(text: &str) -> anyhow::Result<ExitCode> {
    print(anstream::stdout(), |out| out.write_all(text.as_bytes())).map(|()| ExitCode::SUCCESS)
}
