"""Entrypoints and replicas on small clusters, judged by the autoscaler's reading of the groups and its bin packing."""

import json
import random

from drawing import Json, application, service, workers
from ray_checks import deploy, ray_module, refusal
from support import cluster_spec, manifest

CASES = 300


def generate(rng: random.Random, release: str) -> Json:
    groups = []
    for index in range(rng.randint(1, 2)):
        limits = {"cpu": rng.choice(["2", "3500m", "8"]), "memory": "8Gi"} | rng.choice(
            [{}, {"nvidia.com/gpu": "1"}, {"nvidia.com/gpu": "2"}, {"amd.com/gpu": "1"}]
        )
        stated: Json = rng.choice([{}, {"resources": {"disk": "2"}}, {"rayStartParams": {"num-cpus": "1"}}])
        counts = {"replicas": rng.randint(0, 2), "minReplicas": 0, "maxReplicas": rng.choice([2, 4])}
        groups.append(workers(release, limits, groupName=f"group-{index}", **counts, **stated))
    spec = cluster_spec(release) | {"workerGroupSpecs": groups, "enableInTreeAutoscaling": rng.random() < 0.5}
    cpus, gpus, custom = rng.choice([1, 1, 2, 4]), rng.choice([0, 0, 0, 1, 2]), rng.choice([{}, {}, {}, {"disk": 1}])
    if rng.random() < 0.3:
        asked = {"entrypointNumCpus": cpus, "entrypointNumGpus": gpus, "entrypointResources": json.dumps(custom)}
        return manifest("RayJob", {"entrypoint": "python train.py", **asked, "rayClusterSpec": spec})
    actor = {"num_cpus": cpus, "num_gpus": gpus, "resources": custom}
    deployment = {"name": "Ranker", "num_replicas": rng.choice([1, 1, 2, 3, 5]), "ray_actor_options": actor}
    return service({"applications": [application(deployments=[deployment])]}, spec)


def place(cluster: Json, demands: list[Json]) -> None:
    custom_resource = {"metadata": {"name": "case", "namespace": "default"}, "spec": cluster}
    reader = ray_module("autoscaler._private.kuberay.autoscaling_config")
    node_types = reader._derive_autoscaling_config_from_ray_cr(custom_resource)["available_node_types"]
    count = "maxReplicas" if cluster["enableInTreeAutoscaling"] else "replicas"
    pods = {group["groupName"]: group[count] for group in cluster["workerGroupSpecs"]}
    nodes = [dict(node["resources"]) for name, node in node_types.items() for _ in range(pods.get(name, 1))]
    demands = [{name: amount for name, amount in demand.items() if amount} for demand in demands]
    left, _ = ray_module("autoscaler._private.resource_demand_scheduler").get_bin_pack_residual(nodes, demands)
    if left:
        raise ValueError(f"no room for {left}")


def judge(case: Json) -> str | None:
    spec = case["spec"]
    if case["kind"] == "RayService":
        return refusal(lambda: place(spec["rayClusterConfig"], deploy(spec)))
    asked = {"CPU": spec["entrypointNumCpus"], "GPU": spec["entrypointNumGpus"]}
    return refusal(lambda: place(spec["rayClusterSpec"], [asked | json.loads(spec["entrypointResources"])]))
