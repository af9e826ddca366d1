"""Draws plausible options, some of which clash, and then spoils half of the draws in one place."""

import copy
import json
import random
from collections.abc import Iterator
from typing import Any

from support import cluster_spec, group, manifest

Json = Any
Options = dict[str, list[Json]]

ODD_WORDS = ["auto", "Auto", "2", "1.5", "30s", "500m", "2Gi", "true", "false", "none", "app"]
ODD: list[Json] = [
    *ODD_WORDS, "", None, None, True, False, 0, -1, 1, 2, 3, 101, 0.5, 1.5, 0.00001, -0.5,
    [], {}, ["app"], [1], [{}], [None], {"a": "b"}, {"a": 1}, [{"name": "a", "value": "b"}],
]  # fmt: skip
PACKAGES = ["requests==2.32.0", "numpy>=1.26,<3"]
AUTOSCALING: Options = {
    "min_replicas": [0, 1, 1, 2], "max_replicas": [1, 2, 4], "initial_replicas": [0, 1, 2, None],
    "target_ongoing_requests": [0.5, 2], "upscale_delay_s": [0, 10], "downscale_delay_s": [600],
    "downscale_to_zero_delay_s": [60], "look_back_period_s": [30], "metrics_interval_s": [5], "smoothing_factor": [0.5],
    "upscaling_factor": [2], "downscaling_factor": [0.5], "aggregation_function": ["mean", "MAX"],
    "policy": [{"policy_function": "policies:steady", "policy_kwargs": {"a": 1}}],
}  # fmt: skip
STRATEGIES = ["PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD", "pack"]


def some(rng: random.Random, options: Options, most: int) -> Json:
    keys = rng.sample(list(options), rng.randint(1, most))
    return {key: copy.deepcopy(rng.choice(options[key])) for key in keys}


def slots(value: Json) -> Iterator[tuple[Json, Json]]:
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def spoil(rng: random.Random, value: Json) -> Json:
    if rng.random() < 0.5:
        parent, key = rng.choice(list(slots(value)))
        if (chance := rng.random()) < 0.85:
            parent[key] = copy.deepcopy(rng.choice(ODD))
        elif chance < 0.92 or isinstance(key, int):
            del parent[key]
        else:
            parent[key.title().replace("_", "")] = parent.pop(key)
    return value


def workers(release: str, limits: Json, **more: Json) -> Json:
    spec = group(release)
    spec["template"]["spec"]["containers"][0]["resources"]["limits"] = limits
    return spec | more


def roomy_cluster(release: str) -> Json:
    limits = {"cpu": "64", "memory": "256Gi", "nvidia.com/gpu": "8"}
    large = workers(release, limits, groupName="large", replicas=200, maxReplicas=200, resources={"disk": "9"})
    return cluster_spec(release) | {"workerGroupSpecs": [large]}


def service(config: Json, cluster: Json) -> Json:
    return manifest("RayService", {"serveConfigV2": json.dumps(config), "rayClusterConfig": cluster})


def application(**more: Json) -> Json:
    return {"name": "rank", "import_path": "ranker:app", **more}
