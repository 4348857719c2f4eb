"""Check a task's options before anything is built or paid for."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Annotated, Any, ParamSpec, TypeVar, get_type_hints

from inspect_ai import Task
from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError
from rich.markup import escape

from voirdire.bench.errors import InputError
from voirdire.inspect_internals import PrerequisiteError

P = ParamSpec("P")
T = TypeVar("T")

Options = Mapping[str, Any]
"""Every option of a task, as its function gets them."""

_CONVERSION = ConfigDict(coerce_numbers_to_str=True, arbitrary_types_allowed=True)


def _listed(value: object) -> object:
    values = value.split(",") if isinstance(value, str) else value
    if not isinstance(values, list | tuple):
        return [values]
    trimmed = (item.strip() if isinstance(item, str) else item for item in values)
    return list(dict.fromkeys(item for item in trimmed if item != ""))


Several = Annotated[tuple[T, ...], BeforeValidator(_listed), Field(min_length=1)]
"""One value or more, as `-T name=a,b` gives them."""


def checked(build: Callable[P, Task]) -> Callable[P, Task]:
    """Convert options to their annotated types, and turn bad input into one plain message.

    Inspect only warns of an unknown option, and would run a mistyped design. It passes every option to a
    task that takes `**kwargs`, so the signature claims to.
    """
    signature = inspect.signature(build)

    @wraps(build)
    def build_checked(*args: P.args, **kwargs: P.kwargs) -> Task:
        try:
            options: Any = {name: _converted(build, name, value) for name, value in kwargs.items()}
            return build(*args, **options)
        except InputError as error:
            # Inspect prints this kind of error without a traceback, as markup.
            raise PrerequisiteError(escape(str(error))) from None

    others = inspect.Parameter("unknown", inspect.Parameter.VAR_KEYWORD)
    vars(build_checked)["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), others]
    )
    return build_checked


def checked_options(task: Callable[..., Task], options: Mapping[str, object]) -> dict[str, Any]:
    """Every option of a task, as its function gets them."""
    build = inspect.unwrap(task)
    defaults = {name: option.default for name, option in inspect.signature(build).parameters.items()}
    return defaults | {name: _converted(build, name, value) for name, value in options.items()}


def picked(options: Options, *names: str) -> dict[str, Any]:
    """Only the options with these names."""
    return {name: options[name] for name in names}


def _converted(build: Callable[..., Task], name: str, value: object) -> object:
    known = inspect.signature(build).parameters
    if name not in known:
        raise InputError(f"{build.__name__} has no option {name!r}; its options are {', '.join(known)}")
    if value == "" and known[name].default is None:
        return None
    annotation = get_type_hints(build, include_extras=True)[name]
    try:
        return TypeAdapter(annotation, config=_CONVERSION).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{build.__name__}: {name}={value!r}: {error.errors()[0]['msg']}") from None
