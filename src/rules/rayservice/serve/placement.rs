//! What the deployments and models of a config ask of the cluster.

use super::deployment::{ACTOR, DEPLOYMENT, SELECTORS, actor_demand, bundle_demand};
use super::{SPEC, ServeConfig, llm, replicas};
use crate::rules::prelude::*;
use crate::rules::ray::config::{Typing, wanted_values};
use crate::rules::ray::placement::{Demand, NodeLabels, Nodes, Request, Strategy};
use crate::rules::ray::yaml_text::Setting;

/// Ray asks this much of `accelerator_type:X` to choose a node.
const ACCELERATOR_SHARE: f64 = 0.001;

rule! {
    /// A deployment or a model asks for what the cluster can never give.
    ///
    /// A replica, and each of its bundles, must fit one Pod of a group that can have Pods, and the fewest replicas must
    /// fit the cluster at its largest. A model of `ray.serve.llm` takes `tensor_parallel_size` times
    /// `pipeline_parallel_size` GPUs per replica. A label selector must match some group. The autoscaler adds Pods only
    /// for resources that it can read from the spec, which `neuron_cores` and `accelerator_type` are not unless a group
    /// declares them. What the code asks for is not seen.
    Warn "rayservice/placement",
    checks: [ServeConfig => placement, ServeConfig => selectors],
    example: SPEC
        .bad("
            serveConfigV2: |
              applications:
                - import_path: ranker:app
                  deployments:
                    - {name: Ranker, ray_actor_options: {num_cpus: 4}}")
        .good("
            serveConfigV2: |
              applications:
                - import_path: ranker:app
                  deployments:
                    - {name: Ranker, ray_actor_options: {num_cpus: 2}}")
        .finds(".serveConfigV2"),
}

fn placement(config: &ServeConfig, report: &mut Report) {
    let Some(applications) = config.setting("applications") else { return };
    let mut requests = Vec::new();
    for application in applications.items() {
        for deployment in application.list("deployments") {
            requests.extend(of_deployment(deployment).map(|request| (deployment, request)));
        }
        for model in llm::models(application) {
            requests.extend(of_model(model).map(|request| (model, request)));
        }
    }
    if requests.is_empty() {
        return;
    }
    let Some(nodes) = Nodes::of(config.workload, report.target()) else { return };
    let capacity = config.setting("target_capacity").and_then(|percent| Typing::Pydantic1.number(percent));
    let share = capacity.unwrap_or(100.0) / 100.0;
    let mut reader = config.reader(report);
    let mut placed = Vec::new();
    for (setting, mut request) in requests {
        request.replicas = (request.replicas * share).round();
        request.most_replicas = (request.most_replicas * share).round();
        if let Some(shortage) = nodes.shortage(&request) {
            reader.warn(setting, format_args!("{}, so it stays pending", shortage.sums), shortage.hint);
            continue;
        }
        if let Some(shortage) = nodes.shortage_when_scaling(&request) {
            reader.warn(setting, format_args!("{}, so it adds no Pod for more replicas", shortage.sums), shortage.hint);
        }
        placed.push(request);
    }
    if let Some(shortage) = nodes.shortage_together(&placed) {
        reader.warn(applications, format_args!("{}, so some replicas stay pending", shortage.sums), shortage.hint);
    }
}

fn selectors(config: &ServeConfig, report: &mut Report) {
    let mut selectors = Vec::new();
    for deployment in config.applications().flat_map(|application| application.list("deployments")) {
        let actor = deployment.get("ray_actor_options").filter(|actor| actor.given("fallback_strategy").is_none());
        let of_actor = actor.and_then(|actor| actor.get("label_selector"));
        selectors.extend(of_actor.filter(|selector| ACTOR.has(selector.key, config.ray)));
        if let Some(of_bundles) = DEPLOYMENT.given(deployment, SELECTORS, config.ray) {
            selectors.extend(of_bundles.items());
        }
    }
    if selectors.is_empty() {
        return;
    }
    let Some(labels) = NodeLabels::of(config.workload, report.target()) else { return };
    let mut reader = config.reader(report);
    for entry in selectors.into_iter().flat_map(Setting::entries) {
        if wanted_values(entry).is_some_and(|values| labels.lack(entry.key, values)) {
            let predicate = "matches no group that can have a Pod, so the deployment stays pending";
            reader.warn(
                entry,
                predicate,
                "add it to a group's labels field; Ray does not see the Pod template's labels",
            );
        }
    }
}

fn strategy(name: Option<Setting>) -> Strategy {
    match name.and_then(Setting::as_str) {
        Some("STRICT_PACK") => Strategy::OneNode,
        Some("STRICT_SPREAD") => Strategy::NodeEach,
        _ => Strategy::Anywhere,
    }
}

fn accelerator(owner: Setting<'_>) -> Option<&str> {
    owner.get("accelerator_type")?.as_str().filter(|name| (1..64).contains(&name.len()))
}

fn on_accelerator(mut demand: Demand, accelerator: Option<&str>) -> Demand {
    if let Some(name) = accelerator {
        demand.add(&format!("accelerator_type:{name}"), ACCELERATOR_SHARE);
    }
    demand
}

/// Returns what a deployment needs of the cluster, if the config shows it. `ray_actor_options` replace the options in
/// the code as a whole; without them, a replica's resources are unknown.
fn of_deployment(deployment: Setting) -> Option<Request> {
    let options = deployment.get("ray_actor_options").filter(|options| options.is_mapping());
    let per_node = deployment.get("max_replicas_per_node").and_then(|count| Typing::Pydantic1.integer(count));
    let bundles = match (deployment.given("placement_group_bundles"), options) {
        (Some(bundles), _) => bundles.items().map(|each| Some((bundle_demand(each)?, 1.0))).collect::<Option<_>>()?,
        (None, Some(actor)) => vec![(on_accelerator(actor_demand(options)?, accelerator(actor)), 1.0)],
        (None, None) if per_node.is_some() => vec![(Demand::default(), 1.0)],
        (None, None) => return None,
    };
    Some(Request {
        bundles,
        strategy: strategy(deployment.get("placement_group_strategy")),
        replicas: replicas::fewest(deployment).unwrap_or(1.0),
        most_replicas: replicas::most(deployment).unwrap_or(1.0),
        per_node: per_node.filter(|count| *count >= 1.0),
    })
}

/// Returns what a model needs of the cluster: one bundle for each engine worker. The first bundle also holds the
/// replica.
fn of_model(model: Setting) -> Option<Request> {
    const OTHER_HARDWARE: [&str; 4] = ["accelerator_config", "resources_per_bundle", "server_cls", "use_cpu"];
    let accelerator = accelerator(model).map(|name| if name == "A10" { "A10G" } else { name });
    let is_tpu = accelerator.is_some_and(|name| name.starts_with("TPU"));
    if is_tpu || OTHER_HARDWARE.iter().any(|key| model.given(key).is_some()) {
        return None;
    }
    let degree = |key| match model.get("engine_kwargs").and_then(|engine| engine.given(key)) {
        Some(degree) => Typing::Python.integer(degree).filter(|degree| *degree >= 1.0),
        None => Some(1.0),
    };
    let workers = degree("tensor_parallel_size")? * degree("pipeline_parallel_size")?;
    let placement = model.given("placement_group_config");
    let mut bundles: Vec<_> = match placement.map(|config| (config.given("bundle_per_worker"), config)) {
        Some((Some(bundle), _)) => vec![(bundle_demand(bundle)?, workers)],
        Some((None, config)) => {
            config.list("bundles").map(|each| Some((bundle_demand(each)?, 1.0))).collect::<Option<_>>()?
        }
        None => vec![(Demand::from_iter([("GPU", 1.0)]), workers)],
    };
    let deployment = model.get("deployment_config");
    let mut first = actor_demand(deployment.and_then(|config| config.get("ray_actor_options")))?;
    let (worker, count) = bundles.first_mut()?;
    worker.amounts().for_each(|(name, amount)| first.add(name, amount));
    *count -= 1.0;
    bundles.insert(0, (first, 1.0));
    let bundles = bundles.into_iter().filter(|(_, count)| *count > 0.0);
    Some(Request {
        bundles: bundles.map(|(bundle, count)| (on_accelerator(bundle, accelerator), count)).collect(),
        strategy: strategy(placement.and_then(|config| config.get("strategy"))),
        replicas: deployment.and_then(replicas::fewest).unwrap_or(1.0),
        most_replicas: deployment.and_then(replicas::most).unwrap_or(1.0),
        per_node: None,
    })
}
