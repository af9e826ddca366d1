//! What a RayJob submits to Ray, and how.

use super::{Job, Mode, SPEC};
use crate::model::values::ray_version::RayVersion;
use crate::rules::prelude::*;
use crate::rules::ray::refuse;

impl Job<'_> {
    /// Whether KubeRay writes the submission from the spec, rather than the user by hand or in a custom command.
    pub(super) fn is_submitted_from_spec(&self) -> bool {
        let custom = || self.spec.submitter_pod_template().spec().containers().first();
        match self.mode {
            Some(Mode::K8sJob) => custom().is_none_or(|submitter| submitter.command().is_empty()),
            Some(Mode::Http | Mode::Sidecar) => true,
            Some(Mode::Interactive) | None => false,
        }
    }
}

rule! {
    /// `submissionMode` is not one that KubeRay knows.
    ///
    /// The modes are `K8sJobMode`, `HTTPMode`, `InteractiveMode` and, from KubeRay 1.5, `SidecarMode`. With any other
    /// the cluster starts and stays idle.
    Deny "rayjob/submission-mode",
    checks: [Job => mode],
    example: SPEC.bad("submissionMode: K8sJob").good("submissionMode: K8sJobMode").finds(".submissionMode"),
}

fn mode(job: &Job, report: &mut Report) {
    if job.mode.is_some() {
        return;
    }
    let field = job.spec.submission_mode();
    let mut known = vec!["K8sJobMode", "HTTPMode", "InteractiveMode"];
    if report.target().has(Behaviour::SidecarMode) {
        known.push("SidecarMode");
    }
    let completed = known.iter().find(|mode| field.as_str().eq_ignore_ascii_case(mode.trim_end_matches("Mode")));
    let hint = match completed {
        Some(mode) => suggest_value(Some(mode), ""),
        None => pick_value(field.as_str(), known.iter().copied()),
    };
    report.problem(
        field,
        format_args!("{field} is not a submissionMode of this KubeRay, so the job is never submitted"),
        hint,
    );
}

rule! {
    /// A RayJob has no `entrypoint`.
    ///
    /// Only `InteractiveMode`, and a submitter with a `command` of its own, do without one.
    Warn "rayjob/entrypoint-missing",
    checks: [Job => entrypoint],
    example: SPEC.bad("entrypoint: \"\"").good("entrypoint: python train.py").finds(".entrypoint"),
}

fn entrypoint(job: &Job, report: &mut Report) {
    if job.spec.entrypoint().as_str().trim().is_empty() && job.is_submitted_from_spec() {
        let hint = "set entrypoint to the command, or set submissionMode to InteractiveMode to submit it yourself";
        report.problem(job.spec.entrypoint(), "there is no command to submit, so the job does nothing", hint);
    }
}

rule! {
    /// A RayJob has `metadata`, and `rayVersion` does not show a release from 2.6.0 on.
    ///
    /// KubeRay checks that before it writes the submitter's command. From KubeRay 1.7 the version may be left out.
    Warn "rayjob/metadata-ray-version",
    checks: [Job => metadata],
    example: SPEC
        .given("spec: {metadata: {team: search}}")
        .bad("rayClusterSpec: {rayVersion: nightly}")
        .good("rayClusterSpec: {rayVersion: 2.56.0}").finds(".rayClusterSpec.rayVersion"),
}

fn metadata(job: &Job, report: &mut Report) {
    let metadata = job.spec.metadata();
    if metadata.is_empty() || job.mode == Some(Mode::Http) || !job.is_submitted_from_spec() {
        return;
    }
    let cluster = job.spec.ray_cluster_spec();
    let version = cluster.ray_version();
    let hint = "set rayVersion to the version in the images, such as \"2.56.0\", or remove the job's metadata";
    if !version.is_empty() {
        if RayVersion::parse_release(version.as_str()) < Some(RayVersion::new(2, 6, 0)) {
            let message = format_args!(
                "metadata needs Ray 2.6.0 or later and rayVersion is {version}, so the job is never submitted"
            );
            report.problem(version, message, hint);
        }
    } else if report.target().has(Behaviour::JobMetadataNeedsRayVersion) {
        if cluster.is_set() {
            report.problem(
                metadata,
                "metadata needs a rayVersion in this KubeRay, so the job is never submitted",
                hint,
            );
        } else {
            let message = "this KubeRay's submitter cannot pass metadata to an existing cluster, so Ray never gets it";
            report.problem(metadata, message, "set submissionMode to HTTPMode, or remove the metadata");
        }
    }
}

rule! {
    /// A RayJob's cluster has `enableK8sTokenAuth`.
    ///
    /// KubeRay cannot yet authenticate to such a cluster to submit and watch a job.
    Deny "rayjob/k8s-auth",
    checks: [Job => kubernetes_auth],
    example: SPEC
        .bad("rayClusterSpec: {authOptions: {mode: token, enableK8sTokenAuth: true}}")
        .good("rayClusterSpec: {authOptions: {mode: token}}").finds(".rayClusterSpec.authOptions.enableK8sTokenAuth"),
    since: Behaviour::KubernetesTokenAuth,
}

fn kubernetes_auth(job: &Job, report: &mut Report) {
    let field = job.spec.ray_cluster_spec().auth_options().enable_k8s_token_auth();
    if field.is_true() {
        refuse(
            field,
            "a RayJob does not support enableK8sTokenAuth",
            "remove it; mode: token alone uses a token from a Secret",
            report,
        );
    }
}
