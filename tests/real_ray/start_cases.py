"""Start parameters, group resources, labels and commands, judged by bash, `ray start` and the autoscaler's reader."""

import importlib
import json
import math
import os
import random
from decimal import Decimal
from typing import Any

import support

CASES = 2000

COUNTS = "0 1 2 02 +2 1_0 -1 2.0 0.5 500m 1e1 0x2 _2 auto '2' \"1\" $(nproc) $TWO $(TWO) ${TWO} $MILLI".split()
SIZES = "0 1024 78643199 78643200 1000000000 4_000_000_000 16000000000 -1 2Gi 4e9 200000000000000".split()
PORTS = "0 80 1024 6379 6380 8076 8077 8080 8265 9999 10001 10002 12345 19999 20000 30000 52365 65535 70000 -1".split()
TEXTS = ["a", "a b", "'a b'", "a\\ b", "it's", '"a', "a(b)", "'a(b)'", "a;b", "a|b", "a<b", "a>b", "a #b", "a#b", "a`b"]
TEXTS += ["{a,b}", "a*", "pa$sword", "a\n", "é", "${a", "$(a", "a)", "a\\", "a --verbose", "a --nope", "~"]
SWITCHES = ["true", "true", "True", "false", "FALSE", "", "1", "yes"]
VALUES = {
    "num-cpus num-gpus": COUNTS,
    "memory object-store-memory system-reserved-memory redis-max-memory": SIZES,
    "port dashboard-port ray-client-server-port metrics-export-port node-manager-port object-manager-port": PORTS,
    "dashboard-agent-listen-port dashboard-agent-grpc-port runtime-env-agent-port dashboard-grpc-port": PORTS,
    "min-worker-port max-worker-port": PORTS,
    "worker-port-list": "20001,20002 20001 20001, 20001-20010 20001,20001 10001,20001 80 8080 8076 6379".split(),
    "node-name redis-password": TEXTS,
    "block disable-usage-stats no-monitor no-redirect-output verbose ray-debugger-external": SWITCHES,
    "enable-object-reconstruction enable-resource-isolation": SWITCHES,
    "include-dashboard include-log-monitor": ["true", "True", "1", "yes", "on", "maybe", "2"],
    "log-style log-color": ["auto", "record", "PRETTY", "true", "false", "never", "json"],
    "temp-dir": ["/dev/shm/t", "ray", "~/ray", "./ray", "$HOME_DIR/ray"],
    "plasma-directory object-spilling-directory cgroup-path storage": ["/dev/shm"],
    "system-reserved-cpu": ["0", "0.1", "1", "1.5", "2", "8", "500m", "1e0"],
    "redis-shard-ports": ["6380"],
    "proxy-server-url": ["http://127.0.0.1:8888"],
    "num_cpus --num-cpus Num-Cpus object-store log-level gcs-server-port help": ["1", "true", "false"],
}
FLAGS = [(flag, values) for flags, values in VALUES.items() for flag in flags.split()]
NAMES = ["disk"] * 6 + ["TPU", "cpu", "a b", "CPU", "GPU", "memory", "object_store_memory", "node:__internal_head__"]
AMOUNTS: list[object] = [1, 1, 1, 2, 4, 0, 1.0, 0.5, -1, 1e15, "1", None, True]
QUANTITIES = ["1", "1", "2", "0", "500m", "1500m", "-1", "1Gi", "1Pi", "1e3", "two", "", "4GB"]
SPILLING = {"type": "filesystem", "params": {"directory_path": "/dev/shm"}}
SETTINGS: dict[str, list[object]] = {
    "max_io_workers": [4, 4, "4", None],
    "health_check_period_ms": [5000, 5000, "5000"],
    "event_stats": [False, True, "false"],
    "object_spilling_config": [json.dumps(SPILLING), json.dumps(SPILLING), SPILLING, "{}", "/dev/shm"],
    "max_io_worker": [4],
}
VARIABLES = {"TWO": "2", "MILLI": "500m", "HOME_DIR": "/dev/shm"}
LINE = "KUBERAY_GEN_RAY_START_CMD"
WRAPPERS = [f'eval "${LINE}"', f"${LINE}", f"ulimit -n 512; ${{{LINE}}}", f"$({LINE})", f'"${LINE}"']
TPU_KEYS = "cloud.google.com/gke-tpu-accelerator", "cloud.google.com/gke-tpu-topology"


def as_parameter(rng: random.Random, value: object) -> str:
    text = json.dumps(value, separators=rng.choice([(",", ":"), (", ", ": ")]))
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    sound = [f"'{text}'", f'"{escaped}"']
    return rng.choice([*sound * 4, text, escaped, f'"{text}"', f"'{text}' ", f"'{text[:-1]},}}'", f"'[{text}]'"])


def change(rng: random.Random, group: dict[str, Any]) -> None:
    params, pod = group["rayStartParams"], group["template"]["spec"]
    container = pod["containers"][0]
    match rng.choices(["flag", "resources", "config", "limits", "tpu", "port", "labels"], [24, 4, 2, 2, 1, 2, 1])[0]:
        case "flag":
            flag, values = rng.choice(FLAGS)
            params[flag] = rng.choice(values if rng.random() < 0.93 else ["", "true", "false", "2 ", " 2"])
        case "resources":
            params["resources"] = as_parameter(rng, {rng.choice(NAMES): rng.choice(AMOUNTS) for _ in range(2)})
        case "config":
            key = rng.choice(list(SETTINGS))
            params["system-config"] = as_parameter(rng, rng.choice([{key: rng.choice(SETTINGS[key])}] * 9 + [{}]))
        case "limits":
            limits = [{"nvidia.com/gpu": "2"}, {"memory": "200Mi"}, {"memory": "4Gi"}, {"cpu": "1"}, {"cpu": "2500m"}]
            container["resources"]["limits"] |= rng.choice(limits)
            container["env"] += rng.choice([[], [{"name": "CUDA_VISIBLE_DEVICES", "value": rng.choice(["0", "0,1"])}]])
        case "tpu":
            container["resources"]["limits"]["google.com/tpu"] = "4"
            topology = rng.choice(["2x2x1", "2x2x1", "2X2x1", "2by2"])
            selected = rng.choice(["tpu-v4-podslice", "tpu7x", "tpu-v9"]), topology
            pod["nodeSelector"] = dict(zip(TPU_KEYS, selected, strict=True))
        case "port":
            names = rng.sample(["gcs-server", "dashboard", "client"], 2)
            numbers = rng.sample([6379, 6380, 8076, 8265, 10001, 12345], 2)
            container["ports"] = [{"name": names[each], "containerPort": numbers[each]} for each in (0, 1)]
        case _:
            group["labels"] = {rng.choice(["zone", "example.com/team"]): rng.choice(["a", "", "a_b.c", "a b", "a,b"])}


def run_in_bash(group: dict[str, Any], script: str) -> None:
    group["template"]["spec"]["containers"][0] |= {"command": ["bash", "-c"], "args": [script]}


def own_line(rng: random.Random, params: dict[str, str], is_head: bool) -> str:
    """The parameters as a user would write them in a command."""
    flags = [f"--{flag}" + ("" if value == "true" else rng.choice("= ") + value) for flag, value in params.items()]
    return " ".join(["ray start --block", "--head" if is_head else "--address=127.0.0.1:6379", *flags])


def generate(rng: random.Random, release: str) -> dict[str, Any]:
    spec = support.cluster_spec(release)
    spec["enableInTreeAutoscaling"] = rng.random() < 0.25
    group, other = rng.sample([spec["headGroupSpec"], spec["workerGroupSpecs"][0]], 2)
    group["template"]["spec"]["containers"][0]["env"] += [{"name": key, "value": VARIABLES[key]} for key in VARIABLES]
    for _ in range(rng.choice([1, 1, 1, 2, 2])):
        change(rng, group)
    # KubeRay itself refuses a group that states resources in both places.
    if rng.random() < 0.12 and not {"num-cpus", "num-gpus", "memory", "resources"} & set(group["rayStartParams"]):
        group["resources"] = {rng.choice([*NAMES, "CPU", "gpu", "team's"]): rng.choice(QUANTITIES)}
    manifest = support.manifest("RayCluster", spec)
    match rng.choices(["generated", "wrapped", "own"], [8, 1, 1])[0]:
        case "wrapped":
            manifest["metadata"]["annotations"] = {"ray.io/overwrite-container-cmd": "true"}
            run_in_bash(group, rng.choice(WRAPPERS))
            run_in_bash(other, WRAPPERS[0])
        case "own":
            run_in_bash(group, own_line(rng, group["rayStartParams"], group is spec["headGroupSpec"]))
            group["rayStartParams"] = {}
            group.pop("labels", None)
    return manifest


def quantity(text: str) -> Decimal:
    return Decimal(importlib.import_module("ray.autoscaler._private.kuberay.utils").parse_quantity(text))


def whole(text: str) -> str:
    return str(math.ceil(quantity(text)))


def start_line(group: dict[str, Any], is_head: bool, autoscales: bool) -> str:
    """The line that KubeRay 1.7 writes."""
    params = dict(group["rayStartParams"])
    custom: dict[str, float] = {}
    limits = group["template"]["spec"]["containers"][0]["resources"]["limits"]
    for name, amount in group.get("resources", {}).items():
        flag = {"cpu": "num-cpus", "gpu": "num-gpus", "memory": "memory"}.get(name.lower())
        if amount not in ("two", "", "4GB"):
            params |= {flag: whole(amount)} if flag else {}
            custom |= {} if flag else {name: float(quantity(amount))}
    if custom:
        params["resources"] = f"'{json.dumps(custom, separators=(',', ':'))}'"
    if "labels" in group:
        params["labels"] = ",".join(f"{key}={value}" for key, value in group["labels"].items())
    params = {
        **({"dashboard-host": "0.0.0.0"} if is_head else {"address": "127.0.0.1:6379"}),
        "metrics-export-port": "8080",
        "dashboard-agent-listen-port": "52365",
        "num-cpus": whole(limits["cpu"]),
        "memory": whole(limits["memory"]),
        **params,
        "block": "true",
        **({"no-monitor": "true"} if is_head and autoscales else {}),
    }
    add_devices(params, limits)
    line = "ray start --head " if is_head else "ray start "
    for flag, value in sorted(params.items()):
        if value.lower() not in ("true", "false") or flag in ("log-color", "include-dashboard", "include-log-monitor"):
            line += f" --{flag}={value} "
        elif value.lower() == "true":
            line += f" --{flag} "
    return line


def add_devices(params: dict[str, str], limits: dict[str, str]) -> None:
    try:
        stated = json.loads(params.get("resources", "{}").strip("'\"` "))
    except ValueError:
        return
    if isinstance(stated, dict) and all(type(amount) in (int, float, type(None)) for amount in stated.values()):
        if "nvidia.com/gpu" in limits:
            params.setdefault("num-gpus", limits["nvidia.com/gpu"])
        if "google.com/tpu" in limits and "TPU" not in stated:
            amounts = {name: amount or 0 for name, amount in stated.items()} | {"TPU": int(limits["google.com/tpu"])}
            params["resources"] = f"'{json.dumps(amounts, separators=(',', ':'))}'"


class Started(BaseException):
    pass


def ray_start(group: dict[str, Any], is_head: bool, autoscales: bool) -> None:
    """Runs `ray start` up to its first process or connection, and then the checks that it makes before the raylet's."""
    ray: Any = importlib.import_module("ray")
    container = group["template"]["spec"]["containers"][0]
    variables = {variable["name"]: variable["value"] for variable in container["env"]}
    line = start_line(group, is_head, autoscales)
    variables[LINE] = line.replace("$(TWO)", variables["TWO"])
    arguments = support.arguments_of_ray(container.get("args", [line])[0], variables)
    os.environ.update(variables)

    cpus, memory = (quantity(container["resources"]["limits"][name]) for name in ("cpu", "memory"))
    ray._common.utils.get_system_memory = ray._private.utils.get_system_memory = lambda *_: int(memory)
    ray._private.utils.get_shared_memory_bytes = lambda: int(memory)
    ray._private.utils.get_used_memory = lambda: 0
    ray._private.utils.get_num_cpus = lambda **_: int(cpus)

    def check(node: Any) -> None:
        params = node._ray_params
        if not node.head:
            params.update_pre_selected_port()
        node._node_ip_address = "127.0.0.1"
        amounts = node.get_resource_and_label_spec()
        amounts.to_resource_dict()
        ray._private.services.determine_plasma_store_config(
            amounts.object_store_memory, "/dev/shm", plasma_directory=params.plasma_directory
        )
        ray._config.initialize(json.dumps(node._config))
        raise Started

    ray._private.node.Node.start_head_processes = ray._private.node.Node._init_gcs_client = check
    ray._private.node.Node.start_reaper_process = lambda _: None
    try:
        ray.scripts.scripts.start.main(arguments[1:], standalone_mode=False)
    except Started:
        return
    raise support.Refusal("ray start returns at once")


def judge(manifest: dict[str, Any]) -> str | None:
    for module in "ray.scripts.scripts", "ray._private.node", "ray._private.external_storage", "jsonschema":
        importlib.import_module(module)
    autoscaler = importlib.import_module("ray.autoscaler._private.kuberay.autoscaling_config")
    spec = manifest["spec"]

    def check() -> None:
        head, autoscales = spec["headGroupSpec"], spec["enableInTreeAutoscaling"]
        if autoscales:
            autoscaler._derive_autoscaling_config_from_ray_cr(manifest)
        is_head = any(variable["name"] in VARIABLES for variable in head["template"]["spec"]["containers"][0]["env"])
        ray_start(head if is_head else spec["workerGroupSpecs"][0], is_head, autoscales)

    return support.refusal_of(check)
