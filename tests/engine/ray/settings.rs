//! Runtime environments and Serve configs. The verdicts are those of real Ray 2.52.0 and 2.61.0.

use anteroom::model::Kind::{RayCronJob, RayJob, RayService};

use crate::engine::ray::{Case, a};

const ENV: &str = "runtimeEnvYAML";
pub const CONFIG: &str = "serveConfigV2";

/// A case whose head runs `image`, and which has no workers.
fn on(kind: anteroom::model::Kind, image: &str) -> Case {
    let cluster = if kind == RayJob { "spec.rayClusterSpec" } else { "spec.rayClusterConfig" };
    let ray = format!("{{image: '{image}', env: [{{name: RAY_AUTH_MODE, value: disabled}}]}}");
    a(kind)
        .with(cluster, "{workerGroupSpecs: null, rayVersion: null}")
        .with(&format!("{cluster}.headGroupSpec.template.spec.containers[0]"), &ray)
}

pub fn holding(mut case: Case, field: &str, text: &str) -> Case {
    case.object["spec"][field] = text.into();
    case
}

fn job(release: &str, environment: &str) -> Case {
    holding(on(RayJob, &format!("rayproject/ray:{release}")), ENV, environment)
}

fn config(release: &str, top: &str, application: &str) -> Case {
    let text = format!("{{applications: [{{import_path: ranker.app, {application}}}], {top}}}");
    holding(on(RayService, &format!("rayproject/ray:{release}")), CONFIG, &text)
}

fn deployment(release: &str, options: &str) -> Case {
    config(release, "", &format!("deployments: [{{name: Ranker, {options}}}]"))
}

/// The one finding is `verdict`, and what kubectl shows of it starts with the line and `key`.
#[track_caller]
fn names(case: Case, verdict: &str, key: &str) {
    let field = if case.kind == RayService { CONFIG } else { ENV };
    case.clone().gets(verdict, field);
    let detail = case.findings()[0].detail();
    assert!(detail.starts_with(&format!("line 1: {key} ")), "{detail}");
}

#[test]
fn a_runtime_environment_is_held_against_its_schema() {
    for (text, key) in [
        ("pip: {packages: [a], pip_check: 'false'}", "pip.pip_check"),
        ("pip: {pip_check: true}", "pip"),
        ("pip: [{requests: '2'}]", "pip[0]"),
        ("uv: {packages: [a], pip_check: true}", "uv.pip_check"),
        ("{pip: [], conda: base}", "pip"),
        ("{image_uri: a, excludes: [b]}", "excludes"),
        ("env_vars: {EPOCHS: 10}", "env_vars.EPOCHS"),
        ("env_vars: {KEY=hunter2}", "env_vars.*"),
        ("config: {setup_timeout_seconds: 0}", "config.setup_timeout_seconds"),
        ("py_modules: [s3://bucket/app.py]", "py_modules[0]"),
    ] {
        names(job("2.52.0", text), "deny rayjob/runtime-env", key);
    }
    for (text, key) in
        [("pip: requests", "pip"), ("pip: [./requirements.txt]", "pip[0]"), ("workingDir: .", "workingDir")]
    {
        names(job("2.52.0", text), "warn rayjob/runtime-env", key);
    }
    for text in ["pip: requirements.txt", "{conda: base, pip: null}", "working_dir: 'https://a/b.zip?c=d'", "own: 1"] {
        job("2.52.0", text).passes();
    }
    let scheduled = a(RayCronJob).gates("RayCronJob=true").with("spec.jobTemplate", "runtimeEnvYAML: 'conda: [a]'");
    scheduled.gets("deny rayjob/runtime-env", "spec.jobTemplate.runtimeEnvYAML");
}

#[test]
fn only_a_submitter_uploads_a_local_path() {
    job("2.52.0", "working_dir: .").passes();
    let over_http = job("2.52.0", "working_dir: .").with("spec", "submissionMode: HTTPMode");
    names(over_http, "deny rayjob/runtime-env", "working_dir");
    let served = config("2.52.0", "", "runtime_env: {working_dir: .}");
    names(served, "deny rayservice/runtime-env", "applications[0].runtime_env.working_dir");
}

#[test]
fn each_release_is_judged_by_its_own_schema() {
    for uri in ["s3://bucket/app.tar.gz", "http://host/app.zip", "local:///srv/app"] {
        job("2.52.0", &format!("working_dir: {uri}")).gets("deny rayjob/runtime-env", ENV);
        job("2.61.0", &format!("working_dir: {uri}")).passes();
    }
    for options in ["num_replicas: '2'", "num_replicas: 1.5", "num_replicas: 3, gang_scheduling_config: {gang_size: 2}"]
    {
        deployment("2.52.0", options).passes();
        deployment("2.61.0", options).gets("deny rayservice/serve-application", CONFIG);
    }
}

#[test]
fn a_refusal_only_warns_unless_the_release_and_the_value_are_certain() {
    let bad = "env_vars: {EPOCHS: 10}";
    for image in ["example.com/ray:2.52.0", "rayproject/ray:2.46.0", "rayproject/ray:2.999.0", "rayproject/ray:nightly"]
    {
        holding(on(RayJob, image), ENV, bad).gets("warn rayjob/runtime-env", ENV);
    }
    let submitter =
        "submitterPodTemplate: {spec: {restartPolicy: Never, containers: [{name: s, image: example.com/s:1}]}}";
    job("2.52.0", bad).with("spec", submitter).gets("warn rayjob/runtime-env", ENV);
    deployment("2.52.0", "num_replicas: $REPLICAS").gets("warn rayservice/serve-application", CONFIG);
}

#[test]
fn serve_options_have_types_ranges_and_relations() {
    for (top, key) in [
        ("proxy_location: headonly", "proxy_location"),
        ("target_capacity: 150", "target_capacity"),
        ("logging_config: {level: INFO}", "logging_config.level"),
        ("http_options: {ssl_keyfile: /a}", "http_options.ssl_keyfile"),
    ] {
        names(config("2.52.0", top, ""), "deny rayservice/serve-setting", key);
    }
    names(config("2.52.0", "", "port: 8000"), "deny rayservice/serve-application", "applications[0].port");
    for (options, key) in [
        ("ray_actor_options: {memory: 2Gi}", "ray_actor_options.memory"),
        ("ray_actor_options: {resources: {GPU: 0}}", "ray_actor_options.resources.GPU"),
        ("ray_actor_options: {resources: {memory: 1}}", "ray_actor_options.resources.memory"),
        ("max_queued_requests: '5'", "max_queued_requests"),
        ("autoscaling_config: {min_replicas: 2}", "autoscaling_config.min_replicas"),
        ("autoscaling_config: {initial_replicas: 0}", "autoscaling_config.initial_replicas"),
        ("num_replicas: 1, autoscaling_config: {}", "num_replicas"),
        ("placement_group_bundles: [{CPU: 1}], max_replicas_per_node: 1", "max_replicas_per_node"),
        ("placement_group_bundles: [{CPU: 0.5}], ray_actor_options: {}", "placement_group_bundles[0]"),
    ] {
        let key = format!("applications[0].deployments[0].{key}");
        names(deployment("2.52.0", options), "deny rayservice/serve-application", &key);
    }
    deployment("2.52.0", "num_replicas: auto, autoscaling_config: {min_replicas: 2}").passes();
    deployment("2.52.0", "placement_group_bundles: [{CPU: 0.5}]").gets("warn rayservice/serve-application", CONFIG);
}

#[test]
fn an_older_serve_converts_what_python_can() {
    let with = |release: &str, application: &str| {
        holding(config(release, "", ""), CONFIG, &format!("applications: [{application}]"))
    };
    names(with("2.52.0", "{import_path: 1.5}"), "warn rayservice/serve-application", "applications[0].import_path");
    names(with("2.61.0", "{import_path: 1.5}"), "deny rayservice/serve-application", "applications[0].import_path");
    names(with("2.52.0", "[]"), "deny rayservice/serve-application", "applications[0]");
    with("2.52.0", "{import_path: a.b, args: []}").passes();
}

#[test]
fn a_deployment_inherits_its_applications_environment() {
    let own = |environment| {
        let deployments = format!("[{{name: Ranker, ray_actor_options: {{runtime_env: {environment}}}}}]");
        config("2.52.0", "", &format!("runtime_env: {{pip: [a]}}, deployments: {deployments}"))
    };
    own("{uv: [b]}").gets("warn rayservice/runtime-env", CONFIG);
    own("{conda: {}}").gets("warn rayservice/runtime-env", CONFIG);
    own("{uv: [b], pip: null}").passes();
    own("{pip: [b]}").passes();
}

#[test]
fn an_llm_config_takes_only_what_the_release_knows() {
    let model = |release: &str, more: &str| {
        let models = format!("[{{model_loading_config: {{model_id: a}}, {more}}}]");
        let text = format!(
            "applications: [{{import_path: 'ray.serve.llm:build_openai_app', args: {{llm_configs: {models}}}}}]"
        );
        let head = "spec.rayClusterConfig.headGroupSpec.template.spec.containers[0]";
        holding(on(RayService, &format!("rayproject/ray:{release}")), CONFIG, &text)
            .with(head, "resources: {limits: {nvidia.com/gpu: 1}}")
    };
    for (more, key) in [("accelerator_type: B300", "accelerator_type"), ("server_cls: a.B", "server_cls")] {
        names(
            model("2.52.0", more),
            "deny rayservice/llm-config",
            &format!("applications[0].args.llm_configs[0].{key}"),
        );
        model("2.61.0", more).passes();
    }
    assert_eq!(model("2.52.0", "accelerator_type: nvidia-a10g").findings()[0].hint, "did you mean \"A10G\"?");
}

#[test]
fn proxies_are_held_against_kuberays_probes_and_ports() {
    let with = |top: &str| holding(a(RayService), CONFIG, &format!("{{applications: [{{import_path: a.b}}], {top}}}"));
    let worker = "spec.rayClusterConfig.workerGroupSpecs[0].template.spec.containers[0]";
    with("proxy_location: HeadOnly").with(worker, "readinessProbe: {exec: {command: ['true']}}").passes();
    config("2.52.0", "proxy_location: HeadOnly", "").passes();
    config("2.52.0", "proxy_location: Disabled", "").gets("warn rayservice/proxy-location", CONFIG);

    let head = "spec.rayClusterConfig.headGroupSpec.template.spec.containers[0]";
    let ports = "ports: [{name: dashboard, containerPort: 8265}, {name: serve, containerPort: 8000}, \
                 {name: serve-grpc, containerPort: 9000}]";
    let grpc =
        |port| with(&format!("grpc_options: {{port: {port}, grpc_servicer_functions: [a.b]}}")).with(head, ports);
    grpc(9000).passes();
    grpc(9001).gets("warn rayservice/grpc-port", CONFIG);
    grpc(8000).gets("warn rayservice/grpc-port", CONFIG);
}

#[test]
fn a_head_service_may_be_headless_but_have_no_fixed_address() {
    let service = |spec| a(RayService).with("spec.rayClusterConfig.headGroupSpec.headService.spec", spec);
    service("clusterIP: None").passes();
    service("clusterIP: 10.0.0.9").gets("warn rayservice/head-service-address", "clusterIP");
}

#[test]
fn a_text_past_the_limits_is_admitted_unchecked_and_one_within_them_has_few_findings() {
    job("2.52.0", &format!("pip: 1\n# {}", "x".repeat(256 << 10))).gets("warn rayjob/runtime-env-yaml", ENV);
    assert_eq!(job("2.52.0", &format!("pip:\n{}", "- 1\n".repeat(500))).findings().len(), 50);
}

#[test]
fn a_finding_gives_one_line_and_only_where_no_file_is_shown() {
    let twice = "applications:\n- {name: a, import_path: a.b}\n- {name: a, import_path: a.b, route_prefix: /b}";
    for text in [twice, "applications:\n- name: a\n  b: c: d"] {
        let finding = &holding(a(RayService), CONFIG, text).findings()[0];
        assert!(finding.detail().starts_with("line 3: "), "{finding}");
        assert!(!finding.statement().contains("line 3") && !finding.statement().contains("line 2"), "{finding}");
    }
}
