"""Every private name of Inspect's that voirdire uses. Check here first when Inspect changes."""

from inspect_ai._control.cancel import cancel_task
from inspect_ai._control.eval_state import stable_task_id_for_eval
from inspect_ai._util.atomic_write import atomic_write_bytes
from inspect_ai._util.config import parse_cli_args
from inspect_ai._util.dotenv import init_dotenv
from inspect_ai._util.environ import environ_var
from inspect_ai._util.error import PrerequisiteError, is_cancellation_message
from inspect_ai._util.file import filesystem
from inspect_ai._util.registry import registry_unqualified_name
from inspect_ai.log._samples import sample_active
from inspect_ai.model._generate_config import active_generate_config
from inspect_ai.model._model import compute_model_cost, init_active_model
from inspect_ai.model._model_config import model_args_for_log
from inspect_ai.scorer import _model as inspect_grader
from inspect_ai.util._sandbox.local import LocalSandboxEnvironment

__all__ = [
    "LocalSandboxEnvironment",
    "PrerequisiteError",
    "active_generate_config",
    "atomic_write_bytes",
    "cancel_task",
    "compute_model_cost",
    "environ_var",
    "filesystem",
    "init_active_model",
    "init_dotenv",
    "inspect_grader",
    "is_cancellation_message",
    "model_args_for_log",
    "parse_cli_args",
    "registry_unqualified_name",
    "sample_active",
    "stable_task_id_for_eval",
]
