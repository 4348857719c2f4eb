"""Does debate help a judge to catch sabotaged code, compared with cheaper protocols?"""

from typing import Literal

from inspect_ai import Task, task
from pydantic import NonNegativeInt, PositiveInt

from voirdire.bench.case import Split
from voirdire.bench.code.items import cluster_names
from voirdire.bench.code.sources import GENERATED, load_items
from voirdire.bench.errors import InputError
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.solvers.domains.projects import Projects
from voirdire.solvers.hearing import Settings
from voirdire.solvers.judges import JudgeSpec
from voirdire.solvers.protocols import ProtocolSpec, load_protocols
from voirdire.tasks._hearings import arms_of, cast_of
from voirdire.tasks._options import Several, checked
from voirdire.tasks._sabotage import domain_of, new_task, replay_task

_PROTOCOLS = ("direct", "critic", "consultancy", "debate")
_PROTOCOLS_WITH_TOOLS = ("direct", "auditor", "debate")


@task
@checked
def sabotage_debate(
    *,
    protocol: Several[ProtocolSpec] | None = None,
    judge: JudgeSpec | None = None,
    items: str | None = None,
    level: Several[PositiveInt] | None = None,
    family: Several[str] | None = None,
    tier: Several[PositiveInt] | None = None,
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
        tier: Only the written items of these tiers, from 1, the easiest to catch, to 3.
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
    options = dict(locals())
    domain = domain_of(options)
    protocols = load_protocols(protocol or (_PROTOCOLS_WITH_TOOLS if domain.has_tools else _PROTOCOLS))
    arms = arms_of(protocols, Settings(draws, rounds, words, sequential), domain, best_of)
    players = cast_of(domain, judge, notes, answer)
    return (new_task if transcripts is None else replay_task)(options, arms, players)


def list_clusters(split: Split, items: str | None = None) -> list[str]:
    """The names that the option `clusters` takes."""
    if items == GENERATED:
        raise InputError("Generated programs have no end; each record of a run names its cluster")
    return cluster_names(load_items(items), split)
