#!/usr/bin/env python3
"""Gives seeded objects to `anteroom check` and to real Ray, and compares the verdicts.

Each `*_cases.py` beside this file is a generator: see `Generator`. The run fails on a false denial, if less than 95%
of what Ray refuses is flagged, or if a fix or a hint fails: see `advice.py`. Ray's answers are kept in the user's cache
until the generator changes.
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
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Protocol, cast

import advice
from advice import Judged

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "anteroom" / "ray-answers"
LEAST_FLAGGED = 0.95
OUTCOMES = [f"{ray}, {ours}" for ray in ("refused", "accepted") for ours in ("denied", "warned", "silent")]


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


def ask_anteroom(check: list[str], manifests: list[str]) -> list[list[Any]]:
    """The findings of each manifest."""
    command = [*check, "--output", "json", "-"]
    run = subprocess.run(command, input="\n---\n".join(manifests), text=True, stdout=subprocess.PIPE)
    return [verdict["findings"] for verdict in json.loads(run.stdout)["objects"]]


def ask_both(check: list[str], environment: Path, name: str, manifests: list[str]) -> list[Judged]:
    if not manifests:
        return []
    refusals = ask_ray(environment.absolute() / "bin/python", environment.name, name, manifests)
    return [Judged(*each) for each in zip(manifests, refusals, ask_anteroom(check, manifests), strict=True)]


def outcome(case: Judged) -> str:
    severities = {finding["severity"] for finding in case.findings}
    ours = "denied" if "deny" in severities else "warned" if severities else "silent"
    return f"{'accepted' if case.refusal is None else 'refused'}, {ours}"


def count_outcomes(cases: list[Judged], show: int) -> Counter[str]:
    """Also prints the first `show` of each kind of disagreement."""
    counts = Counter[str]()
    for case in cases:
        counts[kind := outcome(case)] += 1
        if kind in OUTCOMES[2:5] and counts[kind] <= show:
            findings = [f"{finding['message']} [{finding['rule']}]" for finding in case.findings]
            print(
                json.dumps(
                    {"outcome": kind, "ray": case.refusal, "ours": findings, "object": json.loads(case.manifest)}
                )
            )
    return counts


def print_table(header: list[str], rows: list[list[object]]) -> None:
    lines: list[Sequence[object]] = [header, ["---"] * len(header), *rows]
    for row in lines:
        print(f"| {' | '.join(map(str, row))} |")
    print()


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

    check = [arguments.anteroom, "check", "--kubernetes-version", "1.34", "--kuberay-version", "1.7"]
    verdict_rows: list[list[object]] = []
    advice_rows: list[list[object]] = []
    holds = True
    for environment, name in product(arguments.environments, arguments.only or names):
        generator = load(name)
        release = environment.name
        judge = partial(ask_both, check, environment, name)
        seeds = [f"{arguments.seed}/{index}" for index in range(round(generator.CASES * arguments.fraction))]
        cases = judge([json.dumps(generator.generate(random.Random(seed), release)) for seed in seeds])

        counts = count_outcomes(cases, arguments.show)
        flagged = 1 - counts["refused, silent"] / max(1, sum(counts[kind] for kind in OUTCOMES[:3]))
        holds &= flagged >= LEAST_FLAGGED and not counts["accepted, denied"]
        verdict_rows.append([release, f"{len(seeds)} {name}", *(counts[kind] for kind in OUTCOMES), f"{flagged:.1%}"])

        followed = advice.count(check, cases, judge, arguments.show)
        holds &= not any(result in advice.FAILURES for _, result in followed)
        for kind in sorted({kind for kind, _ in followed}):
            advice_rows.append([release, name, kind, *(followed[kind, result] for result in advice.OUTCOMES)])
    print_table(["Ray", "Cases", *OUTCOMES, "Flagged"], verdict_rows)
    print_table(["Ray", "Cases", "Advice", *advice.OUTCOMES], advice_rows)
    return holds


if __name__ == "__main__":
    if sys.argv[1:2] == ["--answer"]:
        answer(*sys.argv[2:])
    else:
        sys.exit(not main())
