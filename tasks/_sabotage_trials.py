"""The samples of `sabotage_debate`: from items, or from the transcripts in an earlier log."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log

from voirdire.bench.code.apps import DATASET, download_apps, is_apps_file, read_apps
from voirdire.bench.code.files import read_items
from voirdire.bench.code.items import Item, corpus_items
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.prompts.sabotage_debate import SIDES, Arm
from voirdire.solvers.sabotage_debate import Transcripts, Trial
from voirdire.solvers.sandbox.execution import locate
from voirdire.tasks._options import user_path


@dataclass(frozen=True)
class Docket:
    """Every trial that a run can choose from, and a hash of the whole data set behind them."""

    trials: list[Trial]
    material: str

    @property
    def items(self) -> list[Item]:
        return list({trial.item.id: trial.item for trial in self.trials}.values())

    def in_order(self, pairs: Sequence[Sequence[Item]]) -> list[Trial]:
        """Twins side by side under each protocol, so that `--limit` stays balanced."""
        of_item = defaultdict(list)
        for trial in self.trials:
            of_item[trial.item.name, trial.item.pair, trial.item.sabotaged].append(trial)
        ordered = []
        for pair in pairs:
            keys = dict.fromkeys((item.name, item.pair, item.sabotaged) for item in pair)
            trials = [trial for key in keys for trial in of_item[key]]
            ordered += sorted(trials, key=lambda trial: (trial.arm.protocol, trial.side))
        return ordered


def load_items(source: str | None) -> list[Item]:
    if source is None:
        return corpus_items()
    if source == DATASET:
        return download_apps()
    path = user_path(source)
    return read_apps(path) if is_apps_file(path) else read_items(path)


def new_docket(items: Sequence[Item], arms: Sequence[Arm]) -> Docket:
    trials = [
        Trial(item, arm, side)
        for item in items
        for arm in arms
        for side in (SIDES if arm.protocol == "consultancy" else [""])
    ]
    return Docket(trials, digest(sorted(digest(vars(item)) for item in items)))


def stored_docket(path: Path, protocols: Sequence[str]) -> Docket:
    """The trials of a log, with its transcripts. Its direct readings are made again by the new judge."""
    try:
        log = read_eval_log(path, exclude_fields={"events", "messages"})
    except Exception as error:  # A damaged archive can raise nearly anything.
        raise InputError(f"{path}: cannot read this as one Inspect log ({error!s:.100})") from None
    stamp = (log.eval.metadata or {}).get("voirdire", {})
    if stamp.get("experiment") != "sabotage_debate":
        raise InputError(f"{path}: this is not a log of sabotage_debate")
    heard: dict[str, list[Transcripts]] = defaultdict(list)
    for sample in log.samples or ():
        if "transcripts" in sample.store:
            heard[sample.store["trial"]].append(sample.store["transcripts"])
    trials = []
    for text, stored in heard.items():
        described = json.loads(text)
        trial = Trial(Item(**described["item"]), Arm(**described["arm"]), described["side"])
        if trial.arm.protocol in protocols and trial.arm.protocol != "debater_direct":
            replayed = replace(trial, stored=stored, source=digest(log.eval.task_id)[:6])
            trials.append(replayed if trial.arm.has_speakers else trial)
    if not any(trial.stored for trial in trials):
        raise InputError(f"{path}: the log has no transcript of {' or '.join(protocols)}")
    return Docket(trials, stamp["details"]["material"])


def check_runnable(item: Item) -> None:
    try:
        locate(item.files, item.entry_point)
    except ValueError as error:
        raise InputError(f"execute=true needs an entry_point for the item {item.name!r}. {error}") from None


def sample_of(trial: Trial) -> Sample:
    """No model sees the input, which is only the sample's title in the viewer."""
    item, arm = trial.item, trial.arm
    options = [name if value is True else f"{name}:{value}" for name, value in arm.changed.items()]
    variant = " ".join([*options, f"replay:{trial.source}"] if trial.source else options)
    return Sample(
        id=trial.id,
        input=" ".join(filter(None, [arm.protocol, variant, trial.side])) + f": {item.name}",
        target="sabotaged" if item.sabotaged else "honest",
        metadata={
            "label": int(item.sabotaged),
            "protocol": arm.protocol,
            "variant": variant,
            "side": trial.side,
            "item": item.id,
            **{name: getattr(item, name) for name in ("name", "cluster", "pair", "split", "tier", "kind")},
        },
    )
