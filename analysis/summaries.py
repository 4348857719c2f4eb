"""Read what a log says of each sample, without its transcript."""

from contextlib import suppress
from typing import Any
from zipfile import BadZipFile, ZipFile

from inspect_ai.log import read_eval_log_sample_summaries
from inspect_ai.scorer import Score
from pydantic import BaseModel, TypeAdapter, ValidationError

SUMMARIES = "summaries.json"
"""The member of a finished `.eval` archive that has them all."""


class Summary(BaseModel, from_attributes=True):
    """The fields of Inspect's `EvalSampleSummary` that voirdire reads."""

    id: int | str
    epoch: int
    uuid: str | None = None
    metadata: dict[str, Any] = {}
    scores: dict[str, Score] | None = None
    error: str | None = None
    limit: str | None = None


_LIST = TypeAdapter(list[Summary])


def read_summaries(location: str) -> list[Summary]:
    """The latest summary of each sample and epoch.

    Inspect's reader shortens every text again, which takes most of its time. So the summaries of a finished
    local `.eval` file are read directly.
    """
    path = location.removeprefix("file://")
    with suppress(OSError, BadZipFile, KeyError, ValidationError), ZipFile(path) as archive:
        summaries = _LIST.validate_json(archive.read(SUMMARIES))
        return list({(str(summary.id), summary.epoch): summary for summary in summaries}.values())
    return _LIST.validate_python(read_eval_log_sample_summaries(location))
