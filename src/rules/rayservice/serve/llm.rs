//! The arguments of `ray.serve.llm`'s builder, which makes a deployment of each model.

use std::collections::HashSet;

use super::deployment::STRATEGIES;
use super::replicas::{self, AUTOSCALING};
use super::{SPEC, ServeConfig};
use crate::rules::prelude::{Fixable, Report, did_you_mean, rule};
use crate::rules::ray::config::Shape::{Any, Custom, Flag, Integer, List, Map, Number, OneOf, Refused, Text};
use crate::rules::ray::config::runtime_env::{self, Route};
use crate::rules::ray::config::{ANY_NUMBER, Model, NOT_NEGATIVE, POSITIVE, Reader, Shape, Typing, Unknown, key};
use crate::rules::ray::yaml_text::Setting;
use crate::workload::ray_release::Feature;

const ARGUMENTS: Model = Model::closed(
    "LLMServingArgs",
    &[
        key("ingress_cls_config", Map(&Any)),
        key("ingress_deployment_config", Map(&Any)),
        key("llm_configs", List(&Custom(model_or_file))).required(),
    ],
)
.with(&[distinct_models]);

const MODEL: Model = Model::closed(
    "LLMConfig",
    &[
        key("accelerator_config", Map(&Any)).or_null(),
        key("accelerator_type", Custom(accelerator_type)).or_null(),
        key("callback_config", Map(&Any)),
        key("deployment_config", Custom(deployment_config)),
        key("engine_kwargs", Map(&Any)),
        key("experimental_configs", Map(&Any)),
        key("llm_engine", OneOf(&["vLLM"])),
        key("log_engine_metrics", Flag).or_null(),
        key("lora_config", Shape::Model(&LORA)).or_null(),
        key("model_loading_config", Shape::Model(&LOADING)).required(),
        key("placement_group_config", Shape::Model(&PLACEMENT)).or_null(),
        key("runtime_env", Custom(environment)).or_null(),
        key("server_cls", Any).or_null(),
    ],
)
.with(&[statistics_for_metrics]);

const LOADING: Model = Model::closed(
    "ModelLoadingConfig",
    &[
        key("model_id", Text).required(),
        key("model_source", Custom(model_source)).or_null(),
        key("tokenizer_source", Text).or_null(),
    ],
);

const LORA: Model = Model::closed(
    "LoraConfig",
    &[
        key("download_timeout_s", Number(ANY_NUMBER)).or_null(),
        key("dynamic_lora_loading_path", Custom(bucket)).or_null(),
        key("max_download_tries", Integer(ANY_NUMBER)),
        key("max_num_adapters_per_replica", Integer(POSITIVE)),
    ],
);

const BUNDLE: Shape = Map(&Number(NOT_NEGATIVE));
const PLACEMENT: Model = Model::closed(
    "PlacementGroupConfig",
    &[key("bundle_per_worker", BUNDLE).or_null(), key("bundles", List(&BUNDLE)).or_null(), key("strategy", STRATEGIES)],
)
.with(&[one_kind_of_bundles]);

const DEPLOYMENT: Model = Model::unchanging(
    Unknown::Ignored,
    &[
        key("autoscaling_config", Shape::Model(&AUTOSCALING)).or_null(),
        key("graceful_shutdown_timeout_s", Number(NOT_NEGATIVE)),
        key("graceful_shutdown_wait_loop_s", Number(NOT_NEGATIVE)),
        key("health_check_period_s", Number(POSITIVE)),
        key("health_check_timeout_s", Number(POSITIVE)),
        key("max_ongoing_requests", Integer(POSITIVE)),
        key("num_replicas", Custom(num_replicas)).or_null(),
        key("placement_group_bundles", Refused("give them as placement_group_config.bundles")),
        key("placement_group_strategy", Refused("give it as placement_group_config.strategy")),
    ],
)
.with(&[replicas::ordered_bounds]);

fn builds_models(application: Setting) -> bool {
    let path = application.get("import_path").and_then(Setting::as_str);
    matches!(path, Some("ray.serve.llm:build_openai_app" | "ray.serve.llm.build_openai_app"))
}

/// The models that an application describes in place.
pub fn models(application: Setting<'_>) -> impl Iterator<Item = Setting<'_>> {
    let arguments = if builds_models(application) { application.get("args") } else { None };
    arguments.into_iter().flat_map(|arguments| arguments.list("llm_configs")).filter(|model| model.is_mapping())
}

rule! {
    /// The `args` of `ray.serve.llm:build_openai_app` are ones that it refuses.
    ///
    /// Each entry of `llm_configs` needs a `model_loading_config` with a `model_id` of its own, and may have no unknown
    /// key. `accelerator_type` is one of Ray's names, such as `L4`. The engine's own arguments are not checked. It is
    /// denied if the head's image shows the release of Ray, from 2.52 on.
    Deny "rayservice/llm-config",
    checks: [ServeConfig => arguments],
    example: SPEC
        .bad("
            serveConfigV2: |
              applications:
                - import_path: ray.serve.llm:build_openai_app
                  args:
                    llm_configs: [{model_id: small}]")
        .good("
            serveConfigV2: |
              applications:
                - import_path: ray.serve.llm:build_openai_app
                  args:
                    llm_configs: [models/small.yaml]")
        .finds(".serveConfigV2"),
}

fn arguments(config: &ServeConfig, report: &mut Report) {
    let mut reader = config.reader(report);
    reader.typing = Typing::Pydantic2;
    for application in config.applications().filter(|application| builds_models(*application)) {
        match application.get("args") {
            Some(arguments) if arguments.is_mapping() => reader.check(arguments, Shape::Model(&ARGUMENTS)),
            Some(_) => {}
            None => reader.refuse(application, "has no args", "list the models under args.llm_configs"),
        }
    }
}

fn model_or_file(reader: &mut Reader, value: Setting) {
    if value.as_str().is_none() {
        reader.check(value, Shape::Model(&MODEL));
    }
}

fn model_source(reader: &mut Reader, value: Setting) {
    if value.as_str().is_none() && !value.is_mapping() {
        reader.mistyped(value, "a string or a mapping", "give the model's name or path, or a bucket_uri");
    }
}

fn distinct_models(reader: &mut Reader, arguments: Setting) {
    let Some(models) = arguments.get("llm_configs").filter(|models| models.is_list()) else { return };
    if models.is_falsy() {
        reader.refuse(models, "is an empty list", "add a model");
    }
    let mut seen = HashSet::new();
    for id in models.items().filter_map(|model| model.get("model_loading_config")?.get("model_id")) {
        if id.as_str().is_some_and(|id| !seen.insert(id)) {
            reader.refuse(id, "is also used by an earlier model", "give each model a different model_id");
        }
    }
}

fn accelerator_type(reader: &mut Reader, value: Setting) {
    let Some(name) = value.as_str() else { return reader.check(value, Text) };
    let ray = reader.ray;
    if name == "A10" || ray.has(&format!("accelerator {name}")) || !reader.takes_unknown_key() {
        return;
    }
    let words = || name.split(['-', '_', ' ']).chain([name]).take(8);
    let mut known = Feature::under("accelerator ").filter(|(_, feature)| feature.kind_in(ray).is_some());
    let near = known.find(|(known, _)| words().any(|word| word.eq_ignore_ascii_case(known)));
    let hint = near.map_or("use Ray's name for it, such as L4 or H100".no_fix(), |(near, _)| {
        did_you_mean(near).unsafe_fix(value.replace(near))
    });
    reader.refuse(value, "is not an accelerator type in this release of Ray", hint);
}

fn deployment_config(reader: &mut Reader, value: Setting) {
    let typing = if value.is_mapping() { Typing::of_serve(reader.ray) } else { reader.typing };
    reader.typed(typing, |reader| reader.check(value, Shape::Model(&DEPLOYMENT)));
}

fn num_replicas(reader: &mut Reader, value: Setting) {
    match value.as_str() {
        Some("auto") if reader.ray.has("llm num_replicas auto") => {}
        Some("auto") => reader.refuse(
            value,
            "is auto, which this release of Ray does not accept here",
            "replace it with an autoscaling_config",
        ),
        _ => reader.check(value, Integer(NOT_NEGATIVE)),
    }
}

fn environment(reader: &mut Reader, value: Setting) {
    reader.check(value, Map(&Any));
    runtime_env::check(reader, value, Route::Serve);
}

fn bucket(reader: &mut Reader, value: Setting) {
    let is_bucket = |path: &str| ["s3://", "gs://", "abfss://", "azure://"].iter().any(|start| path.starts_with(start));
    if !value.as_str().is_some_and(is_bucket) {
        reader.refuse(value, "is not a cloud storage URI that Ray can read", "use s3://, gs://, abfss:// or azure://");
    }
}

fn one_kind_of_bundles(reader: &mut Reader, config: Setting) {
    match (config.given("bundles"), config.given("bundle_per_worker")) {
        (Some(_), Some(other)) => reader.refuse(other, "cannot be combined with bundles", "remove one of the two"),
        (None, None) => reader.refuse(config, "has no bundles", "add bundles, or remove placement_group_config"),
        _ => {}
    }
}

fn statistics_for_metrics(reader: &mut Reader, model: Setting) {
    let logs_metrics = model.get("log_engine_metrics").is_none_or(|flag| reader.typing.flag(flag) == Some(true));
    if let Some(disabled) = model.get("engine_kwargs").and_then(|engine| engine.get("disable_log_stats"))
        && !disabled.is_falsy()
        && logs_metrics
        && reader.ray.has("llm metrics need statistics")
    {
        reader.refuse(
            disabled,
            "turns off the statistics that log_engine_metrics needs",
            "remove it, or set log_engine_metrics: false on the model",
        );
    }
}
