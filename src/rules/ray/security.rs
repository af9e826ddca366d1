//! Token authentication and mutual TLS.

use super::{NO_POD, refuse, require_gate, require_ray};
use crate::model::kinds::{AuthOptions, EnvVar, TlsOptions, VolumeMount};
use crate::model::values::ray_version::RayVersion;
use crate::rules::prelude::*;
use crate::workload::environment::variables_named;
use crate::workload::ray::Cluster;

pub struct Auth<'a> {
    pub cluster: &'a Cluster<'a>,
    pub options: AuthOptions<'a>,
}

pub struct Tls<'a> {
    pub cluster: &'a Cluster<'a>,
    pub options: TlsOptions<'a>,
}

subject!(Auth, Tls);

const SPEC: Example = Example::at(example::CLUSTER_SPEC);

impl Auth<'_> {
    fn is_on(&self) -> bool {
        self.options.mode() == "token"
    }

    fn is_by_kubernetes(&self) -> bool {
        self.is_on() && self.cluster.uses_kubernetes_auth()
    }
}

rule! {
    /// Token authentication is on, and `rayVersion` is not 2.52.0 or later.
    Deny "ray/auth-ray-version",
    checks: [Auth => token_version],
    example: SPEC
        .bad("authOptions: {mode: token}\nrayVersion: null")
        .good("authOptions: {mode: token}\nrayVersion: 2.56.0").finds(".authOptions.mode"),
    since: Behaviour::TokenAuth,
}

fn token_version(auth: &Auth, report: &mut Report) {
    // With Kubernetes tokens, `ray/k8s-auth-ray-version` asks for an even later Ray.
    if auth.is_on() && !(auth.is_by_kubernetes() && report.target().has(Behaviour::KubernetesTokenAuth)) {
        require_ray(auth.cluster, RayVersion::new(2, 52, 0), "token authentication", auth.options.mode(), report);
    }
}

rule! {
    /// `enableK8sTokenAuth` is true, and `authOptions.mode` is not `token`.
    Deny "ray/k8s-auth-mode",
    checks: [Auth => kubernetes_mode],
    example: SPEC
        .bad("authOptions: {enableK8sTokenAuth: true}")
        .good("authOptions: {enableK8sTokenAuth: true, mode: token}").finds(".authOptions.mode"),
    since: Behaviour::KubernetesTokenAuth,
}

fn kubernetes_mode(auth: &Auth, report: &mut Report) {
    if auth.cluster.uses_kubernetes_auth() && !auth.is_on() {
        let problem = "enableK8sTokenAuth is true while token authentication is off";
        refuse(auth.options.mode(), problem, "set mode to token", report);
    }
}

rule! {
    /// `enableK8sTokenAuth` is true, and `rayVersion` is not 2.55.0 or later.
    Deny "ray/k8s-auth-ray-version",
    checks: [Auth => kubernetes_version],
    example: SPEC
        .given("spec: {authOptions: {mode: token, enableK8sTokenAuth: true}}")
        .bad("rayVersion: 2.54.0")
        .good("rayVersion: 2.56.0").finds(".authOptions.enableK8sTokenAuth"),
    since: Behaviour::KubernetesTokenAuth,
}

fn kubernetes_version(auth: &Auth, report: &mut Report) {
    if auth.is_by_kubernetes() {
        let field = auth.options.enable_k8s_token_auth();
        require_ray(auth.cluster, RayVersion::new(2, 55, 0), "enableK8sTokenAuth", field, report);
    }
}

rule! {
    /// `authOptions` has both `enableK8sTokenAuth` and a `secretName`.
    Deny "ray/k8s-auth-secret",
    checks: [Auth => kubernetes_secret],
    example: SPEC
        .bad("authOptions: {mode: token, enableK8sTokenAuth: true, secretName: ray-token}")
        .good("authOptions: {mode: token, enableK8sTokenAuth: true}").finds(".authOptions.secretName"),
    since: Behaviour::KubernetesTokenAuth,
}

fn kubernetes_secret(auth: &Auth, report: &mut Report) {
    if auth.is_by_kubernetes() && !auth.options.secret_name().is_empty() {
        let problem = "secretName cannot be combined with enableK8sTokenAuth";
        refuse(auth.options.secret_name(), problem, "remove secretName or enableK8sTokenAuth", report);
    }
}

rule! {
    /// `authOptions.secretName` is not a valid Secret name.
    ///
    /// Every Pod refers to it in an environment variable.
    Deny "ray/auth-secret-name",
    checks: [Auth => secret_name],
    example: SPEC
        .bad("authOptions: {mode: token, secretName: ray_token}")
        .good("authOptions: {mode: token, secretName: ray-token}").finds(".authOptions.secretName"),
    since: Behaviour::AuthSecretName,
}

fn secret_name(auth: &Auth, report: &mut Report) {
    let field = auth.options.secret_name();
    // The name is not quoted, since a likely mistake is to write the token itself here.
    if auth.is_on()
        && !auth.is_by_kubernetes()
        && auth.cluster.is_created
        && !field.is_empty()
        && !Format::Subdomain.accepts(field.as_str())
    {
        let hint = format_args!(
            "write the name of the Secret that holds the token, using {}",
            Format::Subdomain.description()
        );
        report.problem(field, format_args!("this is not a valid Secret name, so {NO_POD}"), hint);
    }
}

pub fn inert(&Auth { cluster, options }: &Auth, report: &mut Report) {
    if options.mode().is_empty() && !cluster.uses_kubernetes_auth() && cluster.is_created {
        let message = "authOptions has no mode, so authentication stays off";
        report.problem(options.mode(), message, "set mode to token, or to disabled to leave it off");
    }
}

rule! {
    /// `tlsOptions` is set while the `RayClusterMTLS` feature gate is off.
    ///
    /// KubeRay refuses even `enabled: false`.
    Deny "ray/tls-gate",
    checks: [Tls => |tls, report| require_gate(Gate::RayClusterMTLS, "tlsOptions", tls.options, report)],
    example: SPEC.gates("RayClusterMTLS=false").bad("tlsOptions: {enabled: false}").good("tlsOptions: null")
        .finds(".tlsOptions"),
    since: Behaviour::ManagedTls,
    gate: Gate::RayClusterMTLS,
}

rule! {
    /// With `tlsOptions` enabled, a Ray container or the autoscaler sets up TLS by hand as well.
    ///
    /// KubeRay sets `RAY_USE_TLS`, `RAY_TLS_SERVER_CERT`, `RAY_TLS_SERVER_KEY` and `RAY_TLS_CA_CERT`, and mounts the
    /// volume `ray-tls` at `/etc/ray/tls`.
    Deny "ray/tls-reserved",
    checks: [Tls => tls_reserved],
    example: Example::at(example::WORKER_CONTAINER)
        .gates("RayClusterMTLS=true")
        .given("spec: {tlsOptions: {enabled: true}}")
        .bad("env: [{name: RAY_USE_TLS, value: \"1\"}]")
        .good("env: []").finds(".env[0]"),
    since: Behaviour::ManagedTls,
    gate: Gate::RayClusterMTLS,
}

fn tls_reserved(&Tls { cluster, .. }: &Tls, report: &mut Report) {
    if !cluster.uses_tls() || !report.target().is_on(Gate::RayClusterMTLS) {
        return;
    }
    let workers = cluster.spec.worker_group_specs().iter().map(|worker| worker.template().spec().containers().first());
    for ray in workers.chain([cluster.head.ray]).flatten() {
        by_hand(ray.env(), ray.volume_mounts(), report);
    }
    let autoscaler = cluster.spec.autoscaler_options();
    by_hand(autoscaler.env(), autoscaler.volume_mounts(), report);
}

fn by_hand<'a>(env: List<'a, EnvVar<'a>>, mounts: List<'a, VolumeMount<'a>>, report: &mut Report) {
    let hint = "remove it, or remove tlsOptions to keep your own certificates";
    for variable in
        variables_named(env, &["RAY_USE_TLS", "RAY_TLS_SERVER_CERT", "RAY_TLS_SERVER_KEY", "RAY_TLS_CA_CERT"])
    {
        refuse(
            variable,
            format_args!("with tlsOptions, the variable {} is reserved for KubeRay", variable.name()),
            hint,
            report,
        );
    }
    for mount in mounts.iter().filter(|mount| mount.name() == "ray-tls" || mount.mount_path() == "/etc/ray/tls") {
        refuse(
            mount,
            "with tlsOptions, the volume \"ray-tls\" and the path /etc/ray/tls are reserved for KubeRay",
            hint,
            report,
        );
    }
}
