"""Write what an import read: one log for each judge, once every row has been checked."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from inspect_ai.log import EvalConfig, EvalDataset, EvalLog, EvalResults, EvalSample, EvalSpec, EvalStats

from voirdire import VERDICTS
from voirdire.analysis.logs import NO_PROVIDER
from voirdire.analysis.verdict_logs import Verdict, samples_of
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.importing.archive import write_archive
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.records import stamp


@dataclass
class Imported:
    """Logs that are ready to be written.

    Attributes:
        source: The file or folder that they came from.
        statuses: How many rows gave a verdict, and why the others did not.
        remarks: Further sentences for the user.
    """

    source: str
    logs: list[EvalLog]
    statuses: Counter[str]
    remarks: list[str]

    @property
    def tally(self) -> str:
        unread = [f"{count:,} {status}" for status, count in self.statuses.items() if status != Status.READ]
        causes = f" Without a verdict: {', '.join(unread)}." if unread else ""
        return f"Read {self.statuses[Status.READ]:,} of {self.statuses.total():,} rows.{causes}"

    def write(self, log_dir: str) -> list[str]:
        """Return each log's location. The same rows replace the same logs."""
        if not self.statuses[Status.READ]:
            advice = "A verdict is a number from 0 to 1; a reply is such a number, or ends in FINAL: 0.3."
            raise InputError(
                " ".join([f"{self.source}: nothing was imported.", self.tally, *self.remarks, advice])
            )
        locations = []
        for log in self.logs:
            judge = re.sub(r"[^A-Za-z0-9]+", "-", log.eval.model.removeprefix(NO_PROVIDER))[:60]
            locations.append(f"{log_dir.rstrip('/')}/imported_{judge}_{log.eval.task_id}.eval")
            write_archive(log, locations[-1])
        return locations


def imported_log(
    experiment: str, judge: str, samples: list[EvalSample], *, file: str, content: str, imported: str
) -> EvalLog:
    """A finished log. `content` is a hash of its rows, and `imported` keeps it from being pooled."""
    now, count = datetime.now(UTC).isoformat(timespec="seconds"), len(samples)
    return EvalLog(
        status="success",
        eval=EvalSpec(
            created=now,
            task=f"voirdire/{experiment}",
            task_id=content,
            task_version=1,
            dataset=EvalDataset(name=file, samples=count, sample_ids=[str(sample.id) for sample in samples]),
            model=NO_PROVIDER + judge,
            config=EvalConfig(epochs=1),
            metadata=stamp(experiment, {"imported": imported}, "imported"),
        ),
        results=EvalResults(total_samples=count, completed_samples=count),
        stats=EvalStats(started_at=now, completed_at=now),
        samples=samples,
    )


def imported_verdicts(source: str, judges: Mapping[str, Sequence[Verdict]], remarks: list[str]) -> Imported:
    """Each judge's log of the task `verdicts`. They share a name, which shows that they share a table."""
    file = Path(source).name
    contents = {judge: digest(judge, verdicts) for judge, verdicts in judges.items()}
    table = f"{file}@{digest(contents)[:6]}"
    logs = [
        imported_log(
            VERDICTS,
            judge,
            list(samples_of(judges[judge], content)),
            file=file,
            content=content,
            imported=table,
        )
        for judge, content in contents.items()
    ]
    statuses = Counter(verdict["status"] for verdicts in judges.values() for verdict in verdicts)
    return Imported(source, logs, statuses, remarks)
