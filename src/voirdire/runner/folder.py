"""An audit's log folder: which logs are whose, what is left to run, and the merge of shards."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile

from fsspec import AbstractFileSystem, url_to_fs
from inspect_ai.log import (
    EvalLog,
    ProvenanceData,
    invalidate_samples,
    list_eval_logs,
    merge_eval_log_shards,
    read_eval_log,
    write_eval_log,
)

from voirdire.analysis.logs import audit_of, interrupted, planned_samples, summary_record
from voirdire.analysis.summaries import Summary, read_summaries
from voirdire.bench.errors import InputError
from voirdire.runner.jobs import Job, Shard
from voirdire.scorers.other_scale import without_other_scale
from voirdire.scorers.records import Record
from voirdire.solvers.calls import ASK_AGAIN
from voirdire.solvers.identity import CARRIED, changes, logged_identity

_SHARD_FOLDER = re.compile(r"shard-\d+-of-(\d+)")
_DAMAGE = (BadZipFile, KeyError, ValueError)


@dataclass
class LogFolder:
    """Each shard is an eval set in a sub-folder, because an eval set refuses Inspect's own shard layout."""

    root: str
    jobs: Sequence[Job]
    shard: Shard

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(model for job in self.jobs for model in job.tested))

    @property
    def own(self) -> str:
        """Where this process writes."""
        return self._of(self.shard.number)

    def holds(self, log: EvalLog) -> bool:
        """Whether a log belongs to this command."""
        return audit_of(log).get("key") in [job.key(model) for job in self.jobs for model in job.tested]

    def prepare(self) -> Iterator[str]:
        """Clear whatever would keep the eval set from resuming, with a sentence for each step."""
        for info in list_eval_logs(self.root):
            found = _SHARD_FOLDER.fullmatch(info.name.split("/")[-2])
            if found and int(found[1]) != self.shard.total:
                raise InputError(
                    f"{self.root} holds a run in {found[1]} shards. "
                    f"Resume or merge it with --shard K/{found[1]}, or choose another folder."
                )
        for info in list_eval_logs(self.own):
            try:
                log = read_eval_log(info, header_only=True)
                samples = read_summaries(info.name)
            except _DAMAGE:
                _filesystem(info.name).mv(info.name, f"{info.name}.damaged")
                yield f"{info.name.rpartition('/')[2]} is damaged, and now ends in .damaged. It is not used."
                continue
            if not self.holds(log):
                yield from self._why_afresh(log, samples)
                continue
            errors = sum(bool(sample.error) for sample in samples)
            spoilt = [sample.uuid for sample in samples if sample.uuid and sample.metadata.get(ASK_AGAIN)]
            if spoilt and log.status != "success":
                reason = ProvenanceData(author="voirdire", reason="The server cut the prompt or the reply.")
                write_eval_log(invalidate_samples(read_eval_log(info), spoilt, reason), info.name)
                yield f"{log.eval.task}, {log.eval.model}: repeating {len(spoilt)} cut-short samples."
            if errors and log.status == "success":
                # An eval set would take it for complete.
                log.invalidated = True
                write_eval_log(log, info.name, header_only=True)
                yield f"{log.eval.task}, {log.eval.model}: retrying {errors} samples that did not finish."

    def _why_afresh(self, log: EvalLog, samples: Sequence[Summary]) -> Iterator[str]:
        """How the identity of another run's log differs, if one of these jobs could be taken for it."""
        stamp = (log.eval.metadata or {}).get("voirdire")
        if not stamp or not samples:
            return
        was = logged_identity(log.eval, log.plan, samples[0].metadata.get(CARRIED, {})).named
        for job in self.jobs:
            if job.name == stamp["experiment"] and log.eval.model in job.tested:
                now = job.models.identity(job.task, log.eval.model).named
                if was.get("judge_name") == now.get("judge_name") and (difference := changes(was, now)):
                    yield f"{job.name}, {log.eval.model}: an old log is another run, because {difference}."

    def unfinished(self, number: int) -> list[tuple[Job, str]]:
        """The jobs, each with a model, that a shard has yet to finish."""
        done = self._finished(number)
        jobs = [job for job in self.jobs if number in job.shard_of.values()]
        return [(job, model) for job in jobs for model in job.tested if job.key(model) not in done]

    def kept_samples(self, waiting: Sequence[tuple[Job, str]]) -> list[int]:
        """For each unfinished job and model, how many samples of this shard need not be run again."""
        keys = [job.key(model) for job, model in waiting]
        kept = dict.fromkeys(keys, 0)
        for info in list_eval_logs(self.own):
            key = audit_of(read_eval_log(info, header_only=True)).get("key")
            if key in kept:
                samples = read_summaries(info.name)
                kept[key] = max(kept[key], sum(not sample.error for sample in samples))
        return [kept[key] for key in keys]

    def records(self) -> Iterator[list[Record]]:
        """Those of each job on each of its models, once this shard has finished them all."""
        done = self._finished(self.shard.number)
        for log in (done[job.key(model)] for job in self.jobs for model in job.tested):
            summaries = read_summaries(log.location)
            yield without_other_scale([summary_record(log, summary) for summary in summaries])

    def note_ending(self, job: Job, ending: str | None, settled: Mapping[str, str]) -> None:
        """Say in a look's finished log why the run ends there, or with None that it goes on."""
        for log in replace(self, jobs=[job])._finished(self.shard.number).values():
            noted = {"ending": ending, "settled": dict(settled)}
            if audit_of(log) | noted != audit_of(log):
                audit_of(log).update(noted)
                write_eval_log(log, log.location, header_only=True)

    def merge(self) -> None:
        """Write one log for each task and model, from shards that have all finished."""
        finished = {number: self._finished(number) for number in range(1, self.shard.total + 1)}
        store = _filesystem(self.root)
        for job in self.jobs:
            for model in job.tested:
                name = f"{job.name}_{re.sub(r'[^A-Za-z0-9]+', '-', model)[:60]}_{job.key(model)}"
                with TemporaryDirectory() as scratch:
                    for number in set(job.shard_of.values()):
                        log = finished[number][job.key(model)]
                        copy = Path(scratch, f"{name}.shards", str(number), log.location.rpartition("/")[2])
                        copy.parent.mkdir(parents=True)
                        store.get_file(log.location, str(copy))
                        # Inspect merges only shards that were cut from one dataset.
                        log.eval.dataset.samples = len(job.task.dataset)
                        write_eval_log(log, copy, header_only=True)
                    merged = merge_eval_log_shards(f"{scratch}/{name}.eval", job.task).log
                    store.put_file(merged.location, f"{self.root}/{name}.eval")

    def _of(self, number: int) -> str:
        return self.root if self.shard.total == 1 else f"{self.root}/shard-{number}-of-{self.shard.total}"

    def _finished(self, number: int) -> dict[str, EvalLog]:
        done = {}
        for info in sorted(list_eval_logs(self._of(number)), key=lambda info: info.name):
            try:
                log = read_eval_log(info, header_only=True)
                if not self.holds(log) or log.status != "success" or log.invalidated:
                    continue
                held = sum(not interrupted(sample) for sample in read_summaries(info.name))
                if held >= planned_samples(log):
                    done[audit_of(log)["key"]] = log
            except (*_DAMAGE, FileNotFoundError):  # Another shard may be writing or replacing it.
                continue
        return done


def _filesystem(address: str) -> AbstractFileSystem:
    # Other shards write to the same folder.
    return url_to_fs(address, use_listings_cache=False)[0]
