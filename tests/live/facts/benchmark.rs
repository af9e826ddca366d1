//! The benchmarks of `audit` and of the caches. Linux only. `docs/measurements.md` has their commands.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anteroom::admission::Phase;
use anteroom::model::Kind;
use futures::{StreamExt, stream};
use kube::Client;
use serde_json::{Map, Value, json};

use crate::live::facts::fixtures::*;
use crate::live::facts::kueue::resource_groups;
use crate::support::apiserver::ApiServer;
use crate::support::server::{Server, binary, memory_mib};

const NAMESPACES: usize = 100;
const NODES: usize = 5_000;
const CLUSTER_QUEUES: usize = 1_000;
const ACCOUNTS: usize = 20_000;

async fn create_all(client: &Client, objects: impl Iterator<Item = Value>) {
    stream::iter(objects).for_each_concurrent(8, |object| async move { create(client, &object).await }).await;
}

async fn cluster_with_namespaces() -> (ApiServer, Client) {
    let cluster = ApiServer::start();
    cluster.install_crds();
    install_kueue(&cluster, "v1beta2");
    let client = cluster.client().await;
    create_all(&client, (0..NAMESPACES).map(|index| core("Namespace", &format!("team-{index}"), "{}"))).await;
    (cluster, client)
}

fn team(index: usize) -> String {
    format!("team-{}", index % NAMESPACES)
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn audit() {
    let (cluster, client) = cluster_with_namespaces().await;
    for (stored, total) in [(0, 1_000), (1_000, 10_000)] {
        // One in five has a finding.
        let workload = |index: usize| {
            let object = match index % 5 {
                0 => jobset(&team(index / 5), "serviceAccountName: nobody", "{}"),
                kind => workload(Kind::ALL[kind], &team(index / 5), "{}"),
            };
            merged(object, &json!({"metadata": {"name": format!("train-{index}")}}))
        };
        create_all(&client, (stored..total).map(workload)).await;
        let mut runs: Vec<_> = (0..5).map(|_| run_audit(&cluster, total)).collect();
        runs.sort_by_key(|(time, _)| *time);
        let peak = runs.iter().map(|(_, peak)| *peak).fold(0.0, f64::max);
        println!(
            "audit of {total}: median {:.2?} ({:.2?} to {:.2?}), peak {peak:.1} MiB",
            runs[2].0, runs[0].0, runs[4].0
        );
    }
}

fn run_audit(cluster: &ApiServer, total: usize) -> (Duration, f64) {
    let started = Instant::now();
    let mut command = Command::new(binary());
    command.args(["audit", "-A", "-o", "json", "--kubeconfig"]).arg(cluster.kubeconfig());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    // The output is larger than a pipe, so the process is still there, with all its work done, after its first byte.
    let (mut stdout, mut output) = (child.stdout.take().unwrap(), vec![0]);
    stdout.read_exact(&mut output).unwrap();
    let peak = memory_mib(child.id(), "VmHWM").unwrap();
    stdout.read_to_end(&mut output).unwrap();
    child.wait().unwrap();
    let time = started.elapsed();
    assert_eq!(serde_json::from_slice::<Value>(&output).unwrap()["summary"]["total"]["objects"], total);
    (time, peak)
}

/// About as heavy as a cloud provider's: 30 labels, two of them its own, and 25 images.
fn node(index: usize, shapes: usize) -> Value {
    let name = format!("pool-{}-node-{index:05}.region-1.compute.example.com", index % 20);
    let mut labels: Map<_, _> = (0..27)
        .map(|label| (format!("cloud.example.com/property-{label}"), json!(format!("value-{}", index % 20))))
        .collect();
    labels.extend(
        [("kubernetes.io/hostname", name.clone()), ("example.com/instance", format!("i-{index:017x}"))]
            .map(|(key, value)| (key.to_owned(), json!(value))),
    );
    labels.insert("pool".to_owned(), json!(format!("pool-{}", index % 20)));
    let image =
        |image| json!({"names": [format!("example.com/team/image-{image}@sha256:{index:064x}")], "sizeBytes": 1 << 30});
    let resources = json!({"cpu": "64", "memory": format!("{}Ki", 260_000_000 + index % shapes), "pods": "110",
        "ephemeral-storage": "100Gi", "hugepages-1Gi": "0", "hugepages-2Mi": "0", "nvidia.com/gpu": "8"});
    let status = json!({"allocatable": resources, "capacity": resources, "images": Vec::from_iter((0..25).map(image))});
    object("v1", "Node", &name, json!({"metadata": {"labels": labels}, "status": status}))
}

fn review_time(server: &Server, object: &Value) -> Duration {
    let mut connection = server.connect();
    let time = |_| {
        let started = Instant::now();
        connection.review(Phase::Validate, object, None);
        started.elapsed()
    };
    let mut times: Vec<_> = (0..501).map(time).collect();
    times.sort();
    times[250]
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn caches() {
    let limit = memory_limit();
    for shapes in [20, NODES] {
        let (cluster, client) = cluster_with_namespaces().await;
        let account = |index| core("ServiceAccount", &format!("{}/service-account-{index}", team(index)), "{}");
        create_all(&client, (0..NODES).map(|index| node(index, shapes)).chain((0..ACCOUNTS).map(account))).await;

        for flags in [&[][..], &[ALL_FACTS, "--discover"]] {
            let started = Instant::now();
            let server = serve(&cluster.kubeconfig(), flags);
            if !flags.is_empty() {
                wait_until_synced(&server);
                assert_eq!(server.metric("anteroom_source_objects{source=\"nodes\"}"), Some(NODES as f64));
                assert_eq!(
                    server.metric("anteroom_source_objects{source=\"service-accounts\"}"),
                    Some(ACCOUNTS as f64)
                );
            }
            let synced = started.elapsed();
            let sized = |gpus| {
                jobset(
                    "team-0",
                    "nodeSelector: {pool: pool-7}",
                    &format!("resources: {{limits: {{nvidia.com/gpu: {gpus}}}}}"),
                )
            };
            let [fits, too_large] = [8, 9].map(|gpus| review_time(&server, &sized(gpus)));
            let pid = server.pid().as_raw_nonzero().get().unsigned_abs();
            let [resident, peak] = ["VmRSS", "VmHWM"].map(|key| memory_mib(pid, key).unwrap());
            println!(
                "{shapes} shapes, caches {}: up in {synced:.2?}, resident {resident:.1} MiB, peak {peak:.1} MiB of {limit}; \
                 median round trip {fits:.0?} if the Pod fits, {too_large:.0?} if it is too large",
                if flags.is_empty() { "off" } else { "on" },
            );
            assert!(
                peak < limit / 2.0,
                "the caches must leave room for reviews, and for a second copy during a relist"
            );
        }
    }
}

/// 1,000 ClusterQueues of four flavors and three resources, each with a LocalQueue, in cohorts three deep.
fn queue_objects() -> Vec<Value> {
    let kueue = |kind, path: &str, spec: Value| object("kueue.x-k8s.io/v1beta2", kind, path, json!({"spec": spec}));
    let flavors = ["a", "b", "c", "d"];
    let quotas = "{cpu: {nominalQuota: 100, lendingLimit: 50}, memory: {nominalQuota: 1Ti},
        nvidia.com/gpu: {nominalQuota: 8, borrowingLimit: 4575}}";
    let groups = resource_groups(&flavors, quotas);
    let mut objects =
        Vec::from(flavors.map(|name| kueue("ResourceFlavor", name, json!({"nodeLabels": {"pool": name}}))));
    objects
        .extend((0..10).map(|index| kueue("Cohort", &format!("division-{index}"), json!({"parentName": "company"}))));
    objects.extend((0..NAMESPACES).map(|index| {
        kueue(
            "Cohort",
            &team(index),
            json!({"parentName": format!("division-{}", index % 10), "resourceGroups": groups}),
        )
    }));
    for index in 0..CLUSTER_QUEUES {
        let name = format!("queue-{index}");
        let spec = json!({"cohortName": team(index), "namespaceSelector": {}, "resourceGroups": groups});
        objects.push(kueue("ClusterQueue", &name, spec));
        objects.push(kueue("LocalQueue", &format!("{}/{name}", team(index)), json!({"clusterQueue": name})));
    }
    objects
}

/// A JobSet in a queue, with one Pod set for each of `gpus`.
fn queued_jobset(gpus: &[u32]) -> Value {
    let mut object = jobset("team-0", "{}", "resources: {limits: {cpu: 1, memory: 1Gi, nvidia.com/gpu: 1}}");
    let jobs = &mut object["spec"]["replicatedJobs"];
    let job = |(index, gpus)| merged(jobs[0].clone(), &json!({"name": format!("part-{index}"), "replicas": gpus}));
    *jobs = gpus.iter().enumerate().map(job).collect();
    merged(object, &json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "queue-0"}}}))
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn queues() {
    let (cluster, client) = cluster_with_namespaces().await;
    create_all(&client, queue_objects().into_iter()).await;
    // Each flavor offers 4,583 GPUs. It holds four of these Pod sets, which only a search longer than allowed shows.
    let hard: Vec<_> = (1000..1018).collect();
    let workloads = [("fits", &[8, 64][..]), ("is too large", &[8, 20_000]), ("exhausts the search", &hard)];

    for flags in [&[][..], &[ALL_FACTS, "--discover"]] {
        let server = serve(&cluster.kubeconfig(), flags);
        if !flags.is_empty() {
            wait_until_synced(&server);
            assert_eq!(
                server.metric("anteroom_source_objects{source=\"cluster-queues\"}"),
                Some(CLUSTER_QUEUES as f64)
            );
        }
        println!("{CLUSTER_QUEUES} ClusterQueues, caches {}:", if flags.is_empty() { "off" } else { "on" });
        for (what, gpus) in workloads {
            let object = queued_jobset(gpus);
            let is_flagged = server.validate(&object)["warnings"].to_string().contains("[kueue/");
            assert_eq!(is_flagged, !flags.is_empty() && what == "is too large", "{what}");
            println!("  median round trip {:.0?} for a JobSet that {what}", review_time(&server, &object));
        }
        let [resident, peak] = ["VmRSS", "VmHWM"].map(|figure| server.memory_mib(figure));
        println!("  resident {resident:.1} MiB, peak {peak:.1} MiB");
        assert!(peak < memory_limit() / 2.0);
    }
}

/// The chart's, in MiB.
fn memory_limit() -> f64 {
    let values = anteroom::yaml::first_value(include_str!("../../../manifests/chart/values.yaml")).unwrap();
    values["resources"]["limits"]["memory"].as_str().unwrap().strip_suffix("Mi").unwrap().parse().unwrap()
}
