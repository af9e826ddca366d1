//! What was read of a cluster at one moment.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::Secrets;
use super::objects::{
    Claim, ContainerStatus, Deployment, Event, Job, Metadata, Node, Object, Pod, QueueEntry, StoredWorkload,
};
use crate::model::Kind;

/// The most logs that are read for one workload.
pub const MAX_LOGS: usize = 10;
/// How many owner references are followed, so that a cycle ends. The longest real chain has four objects: Pod,
/// RayCluster, RayJob and RayCronJob.
const MAX_OWNERS: usize = 8;

/// Names an object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    namespace: String,
    kind: String,
    name: String,
}

impl Key {
    fn new(namespace: &str, kind: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), kind: kind.to_owned(), name: name.to_owned() }
    }

    fn of(object: &Metadata) -> Self {
        Self::new(&object.namespace, &object.kind, &object.name)
    }

    /// The key of the owner of `object`. Objects without an owner share one key per namespace.
    fn owner_of(object: &Metadata) -> Self {
        match object.owner() {
            Some(owner) => Self::new(&object.namespace, &owner.kind, &owner.name),
            None => Self::new(&object.namespace, "", ""),
        }
    }
}

/// Lists of things, by the object that they belong to.
#[derive(Debug)]
struct Index<T>(BTreeMap<Key, Vec<T>>);

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Index<T> {
    fn push(&mut self, key: Key, item: T) {
        self.0.entry(key).or_default().push(item);
    }

    fn of(&self, object: &Metadata) -> &[T] {
        self.0.get(&Key::of(object)).map_or(&[], Vec::as_slice)
    }

    /// The lists of the objects whose names start with the name in `start`.
    fn starting_with(&self, start: Key) -> impl Iterator<Item = (&str, &[T])> {
        let entries = self.0.range(start.clone()..).take_while(move |(key, _)| {
            key.namespace == start.namespace && key.kind == start.kind && key.name.starts_with(&start.name)
        });
        entries.map(|(key, items)| (key.name.as_str(), items.as_slice()))
    }

    fn all(&self) -> impl Iterator<Item = &T> {
        self.0.values().flatten()
    }
}

impl<Spec, Status> Index<Object<Spec, Status>> {
    fn add(&mut self, object: Object<Spec, Status>) {
        self.push(Key::owner_of(&object.meta), object);
    }

    fn owned_by(&self, owner: &Metadata) -> Vec<&Object<Spec, Status>> {
        self.of(owner).iter().filter(|child| is_child_of(&child.meta, owner)).collect()
    }
}

fn is_child_of(child: &Metadata, owner: &Metadata) -> bool {
    child.owner().is_some_and(|reference| reference.has_uid_of(owner))
}

/// The log of one run of a container.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogId {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    /// Whether this is the log of the previous run, as with `kubectl logs --previous`.
    pub previous: bool,
}

impl LogId {
    pub fn current(pod: &Pod, container: &str) -> Self {
        let Metadata { namespace, name, .. } = &pod.meta;
        Self { namespace: namespace.clone(), pod: name.clone(), container: container.to_owned(), previous: false }
    }

    /// The log of the container's last run that has ended.
    pub fn of_last_exit(pod: &Pod, status: &ContainerStatus) -> Self {
        Self { previous: status.state.running.is_some(), ..Self::current(pod, &status.name) }
    }

    pub fn file_name(&self) -> String {
        format!("{}.{}{}.log", self.pod, self.container, if self.previous { ".previous" } else { "" })
    }
}

#[derive(Debug, Default)]
pub struct Snapshot {
    /// The moment to judge at.
    pub now: Timestamp,
    /// The ends of logs, by [file name](LogId::file_name).
    pub logs: BTreeMap<String, String>,
    /// Why a kind or a log could not be read, by the kind's name or the log's file name.
    pub unread: BTreeMap<String, String>,
    pub secrets: Secrets,
    workloads: BTreeMap<Key, StoredWorkload>,
    /// The keys of the workloads that are owned by another workload, indexed by owner.
    child_workloads: Index<Key>,
    jobs: Index<Job>,
    pods: Index<Pod>,
    queue_entries: Index<QueueEntry>,
    events: Index<Event>,
    claims: BTreeMap<Key, Claim>,
    nodes: BTreeMap<String, Node>,
    deployments: Vec<Deployment>,
}

impl Snapshot {
    /// Keeps what matters of `object`, which must hold no nulls. Objects of other kinds are passed over.
    pub fn add(&mut self, object: &Value) -> serde_json::Result<()> {
        let group = object["apiVersion"].as_str().and_then(|it| it.split_once('/')).map_or("", |(group, _)| group);
        let kind = object["kind"].as_str().unwrap_or_default();
        self.secrets.learn_from(&object["spec"]);
        if let Some(kind) = Kind::find(group, kind) {
            return self.add_workload(kind, object);
        }
        match (group, kind) {
            ("", "Pod") => self.pods.add(typed(kind, object)?),
            ("batch", "Job") => self.jobs.add(typed(kind, object)?),
            ("kueue.x-k8s.io", "Workload") => self.queue_entries.add(typed(kind, object)?),
            ("apps", "Deployment") => self.deployments.push(typed(kind, object)?),
            ("" | "events.k8s.io", "Event") => {
                let event = Event::deserialize(object)?;
                let about = &event.involved_object;
                self.events.push(Key::new(&event.meta.namespace, &about.kind, &about.name), event);
            }
            ("", "PersistentVolumeClaim") => {
                let claim: Claim = typed(kind, object)?;
                self.claims.insert(Key::of(&claim.meta), claim);
            }
            ("", "Node") => {
                let node: Node = typed(kind, object)?;
                self.nodes.insert(node.meta.name.clone(), node);
            }
            _ => {}
        }
        Ok(())
    }

    fn add_workload(&mut self, kind: Kind, object: &Value) -> serde_json::Result<()> {
        let meta = Metadata { kind: kind.name().to_owned(), ..Metadata::deserialize(&object["metadata"])? };
        let has_status = object["status"].as_object().is_some_and(|status| !status.is_empty());
        let status = if has_status { Some(Deserialize::deserialize(&object["status"])?) } else { None };
        self.child_workloads.push(Key::owner_of(&meta), Key::of(&meta));
        let is_suspended = object["spec"]["suspend"] == true;
        let workload = StoredWorkload { kind, meta, is_suspended, status, json: object.to_string() };
        self.workloads.insert(Key::of(&workload.meta), workload);
        Ok(())
    }

    /// The latest moment that an Event or the creation of a workload or a Pod shows.
    pub fn latest_time(&self) -> Timestamp {
        let created = self.workloads.values().map(|it| &it.meta).chain(self.pods.all().map(|pod| &pod.meta));
        let times = created.map(|meta| meta.creation_timestamp).chain(self.events.all().map(Event::last_time));
        times.max().unwrap_or_default()
    }

    pub fn age(&self, time: Timestamp) -> SignedDuration {
        self.now.duration_since(time)
    }

    /// The workloads that no other workload made, by namespace, kind and name.
    pub fn top_workloads(&self) -> impl Iterator<Item = &StoredWorkload> {
        self.workloads.values().filter(|workload| !self.owner_of(&workload.meta).is_some_and(|it| self.is_workload(it)))
    }

    /// The workloads, and the objects that they may own.
    pub fn objects(&self) -> impl Iterator<Item = &Metadata> {
        (self.workloads.values().map(|it| &it.meta))
            .chain(self.jobs.all().map(|it| &it.meta))
            .chain(self.pods.all().map(|it| &it.meta))
            .chain(self.queue_entries.all().map(|it| &it.meta))
    }

    /// The outermost workload that `object` is, or is a part of.
    pub fn workload_around(&self, object: &Metadata) -> Option<&StoredWorkload> {
        let owners = std::iter::successors(Some(object), |child| self.owner_of(child)).take(MAX_OWNERS);
        owners.filter_map(|owner| self.workloads.get(&Key::of(owner))).last()
    }

    fn is_workload(&self, object: &Metadata) -> bool {
        self.workloads.contains_key(&Key::of(object))
    }

    fn owner_of(&self, child: &Metadata) -> Option<&Metadata> {
        let key = Key::owner_of(child);
        if key.kind == "Job" {
            let mut jobs = self.jobs.all().map(|job| &job.meta);
            return jobs.find(|job| job.name == key.name && job.namespace == key.namespace);
        }
        Some(&self.workloads.get(&key)?.meta)
    }

    pub(super) fn workload(&self, namespace: &str, kind: Kind, name: &str) -> Option<&StoredWorkload> {
        self.workloads.get(&Key::new(namespace, kind.name(), name))
    }

    /// The workloads that `owner` owns, oldest first.
    pub(super) fn workloads_of(&self, owner: &Metadata) -> Vec<&StoredWorkload> {
        let children = self.child_workloads.of(owner).iter().filter_map(|key| self.workloads.get(key));
        let mut children: Vec<_> = children.filter(|child| is_child_of(&child.meta, owner)).collect();
        children.sort_by_key(|child| child.meta.creation_timestamp);
        children
    }

    pub(super) fn jobs_of(&self, owner: &Metadata) -> Vec<&Job> {
        self.jobs.owned_by(owner)
    }

    pub(super) fn pods_of(&self, owner: &Metadata) -> Vec<&Pod> {
        self.pods.owned_by(owner)
    }

    /// The Pods of the Jobs whose names start with `prefix`, whether or not those Jobs still exist.
    pub(super) fn pods_of_jobs_named(&self, namespace: &str, prefix: &str) -> impl Iterator<Item = &Pod> {
        self.pods.starting_with(Key::new(namespace, "Job", prefix)).flat_map(|(_, pods)| pods)
    }

    /// All the Pods that descend from `workload`, but for those of the children that are named in `except`.
    pub(super) fn pods_below(&self, workload: &Metadata, except: &[String]) -> Vec<&Pod> {
        let mut pods = Vec::new();
        let mut owners = vec![workload];
        for _ in 0..MAX_OWNERS {
            let mut children = Vec::new();
            for owner in owners {
                pods.extend(self.pods_of(owner));
                children.extend(self.jobs_of(owner).into_iter().map(|job| &job.meta));
                children.extend(self.workloads_of(owner).into_iter().map(|child| &child.meta));
            }
            children.retain(|child| !except.contains(&child.name));
            owners = children;
        }
        pods
    }

    /// The newest Kueue Workload of `owner`. Kueue creates another when a workload's size changes.
    pub(super) fn queue_entry_of(&self, owner: &Metadata) -> Option<&QueueEntry> {
        self.queue_entries.owned_by(owner).into_iter().max_by_key(|entry| entry.meta.creation_timestamp)
    }

    pub(super) fn queue_entries(&self) -> impl Iterator<Item = &QueueEntry> {
        self.queue_entries.all()
    }

    /// The Events of `object`, the latest first.
    pub(super) fn events_of(&self, object: &Metadata) -> Vec<&Event> {
        latest_first(self.events.of(object).iter().filter(|event| event.involved_object.has_uid_of(object)))
    }

    /// Returns the name and the Events, latest first, of each object of `kind` whose name starts with `prefix`.
    /// An object that has been deleted is included as long as Events about the object remain.
    pub(super) fn events_by_name(
        &self,
        namespace: &str,
        kind: &str,
        prefix: &str,
    ) -> impl Iterator<Item = (&str, Vec<&Event>)> {
        let lists = self.events.starting_with(Key::new(namespace, kind, prefix));
        lists.map(|(name, events)| (name, latest_first(events.iter())))
    }

    pub(super) fn claim(&self, namespace: &str, name: &str) -> Option<&Claim> {
        self.claims.get(&Key::new(namespace, "PersistentVolumeClaim", name))
    }

    pub(super) fn nodes(&self) -> &BTreeMap<String, Node> {
        &self.nodes
    }

    pub(super) fn deployments(&self) -> &[Deployment] {
        &self.deployments
    }
}

fn typed<Spec, Status>(kind: &str, object: &Value) -> serde_json::Result<Object<Spec, Status>>
where
    Object<Spec, Status>: serde::de::DeserializeOwned,
{
    let mut typed = Object::deserialize(object)?;
    kind.clone_into(&mut typed.meta.kind);
    Ok(typed)
}

fn latest_first<'e>(events: impl Iterator<Item = &'e Event>) -> Vec<&'e Event> {
    let mut events: Vec<_> = events.collect();
    // An Event's name ends with the nanosecond of its creation, which orders those of one second.
    events.sort_by(|one, other| (other.last_time(), &other.meta.name).cmp(&(one.last_time(), &one.meta.name)));
    events
}
