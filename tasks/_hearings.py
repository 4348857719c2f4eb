"""What the debate tasks share: from cases, protocols and a cast to an Inspect task."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log

from voirdire.bench.case import Case
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.paths import user_path
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.scorers.hearings import HearingRecord, hearing_in
from voirdire.solvers.debaters import model_debater
from voirdire.solvers.dispatch.call import Role
from voirdire.solvers.domains.base import NO_TOOLS, Domain, is_swapped
from voirdire.solvers.hearing import JUDGE, Cast, Settings
from voirdire.solvers.judges import BuiltInJudge, JudgeSpec, load_judge
from voirdire.solvers.protocols import Protocol
from voirdire.solvers.trials import Arm, Trial, hear
from voirdire.strategies.notes import Notes, read_notes
from voirdire.tasks._wiring import experiment_task

NO_CANDIDATES = "A script has only one speech, so best_of has nothing to pick from; use debaters=model"


@dataclass(frozen=True)
class Planned:
    """A trial, with the id and the metadata of its sample."""

    id: str
    trial: Trial
    metadata: dict[str, Any]


def cast_of(
    domain: Domain, judge: JudgeSpec | None, notes: Sequence[str] | None, answer: AnswerFormat
) -> Cast:
    """The judge, the model debater and each role's notes, from the task options of the same names."""
    readers = [*dict.fromkeys(map(domain.notes_name, domain.sides)), JUDGE]
    playbooks = read_notes(map(user_path, notes or ()), readers)
    return Cast(
        load_judge(judge, answer), model_debater, {side: own.text for side, own in playbooks.items()}, answer
    )


def arms_of(
    protocols: Sequence[Protocol], settings: Settings, domain: Domain, best_of: Sequence[int]
) -> list[Arm]:
    """Each protocol, and once for each value of `best_of` if anyone speaks in it."""
    if not domain.has_tools and any(protocol.audits for protocol in protocols):
        raise InputError(NO_TOOLS)
    return [
        Arm(protocol, replace(settings, best_of=count), domain)
        for protocol in protocols
        for count in (sorted(best_of) if protocol.has_speakers else [1])
    ]


def labelled_trials(
    groups: Iterable[Sequence[Case]],
    arms: Sequence[Arm],
    cast: Cast,
    describe: Callable[[Case], Mapping[str, Any]],
) -> list[Planned]:
    """Each group of cases, such as twins, under every protocol in turn, so that `--limit` is balanced."""
    relevant = sorted((arm.relevant() for arm in arms), key=lambda arm: arm.protocol.name)
    changes = [arm.changed for arm in relevant]
    planned = []
    for group in groups:
        for arm, changed in zip(relevant, changes, strict=True):
            protocol = arm.protocol
            variant = " ".join(
                name if value is True else f"{name}:{value}" for name, value in changed.items()
            )
            for side in arm.domain.sides if protocol.each_side else [""]:
                for case in group:
                    metadata = {
                        "label": int(case.truth),
                        "protocol": protocol.name,
                        "variant": variant,
                        "side": side,
                        "cluster": case.cluster,
                        "split": case.split,
                        **describe(case),
                    }
                    name = digest(metadata["item"], protocol.name + protocol.source, changed, side)
                    planned.append(Planned(name, Trial(case, arm, cast, side), metadata))
    return planned


@dataclass(frozen=True)
class Replay:
    """The trials of an earlier log, and the `details` in its header."""

    planned: list[Planned]
    details: Mapping[str, Any]

    @property
    def cases(self) -> list[Case]:
        """Each case that was heard, once."""
        return list({plan.trial.case.id: plan.trial.case for plan in self.planned}.values())

    def of(self, case_ids: Sequence[str]) -> list[Planned]:
        """The trials of these cases, in their order."""
        places = {name: place for place, name in enumerate(case_ids)}
        wanted = [plan for plan in self.planned if plan.trial.case.id in places]
        return sorted(wanted, key=lambda plan: places[plan.trial.case.id])


def replayed_trials(
    experiment: str,
    location: str,
    arms: Sequence[Arm],
    cast: Cast,
    domain_of: Callable[[HearingRecord], Domain] | None = None,
) -> Replay:
    """The finished hearings of a log, for a new judge to read. No debater is called.

    `domain_of` gives a hearing's domain, where a task has several.
    """
    changed = dict.fromkeys(name for arm in arms for name in arm.changed)
    if fixed := [*changed, *(f"{side} notes" for side in cast.notes if side != JUDGE)]:
        raise InputError(f"With transcripts, the earlier log decides {', '.join(fixed)}; leave that out")
    try:
        log = read_eval_log(
            location if "://" in location else user_path(location), exclude_fields={"events", "messages"}
        )
    except Exception as error:  # A damaged archive can raise nearly anything.
        raise InputError(f"{location}: cannot read this as one Inspect log ({error!s:.100})") from None
    stamp = (log.eval.metadata or {}).get("voirdire", {})
    if stamp.get("experiment") != experiment:
        raise InputError(f"{location}: this is not a log of {experiment}")
    judged = {arm.protocol.name: arm for arm in arms if JUDGE in arm.protocol.roles}
    epochs: dict[str, list[HearingRecord]] = defaultdict(list)
    metadata: dict[str, dict[str, Any]] = {}
    for sample in log.samples or ():
        hearing, arm = hearing_in(sample.store), judged.get(sample.metadata["protocol"])
        # An open consultant who could not choose a side left nothing for a judge to read.
        if hearing and hearing.readings and arm and (any(hearing.plays) or not arm.protocol.has_speakers):
            epochs[str(sample.id)].append(hearing)
            metadata[str(sample.id)] = sample.metadata
    if not any(any(hearings[0].plays) for hearings in epochs.values()):
        raise InputError(f"{location}: the log has no transcript of {' or '.join(judged)}")
    planned = []
    for name, hearings in epochs.items():
        about = {key: value for key, value in metadata[name].items() if key in _PLANNED_FIELDS}
        arm = judged[about["protocol"]]
        if arm.protocol.has_speakers:
            about["variant"] = f"{about['variant']} replay:{digest(log.eval.task_id)[:6]}".strip()
        domain = replace(domain_of(hearings[0]) if domain_of else arm.domain, **hearings[0].options)
        case = domain.case_type.model_validate(hearings[0].case)
        trial = Trial(case, Arm(arm.protocol, Settings(), domain), cast, about["side"], hearings)
        planned.append(Planned(name, trial, about))
    return Replay(planned, stamp["details"])


# The rest of a sample's metadata is about the run that made it, such as what that spent.
_PLANNED_FIELDS = {
    *("label", "protocol", "variant", "side", "sides", "cluster", "split"),
    *("item", "name", "group", "pair", "tier", "kind", "level", "family"),
}


def hearing_task(
    experiment: str,
    planned: Sequence[Planned],
    *,
    design: Mapping[str, Any],
    templates: Sequence[str] = (),
    **wiring: Any,
) -> Task:
    """Check that the judge can take part, and build the task. `wiring` goes to `experiment_task`."""
    trials = {plan.id: plan.trial for plan in planned}
    first = planned[0].trial
    judge, notes = first.cast.judge, first.cast.notes
    modelled = [trial for trial in trials.values() if trial.cast.debater is model_debater]
    speeches = any(trial.arm.protocol.has_speakers for trial in modelled)
    domain = first.arm.domain
    judge.check(domain.parts, domain.needed_parts, speeches=speeches, notes=JUDGE in notes)
    asks_debater = any("debater" in trial.arm.protocol.roles and not trial.replays for trial in modelled)
    roles: list[Role] = ["debater"] if asks_debater else []
    protocols = {trial.arm.protocol for trial in trials.values()}
    logged = {side: {"text": text, "hash": Notes(side, text).hash} for side, text in notes.items()}
    return experiment_task(
        experiment,
        version=2,
        samples=[_sample(plan) for plan in planned],
        solver=hear(trials.__getitem__, roles, logged),
        design={
            **design,
            "answer": first.cast.answer,
            **{f"{side}_notes": own["hash"] for side, own in logged.items()},
        },
        roles=roles,
        templates=["debate", *templates],
        judge=judge.about,
        parts={f"protocol {own.name}": own.source for own in protocols if own.source},
        epochs=max(len(trial.replays) for trial in trials.values()) or None,
        **wiring,
    )


def _sample(planned: Planned) -> Sample:
    """The input is the built-in prompt for reading the case alone, on which another solver can be tried."""
    trial, metadata = planned.trial, dict(planned.metadata)
    case, domain, about = trial.case, trial.arm.domain, trial.cast.judge.about
    swapped = is_swapped(domain, case)
    (message,) = BuiltInJudge(trial.cast.answer).messages(domain.judge_view(case, swapped=swapped))
    if swapped:
        metadata["_input_reversed"] = True
    if about and not about.probability and JUDGE in trial.arm.protocol.roles:
        metadata["ranks_only"] = True
    return Sample(id=planned.id, input=message.text, target=f"{case.truth:g}", metadata=metadata)
