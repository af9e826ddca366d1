"""Follows a hint that spells out a value, as a user would. A hint with several values is followed in every way."""

import copy
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Json = Any
LINE = "KUBERAY_GEN_RAY_START_CMD"
NUMBER = r"-?\d[\d.e]*"


def steps(path: str) -> list[str | int]:
    """The keys and indexes of a path such as `spec.groups[0].params[num-cpus]`."""
    found = re.findall(r"\[(\d+)\]|\[([^\]]*)\]|([^.\[]+)", path)
    return [int(index) if index else key or name for index, key, name in found]


def follow_path(value: Json, path: list[str | int]) -> Json:
    for step in path:
        value = value[step]
    return value


@dataclass
class Place:
    """What a finding is about, in a copy of the manifest that may be changed."""

    manifest: Json
    field: list[str | int]
    message: str

    @property
    def group(self) -> Json:
        return follow_path(self.manifest, self.field[: 2 if "headGroupSpec" in self.field else 3])

    @property
    def container(self) -> Json:
        return self.group["template"]["spec"]["containers"][0]

    @property
    def text(self) -> str:
        return str(follow_path(self.manifest, self.field))

    def write(self, value: Json) -> None:
        follow_path(self.manifest, self.field[:-1])[self.field[-1]] = value

    def set_value(self, value: str) -> None:
        """Writes `value` for the parameter, the flag or the option that the finding is about."""
        if self.field[-1] in ("serveConfigV2", "runtimeEnvYAML"):
            config = json.loads(self.text)
            *parents, key = steps(self.message.split()[0])
            parent = follow_path(config, parents)
            if "has a URI scheme" in self.message:
                value += "://" + parent[key].partition("://")[2]
            parent[key] = json.loads(value) if re.fullmatch(f"{NUMBER}|true|false", value) else value
            self.write(json.dumps(config))
        elif "args" not in self.field:
            self.write(value)
        elif flag := re.search(r"--[a-z-]+", self.message):
            self.write(re.sub(f"{flag[0]}(?:[= ](?!--)\\S*)?", f"{flag[0]}={value}", self.text))
        else:
            raise LookupError("the message names no flag")


Change = Callable[[Place], None]


def each_value(values: str) -> list[Change]:
    def setting(value: str) -> Change:
        return lambda place: place.set_value(value.strip('"'))

    return [setting(value) for value in re.split(r", | or ", values)]


def wrap_entrypoint(place: Place, hint: str) -> None:
    script = place.text.strip()
    if "but the operator at its end" in hint:
        script = script.rstrip(";& ")
    if "each ' in it" in hint:
        script = script.replace("'", r"'\''")
    place.write(f"bash -c '{script}'")
    if "in a backslash" in hint:
        join_lines(place)


def join_lines(place: Place) -> None:
    place.write(re.sub(r"(?<!\\)\n(?= *-)", " \\\\\n", place.text))


def run_with_eval(place: Place) -> None:
    place.container["args"] = [f'eval "${LINE}"']


def escape_last_quote(place: Place) -> None:
    quote = re.search(r"has a (.)\S* that", place.message)
    if not quote:
        raise LookupError("the message names no quote")
    before, _, after = place.text.rpartition(quote[1])
    place.write(f"{before}\\{quote[1]}{after}")


def quote_json(place: Place, example: str) -> None:
    """Writes an object in the quoting of the hint's example, which is in YAML's double quotes."""
    quoted = json.loads(example)
    place.write(quoted.replace('"name"', '"max_io_workers"') if "system-config" in place.field else quoted)


def declare_port(place: Place, name: str, number: str) -> None:
    place.container.setdefault("ports", []).append({"name": name, "containerPort": int(number)})


def set_memory(place: Place, amount: str) -> None:
    place.container["resources"]["limits"]["memory"] = amount


def changes(hint: str) -> list[Change]:
    if found := re.search(r"""(?:as in|write it as) ("'\{.*\}'")""", hint):
        return [lambda place: quote_json(place, found[1])]
    if "as in \"'a b'\"" in hint:
        return [lambda place: place.write(f"'{place.text}'")]
    if hint.startswith("write it as bash -c"):
        return [lambda place: wrap_entrypoint(place, hint)]
    if hint.startswith("end each line that an argument follows"):
        return [join_lines]
    if hint == "remove the ; or & at its end":
        return [lambda place: place.write(place.text.rstrip(";& "))]
    if hint.startswith(("run KubeRay's line as eval", "put eval before it")):
        return [run_with_eval]
    if hint == "close it, or put a backslash before it":
        return [escape_last_quote]
    if found := re.match(r"(?:declare|add) \{name: (\w+), containerPort: (\d+)\}", hint):
        return [lambda place: declare_port(place, found[1], found[2])]
    if found := re.fullmatch(r'(?:write \d+, or )?set ([a-z-]+): "(\d+)" in rayStartParams', hint):
        return [lambda place: place.group["rayStartParams"].update({found[1]: found[2]})]
    if found := re.fullmatch(r"raise the limit to (\d+Gi) or more", hint):
        return [lambda place: set_memory(place, found[1])]
    for pattern in (
        r'write ("true" or "false")',
        r"write (true or false), without quotes",
        r"list free ports singly, as in ([\d,]+)",
        r"write numbers with a lower-case x between them, as in (\w+)",
        r"ask for ([\d, ]+ or \d+) chips",
        rf"use ({NUMBER})(?: or more)?",
        r"use ((?:[\w.]+, )*[\w.]+ or [\w.]+)(?:, without quotes)?",
        r"write it like (gpu, !gpu, in\(a,b\) or !in\(a,b\))",
    ):
        if found := re.fullmatch(pattern, hint):
            return each_value(found[1])
    if found := re.fullmatch(rf"use ({NUMBER}) to ({NUMBER})", hint):
        return each_value(f"{found[1]} or {found[2]}")
    return []


def followed(manifest: Json, finding: Json) -> Iterator[Json]:
    """The manifests that the hint of `finding` leads to. There are none if it spells out no value."""
    # Such a hint lists keys and not values.
    if "is not an option in this release" in finding["message"]:
        return
    for change in changes(finding["hint"]):
        place = Place(copy.deepcopy(manifest), steps(finding["field"]), finding["message"])
        try:
            change(place)
            if "run KubeRay's line as eval" in finding["hint"]:
                run_with_eval(place)
        except LookupError:
            # The message does not say where in a command line or in a text the value goes.
            continue
        yield place.manifest
