//! `anteroom why`.

mod folder;
mod selection;
mod wait;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::bail;
use kube::Client;

use self::selection::Selection;
use super::connection::{ConnectionArgs, duration};
use super::judging::JudgingArgs;
use super::{TextOrJson, print, runtime};
use crate::cluster::installed::Installed;
use crate::cluster::why::{self as reader, Collector, Observation, Witness};
use crate::engine::Engine;
use crate::model::Format;
use crate::model::wording::quoted;
use crate::report::{self, inert};
use crate::why::{self, Diagnosis, State};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 nothing is stuck or has failed, 1 a workload is stuck or has failed, or \
                        --wait ran out of time, 2 the command could not do its job.")]
pub struct Args {
    /// The workload, or one of its Pods, Jobs or clusters [default: a line for each workload that is not healthy]
    #[arg(value_name = "KIND/NAME", num_args = 0..=2)]
    workload: Vec<String>,

    /// Give the overview of every namespace
    #[arg(long, short = 'A', conflicts_with = "workload")]
    all_namespaces: bool,

    /// Return once the workload runs or has succeeded, or else once it has failed or is stuck
    #[arg(long, requires = "workload", conflicts_with = "from")]
    wait: bool,

    /// How long to wait
    #[arg(long, requires = "wait", default_value = "10m", value_parser = duration, value_name = "DURATION")]
    timeout: Duration,

    /// Write what was read to this new or empty folder, without variables' values and with credentials masked
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,

    /// Answer from a saved folder, with no cluster
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,

    /// How to give the answer
    #[arg(long, short, env = "ANTEROOM_WHY_OUTPUT", value_enum, default_value_t, value_name = "FORMAT")]
    output: TextOrJson,

    #[command(flatten)]
    connection: ConnectionArgs,

    #[command(flatten)]
    judging: JudgingArgs,
}

/// One look at a cluster, and what it showed.
struct Answer {
    observation: Observation,
    diagnoses: Vec<Diagnosis>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let selection = Selection::parse(&args.workload)?;
    if let Some(folder) = &args.save {
        folder::check_is_free(folder)?;
    }
    let Answer { observation, mut diagnoses } = match &args.from {
        Some(folder) => from_folder(args, &selection, folder::read(folder, args.save.is_some())?)?,
        None => runtime()?.block_on(from_cluster(args, &selection))?,
    };
    let worst = diagnoses.iter().map(|diagnosis| diagnosis.state).max().unwrap_or_default();
    let now = observation.snapshot.now;
    let total = diagnoses.len();
    if selection.is_overview() {
        report::why::notes(&diagnoses).iter().for_each(|note| anstream::eprintln!("note: {}", inert(note)));
        diagnoses.retain(|diagnosis| diagnosis.state != State::Healthy);
        diagnoses.sort_by_key(|it| (std::cmp::Reverse((it.holds.total(), it.state)), it.since));
    }
    print(anstream::stdout(), |out| match args.output {
        TextOrJson::Json => report::why::write_json(&diagnoses, out),
        TextOrJson::Text if selection.is_overview() => report::why::write_overview(&diagnoses, total, now, out),
        TextOrJson::Text => diagnoses.iter().try_for_each(|diagnosis| report::why::write_one(diagnosis, now, out)),
    })?;
    if let Some(folder) = &args.save {
        folder::write(folder, &observation)?;
    }
    let has_failed = worst.needs_attention() || (args.wait && worst != State::Healthy);
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn from_folder(args: &Args, selection: &Selection, collector: Collector) -> anyhow::Result<Answer> {
    let observation = collector.finish(&args.judging.engine()?);
    let Observation { snapshot, engine, .. } = &observation;
    let namespace = if args.all_namespaces { None } else { args.connection.namespace.as_deref() };
    selection.check(snapshot, namespace)?;
    let workloads = selection.workloads(snapshot, namespace);
    let diagnoses = workloads.into_iter().map(|workload| why::diagnose(snapshot, engine, workload)).collect();
    Ok(Answer { observation, diagnoses })
}

async fn from_cluster(args: &Args, selection: &Selection) -> anyhow::Result<Answer> {
    let client = &args.connection.client().await?;
    let namespace = (!args.all_namespaces).then(|| client.default_namespace());
    if let Some((name, Err(flaw))) = namespace.map(|name| (name, Format::Label.check(name))) {
        bail!("the namespace {} {flaw}", quoted(name));
    }
    let (engine, configuration) = configured_engine(client, &args.judging).await?;
    let live = Live { client, engine, selection, namespace, keeps_copies: args.save.is_some() };
    let first = live.look(None).await?;
    anstream::eprintln!("note: {}", inert(&configuration));
    if args.wait { wait::until_settled(&live, first, args.timeout).await } else { Ok(first) }
}

/// An engine with the configuration of `--config` or else the webhook's, and a note that says which.
async fn configured_engine(client: &Client, judging: &JudgingArgs) -> anyhow::Result<(Engine, String)> {
    let engine = judging.engine()?;
    if let Some(file) = &judging.config {
        return Ok((engine, format!("using the configuration in {}", file.display())));
    }
    Ok(match Installed::read(client).await.config() {
        Ok((config, which)) => (engine.configured(Arc::new(config)), format!("using {which}")),
        Err(reason) => (engine, format!("not using the installed configuration: {reason}")),
    })
}

/// A question to a cluster, which can be asked again.
struct Live<'a> {
    client: &'a Client,
    engine: Engine,
    selection: &'a Selection,
    namespace: Option<&'a str>,
    keeps_copies: bool,
}

impl Live<'_> {
    async fn look(&self, witness: Option<&Witness>) -> anyhow::Result<Answer> {
        let collector = reader::read(self.client, self.namespace, Collector::new(self.keeps_copies), witness).await?;
        let mut observation = collector.finish(&self.engine);
        self.selection.check(&observation.snapshot, self.namespace)?;
        let diagnoses = reader::diagnose_with_logs(self.client, &mut observation, |snapshot| {
            self.selection.workloads(snapshot, self.namespace)
        })
        .await;
        Ok(Answer { observation, diagnoses })
    }
}
