#!/usr/bin/env python3
"""Adds the newest releases to features.tsv, which says what each release of Ray has, from the wheels on PyPI.

Run it when a new Ray is out. It only reads the wheels' source, which it keeps in the user's cache.
"""

import argparse
import ast
import itertools
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

TABLES = Path(__file__).parents[2] / "src/workload/ray_release"
TABLE = TABLES / "features.tsv"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "anteroom" / "ray-sources"
OLDEST = (2, 9, 0)
KEPT = re.compile(r"ray/(_common|_private|autoscaler|dashboard|llm|runtime_env|scripts|serve|util)/.*\.py")
SERVE_SCHEMAS = {
    "AutoscalingConfig",
    "AutoscalingPolicy",
    "BackpressureConfig",
    "ControllerOptions",
    "DeploymentActorConfig",
    "DeploymentSchema",
    "GangSchedulingConfig",
    "HTTPOptionsSchema",
    "LLMConfig",
    "LLMServingArgs",
    "LoggingConfig",
    "LoraConfig",
    "ModelLoadingConfig",
    "PlacementGroupConfig",
    "RayActorOptionsSchema",
    "RequestRouterConfig",
    "ServeApplicationSchema",
    "ServeDeploySchema",
    "TracingConfig",
    "gRPCOptionsSchema",
}


def pip(*arguments: str) -> str:
    return subprocess.check_output([sys.executable, "-m", "pip", *arguments], text=True)


def releases() -> list[str]:
    listed = pip("index", "versions", "ray").partition("Available versions:")[2].splitlines()[0]
    numbers = sorted(tuple(map(int, version.split("."))) for version in listed.split(","))
    return [".".join(map(str, version)) for version in numbers if version >= OLDEST]


def source_of(release: str) -> Path:
    folder = CACHE / release
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            pip("download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", scratch, f"ray=={release}")
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                wheel.extractall(scratch, [name for name in wheel.namelist() if KEPT.fullmatch(name)])
                # Each setting of Ray's core is also a variable, whose name stands in the library.
                settings = re.findall(rb"RAY_([a-z]\w+)\0", wheel.read("ray/_raylet.so"))
            (Path(scratch) / "ray/settings.txt").write_bytes(b"\n".join(settings))
            (Path(scratch) / "ray").rename(folder)
    return folder


def parse(file: Path) -> ast.Module:
    return ast.parse(file.read_text() if file.exists() else "")


def start_flags(source: Path) -> Iterator[tuple[str, str]]:
    functions = (node for node in parse(source / "scripts/scripts.py").body if isinstance(node, ast.FunctionDef))
    declarations: list[ast.AST] = [*next(node for node in functions if node.name == "start").decorator_list]
    declarations.append(parse(source / "autoscaler/_private/cli_logger.py"))
    for call in itertools.chain.from_iterable(map(ast.walk, declarations)):
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "click.option":
            name = next(name for name in map(ast.literal_eval, call.args) if name.startswith("--"))
            settings = {keyword.arg: keyword.value for keyword in call.keywords}
            yield f"start {name}", flag_type(settings)


def flag_type(settings: dict[str | None, ast.expr]) -> str:
    if "is_flag" in settings or "count" in settings:
        return "switch"
    declared = settings.get("type", ast.Name("str"))
    if isinstance(declared, ast.Call) and ast.unparse(declared.func) == "click.Choice":
        # The one list that is not written in place is that of cli_logger's styles.
        choices = declared.args[0]
        return "|".join(ast.literal_eval(choices) if isinstance(choices, ast.List) else ["auto", "record", "pretty"])
    return {"json.loads": "json"}.get(ast.unparse(declared), ast.unparse(declared))


def serve_options(source: Path) -> Iterator[tuple[str, str]]:
    declares = re.compile(rf"^class ({'|'.join(SERVE_SCHEMAS)})\(", re.MULTILINE)
    files = [*source.glob("serve/*.py"), *source.glob("llm/_internal/[cs]*/**/*.py")]
    for node in (node for file in files if declares.search(file.read_text()) for node in parse(file).body):
        if isinstance(node, ast.ClassDef) and node.name in SERVE_SCHEMAS:
            names = (ast.unparse(field.target) for field in node.body if isinstance(field, ast.AnnAssign))
            yield from ((f"{node.name}.{name}", "") for name in names if not name.startswith("_"))


def installer_options(source: Path) -> Iterator[tuple[str, str]]:
    checks = (source / "_private/runtime_env/validation.py").read_text()
    for installer, names in re.findall(r"set\((pip|uv)\.keys\(\)\) - (\{.*?\})", checks, re.DOTALL):
        yield from ((f"{installer}.{name}", "") for name in ast.literal_eval(names))


def uri_schemes(source: Path) -> Iterator[tuple[str, str]]:
    # Older releases list them in packaging.py, as members of an enum.
    folder = source / "_private/runtime_env"
    file = "protocol.py" if (folder / "protocol.py").exists() else "packaging.py"
    for node in ast.walk(parse(folder / file)):
        if isinstance(node, ast.FunctionDef) and node.name in ("get_protocols", "remote_protocols"):
            returned = ast.unparse(node.body[-1])
            names = re.findall(r"(?:'|cls\.)([a-zA-Z0-9]+)\b(?!\()", returned)
            yield from ((f"uri {name.lower()}", "") for name in names)


def accelerators(source: Path) -> Iterator[tuple[str, str]]:
    for node in parse(source / "util/accelerators/accelerators.py").body:
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant):
            yield f"accelerator {ast.literal_eval(node.value)}", ""


def tpu_types(source: Path) -> Iterator[tuple[str, str]]:
    for node in parse(source / "autoscaler/_private/kuberay/utils.py").body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "gke_tpu_accelerator_to_generation":
            yield from ((f"tpu {name}", "") for name in ast.literal_eval(node.value))


def system_settings(source: Path) -> Iterator[tuple[str, str]]:
    return ((f"setting {name}", "") for name in (source / "settings.txt").read_text().split())


def behaviours(source: Path) -> Iterator[tuple[str, str]]:
    for line in (TABLES / "behaviours.tsv").read_text().splitlines():
        if line and not line.startswith("#"):
            name, files, pattern = line.split("\t")
            if any(re.search(pattern, file.read_text()) for file in source.glob(files)):
                yield name, ""


def features(release: str) -> set[tuple[str, str]]:
    of_settings = serve_options, installer_options, uri_schemes, accelerators
    readers = start_flags, *of_settings, tpu_types, system_settings, behaviours
    return {row for read in readers for row in read(source_of(release))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="read every release again, after a change to what is read")
    unread = releases()
    newest = unread[-1]
    # For each feature, the releases in which it came and went, by turns.
    changes = defaultdict[tuple[str, str], list[str]](list)
    if not parser.parse_args().all:
        for name, kind, *versions in (line.split("\t") for line in TABLE.read_text().splitlines()[1:]):
            changes[name, kind] += versions
        unread = unread[unread.index(changes.pop(("newest", ""))[0]) + 1 :]
    for release in unread:
        before = {row for row, versions in changes.items() if len(versions) % 2}
        for row in features(release) ^ before:
            changes[row].append(release)

    columns = "Name, type, the first release that has it, and the first after that which does not."
    lines = [f"# Made by update_release_table.py. {columns}"]
    lines.append(f"newest\t\t{newest}")
    for row, versions in sorted(changes.items()):
        lines += ("\t".join([*row, *versions[first : first + 2]]) for first in range(0, len(versions), 2))
    TABLE.write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    main()
