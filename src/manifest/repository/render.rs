//! `--render`: the user's own Helm and Kustomize, with no plugin, post-renderer or cluster.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, Output};

use super::layout::Package;
use super::{Exclusions, name, real};
use crate::manifest::{Problem, ProblemKind, Source};
use crate::model::Version;
use crate::model::wording::one_line;

/// Helm starts each document with the template that it came from.
const HELM_HEADER: &str = "---\n# Source: ";
/// Kustomize names every folder on the way before it names the cause.
const MAX_COMPLAINT: usize = 3_000;

#[derive(Clone)]
pub struct Renderer {
    pub namespace: Option<String>,
    pub kubernetes: Option<Version>,
}

impl Renderer {
    pub(super) fn render(&self, package: &Package, exclusions: &Exclusions) -> Vec<Result<Source, Problem>> {
        let (Package::Chart(file) | Package::Kustomization(file)) = package;
        let folder = file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        // A path that is not absolute could be taken for a flag or for the address of a repository.
        let sources = match package {
            Package::Chart(_) => {
                output(file, "helm", self.helm(&real(folder))).map(|whole| by_template(&whole, folder, exclusions))
            }
            Package::Kustomization(_) => {
                output(file, "kustomize or kubectl", kustomize(&real(folder))).map(|it| vec![it])
            }
        };
        match sources {
            Ok(sources) => sources.into_iter().map(|source| Ok(source.rendered_from(name(folder)))).collect(),
            Err(problem) => vec![Err(problem)],
        }
    }

    fn helm(&self, chart: &Path) -> io::Result<Output> {
        let namespace = self.namespace.as_ref().map(|namespace| format!("--namespace={namespace}"));
        let kubernetes = self.kubernetes.map(|version| format!("--kube-version={version}"));
        Command::new("helm").arg("template").arg(chart).args(namespace).args(kubernetes).output()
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
            format!("cannot be rendered: {}", one_line(&complaint(&output), MAX_COMPLAINT)),
            "mend it, or leave it out with --exclude",
        ),
        Err(error) => (format!("cannot start {program}: {error}"), "install it, or leave out --render"),
    };
    Err(Problem { hint: Some(hint), ..Problem::new(ProblemKind::Unreadable, &name(file), message) })
}

/// Both programs print their warnings first.
fn complaint(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let is_error = |line: &str| line.starts_with("Error: ") || line.starts_with("error: ");
    let warnings = text.lines().position(is_error).unwrap_or(0);
    let words = text.lines().skip(warnings).flat_map(str::split_whitespace);
    let words: Vec<_> = words.skip_while(|word| word.eq_ignore_ascii_case("error:")).collect();
    if words.is_empty() { output.status.to_string() } else { words.join(" ") }
}

/// One source for each document, named after its template. That of a packed subchart has no file to go by.
fn by_template(whole: &Source, chart: &Path, exclusions: &Exclusions) -> Vec<Source> {
    let text = format!("\n{}", whole.text);
    let header = format!("\n{HELM_HEADER}");
    let source = |piece: &str| {
        let (template, document) = piece.split_once('\n').unwrap_or((piece, ""));
        let file = template.split_once('/').map(|(_, path)| chart.join(path)).filter(|file| file.is_file());
        if file.as_ref().is_some_and(|file| exclusions.matches_below(&real(chart), &real(file))) {
            return None;
        }
        Some(Source::new(&file.map_or_else(|| whole.name.clone(), |file| name(&file)), format!("{document}\n")))
    };
    text.split(&header).filter_map(source).collect()
}
