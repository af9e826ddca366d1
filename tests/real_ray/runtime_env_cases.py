"""Runtime environments, in a RayJob of each mode and in a Serve config."""

import json
import random
from unittest import mock

from drawing import PACKAGES, Json, Options, application, roomy_cluster, service, some, spoil
from ray_checks import deploy, embedded, ray_module, refusal, start_worker_in
from support import manifest

CASES = 1200
ENDINGS = [".tar.gz", ".tgz", ".tar.xz", ".whl", ".git", "/", ".zip?a=b", ".ZIP"]
URIS = [
    *(f"{start}app{end}" for start in ("https://example.com/", "s3://bucket/") for end in (".zip",) * 6),
    *(f"https://example.com/app{end}" for end in ENDINGS),
    *(f"{scheme}://host/app.zip" for scheme in ("http", "gs", "azure", "abfss", "ftp", "hdfs", "HTTPS", "git+https")),
    "file:///srv/app.zip", "file:///srv/app", "local:///srv/app", "local://app", "local:///srv/app.zip", ".", "./app",
]  # fmt: skip
RUNTIME_ENV: Options = {
    "pip": [PACKAGES, [], "requirements.txt", {"packages": PACKAGES, "pip_check": False, "pip_version": "==24.0"},
            {"packages": "requirements.txt", "pip_install_options": ["--no-cache-dir"]}],
    "working_dir": URIS,
    "py_modules": [[uri] for uri in URIS],
    "env_vars": [{"EPOCHS": "10", "MODE": "fast"}, {}],
    "excludes": [["*.pt"]],
    "config": [{"setup_timeout_seconds": 1800, "eager_install": False},
               {"setup_timeout_seconds": -1, "log_files": ["a"]}],
    "uv": [PACKAGES, {"packages": PACKAGES, "uv_check": True, "uv_version": "==0.5", "uv_pip_install_options": ["-q"]}],
    "conda": ["base", {"dependencies": ["numpy", {"pip": PACKAGES}]}],
    "image_uri": ["example.com/app:1"],
    "container": [{"image": "example.com/app:1"}],
    "py_executable": ["uv run"],
    "worker_process_setup_hook": ["hooks.setup"],
    "preload_modules": [["torch.nn"], ["not a module"]],
}  # fmt: skip


def job_environment(rng: random.Random, release: str) -> Json:
    text = json.dumps(spoil(rng, some(rng, RUNTIME_ENV, 2)))
    spec = {"entrypoint": "python train.py", "submissionMode": rng.choice(["K8sJobMode", "HTTPMode"])}
    return manifest("RayJob", {**spec, "runtimeEnvYAML": text, "rayClusterSpec": roomy_cluster(release)})


def serve_environment(rng: random.Random, release: str) -> Json:
    own = {"name": "Ranker", "ray_actor_options": {"runtime_env": spoil(rng, some(rng, RUNTIME_ENV, 1))}}
    deployments: Json = rng.choice([[], [{"name": "Ranker"}], [own]])
    environment = spoil(rng, some(rng, RUNTIME_ENV, 2)) if own not in deployments else some(rng, RUNTIME_ENV, 1)
    applications = [application(runtime_env=environment, deployments=deployments)]
    return service({"applications": applications}, roomy_cluster(release))


def generate(rng: random.Random, release: str) -> Json:
    return (job_environment if rng.random() < 0.6 else serve_environment)(rng, release)


def submit(environment: Json) -> Json:
    """The runtime environment that `ray job submit` sends."""
    client_class = ray_module("dashboard.modules.job.sdk").JobSubmissionClient
    client = client_class.__new__(client_class)
    client._default_metadata = {}
    client._package_exists = lambda _: True
    reply = mock.Mock(status_code=200, json=lambda: {"job_id": "a", "submission_id": "a"})
    client._do_request = mock.Mock(return_value=reply)
    client.submit_job(entrypoint="true", runtime_env=environment)
    return json.loads(json.dumps(client._do_request.call_args.kwargs["json_data"].get("runtime_env")))


def run_job(spec: Json) -> None:
    environment = embedded(spec["runtimeEnvYAML"])
    if spec["submissionMode"] != "HTTPMode":
        environment = submit(environment)
    ray_module("dashboard.modules.job.common").JobSubmitRequest(entrypoint="true", runtime_env=environment)
    manager = ray_module("dashboard.modules.job.job_manager").JobManager
    start_worker_in(manager._get_supervisor_runtime_env(mock.Mock(), environment, "a"))


def judge(case: Json) -> str | None:
    return refusal(lambda: (run_job if case["kind"] == "RayJob" else deploy)(case["spec"]))
