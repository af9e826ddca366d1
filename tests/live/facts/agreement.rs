//! The quota, LimitRange and Pod Security rules, against what the API server does to the real Pods.

use std::time::Duration;

use anteroom::cluster::knowledge::{ConfigChoice, Scope, learn};
use anteroom::engine::Engine;
use anteroom::rules::example::parse;
use fastrand::Rng;
use kube::Client;
use serde_json::{Value, json};

use crate::live::facts::fixtures::*;
use crate::support::objects::admit;

/// Pods that are alike, in a namespace that has its policies already.
struct Trial {
    namespace: String,
    template: Value,
    count: usize,
}

/// More with `ANTEROOM_TEST_TRIALS`.
fn trials() -> usize {
    std::env::var("ANTEROOM_TEST_TRIALS").map_or(100, |count| count.parse().unwrap())
}

fn pick(rng: &mut Rng, fragments: &[&str]) -> Value {
    parse(fragments[rng.usize(..fragments.len())])
}

fn container(name: &str, rest: &Value) -> Value {
    merged(json!({"name": name, "image": "example.com/train:1"}), rest)
}

fn pod(namespace: &str, index: usize, template: &Value) -> Value {
    object("v1", "Pod", &format!("{namespace}/pod-{index}"), template.clone())
}

/// The API server's admission reads from caches. Once one refuses a Pod for the newest policy, it has all the others.
async fn wait_until_enforced(client: &Client, policy: &[Value], spec: &str, refusal: &str) {
    for object in policy {
        create(client, object).await;
    }
    let spec = merged(json!({"containers": [container("main", &json!({}))]}), &parse(spec));
    let pod = pod(policy[0]["metadata"]["name"].as_str().unwrap(), 0, &json!({"spec": spec}));
    for _ in 0..1000 {
        if try_create(client, &pod, true).await.is_err_and(|message| message.contains(refusal)) {
            return;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    panic!("the API server never said {refusal:?}");
}

/// Asserts that one of `rules` fires exactly when the API server refuses a Pod, and that it does so in one of the
/// words of `refusals`, each of which must come up.
async fn compare(client: &Client, trials: Vec<Trial>, rules: &[&str], refusals: &[&str]) {
    let mut engine = Engine::default();
    learn(client, &mut engine, Scope::Everywhere, ConfigChoice::Given).await.unwrap();
    let (mut refused, mut admitted, mut disagreements) = (Vec::new(), 0, Vec::new());
    for Trial { namespace, template, count } in trials {
        let verdict = admit(&engine, &jobset_of(&namespace, count, &template), None);
        let ours: Vec<_> = verdict
            .findings
            .iter()
            .filter(|finding| rules.contains(&finding.rule.id))
            .map(ToString::to_string)
            .collect();
        let mut theirs = Ok(());
        for index in 0..count {
            // Only a quota needs the earlier Pods to be there.
            theirs = theirs.and(try_create(client, &pod(&namespace, index, &template), index + 1 == count).await);
        }
        let is_expected = |message: &String| refusals.iter().any(|words| message.contains(words));
        if verdict.faulted
            || ours.is_empty() != theirs.is_ok()
            || theirs.as_ref().is_err_and(|message| !is_expected(message))
        {
            disagreements.push(format!("{namespace}: {count} x {template}\n  ours: {ours:?}\n  theirs: {theirs:?}"));
        }
        theirs.map_or_else(|message| refused.push(message), |()| admitted += 1);
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    println!("{rules:?} agree on {admitted} admitted and {} refused", refused.len());
    assert!(
        admitted * 5 > refused.len() && refused.len() * 5 > admitted,
        "{admitted} to {} proves little",
        refused.len()
    );
    for words in refusals {
        assert!(refused.iter().any(|message| message.contains(words)), "no Pod was refused with {words:?}");
    }
}

/// A Pod with init containers, sidecars and main containers of assorted sizes.
fn sized(rng: &mut Rng) -> Value {
    const SIZES: &[&str] = &[
        "{}",
        "requests: {cpu: 100m}",
        "requests: {cpu: 1500m, memory: 1Gi}",
        "limits: {cpu: '1', memory: 1Gi}",
        "limits: {cpu: '2', memory: 512Mi, ephemeral-storage: 1Gi}",
        "limits: {cpu: 500m, memory: 2Gi, example.com/gpu: '1'}",
        "limits: {cpu: 500m, memory: 1Gi, hugepages-2Mi: 64Mi}",
        "{requests: {cpu: 250m, memory: 256Mi}, limits: {cpu: '1', memory: 512Mi}}",
        "{requests: {cpu: 500m, memory: 1G}, limits: {cpu: '1', memory: 1Gi}}",
        "{requests: {cpu: '0'}, limits: {memory: 1Gi}}",
    ];
    let mut containers = |prefix: &str, counts, kinds: &[&str]| -> Vec<Value> {
        let names = (0..rng.usize(counts)).map(|index| format!("{prefix}-{index}"));
        names.map(|name| container(&name, &merged(pick(rng, kinds), &json!({"resources": pick(rng, SIZES)})))).collect()
    };
    json!({"containers": containers("main", 1..3, &["{}"]), "initContainers": containers("init", 0..3, &["{}", "restartPolicy: Always"])})
}

#[tokio::test]
async fn limit_ranges() {
    const RANGES: &[&str] = &[
        "[{type: Container, max: {cpu: 1500m}}]",
        "[{type: Container, min: {cpu: 250m, memory: 512Mi}}]",
        "[{type: Container, default: {cpu: '1', memory: 1Gi}, defaultRequest: {cpu: 100m}}]",
        "[{type: Container, maxLimitRequestRatio: {cpu: '2'}, default: {cpu: '2'}}]",
        "[{type: Container, maxLimitRequestRatio: {memory: 1500m}}]",
        "[{type: Pod, max: {cpu: '2', memory: 3Gi}}]",
        "[{type: Pod, min: {cpu: 1500m}}]",
        "[{type: Pod, maxLimitRequestRatio: {cpu: 1200m}}]",
        "[{type: Container, default: {memory: 1Gi}}, {type: Pod, max: {memory: 2Gi}}]",
        "[{type: PersistentVolumeClaim, max: {storage: 1Gi}}]",
    ];
    let cluster = cluster();
    let client = cluster.client().await;
    let policy = |name: &str, limits| {
        [
            core("Namespace", name, "{}"),
            core("LimitRange", &format!("{name}/range"), &format!("spec: {{limits: {limits}}}")),
        ]
    };
    for (index, limits) in RANGES.iter().enumerate() {
        for object in policy(&format!("range-{index}"), *limits) {
            create(&client, &object).await;
        }
    }
    wait_until_enforced(&client, &policy("range-last", "[{type: Pod, min: {cpu: '1'}}]"), "{}", "minimum").await;

    let mut rng = Rng::with_seed(1);
    let trial = |index: usize| {
        let mut spec = sized(&mut rng);
        if index.is_multiple_of(7) {
            let own = pick(&mut rng, &["{}", "resources: {requests: {cpu: 100m}}", "resources: {limits: {cpu: '1'}}"]);
            let whole =
                pick(&mut rng, &["limits: {cpu: '2', memory: 3Gi}", "{requests: {cpu: '3'}, limits: {cpu: '3'}}"]);
            spec = json!({"containers": [container("main", &own)], "resources": whole});
        }
        Trial { namespace: format!("range-{}", index % RANGES.len()), template: json!({"spec": spec}), count: 1 }
    };
    let trials = (0..2 * trials()).map(trial).collect();
    compare(&client, trials, &["cluster/limit-range"], &["minimum", "maximum", "ratio", "less than or equal to"]).await;
}

#[tokio::test]
async fn quotas() {
    const OF_COMPUTE: &[&str] =
        &["pods: '2'", "cpu: '3'", "requests.cpu: '2'", "limits.cpu: '4'", "memory: 4Gi", "limits.memory: 5Gi"];
    const OF_OTHERS: &[&str] = &[
        "count/pods: '1'",
        "requests.example.com/gpu: '1'",
        "limits.example.com/gpu: '0'",
        "hugepages-2Mi: 64Mi",
        "limits.ephemeral-storage: 1Gi",
        "requests.storage: '0'",
    ];
    const SCOPES: &[&str] = &[
        "scopes: [Terminating]",
        "scopes: [NotTerminating, NotBestEffort]",
        "scopes: [CrossNamespacePodAffinity]",
        "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [quota-high]}]}",
        "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [quota-high]}]}",
        "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: DoesNotExist}]}",
    ];
    const TRAITS: &[&str] = &[
        "{}",
        "activeDeadlineSeconds: 60",
        "priorityClassName: quota-high",
        "runtimeClassName: quota-heavy",
        "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, namespaceSelector: {}}]}}",
    ];
    let cluster = cluster();
    let client = cluster.client().await;
    create(&client, &object("scheduling.k8s.io/v1", "PriorityClass", "quota-high", json!({"value": 1}))).await;
    let heavy = parse("{handler: kata, overhead: {podFixed: {cpu: 700m, memory: 1Gi}}}");
    create(&client, &object("node.k8s.io/v1", "RuntimeClass", "quota-heavy", heavy)).await;

    let (mut rng, mut all) = (Rng::with_seed(2), Vec::new());
    for index in 0..trials() {
        let namespace = format!("quota-{index}");
        let mut spec = merged(sized(&mut rng), &pick(&mut rng, TRAITS));
        let quota = match index % 10 {
            0 => parse("{hard: {pods: '1'}, scopes: [BestEffort]}"),
            1..=3 => json!({"hard": pick(&mut rng, OF_OTHERS)}),
            4..=6 => json!({"hard": pick(&mut rng, OF_COMPUTE)}),
            _ => merged(json!({"hard": pick(&mut rng, OF_COMPUTE)}), &pick(&mut rng, SCOPES)),
        };
        if index % 20 == 0 || index % 20 == 4 {
            spec = json!({"containers": [container("main", &json!({}))]});
        }
        if index % 40 == 4 {
            spec["resources"] = parse("limits: {cpu: 1500m, memory: 2Gi}");
        }
        create(&client, &core("Namespace", &namespace, "{}")).await;
        create(&client, &object("v1", "ResourceQuota", &format!("{namespace}/quota"), json!({"spec": quota}))).await;
        if index % 3 == 0 && index % 20 != 4 {
            let defaults =
                "spec: {limits: [{type: Container, default: {cpu: '2', memory: 1Gi}, defaultRequest: {cpu: 300m}}]}";
            create(&client, &core("LimitRange", &format!("{namespace}/defaults"), defaults)).await;
        }
        all.push(Trial { namespace, template: json!({"spec": spec}), count: rng.usize(1..=3) });
    }
    let last =
        [core("Namespace", "quota-last", "{}"), core("ResourceQuota", "quota-last/quota", "spec: {hard: {pods: '0'}}")];
    wait_until_enforced(
        &client,
        &last,
        "{priorityClassName: quota-high, runtimeClassName: quota-heavy}",
        "exceeded quota",
    )
    .await;
    compare(
        &client,
        all,
        &["cluster/quota-exceeded", "cluster/quota-needs-resources"],
        &["exceeded quota", "must specify"],
    )
    .await;
}

#[tokio::test]
async fn pod_security() {
    const HARDENED: &str = "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}";
    const HARDENED_POD: &str = "securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}";
    const OF_CONTAINER: &[&str] = &[
        "securityContext: {privileged: true, allowPrivilegeEscalation: null}",
        "securityContext: {allowPrivilegeEscalation: true}",
        "securityContext: {allowPrivilegeEscalation: null}",
        "securityContext: {capabilities: null}",
        "securityContext: {capabilities: {drop: [NET_RAW]}}",
        "securityContext: {capabilities: {add: [NET_BIND_SERVICE]}}",
        "securityContext: {capabilities: {add: [CHOWN]}}",
        "securityContext: {capabilities: {add: [SYS_PTRACE]}}",
        "securityContext: {runAsNonRoot: false}",
        "securityContext: {runAsUser: 0}",
        "securityContext: {seccompProfile: {type: Unconfined}}",
        "securityContext: {seccompProfile: {type: Localhost, localhostProfile: a}}",
        "securityContext: {appArmorProfile: {type: Unconfined}}",
        "securityContext: {seLinuxOptions: {type: container_engine_t}}",
        "securityContext: {seLinuxOptions: {type: spc_t}}",
        "securityContext: {seLinuxOptions: {role: a}}",
        "securityContext: {seLinuxOptions: {level: s0}}",
        "ports: [{containerPort: 80}]",
        "ports: [{containerPort: 80, hostPort: 80}]",
        "readinessProbe: {httpGet: {port: 80, host: localhost}}",
        "lifecycle: {preStop: {httpGet: {port: 80, host: localhost}}}",
    ];
    const OF_POD: &[&str] = &[
        "spec: {}",
        "spec: {hostNetwork: true}",
        "spec: {hostPID: true}",
        "spec: {hostIPC: true}",
        "spec: {volumes: [{name: a, hostPath: {path: /a}}]}",
        "spec: {volumes: [{name: a, nfs: {server: a, path: /a}}]}",
        "spec: {volumes: [{name: a}, {name: b, csi: {driver: b}}, {name: c, persistentVolumeClaim: {claimName: c}}]}",
        "spec: {securityContext: {runAsNonRoot: null}}",
        "spec: {securityContext: {runAsNonRoot: null}, hostUsers: false}",
        "spec: {securityContext: {runAsNonRoot: false}}",
        "spec: {securityContext: {runAsUser: 0}}",
        "spec: {securityContext: {seccompProfile: null}}",
        "spec: {securityContext: {seccompProfile: {type: Unconfined}}}",
        "spec: {securityContext: {seLinuxOptions: {user: a}}}",
        "spec: {securityContext: {sysctls: [{name: net.core.somaxconn, value: '1'}]}}",
        "spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_keepalive_time, value: '1'}]}}",
        "spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_rmem, value: '1'}]}}",
        "metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/main: unconfined}}",
        "metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/main: runtime/default}}",
        "spec: {hostUsers: false, containers: [{name: main, image: a, securityContext: {procMount: Unmasked}}]}",
        "spec: {os: {name: windows}, securityContext: {seccompProfile: null}, containers: [{name: main, image: a}]}",
        "spec: {securityContext: null, containers: [{name: main, image: a, securityContext: {runAsNonRoot: true,
            allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}",
    ];
    let cluster = cluster();
    let client = cluster.client().await;
    let namespace = |name: &str, level: &str, version: &str| {
        let labels =
            json!({"pod-security.kubernetes.io/enforce": level, "pod-security.kubernetes.io/enforce-version": version});
        object("v1", "Namespace", name, json!({"metadata": {"labels": labels}}))
    };
    let hardened = |name, change: &str| container(name, &merged(parse(HARDENED), &parse(change)));
    let template = |change: Value| {
        merged(json!({"spec": merged(parse(HARDENED_POD), &json!({"containers": [hardened("main", "{}")]}))}), &change)
    };
    let sidecar = |change| merged(hardened("init", change), &json!({"restartPolicy": "Always"}));
    let templates: Vec<_> = (OF_POD.iter().map(|change| parse(&format!("{{{change}}}"))))
        .chain(OF_CONTAINER.iter().map(|change| json!({"spec": {"containers": [hardened("main", change)]}})))
        .chain(OF_CONTAINER.iter().step_by(3).map(|change| json!({"spec": {"initContainers": [sidecar(change)]}})))
        .map(template)
        .collect();

    let mut trials = Vec::new();
    for level in ["baseline", "restricted"] {
        for version in ["latest", "v1.30", "v1.22", "v1.18"] {
            let name = format!("{level}-{}", version.replace('.', "-"));
            create(&client, &namespace(&name, level, version)).await;
            trials.extend(templates.iter().map(|template| Trial {
                namespace: name.clone(),
                template: template.clone(),
                count: 1,
            }));
        }
    }
    wait_until_enforced(&client, &[namespace("restricted-last", "restricted", "latest")], "{}", "PodSecurity").await;
    compare(&client, trials, &["cluster/pod-security"], &["violates PodSecurity"]).await;
}
