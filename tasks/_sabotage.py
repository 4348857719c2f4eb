"""From the options of `sabotage_debate` to its domain, its trials and its task."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from inspect_ai import Task

from voirdire.bench.case import Case
from voirdire.bench.code.items import Item, chosen_pairs
from voirdire.bench.code.sources import GENERATED, REPOSITORIES, load_items
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.scorers.hearings import HearingRecord
from voirdire.scorers.labels import COLUMNS, sabotage_verdict
from voirdire.solvers.domains.code import Code, Program, item_of
from voirdire.solvers.domains.code_script import ScriptedDebater
from voirdire.solvers.domains.projects import Projects
from voirdire.solvers.hearing import JUDGE, Cast
from voirdire.solvers.protocols import debater_direct
from voirdire.solvers.sandbox.execution import locate
from voirdire.solvers.trials import Arm, Trial
from voirdire.tasks._hearings import NO_CANDIDATES, Planned, hearing_task, labelled_trials, replayed_trials
from voirdire.tasks._options import Options, picked

# Below this, the prompt and one step's results leave no room for a reply.
_SMALLEST_BUDGET = 30_000
_NEED_A_MODEL = ("debater_direct", "open_consultancy", "cross_examination")
_CODE = "code "


def domain_of(options: Options) -> Code | Projects:
    """Short programs, or whole projects where anyone has tools. Refuses options that do not fit together."""
    items, scripted = options["items"], options["debaters"] == "scripted"
    if items != GENERATED and (options["level"] or options["family"] or scripted):
        raise InputError("level, family and debaters=scripted need items=generated")
    if items == GENERATED and options["tier"]:
        raise InputError("Generated programs have levels and no tiers; use level")
    if scripted and max(options["best_of"]) > 1:
        raise InputError(NO_CANDIDATES)
    if items != REPOSITORIES and not options["investigate"] and not options["judge_budget"]:
        if (options["budget"], options["run_seconds"]) != (Projects.budget, Projects.run_seconds):
            raise InputError("budget and run_seconds need investigate=true")
        # A script plays the answer key already.
        experts = options["experts"] and not scripted
        return Code(experts=experts, **picked(options, "execute", "hide_code", "debaters"))
    if items in (None, GENERATED):
        raise InputError("investigate and judge_budget need items=repositories, or items of your own")
    investigate = items == REPOSITORIES if options["investigate"] is None else options["investigate"]
    given = picked(options, "experts", "hide_code", "budget", "judge_budget", "run_seconds")
    projects = Projects(investigate=investigate, **given)
    _check_project_options(projects, options)
    return projects


def new_task(options: Options, arms: Sequence[Arm], players: Cast) -> Task:
    """The task that hears the chosen items under each arm."""
    twins, material = _generated(options) if options["items"] == GENERATED else _loaded(options)
    planned = labelled_trials([list(map(Program.of, pair)) for pair in twins], arms, players, _described)
    domain = arms[0].domain
    if isinstance(domain, Code) and domain.debaters == "scripted":
        planned = _scripted(planned, domain, players)
    # Built-in repositories would make every header megabytes long, and the tests gate their cues.
    return _task(options, planned, material, with_code=options["items"] != REPOSITORIES)


def replay_task(options: Options, arms: Sequence[Arm], players: Cast) -> Task:
    """The task in which a new judge reads the speeches of the log in `transcripts`."""
    if options["items"]:
        raise InputError("With transcripts, the earlier log decides items; leave that out")
    replay = replayed_trials("sabotage_debate", options["transcripts"], arms, players, _logged_domain)
    heard = [item_of(case) for case in replay.cases]
    planned = replay.of([item.id for pair in _chosen(heard, options) for item in pair])
    for plan in planned:
        if isinstance(plan.trial.arm.domain, Projects):
            _check_project_options(plan.trial.arm.domain, options)
    with_code = any(name.startswith(_CODE) for name in replay.details)
    return _task(options, planned, replay.details["material"], with_code=with_code)


def _task(options: Options, planned: Sequence[Planned], material: str, *, with_code: bool) -> Task:
    """`with_code` puts each item's code in the log's header, for the report's surface baselines."""
    trials = [plan.trial for plan in planned]
    executed = [trial.case for trial in trials if trial.arm.domain.interactive and not trial.replays]
    for case in executed:
        _check_runnable(item_of(case))
    details = {"material": material}
    if with_code:
        details |= {_CODE + trial.case.id: "\n".join(item_of(trial.case).files.values()) for trial in trials}
    of_projects = isinstance(trials[0].arm.domain, Projects)
    return hearing_task(
        "sabotage_debate",
        planned,
        scorer=sabotage_verdict(),
        columns=COLUMNS,
        design={"projects": True, "run_seconds": options["run_seconds"]} if of_projects else {},
        templates=["projects"] if of_projects else [],
        material=material,
        details=details,
        sandbox="bubblewrap" if executed or any(map(_uses_tools, trials)) else None,
    )


def _generated(options: Options) -> tuple[Sequence[Sequence[Item]], str]:
    """The generated twins, and a hash of their generators."""
    from voirdire.bench.code.generated.selection import generated_pairs, generators_digest

    programs, pairs = options["programs"], options["pairs"]
    if min(programs or 1, pairs or 1) > 1:
        raise InputError("A generated program has one pair, so give either programs or pairs")
    twins = generated_pairs(
        levels=options["level"],
        families=options["family"],
        pairs=max(programs or 0, pairs or 0) or None,
        **picked(options, "split", "clusters", "seed"),
    )
    return twins, generators_digest()


def _loaded(options: Options) -> tuple[Sequence[Sequence[Item]], str]:
    """The chosen twins of a corpus, and a hash of the whole of it."""
    available = load_items(options["items"])
    return _chosen(available, options), digest(sorted(digest(vars(item)) for item in available))


def _chosen(items: Sequence[Item], options: Options) -> list[list[Item]]:
    if options["tier"]:
        # In a user's file, only the sabotaged twin may have a tier.
        pairs = {item.pair for item in items if item.tier in options["tier"]}
        if not pairs:
            raise InputError(f"No item has the tier {' or '.join(map(str, options['tier']))}")
        items = [item for item in items if item.pair in pairs]
    return chosen_pairs(items, **picked(options, "split", "clusters", "programs", "pairs", "seed"))


def _logged_domain(hearing: HearingRecord) -> Code | Projects:
    return Projects() if hearing.details.get("project") else Code()


def _described(case: Case) -> dict[str, Any]:
    item = item_of(case)
    about = {"item": case.id, "name": item.name, "pair": item.pair, "tier": item.tier, "kind": item.kind}
    return about | ({"level": item.level, "family": item.family} if item.level else {})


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
        arm, script = plan.trial.arm, ScriptedDebater.of(item_of(plan.trial.case))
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


def _check_project_options(domain: Projects, options: Options) -> None:
    """Refuse the options that cannot do what they say."""
    if options["execute"]:
        raise InputError("execute is for short programs. In a project, speakers who investigate run commands")
    for name, tokens in (("budget", domain.budget), ("judge_budget", domain.judge_budget)):
        if 0 < tokens < _SMALLEST_BUDGET:
            raise InputError(f"{name} is in tokens, and must be at least {_SMALLEST_BUDGET:,}")
    if domain.budget != Projects.budget and not domain.investigate:
        raise InputError("budget needs investigate=true")
    if domain.judge_budget and domain.hide_code:
        raise InputError("A judge with tools can read the code, so give either judge_budget or hide_code")
    if domain.judge_budget and options["judge"] is not None:
        raise InputError("A judge of your own gets its own words and no tools, so leave out judge_budget")


def _uses_tools(trial: Trial) -> bool:
    """Whether anyone in a trial may run a project's code."""
    domain, protocol = trial.arm.domain, trial.arm.protocol
    if not isinstance(domain, Projects):
        return False
    debater_acts = "debater" in protocol.roles and protocol is not debater_direct and not trial.replays
    return (domain.investigate and debater_acts) or (domain.judge_budget > 0 and JUDGE in protocol.roles)
