//! Verdicts as text for people, and as JSON, SARIF or workflow commands for machines.

mod concise;
mod fixes;
pub mod footprint;
mod github;
mod inert;
mod json;
pub mod reference;
mod sarif;
mod text;
pub mod why;
mod yaml;

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

pub use fixes::write_diff;
pub use inert::inert;
pub use yaml::write_yaml;

use crate::engine::Verdict;
pub use crate::manifest::Located;
use crate::manifest::{Input, Location, Manifest, Problem, Reason, Source, Wrapper};
use crate::model::Kind;
use crate::rules::Severity;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people, with the source line where there is one
    #[default]
    Text,
    /// One line a finding, for editors
    Concise,
    /// One JSON document
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

/// All that one run of `check` or `audit` found.
#[derive(Debug, Default)]
pub struct Results {
    pub objects: Vec<Object>,
    pub problems: Vec<Problem>,
    /// Documents that are of no kind that anteroom knows.
    pub skipped: usize,
    /// Files that were not parsed, and values that are not known.
    pub passed_over: BTreeMap<Reason, usize>,
    /// More for the JSON output, under the key `summary`.
    pub summary: Option<serde_json::Value>,
}

#[derive(Debug)]
pub struct Object {
    pub file: Option<String>,
    /// The folder of the chart or kustomization that produced it. Its findings' lines are then not the file's.
    pub rendered_from: Option<String>,
    pub kind: &'static str,
    pub namespace: Option<String>,
    pub name: String,
    pub findings: Vec<Located>,
}

impl Object {
    /// An object that came from no file.
    pub fn new(kind: Kind, namespace: Option<&str>, name: &str, verdict: Verdict) -> Self {
        let findings =
            verdict.findings.into_iter().map(|finding| Located { finding, location: None, rewrite: None }).collect();
        let (namespace, name) = (namespace.map(str::to_owned), name.to_owned());
        Self { file: None, rendered_from: None, kind: kind.name(), namespace, name, findings }
    }

    /// Builds the result for a manifest. `namespace` is used if the manifest names none.
    pub fn of(manifest: &Manifest<'_>, namespace: Option<&str>, mut findings: Vec<Located>) -> Self {
        if let Some(wrapper) = &manifest.wrapper {
            for Located { finding, .. } in &mut findings {
                if let Some(field) = Wrapper::field_of(finding) {
                    finding.field = field.clone();
                    finding.related = None;
                } else {
                    finding.field.0.splice(..0, wrapper.path.0.iter().cloned());
                }
            }
        }
        Self {
            file: Some(manifest.source.name.clone()),
            rendered_from: manifest.source.rendered_from.clone(),
            kind: manifest.wrapper.as_ref().map_or(manifest.kind.name(), |wrapper| wrapper.kind.name()),
            namespace: if manifest.kind.is_namespaced() {
                manifest.namespace().or(namespace).map(str::to_owned)
            } else {
                None
            },
            name: manifest.name().to_owned(),
            findings,
        }
    }

    pub fn allowed(&self) -> bool {
        self.findings.iter().all(|found| found.finding.severity != Severity::Deny)
    }

    /// Where one of its findings is in its file.
    fn place<'f>(&self, found: &'f Located) -> Option<&'f Location> {
        found.location.as_ref().filter(|_| self.rendered_from.is_none())
    }

    /// Returns the object's kind and name, as in `RayCluster ml/train`.
    pub fn title(&self) -> String {
        match &self.namespace {
            Some(namespace) => format!("{} {namespace}/{}", self.kind, self.name),
            None => format!("{} {}", self.kind, self.name).trim_end().to_owned(),
        }
    }
}

impl Results {
    /// Adds an object to the results. The workloads of one wrapper are merged into a single object.
    pub fn add(&mut self, manifest: &Manifest<'_>, object: Object) {
        match self.objects.last_mut().filter(|_| manifest.wrapper.as_ref().is_some_and(|wrapper| wrapper.is_repeated)) {
            Some(wrapper) => {
                // Each component repeats what is wrong with the wrapper's own fields.
                let identity = |found: &Located| {
                    (found.finding.rule.id, found.finding.field.clone(), found.finding.message.clone())
                };
                let known: HashSet<_> = wrapper.findings.iter().map(identity).collect();
                wrapper.findings.extend(object.findings.into_iter().filter(|found| !known.contains(&identity(found))));
            }
            None => self.objects.push(object),
        }
    }

    pub fn pass_over(&mut self, reason: Reason, count: usize) {
        if count > 0 {
            *self.passed_over.entry(reason).or_default() += count;
        }
    }

    /// Returns the source if `input` holds manifests to check. Any other input is recorded as skipped or as a problem.
    pub fn count_unless_manifests(&mut self, input: Input) -> Option<Source> {
        match input {
            Input::Manifests(source) => return Some(source),
            Input::OtherKinds(_) => self.pass_over(Reason::Unrelated, 1),
            Input::PassedOver(reason) => self.pass_over(reason, 1),
            Input::Failed(problem) => self.problems.push(problem),
        }
        None
    }

    /// Writes the results in `format`. Text has colours, which an `anstream` stream removes where they are not wanted.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Text => text::write(self, out),
            Format::Concise => concise::write(self, out),
            Format::Json => inert::write_json(&json::Document::of(self), out),
            Format::Sarif => inert::write_json(&sarif::Log::of(self), out),
            Format::Github => github::write(self, out),
        }
    }

    /// One line for people that counts objects and findings, and one for those that can be fixed.
    pub fn write_totals(&self, out: &mut dyn Write) -> io::Result<()> {
        text::write_totals(self, out)?;
        fixes::write_offer(self.findings().map(|(_, found)| found), out)
    }

    /// One line for people that counts the files that were not judged, if there are any.
    pub fn write_passed_over(&self, out: &mut dyn Write) -> io::Result<()> {
        text::write_passed_over(self, out)
    }

    pub fn fails(&self, deny_warnings: bool) -> bool {
        !self.problems.is_empty() || self.count(Severity::Deny) > 0 || (deny_warnings && self.count(Severity::Warn) > 0)
    }

    fn findings(&self) -> impl Iterator<Item = (&Object, &Located)> {
        self.objects.iter().flat_map(|object| object.findings.iter().map(move |found| (object, found)))
    }

    fn count(&self, severity: Severity) -> usize {
        self.findings().filter(|(_, found)| found.finding.severity == severity).count()
    }
}

/// The word that compilers, SARIF and GitHub all use.
fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Deny => "error",
        Severity::Warn => "warning",
    }
}

/// All of a finding but its rule id, for formats that have one place for text.
fn sentence(object: &Object, Located { finding, .. }: &Located) -> String {
    let origin = object.rendered_from.as_ref().map(|folder| format!(" (rendered from {folder})")).unwrap_or_default();
    format!("{}{origin}: {}: {}; {}", object.title(), finding.field, finding.statement(), finding.hint)
}

fn problem_sentence(problem: &Problem) -> String {
    problem.hint.map_or_else(|| problem.message.clone(), |hint| format!("{}; {hint}", problem.message))
}
