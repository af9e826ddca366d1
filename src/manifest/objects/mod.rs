//! Finds the workloads among a file's documents.

mod recognition;

use std::cell::OnceCell;
use std::rc::Rc;

pub(super) use self::recognition::WrittenType;
use super::fix::UseCounts;
use super::repository::template;
use super::source::Provenance;
use super::{Location, Problem, ProblemKind, Source, Wrapper, WrapperKind, secrets};
use crate::model::Kind;
use crate::yaml::{self, Data, Overridden, Span, YamlDocument, YamlNode};

pub enum Item<'s> {
    Workload(Manifest<'s>),
    /// An object of another kind, or a document that is no Kubernetes object.
    Other(YamlNode),
    Problem(Problem),
}

/// One object of a known kind, as it is written.
pub struct Manifest<'s> {
    pub kind: Kind,
    pub source: &'s Source,
    /// The object that wraps this manifest, if any. Field paths in findings and fixes start at the manifest.
    pub wrapper: Option<Wrapper>,
    pub(super) node: YamlNode,
    /// The items of a `RayJobList` and the like may leave out their type, and take the list's `apiVersion`.
    pub(super) implied_version: Option<Rc<str>>,
    document: Rc<Shared>,
}

/// What the items of one list have in common.
struct Shared {
    document: YamlDocument,
    secrets: OnceCell<Vec<Span>>,
    use_counts: OnceCell<UseCounts>,
}

impl Manifest<'_> {
    /// A metadata field of the object that is applied, which is the wrapper if there is one.
    fn metadata(&self, key: &str) -> Option<&str> {
        let node = self.wrapper.as_ref().map_or(&self.node, |wrapper| &wrapper.node);
        let value = node.get("metadata")?.get(key)?;
        let parsed = value.as_str().filter(|text| !text.is_empty())?;
        Some(self.source.as_written(parsed, value.span))
    }

    /// The name, or else the prefix that it will be generated from.
    pub fn name(&self) -> &str {
        self.metadata("name").or_else(|| self.metadata("generateName")).unwrap_or_default()
    }

    pub fn namespace(&self) -> Option<&str> {
        self.metadata("namespace")
    }

    /// Its offset in the source.
    pub fn start(&self) -> usize {
        self.node.span.start
    }

    pub(super) fn secrets(&self) -> &[Span] {
        self.document.secrets.get_or_init(|| secrets::in_document(&self.document.document, &self.source.text))
    }

    pub(super) fn use_counts(&self) -> &UseCounts {
        self.document.use_counts.get_or_init(|| UseCounts::in_document(&self.document.document.root))
    }

    /// The keys of this object that a later one replaced.
    pub(super) fn overridden(&self) -> &[Overridden] {
        let all = &self.document.document.overridden;
        let before = |offset: usize| all.partition_point(|key| key.winner.start < offset);
        &all[before(self.node.span.start)..before(self.node.span.end)]
    }
}

/// Everything in `source`, in order, one document at a time. Of a file found in a folder, templates are left out.
pub fn items(source: &Source) -> impl Iterator<Item = Item<'_>> {
    let text = if source.provenance == Provenance::PassedOver { "" } else { source.yaml() };
    let documents = yaml::documents(text)
        .filter(|document| !(source.provenance == Provenance::Found && template::is_template(text, document)));
    documents.flat_map(move |document| match document {
        Ok(mut document) => {
            document.overridden.sort_by_key(|key| key.winner.start);
            let shared = Rc::new(Shared { document, secrets: OnceCell::new(), use_counts: OnceCell::new() });
            let mut found = Vec::new();
            collect(source, &shared, &shared.document.root, None, &mut found);
            found
        }
        Err(error) => vec![Item::Problem(malformed(source, error.offset, &error.cause, error.cause.hint()))],
    })
}

fn collect<'s>(
    source: &'s Source,
    document: &Rc<Shared>,
    node: &YamlNode,
    list: Option<&YamlNode>,
    found: &mut Vec<Item<'s>>,
) {
    let mut written = type_of(node);
    let mut implied_version = None;
    if let Some(list) = list
        && node.get("kind").is_none()
        && node.get("apiVersion").is_none()
    {
        written = type_of(list);
        written.kind = written.kind.trim_end_matches("List");
        implied_version = Some(written.api_version.into());
    }
    let problem = |message: &str, hint| Item::Problem(malformed(source, node.span.start, message, Some(hint)));

    if written.kind.ends_with("List")
        && let Some(Data::List(items)) = node.get("items").map(|items| &items.data)
    {
        for item in items.iter() {
            collect(source, document, item, Some(node), found);
        }
    } else if let Some(kind) = written.workload() {
        let document = Rc::clone(document);
        let manifest = Manifest { kind, source, wrapper: None, node: node.clone(), implied_version, document };
        found.push(Item::Workload(manifest));
    } else if let Some(kind) = written.wrapper() {
        if written.kind != kind.name() || written.group() != kind.group() {
            let message =
                format!("this is a misspelling of the kind {} in the API group {}", kind.name(), kind.group());
            found.push(problem(&message, "correct its kind and apiVersion, or kubectl finds no such resource"));
        }
        collect_embedded(source, document, node, kind, found);
    } else if written.is_unknown_to_our_group() {
        found.push(problem(
            "the object has no kind that its API group serves",
            "write one such as `kind: RayCluster` or `kind: JobSet`",
        ));
    } else if node.items().iter().any(|item| type_of(item).workload().is_some()) {
        found.push(problem(
            "kubectl cannot read a bare list of objects",
            "separate them with `---`, or use `kind: List`",
        ));
    } else {
        found.push(Item::Other(node.clone()));
    }
}

fn collect_embedded<'s>(
    source: &'s Source,
    document: &Rc<Shared>,
    node: &YamlNode,
    kind: WrapperKind,
    found: &mut Vec<Item<'s>>,
) {
    let before = found.len();
    for (path, embedded) in kind.contents(node) {
        let Some(embedded_kind) = type_of(embedded).workload() else { continue };
        let wrapper = Some(Wrapper { kind, path, is_repeated: found.len() > before, node: node.clone() });
        let node = embedded.clone();
        let document = Rc::clone(document);
        found.push(Item::Workload(Manifest {
            kind: embedded_kind,
            source,
            wrapper,
            node,
            implied_version: None,
            document,
        }));
    }
    if found.len() == before {
        found.push(Item::Other(node.clone()));
    }
}

fn type_of(node: &YamlNode) -> WrittenType<'_> {
    let text = |key| node.get(key).and_then(YamlNode::as_str).unwrap_or_default();
    WrittenType { api_version: text("apiVersion"), kind: text("kind") }
}

fn malformed(source: &Source, offset: usize, message: impl ToString, hint: Option<&'static str>) -> Problem {
    let mut problem = Problem { hint, ..Problem::new(ProblemKind::Malformed, &source.name, message) };
    // Give no location for rendered text, since its lines do not correspond to lines of the file.
    if source.rendered_from.is_none() {
        let secrets = secrets::on_unparsed_line(&source.text, offset);
        problem.location = Some(Box::new(Location::new(source, Span { start: offset, end: offset }, &secrets)));
    }
    problem
}
