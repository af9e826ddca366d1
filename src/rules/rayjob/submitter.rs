//! The container that submits a job: in a Job of its own, or beside the head.

use super::{Job, Mode, SPEC};
use crate::model::values::image_reference::ImageReference;
use crate::rules::checks;
use crate::rules::prelude::*;
use crate::rules::ray::refuse;

const NO_JOB: &str = "the submitter's Job cannot be created and the cluster sits idle";

rule! {
    /// The Job that submits a RayJob would be refused.
    ///
    /// `submitterPodTemplate` needs a container and a `restartPolicy` of `Never` or `OnFailure`, and leaves the labels
    /// `job-name` and `controller-uid` to Kubernetes. `submitterConfig.backoffLimit` is not negative.
    Deny "rayjob/submitter-invalid",
    checks: [Job => invalid],
    example: Example::at(example::Place::new(Kind::RayJob, "spec.submitterPodTemplate.spec"))
        .bad("restartPolicy: Always\ncontainers: [{name: submit, image: \"rayproject/ray:2.56.0\"}]")
        .good("restartPolicy: Never\ncontainers: [{name: submit, image: \"rayproject/ray:2.56.0\"}]")
        .finds(".restartPolicy"),
}

fn invalid(job: &Job, report: &mut Report) {
    if job.mode != Some(Mode::K8sJob) {
        return;
    }
    checks::within(job.spec.submitter_config().backoff_limit(), 0.., NO_JOB, report);
    let Some(template) = job.spec.submitter_pod_template().if_set() else { return };
    let (pod, is_template) = (template.spec(), job.workload.kind == Kind::RayCronJob);
    let hint = "add one with a Ray image, or remove submitterPodTemplate to get the built-in submitter";
    // The RayJobs that a RayCronJob makes are yet to get their default.
    if checks::not_empty(pod.containers(), hint, NO_JOB, report) && !(is_template && pod.restart_policy().is_empty()) {
        checks::required_one_of(pod.restart_policy(), &["Never", "OnFailure"], NO_JOB, report);
    }
    for (key, value) in template.metadata().labels().iter() {
        let clashes = match key.strip_prefix("batch.kubernetes.io/").unwrap_or(key) {
            "controller-uid" => true,
            "job-name" => is_template || value != &*job.workload.name,
            _ => false,
        };
        if clashes {
            report.problem(value, format_args!("Kubernetes sets this label itself, so {NO_JOB}"), "remove it");
        }
    }
}

rule! {
    /// A RayJob in `SidecarMode` has a `submitterPodTemplate` or a `submitterConfig`.
    ///
    /// Both describe the submitter's Job, and in this mode there is none.
    Deny "rayjob/sidecar-submitter",
    checks: [Job => sidecar_options],
    example: SPEC.bad("submissionMode: SidecarMode\nsubmitterConfig: {backoffLimit: 1}").good("submissionMode: SidecarMode")
        .finds(".submitterConfig"),
    since: Behaviour::SidecarMode.first(),
}

fn sidecar_options(job: &Job, report: &mut Report) {
    if job.mode != Some(Mode::Sidecar) {
        return;
    }
    let options = [job.spec.submitter_pod_template().node(), job.spec.submitter_config().node()];
    for field in options.map(Opaque::view).into_iter().filter_map(Field::if_set) {
        refuse(field, "SidecarMode has no submitter Job to configure", "remove this, or use K8sJobMode", report);
    }
}

rule! {
    /// In `SidecarMode`, the head's `restartPolicy` is not `Never`.
    ///
    /// The submitter is a container of the head Pod, and would submit the job again.
    Deny "rayjob/sidecar-restart-policy",
    checks: [Job => sidecar_restart_policy],
    example: Example::at(example::Place::new(Kind::RayJob, "spec.rayClusterSpec.headGroupSpec.template.spec"))
        .given("spec: {submissionMode: SidecarMode}")
        .bad("restartPolicy: Always")
        .good("restartPolicy: Never").finds(".restartPolicy"),
    since: Behaviour::SidecarMode.first(),
}

fn sidecar_restart_policy(job: &Job, report: &mut Report) {
    if job.mode != Some(Mode::Sidecar) {
        return;
    }
    let policy = job.spec.ray_cluster_spec().head_group_spec().template().spec().restart_policy();
    if !matches!(policy.as_str(), "" | "Never") {
        let problem = format_args!("SidecarMode does not allow the restartPolicy {policy} on the head");
        refuse(policy, problem, "write Never, or leave it out".unsafe_fix(Edit::set("Never")), report);
    }
}

rule! {
    /// The submitter runs the head's private image, without the head's `imagePullSecrets`.
    ///
    /// KubeRay's built-in submitter copies only the image. The namespace's default ServiceAccount may bring the Secret,
    /// so this only warns.
    Warn "rayjob/submitter-pull-secret",
    checks: [Job => pull_secret],
    example: Example::at(example::Place::new(Kind::RayJob, "spec.rayClusterSpec.headGroupSpec.template.spec"))
        .bad("imagePullSecrets: [{name: registry}]\ncontainers: [{name: ray, image: \"example.com/ml/ray:1\"}]")
        .good("containers: [{name: ray, image: \"rayproject/ray:2.56.0\"}]")
        .finds("spec.submitterPodTemplate"),
}

fn pull_secret(job: &Job, report: &mut Report) {
    let head = job.spec.ray_cluster_spec().head_group_spec().template().spec();
    let Some(ray) = head.containers().first().filter(|_| !head.image_pull_secrets().is_empty()) else { return };
    let (template, image) = (job.spec.submitter_pod_template(), ray.image().as_str());
    let own = template.spec();
    let uses_it = !template.is_set() || own.containers().first().is_some_and(|submitter| submitter.image() == image);
    let is_public = ImageReference::split(image).is_from_ray_project();
    if job.mode == Some(Mode::K8sJob)
        && uses_it
        && !is_public
        && own.image_pull_secrets().is_empty()
        && own.service_account_name().is_empty()
    {
        let message =
            "the submitter runs the head's image without its imagePullSecrets, so it may be unable to pull it";
        report.problem(template, message, "give submitterPodTemplate the same imagePullSecrets, or use SidecarMode");
    }
}
