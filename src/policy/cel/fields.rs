//! The fields of `workload`, `group` and `container`: their names, and how each is worked out.

use std::collections::HashMap;
use std::fmt::{self, Display};

use cel::Value;
use serde::Deserialize;

use crate::model::{Map, Quantity, Text};
use crate::policy::subject::{Measured, Subject, amount_of};
use crate::workload::devices::is_gpu;
use crate::workload::environment::Environment;
use crate::workload::size::{Amounts, Phase};
use crate::workload::{PodContainer, PodGroup, Role};

pub const ROLES: [&str; 4] = [Role::Head.name(), Role::Worker.name(), Role::Submitter.name(), Role::Job.name()];
/// No registry takes a longer reference, and one that is inherited would be copied for every group.
const MAX_IMAGE: usize = 1024;

/// What an expression is evaluated for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Each {
    #[default]
    Workload,
    Group,
    Container,
}

/// Where in a workload an expression stands.
#[derive(Clone, Copy)]
pub struct Place<'s, 'a> {
    pub subject: &'s Subject<'a>,
    pub measured: Option<&'s Measured<'a>>,
    pub container: Option<&'s PodContainer<'a>>,
}

pub struct Field {
    pub name: &'static str,
    pub holds: Holds,
}

pub enum Holds {
    /// A string, a number or a boolean.
    Scalar(fn(Place<'_, '_>) -> Option<Value>),
    /// A list or a map of those.
    Collection(fn(Place<'_, '_>) -> Option<Value>),
    Record(&'static [Field]),
    Records(for<'s, 'a> fn(Place<'s, 'a>) -> Vec<Place<'s, 'a>>, &'static [Field]),
}

const fn scalar(name: &'static str, read: fn(Place<'_, '_>) -> Option<Value>) -> Field {
    Field { name, holds: Holds::Scalar(read) }
}

const fn collection(name: &'static str, read: fn(Place<'_, '_>) -> Option<Value>) -> Field {
    Field { name, holds: Holds::Collection(read) }
}

pub static WORKLOAD: &[Field] = &[
    scalar("kind", |at| Some(at.subject.workload.kind.name().into())),
    scalar("name", |at| Some((*at.subject.workload.name).into())),
    scalar("namespace", |at| Some(at.subject.workload.namespace.unwrap_or_default().into())),
    collection("labels", |at| Some(texts(at.subject.workload.metadata.labels()))),
    collection("annotations", |at| Some(texts(at.subject.workload.metadata.annotations()))),
    scalar("minPods", |at| Some(at.pods(|group| group.count.fewest))),
    scalar("pods", |at| Some(at.pods(|group| group.count.asked))),
    scalar("maxPods", |at| Some(at.pods(|group| group.count.most))),
    scalar("cpus", |at| Some(fraction(at.total(is_cpu)))),
    scalar("memory", |at| Some(whole(at.total(is_memory)))),
    scalar("gpus", |at| Some(whole(at.total(is_gpu)))),
    Field { name: "groups", holds: Holds::Records(|at| at.groups().collect(), GROUP) },
];

pub static GROUP: &[Field] = &[
    scalar("name", |at| Some(at.group()?.name.into())),
    scalar("role", |at| Some(at.group()?.role.name().into())),
    collection("labels", |at| Some(texts(at.group()?.template.metadata().labels()))),
    collection("annotations", |at| Some(texts(at.group()?.template.metadata().annotations()))),
    collection("nodeSelector", |at| Some(texts(at.group()?.spec.node_selector()))),
    scalar("priorityClassName", |at| Some(at.group()?.spec.priority_class_name().as_str().into())),
    scalar("serviceAccountName", |at| Some(at.group()?.service_account().as_str().into())),
    collection("waitsFor", |at| Some(at.group()?.waits_for.iter().map(|on| on.group).collect::<Vec<_>>().into())),
    scalar("minPods", |at| Some(at.group()?.count.fewest.into())),
    scalar("pods", |at| Some(at.group()?.count.asked.into())),
    scalar("maxPods", |at| Some(at.group()?.count.most.into())),
    scalar("cpus", |at| Some(fraction(at.measured?.total(is_cpu)))),
    scalar("memory", |at| Some(whole(at.measured?.total(is_memory)))),
    scalar("gpus", |at| Some(whole(at.measured?.total(is_gpu)))),
    Field { name: "pod", holds: Holds::Record(POD) },
    Field { name: "containers", holds: Holds::Records(|at| at.containers().collect(), CONTAINER) },
];

static POD: &[Field] = &[
    scalar("cpus", |at| Some(fraction(amount_of(&at.measured?.requests, is_cpu)))),
    scalar("memory", |at| Some(whole(amount_of(&at.measured?.requests, is_memory)))),
    scalar("gpus", |at| Some(whole(amount_of(&at.measured?.requests, is_gpu)))),
    collection("requests", |at| Some(amounts(&at.measured?.requests))),
];

pub static CONTAINER: &[Field] = &[
    scalar("name", |at| Some(at.container?.name.into())),
    scalar("image", |at| Some(at.image()?.into())),
    scalar("isInit", |at| Some((at.container?.phase != Phase::Main).into())),
    scalar("isAdded", |at| Some(at.container?.is_added.into())),
    scalar("cpus", |at| Some(fraction(amount_of(&at.container?.size().unwrap_or_default().requests, is_cpu)))),
    scalar("memory", |at| Some(whole(amount_of(&at.container?.size().unwrap_or_default().requests, is_memory)))),
    scalar("gpus", |at| Some(whole(amount_of(&at.container?.size().unwrap_or_default().requests, is_gpu)))),
    collection("requests", |at| Some(amounts(&at.container?.size().unwrap_or_default().requests))),
    collection("limits", |at| Some(amounts(&at.container?.size().unwrap_or_default().limits))),
    collection("env", |at| {
        let variables = at.environment().map(|environment| environment.variables).unwrap_or_default();
        let entries = variables.iter().map(|variable| (variable.written.name().as_str(), variable.value.with_gaps()));
        Some(entries.collect::<HashMap<_, _>>().into())
    }),
    collection("command", |at| {
        let words = at.environment().map(|environment| environment.command_line).unwrap_or_default();
        Some(words.iter().map(|word| word.value.with_gaps()).collect::<Vec<_>>().into())
    }),
];

impl Each {
    pub const fn variable(self) -> &'static str {
        match self {
            Self::Workload => "workload",
            Self::Group => "group",
            Self::Container => "container",
        }
    }
}

impl Display for Each {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.variable())
    }
}

impl<'s, 'a> Place<'s, 'a> {
    pub fn group(self) -> Option<&'a PodGroup<'a>> {
        self.measured.map(Measured::group)
    }

    pub fn groups(self) -> impl Iterator<Item = Self> {
        self.subject.groups.iter().map(move |measured| Self { measured: Some(measured), container: None, ..self })
    }

    pub fn containers(self) -> impl Iterator<Item = Self> {
        let containers = self.group().into_iter().flat_map(|group| &group.containers);
        containers.map(move |container| Self { container: Some(container), ..self })
    }

    pub fn pods(self, count: fn(&PodGroup<'_>) -> i64) -> Value {
        self.subject.groups.iter().map(|measured| count(measured.group())).fold(0, i64::saturating_add).into()
    }

    fn total(self, counts: fn(&str) -> bool) -> Quantity {
        self.subject.groups.iter().map(|measured| measured.total(counts)).sum()
    }

    /// KubeRay's own containers run the image of their Pod's Ray, or else the head's, unless they are given one.
    fn image(self) -> Option<&'a str> {
        let own = self.container?.written.and_then(|container| container.image().non_empty());
        let of_pod = || self.group()?.spec.containers().first()?.image().non_empty();
        let of_head = || self.subject.workload.ray_cluster.as_ref()?.head.ray?.image().non_empty();
        let inherited =
            || self.container.filter(|container| container.is_added).and_then(|_| of_pod().or_else(of_head));
        Some(own.or_else(|| inherited().filter(|image| image.len() <= MAX_IMAGE)).unwrap_or_default())
    }

    fn environment(self) -> Option<Environment<'a>> {
        Some(Environment::of(self.subject.workload, self.group()?, self.container?.written?))
    }
}

fn is_cpu(resource: &str) -> bool {
    resource == "cpu"
}

fn is_memory(resource: &str) -> bool {
    resource == "memory"
}

fn fraction(amount: Quantity) -> Value {
    Value::Float(amount.millis() as f64 / 1000.0)
}

fn whole(amount: Quantity) -> Value {
    Value::Int(amount.units().try_into().unwrap_or(i64::MAX))
}

fn texts<'a>(map: Map<'a, Text<'a>>) -> Value {
    map.iter().map(|(key, value)| (key, value.as_str())).collect::<HashMap<_, _>>().into()
}

fn amounts(amounts: &Amounts<'_>) -> Value {
    amounts.iter().map(|(name, amount)| (*name, fraction(*amount))).collect::<HashMap<_, _>>().into()
}
