//! TLS and tokens that are set up by hand, through variables.

use super::subjects::RayNode;
use crate::model::kinds::{Container, EnvVar};
use crate::rules::prelude::*;
use crate::workload::environment::variables_named;
use crate::workload::ray::{AUTOSCALER, Group, StartCommand};

const FILES: [&str; 3] = ["RAY_TLS_SERVER_CERT", "RAY_TLS_SERVER_KEY", "RAY_TLS_CA_CERT"];

fn variable<'a>(container: Container<'a>, name: &str) -> Option<EnvVar<'a>> {
    variables_named(container.env(), &[name]).last()
}

fn is_on(switch: EnvVar) -> bool {
    switch.value() == "1" || switch.value().as_str().eq_ignore_ascii_case("true")
}

/// `None` if it cannot be told.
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
    /// the autoscaler, which inherits none of these from the head. Nothing is said of an image that is not official, since
    /// it may bring them itself.
    Warn "ray/tls-incomplete",
    checks: [RayNode => tls],
    example: Example::at(example::HEAD_CONTAINER)
        .bad("env: [{name: RAY_USE_TLS, value: \"1\"}]")
        .good("env: [{name: RAY_USE_TLS, value: \"0\"}]")
        .finds(".env"),
}

fn tls(node: &RayNode, report: &mut Report) {
    let (cluster, head_uses_tls) = (node.cluster, node.cluster.own_tls.is_some_and(is_on));
    if cluster.uses_tls() || !(head_uses_tls || uses_tls(node.ray) == Some(true)) {
        return;
    }
    if is_as_written(node) {
        check_container(node.ray, "this container", report);
    }
    let autoscaler = node.pod.added_containers().find(|added| added.name == AUTOSCALER);
    if autoscaler.is_some() && head_uses_tls {
        check_container(Container::view(cluster.spec.autoscaler_options().node()), "the autoscaler", report);
    }
}

/// Whether the container has no more variables and files than the manifest shows.
fn is_as_written(node: &RayNode) -> bool {
    let ray = node.ray;
    node.cluster.release(node.group).is_certain()
        && ray.command().is_empty()
        && ray.args().is_empty()
        && node.start_command() == StartCommand::Generated
}

fn check_container(container: Container, who: &str, report: &mut Report) {
    let outcome = "so it cannot talk to the GCS";
    if uses_tls(container) == Some(false) {
        let message = format_args!("the head uses TLS and {who} has no RAY_USE_TLS, {outcome}");
        return report.problem(container.env(), message, "give it the head's TLS variables and mounts");
    }
    let missing: Vec<_> = FILES.into_iter().filter(|name| variable(container, name).is_none()).collect();
    if !missing.is_empty() && container.env_from().is_empty() {
        let message = format_args!("{who} uses TLS without {}, {outcome}", all_of(missing));
        report.problem(container.env(), message, "name its certificate, its key and the CA's certificate");
    }
    let is_mounted = |path: &str| {
        container
            .volume_mounts()
            .iter()
            .any(|mount| std::path::Path::new(path).starts_with(mount.mount_path().as_str()))
    };
    let mut files = FILES.into_iter().filter_map(|name| variable(container, name));
    let is_plain = |path: &str| {
        path.starts_with('/')
            && !path.contains('$')
            && !path.starts_with("/tmp/ray/")
            && !path.starts_with("/var/run/secrets/")
    };
    if let Some(file) = files.find(|file| is_plain(file.value().as_str()) && !is_mounted(file.value().as_str())) {
        let message = format_args!("{who} has no mount that holds the file in {}, {outcome}", file.name());
        report.problem(file, message, "mount the volume with the certificates there");
    }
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
        // Where the head has no word on it either, that is said once.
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
            report.problem(mode, "RAY_AUTH_MODE asks for a token and none is given, so ray start exits", hint)
        }
        None => {
            let release = cluster.release(node.group);
            let message =
                format_args!("{release} asks for a token unless the image says otherwise, and ray start then exits");
            report.problem(ray.env(), message, hint);
        }
    }
}
