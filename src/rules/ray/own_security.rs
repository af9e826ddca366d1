//! TLS and tokens that are set up by hand, through variables.

use std::path::Path;

use super::subjects::RayNode;
use crate::model::kinds::{Container, EnvVar, VolumeMount};
use crate::rules::prelude::*;
use crate::workload::environment::variables_named;
use crate::workload::ray::{AUTOSCALER, Group, StartCommand};

const FILES: [&str; 3] = ["RAY_TLS_SERVER_CERT", "RAY_TLS_SERVER_KEY", "RAY_TLS_CA_CERT"];
const NO_GCS: &str = "it cannot talk to the GCS";

fn variable<'a>(container: Container<'a>, name: &str) -> Option<EnvVar<'a>> {
    variables_named(container.env(), &[name]).last()
}

fn is_on(switch: EnvVar) -> bool {
    switch.value() == "1" || switch.value().as_str().eq_ignore_ascii_case("true")
}

/// Whether the container turns on `RAY_USE_TLS`. `None` if the value may come from `valueFrom` or `envFrom`.
fn uses_tls(container: Container) -> Option<bool> {
    match variable(container, "RAY_USE_TLS") {
        Some(switch) if switch.value_from().is_set() => None,
        Some(switch) => Some(is_on(switch)),
        None => container.env_from().is_empty().then_some(false),
    }
}

rule! {
    /// TLS is set up by hand, and a container lacks a part of it.
    ///
    /// Every Ray container needs `RAY_USE_TLS`, the three variables that name its files, and mounts that hold them. So does
    /// the autoscaler, which inherits none of these from the head. An image that is not official may bring them
    /// itself, so a worker that runs one is only compared with a head that runs the same.
    Warn "ray/tls-incomplete",
    checks: [RayNode => tls],
    example: Example::at(example::HEAD_CONTAINER)
        .bad("env: [{name: RAY_USE_TLS, value: \"1\"}]")
        .good("env: [{name: RAY_USE_TLS, value: \"0\"}]")
        .finds(".env"),
}

fn tls(node: &RayNode, report: &mut Report) {
    let cluster = node.cluster;
    let head_uses_tls = node.cluster.own_tls.is_some_and(is_on);
    if cluster.uses_tls() || !(head_uses_tls || uses_tls(node.ray) == Some(true)) {
        return;
    }
    // A command of the user's own may set variables and write files.
    let ray = node.ray;
    if ray.command().is_empty() && ray.args().is_empty() && node.start_command() == StartCommand::Generated {
        if cluster.release(node.group).is_certain() {
            check_container(ray, "this container", report);
        } else if !node.group.is_head
            && let Some(head) = cluster.head.ray
            && head.image() == ray.image().as_str()
        {
            compare_with_head(ray, head, report);
        }
    }
    let autoscaler = node.pod.added_containers().find(|added| added.name == AUTOSCALER);
    if autoscaler.is_some() && head_uses_tls {
        check_container(Container::view(cluster.spec.autoscaler_options().node()), "the autoscaler", report);
    }
}

fn check_container(container: Container, who: &str, report: &mut Report) {
    if !has_switch(container, who, report) {
        return;
    }
    let missing: Vec<_> = FILES.into_iter().filter(|name| variable(container, name).is_none()).collect();
    if !missing.is_empty() && container.env_from().is_empty() {
        let message = format_args!("{who} uses TLS without {}, so {NO_GCS}", all_of(missing));
        report.problem(
            container.env(),
            message,
            "set each to the path of its file: the certificate, its key and the CA's certificate",
        );
    }
    let needs_mount = |path: &str| {
        path.starts_with('/')
            && !path.contains('$')
            && !path.starts_with("/tmp/ray/")
            && !path.starts_with("/var/run/secrets/")
    };
    check_mounts(container, who, needs_mount, report);
}

/// Checks the TLS setup of a worker that has the head's image. Any file that the head has to mount is not in that
/// image.
fn compare_with_head(worker: Container, head: Container, report: &mut Report) {
    // This runs for every group, so the number of mounts that it reads is capped.
    let head_mounts = |path: &str| head.volume_mounts().iter().take(64).any(|mount| holds(mount, path));
    if has_switch(worker, "this container", report) {
        check_mounts(worker, "this container", head_mounts, report);
    }
}

fn has_switch(container: Container, who: &str, report: &mut Report) -> bool {
    let is_off = uses_tls(container) == Some(false);
    if is_off {
        let message = format_args!("the head uses TLS and {who} has no RAY_USE_TLS, so {NO_GCS}");
        report.problem(container.env(), message, "give it the head's TLS variables and mounts");
    }
    !is_off
}

fn check_mounts(container: Container, who: &str, needs_mount: impl Fn(&str) -> bool, report: &mut Report) {
    let is_missing =
        |path: &str| needs_mount(path) && !container.volume_mounts().iter().any(|mount| holds(mount, path));
    let mut files = FILES.into_iter().filter_map(|name| variable(container, name));
    if let Some(file) = files.find(|file| is_missing(file.value().as_str())) {
        let message = format_args!("{who} has no mount that holds the file in {}, so {NO_GCS}", file.name());
        report.problem(file, message, "mount the volume with the certificates at that path");
    }
}

fn holds(mount: VolumeMount, path: &str) -> bool {
    Path::new(path).starts_with(mount.mount_path().as_str())
}

rule! {
    /// A Ray container would ask for a token, and is given none.
    ///
    /// That is so with `RAY_AUTH_MODE=token`, and by default in the newest wheels of Ray. KubeRay sets the variable only when
    /// `authOptions.mode` is `token`, and not when it is `disabled`. An image may set it too, so this only warns.
    Warn "ray/auth-token-missing",
    checks: [RayNode => token],
    example: Example::at(example::HEAD_CONTAINER)
        .bad("env: [{name: RAY_AUTH_MODE, value: token}]")
        .good("env: [{name: RAY_AUTH_MODE, value: disabled}]")
        .finds(".env[0]"),
}

fn token(node: &RayNode, report: &mut Report) {
    let cluster = node.cluster;
    if cluster.spec.auth_options().mode() == "token" {
        return;
    }
    let mode = node.variable("RAY_AUTH_MODE");
    let is_default = |group: &Group| {
        let release = cluster.release(group);
        release.version().is_some() && release.has("node wants a token by default")
    };
    let asks = match mode {
        Some(mode) => {
            mode.value().as_str().eq_ignore_ascii_case("token") && cluster.release(node.group).has("node knows tokens")
        }
        // If the head does not set the variable either, only the head is reported.
        None => (node.group.is_head || cluster.own_auth_mode.is_some()) && is_default(node.group),
    };
    let ray = node.ray;
    let may_have_token = || {
        variables_named(ray.env(), &["RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH", "RAY_ENABLE_K8S_TOKEN_AUTH"])
            .next()
            .is_some()
            || !ray.env_from().is_empty()
            || ray.volume_mounts().iter().any(|mount| mount.mount_path().as_str().contains("/.ray"))
            || ray.command().iter().chain(ray.args()).any(|word| word.as_str().to_lowercase().contains("auth"))
    };
    if !asks || may_have_token() {
        return;
    }
    let hint = "set authOptions.mode to token, or the variable RAY_AUTH_MODE to disabled in every Ray container";
    match mode {
        Some(mode) => {
            report.problem(mode, "RAY_AUTH_MODE requires a token and the container has none, so ray start exits", hint)
        }
        None => {
            let release = cluster.release(node.group);
            let message = format_args!(
                "{release} requires a token by default and the container has none, so ray start is likely to exit"
            );
            report.problem(ray.env(), message, hint);
        }
    }
}
