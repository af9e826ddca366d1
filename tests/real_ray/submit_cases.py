"""Entrypoints, metadata and entrypoint resources, judged by the submitter's bash, `ray job submit` and the head's."""

import importlib
import json
import random
import subprocess
from typing import Any
from unittest.mock import Mock

import support

CASES = 500

PROGRAMS = ["python train.py", "python -c", "bash -c", "cd app && python train.py", "A=1 python train.py"]
ARGUMENTS = ["--lr=0.1"] * 6 + ["'a b'", '"a b"', '"print(1)"', "'import a; a.b()'", "print(1)", "it's", '"it\'s"']
ARGUMENTS += ['"a', "'{\"a\":1}'", "\\\n--b", "\nls", "\n--b", ";", "&", "&&", "| tee log", "> log", "2>&1"]
ARGUMENTS += ["# why", "a#b"]
ARGUMENTS += ["'`a`'", "`a", "$HOME", "$(nproc)", "${a", "a\\ b", "''", "é", ")", "*.csv", "[1,2]", "<<E\na\nE"]
TEXTS = ["search"] * 4 + ["a b", 'a"b', "a\\b", "it's", "é", "a\nb", "5$", "$5", "a`b", "`a`", "$(a", "${HOME}"]
AMOUNTS: list[object] = [0, 0, 0, 0, -1, 0.00001, "1", None, False]


def generate(rng: random.Random, release: str) -> dict[str, Any]:
    spec: dict[str, Any] = {"entrypoint": "python train.py", "rayClusterSpec": support.cluster_spec(release)}
    match rng.choices(["entrypoint", "metadata", "resources"], [6, 1, 2])[0]:
        case "entrypoint":
            spec["entrypoint"] = " ".join([rng.choice(PROGRAMS), *rng.choices(ARGUMENTS, k=rng.choice([1, 1, 2]))])
        case "metadata":
            spec["metadata"] = {"team": rng.choice(TEXTS)}
        case _:
            text = json.dumps({rng.choice(["disk"] * 4 + ["CPU", "GPU"]): rng.choice(AMOUNTS)})
            spec["entrypointResources"] = rng.choice([text] * 6 + [text + "\n", text.replace('"', "'"), "null", "[]"])
    return support.manifest("RayJob", spec)


def submit_line(spec: dict[str, Any]) -> str:
    """The part of KubeRay 1.7's script that submits the job. Go quotes these texts as JSON does."""
    line = "if ! false ; then ray job submit --no-wait"
    if "metadata" in spec:
        metadata = json.dumps(spec["metadata"], ensure_ascii=False)
        line += f" --metadata-json {json.dumps(metadata, ensure_ascii=False)}"
    if "entrypointResources" in spec:
        line += f" --entrypoint-resources {json.dumps(spec['entrypointResources'])}"
    return f"{line} -- {spec['entrypoint'].strip()} ; fi ; ray job logs"


def judge(manifest: dict[str, Any]) -> str | None:
    cli: Any = importlib.import_module("ray.dashboard.modules.job.cli")
    common = importlib.import_module("ray.dashboard.modules.job.common")
    options = importlib.import_module("ray._common.ray_option_utils")

    def submit_job(**request: Any) -> None:
        common.JobSubmitRequest(**request | {"runtime_env": None})
        options.validate_actor_options({"resources": request["entrypoint_resources"]}, in_options=True)
        subprocess.run(["/bin/sh", "-n", "-c", request["entrypoint"]], check=True)

    def check() -> None:
        arguments = support.arguments_of_ray(submit_line(manifest["spec"]), {})
        if arguments[:2] != ["job", "submit"]:
            raise support.Refusal("nothing is submitted")
        cli._get_sdk_client = lambda *_, **__: Mock(submit_job=submit_job)
        cli.submit.main(arguments[2:], standalone_mode=False)

    return support.refusal_of(check)
