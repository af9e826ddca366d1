//! `anteroom check`.

pub(super) mod facts;
mod fixing;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use clap::ValueHint;

use self::facts::fatal;
use self::fixing::{FixArgs, Fixer};
use super::connection::ConnectionArgs;
use super::inputs::{self, InputArgs};
use super::judging::JudgingArgs;
use super::{print, runtime};
use crate::manifest::{self, Input, Item, Judge, Reason, Selection, Source};
use crate::model::Kind;
use crate::model::wording::alternatives;
use crate::report::{self, Format, Object, Results, inert};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 all admitted, 1 an object is denied or a file is malformed, \
                        2 a file cannot be read or the input is empty.")]
pub struct Args {
    /// Judge the input as an update of the objects of the same names in this file or folder
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    old: Option<PathBuf>,

    /// How to report findings
    #[arg(long, short, env = "ANTEROOM_OUTPUT", value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,

    /// Exit with 1 on warnings too
    #[arg(long, env = "ANTEROOM_DENY_WARNINGS", value_parser = clap::builder::BoolishValueParser::new())]
    deny_warnings: bool,

    /// Print each admitted object as it would be stored, with all defaults; findings then go to standard error
    #[arg(long)]
    print_stored: bool,

    #[command(flatten)]
    inputs: InputArgs,

    #[command(flatten)]
    fixes: FixArgs,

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
    let paths = args.old.iter().chain(&args.inputs.paths).chain(&args.cluster_from);
    if paths.filter(|path| *path == Path::new("-")).count() > 1 {
        bail!("standard input can be read only once");
    }
    if args.cluster && !args.cluster_from.is_empty() {
        bail!("--cluster and --cluster-from cannot be combined: choose where the facts come from");
    }
    let project = args.judging.project()?;
    let mut namespace = project.namespace(args.connection.namespace.as_deref());
    let (cluster_from, setting) = match &args.cluster_from[..] {
        [] => (project.cluster_from(), "the configuration's clusterFrom"),
        paths => (paths.to_vec(), "--cluster-from"),
    };
    let has_facts = args.cluster || !cluster_from.is_empty();
    let selection =
        Selection { keeps_other_kinds: has_facts, ..args.inputs.selection(&project, namespace.as_deref())? };
    let mut engine = project.engine;

    // All files are read first, since one may hold what another refers to.
    let read: Vec<_> = selection.inputs(&args.inputs.paths).collect();
    if has_facts {
        let connection = ConnectionArgs { namespace: namespace.clone(), ..args.connection.clone() };
        let namespace = namespace.get_or_insert_with(|| "default".to_owned());
        if args.cluster {
            *namespace = runtime()?.block_on(facts::consult_cluster(&connection, &args.judging, &read, &mut engine))?;
        } else {
            facts::from_files(&cluster_from, namespace, &mut engine).context(setting)?;
        }
        facts::assume(&read, namespace, &mut engine);
    } else {
        facts::assume_runtimes(&read, namespace.as_deref(), &mut engine);
    }
    let mut judge = Judge::new(&engine, namespace.as_deref());
    judge.needs_values = args.print_stored;
    if let Some(path) = &args.old {
        // `--old` ignores .gitignore and the exclusions, because earlier manifests are often kept in an ignored folder.
        let selection = Selection { renderer: selection.renderer.clone(), ..Selection::default() };
        store(path, &selection, &mut judge).context("--old")?;
    }

    let (mut results, mut stored) = (Results::default(), Vec::new());
    let mut fixer = Fixer::new(&args.fixes, &args.inputs);
    for input in read {
        if let Some(source) = results.count_unless_manifests(input)
            && let Some(source) = fixer.mend(source, &judge, &mut results)?
        {
            check(&source, &judge, &mut results, args.print_stored.then_some(&mut stored))?;
        }
    }

    if let Some(status) = fixer.conclude(&results, &args.inputs)? {
        return Ok(status);
    }
    if args.print_stored || fixer.output.is_some() {
        print(anstream::stdout(), |out| out.write_all(&stored))?;
        print(anstream::stderr(), |out| write(&results, args.output, out))?;
    } else {
        print(anstream::stdout(), |out| write(&results, args.output, out))?;
    }
    if matches!(args.output, Format::Sarif | Format::Concise) {
        print(anstream::stderr(), |out| results.write_passed_over(out))?;
    }
    if results.objects.is_empty() {
        args.inputs.explain_absence(&results)?;
    }
    Ok(inputs::exit_code(&results, args.deny_warnings))
}

fn store(path: &Path, selection: &Selection, judge: &mut Judge<'_>) -> anyhow::Result<()> {
    for input in selection.inputs(&[path.to_owned()]) {
        let source = match input {
            Input::Manifests(source) => source,
            Input::Failed(problem) => return Err(fatal(problem)),
            Input::OtherKinds(_) | Input::PassedOver(_) => continue,
        };
        for item in manifest::items(&source) {
            match item {
                Item::Workload(manifest) if manifest.wrapper.is_none() => judge.store(&manifest),
                Item::Problem(problem) => return Err(fatal(problem)),
                Item::Workload(_) | Item::Other(_) => {}
            }
        }
    }
    if judge.stored.is_empty() {
        bail!("{} holds no {}", inert(&path.to_string_lossy()), alternatives(Kind::ALL));
    }
    Ok(())
}

fn check(
    source: &Source,
    judge: &Judge<'_>,
    results: &mut Results,
    mut stored: Option<&mut Vec<u8>>,
) -> io::Result<()> {
    for item in manifest::items(source) {
        match item {
            Item::Other(_) => results.skipped += 1,
            Item::Problem(problem) => results.problems.push(problem),
            Item::Workload(manifest) => {
                let judged = judge.judge(&manifest);
                results.pass_over(Reason::Placeholder, judged.placeholders);
                let object = Object::of(&manifest, judge.namespace, judged.findings);
                // A workload inside a wrapper is not stored as it is: the wrapper's controller creates it anew.
                let is_applied = manifest.wrapper.is_none();
                if is_applied && !judged.is_update && !judge.stored.is_empty() {
                    anstream::eprintln!("note: {} is not in --old, so it is judged as new", inert(&object.title()));
                }
                if let Some(out) = stored.as_deref_mut().filter(|_| is_applied && object.allowed()) {
                    report::write_yaml(&judged.object, out)?;
                }
                results.add(&manifest, object);
            }
        }
    }
    Ok(())
}

fn write(results: &Results, format: Format, out: &mut dyn Write) -> io::Result<()> {
    results.write(format, out)?;
    if matches!(format, Format::Text | Format::Github) {
        results.write_passed_over(out)?;
        if !(results.objects.is_empty() && results.problems.is_empty()) {
            results.write_totals(out)?;
        }
    }
    Ok(())
}
