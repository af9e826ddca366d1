//! The applications in `serveConfigV2`. Ray Serve takes or refuses the whole config.

use std::collections::HashMap;

use super::SPEC;
use crate::model::yaml::{self, Data};
use crate::rules::prelude::*;
use crate::rules::ray::ports;
use crate::rules::ray::yaml_text::{YamlText, given};
use crate::workload::ray::{Cluster, Group};

pub struct ServeConfig<'a> {
    pub cluster: &'a Cluster<'a>,
    pub text: YamlText<'a>,
}

subject!(ServeConfig);

const REFUSED: &str = "Ray Serve deploys nothing";

impl ServeConfig<'_> {
    pub fn applications(&self) -> &[yaml::Node] {
        self.text.root().map_or(&[], |root| items(root, "applications"))
    }
}

pub fn items<'n>(mapping: &'n yaml::Node, key: &str) -> &'n [yaml::Node] {
    mapping.get(key).map_or(&[], yaml::Node::items)
}

rule! {
    /// `serveConfigV2` is not a YAML mapping, or lists no applications.
    ///
    /// The cluster starts, and the RayService never becomes ready. An empty list only warns.
    Deny "rayservice/serve-config",
    checks: [ServeConfig => shape],
    example: SPEC
        .bad("serveConfigV2: |\n  - import_path: ranker:app")
        .good("serveConfigV2: |\n  applications:\n    - import_path: ranker:app").finds(".serveConfigV2"),
}

fn shape(config: &ServeConfig, report: &mut Report) {
    config.text.require_mapping("KubeRay deploys nothing", "applications: [...]", report);
    if config.text.root().is_some() && config.applications().is_empty() {
        let hint = "list them under \"applications:\", each with an import_path";
        report.warning(config.text.field, "no application is listed, so the RayService never becomes ready", hint);
    }
}

rule! {
    /// Two applications have the same name or the same route prefix.
    ///
    /// Left out, the name is `default` and the prefix is `/`. An application that takes no HTTP has `route_prefix: null`.
    Warn "rayservice/serve-duplicate",
    checks: [ServeConfig => duplicates],
    example: SPEC
        .bad("
            serveConfigV2: |
              applications:
                - {name: rank, import_path: rank.app}
                - {name: embed, import_path: embed.app}")
        .good("
            serveConfigV2: |
              applications:
                - {name: rank, import_path: rank.app, route_prefix: /rank}
                - {name: embed, import_path: embed.app, route_prefix: /embed}").finds(".serveConfigV2"),
}

fn duplicates(config: &ServeConfig, report: &mut Report) {
    let applications = config.applications();
    if applications.len() < 2 {
        return;
    }
    for (key, default) in [("name", "default"), ("route_prefix", "/")] {
        let mut firsts = HashMap::new();
        for application in applications.iter().filter(|application| matches!(application.data, Data::Map(_))) {
            let entry = application.entry(key);
            let Some(value) = entry.map_or(Some(default), |entry| entry.value.as_str()) else { continue };
            let Some(&first) = firsts.get(value) else {
                firsts.insert(value, application.span);
                continue;
            };
            let message =
                format_args!("the application on line {} has the same {key}, so {REFUSED}", config.text.line(first));
            let hint = format_args!("give each its own {key}, which is \"{default}\" if it is left out");
            config.text.problem(entry.map_or(application.span, |entry| entry.key_span), message, hint, report);
        }
    }
}

rule! {
    /// An application is one that Ray Serve refuses.
    ///
    /// It needs an `import_path` such as `module:app`, and a `route_prefix` that starts with a slash and does not end
    /// with one. A deployment has a fixed `num_replicas` or an `autoscaling_config`, not both.
    Warn "rayservice/serve-application",
    checks: [ServeConfig => applications],
    example: SPEC
        .bad("serveConfigV2: |\n  applications:\n    - name: ranker")
        .good("serveConfigV2: |\n  applications:\n    - name: ranker\n      import_path: ranker:app")
        .finds(".serveConfigV2"),
}

fn applications(config: &ServeConfig, report: &mut Report) {
    let mut refuse = |at, problem: &str, hint: &str| {
        config.text.problem(at, format_args!("{problem}, so {REFUSED}"), hint, report);
    };
    for application in config.applications() {
        match given(application, "import_path") {
            None => refuse(application.span, "the application has no import_path", "add import_path: module:app"),
            Some(path) if !path.value.as_str().is_some_and(is_import_path) => {
                refuse(path.key_span, "import_path names no attribute of a module", "write it as module:app");
            }
            Some(_) => {}
        }
        if let Some(prefix) =
            given(application, "route_prefix").filter(|prefix| !prefix.value.as_str().is_some_and(is_route))
        {
            let hint = "start it with a slash, end it without one, and use no braces";
            refuse(prefix.key_span, "route_prefix is no valid prefix", hint);
        }
        for deployment in items(application, "deployments") {
            if given(deployment, "name").is_none() {
                refuse(deployment.span, "the deployment has no name", "add the name of its class or function");
            }
            if let Some(replicas) =
                given(deployment, "num_replicas").filter(|replicas| matches!(replicas.value.data, Data::Number(_)))
                && given(deployment, "autoscaling_config").is_some()
            {
                let hint = "write num_replicas: auto, or remove one of the two";
                refuse(replicas.key_span, "a fixed num_replicas stands beside an autoscaling_config", hint);
            }
        }
    }
}

fn is_import_path(path: &str) -> bool {
    let parts = path.split_once(':').or_else(|| path.rsplit_once('.'));
    parts.is_some_and(|(module, attribute)| !module.is_empty() && !attribute.is_empty() && !attribute.contains(':'))
}

fn is_route(prefix: &str) -> bool {
    prefix == "/" || (prefix.starts_with('/') && !prefix.ends_with('/') && !prefix.contains(['{', '}']))
}

rule! {
    /// A `runtime_env` in `serveConfigV2` holds something that Ray refuses or ignores.
    ///
    /// Each value in `env_vars` is a string, so a number or `true` needs quotes. `pip`, `uv` and `conda` exclude each
    /// other.
    Warn "rayservice/runtime-env",
    checks: [ServeConfig => runtime_envs],
    example: SPEC
        .bad("
            serveConfigV2: |
              applications:
                - import_path: ranker:app
                  runtime_env: {env_vars: {TOP_K: 10}}")
        .good("
            serveConfigV2: |
              applications:
                - import_path: ranker:app
                  runtime_env: {env_vars: {TOP_K: '10'}}").finds(".serveConfigV2"),
}

fn runtime_envs(config: &ServeConfig, report: &mut Report) {
    for application in config.applications() {
        let actors =
            items(application, "deployments").iter().filter_map(|deployment| deployment.get("ray_actor_options"));
        for environment in actors.chain([application]).filter_map(|owner| owner.get("runtime_env")) {
            config.text.check_runtime_env(environment, "the application fails to deploy", report);
        }
    }
}

rule! {
    /// The port named `serve` is not the one that Ray Serve listens on.
    ///
    /// That is `http_options.port` in `serveConfigV2`, or else 8000. KubeRay sends traffic to the head's `serve` port and
    /// probes each worker's, and takes 8000 where none is declared.
    Warn "rayservice/serve-port-mismatch",
    checks: [ServeConfig => port_mismatch],
    example: SPEC
        .bad("serveConfigV2: |\n  http_options: {port: 9000}\n  applications: [{import_path: ranker.app}]")
        .good("serveConfigV2: |\n  http_options: {port: 8000}\n  applications: [{import_path: ranker.app}]")
        .finds(".serveConfigV2"),
}

fn port_mismatch(config: &ServeConfig, report: &mut Report) {
    let Some(root) = config.text.root() else { return };
    let chosen = root.get("http_options").and_then(|options| given(options, "port"));
    let actual = match chosen.map(|port| &port.value.data) {
        None => Some(ports::SERVE),
        Some(Data::Number(number)) => number.as_i64(),
        Some(Data::String(digits)) => digits.parse().ok(),
        Some(_) => None,
    };
    let Some(actual) = actual else { return };
    let mut is_assumed = false;
    for group in config.cluster.spec.worker_group_specs().iter().map(Group::worker).chain([config.cluster.head]) {
        let Some(ray) = group.ray else { continue };
        match ports::named(ray.ports(), "serve").map(|port| port.container_port()) {
            Some(number) if number.or(0) != actual => {
                let message = format_args!("Ray Serve listens on {actual}, so nothing answers on {}", number.or(0));
                report.problem(
                    number,
                    message,
                    format_args!("write {actual}, or set http_options.port in serveConfigV2"),
                );
            }
            Some(_) => {}
            None if group.is_head => is_assumed |= ray.ports().is_empty(),
            None => is_assumed |= !ray.readiness_probe().is_set(),
        }
    }
    if let Some(port) = chosen.filter(|_| is_assumed && actual != ports::SERVE) {
        let message = "in a group that declares no \"serve\" port KubeRay uses 8000, where nothing would answer";
        let hint = format_args!("declare {{name: serve, containerPort: {actual}}} in every group's Ray container");
        config.text.problem(port.key_span, message, hint, report);
    }
}
