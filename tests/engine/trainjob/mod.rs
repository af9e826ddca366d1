//! TrainJobs, judged as the JobSets that they become.

mod recorded;

use anteroom::facts::Discovered;
use anteroom::model::{Kind, Operator};
use anteroom::rules::example::{healthy, merge_at};
use serde_json::json;

use crate::support::case::{Case, a};

const RUNTIME_JOB: &str = "template.spec.replicatedJobs[0]";
const RUNTIME_CONTAINER: &str = "template.spec.replicatedJobs[0].template.spec.template.spec.containers[0]";
const PATCHED_POD: &str =
    "spec.runtimePatches[0].trainingRuntimeSpec.template.spec.replicatedJobs[0].template.spec.template.spec";

/// The healthy TrainJob, with the healthy runtime after each fragment is merged into its spec at a path.
fn with_runtime(edits: &[(&str, &str)]) -> Case {
    let mut spec = healthy(Kind::ClusterTrainingRuntime)["spec"].take();
    for (path, fragment) in edits {
        merge_at(&mut spec, path, fragment);
    }
    a(Kind::TrainJob).facts(&json!({"runtimes": {"cluster": {"torch": spec}}}).to_string())
}

fn patched(case: Case, pod: &str) -> Case {
    let job = format!("{{name: node, template: {{spec: {{template: {{spec: {pod}}}}}}}}}");
    let spec = format!("{{template: {{spec: {{replicatedJobs: [{job}]}}}}}}");
    case.with("spec", &format!("runtimePatches: [{{manager: example.com/me, trainingRuntimeSpec: {spec}}}]"))
}

#[test]
fn a_finding_lands_on_the_train_jobs_field_that_caused_it() {
    with_runtime(&[]).passes();
    let trainer = |fragment| with_runtime(&[]).with("spec.trainer", fragment);
    trainer("image: ''").gets("deny pod/image-required", "spec.trainer.image");
    trainer("command: [torchrun, --nnodes=4, train.py]").gets("warn train/node-count", "spec.trainer.command[1]");
    with_runtime(&[(RUNTIME_CONTAINER, "image: null")])
        .with("spec.trainer", "image: null")
        .gets("deny pod/image-required", "spec.trainer.image");
    with_runtime(&[])
        .with("metadata", &format!("name: {}", "x".repeat(49)))
        .gets("deny jobset/pod-name", "metadata.name");
    patched(with_runtime(&[]), "{containers: [{name: node, volumeMounts: [{name: data, mountPath: /data}]}]}")
        .gets("deny pod/mount-volume", &format!("{PATCHED_POD}.containers[0].volumeMounts[0].name"));
}

#[test]
fn a_fault_of_the_runtime_lands_on_the_reference_and_names_the_runtimes_field() {
    let case = with_runtime(&[(RUNTIME_CONTAINER, "volumeMounts: [{name: data, mountPath: /data}]")]);
    case.gets("deny pod/mount-volume", "spec.runtimeRef");
    let finding = &case.findings()[0];
    let related = format!("from ClusterTrainingRuntime torch, spec.{RUNTIME_CONTAINER}.volumeMounts[0].name");
    assert_eq!(finding.related.as_ref().unwrap().to_string(), related);
    assert_eq!(finding.fix, None);

    patched(case, "{volumes: [{name: data, emptyDir: {}}]}").passes();
}

#[test]
fn a_clash_of_the_two_lands_on_the_train_jobs_part() {
    let case = with_runtime(&[(RUNTIME_CONTAINER, "resources: {requests: {cpu: 4}, limits: {cpu: 4}}")]);
    let [finding] = &case.findings()[..] else { panic!("{:?}", case.lines()) };
    assert!(finding.is_denial() && finding.field.to_string().starts_with("spec.trainer.resourcesPerNode"), "{finding}");
}

#[test]
fn without_the_runtime_only_what_the_train_job_shows_is_judged() {
    let alone = || a(Kind::TrainJob);
    alone().with("spec.trainer", "{image: null, resourcesPerNode: {requests: {nvidia.com/gpu: 1}}}").passes();
    patched(alone(), "{containers: [{name: side, volumeMounts: [{name: data, mountPath: /data}]}]}").passes();
    let denials = patched(alone(), "{tolerations: [{key: a, operator: Exists, value: b}]}").denials();
    assert!(matches!(&denials[..], [one] if one.contains(&format!("{PATCHED_POD}.tolerations[0]"))), "{denials:?}");
    alone().with("spec.trainer", "image: ''").gets("deny pod/image-required", "spec.trainer.image");
}

#[test]
fn kueue_queues_a_train_job_by_its_own_label() {
    let case = a(Kind::TrainJob).facts("localQueues: [ml/research]");
    case.with("metadata", "labels: {kueue.x-k8s.io/queue-name: reserch}")
        .gets("warn cluster/local-queue-missing", "metadata.labels[kueue.x-k8s.io/queue-name]");
}

#[test]
fn a_train_jobs_pods_are_judged_with_the_defaults_that_its_jobset_will_get() {
    let policy = "policies: [{id: site/class, each: group, require: \"group.priorityClassName == 'batch'\"}]";
    assert!(!with_runtime(&[]).config(policy).verdict().allowed());
    let with_default = with_runtime(&[]).config(&format!("{policy}\ndefaults: [{{priorityClassName: batch}}]"));
    with_default.passes();
    assert_eq!(with_default.defaulted().object, healthy(Kind::TrainJob));
}

#[test]
fn a_reference_to_one_of_trainers_variables_is_sent_to_the_command() {
    let case = with_runtime(&[]).with("spec.trainer", "env: [{name: RANK, value: $(PET_NODE_RANK)}]");
    case.gets("warn train/variable-order", "spec.trainer.env[0].value");
    assert!(case.findings()[0].hint.ends_with("in the command instead"));
    case.with("spec.trainer", "{env: null, args: [--rank=$(PET_NODE_RANK)]}").passes();
}

#[test]
fn a_policy_only_warns_of_what_a_runtime_alone_shows() {
    let runtime =
        |policy: &str| a(Kind::ClusterTrainingRuntime).config(&format!("policies: [{{id: site/a, {policy}}}]"));
    runtime("images: {allow: [other.example/*]}").gets("warn site/a", "containers[0].image");
    runtime("each: container, require: '!has(container.spec.envFrom)'").passes();
    runtime("requireLabels: [team]").passes();
    runtime("maxTotal: {cpu: 1}").passes();
}

#[test]
fn a_container_that_only_receives_torchs_variables_runs_no_torchrun() {
    let injection = "torch: {envInjection: {targets: [{jobName: node, containerNames: [preflight]}]}}";
    let pod = format!("{RUNTIME_JOB}.template.spec.template.spec");
    let preflight = "initContainers: [{name: preflight, image: 'example.com/check:1', command: [/preflight]}]";
    with_runtime(&[("mlPolicy", injection), (&pod, preflight)])
        .with("spec.trainer", "{numProcPerNode: 1, resourcesPerNode: {limits: {nvidia.com/gpu: 1}}}")
        .passes();

    let container = "spec.replicatedJobs[0].template.spec.template.spec.containers[0]";
    let jobset = a(Kind::JobSet).with(container, "env: [{name: PET_NPROC_PER_NODE, value: auto}]");
    jobset.gets("warn train/processes-without-gpu", ".env[0].value");
    let step = "labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}";
    jobset.with("spec.replicatedJobs[0].template.metadata", step).passes();
}

#[test]
fn with_another_release_of_trainer_the_merge_only_warns() {
    let mut case = with_runtime(&[]).with("spec.trainer", "env: [{name: PET_NNODES, value: '2'}]");
    case.gets("deny trainjob/reserved-variable", "spec.trainer.env[0].name");
    case.engine.target.discovered = Some(Discovered { unknown: vec![Operator::Trainer], ..Discovered::default() });
    case.gets("warn trainjob/reserved-variable", "spec.trainer.env[0].name");
}

#[test]
fn an_edit_of_the_runtime_never_blocks_a_stored_train_job() {
    let case = with_runtime(&[(RUNTIME_JOB, "name: renamed")]).with("spec", "suspend: true").stored();
    assert_eq!(patched(case, "{nodeSelector: {pool: gpu}}").with("spec", "suspend: false").denials(), [""; 0]);
}

#[test]
fn the_jobset_that_trainer_writes_is_never_denied() {
    let owner = "{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, name: train, uid: '1', controller: true}";
    let jobset = || a(Kind::JobSet).with("metadata", &format!("ownerReferences: [{owner}]"));
    for case in [jobset(), jobset().stored()] {
        let case = case.with("spec.replicatedJobs[0].template.spec.template.spec.containers[0]", "image: ''");
        assert!(case.verdict().allowed() && !case.findings().is_empty(), "{:?}", case.lines());
    }
}

#[test]
fn a_merge_that_would_repeat_too_much_is_not_made() {
    let job = healthy(Kind::ClusterTrainingRuntime)["spec"]["template"]["spec"]["replicatedJobs"][0].take();
    let jobs = json!({"replicatedJobs": vec![job; 100]}).to_string();
    with_runtime(&[("template.spec", &jobs)])
        .edit(|job| job["spec"]["trainer"]["args"] = json!(["x".repeat(100_000)]))
        .gets("warn anteroom/too-large-to-merge", "spec");
}
