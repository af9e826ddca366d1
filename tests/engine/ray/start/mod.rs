//! The start line. `tests/real_ray` holds the generated line to real Ray; these are the releases and commands it lacks.

mod commands;

use serde_json::json;

use serde_json::Value;

use super::*;

fn worker(params: Value) -> Case {
    a(Kind::RayCluster).with(WORKER, &json!({"rayStartParams": params}).to_string())
}

fn head_script(script: &str) -> Case {
    a(Kind::RayCluster)
        .with("metadata", "annotations: {ray.io/overwrite-container-cmd: \"true\"}")
        .with(WORKER_RAY, "command: [bash, -c, eval $KUBERAY_GEN_RAY_START_CMD]")
        .with(HEAD_RAY, &json!({"command": ["bash", "-c", "--"], "args": [script]}).to_string())
}

impl Case {
    pub fn on_ray(self, release: &str) -> Self {
        let spec = match self.kind {
            Kind::RayCluster => "spec",
            _ => "spec.rayClusterSpec",
        };
        let image = format!("image: rayproject/ray:{release}");
        self.with(spec, &format!("rayVersion: \"{release}\""))
            .with(&HEAD_RAY.replacen("spec", spec, 1), &image)
            .with(&WORKER_RAY.replacen("spec", spec, 1), &image)
    }
}

#[test]
fn a_flag_is_judged_by_the_release_of_the_image() {
    let storage = || worker(json!({"storage": "/mnt"}));
    storage().on_ray("2.46.0").passes();
    storage().gets("deny ray/start-param-unknown", "[storage]");
    storage().with(WORKER_RAY, "image: example.com/ray:1").gets("warn ray/start-param-unknown", "[storage]");
    a(Kind::RayCluster).with(WORKER, "labels: {zone: a}").on_ray("2.44.0").gets("deny ray/start-param-value", "labels");
}

#[test]
fn what_every_release_refuses_is_denied_unless_it_may_never_run() {
    let millis = || worker(json!({"num-cpus": "500m"}));
    millis().with(WORKER_RAY, "image: example.com/ray:1").gets("deny ray/start-param-value", "[num-cpus]");
    millis().with(WORKER_RAY, "args: [pip install torch]").gets("deny ray/start-param-value", "[num-cpus]");
    millis().with(WORKER_RAY, "args: [./start.sh]").gets("warn ray/start-param-value", "[num-cpus]");
    millis().with(WORKER, "replicas: 0").gets("warn ray/start-param-value", "[num-cpus]");
}

#[test]
fn variables_are_followed_and_their_values_never_shown() {
    let cpus = || worker(json!({"num-cpus": "$CPUS"}));
    cpus().gets("warn ray/start-param-value", "[num-cpus]");
    cpus().with(WORKER_RAY, "envFrom: [{configMapRef: {name: sizes}}]").passes();
    cpus().with(WORKER_RAY, "env: [{name: CPUS, value: \"2\"}]").passes();
    let secret = cpus().with(WORKER_RAY, "env: [{name: CPUS, value: 7313m}]");
    assert!(secret.clone().findings().iter().all(|finding| !finding.to_string().contains("7313")));
    secret.gets("deny ray/start-param-value", "[num-cpus]");
}

#[test]
fn bash_reads_the_whole_line() {
    worker(json!({"node-name": "a(b)"})).gets("deny ray/start-param-syntax", "[node-name]");
    worker(json!({"node-name": "a\n"})).gets("warn ray/start-param-syntax", "[node-name]");
    worker(json!({"resources": "'{\"a\": 1}'\n"})).passes();
    worker(json!({"resources": r#"{\"a\":1,\"b\":1}"#})).gets("deny ray/start-param-resources", "[resources]");
    worker(json!({"node-name": "$(".repeat(100_000)})).passes();
}

#[test]
fn a_command_before_ray_must_return_and_join_the_line() {
    let command = |fragment| a(Kind::RayCluster).with(HEAD_RAY, fragment);
    command("args: [\"jupyter lab & true\"]").passes();
    command("command: [serve, run, \"main:app\"]").gets("warn ray/start-command", "command");
    command("args: [sleep 5]").passes();
    command("args: [sleep infinity]").gets("warn ray/start-command", "args");
    command("command: [/bin/bash, -c, --]").gets("warn ray/start-command", "command");
    command("command: [bash, -c]\nargs: [pip install torch]").gets("warn ray/start-command", "args");
    command("args: [\"pip install torch\\n\"]").gets("warn ray/start-command", "args");
    command("command: [bash, -c, \"set -ex\\nexec $KUBERAY_GEN_RAY_START_CMD\\n\"]").passes();
    command("args: [\"true # why\"]").gets("warn ray/start-command", "args");
}

#[test]
fn a_server_is_in_the_way_only_while_bash_waits_for_it() {
    let before_ray = |script| head_script(&format!("{script}\n$KUBERAY_GEN_RAY_START_CMD"));
    for script in [
        "jupyter lab 2>&1 | tee log &",
        "uvicorn a:b || echo failed &",
        "jupyter lab build",
        "jupyter notebook --generate-config",
        "code-server --install-extension a.b",
        "python -m pip install uvicorn",
    ] {
        before_ray(script).passes();
    }
    for script in ["jupyter lab | tee log", "true & jupyter lab --port 1", "python3.11 -u -m http.server"] {
        before_ray(script).gets("warn ray/start-command", "args[0]");
    }
}

#[test]
fn only_a_name_can_refer_to_a_variable_that_is_not_written() {
    let env_from = "envFrom: [{configMapRef: {name: sizes}}]";
    for cpus in ["$(CPUS)", "$((CPUS * 2))", "$(( $(nproc) - 1 ))"] {
        worker(json!({"num-cpus": cpus})).with(WORKER_RAY, env_from).passes();
    }
    worker(json!({"node-manager-port": "$((BASE_PORT + 1))"})).passes();
    a(Kind::RayCluster).with(WORKER_RAY, "args: ['export N=$(( $(nproc) / 2 ))']").with(WORKER_RAY, env_from).passes();
}

#[test]
fn settings_only_warn_if_the_head_may_install_another_ray() {
    let environment = "{working_dir: 's3://code/app.tar.zst'}";
    let config = format!("applications: [{{import_path: a.b, runtime_env: {environment}}}]");
    for (kind, cluster, field, text, rule) in [
        (Kind::RayJob, "spec.rayClusterSpec", "runtimeEnvYAML", environment, "rayjob/runtime-env"),
        (Kind::RayService, "spec.rayClusterConfig", "serveConfigV2", config.as_str(), "rayservice/runtime-env"),
    ] {
        let case = a(kind).with("spec", &json!({field: text}).to_string());
        let after = |args| case.clone().with(&HEAD_RAY.replacen("spec", cluster, 1), args);
        after("args: [mkdir /data]").gets(&format!("deny {rule}"), field);
        after("args: [pip install -U ray]").gets(&format!("warn {rule}"), field);
    }
}

#[test]
fn a_workers_address_is_a_host_and_a_port() {
    worker(json!({"address": "head:6379"})).passes();
    worker(json!({"address": "head"})).gets("deny ray/start-param-value", "[address]");
    worker(json!({"address": "ray://head:10001"})).gets("warn ray/start-param-value", "[address]");
}

#[test]
fn of_two_start_lines_neither_is_judged() {
    head_script("if [ $ROLE = worker ]; then ray start --block; else ray start --head --block; fi").passes();
}

#[test]
fn rays_container_is_known_by_its_name_or_by_the_heads_image() {
    let with_containers = |first: &str, second: &str| {
        let mut case = a(Kind::RayCluster).with(HEAD_RAY, "image: example.com/app:1");
        let containers = &mut case.object["spec"]["workerGroupSpecs"][0]["template"]["spec"]["containers"];
        let mut ray = containers[0].clone();
        (ray["name"], ray["image"]) = (json!(second), json!("example.com/app:1"));
        containers[0]["name"] = json!(first);
        containers[0]["image"] = json!("example.com/other:1");
        containers.as_array_mut().expect("containers").push(ray);
        case
    };
    with_containers("logs", "main").gets("warn ray/container-order", "containers[0]");
    with_containers("ray-logs", "ray-worker").gets("warn ray/container-order", "containers[0]");
    with_containers("ray-gpu", "helper").passes();
}

#[test]
fn a_release_past_the_table_is_not_called_by_anothers_name() {
    let findings = worker(json!({"shiny": "1"})).with(WORKER_RAY, "image: rayproject/ray:nightly");
    let findings = findings.with("spec", "rayVersion: null").findings();
    assert!(findings[0].message.contains("(the newest that anteroom knows)"), "{}", findings[0]);
}

#[test]
fn a_stored_fault_is_no_newer_once_its_group_has_pods() {
    let idle = || worker(json!({"num-cpus": "500m"})).with(WORKER, "replicas: 0").stored();
    idle().with(WORKER, "replicas: 1").gets("warn ray/start-param-value", "[num-cpus]");
    let changed = idle().with(WORKER, "replicas: 1\nrayStartParams: {num-cpus: 250m}").findings();
    assert!(changed.iter().any(|finding| finding.severity.to_string() == "deny"));
}

#[test]
fn quotes_in_kuberays_variable_need_eval() {
    let quoted = |script| head_script(script).with(HEAD, r#"rayStartParams: {resources: '"{\"a\": 1}"'}"#);
    for script in
        ["eval \"$KUBERAY_GEN_RAY_START_CMD\"", "$(KUBERAY_GEN_RAY_START_CMD)", ". env; $KUBERAY_GEN_RAY_START_CMD"]
    {
        quoted(script).passes();
    }
    quoted("ulimit -n 65536; $KUBERAY_GEN_RAY_START_CMD").gets("deny ray/start-param-resources", "[resources]");
    head_script("\"$KUBERAY_GEN_RAY_START_CMD\"").gets("warn ray/start-command", "args[0]");
    head_script("$KUBERAY_GEN_RAY_START_CMD && python app.py").gets("warn ray/start-block", "args[0]");
}

#[test]
fn a_line_of_the_users_own_is_read_too() {
    for script in ["ray start --head --port 6380 --block", "ray start --head; sleep infinity", "ray start $FLAGS"] {
        head_script(script).passes();
    }
    head_script("exec ray start --head --port 8265 --block").gets("deny ray/start-port", "args[0]");
    head_script("ray start --head --port 8265 --block || sleep 9").gets("warn ray/start-port", "args[0]");
    head_script("ray start --head --block --node-name=a(b)").gets("warn ray/start-command", "args[0]");
    a(Kind::RayCluster)
        .with(
            WORKER_RAY,
            "command: [ray, start, --block, \"--address=head:6379\"]\nresources: {limits: {memory: 200Mi}}",
        )
        .gets("warn ray/container-too-small", "limits[memory]");
    let in_words = a(Kind::RayCluster).with(HEAD_RAY, "command: [ray, start, --head, --block, --port=8265]");
    in_words.gets("warn ray/start-port", "command");
    head_script("ray start --block").gets("deny ray/start-param-value", "args[0]");
    head_script("ray start --head && echo up").gets("warn ray/start-block", "args[0]");
}

#[test]
fn the_autoscaler_reads_fields_as_its_release_does() {
    let scaled = || a(Kind::RayCluster).with("spec", "enableInTreeAutoscaling: true");
    let requested = || scaled().with(WORKER_RAY, "resources: null").with(WORKER_RAY, "resources: {requests: {cpu: 1}}");
    requested().passes();
    requested().on_ray("2.40.0").gets("warn ray/autoscaler-cpu", "resources");
    scaled().with("spec", "workerGroupSpecs: null").gets("warn ray/autoscaler-config", "workerGroupSpecs");
}

#[test]
fn a_token_is_missed_only_where_ray_asks_for_one() {
    let newest = || a(Kind::RayCluster).on_ray("2.61.0");
    newest().gets("warn ray/auth-token-missing", "headGroupSpec.template.spec.containers[0].env");
    newest().with("spec", "authOptions: {mode: token}").passes();
    let disabled = "env: [{name: RAY_AUTH_MODE, value: disabled}]";
    newest().with(HEAD_RAY, disabled).gets("warn ray/auth-token-missing", "[0].template.spec.containers[0].env");
    newest().with(HEAD_RAY, disabled).with(WORKER_RAY, disabled).passes();
}

#[test]
fn tls_by_hand_needs_its_files_in_every_container() {
    let env = "env: [{name: RAY_USE_TLS, value: \"1\"}, {name: RAY_TLS_CA_CERT, value: /tls/ca},
      {name: RAY_TLS_SERVER_CERT, value: /tls/crt}, {name: RAY_TLS_SERVER_KEY, value: /tls/key}]";
    let mount = "volumeMounts: [{name: tls, mountPath: /tls}]";
    let volume = "template: {spec: {volumes: [{name: tls, secret: {secretName: tls}}]}}";
    let head = || a(Kind::RayCluster).with(HEAD, volume).with(HEAD_RAY, env).with(HEAD_RAY, mount);
    head().gets("warn ray/tls-incomplete", "workerGroupSpecs[0].template.spec.containers[0].env");
    head().with(WORKER_RAY, env).gets("warn ray/tls-incomplete", "env[2]");
    let both = || head().with(WORKER, volume).with(WORKER_RAY, env).with(WORKER_RAY, mount);
    both().passes();
    let custom = |case: Case| case.with(HEAD_RAY, "image: example.com/a:1").with(WORKER_RAY, "image: example.com/a:1");
    custom(head().with(WORKER_RAY, env)).gets("warn ray/tls-incomplete", "env[2]");
    custom(a(Kind::RayCluster).with(HEAD_RAY, env).with(WORKER_RAY, env)).passes();
    both().with("spec", "enableInTreeAutoscaling: true").gets("warn ray/tls-incomplete", "autoscalerOptions");
}

#[test]
fn a_plain_tag_has_its_releases_python() {
    let with_workers =
        |tag: &str| a(Kind::RayCluster).on_ray("2.41.0").with(WORKER_RAY, &format!("image: rayproject/{tag}"));
    with_workers("ray:2.41.0-py39").passes();
    with_workers("ray-ml:2.41.0.021baf").passes();
    with_workers("ray:2.41.0-py311").gets("warn ray/worker-version", "image");
    let newer = |image| a(Kind::RayCluster).on_ray("2.52.0").with(WORKER_RAY, image);
    newer("image: rayproject/ray:2.52.0-py310").passes();
    newer("image: rayproject/ray-llm:2.52.0-py311-cu128").gets("warn ray/worker-version", "image");
}

#[test]
fn what_is_meant_or_harmless_raises_nothing() {
    a(Kind::RayCluster)
        .with("spec", "enableInTreeAutoscaling: false\nautoscalerOptions: {idleTimeoutSeconds: 9}")
        .passes();
    a(Kind::RayCluster).on_ray("2.39.0").with("spec", "rayVersion: 2.33.0").passes();
    a(Kind::RayCluster).with(WORKER_RAY, "ports: [{name: metrics, containerPort: 8000}]").passes();
}
