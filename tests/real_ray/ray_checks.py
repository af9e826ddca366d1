"""Ray's own checks of a runtime environment and a Serve config, in the order of the real path but with no cluster.

The user's files and modules count as present, and a deployment's code sets no option.
"""

import functools
import importlib
import json
import logging
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from drawing import ODD_WORDS, Json


def ray_module(name: str) -> Any:
    """Untyped, since the signatures differ between the releases that are asked."""
    return importlib.import_module(f"ray.{name}")


def embedded(text: str) -> Json:
    """The generators write JSON, which a fix may turn into YAML."""
    try:
        return json.loads(text)
    except ValueError:
        return importlib.import_module("yaml").safe_load(text)


@functools.cache
def prepare() -> None:
    logging.disable()
    os.chdir(tempfile.mkdtemp(dir=os.environ["RAY_TMPDIR"]))
    Path("requirements.txt").write_text("requests\n")
    for word in ODD_WORDS:
        Path(word).mkdir()
    any_module = (json, json.loads)
    mock.patch.object(ray_module("serve.config"), "import_module_and_attr", return_value=any_module).start()
    mock.patch.object(ray_module("serve.config"), "cloudpickle", dumps=lambda _: b"code").start()


def refusal(check: Callable[[], object]) -> str | None:
    prepare()
    try:
        check()
    except ImportError:
        raise
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:300]
    return None


def start_worker_in(environment: Json) -> None:
    ray_utils = ray_module("_private.utils")
    if parsed := ray_utils.parse_runtime_env_for_task_or_actor(environment):
        ray_utils.get_runtime_env_info(parsed, is_job_runtime_env=False, serialize=True)


def deploy(spec: Json) -> list[Json]:
    """The resources of each replica."""
    serve_config, private_config = ray_module("serve.config"), ray_module("serve._private.config")
    config = ray_module("serve.schema").ServeDeploySchema.parse_obj(embedded(spec["serveConfigV2"]))
    serve_config.HTTPOptions(**config.http_options.dict())
    serve_config.gRPCOptions(**config.grpc_options.dict())
    replicas = []
    for application in config.applications:
        start_worker_in(application.runtime_env)
        built = {
            deployment.name: ray_module("serve._private.deployment_info").DeploymentInfo(
                private_config.DeploymentConfig(), private_config.ReplicaConfig.create("ranker:Ranker"), 0, "job"
            )
            for deployment in application.deployments
        }
        override = ray_module("serve._private.application_state").override_deployment_info
        for info in override(built, application).values():
            start_worker_in(info.replica_config.ray_actor_options.get("runtime_env"))
            replicas += [info.replica_config.resource_dict] * (info.deployment_config.num_replicas or 0)
    return replicas
