//! How many replicas a deployment has: a fixed number, or autoscaling between bounds, perhaps in gangs.

use crate::rules::ray::config::Shape::{Any, Custom, Integer, Map, Number, OneOf, Text};
use crate::rules::ray::config::{Model, NOT_NEGATIVE, POSITIVE, Reader, Shape, Typing, key};
use crate::rules::ray::yaml_text::Setting;

/// The default of `max_replicas` under `num_replicas: auto`.
const AUTO_MAX_REPLICAS: f64 = 100.0;

pub const AUTOSCALING: Model = Model::open(
    "AutoscalingConfig",
    &[
        key("aggregation_function", Custom(aggregation_function)),
        key("downscale_delay_s", Number(NOT_NEGATIVE)),
        key("downscale_smoothing_factor", Number(POSITIVE)).or_null(),
        key("downscale_to_zero_delay_s", Number(NOT_NEGATIVE)).or_null(),
        key("downscaling_factor", Number(POSITIVE)).or_null(),
        key("initial_replicas", Integer(NOT_NEGATIVE)).or_null(),
        key("look_back_period_s", Number(POSITIVE)),
        key("max_replicas", Integer(POSITIVE)),
        key("metrics_interval_s", Number(POSITIVE)),
        key("min_replicas", Integer(NOT_NEGATIVE)),
        key("policy", Shape::Model(&POLICY)),
        key("smoothing_factor", Number(POSITIVE)),
        key("target_ongoing_requests", Number(POSITIVE)),
        key("upscale_delay_s", Number(NOT_NEGATIVE)),
        key("upscale_smoothing_factor", Number(POSITIVE)).or_null(),
        key("upscaling_factor", Number(POSITIVE)).or_null(),
    ],
);

const POLICY: Model =
    Model::open("AutoscalingPolicy", &[key("policy_function", Text), key("policy_kwargs", Map(&Any))]);

pub const GANG: Model = Model::open(
    "GangSchedulingConfig",
    &[
        key("gang_placement_strategy", OneOf(&["PACK", "SPREAD"])),
        key("gang_size", Integer(POSITIVE)).required(),
        key("runtime_failure_policy", OneOf(&["RESTART_GANG"])),
    ],
);

pub fn is_auto(deployment: Setting) -> bool {
    deployment.get("num_replicas").and_then(Setting::as_str) == Some("auto")
}

pub fn is_autoscaled(deployment: Setting) -> bool {
    is_auto(deployment) || deployment.given("autoscaling_config").is_some()
}

/// The replicas that a deployment has at the least, where the config says so.
pub fn fewest(deployment: Setting) -> Option<f64> {
    let minimum = deployment.get("autoscaling_config").and_then(|config| config.get("min_replicas"));
    Typing::Pydantic1.integer(minimum.or(deployment.get("num_replicas"))?)
}

/// The replicas that a deployment may scale up to, where the config says so.
pub fn most(deployment: Setting) -> Option<f64> {
    match deployment.get("autoscaling_config").and_then(|config| config.get("max_replicas")) {
        Some(maximum) => Typing::Pydantic1.integer(maximum),
        None if is_auto(deployment) => Some(AUTO_MAX_REPLICAS),
        None => fewest(deployment),
    }
}

pub fn num_replicas(reader: &mut Reader, value: Setting) {
    match value.as_str() {
        Some("auto") => {}
        Some(_) if reader.typing == Typing::Pydantic2 || reader.typing.integer(value).is_none() => {
            reader.refuse(value, "is neither a number nor \"auto\"", "write a number without quotes, or auto");
        }
        _ => reader.check(value, Integer(POSITIVE)),
    }
}

fn aggregation_function(reader: &mut Reader, value: Setting) {
    const FUNCTIONS: &[&str] = &["mean", "max", "min"];
    if !value.as_str().is_some_and(|name| FUNCTIONS.iter().any(|function| name.eq_ignore_ascii_case(function))) {
        reader.check(value, OneOf(FUNCTIONS));
    }
}

pub fn fixed_or_autoscaled(reader: &mut Reader, deployment: Setting) {
    let Some(replicas) = deployment.get("num_replicas") else { return };
    if deployment.given("autoscaling_config").is_some() {
        if reader.typing.integer(replicas).is_some() {
            let hint = "write num_replicas: auto, or remove one of the two";
            reader.refuse(replicas, "is a fixed number, which cannot be combined with autoscaling_config", hint);
        }
    } else if replicas.is_null() {
        let predicate = "is empty, so Serve's controller fails unless the code configures autoscaling";
        reader.warn(replicas, predicate, "give a number or auto, or remove it");
    }
}

pub fn ordered_bounds(reader: &mut Reader, deployment: Setting) {
    let Some(config) = deployment.get("autoscaling_config") else { return };
    let typing = reader.typing;
    // A bound that is malformed is reported as such.
    let bound =
        |key, default| config.given(key).map_or(Some(default), |value| typing.integer(value).filter(|n| *n >= 0.0));
    let default_max = if is_auto(deployment) { AUTO_MAX_REPLICAS } else { 1.0 };
    let (Some(min), Some(max @ 1.0..)) = (bound("min_replicas", 1.0), bound("max_replicas", default_max)) else {
        return;
    };
    let by_default = if config.get("max_replicas").is_none() { " by default" } else { "" };
    let above = |count| format!("is {count} but max_replicas is {max}{by_default}");
    if min > max
        && let Some(entry) = config.get("min_replicas")
    {
        reader.refuse(entry, above(min), format_args!("set max_replicas to {min} or more"));
    } else if let Some(entry) = config.get("initial_replicas")
        && let Some(initial) = bound("initial_replicas", min)
    {
        if initial > max {
            reader.refuse(entry, above(initial), format_args!("set max_replicas to {initial} or more"));
        } else if initial < min {
            reader.refuse(
                entry,
                format_args!("is {initial} but min_replicas is {min}"),
                format_args!("use {min} or more, or remove it"),
            );
        }
    }
}

pub fn whole_gangs(reader: &mut Reader, deployment: Setting) {
    let size = deployment.get("gang_scheduling_config").and_then(|gang| gang.get("gang_size"));
    let Some(size @ 1.0..) =
        size.filter(|size| GANG.has(size.key, reader.ray)).and_then(|size| reader.typing.integer(size))
    else {
        return;
    };
    let config = if is_auto(deployment) { deployment.get("autoscaling_config") } else { None };
    let bounds = ["min_replicas", "initial_replicas", "max_replicas"].into_iter().filter_map(|key| config?.get(key));
    for entry in deployment.get("num_replicas").into_iter().chain(bounds) {
        match reader.typing.integer(entry) {
            Some(count) if count % size != 0.0 => {
                let predicate = format_args!("is {count}, which is not a multiple of the gang_size {size}");
                reader.refuse(entry, predicate, format_args!("use {}", (count / size).ceil().max(1.0) * size));
            }
            Some(0.0) if entry.key == "min_replicas" && reader.ray.has("serve refuses gangs from zero") => {
                reader.refuse(
                    entry,
                    "is 0, but this release of Ray cannot scale a gang from zero",
                    format_args!("use {size}"),
                );
            }
            _ => {}
        }
    }
}
