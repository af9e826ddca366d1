//! What every step of the chain works with: the snapshot, the user's manifest, and what the rules find in it.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::answer::Blamed;
use super::objects::StoredWorkload;
use super::outcome::Outcome;
use super::{LogId, MAX_LOGS, Snapshot};
use crate::engine::{Engine, Request};
use crate::model::kinds::Container;
use crate::model::{Document, Field, FieldPath, Opaque};
use crate::rules::{Finding, RelatedField, Severity};
use crate::workload::size::Phase;
use crate::workload::{Origin, PodGroup, Role, SizedPod, Workload};

/// What an inquiry has missed so far.
#[derive(Default)]
pub struct Notes {
    pub wanted_logs: RefCell<Vec<LogId>>,
    pub unread: RefCell<BTreeSet<String>>,
    /// The file names of the logs that were asked for, whether or not the snapshot has them.
    consulted_logs: RefCell<BTreeSet<String>>,
}

pub struct Inquiry<'a> {
    pub snapshot: &'a Snapshot,
    pub engine: &'a Engine,
    /// The object that the user wrote. Causes name its fields, whichever child shows the trouble.
    pub subject: &'a StoredWorkload,
    pub manifest: &'a Workload<'a>,
    document: &'a Document<'a>,
    notes: &'a Notes,
    findings: OnceCell<Vec<Finding>>,
}

impl<'a> Inquiry<'a> {
    pub fn open(
        snapshot: &Snapshot,
        engine: &Engine,
        subject: &StoredWorkload,
        notes: &Notes,
        examine: impl for<'i> FnOnce(&'i Inquiry<'i>) -> Outcome,
    ) -> Outcome {
        let document = &parse(subject);
        let manifest = &lower(engine, subject, document);
        examine(&Inquiry { snapshot, engine, subject, manifest, document, notes, findings: OnceCell::new() })
    }

    /// Examines `other`, an object whose spec is not part of the subject's manifest. Each cause is attributed to
    /// `field`, and the field of `other` is mentioned in the hint instead.
    pub fn about_other(
        &self,
        other: &StoredWorkload,
        field: Option<Blamed>,
        examine: impl for<'i> FnOnce(&'i Inquiry<'i>) -> Outcome,
    ) -> Outcome {
        let mut outcome = Inquiry::open(self.snapshot, self.engine, other, self.notes, examine);
        for cause in &mut outcome.causes {
            if let Some(own_field) = cause.field.take() {
                cause.hint = format!("{} (in {}, at {own_field})", cause.hint, other.meta);
                cause.field = field.as_ref().map(|blamed| blamed.field.to_string());
            }
        }
        outcome
    }

    /// Calls `read` with the description of a child's own spec.
    pub fn with_manifest_of<T>(&self, child: &StoredWorkload, read: impl FnOnce(&Workload<'_>) -> T) -> T {
        read(&lower(self.engine, child, &parse(child)))
    }

    pub fn namespace(&self) -> &'a str {
        &self.subject.meta.namespace
    }

    pub fn age(&self, time: Timestamp) -> SignedDuration {
        self.snapshot.age(time)
    }

    /// Where the user changes `field`.
    pub fn path<'f>(&self, field: impl Field<'f>) -> Option<Blamed> {
        let traced = field.node().trace();
        let related = traced.related.map(|(object, field)| RelatedField {
            kind: object.kind.name(),
            name: object.name.to_owned(),
            field: FieldPath::of(field, object.kind.schema()),
        });
        Some(Blamed { field: FieldPath::of(traced.field, self.subject.kind.schema()), related })
    }

    /// The place of one key of the subject's own `spec`.
    pub fn spec_path(&self, key: &'static str) -> Option<Blamed> {
        self.path(Opaque::view(self.document.root().child("spec").child(key)))
    }

    /// Whether a default of anteroom's configuration wrote `field`, and not the user.
    pub fn is_defaulted(&self, field: impl Field<'a>) -> bool {
        self.manifest.defaulted_fields().contains(&field.node())
    }

    pub fn group(&self, role: Role, name: &str) -> Option<&'a PodGroup<'a>> {
        let is_only_one = matches!(role, Role::Head | Role::Submitter);
        self.manifest.groups.iter().find(|group| group.role == role && (is_only_one || group.name == name))
    }

    pub fn sized(&self, group: &'a PodGroup<'a>) -> SizedPod<'a> {
        SizedPod::new(self.manifest, group, &self.engine.facts, &self.engine.target)
    }

    /// What the user wrote for a container. `None` if the operator or a webhook added it with no options.
    pub fn written(&self, group: &PodGroup<'a>, container: &str) -> Option<Container<'a>> {
        group.containers.iter().find(|it| it.name == container)?.written
    }

    /// The container in the manifest that supplies the image, environment and mounts of `container`. KubeRay copies
    /// these from the Ray container to the containers that it adds, and uses the head's image for its default
    /// submitter.
    pub fn source_of(&self, group: &PodGroup<'a>, container: &str) -> Option<Container<'a>> {
        let own = self.written(group, container).filter(|written| written.image().is_set());
        if own.is_some() || !group.added_containers().any(|added| added.name == container) {
            return own;
        }
        main_container(group).or_else(|| main_container(self.group(Role::Head, "")?))
    }

    /// The field that makes `group` ask for so much of `resource`: its number of Pods, or the size of its only Pod.
    pub fn size_path(&self, group: &'a PodGroup<'a>, resource: &str) -> Option<Blamed> {
        match group.count_field {
            Some(count) if group.count.asked > 1 => self.path(count),
            _ => self.resource_path(group, resource),
        }
    }

    /// The request or the limit of the container that asks for most of `resource`.
    pub fn resource_path(&self, group: &'a PodGroup<'a>, resource: &str) -> Option<Blamed> {
        let resources = self.sized(group).main_user_of(resource).node();
        // For an extended resource, prefer the limit, because Kubernetes requires one.
        let order = if resource.contains('/') { ["limits", "requests"] } else { ["requests", "limits"] };
        let amount = order.into_iter().find_map(|side| resources.find(side)?.find(resource));
        self.path(Opaque::view(amount.unwrap_or(resources)))
    }

    /// What the admission rules find in the manifest, given the cluster as it is now.
    pub fn findings(&self) -> &[Finding] {
        self.findings.get_or_init(|| {
            let request = Request::new(self.subject.kind, self.document, self.snapshot.now);
            self.engine.validate(&request).findings
        })
    }

    /// The first finding of one of `rules`, which are ids or the starts of ids.
    pub fn finding(&self, rules: &[&str]) -> Option<&Finding> {
        self.findings().iter().find(|finding| is_of(finding, rules))
    }

    /// Like [`finding`](Self::finding), but skips findings in groups other than `group`.
    pub fn finding_in(&self, group: &PodGroup<'a>, rules: &[&str]) -> Option<&Finding> {
        self.findings_in(group).find(|finding| is_of(finding, rules))
    }

    /// Like [`finding_in`](Self::finding_in), for the rules that deny by default.
    pub fn denial_in(&self, group: &PodGroup<'a>, rules: &[&str]) -> Option<&Finding> {
        self.findings_in(group).find(|finding| is_of(finding, rules) && finding.rule.severity == Severity::Deny)
    }

    fn findings_in(&self, group: &PodGroup<'a>) -> impl Iterator<Item = &Finding> {
        // The submitter, and a group that Trainer builds, have no entry of their own in the manifest.
        let has_own_entry =
            |other: &&PodGroup<'a>| other.entry.node().trace().is_editable && other.role != Role::Submitter;
        let others = self.manifest.groups.iter().filter(|other| other.id() != group.id()).filter(has_own_entry);
        let others: Vec<_> = others.filter_map(|other| Some(self.path(other.entry)?.field)).collect();
        self.findings().iter().filter(move |finding| !others.iter().any(|other| finding.field.0.starts_with(&other.0)))
    }

    /// Whether objects of `kind` could be read. If not, the answer will say so.
    pub fn could_read(&self, kind: &str) -> bool {
        let reason = self.snapshot.unread.get(kind);
        if let Some(reason) = reason {
            self.note_unread(format!("{kind}s: {reason}"));
        }
        reason.is_none()
    }

    pub fn note_unread(&self, what: String) {
        self.notes.unread.borrow_mut().insert(what);
    }

    /// The end of a log. If the snapshot lacks it, it is noted as wanted, up to [`MAX_LOGS`] logs in all.
    pub fn log(&self, id: LogId) -> Option<&'a str> {
        let name = id.file_name();
        let mut consulted = self.notes.consulted_logs.borrow_mut();
        let is_new = consulted.len() < MAX_LOGS && consulted.insert(name.clone());
        if let Some(log) = self.snapshot.logs.get(&name) {
            return Some(log);
        }
        if !consulted.contains(&name) {
            self.note_unread(format!("further logs: at most {MAX_LOGS} are read for a workload"));
        } else if let Some(reason) = self.snapshot.unread.get(&name) {
            self.note_unread(format!("logs: {reason}"));
        } else if is_new {
            self.notes.wanted_logs.borrow_mut().push(id);
        }
        None
    }
}

/// Parses a stored workload. One that is nested too deeply becomes an empty document, so only its status is used.
fn parse(workload: &StoredWorkload) -> Document<'_> {
    Document::parse(&workload.json).unwrap_or_else(|_| Document::from_value(&serde_json::Value::Null))
}

fn lower<'d>(engine: &'d Engine, workload: &StoredWorkload, document: &'d Document<'d>) -> Workload<'d> {
    let origin = Origin { kind: workload.kind, namespace: None, object: document.root(), old: None };
    Workload::in_cluster(origin, &engine.target, &engine.facts)
}

fn is_of(finding: &Finding, rules: &[&str]) -> bool {
    rules.iter().any(|rule| finding.rule.id.starts_with(rule))
}

/// The first regular container of the template. For Ray, that is the one that runs Ray.
pub fn main_container<'a>(group: &PodGroup<'a>) -> Option<Container<'a>> {
    group.containers.iter().find(|container| container.phase == Phase::Main && !container.is_added)?.written
}
