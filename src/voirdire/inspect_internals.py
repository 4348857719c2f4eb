"""Every private name of Inspect's that voirdire uses, each for want of a public one.

Check here first when Inspect changes, and then widen its bound in pyproject.toml.
"""

import os
from functools import cache

from inspect_ai._control.cancel import cancel_task
from inspect_ai._eval.context import init_model_context
from inspect_ai._util.error import PrerequisiteError
from inspect_ai._util.registry import registry_lookup, registry_params
from inspect_ai.event import Event
from inspect_ai.log import transcript
from inspect_ai.log._samples import sample_active
from inspect_ai.model import Model, ModelConfig
from inspect_ai.model._generate_config import active_generate_config, set_active_generate_config
from inspect_ai.scorer import _model as inspect_grader
from inspect_ai.util._sandbox.local import LocalSandboxEnvironment

__all__ = [
    "LocalSandboxEnvironment",  # To refuse the sandbox that isolates nothing.
    "PrerequisiteError",  # The one error that Inspect prints without a traceback.
    "active_generate_config",  # The eval's settings, which bound roles do not inherit.
    "cancel_task",  # To stop a task that scores its errors.
    "init_model_context",  # For an estimate, which runs solvers outside an eval.
    "inspect_grader",  # The words and the reading of `model_graded_fact`, which is itself under test.
    "record_event",
    "registry_lookup",  # These two tell a replaced solver by its source and parameters.
    "registry_params",
    "sample_active",  # Which sample of which eval is running.
    "server_of",
    "set_active_generate_config",  # To store the calls that a user's code makes.
]


def record_event(event: Event) -> None:
    """Add any event to the sample's transcript. The public way adds only notes."""
    transcript()._event(event)


def server_of(model: Model) -> str | None:
    """The address that an option or the environment gave, or the provider's own, without any credentials.

    None for a model that runs in this process, or on a server that Inspect starts on a port of its choice.
    """
    provider = str(model).partition("/")[0]
    if provider in ("vllm", "sglang"):
        named = getattr(model.api, "_init_base_url", None) or getattr(model.api, "_named_base_url", None)
        address = named or os.environ.get(f"{provider.upper()}_BASE_URL")
    else:
        address = model.api._client_endpoint()
    return _without_credentials(address) if address else None


@cache
def _without_credentials(address: str) -> str:
    as_logged: str = ModelConfig(model="", base_url=address).model_dump()["base_url"]
    return as_logged.rstrip("/")
