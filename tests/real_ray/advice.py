"""Applies anteroom's fixes and hints to the objects of the differential test, and asks Ray about the results."""

import json
import re
import subprocess
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import hints
from hints import Json

WORKS = "Ray accepts"
ANOTHER_FAULT = "another fault is reported"
MISSED_ANYWAY = "another fault is missed"
"""Ray gives a reason that it also gives for a drawn object on which anteroom is silent."""
STAYS = "the finding stays"
HIDDEN = "the fault is hidden"
CAUSED = "a fault is caused"
FAILURES = [STAYS, HIDDEN, CAUSED]
OUTCOMES = [WORKS, ANOTHER_FAULT, MISSED_ANYWAY, *FAILURES]


@dataclass
class Judged:
    manifest: str
    refusal: str | None
    """Why Ray refuses it, if it does."""
    findings: list[Json]

    def runs(self) -> bool:
        return self.refusal is None and all(finding["severity"] != "deny" for finding in self.findings)


@dataclass
class Trial:
    kind: str
    """`fix` or `hint`."""
    before: Judged
    followed: list[Json]
    """The findings whose advice was taken."""
    manifest: str


def trials(check: list[str], cases: list[Judged]) -> list[Trial]:
    stream = "\n---\n".join(case.manifest for case in cases)
    run = subprocess.run([*check, "--fix", "--unsafe-fixes", "-"], input=stream, text=True, capture_output=True)
    found = []
    for case, fixed in zip(cases, run.stdout.split("\n---\n"), strict=True):
        if fixed != case.manifest:
            fixable = [finding for finding in case.findings if "fix" in finding]
            found.append(Trial("fix", case, fixable, json.dumps(json.loads(fixed))))
        for finding in case.findings:
            for manifest in hints.followed(json.loads(case.manifest), finding):
                found.append(Trial("hint", case, [finding], json.dumps(manifest)))
    return found


def identity(finding: Json) -> tuple[str, str, str]:
    return finding["rule"], finding["field"], finding["message"]


def reason(refusal: str) -> str:
    """Without the copy of the input that pydantic appends."""
    return refusal.partition(" [type=")[0]


def outcome(trial: Trial, after: Judged, missed: set[str]) -> str:
    if {*map(identity, trial.followed)} & {*map(identity, after.findings)}:
        return STAYS
    # An option that Ray used to ignore now counts, and so does any mistake in it.
    revives_option = any(re.search("is not an? .*option", finding["message"]) for finding in trial.followed)
    if trial.before.runs() and not after.runs() and not revives_option:
        return CAUSED
    if after.refusal is None:
        return WORKS
    if after.findings:
        return ANOTHER_FAULT
    return MISSED_ANYWAY if reason(after.refusal) in missed else HIDDEN


def count(
    check: list[str], cases: list[Judged], judge: Callable[[list[str]], list[Judged]], show: int
) -> Counter[tuple[str, str]]:
    """The outcomes, by kind of advice. The first `show` of each failure are printed."""
    counts = Counter[tuple[str, str]]()
    missed = {reason(case.refusal) for case in cases if case.refusal and not case.findings}
    tried = trials(check, cases)
    for trial, after in zip(tried, judge([trial.manifest for trial in tried]), strict=True):
        result = outcome(trial, after, missed)
        counts[trial.kind, result] += 1
        if result in FAILURES and counts[trial.kind, result] <= show:
            advice = [f"{finding['message']}; {finding['hint']}" for finding in trial.followed]
            print(
                json.dumps(
                    {"outcome": result, "advice": advice, "ray": after.refusal, "object": json.loads(after.manifest)}
                )
            )
    return counts
