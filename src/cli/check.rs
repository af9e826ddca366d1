//! `anteroom check`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, bail};
use clap::ValueHint;
use serde_json::Value;

use super::connection::ConnectionArgs;
use super::judging::JudgingArgs;
use super::{print, runtime};
use crate::cluster::client::describe;
use crate::cluster::knowledge::{self, Scope, Snapshot};
use crate::engine::Engine;
use crate::manifest::{self, Item, Judge, Problem, ProblemKind, Source, StoredObjects};
use crate::model::wording::alternatives;
use crate::model::{Facts, Kind};
use crate::report::{self, Format, Object, Results, inert};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 all admitted, 1 an object is denied or a file is malformed, \
                        2 a file cannot be read or the input is empty.")]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", default_value = ".", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,

    /// Judge the input as an update of the objects of the same names in this file or folder
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    old: Option<PathBuf>,

    /// How to report findings
    #[arg(long, short, env = "ANTEROOM_OUTPUT", value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,

    /// Exit with 1 on warnings too
    #[arg(long, env = "ANTEROOM_DENY_WARNINGS", value_parser = clap::builder::BoolishValueParser::new())]
    deny_warnings: bool,

    /// Exit with 0 when the input holds no document at all
    #[arg(long, env = "ANTEROOM_ALLOW_EMPTY", value_parser = clap::builder::BoolishValueParser::new())]
    allow_empty: bool,

    /// Print each admitted object as it would be stored, with all defaults; findings then go to standard error
    #[arg(long)]
    print_stored: bool,

    #[command(flatten)]
    judging: JudgingArgs,

    /// Also read versions, nodes, quotas and referenced objects from a cluster; nothing is written to it
    #[arg(long, env = "ANTEROOM_CLUSTER", value_parser = clap::builder::BoolishValueParser::new(), help_heading = "Cluster")]
    cluster: bool,

    /// Take nodes, queues, quotas and referenced objects from this file or folder instead; may be repeated
    #[arg(long, env = "ANTEROOM_CLUSTER_FROM", value_name = "PATH", value_hint = ValueHint::AnyPath, help_heading = "Cluster")]
    cluster_from: Vec<PathBuf>,

    #[command(flatten)]
    connection: ConnectionArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.old.iter().chain(&args.paths).chain(&args.cluster_from).filter(|path| *path == Path::new("-")).count() > 1 {
        bail!("standard input can be read only once");
    }
    if args.cluster && !args.cluster_from.is_empty() {
        bail!("--cluster and --cluster-from cannot be combined: choose where the facts come from");
    }
    let (mut engine, mut namespace) = (args.judging.engine()?, args.connection.namespace.clone());
    // Files are read one at a time, unless they must all count as applied to a cluster.
    let mut unread = args.paths.iter().flat_map(|path| sources(path));
    let mut read = Vec::new();
    if args.cluster || !args.cluster_from.is_empty() {
        read.extend(&mut unread);
        let namespace = namespace.get_or_insert_with(|| "default".to_owned());
        if args.cluster {
            *namespace = runtime()?.block_on(consult_cluster(&args.connection, &read, &mut engine))?;
        } else {
            engine.facts = Arc::new(facts_from(&args.cluster_from, namespace).context("--cluster-from")?);
        }
        let objects = read.iter().flatten().flat_map(manifest::items).flat_map(object).map(|(_, object)| object);
        knowledge::assume(Arc::make_mut(&mut engine.facts), objects, namespace);
    }
    let mut judge = Judge { engine: &engine, namespace: namespace.as_deref(), stored: StoredObjects::default() };
    if let Some(path) = &args.old {
        store(path, &mut judge).context("--old")?;
    }

    let (mut report, mut stored) = (Results::default(), Vec::new());
    for source in read.into_iter().chain(unread) {
        match source {
            Ok(source) => check(&source, &judge, &mut report, args.print_stored.then_some(&mut stored))?,
            Err(problem) => report.problems.push(problem),
        }
    }

    let write_report = |out: &mut dyn Write| {
        report.write(args.output, out)?;
        let has_totals = matches!(args.output, Format::Text | Format::Github) && !is_void(&report);
        if has_totals { report.write_totals(out) } else { Ok(()) }
    };
    if args.print_stored {
        print(anstream::stdout(), |out| out.write_all(&stored))?;
        print(anstream::stderr(), write_report)?;
    } else {
        print(anstream::stdout(), write_report)?;
    }
    conclude(&args, &report)
}

fn sources(path: &Path) -> impl Iterator<Item = Result<Source, Problem>> + use<> {
    manifest::inputs(path).into_iter().map(|input| input?.read())
}

/// Teaches `engine` about the cluster in the namespaces of `sources`, and returns the default namespace.
async fn consult_cluster(
    connection: &ConnectionArgs,
    sources: &[Result<Source, Problem>],
    engine: &mut Engine,
) -> anyhow::Result<String> {
    let client = connection.client().await?;
    let default = client.default_namespace();
    let namespaces = sources.iter().flatten().flat_map(manifest::items).filter_map(|item| match item {
        Item::Workload(manifest) => Some(manifest.namespace().unwrap_or(default).to_owned()),
        _ => None,
    });
    let notes = knowledge::learn(&client, engine, Scope::Namespaces(namespaces.collect())).await;
    for note in notes.map_err(|error| anyhow::anyhow!("cannot read the cluster: {}", describe(&error)))? {
        anstream::eprintln!("note: {}", inert(&note));
    }
    Ok(default.to_owned())
}

/// The facts of a cluster that holds just the objects at `paths`.
fn facts_from(paths: &[PathBuf], default_namespace: &str) -> anyhow::Result<Facts> {
    let mut snapshot = Snapshot::default();
    for path in paths {
        let mut is_empty = true;
        for source in sources(path) {
            let source = source.map_err(fatal)?;
            for item in manifest::items(&source) {
                let (start, object) = object(item).map_err(fatal)?;
                snapshot.add(object, default_namespace).map_err(|error| {
                    let line = source.text[..start].split('\n').count();
                    anyhow::anyhow!(inert(&format!("{}:{line}: {error}", source.name)))
                })?;
                is_empty = false;
            }
        }
        if is_empty {
            bail!("{} holds no object", inert(&path.to_string_lossy()));
        }
    }
    let facts = snapshot.into_facts();
    if facts.is_empty() {
        anstream::eprintln!("warning: --cluster-from found no object of a kind that rules consult");
    }
    Ok(facts)
}

/// An item of any kind, and the offset at which it starts.
fn object(item: Item<'_>) -> Result<(usize, Value), Problem> {
    match item {
        Item::Workload(manifest) => Ok((manifest.start(), manifest.to_value())),
        Item::Other(node) => Ok((node.span.start, node.to_value())),
        Item::Problem(problem) => Err(problem),
    }
}

/// For a file without which no verdict could be trusted.
fn fatal(problem: Problem) -> anyhow::Error {
    let line = problem.location.map(|location| format!(":{}", location.line)).unwrap_or_default();
    anyhow::anyhow!(inert(&format!("{}{line}: {}", problem.file, problem.message)))
}

fn store(path: &Path, judge: &mut Judge<'_>) -> anyhow::Result<()> {
    for source in sources(path) {
        for item in manifest::items(&source.map_err(fatal)?) {
            match item {
                Item::Workload(manifest) => judge.store(&manifest),
                Item::Problem(problem) => return Err(fatal(problem)),
                Item::Other(_) => {}
            }
        }
    }
    if judge.stored.is_empty() {
        bail!("{} holds no {}", inert(&path.to_string_lossy()), alternatives(Kind::ALL));
    }
    Ok(())
}

fn check(source: &Source, judge: &Judge<'_>, report: &mut Results, mut stored: Option<&mut Vec<u8>>) -> io::Result<()> {
    for item in manifest::items(source) {
        match item {
            Item::Other(_) => report.skipped += 1,
            Item::Problem(problem) => report.problems.push(problem),
            Item::Workload(manifest) => {
                let judged = judge.judge(&manifest);
                let object = Object::of(&manifest, judge.namespace, judged.findings);
                if !judged.is_update && !judge.stored.is_empty() {
                    anstream::eprintln!("note: {} is not in --old, so it is judged as new", inert(&object.title()));
                }
                if let Some(out) = stored.as_deref_mut().filter(|_| object.allowed()) {
                    report::write_yaml(&judged.object, out)?;
                }
                report.objects.push(object);
            }
        }
    }
    Ok(())
}

fn is_void(report: &Results) -> bool {
    report.objects.is_empty() && report.problems.is_empty()
}

fn conclude(args: &Args, report: &Results) -> anyhow::Result<ExitCode> {
    if is_void(report) {
        let nothing = format!("found no {} to check", alternatives(Kind::ALL));
        match report.skipped {
            // Most likely the command before ours in a pipe has failed, and that must not pass for a clean result.
            0 if !args.allow_empty => bail!("{nothing}: the input is empty (--allow-empty accepts that)"),
            0 => anstream::eprintln!("warning: {nothing}: the input is empty"),
            skipped => anstream::eprintln!("warning: {nothing}; documents of other kinds skipped: {skipped}"),
        }
    }
    if report.problems.iter().any(|problem| problem.kind == ProblemKind::Unreadable) {
        return Ok(ExitCode::from(super::COULD_NOT_RUN));
    }
    Ok(if report.fails(args.deny_warnings) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
