//! The container that submits a job: in a Job of its own, or beside the head.

use super::{Job, Mode, SPEC};
use crate::model::values::image_reference::ImageReference;
use crate::rules::checks;
use crate::rules::prelude::*;
use crate::rules::ray::refuse;
use crate::workload::devices::is_accelerator;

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
    let pod = template.spec();
    let is_template = job.workload.kind == Kind::RayCronJob;
    let hint = "add one with a Ray image, or remove submitterPodTemplate to get the built-in submitter";
    // A RayCronJob's template may omit `restartPolicy`, because each RayJob gets the default when it is created.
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
    since: Behaviour::SidecarMode,
}

fn sidecar_options(job: &Job, report: &mut Report) {
    if job.mode != Some(Mode::Sidecar) {
        return;
    }
    let options = [job.spec.submitter_pod_template().node(), job.spec.submitter_config().node()];
    for field in options.map(Opaque::view).into_iter().filter_map(Field::if_set) {
        refuse(
            field,
            "SidecarMode has no submitter Job for this field to configure",
            "remove it, or use K8sJobMode",
            report,
        );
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
    since: Behaviour::SidecarMode,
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

/// Whether all of the head's `imagePullSecrets` are defaults that the submitter will get too. A RayCronJob's built-in
/// submitter gets its defaults later, when each RayJob is created.
fn submitter_gets_same_defaults(workload: &Workload, head: kinds::PodSpec) -> bool {
    if !workload.is_template {
        return false;
    }
    let defaulted: Seen<_> = workload.defaulted_fields().into_iter().map(|field| field.extent().start).collect();
    head.image_pull_secrets().iter().all(|secret| defaulted.contains(&secret.node().extent().start))
}

fn pull_secret(job: &Job, report: &mut Report) {
    let head = job.spec.ray_cluster_spec().head_group_spec().template().spec();
    if job.mode != Some(Mode::K8sJob)
        || head.image_pull_secrets().is_empty()
        || submitter_gets_same_defaults(job.workload, head)
    {
        return;
    }
    let Some(ray) = head.containers().first() else { return };
    let template = job.spec.submitter_pod_template();
    let image = ray.image().as_str();
    let own = template.spec();
    let uses_head_image =
        !template.is_set() || own.containers().first().is_some_and(|submitter| submitter.image() == image);
    let is_public = ImageReference::split(image).is_from_ray_project();
    if uses_head_image && !is_public && own.image_pull_secrets().is_empty() && own.service_account_name().is_empty() {
        let message =
            "the submitter runs the head's image without its imagePullSecrets, so it may fail with ImagePullBackOff";
        report.problem(template, message, "give submitterPodTemplate the same imagePullSecrets, or use SidecarMode");
    }
}

rule! {
    /// The submitter asks for a GPU or another accelerator.
    ///
    /// It only sends the job to the cluster and follows its log, and holds the device for the whole run. Nothing is
    /// said of a submitter whose own `command` may do more than `ray job submit`.
    Warn "rayjob/submitter-accelerator",
    checks: [Job => accelerator],
    example: Example::at(example::Place::new(Kind::RayJob, "spec.submitterPodTemplate.spec"))
        .given("spec: {submitterPodTemplate: {spec: {restartPolicy: Never}}}")
        .bad("containers: [{name: submit, image: \"rayproject/ray:2.56.0\", resources: {limits: {nvidia.com/gpu: 1}}}]")
        .good("containers: [{name: submit, image: \"rayproject/ray:2.56.0\", resources: {limits: {cpu: 1}}}]")
        .finds(".containers[0].resources.limits[nvidia.com/gpu]"),
}

fn accelerator(job: &Job, report: &mut Report) {
    let Some(submitter) = job.spec.submitter_pod_template().spec().containers().first() else { return };
    let mut words = submitter.command().iter().chain(submitter.args());
    let only_submits = submitter.command().is_empty() || words.any(|word| word.as_str().contains("ray job submit"));
    if job.mode != Some(Mode::K8sJob) || !only_submits {
        return;
    }
    for (name, amount) in submitter.resources().limits().iter() {
        if is_accelerator(name) && amount.get().is_some_and(Quantity::is_positive) {
            let message =
                "the submitter only sends the job and follows its log, so this device is idle for the whole run";
            let hint = "remove it from the limits and requests; to give the entrypoint a GPU, set entrypointNumGpus";
            report.problem(amount, message, hint);
        }
    }
}
