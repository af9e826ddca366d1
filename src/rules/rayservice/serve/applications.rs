//! The applications, and their runtime environments.

use std::collections::HashMap;

use super::deployment::DEPLOYMENT;
use super::options::{LOGGING, non_empty_text};
use super::replicas::is_autoscaled;
use super::{SPEC, ServeConfig};
use crate::rules::prelude::{Report, rule};
use crate::rules::ray::config::Shape::{Any, Custom, Flag, List, Map, Refused};
use crate::rules::ray::config::runtime_env::{self, Route};
use crate::rules::ray::config::{Model, Reader, Shape, key};
use crate::rules::ray::yaml_text::Setting;

pub const APPLICATION: Model = Model::open(
    "ServeApplicationSchema",
    &[
        key("args", Map(&Any)),
        key("autoscaling_policy", Map(&Any)).or_null(),
        key("deployments", List(&Shape::Model(&DEPLOYMENT))),
        key("external_scaler_enabled", Flag),
        key("host", Refused("move it to http_options at the top of the config")),
        key("import_path", Custom(import_path)).required(),
        key("logging_config", Shape::Model(&LOGGING)).or_null(),
        key("name", Custom(non_empty_text)),
        key("port", Refused("move it to http_options at the top of the config")),
        key("route_prefix", Custom(route_prefix)).or_null(),
        key("runtime_env", Map(&Any)),
    ],
)
.with(&[one_scaler]);

rule! {
    /// An application, or one of its deployments, is one that Ray Serve refuses.
    ///
    /// That covers each option's type and range, and how options go together: `min_replicas` above `max_replicas`, which
    /// is 1 unless it is given or `num_replicas` is `auto`; a fixed `num_replicas` beside an `autoscaling_config`; a
    /// first bundle that cannot hold the replica. It is denied if the head's image shows the release of Ray, from 2.52 on.
    Deny "rayservice/serve-application",
    checks: [ServeConfig => applications],
    example: SPEC
        .bad("serveConfigV2: |\n  applications:\n    - name: ranker")
        .good("serveConfigV2: |\n  applications:\n    - name: ranker\n      import_path: ranker:app")
        .finds(".serveConfigV2"),
}

fn applications(config: &ServeConfig, report: &mut Report) {
    let mut reader = config.reader(report);
    config.applications().for_each(|application| reader.check(application, Shape::Model(&APPLICATION)));
}

fn import_path(reader: &mut Reader, value: Setting) {
    const HINT: &str = "write it as module:app";
    let path = match value.as_str() {
        Some(path) => path,
        // Once converted to a string, a number such as `1.5` has the form of an import path.
        None if reader.typing.is_text(value) => return reader.refuse_if(false, value, "is not a string", HINT),
        None => return reader.mistyped(value, "a string", HINT),
    };
    let parts = path.split_once(':').or_else(|| path.rsplit_once('.'));
    if parts.is_none_or(|(module, attribute)| module.is_empty() || attribute.is_empty() || attribute.contains(':')) {
        reader.refuse(value, "is not a valid import path", HINT);
    }
}

fn route_prefix(reader: &mut Reader, value: Setting) {
    let is_route = |prefix: &str| {
        prefix == "/" || (prefix.starts_with('/') && !prefix.ends_with('/') && !prefix.contains(['{', '}']))
    };
    if !value.as_str().is_some_and(is_route) {
        reader.refuse(
            value,
            "is not a valid route prefix",
            "start it with a slash, end it without one, and use no braces",
        );
    }
}

fn one_scaler(reader: &mut Reader, application: Setting) {
    if let Some(external) = application.get("external_scaler_enabled")
        && APPLICATION.has(external.key, reader.ray)
        && reader.typing.flag(external) == Some(true)
        && application.list("deployments").any(is_autoscaled)
    {
        let hint = "give each deployment a fixed num_replicas, or remove this";
        reader.refuse(external, "cannot be combined with a deployment that autoscales", hint);
    }
}

rule! {
    /// Two applications have the same name or the same route prefix.
    ///
    /// Left out, the name is `default` and the prefix is `/`. An application that takes no HTTP has `route_prefix: null`.
    Deny "rayservice/serve-duplicate",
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
                - {name: embed, import_path: embed.app, route_prefix: /embed}")
        .finds(".serveConfigV2"),
}

fn duplicates(config: &ServeConfig, report: &mut Report) {
    let mut reader = config.reader(report);
    for (key, default) in [("name", "default"), ("route_prefix", "/")] {
        let mut first_with = HashMap::new();
        for (index, application) in config.applications().enumerate() {
            if !application.is_mapping() {
                continue;
            }
            let entry = application.get(key);
            let Some(value) = entry.map_or(Some(default), Setting::as_str) else { continue };
            let first = *first_with.entry(value).or_insert(index);
            if first == index {
                continue;
            }
            let predicate = format_args!("repeats the {key} of applications[{first}]");
            let hint = format_args!("give each application a different {key}; the default is \"{default}\"");
            reader.refuse(entry.unwrap_or(application), predicate, hint);
        }
    }
}

rule! {
    /// A `runtime_env` in `serveConfigV2` holds something that Ray refuses or ignores.
    ///
    /// `working_dir` and `py_modules` are URIs of archives, never local paths. Each value in `env_vars` is a string, so a
    /// number or `true` needs quotes. `pip`, `uv`, `conda` and `image_uri` exclude each other. What is refused is denied
    /// if the head's image shows the release of Ray, from 2.52 on.
    Deny "rayservice/runtime-env",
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
                  runtime_env: {env_vars: {TOP_K: '10'}}")
        .finds(".serveConfigV2"),
}

fn runtime_envs(config: &ServeConfig, report: &mut Report) {
    let mut reader = config.reader(report);
    for application in config.applications() {
        let inherited = application.get("runtime_env");
        let deployments = application.list("deployments");
        if let Some(inherited) = inherited {
            runtime_env::check(&mut reader, inherited, Route::Serve);
        }
        let inherited_entries = inherited.map(runtime_env::known_entries).unwrap_or_default();
        // Serve merges the variables of an application and of each deployment that it lists, before it drops empty ones.
        let mut unmergeable =
            inherited.and_then(|inherited| inherited.get("env_vars")).filter(is_empty_and_not_a_mapping);
        for deployment in deployments {
            if let Some(variables) = unmergeable.take() {
                reader.mistyped(variables, "a mapping", "remove it");
            }
            let Some(own) = deployment.get("ray_actor_options").and_then(|actor| actor.get("runtime_env")) else {
                continue;
            };
            runtime_env::check(&mut reader, own, Route::Serve);
            if let Some(variables) = own.get("env_vars").filter(|variables| variables.is_null()) {
                reader.mistyped(variables, "a mapping", "remove it");
            }
            runtime_env::check_overlay(&mut reader, &inherited_entries, own);
        }
    }
}

fn is_empty_and_not_a_mapping(value: &Setting) -> bool {
    value.is_falsy() && (value.is_null() || value.is_list() || value.as_str().is_some())
}
