//! `anteroom audit`.

mod progress;
mod summary;

use std::io::Write;
use std::process::ExitCode;

use anyhow::bail;
use clap::builder::BoolishValueParser;

use self::progress::Progress;
use self::summary::Summary;
use super::connection::ConnectionArgs;
use super::consult::consult;
use super::judging::JudgingArgs;
use super::{print, runtime};
use crate::cluster::client::describe;
use crate::cluster::knowledge::Scope;
use crate::cluster::stored;
use crate::model::wording::{alternatives, quoted};
use crate::model::{self, Kind};
use crate::report::{Format, Object, Results, inert};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 all would be admitted, 1 an object would be denied, \
                        2 the cluster or one of the kinds cannot be read.")]
pub struct Args {
    /// Judge the objects of every namespace
    #[arg(long, short = 'A', env = "ANTEROOM_ALL_NAMESPACES", value_parser = BoolishValueParser::new())]
    all_namespaces: bool,

    /// How to report findings
    #[arg(long, short, env = "ANTEROOM_OUTPUT", value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,

    /// Print only the counts by rule and by namespace, as text or JSON
    #[arg(long, env = "ANTEROOM_SUMMARY", value_parser = BoolishValueParser::new())]
    summary: bool,

    /// Exit with 1 on warnings too
    #[arg(long, env = "ANTEROOM_DENY_WARNINGS", value_parser = BoolishValueParser::new())]
    deny_warnings: bool,

    #[command(flatten)]
    connection: ConnectionArgs,

    #[command(flatten)]
    judging: JudgingArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.summary && !matches!(args.output, Format::Text | Format::Json) {
        bail!("--summary is only for --output text or json");
    }
    let (mut report, is_complete) = runtime()?.block_on(audit(&args))?;
    let summary = Summary::of(&report);
    report.summary = Some(serde_json::to_value(&summary)?);
    print(anstream::stdout(), |out| write(&args, &report, &summary, out))?;
    Ok(match (is_complete, report.fails(args.deny_warnings)) {
        (false, _) => ExitCode::from(super::COULD_NOT_RUN),
        (true, true) => ExitCode::FAILURE,
        (true, false) => ExitCode::SUCCESS,
    })
}

/// The verdicts, and whether every kind could be read to its end.
async fn audit(args: &Args) -> anyhow::Result<(Results, bool)> {
    let mut engine = args.judging.engine()?;
    let client = args.connection.client().await?;
    let namespace = (!args.all_namespaces).then(|| client.default_namespace());
    if let Some((name, Err(flaw))) = namespace.map(|name| (name, model::Format::Label.check(name))) {
        bail!("the namespace {} {flaw}", quoted(name));
    }
    let scope = namespace.map_or(Scope::Everywhere, |name| Scope::Namespaces([name.to_owned()].into()));
    consult(&client, &args.judging, scope, &mut engine).await?;

    let (mut report, mut served, mut is_complete) = (Results::default(), 0, true);
    for kind in Kind::ALL {
        let mut progress = Progress::new(kind);
        let outcome = stored::judge_all(&client, &engine, kind, namespace, |judged| {
            progress.advance(judged.remaining);
            report.objects.push(Object::new(kind, Some(judged.namespace), judged.name, judged.verdict));
        });
        let outcome = outcome.await;
        progress.finish();
        match outcome {
            Ok(is_served) => served += usize::from(is_served),
            Err(error) => {
                anstream::eprintln!("error: cannot list {}: {}", kind.plural(), inert(&describe(&error)));
                is_complete = false;
            }
        }
    }
    match (served, is_complete, namespace) {
        (0, true, _) => bail!("this cluster has no CRD for {}", alternatives(Kind::ALL)),
        (0, false, _) if report.objects.is_empty() => bail!("nothing could be audited"),
        (_, true, Some(name)) if report.objects.is_empty() => {
            anstream::eprintln!("note: there is no workload in namespace {}; -A audits all namespaces", inert(name));
        }
        _ => {}
    }
    Ok((report, is_complete))
}

fn write(args: &Args, report: &Results, summary: &Summary, out: &mut dyn Write) -> std::io::Result<()> {
    match (args.output, args.summary) {
        (Format::Json, true) => return writeln!(out, "{:#}", serde_json::json!({"summary": report.summary})),
        (_, true) => {}
        (format, false) => report.write(format, out)?,
    }
    if matches!(args.output, Format::Text | Format::Github) {
        summary.write(out)?;
        report.write_totals(out)?;
    }
    Ok(())
}
