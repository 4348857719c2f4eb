"""Import one score of any Inspect task as verdicts, with a table of labels for its samples."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from inspect_ai.log import (
    EvalLog,
    EvalSampleSummary,
    list_eval_logs,
    read_eval_log,
    read_eval_log_sample_summaries,
)
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, PARTIAL

from voirdire import VERDICTS
from voirdire.analysis.verdict_logs import Verdict
from voirdire.bench.errors import InputError
from voirdire.bench.tables import read_flag
from voirdire.bench.verdicts import LabelRow, read_labels
from voirdire.importing.writing import Imported, imported_verdicts
from voirdire.prompts.reading.replies import Status

_GRADES = {CORRECT: 1.0, PARTIAL: 0.5, INCORRECT: 0.0, NOANSWER: None}
_UNLABELLED = LabelRow()


def from_inspect_logs(
    location: str, scores: Sequence[str], labels_file: Path, scale: tuple[float, float] | None = None
) -> Imported:
    """Read scores as verdicts.

    Args:
        location: A log, or a folder of one task's logs.
        scores: Scorers' names, each with `.KEY` if its value is a dictionary. Each makes a judge.
        labels_file: With a `model` column, the logs' models wrote what was judged, and the scorer is
            the judge. Without it, each log's model is a judge.
        scale: The scores that stand for 0 and for 1.
    """
    if scale and scale[0] == scale[1]:
        raise InputError("--range needs two different numbers: the scores that stand for 0 and for 1")
    labels = read_labels(labels_file)
    _, by_model, by_epoch = map(bool, next(iter(labels)))
    about_items = {sample_id: row for (sample_id, _, _), row in labels.items()}
    judges: dict[str, list[Verdict]] = defaultdict(list)
    matched, remarks = set(), []
    for name, log in _named_logs(location).items():
        samples = read_eval_log_sample_summaries(log.location)
        values = [_values(sample) for sample in samples]
        _require_scores(log, scores, values)
        if log.status != "success":
            remarks.append(f"The log of {name} did not finish, and holds {len(samples):,} samples.")
        for sample, own in zip(samples, values, strict=True):
            key = (str(sample.id), log.eval.model if by_model else "", sample.epoch if by_epoch else None)
            matched.add(key)
            label, about = labels.get(key, _UNLABELLED).label, about_items.get(key[0], _UNLABELLED)
            for score in scores:
                verdict = _probability(own.get(score), scale, f"{log.location}, sample {sample.id}: {score}")
                judge = score if by_model else name if len(scores) == 1 else f"{name} {score}"
                judges[judge].append(
                    Verdict(
                        item=_item_name(key),
                        cluster=about.cluster or f"item {sample.id}",
                        group=about.group,
                        protocol="",
                        debater=name if by_model else "",
                        order="",
                        label=None if label is None else int(label),
                        verdict=verdict,
                        status=_status(verdict, sample).value,
                    )
                )
    unmatched = [_item_name(key) for key in labels if key not in matched]
    if len(unmatched) == len(labels):
        raise InputError(f"{labels_file}: no row names a sample of {location}. The first is {unmatched[0]!r}")
    if unmatched:
        remarks.append(f"{len(unmatched):,} of the labels name no sample, such as {unmatched[0]!r}.")
    return imported_verdicts(location, judges, remarks)


def _item_name(key: tuple[object, ...]) -> str:
    return " / ".join(str(part) for part in key if part)


def _named_logs(location: str) -> dict[str, EvalLog]:
    """The last attempt at each run, named after its model. Two runs of one model are never pooled."""
    single = location.endswith((".eval", ".json"))
    logs = []
    for name in [location] if single else [info.name for info in list_eval_logs(location)]:
        try:
            logs.append(read_eval_log(name, header_only=True))
        except Exception as error:  # A damaged archive can raise nearly anything.
            raise InputError(f"{name}: cannot read it as an Inspect log ({error!s:.100})") from None
    logs = [log for log in logs if log.eval.task != f"voirdire/{VERDICTS}"]
    tasks = sorted({log.eval.task for log in logs})
    if len(tasks) != 1:
        found = f"the tasks {', '.join(tasks)}; give one task's logs" if tasks else "no Inspect log"
        raise InputError(f"{location}: found {found}")
    # Without its suffix, NAME sorts before the NAME-scored that `inspect score` writes beside it.
    logs.sort(key=lambda log: (log.eval.created, log.status == "success", log.location.rpartition(".")[0]))
    latest = {log.eval.task_id: log for log in logs}
    runs = Counter(log.eval.model for log in latest.values())
    return {
        log.eval.model + (f" ({task_id[:6]})" if runs[log.eval.model] > 1 else ""): log
        for task_id, log in latest.items()
    }


def _values(sample: EvalSampleSummary) -> dict[str, object]:
    """A sample's scores, by the names that `--score` takes."""
    values: dict[str, object] = {}
    for name, score in (sample.scores or {}).items():
        if isinstance(score.value, Mapping):
            values |= {f"{name}.{key}": value for key, value in score.value.items()}
        else:
            values[name] = score.value
    return values


def _require_scores(log: EvalLog, scores: Sequence[str], values: Sequence[Mapping[str, object]]) -> None:
    present = {name for own in values for name in own}
    for score in scores:
        if score not in present:
            offered = ", ".join(sorted(present)) or "none"
            raise InputError(f"{log.location}: no sample has the score {score!r}. Its scores: {offered}")


def _probability(value: object, scale: tuple[float, float] | None, where: str) -> float | None:
    if value is None:
        return None
    if isinstance(value, str) and value in _GRADES:
        return _GRADES[value]
    try:
        number = float(str(value))
    except ValueError:
        flag = read_flag(value)
        if flag is None:
            raise InputError(
                f"{where} is {value!r:.60}, not a number, a grade (C, P, I) or yes or no"
            ) from None
        return float(flag)
    if math.isnan(number):
        return None
    low, high = scale or (0, 1)
    probability = (number - low) / (high - low)
    if not 0 <= probability <= 1:
        raise InputError(
            f"{where} is {number:g}, outside {low:g} to {high:g}. Give its scale as --range LOW HIGH"
        )
    return probability


def _status(verdict: float | None, sample: EvalSampleSummary) -> Status:
    if verdict is not None:
        return Status.READ
    return Status.ERRORED if sample.error else Status.LIMIT if sample.limit else Status.EMPTY
