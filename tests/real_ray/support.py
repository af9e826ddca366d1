"""What the generators share: a healthy cluster, bash with a stand-in for `ray`, and a process for Ray to crash in."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any


def group(release: str) -> dict[str, Any]:
    container = {
        "name": "ray",
        "image": f"rayproject/ray:{release}",
        "env": [{"name": "RAY_AUTH_MODE", "value": "disabled"}],
        "resources": {"limits": {"cpu": "2", "memory": "8Gi"}},
    }
    return {"rayStartParams": {}, "template": {"spec": {"containers": [container]}}}


def cluster_spec(release: str) -> dict[str, Any]:
    workers = {"groupName": "workers", "replicas": 1, "minReplicas": 0, "maxReplicas": 4, **group(release)}
    return {"rayVersion": release, "headGroupSpec": group(release), "workerGroupSpecs": [workers]}


def manifest(kind: str, spec: dict[str, Any]) -> dict[str, Any]:
    return {"apiVersion": "ray.io/v1", "kind": kind, "metadata": {"name": "r", "namespace": "ml"}, "spec": spec}


class Refusal(Exception):
    pass


def arguments_of_ray(script: str, variables: dict[str, str]) -> list[str]:
    """What the first `ray` of a container's script gets from the kubelet and bash. No other program can run."""
    script = re.sub(r"\$\$|\$\((\w+)\)", lambda found: variables.get(found[1], found[0]) if found[1] else "$", script)
    with tempfile.TemporaryDirectory() as folder:
        stand_ins = 'ray() { printf "%s\\0" "$@" >.arguments; exit; }; nproc() { echo 2; }; PATH=/nonexistent\n'
        run = subprocess.run(
            ["/bin/bash", "-c", stand_ins + script],
            cwd=folder,
            env={"HOME": "/home/ray", **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if not (file := Path(folder, ".arguments")).exists():
            raise Refusal(run.stderr[:200])
        return file.read_text().split("\0")[:-1]


def refusal_of(check: Callable[[], object]) -> str | None:
    """Runs `check` in a process of its own, which may change Ray's state or abort."""
    with tempfile.TemporaryFile("w+") as reason:
        if not (child := os.fork()):
            try:
                for stream in 1, 2:
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                check()
                os._exit(0)
            except BaseException as error:
                print(f"{type(error).__name__}: {error}"[:300], file=reason, flush=True)
                os._exit(1)
        status = os.waitpid(child, 0)[1]
        reason.seek(0)
        return (reason.read().strip() or f"status {status}") if status else None
