//! The options of a deployment, and of the actor that is each of its replicas.

use super::options::LOGGING;
use super::replicas::{self, AUTOSCALING, GANG};
use crate::rules::ray::config::Shape::{Any, Custom, Integer, List, Map, Number, OneOf, Text};
use crate::rules::ray::config::{
    ANY_NUMBER, Bounds, LABEL_SELECTOR, Model, NOT_NEGATIVE, POSITIVE, Reader, Shape, Typing, Unknown, key,
};
use crate::rules::ray::placement::{Demand, amount_of};
use crate::rules::ray::yaml_text::Setting;

pub const STRATEGIES: Shape = OneOf(&["PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD"]);
const BUNDLES: &str = "placement_group_bundles";
pub const SELECTORS: &str = "placement_group_bundle_label_selector";
/// Ray counts resources in these steps.
const SMALLEST_AMOUNT: f64 = 0.0001;

pub const DEPLOYMENT: Model = Model::open(
    "DeploymentSchema",
    &[
        key("autoscaling_config", Shape::Model(&AUTOSCALING)).or_null(),
        key("backpressure_config", Shape::Model(&BACKPRESSURE)),
        key("deployment_actors", List(&Shape::Model(&DEPLOYMENT_ACTOR))).or_null(),
        key("gang_scheduling_config", Shape::Model(&GANG)).or_null(),
        key("graceful_shutdown_timeout_s", Number(NOT_NEGATIVE)),
        key("graceful_shutdown_wait_loop_s", Number(NOT_NEGATIVE)),
        key("health_check_period_s", Number(POSITIVE)),
        key("health_check_timeout_s", Number(POSITIVE)),
        key("logging_config", Shape::Model(&LOGGING)),
        key("max_ongoing_requests", Integer(POSITIVE)),
        key("max_queued_requests", Custom(max_queued_requests)),
        key("max_replicas_per_node", Integer(Bounds::between(1.0, 100.0))),
        key("max_surge_percent", Integer(Bounds::between(0.0, 100.0))),
        key("name", Text).required(),
        key("num_replicas", Custom(replicas::num_replicas)).or_null(),
        key(SELECTORS, List(&LABEL_SELECTOR)),
        key(BUNDLES, Custom(bundles)),
        key("placement_group_strategy", Custom(strategy)),
        key("ray_actor_options", Shape::Model(&ACTOR)),
        key("request_router_config", Shape::Model(&ROUTER)),
        key("rolling_update_percentage", Number(Bounds::between(0.0, 1.0).without_low())),
        key("user_config", Custom(user_config)).or_null(),
    ],
)
.with(&[
    replicas::fixed_or_autoscaled,
    replicas::ordered_bounds,
    replicas::whole_gangs,
    exclusions,
    options_of_bundles,
    first_bundle_holds_actor,
]);

pub const ACTOR: Model = Model::open(
    "RayActorOptionsSchema",
    &[
        key("accelerator_type", Text).or_null(),
        key("fallback_strategy", List(&Shape::Model(&FALLBACK))).or_null(),
        key("label_selector", LABEL_SELECTOR).or_null(),
        key("memory", Custom(amount)).or_null(),
        key("num_cpus", Custom(amount)).or_null(),
        key("num_gpus", Custom(amount)).or_null(),
        key("resources", Map(&Custom(custom_resource))),
        key("runtime_env", Map(&Any)),
    ],
);

const FALLBACK: Model =
    Model::unchanging(Unknown::Refused, &[key("label_selector", Custom(fallback_selector)).required()]);

const BACKPRESSURE: Model = Model::closed(
    "BackpressureConfig",
    &[key("retry_after_s", Number(NOT_NEGATIVE)).or_null(), key("status_code", Custom(status_code))],
);

const DEPLOYMENT_ACTOR: Model = Model::open(
    "DeploymentActorConfig",
    &[
        key("actor_class", Text).required(),
        key("actor_options", Map(&Any)),
        key("init_args", List(&Any)),
        key("init_kwargs", Map(&Any)),
        key("name", Text).required(),
    ],
);

const ROUTER: Model = Model::open(
    "RequestRouterConfig",
    &[
        key("backoff_multiplier", Number(POSITIVE)),
        key("initial_backoff_s", Number(POSITIVE)),
        key("max_backoff_s", Number(POSITIVE)),
        key("request_router_class", Text),
        key("request_router_kwargs", Map(&Any)),
        key("request_routing_stats_period_s", Number(POSITIVE)),
        key("request_routing_stats_timeout_s", Number(POSITIVE)),
    ],
);

/// What the actor with these `ray_actor_options` takes. `None` if an amount is malformed.
pub fn actor_demand(options: Option<Setting<'_>>) -> Option<Demand> {
    let option = |key| options?.given(key);
    let mut demand = Demand::default();
    for (key, name, default) in [("num_cpus", "CPU", 1.0), ("num_gpus", "GPU", 0.0), ("memory", "memory", 0.0)] {
        demand.add(name, option(key).map_or(Some(default), |amount| Typing::Pydantic1.number(amount))?);
    }
    for resource in option("resources").into_iter().flat_map(Setting::entries) {
        demand.add(resource.key, Typing::Python.number(resource)?);
    }
    Some(demand)
}

/// `None` if the bundle is malformed.
pub fn bundle_demand(bundle: Setting) -> Option<Demand> {
    let mut demand = Demand::default();
    for resource in bundle.entries() {
        demand.add(resource.key, Typing::Pydantic1.number(resource)?);
    }
    bundle.is_mapping().then_some(demand)
}

fn max_queued_requests(reader: &mut Reader, value: Setting) {
    match Typing::Python.integer(value) {
        Some(-1.0) => {}
        _ if value.is_boolean() => reader.mistyped(value, "an integer", "write a number"),
        Some(count @ ..1.0) => reader.refuse(value, format_args!("is {count}"), "use 1 or more, or -1 for no limit"),
        _ => reader.typed(Typing::Python, |reader| reader.check(value, Integer(ANY_NUMBER))),
    }
}

fn status_code(reader: &mut Reader, value: Setting) {
    if !matches!(Typing::Python.integer(value), Some(429.0 | 503.0)) {
        reader.refuse(value, "is not a status code that Ray allows", "use 429 or 503, without quotes");
    }
}

fn user_config(reader: &mut Reader, value: Setting) {
    if reader.ray.has("serve user_config is a mapping") {
        reader.check(value, Map(&Any));
    }
}

fn strategy(reader: &mut Reader, value: Setting) {
    if value.as_str() != Some("") {
        reader.check(value, STRATEGIES);
    }
}

fn fallback_selector(reader: &mut Reader, value: Setting) {
    if !value.is_falsy() {
        reader.check(value, LABEL_SELECTOR);
    }
}

fn amount(reader: &mut Reader, value: Setting) {
    reader.check(value, Number(NOT_NEGATIVE));
    let Some(amount) = reader.typing.number(value) else { return };
    let is_whole = amount.fract() == 0.0;
    match value.key {
        _ if amount < 0.0 => {}
        "TPU" if ![1.0, 2.0, 4.0, 8.0].contains(&amount) => {
            reader.refuse(value, format_args!("is {amount}"), "ask for 1, 2, 4 or 8 chips");
        }
        "neuron_cores" | "HPU" if !is_whole => reader.refuse(value, "is a fraction", "use a whole number"),
        "num_gpus" if amount > 1.0 && !is_whole => {
            let predicate = "is above 1 and not whole, so Ray cannot create the replicas";
            reader.warn(value, predicate, "use a fraction below 1, or a whole number");
        }
        _ if amount > 0.0 && amount < SMALLEST_AMOUNT => {
            reader.refuse(
                value,
                "is below the smallest amount that Ray can count",
                format_args!("use 0, or {SMALLEST_AMOUNT} or more"),
            );
        }
        _ => {}
    }
}

fn custom_resource(reader: &mut Reader, value: Setting) {
    match value.key {
        "CPU" => reader.check(value, Shape::Refused("use num_cpus")),
        "GPU" => reader.check(value, Shape::Refused("use num_gpus")),
        "memory" => reader.check(value, Shape::Refused("move it out of resources, beside num_cpus")),
        "object_store_memory" => reader.check(value, Shape::Refused("remove it")),
        _ => reader.typed(Typing::Python, |reader| amount(reader, value)),
    }
}

fn bundles(reader: &mut Reader, value: Setting) {
    reader.check(value, List(&Map(&Number(ANY_NUMBER))));
    if value.is_list() && value.is_falsy() {
        reader.refuse(value, "is an empty list", "add a bundle, or remove the option");
    }
    let typing = reader.typing;
    let is_empty = |bundle: &Setting| bundle.entries().all(|amount| typing.number(amount) == Some(0.0));
    for bundle in
        value.items().filter(|bundle| (bundle.is_mapping() || typing.is_empty_mapping(*bundle)) && is_empty(bundle))
    {
        reader.refuse(bundle, "requests no resources", "give it an amount above 0, or remove it");
    }
    // Serve's schema accepts a negative amount, which fails only later.
    for amount in
        value.items().flat_map(Setting::entries).filter(|amount| typing.number(*amount).is_some_and(|n| n < 0.0))
    {
        reader.refuse_if(false, amount, "is negative", "use 0 or more");
    }
}

fn exclusions(reader: &mut Reader, deployment: Setting) {
    let ray = reader.ray;
    let option = |key| DEPLOYMENT.given(deployment, key, ray);
    for (one, other) in [
        ("max_replicas_per_node", BUNDLES),
        ("max_replicas_per_node", "gang_scheduling_config"),
        ("placement_group_strategy", "gang_scheduling_config"),
    ] {
        if let (Some(entry), Some(_)) = (option(one), option(other)) {
            reader.refuse(entry, format_args!("cannot be combined with {other}"), "remove one of the two");
        }
    }
}

fn options_of_bundles(reader: &mut Reader, deployment: Setting) {
    const ADD_BUNDLES: &str = "add the bundles, or remove this option";
    let selectors = DEPLOYMENT.given(deployment, SELECTORS, reader.ray);
    match (deployment.get(BUNDLES), selectors, deployment.given("placement_group_strategy")) {
        (None, Some(selectors), _) => reader.refuse(selectors, format_args!("needs {BUNDLES}"), ADD_BUNDLES),
        (None, _, Some(strategy)) => {
            reader.refuse_if(false, strategy, format_args!("needs {BUNDLES}, unless the code sets them"), ADD_BUNDLES);
        }
        (Some(bundles), Some(selectors), _) if selectors.is_list() => {
            let bundles = bundles.items().len();
            let count = selectors.items().len();
            if count != 1 && count != bundles {
                let predicate = format_args!("has {count} selectors for {bundles} bundles");
                reader.refuse(selectors, predicate, "list one selector for all bundles, or one for each");
            }
        }
        _ => {}
    }
}

fn first_bundle_holds_actor(reader: &mut Reader, deployment: Setting) {
    let options = deployment.get("ray_actor_options");
    let Some(first) = deployment.list(BUNDLES).next() else { return };
    let (Some(actor), Some(bundle)) = (actor_demand(options), bundle_demand(first)) else { return };
    // Ray leaves memory out of this comparison.
    let lacking = actor.amounts().find(|(name, amount)| *name != "memory" && bundle.of(name) < *amount);
    if let Some((name, amount)) = lacking
        && !bundle.is_empty()
    {
        let taken = amount_of(name, amount);
        let unless = if options.is_none() { " unless its code asks for less" } else { "" };
        let predicate = format_args!("is too small for the replica, which needs {taken}{unless}");
        reader.refuse_if(options.is_some(), first, predicate, format_args!("give it {taken} or more"));
    }
}
