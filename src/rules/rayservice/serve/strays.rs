//! Options that are misspelt or at the wrong level. Ray Serve ignores most of them in silence.

use super::applications::APPLICATION;
use super::deployment::{ACTOR, DEPLOYMENT};
use super::options::{GRPC, HTTP, TOP};
use super::replicas::AUTOSCALING;
use super::{SPEC, ServeConfig};
use crate::rules::prelude::*;
use crate::rules::ray::config::{Model, Reader};
use crate::rules::ray::yaml_text::Setting;
use crate::workload::ray_release::Feature;

const LEVELS: [(&Model, &str); 7] = [
    (&TOP, "at the top of the config"),
    (&HTTP, "in http_options"),
    (&GRPC, "in grpc_options"),
    (&APPLICATION, "on an application"),
    (&DEPLOYMENT, "on a deployment"),
    (&ACTOR, "in a deployment's ray_actor_options"),
    (&AUTOSCALING, "in a deployment's autoscaling_config"),
];

rule! {
    /// An option in `serveConfigV2` is at the wrong level, is misspelt, or is one that Ray has dropped.
    ///
    /// Ray Serve then keeps its default, and mostly says nothing. A key that resembles no known option raises nothing.
    Warn "rayservice/serve-option",
    checks: [ServeConfig => options],
    example: SPEC
        .bad("
            serveConfigV2: |
              applications:
                - import_path: ranker:app
                  deployments:
                    - {name: Ranker, num_cpus: 1}")
        .good("
            serveConfigV2: |
              applications:
                - import_path: ranker:app
                  deployments:
                    - {name: Ranker, ray_actor_options: {num_cpus: 1}}")
        .finds(".serveConfigV2"),
}

fn options(config: &ServeConfig, report: &mut Report) {
    let Some(root) = config.text.root() else { return };
    if config.lists_no_application() {
        return;
    }
    let mut reader = config.reader(report);
    let mut check = |mapping: Option<Setting>, model: &Model| {
        let Some(mapping) = mapping else { return };
        for entry in mapping.entries() {
            if model.key(entry.key).is_none() && reader.takes_unknown_key() && !model.has(entry.key, config.ray) {
                stray(&mut reader, mapping, entry, model);
            }
        }
    };
    check(Some(root), &TOP);
    check(root.get("http_options"), &HTTP);
    check(root.get("grpc_options"), &GRPC);
    for application in config.applications() {
        check(Some(application), &APPLICATION);
        for deployment in application.list("deployments") {
            check(Some(deployment), &DEPLOYMENT);
            check(deployment.get("ray_actor_options"), &ACTOR);
            check(deployment.get("autoscaling_config"), &AUTOSCALING);
        }
    }
}

fn stray(reader: &mut Reader, mapping: Setting, entry: Setting, model: &Model) {
    let homes = LEVELS.iter().filter(|(home, _)| home.names().any(|name| name == entry.key));
    let mut places = homes.map(|(_, place)| place).peekable();
    if places.peek().is_some() {
        let hint = format_args!("move it; it belongs {}", alternatives(places));
        reader.warn(entry, "is not an option at this level, so Ray Serve does not apply it", hint);
    } else if let Some(feature) = model.class.and_then(|class| Feature::named(&format!("{class}.{}", entry.key))) {
        dropped(reader, mapping, entry, feature);
    } else if let Some(near) = closest(entry.key, model.names()) {
        reader.warn(
            entry,
            "is not a known option, so Ray Serve does not apply it",
            did_you_mean(near).unsafe_fix(entry.rename(mapping, near)),
        );
    }
}

/// Reports `entry`, an option that other releases of Ray have but this release does not.
fn dropped(reader: &mut Reader, mapping: Setting, entry: Setting, releases: &Feature) {
    let renamed = |name: &str| format!("write {name}").unsafe_fix(entry.rename(mapping, name));
    let hint = match entry.key {
        "max_concurrent_queries" => renamed("max_ongoing_requests"),
        "target_num_ongoing_requests_per_replica" => renamed("target_ongoing_requests"),
        "request_router_class" => "move it into request_router_config".no_fix(),
        _ => "remove it".no_fix(),
    };
    let ray = reader.ray;
    reader.warn(entry, format_args!("is an option only of {releases}, so {ray} ignores it"), hint);
}
