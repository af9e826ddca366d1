//! Options in `serveConfigV2` that are misspelt or at the wrong level. Ray Serve ignores most of them in silence.

use super::SPEC;
use super::serve_config::{ServeConfig, items};
use crate::model::yaml;
use crate::rules::prelude::*;

/// A mapping in the config, and the keys that it has in Ray 2.61.
struct Level {
    place: &'static str,
    keys: &'static [&'static str],
}

#[rustfmt::skip]
const TOP: Level = Level {
    place: "at the top of the config",
    keys: &[
        "applications", "config_id", "controller_options", "grpc_options", "http_options", "logging_config",
        "proxy_location", "target_capacity", "tracing_config",
    ],
};
#[rustfmt::skip]
const HTTP: Level = Level {
    place: "in http_options",
    keys: &[
        "host", "keep_alive_timeout_s", "port", "request_timeout_s", "root_path", "ssl_ca_certs", "ssl_certfile",
        "ssl_keyfile", "ssl_keyfile_password",
    ],
};
#[rustfmt::skip]
const APPLICATION: Level = Level {
    place: "on an application",
    keys: &[
        "args", "autoscaling_policy", "deployments", "external_scaler_enabled", "import_path", "logging_config", "name",
        "route_prefix", "runtime_env",
    ],
};
#[rustfmt::skip]
const DEPLOYMENT: Level = Level {
    place: "on a deployment",
    keys: &[
        "autoscaling_config", "backpressure_config", "deployment_actors", "gang_scheduling_config",
        "graceful_shutdown_timeout_s", "graceful_shutdown_wait_loop_s", "health_check_period_s",
        "health_check_timeout_s", "logging_config", "max_ongoing_requests", "max_queued_requests",
        "max_replicas_per_node", "max_surge_percent", "name", "num_replicas", "placement_group_bundle_label_selector",
        "placement_group_bundles", "placement_group_strategy", "ray_actor_options", "request_router_config",
        "rolling_update_percentage", "user_config",
    ],
};
#[rustfmt::skip]
const ACTOR: Level = Level {
    place: "in a deployment's ray_actor_options",
    keys: &[
        "accelerator_type", "fallback_strategy", "label_selector", "memory", "num_cpus", "num_gpus", "resources",
        "runtime_env",
    ],
};
#[rustfmt::skip]
const AUTOSCALING: Level = Level {
    place: "in a deployment's autoscaling_config",
    keys: &[
        "aggregation_function", "downscale_delay_s", "downscale_smoothing_factor", "downscale_to_zero_delay_s",
        "downscaling_factor", "initial_replicas", "look_back_period_s", "max_replicas", "metrics_interval_s",
        "min_replicas", "policy", "smoothing_factor", "target_ongoing_requests", "upscale_delay_s",
        "upscale_smoothing_factor", "upscaling_factor",
    ],
};
const LEVELS: [Level; 6] = [TOP, HTTP, APPLICATION, DEPLOYMENT, ACTOR, AUTOSCALING];

rule! {
    /// An option in `serveConfigV2` is at the wrong level, or is misspelt.
    ///
    /// Ray Serve then keeps its default, and mostly says nothing. A key that resembles no known option is let pass.
    Warn "rayservice/serve-option",
    checks: [ServeConfig => options],
    example: SPEC
        .bad("
            serveConfigV2: |
              applications:
                - import_path: ranker:app
                  deployments:
                    - {name: Ranker, num_gpus: 1}")
        .good("
            serveConfigV2: |
              applications:
                - import_path: ranker:app
                  deployments:
                    - {name: Ranker, ray_actor_options: {num_gpus: 1}}").finds(".serveConfigV2"),
}

fn options(config: &ServeConfig, report: &mut Report) {
    let Some(root) = config.text.root().filter(|_| !config.applications().is_empty()) else { return };
    let mut check = |mapping: Option<&yaml::Node>, level: &Level| {
        for entry in mapping.map_or(&[][..], yaml::Node::entries) {
            if !level.keys.contains(&&*entry.key) {
                stray(config, entry, level, report);
            }
        }
    };
    check(Some(root), &TOP);
    check(root.get("http_options"), &HTTP);
    for application in config.applications() {
        check(Some(application), &APPLICATION);
        for deployment in items(application, "deployments") {
            check(Some(deployment), &DEPLOYMENT);
            check(deployment.get("ray_actor_options"), &ACTOR);
            check(deployment.get("autoscaling_config"), &AUTOSCALING);
        }
    }
}

fn stray(config: &ServeConfig, entry: &yaml::Entry, level: &Level, report: &mut Report) {
    let (key, place) = (&*entry.key, level.place);
    let mut homes = LEVELS.iter().filter(|home| home.keys.contains(&key)).map(|home| home.place).peekable();
    if homes.peek().is_some() {
        let message = format_args!("{key} is no option {place}, so Ray Serve does not apply it");
        config.text.problem(entry.key_span, message, format_args!("it belongs {}", alternatives(homes)), report);
    } else if let Some(near) = closest(key, level.keys.iter().copied()) {
        let message = format_args!("there is no such option {place}, so Ray Serve does not apply it");
        config.text.problem(entry.key_span, message, did_you_mean(near), report);
    }
}
