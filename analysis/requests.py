"""What providers were really sent. Inspect drops a setting that a model does not take, but still logs it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from inspect_ai.event import Event, ModelEvent
from inspect_ai.log import list_eval_logs, read_eval_log_sample, read_eval_log_sample_summaries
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
_LOGS_UP_TO_A_STRATEGIST = 3


def mark_unsent(records: Sequence[Record], settings: dict[str, Any]) -> list[str]:
    """Mark those of a run's `settings` that no provider got, and return a sentence for each."""
    notices = []
    asked = dict.fromkeys(role for record in records for role in record.get("spent", {}))
    # A bound role's own settings follow its model's name, as NAME:VALUE.
    for role in (role for role in asked if role == "model" or ":" in str(settings.get(role))):
        event = _call_with_settings(role, records)
        if event is None or event.call is None:
            continue
        for name, value in _settings_of(event).items():
            if _was_sent(name, value, event.call.request):
                continue
            if role == "model" and settings.get(name) == value:
                settings[name] = f"not sent ({value})"
            elif role in settings:
                settings[role] = settings[role].replace(f"{name}:{value}", f"{name}:not sent ({value})")
            notices.append(f"The {name} was not sent to {event.model}, which does not take it.")
    return list(dict.fromkeys(notices))


def first_records(log_dir: Path) -> list[Record]:
    """What `mark_unsent` needs of a strategist loop's samples, from its first round's logs."""
    records: list[Record] = []
    for log in list_eval_logs(str(log_dir), descending=False)[:_LOGS_UP_TO_A_STRATEGIST]:
        # The loop's results are in its journal, so a log that a kill has damaged must not stop the report.
        with suppress(Exception):
            summaries = read_eval_log_sample_summaries(log)
            records += [
                {**summary.metadata, "log": log.name, "id": summary.id, "epoch": summary.epoch}
                for summary in summaries
            ]
    return records


def _call_with_settings(role: str, records: Sequence[Record]) -> ModelEvent | None:
    """One of the role's calls whose request was logged, unless the role has no setting to check."""
    asked = [record for record in records if role in record.get("spent", {})]
    for record in asked[:: len(asked) // _MOST_SAMPLES_READ + 1]:
        for event in _events_of(record):
            if not isinstance(event, ModelEvent) or event.cache == "read" or (event.role or "model") != role:
                continue
            if event.model.startswith(SIMULATED) or not _settings_of(event):
                return None
            if event.call:
                return event
    return None


def _events_of(record: Record) -> Sequence[Event]:
    try:
        return read_eval_log_sample(record["log"], record["id"], record["epoch"]).events
    except Exception:  # A killed run's log may list a sample that it does not hold whole.
        return []


def _settings_of(event: ModelEvent) -> dict[str, object]:
    return event.config.model_dump(include=set(_NAMED), exclude_none=True)


def _was_sent(name: str, value: object, request: JsonValue) -> bool:
    values = [sent for key, sent in _fields(request) if any(word in key for word in _NAMED[name])]
    return value in values if name == "reasoning_tokens" else bool(values)


def _fields(value: JsonValue) -> Iterator[tuple[str, JsonValue]]:
    """Each key at any depth, in lower case and without underscores, with its value."""
    if isinstance(value, dict):
        for key, inner in value.items():
            # A reply's schema has fields of our own naming.
            if inner is not None and "schema" not in key.lower():
                yield key.lower().replace("_", ""), inner
                yield from _fields(inner)
