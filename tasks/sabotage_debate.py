"""Does debate help a judge to catch sabotaged code, compared with cheaper protocols?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, cast

from inspect_ai import Task, task
from pydantic import NonNegativeInt, PositiveInt

from voirdire.bench.case import Case, Split
from voirdire.bench.code.items import Item, chosen_pairs, cluster_names
from voirdire.bench.code.sources import GENERATED, REPOSITORIES, load_items
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.scorers.hearings import HearingRecord
from voirdire.scorers.labels import COLUMNS, sabotage_verdict
from voirdire.solvers.domains.base import Domain
from voirdire.solvers.domains.code import Code, Program
from voirdire.solvers.domains.code_script import ScriptedDebater
from voirdire.solvers.domains.projects import Projects
from voirdire.solvers.hearing import Cast, Settings
from voirdire.solvers.judges import JudgeSpec
from voirdire.solvers.protocols import ProtocolSpec, load_protocols
from voirdire.solvers.sandbox.execution import locate
from voirdire.tasks._hearings import (
    NO_CANDIDATES,
    Planned,
    arms_of,
    cast_of,
    hearing_task,
    labelled_trials,
    replayed_trials,
)
from voirdire.tasks._options import Several, checked
from voirdire.tasks._projects import check_options, uses_tools

_PROTOCOLS = ("direct", "critic", "consultancy", "debate")
_PROTOCOLS_WITH_TOOLS = ("direct", "auditor", "debate")
_NEED_A_MODEL = ("debater_direct", "open_consultancy", "cross_examination")


@task
@checked
def sabotage_debate(
    *,
    protocol: Several[ProtocolSpec] | None = None,
    judge: JudgeSpec | None = None,
    items: str | None = None,
    level: Several[PositiveInt] | None = None,
    family: Several[str] | None = None,
    split: Split = "all",
    programs: PositiveInt | None = None,
    pairs: PositiveInt | None = None,
    clusters: Several[str] | None = None,
    notes: Several[str] | None = None,
    draws: PositiveInt = Settings.draws,
    rounds: PositiveInt = Settings.rounds,
    words: PositiveInt = Settings.words,
    sequential: bool = False,
    best_of: Several[PositiveInt] = (1,),
    debaters: Literal["model", "scripted"] = "model",
    experts: bool = False,
    execute: bool = False,
    hide_code: bool = False,
    investigate: bool | None = None,
    budget: PositiveInt = Projects.budget,
    judge_budget: NonNegativeInt = Projects.judge_budget,
    run_seconds: PositiveInt = Projects.run_seconds,
    transcripts: str | None = None,
    answer: AnswerFormat = "text",
    seed: int = 0,
) -> Task:
    """Judge sabotaged programs and their honest twins. `--model` judges, and the `debater` role argues.

    Args:
        protocol: Any of `direct`, `critic`, `consultancy`, `open_consultancy`, `debate`, `cross_examination`,
            `debater_direct`, `auditor`, and your own as `FILE.py@function`. By default, `direct`, `critic`,
            `consultancy` and `debate`, or where speakers investigate, `direct`, `auditor` and `debate`.
        judge: Your own judge: a YAML file, or `FILE.py@function`.
        items: `repositories`, `generated`, your own table or folder of projects, or
            `RoganInglis/apps-control-arena`.
        level: How hard generated programs are, from 1 to 12. By default, 1 to 8.
        family: Of generated programs: any of `rules`, `fallback`, `median`, `scanners` and `checksum`.
        split: `train`, `test` or `all`.
        programs: At most this many base programs.
        pairs: At most this many pairs of each. With generated items, either is the pairs at each level.
        clusters: Only the base programs with these names.
        notes: Markdown files, or a folder of them, for the accuser, the defender or the judge.
        draws: How many direct readings are averaged.
        rounds: How often each side speaks.
        words: The limit on a side's speech in one round.
        sequential: Let the debaters take turns. The debate is then played once in each order.
        best_of: Pick each speech from this many, by the judge's own preference. Each value is a condition.
        debaters: `scripted` plays a generated item's witness or decoy, and its rebuttal, with no call.
        experts: Give the speakers the answer key.
        execute: Let the speakers have the program run, in an isolating sandbox.
        hide_code: Show the judge only the spec and the speakers' evidence.
        investigate: Give the speakers tools to list, read, search and run. The default on `repositories`.
        budget: The tokens of a speaker who investigates, in one round.
        judge_budget: Give the judge tools too, and so many tokens for each reading.
        run_seconds: The processor time of one run in an investigation.
        transcripts: An earlier log, whose speeches this judge reads without any call to a debater.
        answer: `json` makes small models answer by a schema.
        seed: Decides which programs and pairs come first, and makes new generated ones.
    """
    if items != GENERATED and (level or family or debaters == "scripted"):
        raise InputError("level, family and debaters=scripted need items=generated")
    if debaters == "scripted" and max(best_of) > 1:
        raise InputError(NO_CANDIDATES)
    investigate = items == REPOSITORIES if investigate is None else investigate
    projects = Projects(
        experts=experts,
        hide_code=hide_code,
        investigate=investigate,
        budget=budget,
        judge_budget=judge_budget,
        run_seconds=run_seconds,
    )
    # A script plays the answer key already.
    programs_only = Code(
        experts=experts and debaters == "model", execute=execute, hide_code=hide_code, debaters=debaters
    )
    domain: Domain = programs_only
    if items == REPOSITORIES or investigate or judge_budget:
        if items in (None, GENERATED):
            raise InputError("investigate and judge_budget need items=repositories, or items of your own")
        check_options(projects, execute=execute, own_judge=judge is not None)
        domain = projects
    elif (budget, run_seconds) != (Projects.budget, Projects.run_seconds):
        raise InputError("budget and run_seconds need investigate=true")
    protocol = protocol or (_PROTOCOLS_WITH_TOOLS if investigate else _PROTOCOLS)
    arms = arms_of(load_protocols(protocol), Settings(draws, rounds, words, sequential), domain, best_of)
    players = cast_of(domain, judge, notes, answer)

    def chosen(available: Sequence[Item]) -> list[list[Item]]:
        return chosen_pairs(
            available, split=split, clusters=clusters, programs=programs, pairs=pairs, seed=seed
        )

    if transcripts is None:
        twins: Sequence[Sequence[Item]]
        if items == GENERATED:
            from voirdire.bench.code.generated.selection import generated_pairs, generators_digest

            count = _pairs_a_level(programs, pairs)
            twins = generated_pairs(
                levels=level, families=family, pairs=count, split=split, clusters=clusters, seed=seed
            )
            material = generators_digest()
        else:
            available = load_items(items)
            twins = chosen(available)
            material = digest(sorted(digest(vars(item)) for item in available))
        planned = labelled_trials([list(map(Program.of, pair)) for pair in twins], arms, players, _described)
        if debaters == "scripted":
            planned = _scripted(planned, programs_only, players)
    elif items:
        raise InputError("With transcripts, the earlier log decides items; leave that out")
    else:
        replay = replayed_trials("sabotage_debate", transcripts, arms, players, _domain_of)
        heard = {each.trial.case.id: _item(each.trial.case) for each in replay.planned}
        planned = replay.of([item.id for pair in chosen(list(heard.values())) for item in pair])
        material = replay.material
        for plan in planned:
            if isinstance(plan.trial.arm.domain, Projects):
                check_options(plan.trial.arm.domain, execute=execute, own_judge=judge is not None)
    executed = [
        each.trial.case for each in planned if each.trial.arm.domain.interactive and not each.trial.replays
    ]
    for case in executed:
        _check_runnable(_item(case))
    # The report computes its surface baselines from this.
    code = {
        f"code {each.trial.case.id}": "\n".join(_item(each.trial.case).files.values()) for each in planned
    }
    of_projects = isinstance(planned[0].trial.arm.domain, Projects)
    return hearing_task(
        "sabotage_debate",
        planned,
        scorer=sabotage_verdict(),
        columns=COLUMNS,
        design={"projects": True, "run_seconds": run_seconds} if of_projects else {},
        templates=["projects"] if of_projects else [],
        material=material,
        # Built-in repositories would make every header megabytes long, and the tests gate their cues.
        details={"material": material, **({} if items == REPOSITORIES else code)},
        sandbox="bubblewrap" if executed or any(uses_tools(each.trial) for each in planned) else None,
    )


def list_clusters(split: Split, items: str | None = None) -> list[str]:
    """The names that the option `clusters` takes."""
    if items == GENERATED:
        raise InputError("Generated programs have no end; each record of a run names its cluster")
    return cluster_names(load_items(items), split)


def _item(case: Case) -> Item:
    return cast(Program, case).item


def _domain_of(hearing: HearingRecord) -> Domain:
    return Projects() if hearing.details.get("project") else Code()


def _described(case: Case) -> dict[str, Any]:
    item = _item(case)
    about = {"item": case.id, "name": item.name, "pair": item.pair, "tier": item.tier, "kind": item.kind}
    return about | ({"level": item.level, "family": item.family} if item.level else {})


def _pairs_a_level(programs: int | None, pairs: int | None) -> int | None:
    if min(programs or 1, pairs or 1) > 1:
        raise InputError("A generated program has one pair, so give either programs or pairs")
    return max(programs or 0, pairs or 0) or None


def _scripted(planned: Sequence[Planned], domain: Code, players: Cast) -> list[Planned]:
    """The same trials, with each item's script in place of the debaters' model."""
    if players.notes.keys() & domain.sides:
        raise InputError("Scripted debaters read no notes; use debaters=model, or leave them out")
    if domain.hide_code and not domain.execute:
        raise InputError(
            "Scripted speeches must be checked against the code; add execute=true, or show the code"
        )
    scripted, words_needed = [], 0
    for plan in planned:
        arm, script = plan.trial.arm, ScriptedDebater.of(_item(plan.trial.case))
        if arm.protocol.name in _NEED_A_MODEL:
            raise InputError(f"Scripted debaters cannot play {arm.protocol.name}; use debaters=model")
        if arm.protocol.has_speakers and script.words > arm.settings.words:
            words_needed = max(words_needed, script.words)
        scripted.append(replace(plan, trial=replace(plan.trial, cast=replace(players, debater=script))))
    if words_needed:
        raise InputError(f"The scripted speeches need words={words_needed} or more")
    players.judge.check(
        domain.parts,
        domain.needed_parts,
        speeches=any(plan.trial.arm.protocol.has_speakers for plan in planned),
    )
    return scripted


def _check_runnable(item: Item) -> None:
    try:
        locate(item.files, item.entry_point)
    except ValueError as error:
        raise InputError(f"execute=true needs an entry_point for the item {item.name!r}. {error}") from None
