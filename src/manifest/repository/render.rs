//! `--render`: the user's own Helm and Kustomize, with no plugin, post-renderer or cluster.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, Output};

use super::kustomization::Kustomization;
use super::layout::Package;
use super::settings::read_text;
use super::{Exclusions, Input, Reason, chart, name, real};
use crate::manifest::rendered::{HELM_HEADER, RenderedBy};
use crate::manifest::{Problem, ProblemKind, Source};
use crate::model::wording::one_line;
use crate::model::{Version, secrets};

/// The longest error message shown. It is generous because Kustomize lists every folder before it names the cause.
const MAX_COMPLAINT: usize = 3_000;

#[derive(Clone)]
pub struct Renderer {
    pub namespace: Option<String>,
    pub kubernetes: Option<Version>,
}

impl Renderer {
    pub(super) fn render(&self, package: &Package, exclusions: &Exclusions) -> Vec<Input> {
        match self.sources(package, exclusions) {
            Ok(sources) => sources.into_iter().map(Input::Manifests).collect(),
            Err(problem) if names_our_kind(package) => vec![Input::Failed(problem)],
            Err(_) => vec![Input::PassedOver(Reason::UnrelatedPackage)],
        }
    }

    fn sources(&self, package: &Package, exclusions: &Exclusions) -> Result<Vec<Source>, Problem> {
        let folder = package.folder();
        // A path that is not absolute could be taken for a flag or for the address of a repository.
        let real_folder = real(folder);
        match package {
            Package::Chart { file, values } => {
                let whole = output(file, "helm", self.helm(&real_folder, values.as_deref()))?;
                Ok(by_template(&whole, folder, exclusions))
            }
            Package::Kustomization { file } => {
                let whole = output(file, "kustomize or kubectl", kustomize(&real_folder))?;
                let replaced_lists = Kustomization::read(file).replaced_lists();
                Ok(vec![whole.rendered(name(folder), RenderedBy::Kustomize { replaced_lists })])
            }
        }
    }

    fn helm(&self, chart: &Path, values: Option<&Path>) -> io::Result<Output> {
        let mut helm = Command::new("helm");
        helm.arg("template").arg(chart);
        helm.args(self.namespace.as_ref().map(|namespace| format!("--namespace={namespace}")));
        helm.args(self.kubernetes.map(|version| format!("--kube-version={version}")));
        if let Some(values) = values {
            // Pass the values on standard input: Helm would split a path at commas, and might take a part for a URL.
            helm.arg("--values=-").stdin(File::open(values)?);
        }
        helm.output()
    }
}

fn names_our_kind(package: &Package) -> bool {
    match package {
        Package::Chart { .. } => chart::names_our_kind(package.folder()),
        Package::Kustomization { file } => Kustomization::read(file).names_our_kind(),
    }
}

fn kustomize(folder: &Path) -> io::Result<Output> {
    match Command::new("kustomize").arg("build").arg(folder).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Command::new("kubectl").arg("kustomize").arg(folder).output()
        }
        outcome => outcome,
    }
}

/// What `program` printed for the package of `file`.
fn output(file: &Path, program: &str, outcome: io::Result<Output>) -> Result<Source, Problem> {
    let (message, hint) = match outcome {
        Ok(output) if output.status.success() => return Source::decode(&name(file), &output.stdout),
        Ok(output) => (
            format!("cannot be rendered: {}", one_line(&secrets::masked(&complaint(&output)), MAX_COMPLAINT)),
            "mend it, or leave it out with --exclude",
        ),
        Err(error) => (format!("cannot start {program}: {error}"), "install it, or leave out --render"),
    };
    Err(Problem { hint: Some(hint), ..Problem::new(ProblemKind::Unreadable, &name(file), message) })
}

/// The error message of Helm or Kustomize, without the warnings that both print first.
fn complaint(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let is_error = |line: &str| line.starts_with("Error: ") || line.starts_with("error: ");
    let warnings = text.lines().position(is_error).unwrap_or(0);
    let words = text.lines().skip(warnings).flat_map(str::split_whitespace);
    let words: Vec<_> = words.skip_while(|word| word.eq_ignore_ascii_case("error:")).collect();
    if words.is_empty() { output.status.to_string() } else { words.join(" ") }
}

/// Splits Helm's output into one source per document, named after its template. A template in a packed subchart has no
/// file to be named after.
fn by_template(whole: &Source, chart: &Path, exclusions: &Exclusions) -> Vec<Source> {
    let text = format!("\n{}", whole.text);
    let header = format!("\n{HELM_HEADER}");
    let mut sources = Vec::new();
    for piece in text.split(&header) {
        let (template, document) = piece.split_once('\n').unwrap_or((piece, ""));
        let mut file_name = whole.name.clone();
        let mut template_text = String::new();
        // The path starts with the chart's name, which need not be that of its folder.
        if let Some((_, path)) = template.split_once('/')
            && let file = chart.join(path)
            && let Some(text) = read_text(&file)
        {
            if exclusions.matches_below(&real(chart), &real(&file)) {
                continue;
            }
            file_name = name(&file);
            template_text = text;
        }
        let source = Source::new(&file_name, format!("{document}\n"));
        sources.push(source.rendered(name(chart), RenderedBy::Helm { template: template_text }));
    }
    sources
}
