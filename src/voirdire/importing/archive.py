"""Write a finished log as an `.eval` file, in time that is linear in its samples.

Inspect's `write_eval_log` searches all the earlier samples for each one that it adds.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from fsspec import url_to_fs
from inspect_ai.log import EvalLog, write_eval_log

from voirdire.analysis.summaries import SUMMARIES


def write_archive(log: EvalLog, location: str) -> None:
    """Inspect writes all but the samples, which must have no events and no two ids alike."""
    samples = log.samples or []
    with TemporaryDirectory() as scratch:
        empty, whole = Path(scratch, "empty.eval"), Path(scratch, "whole.eval")
        write_eval_log(log.model_copy(update={"samples": []}), empty)
        with ZipFile(empty) as frame, ZipFile(whole, "w", ZIP_DEFLATED) as archive:
            for name in frame.namelist():
                if name != SUMMARIES:
                    archive.writestr(name, frame.read(name))
            for sample in samples:
                name = f"samples/{sample.id}_epoch_{sample.epoch}.json"
                archive.writestr(name, _encoded(sample.model_dump(exclude_none=True)))
            summaries = [sample.summary().model_dump(exclude_none=True) for sample in samples]
            archive.writestr(SUMMARIES, _encoded(summaries))
        filesystem, path = url_to_fs(location)
        filesystem.makedirs(path.rpartition("/")[0], exist_ok=True)
        filesystem.put_file(str(whole), path)


def _encoded(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")
