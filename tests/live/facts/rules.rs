//! Each rule fires on a running server, and clears when the cluster changes.

use anteroom::cluster::knowledge::Source;
use anteroom::model::Kind;
use anteroom::rules::example::parse;
use anteroom::rules::registry;
use serde_json::{Value, json};

use crate::live::facts::fixtures::*;

const EXCLUSIVE: &str = "alpha.jobset.sigs.k8s.io/exclusive-topology";

struct Case {
    rule: &'static str,
    field: String,
    says: &'static str,
    workload: Value,
    /// What the cluster has while the rule fires.
    before: Vec<Value>,
    cure: Value,
}

fn claim(path: &str) -> Value {
    core(
        "PersistentVolumeClaim",
        path,
        "spec: {accessModes: [ReadWriteMany, ReadOnlyMany], resources: {requests: {storage: 1Gi}}}",
    )
}

fn node(name: &str, pool: &str, cpus: u32) -> Value {
    object(
        "v1",
        "Node",
        name,
        json!({"metadata": {"labels": {"pool": pool}}, "status": {"allocatable": {"cpu": cpus.to_string()}}}),
    )
}

fn missing_objects() -> Vec<Case> {
    let case = |rule, field: &str, says, workload, cure| Case {
        rule,
        field: field.replace("POD", POD),
        says,
        workload,
        before: vec![],
        cure,
    };
    vec![
        Case {
            before: vec![
                core("ServiceAccount", "refs/trainer", "{}"),
                core("ServiceAccount", "default/trainers", "{}"),
            ],
            ..case(
                "cluster/service-account-missing",
                "POD.serviceAccountName",
                "did you mean \"trainer\"?",
                jobset("refs", "serviceAccountName: trainers", "{}"),
                core("ServiceAccount", "refs/trainers", "{}"),
            )
        },
        case(
            "cluster/claim-missing",
            "POD.volumes[0].persistentVolumeClaim.claimName",
            "namespace \"refs\" has no PersistentVolumeClaim \"data\"",
            jobset("refs", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]", "{}"),
            claim("refs/data"),
        ),
        case(
            "cluster/priority-class-missing",
            "POD.priorityClassName",
            "no PriorityClass \"urgent\"",
            jobset("refs", "priorityClassName: urgent", "{}"),
            object("scheduling.k8s.io/v1", "PriorityClass", "urgent", json!({"value": 9})),
        ),
        case(
            "cluster/runtime-class-missing",
            "POD.runtimeClassName",
            "no RuntimeClass \"gvisor\"",
            jobset("refs", "runtimeClassName: gvisor", "{}"),
            object("node.k8s.io/v1", "RuntimeClass", "gvisor", json!({"handler": "runsc"})),
        ),
        case(
            "cluster/local-queue-missing",
            "metadata.labels[kueue.x-k8s.io/queue-name]",
            "no LocalQueue \"research\"",
            workload(Kind::RayJob, "refs", "metadata: {labels: {kueue.x-k8s.io/queue-name: research}}"),
            object("kueue.x-k8s.io/v1beta2", "LocalQueue", "refs/research", json!({})),
        ),
        case(
            "cluster/ray-cluster-missing",
            "spec.clusterSelector[ray.io/cluster]",
            "no RayCluster \"train\"",
            workload(Kind::RayJob, "refs", "spec: {rayClusterSpec: null, clusterSelector: {ray.io/cluster: train}}"),
            workload(Kind::RayCluster, "refs", "{}"),
        ),
    ]
}

fn policies() -> Vec<Case> {
    let quota = |path, hard: &str| core("ResourceQuota", path, &format!("spec: {{hard: {{{hard}}}}}"));
    let range =
        |path, bounds: &str| core("LimitRange", path, &format!("spec: {{limits: [{{type: Container, {bounds}}}]}}"));
    let level = |level| {
        core("Namespace", "secure", &format!("metadata: {{labels: {{pod-security.kubernetes.io/enforce: {level}}}}}"))
    };
    let mut multi_host = workload(Kind::RayCluster, "small", "spec: {enableInTreeAutoscaling: true}");
    json_patch::merge(
        &mut multi_host["spec"]["workerGroupSpecs"][0],
        &parse("{replicas: 3, minReplicas: 2, numOfHosts: 4}"),
    );
    let resources = format!("{POD}.containers[0].resources");
    let mounting = "
        spec:
          volumes: [{name: data, persistentVolumeClaim: {claimName: disk}}]
          containers: [{name: main, image: 'train:1', resources: {requests: {cpu: 40}}}]";
    vec![
        Case {
            rule: "cluster/quota-exceeded",
            field: "spec".to_owned(),
            says: "18500m (head 2500m + workers 8 x 2), but ResourceQuota \"cpu\" allows 18",
            workload: multi_host,
            before: vec![quota("small/cpu", "requests.cpu: 18")],
            cure: quota("small/cpu", "requests.cpu: 18500m"),
        },
        Case {
            rule: "cluster/quota-needs-resources",
            field: resources.clone(),
            says: "set requests.memory",
            workload: jobset("metered", "{}", "{}"),
            before: vec![quota("metered/memory", "memory: 1Ti")],
            cure: range("metered/defaults", "defaultRequest: {memory: 1Gi}"),
        },
        Case {
            rule: "cluster/limit-range",
            field: resources.clone(),
            says: "has limits.memory 3Gi, but LimitRange \"bounds\" allows at most 2Gi",
            workload: jobset("bounded", "{}", "resources: {limits: {memory: 3Gi}}"),
            before: vec![range("bounded/bounds", "max: {memory: 2Gi}")],
            cure: range("bounded/bounds", "max: {memory: 3Gi}"),
        },
        Case {
            rule: "cluster/pod-security",
            field: format!("{POD}.hostIPC"),
            says: "baseline, forbids hostIPC",
            workload: jobset("secure", "hostIPC: true", "{}"),
            before: vec![level("baseline")],
            cure: level("privileged"),
        },
        Case {
            rule: "cluster/pod-too-large",
            field: resources,
            says: "unless an autoscaler adds such a node; request at most cpu 16",
            workload: jobset("refs", "nodeSelector: {pool: batch}", "resources: {requests: {cpu: 17}}"),
            before: vec![node("batch-1", "batch", 16), node("web-1", "web", 64)],
            cure: node("batch-2", "batch", 17),
        },
        Case {
            rule: "cluster/no-matching-node",
            field: format!("{POD}.nodeSelector[pool]"),
            says: "did you mean \"batch\"?",
            workload: jobset("refs", "nodeSelector: {pool: batch2}", "{}"),
            before: vec![],
            cure: node("batch-3", "batch2", 1),
        },
        Case {
            rule: "cluster/exclusive-topology-missing",
            field: format!("metadata.annotations[{EXCLUSIVE}]"),
            says: "no node has the label \"rack\"",
            workload: merged(jobset("refs", "{}", "{}"), &json!({"metadata": {"annotations": {EXCLUSIVE: "rack"}}})),
            before: vec![],
            cure: merged(node("racked-1", "web", 1), &parse("metadata: {labels: {rack: r1}}")),
        },
        Case {
            rule: "cluster/claim-access-mode",
            field: format!("{POD}.volumes[0].persistentVolumeClaim.claimName"),
            says: "no node is large enough for all of them",
            workload: jobset_of("refs", 2, &parse(mounting)),
            before: vec![merged(claim("refs/disk"), &parse("spec: {accessModes: [ReadWriteOnce]}"))],
            cure: node("web-2", "web", 80),
        },
    ]
}

#[test]
fn every_rule_fires_and_then_clears_with_no_more_rights_than_declared() {
    let cluster = cluster();
    apply(&cluster, &["refs", "small", "metered", "bounded"].map(|name| core("Namespace", name, "{}")));
    let permissions: Vec<_> = Source::all().flat_map(Source::permissions).collect();
    let server = serve(&account(&cluster, "rules", &permissions), &[ALL_FACTS]);

    let cases: Vec<_> = missing_objects().into_iter().chain(policies()).collect();
    let untested: Vec<_> =
        registry::ids().filter(|id| id.starts_with("cluster/") && cases.iter().all(|case| case.rule != *id)).collect();
    assert!(untested.is_empty(), "{untested:?}");

    apply(&cluster, &cases.iter().flat_map(|case| case.before.clone()).collect::<Vec<_>>());
    for Case { rule, field, says, workload, .. } in &cases {
        let says_it = || Some(said(&server, workload, rule, field)).filter(|(_, line)| line.contains(says));
        assert_eq!(crate::support::server::poll(&format!("{rule} says {says}"), says_it).0, Said::Warning);
    }
    apply(&cluster, &cases.iter().map(|case| case.cure.clone()).collect::<Vec<_>>());
    for Case { rule, field, workload, .. } in &cases {
        wait_for(Said::Nothing, &server, workload, rule, field);
    }

    cluster.kubectl(&["delete", "serviceaccount", "-n", "refs", "trainers"]).success();
    wait_for(Said::Warning, &server, &cases[0].workload, cases[0].rule, &cases[0].field);
}

#[test]
fn a_jobset_may_reuse_a_claim_that_the_cluster_has_filled_in() {
    let cluster = cluster();
    let bound = merged(claim("reuse/data-train"), &parse("spec: {volumeName: pv-1, storageClassName: nfs}"));
    apply(&cluster, &[core("Namespace", "reuse", "{}"), bound]);
    let server = serve(&cluster.kubeconfig(), &["--facts=claims"]);
    let claiming = |retention: &str, spec: &str| {
        let spec = merged(
            parse("{accessModes: [ReadOnlyMany, ReadWriteMany], resources: {requests: {storage: 1024Mi}}}"),
            &parse(spec),
        );
        let policy = json!({"retentionPolicy": {"whenDeleted": retention}, "templates": [{"metadata": {"name": "data"}, "spec": spec}]});
        merged(
            jobset("reuse", "{}", "volumeMounts: [{name: data, mountPath: /data}]"),
            &json!({"spec": {"volumeClaimPolicies": [policy]}}),
        )
    };
    let (retention, when_deleted) =
        ("jobset/claim-existing-retention", "spec.volumeClaimPolicies[0].retentionPolicy.whenDeleted");

    wait_for(Said::Denial, &server, &claiming("Delete", "{}"), retention, when_deleted);
    assert_eq!(server.validate(&claiming("Retain", "{}"))["allowed"], true);
    for (different, key) in [
        ("storageClassName: ssd", "storageClassName"),
        ("storageClassName: ''", "storageClassName"),
        ("accessModes: [ReadWriteOnce]", "accessModes"),
        ("resources: {requests: {storage: 1G}}", "storage"),
    ] {
        let (said, line) = said(
            &server,
            &claiming("Retain", different),
            "jobset/claim-existing-spec",
            "spec.volumeClaimPolicies[0].templates[0].spec",
        );
        assert!(said == Said::Denial && line.contains(&format!("differs in {key},")), "{different}: {line}");
    }
    let stored = merged(claiming("Delete", "{}"), &json!({"metadata": {"resourceVersion": "7"}}));
    assert_eq!(server.validate(&stored)["allowed"], true, "a stored JobSet made that claim itself");

    // No controller removes the finalizer, so the claim stays as one that is being deleted.
    cluster.kubectl(&["delete", "pvc", "-n", "reuse", "data-train", "--wait=false"]).success();
    wait_for(Said::Nothing, &server, &claiming("Delete", "{}"), retention, when_deleted);
}
