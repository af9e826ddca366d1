//! GCS fault tolerance on Redis, which has an old form (annotations and variables) and a new one that excludes it.

use super::refuse;
use crate::model::kinds::{EnvVar, FaultToleranceOptions};
use crate::rules::pod;
use crate::rules::prelude::*;
use crate::workload::ray::{Cluster, says_true};

pub struct FaultTolerance<'a> {
    pub cluster: &'a Cluster<'a>,
    pub options: FaultToleranceOptions<'a>,
}

subject!(FaultTolerance);

pub const ENABLED_ANNOTATION: &str = "ray.io/ft-enabled";
pub const NAMESPACE_ANNOTATION: &str = "ray.io/external-storage-namespace";
const ON_REDIS: &str = "spec: {gcsFaultToleranceOptions: {redisAddress: \"redis:6379\"}}";
const OPTIONS: Example =
    Example::at(example::Place::new(Kind::RayCluster, "spec.gcsFaultToleranceOptions")).given(ON_REDIS);

/// Refuses a `field` of the old form, and names the option that takes its place.
fn superseded<'d>(field: Option<impl Field<'d>>, what: &str, option: &str, report: &mut Report) {
    if let Some(field) = field {
        let problem = format_args!("{what} cannot be combined with gcsFaultToleranceOptions");
        refuse(
            field,
            problem,
            format_args!("remove it; with Redis, use gcsFaultToleranceOptions.{option} instead"),
            report,
        );
    }
}

rule! {
    /// Both `gcsFaultToleranceOptions` and the annotation `ray.io/ft-enabled` are set.
    ///
    /// The options alone switch fault tolerance on. KubeRay refuses the pair whatever the annotation says.
    Deny "ray/ft-annotation-conflict",
    checks: [FaultTolerance => annotation_conflict],
    example: Example::at(example::RAY_CLUSTER).given(ON_REDIS).bad("metadata: {annotations: {ray.io/ft-enabled: \"true\"}}")
        .finds("metadata.annotations[ray.io/ft-enabled]"),
}

fn annotation_conflict(&FaultTolerance { cluster, .. }: &FaultTolerance, report: &mut Report) {
    if let Some(annotation) = cluster.annotation(ENABLED_ANNOTATION) {
        let problem = "this annotation cannot be combined with gcsFaultToleranceOptions";
        refuse(annotation, problem, "remove the annotation; the options alone turn fault tolerance on", report);
    }
}

rule! {
    /// The head sets `RAY_REDIS_ADDRESS`, and fault tolerance is off.
    Deny "ray/redis-address-without-ft",
    checks: [Cluster => address_without_options],
    example: Example::at(example::HEAD_CONTAINER).bad("env: [{name: RAY_REDIS_ADDRESS, value: \"redis:6379\"}]").good("env: []")
        .finds(".env[0]"),
}

fn address_without_options(cluster: &Cluster, report: &mut Report) {
    if let Some(variable) = cluster.head_variable("RAY_REDIS_ADDRESS")
        && !cluster.spec.gcs_fault_tolerance_options().is_set()
        && !cluster.annotation(ENABLED_ANNOTATION).is_some_and(says_true)
    {
        let hint = "move the address to gcsFaultToleranceOptions.redisAddress";
        refuse(variable, "RAY_REDIS_ADDRESS is set while fault tolerance is off", hint, report);
    }
}

rule! {
    /// The head has a Redis password of its own beside `gcsFaultToleranceOptions`.
    ///
    /// That is `REDIS_PASSWORD` in its environment, or `redis-password` in its `rayStartParams`.
    Deny "ray/ft-redis-password",
    checks: [FaultTolerance => password],
    example: Example::at(example::CLUSTER_SPEC)
        .given(ON_REDIS)
        .bad("headGroupSpec: {rayStartParams: {redis-password: $PASSWORD}}")
        .good("gcsFaultToleranceOptions: {redisPassword: {valueFrom: {secretKeyRef: {name: redis, key: password}}}}")
        .finds(".headGroupSpec.rayStartParams[redis-password]"),
}

fn password(&FaultTolerance { cluster, .. }: &FaultTolerance, report: &mut Report) {
    superseded(cluster.head.param("redis-password"), "redis-password", "redisPassword.valueFrom", report);
    superseded(cluster.head_variable("REDIS_PASSWORD"), "REDIS_PASSWORD", "redisPassword.valueFrom", report);
}

rule! {
    /// The head sets `RAY_REDIS_ADDRESS` beside `gcsFaultToleranceOptions`.
    Deny "ray/ft-redis-address",
    checks: [FaultTolerance => address],
    example: Example::at(example::HEAD_CONTAINER)
        .given(ON_REDIS)
        .bad("env: [{name: RAY_REDIS_ADDRESS, value: \"redis:6379\"}]")
        .good("env: []").finds(".env[0]"),
}

fn address(&FaultTolerance { cluster, .. }: &FaultTolerance, report: &mut Report) {
    superseded(cluster.head_variable("RAY_REDIS_ADDRESS"), "RAY_REDIS_ADDRESS", "redisAddress", report);
}

rule! {
    /// Both `gcsFaultToleranceOptions` and the annotation `ray.io/external-storage-namespace` are set.
    Deny "ray/ft-storage-namespace",
    checks: [FaultTolerance => storage_namespace],
    example: Example::at(example::RAY_CLUSTER)
        .given(ON_REDIS)
        .bad("metadata: {annotations: {ray.io/external-storage-namespace: train}}")
        .good("spec: {gcsFaultToleranceOptions: {externalStorageNamespace: train}}")
        .finds("metadata.annotations[ray.io/external-storage-namespace]"),
}

fn storage_namespace(&FaultTolerance { cluster, .. }: &FaultTolerance, report: &mut Report) {
    superseded(cluster.annotation(NAMESPACE_ANNOTATION), "this annotation", "externalStorageNamespace", report);
}

rule! {
    /// The head sets `REDIS_USERNAME` or `redis-username`.
    ///
    /// KubeRay takes a Redis user name from `gcsFaultToleranceOptions` only, and refuses the variable even in a
    /// cluster without fault tolerance.
    Deny "ray/redis-username",
    checks: [Cluster => username],
    example: Example::at(example::CLUSTER_SPEC)
        .given(ON_REDIS)
        .bad("headGroupSpec: {rayStartParams: {redis-username: ray}}")
        .good("gcsFaultToleranceOptions: {redisUsername: {value: ray}}")
        .finds(".headGroupSpec.rayStartParams[redis-username]"),
}

fn username(cluster: &Cluster, report: &mut Report) {
    let hint = "move it to gcsFaultToleranceOptions.redisUsername.value";
    if let Some(param) = cluster.head.param("redis-username") {
        refuse(param, "the parameter redis-username is reserved for KubeRay", hint, report);
    }
    if let Some(variable) = cluster.head_variable("REDIS_USERNAME") {
        let hint = format_args!("{hint}, or rename it if it is for your own code");
        refuse(variable, "the variable REDIS_USERNAME is reserved for KubeRay", hint, report);
    }
}

rule! {
    /// `redisUsername` or `redisPassword` is not valid as an environment variable.
    ///
    /// KubeRay copies each into one, so it has either a `value` or a valid `valueFrom`.
    Deny "ray/redis-credential",
    checks: [FaultTolerance => credentials],
    example: OPTIONS
        .bad("redisPassword: {value: changeme, valueFrom: {secretKeyRef: {name: redis, key: password}}}")
        .good("redisPassword: {valueFrom: {secretKeyRef: {name: redis, key: password}}}")
        .finds(".redisPassword.valueFrom"),
}

fn credentials(&FaultTolerance { cluster, options }: &FaultTolerance, report: &mut Report) {
    if cluster.is_created && options.backend() != "rocksdb" {
        for credential in [options.redis_username(), options.redis_password()] {
            pod::value_from(EnvVar::view(credential.node()), "the head Pod cannot be created", report);
        }
    }
}

pub fn inert(&FaultTolerance { cluster, options }: &FaultTolerance, report: &mut Report) {
    let is_for_rocksdb = options.backend() == "rocksdb" || options.storage().is_set();
    if options.redis_address().is_empty()
        && !is_for_rocksdb
        && cluster.head_variable("RAY_REDIS_ADDRESS").is_none()
        && cluster.is_created
    {
        let message = "there is no Redis address, so the GCS keeps its state in memory and loses it with the head";
        report.problem(options.redis_address(), message, "set it to the host and port of your Redis");
    }
}
