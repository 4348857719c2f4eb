"""What providers were really sent. Inspect drops a setting that a model does not take, but still logs it."""

from collections.abc import Iterator, Sequence
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import EvalLog, read_eval_log_sample
from pydantic import JsonValue

from voirdire.analysis.prices import SIMULATED
from voirdire.scorers.records import Record

# Each setting, with the words by which providers' requests name it.
_NAMED = {
    "temperature": ("temperature",),
    "top_p": ("topp",),
    "top_k": ("topk",),
    "seed": ("seed",),
    "frequency_penalty": ("frequencypenalty",),
    "presence_penalty": ("presencepenalty",),
    "reasoning_effort": ("effort", "thinking", "reasoning"),
    "reasoning_tokens": ("budget", "maxtokens"),
}
# A replayed call has no request, and nor has any call of some providers.
_MOST_SAMPLES_READ = 20


def mark_unsent(log: EvalLog, records: Sequence[Record], settings: dict[str, Any]) -> list[str]:
    """Mark those of a run's `settings` that no provider got, and return a sentence for each."""
    notices = []
    for role in ("model", *(log.eval.model_roles or {})):
        for name, value in _unsent(log, role, records).items():
            if role == "model":
                settings[name] = f"not sent ({value})"
            elif role in settings:
                settings[role] = settings[role].replace(f"{name}:{value}", f"{name}:not sent ({value})")
            whose = log.eval.model if role == "model" else f"the {role}"
            notices.append(
                f"The {name} was not sent to {whose}, which does not take it. Its default applied."
            )
    return notices


def _unsent(log: EvalLog, role: str, records: Sequence[Record]) -> dict[str, object]:
    """Those of a role's settings that its logged requests lack. An unbound role has none of its own."""
    bound = (log.eval.model_roles or {}).get(role)
    player = bound[0] if isinstance(bound, list) else bound
    if player:
        model, config = player.model, player.config
    elif role == "model":
        model, config = log.eval.model, log.eval.model_generate_config.merge(log.plan.config)
    else:
        return {}
    settings = config.model_dump(include=set(_NAMED), exclude_none=True)
    if not settings or model.startswith(SIMULATED) or (request := _a_request(role, records)) is None:
        return {}
    fields = list(_fields(request))

    def sent(name: str) -> bool:
        values = [value for key, value in fields if any(word in key for word in _NAMED[name])]
        return settings[name] in values if name == "reasoning_tokens" else bool(values)

    return {name: value for name, value in settings.items() if not sent(name)}


def _a_request(role: str, records: Sequence[Record]) -> JsonValue:
    asked = [record for record in records if role in record.get("spent", {})]
    for record in asked[:: len(asked) // _MOST_SAMPLES_READ + 1]:
        for event in read_eval_log_sample(record["log"], uuid=record["uuid"]).events:
            if isinstance(event, ModelEvent) and event.call and (event.role or "model") == role:
                return event.call.request
    return None


def _fields(value: JsonValue) -> Iterator[tuple[str, JsonValue]]:
    """Each key at any depth, in lower case and without underscores, with its value."""
    if isinstance(value, dict):
        for key, inner in value.items():
            # A reply's schema has fields of our own naming.
            if inner is not None and "schema" not in key.lower():
                yield key.lower().replace("_", ""), inner
                yield from _fields(inner)
