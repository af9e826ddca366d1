//! The fields of `workload`, `group` and `container`. The reference in the manual is made from these tables.

use std::fmt::Write as _;

use jiff::SignedDuration;

use super::cursor::Cursor;
use super::sources::{
    amounts, command, container_spec, container_sum, env, group_sum, image, literal_env, pod_sum, pods,
    runtime_env_vars, template, texts, workload_sum,
};
use super::types::Type;
use super::value::Value;
use crate::model::kinds::{Container, PodTemplateSpec, RayClusterSpec, RayJobSpec};
use crate::model::{Field as _, Kind};
use crate::policy::resource::Resource;
use crate::policy::unjudged::Unjudged;
use crate::workload::Role;
use crate::workload::size::Phase;

/// The value of a field, or `None` if it is absent.
pub type Reading<'a> = Result<Option<Value<'a>>, Unjudged>;
type Reader = for<'a> fn(Cursor<'a>) -> Reading<'a>;

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub type_of: fn() -> Type,
    meaning: &'static str,
    pub read: Reader,
    /// Whether the value is cached after the first read. Set for fields that take more than constant time to compute.
    pub is_cached: bool,
}

const fn field(name: &'static str, type_of: fn() -> Type, meaning: &'static str, read: Reader) -> Field {
    Field { name, type_of, meaning, read, is_cached: false }
}

const fn cached(name: &'static str, type_of: fn() -> Type, meaning: &'static str, read: Reader) -> Field {
    Field { name, type_of, meaning, read, is_cached: true }
}

fn present<'a>(value: impl Into<Value<'a>>) -> Reading<'a> {
    Ok(Some(value.into()))
}

const BOOL: fn() -> Type = || Type::Bool;
const INT: fn() -> Type = || Type::Int;
const DOUBLE: fn() -> Type = || Type::Double;
const STRING: fn() -> Type = || Type::String;
const STRINGS: fn() -> Type = || Type::list(Type::String);
const STRING_MAP: fn() -> Type = || Type::map(Type::String);
const AMOUNTS: fn() -> Type = || Type::Amounts;
const KIND: fn() -> Type = || Type::OneOf(Kind::ALL.map(Kind::name).into());
const ROLE: fn() -> Type =
    || Type::OneOf([Role::Head, Role::Worker, Role::Submitter, Role::Job].map(Role::name).into());

pub static WORKLOAD: &[Field] = &[
    field("kind", KIND, "Such as `RayJob`", |at| present(at.workload().kind.name())),
    field("name", STRING, "", |at| present(&*at.workload().name)),
    field("namespace", STRING, "", |at| present(at.workload().namespace.unwrap_or_default())),
    cached("labels", STRING_MAP, "", |at| texts(at.workload().metadata.labels())),
    cached("annotations", STRING_MAP, "", |at| texts(at.workload().metadata.annotations())),
    cached("queue", STRING, "The Kueue queue, or `''`", |at| present(at.workload().queue().unwrap_or_default())),
    field("suspended", BOOL, "", |at| present(Value::Bool(at.workload().is_suspended))),
    field(
        "deadline",
        || Type::Duration,
        "The longest that it may run, retries included. Absent if there is no bound",
        |at| {
            let deadline = at.workload().deadline.map(SignedDuration::try_from);
            Ok(deadline.map(|deadline| Value::Duration(deadline.unwrap_or(SignedDuration::MAX))))
        },
    ),
    cached("minPods", INT, "The fewest Pods while it runs", |at| pods(at, |count| count.fewest)),
    cached("pods", INT, "The Pods that it starts with", |at| pods(at, |count| count.asked)),
    cached("maxPods", INT, "The most Pods that it can scale to", |at| workload_sum(at, Resource::Pods)),
    cached("cpus", DOUBLE, "Requested at `maxPods`", |at| workload_sum(at, Resource::CPU)),
    cached("memory", INT, "Bytes requested at `maxPods`", |at| workload_sum(at, Resource::MEMORY)),
    cached("gpus", INT, "At `maxPods`: every maker's GPUs and partitions, also those of claims", |at| {
        workload_sum(at, Resource::Gpus)
    }),
    cached(
        "groups",
        || Type::list(Type::Record("group", GROUP)),
        "",
        |at| Value::list(at.groups().map(|group| Ok(Value::Record(GROUP, group)))).map(Some),
    ),
    field(
        "ray",
        || Type::of_schema(RayClusterSpec::SCHEMA),
        "The Ray cluster's spec, wherever it lies. Absent without one",
        |at| {
            let spec = at.workload().ray_cluster.as_ref().and_then(|cluster| cluster.spec.if_set());
            Ok(spec.map(|spec| Value::of_json(spec.node())))
        },
    ),
    field(
        "rayJob",
        || Type::of_schema(RayJobSpec::SCHEMA),
        "A RayJob's spec, or a RayCronJob's template. Absent for other kinds",
        |at| Ok(at.workload().ray_job.and_then(|job| job.spec.if_set()).map(|spec| Value::of_json(spec.node()))),
    ),
    cached(
        "runtimeEnvVars",
        STRING_MAP,
        "The `env_vars` of `runtimeEnvYAML`, or of every runtime env in `serveConfigV2`",
        runtime_env_vars,
    ),
];

pub static GROUP: &[Field] = &[
    field("name", STRING, "", |at| present(at.group().name)),
    field("role", ROLE, "`head`, `worker`, `submitter` or `job`", |at| present(at.group().role.name())),
    cached("labels", STRING_MAP, "Of its Pods", |at| texts(at.group().template.metadata().labels())),
    cached("annotations", STRING_MAP, "Of its Pods", |at| texts(at.group().template.metadata().annotations())),
    cached("nodeSelector", STRING_MAP, "", |at| texts(at.group().spec.node_selector())),
    field("priorityClassName", STRING, "", |at| present(at.group().spec.priority_class_name().as_str())),
    field("serviceAccountName", STRING, "", |at| present(at.group().service_account().as_str())),
    cached("waitsFor", STRINGS, "The groups that start before it", |at| {
        Value::list(at.group().waits_for.iter().map(|dependency| Ok(dependency.group.into()))).map(Some)
    }),
    field("minPods", INT, "As for the workload", |at| present(Value::Int(at.measured().count.fewest))),
    field("pods", INT, "As for the workload", |at| present(Value::Int(at.measured().count.asked))),
    field("maxPods", INT, "As for the workload", |at| present(Value::Int(at.measured().count.most))),
    field("cpus", DOUBLE, "As for the workload", |at| group_sum(at, Resource::CPU)),
    field("memory", INT, "As for the workload", |at| group_sum(at, Resource::MEMORY)),
    field("gpus", INT, "As for the workload", |at| group_sum(at, Resource::Gpus)),
    field("pod", || Type::Record("pod", POD), "One of its Pods", |at| present(Value::Record(POD, at))),
    cached(
        "containers",
        || Type::list(Type::Record("container", CONTAINER)),
        "In the order in which they start",
        |at| Value::list(at.containers().map(|container| Ok(Value::Record(CONTAINER, container)))).map(Some),
    ),
    field(
        "template",
        || Type::of_schema(PodTemplateSpec::SCHEMA),
        "The Pod template, as Kubernetes spells it",
        template,
    ),
];

static POD: &[Field] = &[
    field("cpus", DOUBLE, "", |at| pod_sum(at, Resource::CPU)),
    field("memory", INT, "", |at| pod_sum(at, Resource::MEMORY)),
    field("gpus", INT, "", |at| pod_sum(at, Resource::Gpus)),
    cached("requests", AMOUNTS, "", |at| amounts(&at.measured().requests)),
];

pub static CONTAINER: &[Field] = &[
    field("name", STRING, "", |at| present(at.container().name)),
    field("image", STRING, "", |at| present(image(at))),
    field("isInit", BOOL, "", |at| present(Value::Bool(at.container().phase != Phase::Main))),
    field("isAdded", BOOL, "KubeRay adds it", |at| present(Value::Bool(at.container().is_added))),
    cached("cpus", DOUBLE, "", |at| container_sum(at, Resource::CPU)),
    cached("memory", INT, "", |at| container_sum(at, Resource::MEMORY)),
    cached("gpus", INT, "", |at| container_sum(at, Resource::Gpus)),
    cached("requests", AMOUNTS, "A missing request is taken from the limit", |at| {
        amounts(&at.container().size().unwrap_or_default().requests)
    }),
    cached("limits", AMOUNTS, "", |at| amounts(&at.container().size().unwrap_or_default().limits)),
    cached("env", STRING_MAP, "Expanded, with U+FFFC for each part that is not known", env),
    cached("literalEnv", STRING_MAP, "Only the variables whose value is written out", literal_env),
    cached("command", STRINGS, "With its arguments, expanded like `env`", command),
    field(
        "spec",
        || Type::of_schema(Container::SCHEMA),
        "The container, as Kubernetes spells it. For one that KubeRay adds, the options given for it",
        container_spec,
    ),
];

/// Every field with its type, as a Markdown table. Neighbours that are described alike share a row.
pub fn field_reference() -> String {
    let mut table = "| Field | Type | Meaning |\n|---|---|---|\n".to_owned();
    for (record, fields) in [("workload", WORKLOAD), ("group", GROUP), ("group.pod", POD), ("container", CONTAINER)] {
        let description = |field: &Field| ((field.type_of)().to_string(), field.meaning);
        for row in fields.chunk_by(|left, right| description(left) == description(right)) {
            let names: Vec<_> = row.iter().map(|field| format!("`{record}.{}`", field.name)).collect();
            let _ = writeln!(table, "| {} | {} | {} |", names.join(", "), (row[0].type_of)(), row[0].meaning);
        }
    }
    table
}
