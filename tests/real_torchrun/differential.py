"""Holds the train/ rules and their hints against real torchrun, with two Pods as two processes on loopback.

Usage: differential.py ANTEROOM, run by a Python that has torch, inside tests/real_ray/isolated.

A command that anteroom warns of must fail to train. One that it is silent on must train. After each hint is followed
until anteroom is silent, the command must train too.
"""

import importlib
import json
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

PODS = 2
HOST = "t-w-0-0.t"
# Stands for the first Pod's address in the cluster's DNS.
ADDRESS_OF_HOST = "127.0.0.2"
LOCAL_HOSTS = ("", "localhost", "127.0.0.1", "0.0.0.0")
SECONDS_TO_TRAIN = 90
SECONDS_TO_HANG = 3

RANK = "--node-rank=$(JOB_COMPLETION_INDEX)"
STATIC = f"--nnodes=2 {RANK} --master-addr={HOST}"
C10D = f"--nnodes=2 --rdzv-backend=c10d --rdzv-endpoint={HOST}"
COMMANDS = [
    STATIC,
    C10D,
    f"--nnode=2 --node_rank=$(JOB_COMPLETION_INDEX) --rdzv_endpoint={HOST}:29500 --nproc_per_node=2 -t3",
    f"--nnodes=2 {RANK}",
    f"--nnodes=2 {RANK} --rdzv-endpoint=localhost:29500",
    f"{STATIC} --rdzv-endpoint=localhost:29500",
    f"--nnodes=2 --rdzv-backend=c10d --master-addr={HOST}",
    "--nnodes=2 --standalone",
    f"--nnodes=2 --master-addr={HOST}",
    f"--nnodes=2 {RANK} --rdzv-endpoint={HOST}",
    f"--nnodes=2 {RANK} --rdzv-endpoint=tcp://{HOST}:29500",
    f"{C10D}:http",
    f"{STATIC}:29500",
    f"--nnodes=2 {RANK} --master-addr=t-w-0-0.w",
    f"{STATIC} --master-port=auto",
    f"{STATIC} --max-restarts=-1",
    f"{STATIC} --nnodes=4",
    f"{STATIC} --nnodes=2:4",
    f"{STATIC} --nnodes=two",
    f"{STATIC} --node-rank=first",
    f"{STATIC} --nproc-per-nodes=2",
    f"{STATIC} --nproc-per-node=gpus",
    f"{STATIC} --nproc-per-node=gpu",
    f"{STATIC} --nproc-per-node=0",
    f"{C10D} --rdzv-backend=nccl",
    f"{C10D} --rdzv-backend=c10",
]
# Each process writes down how many nodes it trains with.
SCRIPT = """
import os, pathlib
pathlib.Path("nodes-" + os.environ["GROUP_RANK"]).write_text(os.environ["GROUP_WORLD_SIZE"])
"""


def findings(anteroom: str, flags: list[str]) -> list[dict[str, Any]]:
    container = {"name": "main", "image": "example.com/train:1", "command": ["torchrun", *flags, "train.py"]}
    job = {"parallelism": PODS, "completions": PODS, "template": {"spec": {"containers": [container]}}}
    jobset = {
        "apiVersion": "jobset.x-k8s.io/v1alpha2",
        "kind": "JobSet",
        "metadata": {"name": "t", "namespace": "ml"},
        "spec": {"replicatedJobs": [{"name": "w", "template": {"spec": job}}]},
    }
    check = subprocess.run(
        [anteroom, "check", "-o", "json", "-"], input=json.dumps(jobset), capture_output=True, text=True, check=True
    )
    found: list[dict[str, Any]] = json.loads(check.stdout)["objects"][0]["findings"]
    return found


def follow(finding: dict[str, Any], flags: list[str]) -> list[str]:
    """The flags after doing what the hint says. It fails on a hint that it cannot read."""
    hint: str = finding["hint"]
    index = int(re.findall(r"command\[(\d+)]", finding["field"])[0])
    # Index 0 is torchrun itself, which stands for a flag that is missing.
    name, _, value = flags[index - 1].partition("=") if index else ("", "", "")
    if found := re.fullmatch(r'did you mean "(.+)"\?', hint):
        new = [f"{found[1]}={value}"]
    elif found := re.fullmatch(r'write "(.+)"', hint):
        new = [f"{name}={found[1]}"]
    elif found := re.match(r"end it with (:\d+)", hint):
        new = [f"{name}={value.split(':')[0]}{found[1]}"]
    elif hint.startswith("remove the scheme"):
        new = [f"{name}={value.split('://')[1]}"]
    elif hint.startswith("write only the host"):
        host, port = value.split(":")
        new = [f"{name}={host}", f"--master-port={port}"]
    else:
        new = re.findall(r"--[a-z-]+=[^\s,;]+", hint)
    if not new:
        raise ValueError(f"cannot follow the hint {hint!r}")
    return [flag for position, flag in enumerate(flags, 1) if position != index] + new


def run_pod(torchrun: Any, flags: list[str], index: int, folder: str) -> None:
    os.setsid()
    os.chdir(folder)
    with open(f"log-{index}", "w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    expanded = [flag.replace("$(JOB_COMPLETION_INDEX)", str(index)).replace(HOST, ADDRESS_OF_HOST) for flag in flags]
    arguments = torchrun.parse_args([*expanded, "--local-addr=127.0.0.1", "train.py"])
    # Here both Pods share one loopback, so they would meet where real Pods cannot.
    if arguments.standalone or torchrun.get_rdzv_endpoint(arguments).rsplit(":", 1)[0] in LOCAL_HOSTS:
        sys.exit("torchrun would look for the other Pod on localhost")
    torchrun.run(arguments)


def trains(torchrun: Any, flags: list[str], seconds: float) -> bool:
    """Whether both Pods end well within `seconds`, as the nodes of one run."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "train.py").write_text(SCRIPT)
        # Forking spares each Pod the import of torch.
        context = multiprocessing.get_context("fork")
        pods = [context.Process(target=run_pod, args=(torchrun, flags, index, folder)) for index in range(PODS)]
        deadline = time.monotonic() + seconds
        for pod in pods:
            pod.start()
        for pod in pods:
            pod.join(max(0, deadline - time.monotonic()))
        ended_well = all(pod.exitcode == 0 for pod in pods)
        for pod in pods:
            if pod.pid is not None and pod.is_alive():
                os.kill(pod.pid, signal.SIGKILL)
                pod.join()
        return ended_well and [file.read_text() for file in Path(folder).glob("nodes-*")] == [str(PODS)] * PODS


def main() -> None:
    anteroom = sys.argv[1]
    torchrun = importlib.import_module("torch.distributed.run")
    failures = []
    warned = 0
    hints = 0
    trained: set[frozenset[str]] = set()
    for command in COMMANDS:
        flags = command.split()
        found = findings(anteroom, flags)
        if found:
            warned += 1
            if trains(torchrun, flags, SECONDS_TO_HANG):
                failures.append(f"trains despite {found[0]['rule']}: {command}")
        for _ in range(3):
            if found:
                flags = follow(found[0], flags)
                hints += 1
                found = findings(anteroom, flags)
        if found:
            failures.append(f"the hints do not end: {command}")
        elif frozenset(flags) in trained or trains(torchrun, flags, SECONDS_TO_TRAIN):
            trained.add(frozenset(flags))
        else:
            failures.append(f"does not train: {' '.join(flags)} (from {command})")
    print(f"{len(COMMANDS)} commands, {warned} with a warning, {hints} hints followed, {len(failures)} failures")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
