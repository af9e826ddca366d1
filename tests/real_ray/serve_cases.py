"""The options of a Serve config, of its applications and of their deployments."""

import copy
import random

from drawing import AUTOSCALING, PACKAGES, STRATEGIES, Json, Options, application, roomy_cluster, service, some, spoil
from ray_checks import deploy, refusal

CASES = 1200
LOGGING: Options = {
    "encoding": ["JSON", "TEXT", "json"],
    "log_level": ["DEBUG", "WARN", 10, "20", 15, "info"],
    "logs_dir": ["/logs"],
    "enable_access_log": [False, "no"],
    "additional_log_standard_attrs": [["name", "thread"]],
}
SELECTORS = [{"zone": value} for value in ("a", "!a", "in(a, b)", "!in(a,b)", "", "a b", "on(a)")] + [{"-zone": "a"}]
BUNDLES = [[{"CPU": 1}], [{"CPU": 1, "GPU": 1}, {"GPU": 1}], [{"CPU": 0.5, "disk": 1}], [{"CPU": 2}, {"CPU": 1}]]


def serve_options(rng: random.Random, release: str) -> Json:
    top: Options = {
        "proxy_location": ["EveryNode", "NoServer", "everynode"],
        "target_capacity": [0, 50, 100],
        "config_id": ["a"],
        "logging_config": [some(rng, LOGGING, 2)],
        "http_options": [{"host": "0.0.0.0", "port": 8000}, {"request_timeout_s": 30, "keep_alive_timeout_s": 5},
                         {"ssl_certfile": "/tls.crt", "ssl_keyfile": "/tls.key", "root_path": "/api"}],
        "grpc_options": [{"port": 9000, "grpc_servicer_functions": []},
                         {"request_timeout_s": 1, "enable_reflection": False}],
        "tracing_config": [{"enabled": True, "sampling_ratio": 0.5, "exporter_import_path": "traces:export"}],
        "controller_options": [{"runtime_env": {"env_vars": {"A": "b"}}}, {"runtime_env": {"pip": PACKAGES}}],
    }  # fmt: skip
    own: Options = {
        "route_prefix": ["/", "/rank", "/rank/*", "/rank/", "rank", "/{id}", None],
        "import_path": ["a.b:app", "a.app", "app", "a:", ":app", "a:b:c", "a."],
        "name": ["embed", ""],
        "args": [{"model": "small"}],
        "logging_config": [some(rng, LOGGING, 2)],
        "external_scaler_enabled": [True, False],
        "deployments": [[{"name": "Ranker", "num_replicas": "auto"}], [{"name": "Ranker"}]],
        "autoscaling_policy": [{"policy_function": "policies:steady"}],
        rng.choice(["host", "port", "args"]): [{}],
    }
    applications = [application(**some(rng, own, 2)) if rng.random() < 0.6 else application()]
    if rng.random() < 0.2:
        applications.append(application(name="embed", **rng.choice([{}, {"route_prefix": "/embed"}])))
    return service(spoil(rng, {**some(rng, top, 2), "applications": applications}), roomy_cluster(release))


def serve_deployment(rng: random.Random, release: str) -> Json:
    actor: Options = {
        "num_cpus": [0, 0.5, 1, 2], "num_gpus": [0, 0.25, 1], "memory": [1000000000], "accelerator_type": ["L4"],
        "resources": [{"disk": 1}, {"disk": 0.5}, {"GPU": 1}, {"TPU": 3}, {"neuron_cores": 0.5}],
        "label_selector": SELECTORS, "fallback_strategy": [[{"label_selector": rng.choice(SELECTORS)}]],
    }  # fmt: skip
    options: Options = {
        "num_replicas": [1, 2, 3, "auto", "auto"], "autoscaling_config": [some(rng, AUTOSCALING, 4)],
        "ray_actor_options": [some(rng, actor, 2)], "max_ongoing_requests": [5], "max_queued_requests": [-1, 10],
        "user_config": [{"top_k": 3}], "health_check_period_s": [10], "health_check_timeout_s": [30],
        "graceful_shutdown_timeout_s": [0], "graceful_shutdown_wait_loop_s": [2], "max_replicas_per_node": [1, 100],
        "placement_group_bundles": BUNDLES, "placement_group_strategy": STRATEGIES, "max_surge_percent": [25],
        "placement_group_bundle_label_selector": [[rng.choice(SELECTORS)], SELECTORS[:2]],
        "logging_config": [some(rng, LOGGING, 2)], "rolling_update_percentage": [0.2, 1],
        "gang_scheduling_config": [{"gang_size": 2}, {"gang_size": 1, "gang_placement_strategy": "SPREAD"}],
        "backpressure_config": [{"status_code": 429, "retry_after_s": 1}],
        "request_router_config": [{"request_router_class": "routers:Sticky", "request_routing_stats_period_s": 5}],
        "deployment_actors": [[{"name": "cache", "actor_class": "caches:Cache", "init_args": [1]}]],
    }  # fmt: skip
    related = rng.choice([
        [], ["num_replicas", "autoscaling_config"], ["autoscaling_config"], ["ray_actor_options"],
        ["ray_actor_options", "placement_group_bundles"], ["num_replicas", "gang_scheduling_config"],
    ])  # fmt: skip
    chosen = {key: copy.deepcopy(rng.choice(options[key])) for key in related} | some(rng, options, 2)
    deployment = {"name": "Ranker", **spoil(rng, chosen)}
    return service({"applications": [application(deployments=[deployment])]}, roomy_cluster(release))


def generate(rng: random.Random, release: str) -> Json:
    return (serve_deployment if rng.random() < 0.6 else serve_options)(rng, release)


def judge(case: Json) -> str | None:
    return refusal(lambda: deploy(case["spec"]))
