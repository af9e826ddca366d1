//! A RayService's timeouts and authentication.

use super::{SPEC, Service};
use crate::model::values::duration;
use crate::rules::checks;
use crate::rules::prelude::*;
use crate::rules::ray::{REJECTED, refuse, refuse_since};

rule! {
    /// The annotation `ray.io/initializing-timeout` is not a positive duration.
    ///
    /// It is a number of seconds, or a duration such as `30m` or `1h30m`. There is no unit for days.
    Deny "rayservice/initializing-timeout",
    checks: [Service => initializing_timeout],
    example: Example::at(example::RAY_SERVICE)
        .bad("metadata: {annotations: {ray.io/initializing-timeout: 30 minutes}}")
        .good("metadata: {annotations: {ray.io/initializing-timeout: 30m}}")
        .finds("metadata.annotations[ray.io/initializing-timeout]"),
    denies_since: Behaviour::InitializingTimeout,
}

fn initializing_timeout(service: &Service, report: &mut Report) {
    let Some(field) = service.cluster.annotation("ray.io/initializing-timeout") else { return };
    let length = duration::nanoseconds(field.as_str()).ok().or_else(|| field.as_str().parse().ok());
    if length.is_none_or(|length| length <= 0) {
        let hint = "write seconds, or a duration such as \"30m\"; leave it out for no timeout";
        refuse_since(
            Behaviour::InitializingTimeout,
            field,
            format_args!("{field} is not a positive duration"),
            hint,
            report,
        );
    }
}

rule! {
    /// `rayClusterDeletionDelaySeconds` is negative.
    Deny "rayservice/deletion-delay",
    checks: [Service => deletion_delay],
    example: SPEC.bad("rayClusterDeletionDelaySeconds: -1").good("rayClusterDeletionDelaySeconds: 60")
        .finds(".rayClusterDeletionDelaySeconds"),
    since: Behaviour::ClusterDeletionDelay,
}

fn deletion_delay(service: &Service, report: &mut Report) {
    checks::within(service.spec.ray_cluster_deletion_delay_seconds(), 0.., REJECTED, report);
}

rule! {
    /// A RayService's cluster has `enableK8sTokenAuth`.
    ///
    /// KubeRay cannot yet authenticate to such a cluster to deploy the applications.
    Deny "rayservice/k8s-auth",
    checks: [Service => kubernetes_auth],
    example: SPEC
        .bad("rayClusterConfig: {authOptions: {mode: token, enableK8sTokenAuth: true}}")
        .good("rayClusterConfig: {authOptions: {mode: token}}")
        .finds(".rayClusterConfig.authOptions.enableK8sTokenAuth"),
    since: Behaviour::KubernetesTokenAuth,
}

fn kubernetes_auth(&Service { cluster, .. }: &Service, report: &mut Report) {
    if cluster.uses_kubernetes_auth() {
        let field = cluster.spec.auth_options().enable_k8s_token_auth();
        refuse(
            field,
            "a RayService does not support enableK8sTokenAuth",
            "remove it; mode: token alone uses a token from a Secret",
            report,
        );
    }
}
