//! What the examples of the training rules do not show: each mistake's other forms, and the healthy ones beside them.

use anteroom::engine::Engine;
use anteroom::rules::example::*;
use serde_json::{Value, json};

use crate::support::objects::{NOTHING, admit, edited, object};

/// Each finding as "rule field", with the field from the nearest of the places that these tests edit.
fn judged_by(engine: &Engine, object: &Value) -> Vec<String> {
    let findings = admit(engine, object, None).findings.into_iter();
    let short = |field: String| {
        [CONTAINER, POD, JOB, WORKER].iter().fold(field, |field, place| field.replacen(place.path, "", 1))
    };
    findings.map(|finding| format!("{} {}", finding.rule.id, short(finding.field.to_string()))).collect()
}

fn judged(object: &Value) -> Vec<String> {
    judged_by(&Engine::default(), object)
}

fn with_env(name: &str, value: &str) -> Value {
    object(CONTAINER, &json!({"env": [{"name": name, "value": value}]}).to_string())
}

fn with_script(script: &str) -> Value {
    object(CONTAINER, &json!({"command": ["bash", "-ec", script]}).to_string())
}

const MEET: &str = "--rdzv_backend c10d --rdzv_endpoint train-workers-0-0.train:29400";

#[test]
fn a_wrong_address_gets_the_right_one_and_is_not_repeated() {
    for (wrong, right) in [
        ("train-workers-0-1.trainer", "train-workers-0-1.train"),
        ("train-workers-0-0.ml.svc.cluster.local", "train-workers-0-0.train"),
        ("train-workers-0-0.train.svc.cluster.local", "train-workers-0-0.train"),
        ("train-workers-0-0.train.default.svc", "train-workers-0-0.train"),
        ("tcp://train-workers-1-0.train:29500", "train-workers-0-0.train"),
        ("train-driver-0-1.train", "train-driver-0-0.train"),
        ("train-drivers-0-0.train", "train-driver-0-0.train"),
        ("train-driver-0.train", "train-driver-0-0.train"),
        ("driver-0-0.train", "train-driver-0-0.train"),
        ("pytorch-driver-0-0.pytorch", "train-driver-0-0.train"),
    ] {
        let set = with_env("MASTER_ADDR", wrong);
        assert_eq!(judged(&set), ["train/address .env[0].value"], "{wrong}");
        let finding = admit(&Engine::default(), &set, None).findings.remove(0);
        assert_eq!(finding.hint, format!("write \"{right}\""));
        assert!(!finding.message.contains(wrong));
    }
}

#[test]
fn what_may_resolve_is_left_alone() {
    for (name, value) in [
        ("MASTER_ADDR", "train-workers-0-1.train.ml.svc.cluster.local."),
        ("MASTER_ADDR", "train-workers-0-0"),
        ("MASTER_ADDR", "train-workers-0-0.example.com"),
        ("MASTER_ADDR", "other-head-0-0.other"),
        ("MASTER_ADDR", "train-workers-0-0.$(DOMAIN)"),
        ("REWARD_HOST", "other-workers-0-0.other:8000"),
        ("REDIS", "redis-0.redis:6379"),
        ("LOG", "train-workers-0-0.log"),
        ("DATA", "/data/train-workers-0-9.train"),
        ("DATA", "shard-0-1.train"),
    ] {
        assert_eq!(judged(&with_env(name, value)), NOTHING, "{value}");
    }
    let anywhere =
        edited(&with_env("MASTER_ADDR", "train-workers-0-0.train.default.svc"), JOBSET, "metadata: {namespace: null}");
    assert_eq!(judged(&anywhere), NOTHING);
    let joining = "env: [{name: MASTER_ADDR, value: other-workers-0-0.other}, {name: PET_NNODES, value: '8'}]";
    assert_eq!(
        judged(&edited(&object(CONTAINER, joining), CONTAINER, "args: [--master_addr=$(MASTER_ADDR)]")),
        NOTHING
    );
    assert_eq!(judged(&with_script("# ping train-workers-0-9.train\nping ${SET}-workers-0-9.train:80")), NOTHING);
}

#[test]
fn an_address_needs_indexes_and_host_names() {
    let set = with_env("HEAD", "train-workers-0-0.train");
    let without_names = edited(&set, JOBSET_SPEC, "network: {enableDNSHostnames: false}");
    let shared = edited(&set, JOBSET_SPEC, "network: {subdomain: shared}");
    for broken in [&edited(&set, JOB, "completionMode: NonIndexed"), &without_names, &shared] {
        assert_eq!(judged(broken), ["train/address .env[0].value"]);
    }
    assert_eq!(judged(&edited(&without_names, POD, "subdomain: train")), NOTHING);
    assert_eq!(judged(&edited(&shared, CONTAINER, "env: [{name: HEAD, value: other-workers-0-0.shared}]")), NOTHING);
    assert_eq!(judged(&edited(&set, POD, "dnsPolicy: Default")), ["train/cluster-dns .dnsPolicy"]);
}

#[test]
fn torchrun_is_followed_through_a_script() {
    let count = ["train/node-count .command[2]"];
    for (script, expected) in [
        (format!("N=4\nexec torchrun --nnodes $N {MEET} train.py"), &count[..]),
        (format!("cd /app && python3 -u -m torch.distributed.run --nnode=4 {MEET} -m train"), &count),
        (format!("torchrun --nnodes=4:8 {MEET} train.py"), &count),
        (format!("torchrun {MEET} train.py --nnodes=2"), &count),
        (format!("torchrun --nnodes=2:8 {MEET} train.py"), &[]),
        (format!("torchrun --nnodes=3 {MEET} train.py"), &[]),
        (format!("torchrun --nnodes=$N {MEET} train.py"), &[]),
        (format!("torchrun $MORE {MEET} train.py"), &[]),
        (format!("echo torchrun --nnodes=4 {MEET} train.py"), &[]),
        (format!("if big; then torchrun --nnodes=4 {MEET} train.py; fi"), &[]),
        (format!("export PET_NNODES=2; torchrun {MEET} train.py"), &[]),
        ("torchrun --standalone --nproc_per_node=2 train.py".into(), &[]),
        ("torchrun --nnodes=8 --rdzv-backend=etcd --rdzv-endpoint=etcd:2379 train.py".into(), &[]),
        (
            "torchrun --nnodes=2 --node-rank=$JOB_COMPLETION_INDEX train.py".into(),
            &["train/local-rendezvous .command[2]"],
        ),
        (
            "torchrun --nnodes=2 --node-rank=$I --master-addr=train-workers-0-0 train.py".into(),
            &["train/address .command[2]"],
        ),
        (format!("torchrun --nnodes=4:2 {MEET} train.py"), &["train/torchrun-value .command[2]"]),
        (format!("torchrun --nnodes=2 --epochs 3 {MEET} train.py"), &["train/torchrun-flag .command[2]"]),
        (format!("torchrun --nnodes=2 --use_env {MEET} train.py"), &["train/torchrun-flag .command[2]"]),
        (format!("python -m torch.distributed.launch --nnodes=2 --use_env {MEET} train.py"), &[]),
        (format!("torchrun --nnodes=2 -t3 -r 1 --log_dir /logs {MEET} train.py --epochs 3"), &[]),
        ("torchrun --nnodes=2:8 --node-rank=$I --master-addr=train-workers-0-0.train train.py".into(), &count),
    ] {
        assert_eq!(judged(&with_script(&script)), expected, "{script}");
    }
}

#[test]
fn a_flag_counts_ahead_of_its_variable() {
    let set = with_env("PET_NPROC_PER_NODE", "auto");
    assert_eq!(judged(&set), ["train/processes-without-gpu .env[0].value"]);
    assert_eq!(judged(&edited(&set, CONTAINER, "command: [torchrun, --nproc_per_node, '2', train.py]")), NOTHING);
    assert_eq!(judged(&edited(&set, CONTAINER, "resources: {limits: {aws.amazon.com/neuron: 1}}")), NOTHING);
}

#[test]
fn ranks_must_run_at_the_same_time() {
    let three = with_env("PET_NNODES", "3");
    let after = |status| edited(&three, REPLICATED_JOB, &format!("dependsOn: [{{name: driver, status: {status}}}]"));
    assert_eq!(judged(&after("Ready")), NOTHING);
    assert_eq!(judged(&after("Complete")), ["train/ranks-apart .env[0].value"]);
    let in_turns = |set| judged(&edited(&set, JOB, "completions: 4"));
    assert_eq!(in_turns(with_env("MASTER_ADDR", "train-workers-0-0.train")), ["train/ranks-apart .parallelism"]);
    assert_eq!(in_turns(with_env("QUEUE", "train-driver-0-0.train")), NOTHING);
}

#[test]
fn the_world_may_count_pods_or_gpus() {
    let sized = |size: &str| {
        let env =
            json!([{"name": "WORLD_SIZE", "value": size}, {"name": "MASTER_ADDR", "value": "train-workers-0-0.train"}]);
        let container = json!({"env": env, "resources": {"limits": {"nvidia.com/gpu": 8}}});
        judged(&edited(&object(CONTAINER, &container.to_string()), POD, "hostIPC: true"))
    };
    assert_eq!((sized("2"), sized("16")), (vec![], vec![]));
    assert_eq!(sized("32"), ["train/world-size .env[0].value"]);
}

#[test]
fn only_a_variable_that_comes_later_is_out_of_order() {
    assert_eq!(judged(&with_env("RANK", "$(JOB_COMPLETION_INDEX)")), ["train/variable-order .env[0].value"]);
    for value in ["$$(JOB_COMPLETION_INDEX)", "$(date)", "$(PATH):/opt"] {
        assert_eq!(judged(&with_env("PATH", value)), NOTHING);
    }
    let late = object(WORKER_CONTAINER, "env: [{name: A, value: $(B)}, {name: B, value: b}]");
    assert_eq!(judged(&late), ["train/variable-order .template.spec.containers[0].env[0].value"]);
    assert_eq!(judged(&edited(&late, WORKER_CONTAINER, "envFrom: [{configMapRef: {name: more}}]")), NOTHING);
}

#[test]
fn hosts_times_chips_is_the_topology() {
    let slice = |topology: &str, pods: u32, chips: &[u32]| {
        let container = |(index, chips)| json!({"name": format!("c{index}"), "image": "train:1", "resources": {"limits": {"google.com/tpu": chips}}});
        let containers = Vec::from_iter(chips.iter().enumerate().map(container));
        let pod = json!({"nodeSelector": {"cloud.google.com/gke-tpu-topology": topology}, "containers": containers});
        object(JOB, &json!({"parallelism": pods, "completions": pods, "template": {"spec": pod}}).to_string())
    };
    let part = "metadata: {annotations: {cloud.google.com/gke-tpu-slice-topology: 2x4}}";
    for healthy in [
        slice("2x2x4", 4, &[2, 2]),
        slice("2x4", 1, &[8]),
        slice("2x2", 5, &[4]),
        edited(&slice("4x4", 2, &[4]), POD_TEMPLATE, part),
        edited(&slice("4x4", 2, &[4]), POD, "nodeSelector: null"),
    ] {
        assert_eq!(judged(&healthy), NOTHING);
    }
    for (broken, hint) in [
        (slice("4x4", 8, &[4]), "set parallelism and completions to 4, or change the topology"),
        (slice("2x2x4", 3, &[2, 2]), "set parallelism and completions to 4, or change the topology"),
        (slice("4x4", 2, &[1]), "set parallelism and completions to 4, and request google.com/tpu: 4 in each Pod"),
        (slice("4x4", 16, &[1]), "set parallelism and completions to 4, and request google.com/tpu: 4 in each Pod"),
        (slice("4x4", 2, &[8]), "set parallelism and completions to 4, and request google.com/tpu: 4 in each Pod"),
    ] {
        assert_eq!(judged(&broken), ["train/tpu-slice .parallelism"]);
        assert_eq!(admit(&Engine::default(), &broken, None).findings[0].hint, hint);
    }
    for broken in [slice("2x2", 1, &[8]), slice("4x4", 4, &[1])] {
        assert_eq!(judged(&broken), ["train/tpu-slice .resources.limits[google.com/tpu]"]);
    }
    let ray = object(WORKER_CONTAINER, "resources: {limits: {google.com/tpu: 4}}");
    let ray = edited(&ray, WORKER, "template: {spec: {nodeSelector: {cloud.google.com/gke-tpu-topology: 4x4}}}");
    assert_eq!(judged(&ray), ["train/tpu-slice .numOfHosts"]);
    assert_eq!(judged(&edited(&ray, WORKER, "numOfHosts: 4")), NOTHING);
}

#[test]
fn a_tpu_generation_has_its_own_topologies() {
    for (accelerator, topology, hint) in [
        ("tpu-v5p-slice", "4x4", Some("write \"2x2x4\", which has as many chips")),
        ("tpu-v6e-slice", "2x2x4", Some("write \"4x4\", which has as many chips")),
        ("tpu-v6e-slice", "2x8", Some("write \"4x4\", which has as many chips")),
        ("tpu-v4-podslice", "2x2x3", Some("use a topology such as 2x2x1, 2x2x2, 2x2x4, 2x4x4 or 4x4x4")),
        ("tpu7x", "1x1x1", None),
        ("tpu-v5p-slice", "12x8x4", None),
        ("tpu-v9", "3x3", None),
    ] {
        let selector =
            json!({"cloud.google.com/gke-tpu-accelerator": accelerator, "cloud.google.com/gke-tpu-topology": topology});
        let set = object(POD, &json!({"nodeSelector": selector}).to_string());
        let findings = admit(&Engine::default(), &set, None).findings;
        let found: Vec<_> = findings.iter().map(|finding| (finding.rule.id, finding.hint.as_str())).collect();
        assert_eq!(found, Vec::from_iter(hint.map(|hint| ("train/tpu-generation", hint))), "{accelerator} {topology}");
    }
}

#[test]
fn gke_needs_a_default_among_a_list_of_interfaces() {
    let annotated = |annotations: Value| {
        judged(&object(POD_TEMPLATE, &json!({"metadata": {"annotations": annotations}}).to_string()))
    };
    let finding =
        |key: &str| [format!("train/default-interface .template.metadata.annotations[networking.gke.io/{key}]")];
    let list = r#"[{"interfaceName": "eth0", "network": "default"}]"#;
    assert_eq!(annotated(json!({"networking.gke.io/interfaces": list})), finding("default-interface"));
    assert_eq!(annotated(json!({"networking.gke.io/interfaces": list.replace("}]", "},]")})), finding("interfaces"));
    assert_eq!(annotated(json!({"networking.gke.io/default-interface": "eth9"})), NOTHING, "GKE ignores it");
}

#[test]
fn the_kubelet_would_refuse_these() {
    for (fragment, expected) in [
        ("command: [/bin/bash -c, date]", &["pod/command-line .command[0]"][..]),
        ("command: [/opt/My App/run]", &[]),
        ("image: example.com/train:1:gpu", &["pod/image-reference .image"]),
        ("image: ${IMAGE}", &["pod/image-reference .image"]),
        ("image: example.com/PROJECT_ID/train:1", &["pod/image-reference .image"]),
        ("resources: {limits: {memory: 64}}", &["pod/millibytes .resources.limits[memory]"]),
        ("resources: {limits: {memory: 64Ki}}", &["pod/millibytes .resources.limits[memory]"]),
    ] {
        assert_eq!(judged(&object(CONTAINER, fragment)), expected, "{fragment}");
    }
    assert_eq!(judged(&object(WORKER_CONTAINER, "command: [echo 123]")), NOTHING);
}

#[test]
fn a_claim_for_one_node_needs_a_node_for_all_its_pods() {
    let set = object(POD, "volumes: [{name: data, persistentVolumeClaim: {claimName: disk}}]");
    let on = |mode: &str, cpus: Option<u32>, set: &Value| {
        let mut facts = json!({"claims": {"ml/disk": {"spec": {"accessModes": [mode]}}}});
        if let Some(cpus) = cpus {
            facts["nodes"] = json!({"a": {"labels": {}, "allocatable": {"cpu": cpus, "memory": "64Gi"}}});
        }
        let facts = serde_json::from_value(facts).expect("facts");
        judged_by(&Engine { facts: std::sync::Arc::new(facts), ..Engine::default() }, set)
    };
    let shared = ["cluster/claim-access-mode .volumes[0].persistentVolumeClaim.claimName"];
    assert_eq!(on("ReadWriteOnce", Some(4), &set), NOTHING);
    assert_eq!(on("ReadWriteOnce", Some(3), &set), shared);
    assert_eq!(on("ReadWriteOncePod", Some(4), &set), shared);
    assert_eq!(
        on("ReadWriteOnce", Some(4), &edited(&set, CONTAINER, "ports: [{containerPort: 80, hostPort: 80}]")),
        shared
    );
    assert_eq!(on("ReadWriteOnce", None, &edited(&set, POD, "nodeSelector: {kubernetes.io/hostname: a}")), NOTHING);
    assert_eq!(on("ReadWriteOnce", None, &edited(&set, JOB, "parallelism: 1")), NOTHING);
}
