//! The order of a container's commands, and whether they get their arguments.

use serde_json::json;

use super::*;

#[test]
fn work_after_a_start_that_blocks_never_runs() {
    for start in ["$KUBERAY_GEN_RAY_START_CMD", "ray start --head --block"] {
        for work in ["; vllm serve /models/a", "\npython a.py", " && ray job submit -- python a.py"] {
            head_script(&format!("{start}{work}")).gets("warn ray/start-block", "args[0]");
        }
        head_script(&format!("{start}; sleep infinity")).passes();
        head_script(&format!("{start} & until ray status; do sleep 1; done; python a.py; wait")).passes();
    }
    head_script("ray start --head; vllm serve /models/a").passes();
}

#[test]
fn a_job_before_the_heads_start_finds_no_ray() {
    let before = |container, script| a(Kind::RayCluster).with(container, &json!({"args": [script]}).to_string());
    for script in
        ["ray job submit -- python a.py", "ray job submit --address http://localhost:8265 -- a", "serve deploy a"]
    {
        before(HEAD_RAY, script).gets("warn ray/start-command", "args");
        before(WORKER_RAY, script).passes();
    }
    before(HEAD_RAY, "ray job submit --address http://other:8265 -- a").passes();
    before(HEAD_RAY, "RAY_ADDRESS=http://other:8265 ray job submit -- a").passes();
    before(HEAD_RAY, "(sleep 60; ray job submit -- a) & true").passes();
}

#[test]
fn a_bare_operating_system_has_no_ray_unless_something_supplies_it() {
    let on = |image: &str| a(Kind::RayCluster).with(WORKER_RAY, &format!("image: {image}"));
    for image in ["docker.io/library/debian:12", "python:3.11-slim", "nvidia/cuda:12.4.1-base-ubuntu22.04"] {
        on(image).gets("warn ray/image-without-ray", "image");
        on(image).with(WORKER_RAY, "args: [pip install ray]").passes();
        on(image).with(WORKER_RAY, "args: [. /opt/env.sh]").passes();
    }
    on("example.com/ubuntu:24.04").passes();
    on("ubuntu:24.04")
        .with(WORKER, "template: {spec: {volumes: [{name: tools, hostPath: {path: /opt}}]}}")
        .with(WORKER_RAY, "volumeMounts: [{name: tools, mountPath: /usr/local}]")
        .passes();
}

#[test]
fn a_shell_gives_its_further_words_only_to_a_script_that_asks() {
    let bash = |args| {
        let command = json!({"command": ["bash", "-c"], "args": args});
        a(Kind::JobSet).at(anteroom::rules::example::CONTAINER, &command.to_string())
    };
    bash(json!(["python", "train.py"])).gets("warn pod/script-arguments", "args[1]");
    bash(json!(["cd app", "--", "python train.py"])).gets("warn pod/script-arguments", "args[2]");
    bash(json!(["python train.py\n  --rate 1\n"])).gets("warn pod/script-arguments", "args[0]");
    for script in ["python \"$@\"", "python ${1}", ". ./run.sh", "for a; do python $a; done"] {
        bash(json!([script, "bash", "train.py"])).passes();
    }
    bash(json!(["cat <<E >a.yaml\n- b\nE\npython train.py", "bash"])).passes();
    head_script("ray start --head --block\n  --port=6379").gets("warn ray/start-command", "args[0]");
}

#[test]
fn a_port_is_moved_only_to_a_number_that_is_free() {
    let advice = |params: &str, ports: &str| {
        let findings = a(Kind::RayCluster).with(HEAD, params).with(HEAD_RAY, ports).findings();
        let finding = findings.into_iter().find(|finding| finding.rule.id == "ray/port-mismatch").unwrap();
        (finding.hint, finding.fix.is_some())
    };
    let both = "ports: [{name: client, containerPort: 10001}, {name: gcs-server, containerPort: 6379}]";
    assert_eq!(advice("rayStartParams: {port: '10001'}", both), ("set port: \"6379\" in rayStartParams".into(), false));
    for taken_by_ray in [8080, 8265, 12000] {
        let ports = format!("ports: [{{name: gcs-server, containerPort: {taken_by_ray}}}]");
        assert_eq!(advice("rayStartParams: {}", &ports), ("write 6379".into(), true));
    }
}

#[test]
fn an_option_that_ray_has_dropped_is_reported_with_its_successor() {
    let config = "applications: [{import_path: a.b, deployments: [{name: A, max_concurrent_queries: 9}]}]";
    let service = a(Kind::RayService).with("spec", &json!({"serveConfigV2": config}).to_string());
    service.gets("warn rayservice/serve-option", "serveConfigV2");
    assert_eq!(service.findings()[0].hint, "write max_ongoing_requests");
    let head = HEAD_RAY.replacen("spec", "spec.rayClusterConfig", 1);
    let older = service.with(&head, "image: rayproject/ray:2.32.0").findings();
    assert!(older.iter().all(|finding| finding.rule.id != "rayservice/serve-option"));
}
