//! The `kueue/` rules. The verdicts follow Kueue's source.

use anteroom::engine::Engine;
use anteroom::model::Kind;
use anteroom::rules::example::{self, healthy, merge_at, parse};
use serde_json::{Value, json};

use crate::support::case::{Case, a};
use crate::support::objects::{NOTHING, admit};

const LABEL: &str = "metadata.labels[kueue.x-k8s.io/queue-name]";
const STORED: &str = "metadata: {resourceVersion: '7'}";
const WORKER_POD: &str = "spec.workerGroupSpecs[0].template.spec";

const ELASTIC: Edit = ("metadata.annotations", "kueue.x-k8s.io/elastic-job: 'true'");

/// A path, and the fragment to merge in there.
type Edit<'a> = (&'a str, &'a str);

/// A healthy object in the queue `q`, with `edits`. Each Pod has 2 CPUs and 8Gi.
fn queued(kind: Kind, edits: &[Edit]) -> Value {
    let mut object = healthy(kind);
    merge_at(&mut object, "metadata.labels", "kueue.x-k8s.io/queue-name: q");
    if kind == Kind::RayJob {
        merge_at(&mut object, "spec", "shutdownAfterJobFinishes: true");
    }
    edits.iter().for_each(|(path, fragment)| merge_at(&mut object, path, fragment));
    object
}

/// Facts in which `q` feeds the ClusterQueue `cq`. Each flavor has a name, a number of CPUs and a spec.
fn facts(flavors: &[(&str, &str, &str)]) -> Value {
    let quotas = flavors.iter().map(|(name, cpus, _)| {
        json!({"name": name, "resources": [{"name": "cpu", "nominalQuota": cpus}, {"name": "memory", "nominalQuota": "1Ti"}]})
    });
    let groups = json!([{"coveredResources": ["cpu", "memory"], "flavors": Vec::from_iter(quotas)}]);
    json!({
        "localQueues": {"ml/q": {"clusterQueue": "cq"}},
        "queues": {"cohorts": [], "clusterQueues": {"cq": {"namespaceSelector": {}, "resourceGroups": groups}}},
        "resourceFlavors": Value::from_iter(flavors.iter().map(|(name, _, spec)| (*name, parse(spec)))),
    })
}

fn cpus(quota: &str) -> Value {
    facts(&[("a", quota, "{}")])
}

fn with(mut value: Value, path: &str, fragment: &str) -> Value {
    merge_at(&mut value, path, fragment);
    value
}

/// The whole line of each finding of the family.
fn lines(facts: &Value, object: &Value, old: Option<&Value>) -> Vec<String> {
    let facts: anteroom::facts::Facts = serde_json::from_value(facts.clone()).expect("valid facts");
    let verdict = admit(&Engine { facts: facts.into(), ..Engine::default() }, object, old);
    assert!(!verdict.faulted, "{verdict:?}");
    verdict.findings.iter().filter(|finding| finding.rule.family() == "kueue").map(ToString::to_string).collect()
}

/// Each finding of the family as `rule field`.
fn found(facts: &Value, object: &Value) -> Vec<String> {
    let brief = |line: &String| {
        let (field, rule) = (line.split_once(": ").expect("a field").0, line.rsplit_once("[kueue/").expect("a rule").1);
        format!("{} {field}", rule.trim_end_matches(']'))
    };
    lines(facts, object, None).iter().map(brief).collect()
}

#[test]
fn a_workload_fits_exactly_the_quota_that_kueue_counts_for_it() {
    let (worker, head) = ("spec.workerGroupSpecs[0]", example::HEAD_CONTAINER.path);
    let elastic = ("metadata.annotations", "kueue.x-k8s.io/elastic-job: 'true'");
    let sidecar = "initContainers: [{name: a, restartPolicy: Always, resources: {limits: {cpu: 1}}}, {name: b, resources: {limits: {cpu: 4}}}]";
    let cases: [(Kind, &[Edit], i64); 17] = [
        (Kind::JobSet, &[], 6000),
        (Kind::JobSet, &[(example::JOB.path, "{parallelism: 9, completions: 3}")], 8000),
        (Kind::JobSet, &[(example::REPLICATED_JOB.path, "dependsOn: [{name: driver, status: Complete}]")], 6000),
        (Kind::JobSet, &[(example::POD.path, sidecar)], 12_000),
        (Kind::JobSet, &[(example::POD.path, "resources: {limits: {cpu: 3}}")], 8000),
        (Kind::JobSet, &[(example::POD.path, "overhead: {cpu: 250m}")], 6500),
        (Kind::RayCluster, &[(worker, "{replicas: 2, numOfHosts: 4, suspend: true}")], 18_000),
        (Kind::RayCluster, &[(worker, "{replicas: null, minReplicas: 3}")], 2000),
        (Kind::RayCluster, &[(worker, "{replicas: 5, maxReplicas: 4}")], 12_000),
        // KubeRay's init container of 200m is unknown to Kueue.
        (Kind::RayCluster, &[(example::WORKER_CONTAINER.path, "resources: {requests: {cpu: 100m}}")], 2100),
        (Kind::RayCluster, &[elastic, ("spec", "enableInTreeAutoscaling: true")], 4500),
        (
            Kind::RayCluster,
            &[("metadata.annotations", "ray.io/ft-enabled: 'true'"), (head, "resources: {requests: {cpu: 1m}}")],
            2200,
        ),
        // The cleanup's request is filled in before the limit could be.
        (Kind::RayCluster, &[("spec", "gcsFaultToleranceOptions: {redisAddress: 'redis:6379'}")], 2200),
        (Kind::RayJob, &[], 4500),
        (Kind::RayJob, &[("spec", "submissionMode: SidecarMode")], 4500),
        (Kind::RayJob, &[("spec", "submissionMode: HTTPMode")], 4000),
        (Kind::RayService, &[], 4000),
    ];
    for (kind, edits, millis) in cases {
        let object = queued(kind, edits);
        assert_eq!(found(&cpus(&format!("{millis}m")), &object), NOTHING, "{edits:?}");
        assert_eq!(found(&cpus(&format!("{}m", millis - 1)), &object), ["quota-exceeded spec"], "{edits:?}");
    }
}

#[test]
fn the_message_gives_the_sums() {
    let message = |facts: Value| lines(&facts, &queued(Kind::JobSet, &[]), None).concat();
    let lender = "{cohortName: all, resourceGroups: [{coveredResources: [cpu], flavors: [{name: a, resources: [{name: cpu, nominalQuota: 3}]}]}]}";
    let borrowing = with(cpus("2"), "queues.clusterQueues", &format!("{{cq: {{cohortName: all}}, lender: {lender}}}"));
    for (facts, expected) in [
        (
            borrowing,
            r#"cpu adds up to 6 (driver 2 + workers 2 x 2), but ClusterQueue "cq" can get at most 5 of flavor "a" (borrowing 3), so"#,
        ),
        (
            facts(&[("a", "3", "{}"), ("b", "3", "{}")]),
            r#"one flavor must hold cpu 4 (workers 2 x 2), but ClusterQueue "cq" can get at most cpu 3 of flavor "a" and cpu 3 of flavor "b", so"#,
        ),
        (
            facts(&[("a", "5", "{}"), ("b", "1", "{}")]),
            r#"cannot fit cpu 6 (driver 2 + workers 2 x 2) into 5 of flavor "a" and 1 of flavor "b", so"#,
        ),
        (
            facts(&[("a", "5", "{}"), ("b", "9", "nodeTaints: [{key: spot, effect: NoExecute}]")]),
            r#"at most 5 of flavor "a", and its other flavors do not match, so"#,
        ),
    ] {
        let message = message(facts);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_flavor_is_ruled_out_only_by_its_own_labels_and_taints() {
    let requiring = |terms: &str| {
        format!(
            "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{terms}]}}}}}}"
        )
    };
    let term = |requirement: &str| format!("{{matchExpressions: [{{{requirement}}}]}}");
    let (affinity, not_a) = (
        ".affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution",
        term("key: pool, operator: NotIn, values: [a]"),
    );
    for (pod, expected) in [
        ("nodeSelector: {pool: a, zone: east}".to_owned(), None),
        ("nodeSelector: {pool: b}".to_owned(), Some(".nodeSelector[pool]")),
        (requiring(&not_a), Some(affinity)),
        (requiring(&format!("{not_a}, {}", term("key: zone, operator: Exists"))), None),
        (requiring(&term("key: generation, operator: Gt, values: ['4']")), None),
        (requiring(&term("key: generation, operator: Lt, values: ['5']")), Some(affinity)),
        ("tolerations: null".to_owned(), Some(".tolerations")),
        ("tolerations: [{key: gpu, value: other}]".to_owned(), Some(".tolerations")),
        ("tolerations: [{key: gpu, operator: Exists, effect: NoSchedule}]".to_owned(), Some(".tolerations")),
        ("tolerations: [{key: gpu, value: present}]".to_owned(), None),
    ] {
        let flavor = "{nodeLabels: {pool: a, generation: '5'},
            nodeTaints: [{key: gpu, value: present, effect: NoExecute}, {key: soft, effect: PreferNoSchedule}]}";
        let tolerant = "tolerations: [{operator: Exists}]";
        let edits = [("spec.headGroupSpec.template.spec", tolerant), (WORKER_POD, tolerant), (WORKER_POD, &pod)];
        let expected = Vec::from_iter(expected.map(|field| format!("no-matching-flavor {WORKER_POD}{field}")));
        assert_eq!(found(&facts(&[("a", "9", flavor)]), &queued(Kind::RayCluster, &edits)), expected, "{pod}");
    }
}

#[test]
fn a_topology_is_asked_for_where_a_flavor_has_one() {
    let annotations = format!("{}.metadata.annotations", example::POD_TEMPLATE.path);
    let (plain, asking) = (
        queued(Kind::JobSet, &[]),
        queued(Kind::JobSet, &[(&annotations, "kueue.x-k8s.io/podset-preferred-topology: rack")]),
    );
    let racks = ("racks", "9", "topologyName: racks");
    assert_eq!(
        found(&cpus("9"), &asking),
        [format!("no-matching-flavor {annotations}[kueue.x-k8s.io/podset-preferred-topology]")]
    );
    assert_eq!(found(&facts(&[racks]), &plain), NOTHING, "implied where every flavor has one");
    assert_eq!(found(&facts(&[racks, ("a", "2", "{}")]), &asking), NOTHING);
    assert_eq!(found(&facts(&[racks, ("a", "2", "{}")]), &plain), ["quota-exceeded spec"]);
}

#[test]
fn topology_annotations_are_checked_as_kueues_webhook_checks_them() {
    let layers =
        |sizes: [u8; 2]| json!([{"topology": "block", "size": sizes[0]}, {"topology": "rack", "size": sizes[1]}]);
    let layers = |sizes| format!("slice-required-topology-constraints: '{}'", layers(sizes));
    let pair = "required-topology: rack\ngroup-name: ranks";
    for (driver, workers, expected) in [
        ("", "required-topology: a b", Some("topology-annotation")),
        ("", "unconstrained-topology: maybe", Some("topology-annotation")),
        ("", "unconstrained-topology: 'true'\npreferred-topology: rack", Some("topology-annotation")),
        ("", "slice-required-topology: rack", Some("topology-annotation")),
        ("", "slice-size: '2'", Some("topology-annotation")),
        ("", "slice-required-topology: rack\nslice-size: '3'", Some("topology-annotation")),
        ("", "slice-required-topology: rack\nslice-size: '2'", None),
        ("", &layers([1, 2]), Some("topology-annotation")),
        ("", &layers([2, 1]), None),
        (pair, pair, None),
        (pair, "required-topology: block\ngroup-name: ranks", Some("pod-set-group")),
        ("group-name: ranks", "group-name: ranks", Some("pod-set-group")),
    ] {
        let mut object = queued(Kind::JobSet, &[]);
        for (index, keys) in [driver, workers].into_iter().enumerate().filter(|(_, keys)| !keys.is_empty()) {
            let keys: Vec<_> = keys.lines().map(|line| format!("kueue.x-k8s.io/podset-{line}")).collect();
            merge_at(
                &mut object,
                &format!("spec.replicatedJobs[{index}].template.spec.template.metadata.annotations"),
                &keys.join("\n"),
            );
        }
        let found = found(&json!({}), &object);
        let rules: Vec<_> = found.iter().map(|line| line.split_once(" spec.replicatedJobs[").unwrap().0).collect();
        assert_eq!(rules, Vec::from_iter(expected), "{workers}");
    }
}

#[test]
fn pod_sets_are_named_in_lower_case_and_counted_with_the_submitter() {
    let job = |names: &[String]| {
        let mut job = queued(Kind::RayJob, &[]);
        let groups = &mut job["spec"]["rayClusterSpec"]["workerGroupSpecs"];
        *groups = names.iter().map(|name| with(groups[0].clone(), "", &format!("groupName: {name}"))).collect();
        found(&json!({}), &job)
    };
    let groups = "spec.rayClusterSpec.workerGroupSpecs";
    for name in ["head", "Head", "submitter", "GPU", "a_b", "a.b"] {
        assert_eq!(job(&["gpu", name].map(str::to_owned)), [format!("pod-set-name {groups}[1].groupName")], "{name}");
    }
    let numbered = |count| job(&(0..count).map(|index| format!("G{index}")).collect::<Vec<_>>());
    assert_eq!((numbered(16), numbered(17)), (vec![], vec![format!("too-many-pod-sets {groups}")]));
}

#[test]
fn the_default_queue_takes_new_objects_and_the_jobs_of_a_cron_job() {
    let facts = with(cpus("1"), "localQueues", "ml/default: {clusterQueue: cq}");
    assert_eq!(found(&facts, &healthy(Kind::JobSet)), ["quota-exceeded spec"]);
    assert_eq!(found(&facts, &with(healthy(Kind::JobSet), "", STORED)), NOTHING, "it is older than the queue");
    assert_eq!(
        found(&facts, &with(healthy(Kind::RayCronJob), "", STORED)),
        ["quota-exceeded spec", "needs-shutdown spec.jobTemplate.shutdownAfterJobFinishes"]
    );
    assert_eq!(found(&cpus("1"), &queued(Kind::RayCronJob, &[])), [format!("label-misplaced {LABEL}")]);
}

#[test]
fn a_misspelt_or_malformed_label_is_found() {
    let labelled = |labels| found(&cpus("9"), &with(healthy(Kind::JobSet), "metadata.labels", labels));
    assert_eq!(labelled("kueue.k8s.io/queue-name: q"), ["label-misplaced metadata.labels[kueue.k8s.io/queue-name]"]);
    assert_eq!(labelled("kueue.x-k8s.io/local-queue-name: q"), NOTHING);
    assert_eq!(labelled("kueue.x-k8s.io/queue-name: ''"), [format!("label-value {LABEL}")]);
    let time = ["label-value metadata.labels[kueue.x-k8s.io/max-exec-time-seconds]"];
    assert_eq!(labelled("kueue.x-k8s.io/max-exec-time-seconds: '0'"), time);
    assert_eq!(labelled("kueue.x-k8s.io/max-exec-time-seconds: 1h"), time);
    assert_eq!(labelled("kueue.x-k8s.io/max-exec-time-seconds: '1'"), NOTHING);
}

#[test]
fn what_is_unknown_or_not_kueues_to_count_is_silent() {
    let (tight, job) = (cpus("1"), queued(Kind::JobSet, &[]));
    let in_cohort = with(tight.clone(), "queues", "{cohorts: null, clusterQueues: {cq: {cohortName: all}}}");
    let by_label = with(cpus("9"), "queues.clusterQueues.cq", "namespaceSelector: {matchLabels: {team: ads}}");
    for facts in [
        json!({}),
        with(tight.clone(), "", "queues: null"),
        with(cpus("9"), "", "resourceFlavors: null"),
        in_cohort,
        by_label,
    ] {
        assert_eq!(found(&facts, &job), NOTHING, "{facts}");
    }
    for metadata in [
        "labels: {kueue.x-k8s.io/prebuilt-workload-name: made}",
        "ownerReferences: [{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, name: a, uid: b, controller: true}]",
        "deletionTimestamp: '2026-01-01T00:00:00Z'",
    ] {
        assert_eq!(found(&tight, &with(job.clone(), "metadata", metadata)), NOTHING, "{metadata}");
    }
}

#[test]
fn an_admitted_workload_is_judged_again_only_when_it_grows() {
    let facts = facts(&[("a", "4", "nodeLabels: {pool: a}"), ("b", "4", "nodeLabels: {pool: b}")]);
    let stopped = with(facts.clone(), "queues.clusterQueues.cq", "stopPolicy: Hold");
    let selector = "nodeSelector: {pool: a}";
    let running = queued(
        Kind::RayCluster,
        &[("", STORED), ELASTIC, ("spec.headGroupSpec.template.spec", selector), (WORKER_POD, selector)],
    );
    let waiting = queued(Kind::RayCluster, &[("", STORED), ("spec", "suspend: true")]);
    let scaled = |replicas| with(running.clone(), example::WORKER.path, &format!("replicas: {replicas}"));

    assert_eq!(found(&stopped, &waiting), [format!("queue-inactive {LABEL}")]);
    assert_eq!(lines(&stopped, &running, Some(&waiting)), NOTHING);
    assert_eq!(lines(&facts, &scaled(2), Some(&running)), NOTHING, "Kueue may choose the other flavor");
    assert!(lines(&facts, &scaled(4), Some(&running)).concat().ends_with("[kueue/quota-exceeded]"));
    assert_eq!(lines(&facts, &scaled(3), Some(&scaled(4))), NOTHING);
}

#[test]
fn no_hint_asks_to_remove_what_kueue_wrote() {
    for (queue, expected) in [("q", "remove the label"), ("default", "use a namespace")] {
        let selecting = "{suspend: true, rayClusterSpec: null, clusterSelector: {ray.io/cluster: shared}}";
        let job = queued(
            Kind::RayJob,
            &[("spec", selecting), ("metadata.labels", &format!("kueue.x-k8s.io/queue-name: {queue}"))],
        );
        let findings = admit(&Engine::default(), &job, None).findings;
        let [finding] = &findings[..] else { panic!("{findings:?}") };
        assert_eq!((finding.rule.id, &*finding.field.to_string()), ("rayjob/selector-suspend", "spec.suspend"));
        assert!(finding.hint.starts_with(expected) && !finding.hint.contains("remove suspend"), "{finding}");
    }
}

fn case(kind: Kind, edits: &[Edit], facts: &Value) -> Case {
    Case { object: queued(kind, edits), ..a(kind) }.facts(&facts.to_string())
}

fn on_kueue(version: &str, mut case: Case) -> Case {
    case.engine.target.told.kueue = Some(version.parse().unwrap());
    case
}

#[test]
fn the_limit_on_pod_sets_follows_kueues_release() {
    for (version, limit) in [("0.17", 8), ("0.18", 10), ("0.19", 18)] {
        let with_jobs = |count: usize| {
            on_kueue(version, case(Kind::JobSet, &[], &json!({}))).edit(|set| {
                let jobs = &mut set["spec"]["replicatedJobs"];
                *jobs = (0..count).map(|index| with(jobs[0].clone(), "", &format!("name: j{index}"))).collect();
            })
        };
        with_jobs(limit).passes();
        with_jobs(limit + 1).gets("warn kueue/too-many-pod-sets", "spec.replicatedJobs");
    }
}

#[test]
fn kuberays_containers_count_only_in_the_releases_that_know_them() {
    let autoscaling = case(Kind::RayCluster, &[ELASTIC, ("spec", "enableInTreeAutoscaling: true")], &cpus("4"));
    on_kueue("0.19", autoscaling.clone()).gets("warn kueue/quota-exceeded", "spec");
    on_kueue("0.18", autoscaling.clone()).passes();
    on_kueue("0.17", autoscaling.clone()).gets("warn kueue/autoscaling", ".enableInTreeAutoscaling");
    on_kueue("0.17", autoscaling).gates("ElasticJobsViaWorkloadSlices=true").passes();

    let sidecar = case(Kind::RayJob, &[("spec", "submissionMode: SidecarMode")], &cpus("4"));
    on_kueue("0.18.3", sidecar.clone()).gets("warn kueue/quota-exceeded", "spec");
    on_kueue("0.18.2", sidecar).passes();
}

/// `facts` with a Kueue that manages JobSets and RayClusters, and has `settings`.
fn with_configuration(facts: Value, settings: &str) -> Value {
    let integrations = "integrations: {frameworks: [jobset.x-k8s.io/jobset, ray.io/raycluster]}";
    with(with(facts, "kueueConfiguration", integrations), "kueueConfiguration", settings)
}

#[test]
fn kueues_configuration_changes_what_is_counted() {
    let gpu = [(example::CONTAINER.path, "resources: {limits: {example.com/gpu: 1}}")];
    let counted = |resources: &str| {
        case(Kind::JobSet, &gpu, &with_configuration(cpus("9"), &format!("resources: {{{resources}}}")))
    };
    let transformed = |rest: &str| counted(&format!("transformations: [{{input: example.com/gpu, {rest}}}]"));
    counted("").gets("warn kueue/resource-not-covered", ".resources");
    counted("excludeResourcePrefixes: [example.com]").passes();
    counted("quotaCheckStrategy: IgnoreUndeclared").passes();
    transformed("outputs: {cpu: 1}").gets("warn kueue/resource-not-covered", ".resources");
    transformed("strategy: Replace, outputs: {cpu: 1500m}").passes();
    transformed("strategy: Replace, outputs: {cpu: 1501m}").gets("warn kueue/quota-exceeded", "spec");
    transformed("strategy: Replace, multiplyBy: cpu, outputs: {cpu: 1}").gets("warn kueue/quota-exceeded", "spec");
}

#[test]
fn kueues_configuration_says_which_workloads_it_manages() {
    let selecting = |selector: &str| {
        let settings = format!("{{manageJobsWithoutQueueName: true, managedJobsNamespaceSelector: {selector}}}");
        with_configuration(cpus("1"), &settings)
    };
    let unlabelled = |kind, facts: &Value| a(kind).facts(&facts.to_string());
    let by_team = selecting("{matchLabels: {team: ml}}");
    let in_team = |team: &str| with(by_team.clone(), "namespaces", &format!("ml: {{team: {team}}}"));

    unlabelled(Kind::JobSet, &selecting("null")).gets("warn kueue/queue-required", "metadata.labels");
    unlabelled(Kind::JobSet, &in_team("ml")).gets("warn kueue/queue-required", "metadata.labels");
    unlabelled(Kind::JobSet, &in_team("ads")).passes();
    unlabelled(Kind::JobSet, &by_team).passes();
    case(Kind::JobSet, &[], &in_team("ads")).gets("warn kueue/not-managed", LABEL);
    // Kueue queues the RayJob's cluster instead.
    case(Kind::RayJob, &[], &in_team("ml")).passes();
}

#[test]
fn a_topology_needs_the_requested_levels_and_nodes_that_have_them() {
    let levels = "racks: {levels: [{nodeLabel: block}, {nodeLabel: rack}]}";
    let facts = with(facts(&[("a", "9", "{topologyName: racks, nodeLabels: {pool: a}}")]), "topologies", levels);
    let annotations = format!("{}.metadata.annotations", example::POD_TEMPLATE.path);
    let asking = |keys: &str, facts: &Value| {
        let keys: Vec<_> = keys.lines().map(|line| format!("kueue.x-k8s.io/podset-{line}")).collect();
        case(Kind::JobSet, &[(&annotations, &keys.join("\n"))], facts)
    };
    let no_flavor = "warn kueue/no-matching-flavor";
    asking("required-topology: block\nslice-required-topology: rack\nslice-size: '1'", &facts).passes();
    asking("preferred-topology: rakc", &facts).gets(no_flavor, "podset-preferred-topology]");
    asking("required-topology: rack\nslice-required-topology: block\nslice-size: '1'", &facts)
        .gets(no_flavor, "podset-slice-required-topology]");
    asking(r#"slice-required-topology-constraints: '[{"topology": "row", "size": 1}]'"#, &facts)
        .gets(no_flavor, "topology-constraints]");
    asking("required-topology: rack", &with(facts.clone(), "", "topologies: []"))
        .gets("warn kueue/queue-inactive", LABEL);

    let on_node = |labels: &str| {
        let node = format!("n1: {{labels: {{{labels}}}, allocatable: {{cpu: 64, memory: 1Ti}}}}");
        found(&with(facts.clone(), "nodes", &node), &queued(Kind::JobSet, &[])).len()
    };
    assert_eq!(on_node("pool: a, block: b, rack: r"), 0);
    assert_eq!(on_node("pool: other"), 0, "the flavor's pool may be scaled to zero");
    assert_eq!(on_node("pool: a, rack: r"), 2, "one for each Pod set");
}

#[test]
fn applying_an_admitted_rayservice_again_is_told_from_an_upgrade() {
    let template = "spec.rayClusterConfig.workerGroupSpecs[0].template";
    let admission = "{metadata: {labels: {kueue.x-k8s.io/podset: workers}}, spec: {nodeSelector: {pool: a}}}";
    let admitted = case(Kind::RayService, &[("", STORED), (template, admission)], &json!({})).stored();
    let applied = admitted.clone().with(template, "{metadata: null, spec: {nodeSelector: null}}");
    admitted.passes();
    applied.gets("warn kueue/apply-replaces-pods", template);
    applied.clone().with(template, "spec: {terminationGracePeriodSeconds: 5}").passes();
    applied.with("spec.rayClusterConfig", "suspend: true").passes();
    let group = "spec.rayClusterConfig.workerGroupSpecs[0]";
    let scaled = admitted.with(group, "replicas: 2").lines();
    assert!(scaled.contains(&format!("warn kueue/scaling-restarts {group}.replicas")), "{scaled:?}");
}

#[test]
fn a_rayservice_is_told_when_it_is_admitted_after_its_cluster_was_made() {
    let waiting = case(Kind::RayService, &[("", STORED), ("spec.rayClusterConfig", "suspend: true")], &json!({}));
    let admit = |waiting: Case| waiting.stored().with("spec.rayClusterConfig", "suspend: false");
    admit(waiting.clone()).passes();
    admit(waiting.with("status", "pendingServiceStatus: {rayClusterName: serve-x7k2p}"))
        .gets("warn kueue/ray-service-waits", LABEL);
}

#[test]
fn no_node_or_queue_need_list_what_a_device_class_supplies() {
    let gpu = [(example::CONTAINER.path, "resources: {limits: {nvidia.com/gpu: 1}}")];
    let facts = with(cpus("9"), "nodes", "n1: {allocatable: {cpu: 64, memory: 1Ti}}");
    assert_eq!(case(Kind::JobSet, &gpu, &facts).findings().len(), 2);
    case(Kind::JobSet, &gpu, &with(facts, "deviceClasses", "gpu: {extendedResourceName: nvidia.com/gpu}")).passes();
}
