//! `anteroom footprint`.

use std::process::ExitCode;

use super::check::facts::assume_runtimes;
use super::inputs::{self, InputArgs};
use super::judging::JudgingArgs;
use super::{TextOrJson, print};

use crate::manifest::{self, Item, Judge, Manifest};
use crate::model::Document;
use crate::report::footprint::{self, Entry};
use crate::report::{Format, Object, Results, inert};
use crate::workload::footprint::Footprint;
use crate::workload::{Origin, Workload};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 fine, 1 a file is malformed, 2 a file cannot be read or the input is empty.")]
pub struct Args {
    #[arg(long, short, env = "ANTEROOM_FOOTPRINT_OUTPUT", value_enum, default_value_t, value_name = "FORMAT")]
    output: TextOrJson,

    /// The namespace of manifests that name none
    #[arg(short, long, env = "ANTEROOM_NAMESPACE", value_name = "NAME")]
    namespace: Option<String>,

    #[command(flatten)]
    inputs: InputArgs,

    #[command(flatten)]
    judging: JudgingArgs,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let project = args.judging.project()?;
    let namespace = project.namespace(args.namespace.as_deref());
    let selection = args.inputs.selection(&project, namespace.as_deref())?;
    let inputs: Vec<_> = selection.inputs(&args.inputs.paths).collect();
    let mut engine = project.engine;
    assume_runtimes(&inputs, namespace.as_deref(), &mut engine);
    let mut judge = Judge::new(&engine, namespace.as_deref());
    judge.needs_values = true;

    let (mut entries, mut unmeasured) = (Vec::new(), Results::default());
    for input in inputs {
        let Some(source) = unmeasured.count_unless_manifests(input) else { continue };
        for item in manifest::items(&source) {
            match item {
                Item::Workload(manifest) => entries.push(measure(&manifest, &judge)),
                Item::Other(_) => unmeasured.skipped += 1,
                Item::Problem(problem) => unmeasured.problems.push(problem),
            }
        }
    }

    print(anstream::stdout(), |out| match args.output {
        TextOrJson::Text => footprint::write_tables(&entries, out),
        TextOrJson::Json => footprint::write_json(&entries, out),
    })?;
    for Entry { object, .. } in entries.iter().filter(|entry| !entry.object.allowed()) {
        let title = inert(&object.title());
        anstream::eprintln!("warning: {title} would be denied, so its figures may be wrong; run anteroom check");
    }
    print(anstream::stderr(), |out| {
        unmeasured.write(Format::Text, out).and_then(|()| unmeasured.write_passed_over(out))
    })?;
    if entries.is_empty() {
        args.inputs.explain_absence(&unmeasured)?;
    }
    Ok(inputs::exit_code(&unmeasured, false))
}

/// Measures the manifest as it would be stored, since defaults and repairs change the count.
fn measure(manifest: &Manifest<'_>, judge: &Judge<'_>) -> Entry {
    let (judged, engine) = (judge.judge(manifest), judge.engine);
    let document = Document::from_value(&judged.object);
    let origin = Origin { kind: manifest.kind, namespace: judge.namespace, object: document.root(), old: None };
    let workload = Workload::in_cluster(origin, &engine.target, &engine.facts);
    let object = Object::of(manifest, judge.namespace, judged.findings);
    if workload.is_partial && !workload.is_template {
        let title = inert(&object.title());
        anstream::eprintln!(
            "warning: the runtime of {title} is not among the files, so only its own figures are counted"
        );
    }
    Entry { object, footprint: Footprint::of(&workload, &engine.facts, &engine.target) }
}
