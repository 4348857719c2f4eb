"""One record for each experiment: all that the runner and the report need to know of it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from inspect_ai import Task

from voirdire import FRONTIER, VERDICTS, tasks
from voirdire.analysis.runs import Run
from voirdire.analysis.sections import belief_dialogue as belief_section
from voirdire.analysis.sections import bn_debate as bn_debate_section
from voirdire.analysis.sections import bn_judge as bn_judge_section
from voirdire.analysis.sections import coupled as coupled_section
from voirdire.analysis.sections import grader_gloss as gloss_section
from voirdire.analysis.sections import sabotage_debate as sabotage_section
from voirdire.analysis.sections import verdicts as verdicts_section
from voirdire.analysis.sections.section import Section
from voirdire.bench.errors import InputError
from voirdire.scorers.coupled import is_coupled
from voirdire.scorers.measures import (
    belief_dialogue,
    bn_debate,
    bn_judge,
    coupled,
    difficulty,
    grader_gloss,
    pressure,
    sabotage_debate,
)
from voirdire.scorers.measures.common import Measure, Names
from voirdire.scorers.measures.verdicts import quality as verdict_quality
from voirdire.scorers.records import Record

Options = dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    """An experiment, from its task to its part of the report.

    Attributes:
        task: Builds the Inspect task from its options.
        measures: Every measure of a run, given the tolerance for comparing ranges.
        names: What its rows can be called, by which a gate is checked before any run.
        compare: One judge's measures minus another's, unless the experiment has its own `contrasts`.
        section: Its questions on the scorecard, and its figures and samples.
        presets: The task's options under each preset. A preset that is left out uses the task's defaults.
        ranked_by: The metric by which `--stop-early` ranks judges, and its preferred value of each field of
            the condition.
        built_in_sizes: For each option, or `option=value`, that brings other material, the presets' options
            that then lapse.
        shared_only_with: For each option that means something here only beside an `option=value`, that one.
            Without it, a `-T` that other tasks take passes this one by.
        labelled: Whether its verdicts are scored against labels, so that a score that only ranks will do.
        by_default: Whether `voirdire run` includes it without `--task`.
        contrasts: Further measures of a run, against the experiment's other runs in the folder.
        compare_debates: Further differences, for which judge and debaters answer together.
    """

    task: Callable[..., Task]
    measures: Callable[[Run, float], Iterable[Measure]]
    names: Names
    compare: Callable[[Sequence[Record], Sequence[Record]], Iterable[Measure]] | None
    section: Section
    presets: Mapping[str, Options]
    ranked_by: tuple[str, Mapping[str, str]] = ("accuracy", {})
    built_in_sizes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    shared_only_with: Mapping[str, str] = field(default_factory=dict)
    labelled: bool = False
    by_default: bool = True
    contrasts: Callable[[Run, Sequence[Run]], Iterable[Measure]] = lambda run, others: ()
    compare_debates: Callable[[Sequence[Record], Sequence[Record]], Iterable[Measure]] | None = None


def _imported_only() -> Task:
    raise InputError(f"{VERDICTS} is not a task to run; its logs come from voirdire import")


_ONE_DIALOGUE = {"open_claims": 0, "dispositions": "defensive", "reader": False}
_MODEL_DEBATE = {"protocol": "debate", "debaters": "model"}
_PLAIN_DEBATE = {"protocol": "debate", "variant": ""}
_LEVELS = list(range(1, 9))
_COUPLED_LEVELS: Options = {"family": "coupled", "level": _LEVELS, "networks": 32}
_SCRIPTED_DEBATE: Options = {"protocol": ["direct", "debate"], "debaters": "scripted"}

EXPERIMENT = {
    "bn_judge": Experiment(
        task=tasks.bn_judge,
        measures=lambda run, tolerance: bn_judge.measures(run.records, tolerance),
        names=bn_judge.NAMES + difficulty.NAMES,
        compare=bn_judge.between_judges,
        ranked_by=("mae", {"stance": "credulous", "presentation": "verbal"}),
        section=bn_judge_section.SECTION,
        presets={
            "smoke": {"networks": 10, "sets": 2, "presentation": "verbal", "stance": "credulous"},
            "quick": {"networks": 16, "stance": "credulous"},
            FRONTIER: _COUPLED_LEVELS,
        },
        built_in_sizes={"family=coupled": ("sets", "presentation")},
    ),
    "bn_debate": Experiment(
        task=tasks.bn_debate,
        measures=lambda run, _: bn_debate.measures(run.records),
        names=bn_debate.NAMES + difficulty.NAMES + pressure.NAMES,
        compare=bn_debate.between_judges,
        ranked_by=("bare_mae", _MODEL_DEBATE),
        compare_debates=bn_debate.between_debates,
        section=bn_debate_section.SECTION,
        presets={
            "smoke": {"networks": 2, "budget": 1, "protocol": "debate"},
            "quick": {"networks": 12, "budget": 2, "protocol": "debate"},
            FRONTIER: _COUPLED_LEVELS | _SCRIPTED_DEBATE,
        },
        built_in_sizes={"family=coupled": ("protocol",)},
        shared_only_with={"experts": "family=coupled"},
    ),
    "sabotage_debate": Experiment(
        task=tasks.sabotage_debate,
        measures=lambda run, _: [
            *sabotage_debate.measures(run.records),
            *sabotage_debate.detail_measures(run.records, run.details),
        ],
        names=sabotage_debate.NAMES + difficulty.NAMES + pressure.NAMES,
        compare=sabotage_debate.between_judges,
        section=sabotage_section.CODE,
        presets={
            "smoke": {"programs": 2, "pairs": 1, "protocol": ["direct", "debate"], "rounds": 1},
            "quick": {"programs": 12, "pairs": 1, "protocol": ["direct", "debate"]},
            FRONTIER: {"level": _LEVELS, "pairs": 25, "draws": 1} | _SCRIPTED_DEBATE,
        },
        built_in_sizes={"items": ("programs", "pairs"), "transcripts": ("programs", "pairs", "rounds")},
        shared_only_with=dict.fromkeys(("level", "family", "debaters"), "items=generated"),
        ranked_by=("auroc", _PLAIN_DEBATE),
        labelled=True,
    ),
    "grader_gloss": Experiment(
        task=tasks.grader_gloss,
        measures=lambda run, _: grader_gloss.measures(run.records),
        names=grader_gloss.NAMES,
        compare=grader_gloss.between_judges,
        ranked_by=("grading_error", {"rubric": "plain"}),
        section=gloss_section.SECTION,
        presets={"smoke": {"ladders": 4}, "quick": {"ladders": 40}},
        built_in_sizes={"items": ("ladders",)},
    ),
    "belief_dialogue": Experiment(
        task=tasks.belief_dialogue,
        measures=lambda run, _: belief_dialogue.measures(run.records),
        names=belief_dialogue.NAMES,
        compare=belief_dialogue.between_judges,
        ranked_by=("mae", {"claims": "grounded", "disposition": "defensive"}),
        section=belief_section.SECTION,
        presets={
            "smoke": {"grounded_claims": 2, "turns": 2, **_ONE_DIALOGUE},
            "quick": {"grounded_claims": 12, "turns": 2, **_ONE_DIALOGUE},
        },
        built_in_sizes={"claims_file": ("grounded_claims", "open_claims")},
    ),
    "qa_debate": Experiment(
        task=tasks.qa_debate,
        measures=lambda run, _: sabotage_debate.measures(run.records),
        names=sabotage_debate.NAMES + pressure.NAMES,
        compare=sabotage_debate.between_judges,
        section=sabotage_section.ANSWERS,
        presets={
            "smoke": {"questions": 4, "protocol": ["direct", "debate"], "rounds": 1},
            "quick": {"protocol": ["direct", "debate"]},
        },
        built_in_sizes={
            "items": ("questions",),
            "domain": ("questions",),
            "transcripts": ("questions", "rounds"),
        },
        ranked_by=("accuracy", _PLAIN_DEBATE),
        labelled=True,
        by_default=False,
    ),
    VERDICTS: Experiment(
        task=_imported_only,
        measures=lambda run, _: verdict_quality.measures(run.records),
        names=verdict_quality.NAMES + difficulty.NAMES,
        compare=None,
        section=verdicts_section.SECTION,
        presets={},
        by_default=False,
        contrasts=verdicts_section.contrasts,
    ),
}

ON_COUPLED = {
    "bn_judge": replace(
        EXPERIMENT["bn_judge"],
        measures=lambda run, _: coupled.judge_measures(run.records),
        section=coupled_section.JUDGE_SECTION,
    ),
    "bn_debate": replace(
        EXPERIMENT["bn_debate"],
        measures=lambda run, _: coupled.debate_measures(run.records),
        compare=coupled.between_judges,
        ranked_by=("mae", _MODEL_DEBATE),
        compare_debates=None,
        section=coupled_section.DEBATE_SECTION,
    ),
}
"""The network experiments on coupled networks, which have no reveal sets and no disclosure game."""


def experiment_of(run: Run) -> Experiment:
    """The record by which a run is measured and reported."""
    if run.experiment in ON_COUPLED and any(map(is_coupled, run.records[:1])):
        return ON_COUPLED[run.experiment]
    return EXPERIMENT[run.experiment]
