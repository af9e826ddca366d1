#!/usr/bin/env python3
"""Gives seeded objects to `anteroom check` and to real Ray, and compares the verdicts.

Each `*_cases.py` beside this file is a generator: see `Generator`. The run fails on a false denial, or if less than 95%
of what Ray refuses is flagged. Ray's answers are kept in the user's cache until the generator changes.
"""

import argparse
import hashlib
import importlib
import json
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any, Protocol, cast

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "anteroom" / "ray-answers"
LEAST_FLAGGED = 0.95


class Generator(Protocol):
    CASES: int
    """How many it makes in a full run."""

    def generate(self, rng: random.Random, release: str) -> dict[str, Any]:
        """An object that raises no finding but for what was drawn. This runs without Ray."""

    def judge(self, manifest: dict[str, Any]) -> str | None:
        """Why Ray refuses it, if it does. This runs in Ray's Python with no network, and imports Ray itself."""


def load(name: str) -> Generator:
    return cast(Generator, importlib.import_module(f"{name}_cases"))


def ask_ray(python: Path, release: str, name: str, manifests: list[str]) -> list[str | None]:
    sources = b"".join((HERE / file).read_bytes() for file in (f"{name}_cases.py", "support.py", "ray_checks.py"))
    answers = CACHE / f"{release}-{name}-{hashlib.sha256(sources).hexdigest()[:12]}.jsonl"
    CACHE.mkdir(parents=True, exist_ok=True)
    answers.touch()

    def known() -> dict[str, str | None]:
        return dict(map(json.loads, answers.read_text().splitlines()))

    if missing := sorted(set(manifests) - set(known())):
        command: list[str | Path] = [HERE / "isolated", python, HERE / "differential.py", "--answer", name, answers]
        subprocess.run(command, input="\n".join(missing), text=True, check=True)
    by_manifest = known()
    return [by_manifest[manifest] for manifest in manifests]


def answer(name: str, answers: str) -> None:
    generator = load(name)
    for manifest in sys.stdin.read().splitlines():
        line = json.dumps([manifest, generator.judge(json.loads(manifest))])
        with open(answers, "a") as file:
            print(line, file=file)


def ask_anteroom(binary: str, manifests: list[str]) -> list[dict[str, Any]]:
    command = [binary, "check", "--output", "json", "--kubernetes-version", "1.34", "--kuberay-version", "1.7", "-"]
    run = subprocess.run(command, input="\n---\n".join(manifests), text=True, stdout=subprocess.PIPE)
    return list(json.loads(run.stdout)["objects"])


def outcome(refusal: str | None, verdict: dict[str, Any]) -> str:
    finding = "denied" if not verdict["allowed"] else "warned" if verdict["findings"] else "silent"
    return f"{'accepted' if refusal is None else 'refused'}, {finding}"


def main() -> bool:
    names = sorted(file.stem.removesuffix("_cases") for file in HERE.glob("*_cases.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("anteroom")
    parser.add_argument("environments", nargs="+", type=Path, help="virtual environments, each named for its Ray")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--fraction", type=float, default=1.0, help="of each generator's cases")
    parser.add_argument("--only", choices=names, action="append")
    parser.add_argument("--show", type=int, default=5, help="how many of each kind of disagreement to print")
    arguments = parser.parse_args()

    columns = [f"{ray}, {ours}" for ray in ("refused", "accepted") for ours in ("denied", "warned", "silent")]
    rows, holds = [["Ray", "Cases", *columns, "Flagged"], ["---"] * 9], True
    for environment in arguments.environments:
        for name in arguments.only or names:
            generator, release, counts = load(name), environment.name, Counter[str]()
            seeds = [f"{arguments.seed}/{index}" for index in range(round(generator.CASES * arguments.fraction))]
            manifests = [json.dumps(generator.generate(random.Random(seed), release)) for seed in seeds]
            refusals = ask_ray(environment.absolute() / "bin/python", release, name, manifests)
            verdicts = ask_anteroom(arguments.anteroom, manifests)
            for manifest, refusal, verdict in zip(manifests, refusals, verdicts, strict=True):
                counts[kind := outcome(refusal, verdict)] += 1
                if kind in columns[2:5] and counts[kind] <= arguments.show:
                    findings = [f"{finding['message']} [{finding['rule']}]" for finding in verdict["findings"]]
                    shown = {"outcome": kind, "ray": refusal, "ours": findings, "object": json.loads(manifest)}
                    print(json.dumps(shown))
            flagged = 1 - counts["refused, silent"] / max(1, sum(counts[column] for column in columns[:3]))
            holds &= flagged >= LEAST_FLAGGED and not counts["accepted, denied"]
            rows.append([release, f"{len(seeds)} {name}", *(str(counts[kind]) for kind in columns), f"{flagged:.1%}"])
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))
    return holds


if __name__ == "__main__":
    if sys.argv[1:2] == ["--answer"]:
        answer(*sys.argv[2:])
    else:
        sys.exit(not main())
