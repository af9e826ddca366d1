//! Workloads inside Kubeflow's runtimes and AppWrappers.

use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use anteroom::yaml::first_value;
use serde_json::{Value, json};

use crate::support::check::{check, edited, example, file, report, summary};

const RUNTIME: &str = "\
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {name: torch}
spec:
  mlPolicy: {numNodes: 2, torch: {}}
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
            spec:
              template:
                spec:
                  containers:
                    - name: node
                      command: [torchrun, '--nnodes=$(PET_NNODES)', train.py]
";
const JOB: &str = "spec.template.spec.replicatedJobs[0]";
const POD: &str = "spec.template.spec.replicatedJobs[0].template.spec.template.spec";

/// The denials and the warnings for the runtime with each `from` replaced.
fn runtime(edits: &[(&str, &str)]) -> [Vec<String>; 2] {
    let text = edits.iter().fold(RUNTIME.to_owned(), |text, (from, to)| {
        assert!(text.contains(from), "{from}");
        text.replacen(from, to, 1)
    });
    let report = report(&[], text);
    assert_eq!(report["objects"].as_array().unwrap().len(), 1, "{report}");
    ["deny", "warn"].map(|severity| summary(&report, severity))
}

fn app_wrapper(components: &[&str]) -> Value {
    let components: Vec<_> = components.iter().map(|text| json!({"template": first_value(text).unwrap()})).collect();
    json!({
        "apiVersion": "workload.codeflare.dev/v1beta2", "kind": "AppWrapper",
        "metadata": {"name": "all", "namespace": "ml"}, "spec": {"components": components},
    })
}

#[test]
fn what_trainer_fills_in_is_not_missed() {
    let mount = "volumeMounts: [{name: mpi-ssh-auth, mountPath: /keys}]\n                      command:";
    let coordinator = "coordinator: {replicatedJob: node, podIndex: 1}\n      replicatedJobs:";
    for edits in [
        &[][..],
        &[("ClusterTrainingRuntime", "TrainingRuntime")],
        &[("torch: {}", "mpi: {}"), ("command:", mount)],
        &[("replicatedJobs:", coordinator)],
    ] {
        assert_eq!(runtime(edits), [[""; 0]; 2], "{edits:?}");
    }
}

#[test]
fn a_fault_in_a_runtime_is_denied_at_its_real_path() {
    for (from, to, expected) in [
        ("- name: node", "- name: no_de", format!("jobset/job-name {JOB}.name")),
        ("command:", "comand:", format!("schema/unknown-field {POD}.containers[0].comand")),
        ("step: trainer", "step: other", format!("pod/image-required {POD}.containers[0].image")),
        (
            "  - name: node\n                      ",
            "  - name: side\n                      image: example.com/side:1\n                      ",
            format!("trainjob/step-container {POD}.containers[0].name"),
        ),
        (
            "  template:\n                spec",
            "  parallelism: two\n              template:\n                spec",
            format!("schema/wrong-type {JOB}.template.spec.parallelism"),
        ),
    ] {
        assert_eq!(runtime(&[(from, to)])[0], [expected]);
    }
    let object = &report(&[], RUNTIME.replace("command:", "comand:"))["objects"][0];
    assert_eq!([&object["kind"], &object["name"]], ["ClusterTrainingRuntime", "torch"]);
    assert_eq!([&object["findings"][0]["line"], &object["findings"][0]["column"]], [18, 23]);
}

#[test]
fn what_a_train_job_could_mend_only_warns_and_can_be_silenced() {
    let mount = ("command:", "volumeMounts: [{name: data, mountPath: /data}]\n                      command:");
    assert_eq!(runtime(&[mount]), [vec![], vec![format!("pod/mount-volume {POD}.containers[0].volumeMounts[0].name")]]);
    let ignore = ("{name: torch}", "{name: torch, annotations: {anteroom.dev/ignore: pod/mount-volume}}");
    assert_eq!(runtime(&[mount, ignore]), [[""; 0]; 2]);
}

#[test]
fn an_app_wrapper_is_one_object_with_the_findings_of_all_its_workloads() {
    let cluster = edited("raycluster", "minReplicas: 1", "minReplicas: 9");
    let set = edited("jobset", "[workers]", "[worker]");
    let report = report(&[], app_wrapper(&["{apiVersion: v1, kind: Service}", &cluster, &set]).to_string());
    assert_eq!(
        summary(&report, "deny"),
        [
            "ray/min-above-max spec.components[1].template.spec.workerGroupSpecs[0].minReplicas",
            "jobset/success-policy-target spec.components[2].template.spec.successPolicy.targetReplicatedJobs[0]",
        ]
    );
    let [object] = &report["objects"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!([&object["kind"], &object["namespace"], &object["name"]], ["AppWrapper", "ml", "all"]);
}

#[test]
fn an_unknown_field_in_an_app_wrapper_is_dropped_and_not_refused() {
    let report = report(&[], app_wrapper(&[&edited("raycluster", "rayVersion", "rayVersoin")]).to_string());
    assert_eq!(summary(&report, "deny"), [""; 0]);
    assert_eq!(summary(&report, "warn"), ["schema/unknown-field spec.components[0].template.spec.rayVersoin"]);
    assert!(report["objects"][0]["findings"][0]["message"].as_str().unwrap().ends_with("it would be dropped"));
}

#[test]
fn the_contents_of_an_app_wrapper_are_in_its_queue() {
    let queue = |name| {
        let metadata = format!("{{name: {name}, namespace: ml}}");
        format!(
            "{{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {metadata}, spec: {{clusterQueue: {name}}}}}"
        )
    };
    let cluster_queue = |name, cpus| {
        let flavors = format!(
            "[{{name: any, resources: [{{name: cpu, nominalQuota: {cpus}}}, {{name: memory, nominalQuota: 1Ei}}]}}]"
        );
        let spec = format!(
            "{{namespaceSelector: {{}}, resourceGroups: [{{coveredResources: [cpu, memory], flavors: {flavors}}}]}}"
        );
        format!("{{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {{name: {name}}}, spec: {spec}}}")
    };
    let flavor = "{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: any}}".to_owned();
    let objects = [queue("default"), cluster_queue("default", 1), queue("large"), cluster_queue("large", 100), flavor];
    let cluster = file(objects.join("\n---\n"));

    // The RayJob does not shut its cluster down, which Kueue asks only of a RayJob that it queues itself.
    let components = [Kind::RayJob, Kind::JobSet].map(|kind| healthy(kind).to_string());
    let in_queue = |name: Option<&str>| {
        let mut wrapper = app_wrapper(&[&components[0], &components[1]]);
        wrapper["metadata"]["labels"] = json!(name.map(|name| json!({"kueue.x-k8s.io/queue-name": name})));
        summary(&report(&["--cluster-from", cluster.path().to_str().unwrap()], wrapper.to_string()), "warn")
    };
    assert_eq!(in_queue(Some("large")), [""; 0]);
    assert_eq!(in_queue(Some("lrage")), ["cluster/local-queue-missing metadata.labels[kueue.x-k8s.io/queue-name]"]);
    let in_default = in_queue(None);
    assert!(in_default.len() == 2 && in_default.iter().all(|line| line.starts_with("kueue/")), "{in_default:?}");
}

#[test]
fn a_train_job_is_merged_with_a_runtime_that_comes_later_in_the_files() {
    let mut job = healthy(Kind::TrainJob);
    job["spec"]["trainer"]["env"] = json!([{"name": "PET_NNODES", "value": "2"}]);
    let denials = |runtimes: &[&str]| summary(&report(&[], format!("{job}\n---\n{}", runtimes.join("---\n"))), "deny");
    assert_eq!(denials(&[RUNTIME]), ["trainjob/reserved-variable spec.trainer.env[0].name"]);
    assert_eq!(denials(&[RUNTIME, &RUNTIME.replace("torch: {}", "jax: {}")]), [""; 0], "either may be the one applied");

    let faulty = RUNTIME.replace("command:", "imagePullPolicy: never\n                      command:");
    let finding = &report(&[], format!("{}\n---\n{faulty}", healthy(Kind::TrainJob)))["objects"][0]["findings"][0];
    assert_eq!(finding["field"], "spec.runtimeRef");
    let field = format!("{POD}.containers[0].imagePullPolicy");
    assert_eq!(finding["related"], json!({"kind": "ClusterTrainingRuntime", "name": "torch", "field": field}));
}

#[test]
fn a_wrapper_of_other_kinds_is_skipped_and_none_is_printed_as_stored() {
    assert_eq!(report(&[], app_wrapper(&["{apiVersion: v1, kind: Pod}"]).to_string())["skipped"], 1);
    let run = check(&["--print-stored", "-"], app_wrapper(&[&example("good/jobset")]).to_string());
    assert_eq!((run.code, &*run.stdout), (0, ""));
}

#[test]
fn what_is_embedded_gets_the_defaults_of_its_wrappers_namespace() {
    let class = "object.spec.replicatedJobs[0].template.spec.template.spec.priorityClassName";
    let policy = format!("policies: [{{id: site/class, require: 'has({class})', match: {{kinds: [JobSet]}}}}]");
    let denials = |namespace: &str| {
        let config = file(format!("defaults: [{{namespaces: [{namespace}], priorityClassName: batch}}]\n{policy}"));
        let input = app_wrapper(&[&example("good/jobset")]).to_string();
        summary(&report(&["--config", config.path().to_str().unwrap()], input), "deny")
    };
    assert_eq!(denials("ml"), [""; 0]);
    assert!(denials("other")[0].starts_with("site/class spec.components[0].template"));
}
