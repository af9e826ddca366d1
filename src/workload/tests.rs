use super::environment::Environment;
use super::expansion::references;
use super::*;
use crate::model::Document;
use crate::rules::example::{self, Example, Place};

fn lowered<T>(place: Place, fragment: &str, read: impl FnOnce(&Workload<'_>) -> T) -> T {
    let object = Example::at(place).object(fragment);
    let document = Document::from_value(&object);
    let origin = Origin { kind: place.kind, namespace: None, object: document.root(), old: None };
    read(&Workload::of(origin, &Target::default()))
}

fn outline(workload: &Workload<'_>) -> Vec<String> {
    let line = |group: &PodGroup<'_>| {
        let PodCount { fewest, asked, most } = group.count;
        let containers: Vec<_> = group.containers.iter().map(|container| container.name).collect();
        format!("{} {fewest}/{asked}/{most} {}", group.name, containers.join(","))
    };
    workload.groups.iter().map(line).collect()
}

/// The values of the variables, then the command line, with `?` for what is unknown.
fn expanded(container: &str) -> Vec<String> {
    lowered(example::CONTAINER, container, |workload| {
        let group = &workload.groups[1];
        let environment = Environment::of(workload, group, group.spec.containers().first().expect("a container"));
        let values = environment.variables.iter().map(|variable| &variable.value);
        let values = values.chain(environment.command_line.iter().map(|word| &word.value));
        values.map(|value| value.with_gaps().replace(expansion::UNKNOWN, "?")).collect()
    })
}

#[test]
fn a_ray_job_has_its_cluster_and_its_submitter() {
    assert_eq!(
        lowered(example::RAY_JOB_SPEC, "rayClusterSpec: {enableInTreeAutoscaling: true}", outline),
        [
            "head 1/1/1 ray-head,autoscaler",
            "workers 0/1/4 wait-gcs-ready,ray-worker",
            "submitter 1/1/1 ray-job-submitter"
        ]
    );
    let on_existing = "clusterSelector: {ray.io/cluster: shared}";
    assert_eq!(lowered(example::RAY_JOB_SPEC, on_existing, outline), ["submitter 1/1/1 ray-job-submitter"]);
}

#[test]
fn workers_are_counted_within_their_bounds_and_by_host() {
    let count = |worker| lowered(example::WORKER, worker, |workload| workload.groups[1].count);
    assert_eq!(count("{replicas: 9, numOfHosts: 2}"), PodCount::exactly(8));
    assert_eq!(count("{replicas: 0, minReplicas: 2}"), PodCount::exactly(2));
    assert_eq!(count("{replicas: 3, suspend: true}"), PodCount { fewest: 0, asked: 0, most: 3 });
}

#[test]
fn a_replicated_job_has_hostnames_and_waits_for_others() {
    lowered(example::REPLICATED_JOB, "{replicas: 3, dependsOn: [{name: driver, status: Complete}]}", |workload| {
        let workers = &workload.groups[1];
        assert_eq!(workers.count, PodCount::exactly(6));
        assert_eq!(workers.waits_for, [Dependency { group: "driver", until_complete: true }]);
        assert_eq!(workers.hostnames.expect("hostnames").address("train", 2, 1), "train-workers-2-1.train");
    });
    assert!(lowered(example::JOB, "completionMode: NonIndexed", |workload| workload.groups[1].hostnames.is_none()));
}

#[test]
fn a_deadline_covers_every_attempt_and_every_job_that_is_waited_for() {
    let seconds = |place, fragment: &str| lowered(place, fragment, |workload| workload.deadline.map(|it| it.as_secs()));
    assert_eq!(seconds(example::RAY_JOB_SPEC, "{activeDeadlineSeconds: 60, backoffLimit: 2}"), Some(180));
    assert_eq!(seconds(example::RAY_JOB_SPEC, "backoffLimit: 2"), None);
    assert_eq!(seconds(example::JOB, "activeDeadlineSeconds: 60"), None, "the other job has no deadline");

    let chain = "
        replicatedJobs:
          - {name: a, template: {spec: {activeDeadlineSeconds: 10}}}
          - {name: b, template: {spec: {activeDeadlineSeconds: 20}}, dependsOn: [{name: a, status: Complete}]}
          - {name: c, template: {spec: {activeDeadlineSeconds: 25}}}
        failurePolicy:";
    assert_eq!(seconds(example::JOBSET_SPEC, &format!("{chain} {{maxRestarts: 1}}")), Some(60));
    let endless = format!("{chain} {{rules: [{{action: RestartJobSetAndIgnoreMaxRestarts}}]}}");
    assert_eq!(seconds(example::JOBSET_SPEC, &endless), None);
}

#[test]
fn an_init_container_runs_beside_only_the_sidecars_before_it() {
    let pod = "
        initContainers:
          - {restartPolicy: Always, resources: {requests: {cpu: 1, memory: 1}}}
          - {resources: {requests: {cpu: 8, memory: 1}}}
          - {restartPolicy: Always, resources: {requests: {cpu: 2, memory: 2}}}
        containers: [{resources: {limits: {cpu: 4, memory: 4}}}]";
    lowered(example::POD, pod, |workload| {
        let total = size::requests(workload.groups[1].spec);
        assert_eq!([total["cpu"], total["memory"]], [9.into(), 7.into()]);
    });
}

#[test]
fn a_variable_sees_only_those_before_it_and_the_command_line_sees_all() {
    let container = "
        env: [{name: A, value: $(B)}, {name: B, value: é}, {name: B, value: $(B)-$$(B)-$B-$(B}]
        args: [$(A) $(B), $(JOB_COMPLETION_INDEX), $(hostname)$]";
    assert_eq!(expanded(container), ["$(B)", "é", "é-$(B)-$B-$(B", "$(B) é-$(B)-$B-$(B", "?", "$(hostname)$"]);
    assert_eq!(references("$(A)$$(B)$(C)$(D").collect::<Vec<_>>(), ["A", "C"]);
}

#[test]
fn what_comes_from_elsewhere_is_unknown_unless_the_workload_says_it() {
    let container = r#"
        envFrom: [{configMapRef: {name: settings}}]
        env:
          - {name: SET, valueFrom: {fieldRef: {fieldPath: "metadata.labels['jobset.sigs.k8s.io/jobset-name']"}}}
          - {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        args: [$(SET)-$(IP)-$(OTHER)]"#;
    assert_eq!(expanded(container), ["train", "?", "train-?-?"]);
}

#[test]
fn variables_that_repeat_each_other_become_unknown() {
    let values = expanded(&format!("env: [{{name: A, value: x}}{}]", ", {name: A, value: $(A)$(A)}".repeat(60)));
    assert!(values.iter().all(|value| value.len() <= crate::shell::MAX_ARGUMENT_BYTES + 1));
    assert!(values[5] == "x".repeat(32) && values[60].contains('?'));
}

#[test]
fn a_long_value_is_repeated_only_while_the_budget_lasts() {
    let long = "x".repeat(100_000);
    let values = expanded(&format!("{{env: [{{name: A, value: {long}}}], args: [{}]}}", "$(A), ".repeat(1000)));
    assert!(values[10] == long && values[1000] == "?");
}
