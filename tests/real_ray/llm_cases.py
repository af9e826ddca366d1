"""The arguments of ray.serve.llm's builder. vLLM is an empty stand-in, so the engine's own arguments are not judged."""

import dataclasses
import importlib
import importlib.abc
import importlib.machinery
import random
import sys
import types
from unittest import mock

from drawing import AUTOSCALING, STRATEGIES, Json, Options, application, roomy_cluster, service, some, spoil
from ray_checks import embedded, ray_module, refusal, start_worker_in

CASES = 300
NOT_INSTALLED = {"vllm", "pyarrow", "httpx", "huggingface_hub", "tqdm", "zmq"}


def generate(rng: random.Random, release: str) -> Json:
    options: Options = {
        "accelerator_type": ["L4", "A10", "H100", "B300", "l4", "nvidia-a10g"],
        "engine_kwargs": [{"max_model_len": 4096}, {"disable_log_stats": True}],
        "deployment_config": [{"autoscaling_config": some(rng, AUTOSCALING, 3)}, {"num_replicas": "auto"},
                              {"num_replicas": 2, "max_ongoing_requests": 64}, {"placement_group_strategy": "PACK"}],
        "placement_group_config": [{"bundles": [{"GPU": 1}], "strategy": rng.choice(STRATEGIES)},
                                   {"bundle_per_worker": {"CPU": 1, "GPU": 1}}],
        "lora_config": [{"dynamic_lora_loading_path": "s3://bucket/lora", "max_num_adapters_per_replica": 4}],
        "runtime_env": [{"env_vars": {"A": "b"}}],
        "llm_engine": ["vLLM", "vllm"],
        "log_engine_metrics": [False],
    }  # fmt: skip
    ids = ["small", rng.choice(["large", "large", "small"])][: rng.randint(1, 2)]
    sources = [{"model_id": id, "model_source": "/model"} for id in ids]
    models = [{"model_loading_config": source, **some(rng, options, 2)} for source in sources]
    models[0] = spoil(rng, models[0])
    builder = application(import_path="ray.serve.llm:build_openai_app", args={"llm_configs": models})
    return service({"applications": [builder]}, roomy_cluster(release))


class EmptyPackages(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Every module of a package that is not installed exists, and every name in one is a nearly empty class."""

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        is_stood_in_for = name.split(".")[0] in NOT_INSTALLED
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if is_stood_in_for else None

    def exec_module(self, module: types.ModuleType) -> None:
        def model(name: str) -> type:
            if name.startswith("__"):
                raise AttributeError(name)
            if name.endswith("Args"):
                return dataclasses.make_dataclass(name, ["max_model_len", "disable_log_stats"])
            return type(name, (importlib.import_module("pydantic").BaseModel,), {"__module__": module.__name__})

        vars(module)["__getattr__"] = model


def build_models(arguments: Json) -> None:
    builder = ray_module("llm._internal.serve.core.ingress.builder")
    configs = builder.LLMServingArgs.model_validate(arguments).llm_configs
    server = ray_module("llm._internal.serve.core.server.llm_server").LLMServer
    for config in configs:
        with mock.patch("ray.get_runtime_context", lambda: mock.Mock(runtime_env={})):
            start_worker_in(server.get_deployment_options(config)["ray_actor_options"]["runtime_env"])


def judge(case: Json) -> str | None:
    if "vllm" not in sys.modules:
        sys.meta_path.append(EmptyPackages())
    return refusal(lambda: build_models(embedded(case["spec"]["serveConfigV2"])["applications"][0]["args"]))
