"""Every private name of Inspect's that voirdire uses. Check here first when Inspect changes."""

import os

from inspect_ai._control.cancel import cancel_task
from inspect_ai._control.eval_state import stable_task_id_for_eval
from inspect_ai._util.atomic_write import atomic_write_bytes
from inspect_ai._util.config import parse_cli_args
from inspect_ai._util.dotenv import init_dotenv
from inspect_ai._util.environ import environ_var
from inspect_ai._util.error import PrerequisiteError, is_cancellation_message
from inspect_ai._util.file import filesystem
from inspect_ai._util.redact import redact_url
from inspect_ai._util.registry import registry_lookup, registry_params, registry_unqualified_name
from inspect_ai.hooks._hooks import get_all_hooks
from inspect_ai.hooks._startup import init_hooks
from inspect_ai.log._samples import sample_active
from inspect_ai.log._transcript import init_transcript
from inspect_ai.model import Model
from inspect_ai.model._generate_config import active_generate_config, set_active_generate_config
from inspect_ai.model._model import init_active_model, init_model_roles
from inspect_ai.scorer import _model as inspect_grader
from inspect_ai.util._sandbox.local import LocalSandboxEnvironment

__all__ = [
    "LocalSandboxEnvironment",
    "PrerequisiteError",
    "active_generate_config",
    "atomic_write_bytes",
    "cancel_task",
    "environ_var",
    "filesystem",
    "get_all_hooks",
    "init_active_model",
    "init_dotenv",
    "init_hooks",
    "init_model_roles",
    "init_transcript",
    "inspect_grader",
    "is_cancellation_message",
    "parse_cli_args",
    "registry_lookup",
    "registry_params",
    "registry_unqualified_name",
    "sample_active",
    "server_of",
    "set_active_generate_config",
    "stable_task_id_for_eval",
]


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
    return redact_url(address).rstrip("/") if address else None
