//! Finds the workloads among a file's documents.

use std::cell::OnceCell;
use std::rc::Rc;

use super::fix::Uses;
use super::{Location, Problem, ProblemKind, Source, Wrapper, WrapperKind, secrets};
use crate::model::Kind;
use crate::model::wording::closest;
use crate::yaml::{self, Data, Document, Node, Overridden, Span};

pub enum Item<'s> {
    Workload(Manifest<'s>),
    /// An object of another kind, or a document that is no Kubernetes object.
    Other(Node),
    Problem(Problem),
}

/// One object of a known kind, as it is written.
pub struct Manifest<'s> {
    pub kind: Kind,
    pub source: &'s Source,
    /// The fields of its findings and fixes start at the manifest, not at the wrapper.
    pub wrapper: Option<Wrapper>,
    pub(super) node: Node,
    /// The items of a `RayJobList` and the like may leave out their type, and take the list's `apiVersion`.
    pub(super) implied_version: Option<Rc<str>>,
    document: Rc<Shared>,
}

/// What the items of one list have in common.
struct Shared {
    document: Document,
    secrets: OnceCell<Vec<Span>>,
    uses: OnceCell<Uses>,
}

impl Manifest<'_> {
    /// Of the object that is applied, which is the wrapper if there is one.
    fn metadata(&self, key: &str) -> Option<&str> {
        let node = self.wrapper.as_ref().map_or(&self.node, |wrapper| &wrapper.node);
        node.get("metadata")?.get(key)?.as_str().filter(|text| !text.is_empty())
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
        self.document.secrets.get_or_init(|| secrets::in_document(&self.document.document))
    }

    pub(super) fn uses(&self) -> &Uses {
        self.document.uses.get_or_init(|| Uses::in_document(&self.document.document.root))
    }

    /// The keys of this object that a later one replaced.
    pub(super) fn overridden(&self) -> &[Overridden] {
        let all = &self.document.document.overridden;
        let before = |offset: usize| all.partition_point(|key| key.winner.start < offset);
        &all[before(self.node.span.start)..before(self.node.span.end)]
    }
}

/// Everything in `source`, in order, one document at a time.
pub fn items(source: &Source) -> impl Iterator<Item = Item<'_>> {
    yaml::documents(&source.text).flat_map(move |document| match document {
        Ok(mut document) => {
            document.overridden.sort_by_key(|key| key.winner.start);
            let shared = Rc::new(Shared { document, secrets: OnceCell::new(), uses: OnceCell::new() });
            let mut found = Vec::new();
            collect(source, &shared, &shared.document.root, None, &mut found);
            found
        }
        Err(error) => vec![Item::Problem(malformed(source, error.offset, &error.cause, error.cause.hint()))],
    })
}

fn collect<'s>(source: &'s Source, document: &Rc<Shared>, node: &Node, list: Option<&Node>, found: &mut Vec<Item<'s>>) {
    let untyped = node.get("kind").is_none() && node.get("apiVersion").is_none();
    let list = list.filter(|_| untyped);
    let (version, kind) = match list.map(type_of) {
        Some((version, kind)) => (version, kind.trim_end_matches("List")),
        None => type_of(node),
    };
    let problem = |message, hint| Item::Problem(malformed(source, node.span.start, message, Some(hint)));

    if let Some(Data::List(items)) = node.get("items").map(|items| &items.data).filter(|_| kind.ends_with("List")) {
        items.iter().for_each(|item| collect(source, document, item, Some(node), found));
    } else if let Some(kind) = recognise(version, kind) {
        let (implied_version, document) = (list.map(|_| version.into()), Rc::clone(document));
        found.push(Item::Workload(Manifest {
            kind,
            source,
            wrapper: None,
            node: node.clone(),
            implied_version,
            document,
        }));
    } else if let Some(kind) = WrapperKind::find(group(version), kind) {
        collect_embedded(source, document, node, kind, found);
    } else if !kind.starts_with("Ray") && Kind::ALL.iter().any(|kind| kind.group() == group(version)) {
        // A later KubeRay may add kinds, and those will start like all the others.
        found.push(problem(
            "the object has no kind that its API group serves",
            "write one such as `kind: RayCluster` or `kind: JobSet`",
        ));
    } else if node.items().iter().map(type_of).any(|(version, kind)| recognise(version, kind).is_some()) {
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
    node: &Node,
    kind: WrapperKind,
    found: &mut Vec<Item<'s>>,
) {
    let before = found.len();
    for (path, embedded) in kind.contents(node) {
        let (version, name) = type_of(embedded);
        let Some(embedded_kind) = kind.is_runtime().then_some(Kind::JobSet).or_else(|| recognise(version, name)) else {
            continue;
        };
        let wrapper = Some(Wrapper { kind, path, is_repeated: found.len() > before, node: node.clone() });
        let (node, document) = (embedded.clone(), Rc::clone(document));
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

fn type_of(node: &Node) -> (&str, &str) {
    let text = |key| node.get(key).and_then(Node::as_str).unwrap_or_default();
    (text("apiVersion"), text("kind"))
}

fn group(api_version: &str) -> &str {
    api_version.split('/').next().unwrap_or_default()
}

/// The kind that the writer meant. A typo must not get an object skipped; another project's `JobSet` must be.
fn recognise(api_version: &str, name: &str) -> Option<Kind> {
    let group = group(api_version);
    let named = |name: &str| Kind::ALL.into_iter().find(|kind| kind.name() == name);
    match named(name) {
        Some(kind) => {
            let is_foreign = group.contains('.')
                && !group.ends_with("k8s.io")
                && !Kind::ALL.iter().any(|kind| kind.group() == group)
                && closest(group, [kind.group()]).is_none();
            (!is_foreign).then_some(kind)
        }
        None => {
            let in_group = Kind::ALL.into_iter().filter(|kind| kind.group() == group).map(Kind::name);
            closest(name, in_group).filter(|_| !name.ends_with("List")).and_then(named)
        }
    }
}

fn malformed(source: &Source, offset: usize, message: impl ToString, hint: Option<&'static str>) -> Problem {
    let secrets = secrets::on_unparsed_line(&source.text, offset);
    let location = Some(Box::new(Location::new(source, Span { start: offset, end: offset }, secrets.as_slice())));
    // A line of rendered text is no line of the file.
    Problem {
        hint,
        location: location.filter(|_| source.rendered_from.is_none()),
        ..Problem::new(ProblemKind::Malformed, &source.name, message)
    }
}
