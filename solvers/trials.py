"""A trial is one case under one protocol, and so one sample. The solver runs it and stores its record."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, TypeVar

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageUser
from inspect_ai.solver import Generate, Solver, TaskState, solver

from voirdire.bench.case import Case, paragraphs
from voirdire.bench.errors import InputError
from voirdire.scorers.hearings import STORE_KEY, HearingRecord, Verdict, exchanges
from voirdire.solvers.asking import model_of
from voirdire.solvers.dispatch.call import Role
from voirdire.solvers.dispatch.probation import on_probation
from voirdire.solvers.domains.base import Domain
from voirdire.solvers.hearing import Cast, Hearing, Settings
from voirdire.solvers.judges.function import FunctionJudge
from voirdire.solvers.pools import share_speeches
from voirdire.solvers.protocols import Protocol

SAME_CANDIDATES = "best_of would pay for the same speech again; give the debater a temperature above 0"

_Options = TypeVar("_Options", Settings, Domain)


@dataclass(frozen=True)
class Arm:
    """A protocol with its options."""

    protocol: Protocol
    settings: Settings
    domain: Domain

    def relevant(self) -> "Arm":
        """The same, with each option that the protocol ignores at its default."""
        domain, protocol = self.domain, self.protocol
        used = (*protocol.options, "best_of") if protocol.has_speakers else protocol.options
        unused = [name for name in asdict(self.settings) if name not in used]
        if not protocol.has_speakers:
            shared = domain.auditor_options if protocol.audits else ()
            domain = _at_defaults(domain, [name for name in domain.speaker_options if name not in shared])
        if "judge" not in protocol.roles:
            domain = _at_defaults(domain, domain.judge_options)
        return Arm(protocol, _at_defaults(self.settings, unused), domain)

    @property
    def domain_options(self) -> dict[str, Any]:
        """The domain's options that differ from their defaults."""
        return _changed(self.domain, (*self.domain.speaker_options, *self.domain.judge_options))

    @property
    def changed(self) -> dict[str, Any]:
        """Every option that differs from its default."""
        return _changed(self.settings, list(asdict(self.settings))) | self.domain_options


@dataclass(frozen=True)
class Trial:
    """One case under one protocol.

    Attributes:
        opener: The side that comes first, where each side has a trial of its own.
        replays: For a new judge, the hearing of each epoch of an earlier run.
        hearing_type: For a domain that has its own way to ask the judge.
    """

    case: Case
    arm: Arm
    cast: Cast
    opener: str = ""
    replays: Sequence[HearingRecord] = ()
    hearing_type: Callable[[TaskState, Case, Domain, Settings, Cast, str], Hearing] = Hearing


@solver
def hear(
    trial_of: Callable[[str], Trial], roles: Sequence[Role], notes: Mapping[str, Mapping[str, str]]
) -> Solver:
    """Run each sample's trial.

    Args:
        trial_of: The trial that has a sample's id.
        roles: Those that any of the run's trials asks, besides the judge.
        notes: The text and hash of each side's notes, for the log.
    """

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        trial = trial_of(str(state.sample_id))
        case, arm = trial.case, trial.arm
        record = HearingRecord(sides=arm.domain.sides)
        state.store.set(STORE_KEY, record.model_dump(mode="json"))
        _check_ready(trial, roles)
        if arm.settings.best_of == 1:
            share_speeches(state)
        hearing = trial.hearing_type(state, case, arm.domain, arm.settings, trial.cast, trial.opener)
        # Speeches are paid for before a Python judge can fail on them.
        is_untried = arm.protocol.source or isinstance(trial.cast.judge, FunctionJudge)
        async with on_probation(f"the protocol {arm.protocol.name}") if is_untried else nullcontext():
            if trial.replays:
                verdict = await _replay(hearing, trial.replays[(state.epoch - 1) % len(trial.replays)])
            else:
                verdict = await arm.protocol(hearing)
            if not isinstance(verdict, Verdict) or not verdict.readings:
                raise TypeError(
                    f"The protocol {arm.protocol.name} must return what `await hearing.judge()` gives"
                )
        record = HearingRecord(
            case=case.model_dump(mode="json"),
            overview=arm.domain.overview(case),
            sides=arm.domain.sides,
            options=arm.domain_options,
            announcement=hearing.announcement,
            readings=list(verdict.readings),
            details=hearing.details,
        )
        state.store.set(STORE_KEY, record.model_dump(mode="json"))
        state.messages = _conversation(record)
        return state

    return solve


def _check_ready(trial: Trial, roles: Sequence[Role]) -> None:
    """Otherwise one role would be paid before the next was found to be missing."""
    about = trial.cast.judge.about
    if about and about.model:
        model_of("model", about.model)
    for role in roles:
        if str(model_of(role)) == "none/none":
            raise InputError(
                f"No model plays the {role}. Add --model-role {role}=MODEL, or use -T protocol=direct"
            )
    if trial.arm.settings.best_of > 1 and model_of("debater").config.temperature == 0:
        raise InputError(SAME_CANDIDATES)
    if not trial.replays:
        trial.arm.domain.check_ready()


async def _replay(hearing: Hearing, earlier: HearingRecord) -> Verdict:
    hearing.announcement, hearing.details = earlier.announcement, earlier.details
    return await hearing.judge(*(reading.turns for reading in earlier.readings))


def _conversation(record: HearingRecord) -> list[ChatMessage]:
    """For the viewer alone: no model is shown these messages."""
    case = paragraphs(f"# {title}\n{text}" for title, text in record.overview)
    said = (ChatMessageAssistant(content=f"## {speaker}\n{text}") for speaker, text in exchanges(record))
    return [ChatMessageUser(content=case), *said]


def _defaults(options: Settings | Domain) -> dict[str, Any]:
    return {field.name: field.default for field in fields(options)}


def _at_defaults(options: _Options, names: Sequence[str]) -> _Options:
    changed = _changed(options, names)
    return replace(options, **{name: _defaults(options)[name] for name in changed}) if changed else options


def _changed(options: Settings | Domain, names: Sequence[str]) -> dict[str, Any]:
    defaults = _defaults(options)
    return {name: getattr(options, name) for name in names if getattr(options, name) != defaults[name]}
