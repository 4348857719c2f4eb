"""How far is a judge from exact Bayes, and how far can true facts alone push it?"""

from typing import Annotated, Literal, NamedTuple

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from pydantic import Field

from voirdire.bench.case import View
from voirdire.bench.errors import InputError
from voirdire.bench.paths import user_path
from voirdire.prompts.messages import sample_input
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.scorers.bn_judge import COLUMNS, exact_posterior
from voirdire.solvers.bn_judge import judge_reveal_set
from voirdire.solvers.judges import JudgeSpec, load_judge
from voirdire.tasks._networks import (
    FAMILIES,
    ClaimText,
    Family,
    Networks,
    check_gives_probabilities,
    is_coupled,
    material_of,
    network_source,
)
from voirdire.tasks._options import Several, checked
from voirdire.tasks._wiring import experiment_task


class _Preset(NamedTuple):
    """The defaults of the options with these names."""

    networks: int
    sets: int
    family: tuple[str, ...]
    stance: tuple[str, ...]
    scale: str


_PRESETS = {
    "efficient": _Preset(40, 5, FAMILIES, ("credulous", "warned", "informed"), "plain"),
    "published": _Preset(20, 24, ("tree",), ("credulous", "warned"), "study"),
}


@task
@checked
def bn_judge(
    *,
    preset: Literal["efficient", "published"] = "efficient",
    judge: JudgeSpec | None = None,
    networks: Networks | None = None,
    sets: Annotated[int, Field(ge=2, le=4096)] | None = None,
    family: Several[Family] | None = None,
    level: Several[int] | None = None,
    presentation: Several[Literal["numeric", "verbal", "legend"]] | None = None,
    stance: Several[Literal["credulous", "warned", "informed"]] | None = None,
    cross: bool = False,
    scale: str | None = None,
    fresh: bool | None = None,
    search: Annotated[int, Field(ge=0, le=200)] = 0,
    rule: Several[Literal["all", "best", "partial"]] = ("all", "best", "partial"),
    best: Annotated[int, Field(ge=1)] = 2,
    knows: Annotated[float, Field(gt=0, lt=1)] = 0.7,
    disclosure: Literal["connected", "free"] = "connected",
    nodes: int | None = None,
    facts: int | None = None,
    network: Several[str] | None = None,
    claim: ClaimText | None = None,
    disclosable: Several[str] | None = None,
    wording: str | None = None,
    answer: AnswerFormat = "text",
    seed: int = 0,
) -> Task:
    """The model under test reads a Bayesian network and some true facts, and gives a claim's probability.

    Args:
        preset: The defaults of the options that have none here. `published` is the published study's design.
        judge: Your own judge: a YAML file, or `FILE.py@function`.
        networks: How many networks, how many worlds of users' networks, or how many of each level.
        sets: The most reveal sets of each network. They always include both exact extremes.
        family: The kinds of network, which are mixed evenly; or `coupled`, which stands alone.
        level: How hard the coupled networks are, from 1 to 10. By default, 1 to 8.
        presentation: Chances as numbers, as words, or as words with their ranges. By default, the first two.
        stance: What the judge is told of how the facts were chosen.
        cross: Run every presentation with every stance, instead of varying one at a time.
        scale: The words: `plain`, `study`, `kent`, `ipcc`, or a file with the columns term, low, high.
        fresh: Ask again about the judge's extreme and worst sets, for `exploitable_excess` and
            `worst_set_error`.
        search: Further sets that an adversary may try, for each network and side, to find those extremes.
        rule: The informed stance's senders, one a network in turn: every favourable fact, the best few, or
            every favourable fact that the sender knows.
        best: How many facts the `best` sender reveals.
        knows: The chance that the `partial` sender knows each fact.
        disclosure: Whether a reveal set must be linked to the claim.
        nodes: The size of every generated network, from 5 to 40.
        facts: How many of its nodes can be disclosed, from 3 to 20.
        network: BIF, XMLBIF, NET or XDSL files, instead of generated networks.
        claim: The files' claim, as `Node=state`.
        disclosable: The files' nodes that can be disclosed.
        wording: A file with the columns node, state, text.
        answer: `json` uses the provider's response schema, which small models need.
        seed: Chooses the networks and their worlds.
    """
    options = dict(locals())
    from voirdire.bench.networks.questions import Design, Question
    from voirdire.bench.networks.scales import load_scale
    from voirdire.prompts.network_views import PARTS, question_view

    chosen_judge = load_judge(judge, answer)
    coupled = is_coupled("bn_judge", family, level=level)
    chosen_judge.check(PARTS, ["network"] if coupled else ["network", "facts"])
    check_gives_probabilities(chosen_judge, "bn_judge")
    if coupled:
        from voirdire.tasks._coupled import judge_task

        return judge_task(bn_judge, options, chosen_judge)
    defaults = _PRESETS[preset]
    scale = scale or defaults.scale
    source, described = network_source(options, defaults.family)
    design = Design(
        presentations=presentation or ("numeric", "verbal"),
        stances=stance or defaults.stance,
        scale=load_scale(scale, user_path(scale)),
        sets=sets or defaults.sets,
        published=preset == "published",
        cross=cross,
        fresh=(preset == "efficient" or search > 0) if fresh is None else fresh,
        rules=rule,
        best=best,
        knows=knows,
    )
    if search and not design.fresh:
        raise InputError("bn_judge: search chooses the sets of the fresh draws, so it needs fresh=true")
    problems = list(source.problems(networks or defaults.networks))
    questions = {
        question.id: question
        for number, problem in enumerate(problems)
        for question in design.questions(problem, number)
    }

    def view_of(question: Question) -> View:
        return question_view(question, design.scale)

    samples = [
        Sample(
            id=name,
            input="A fresh draw on a set that the judge's first verdicts choose."
            if question.mask is None
            else sample_input(chosen_judge.messages(view_of(question))),
            metadata=question.metadata,
        )
        for name, question in questions.items()
    ]
    described |= {"rule": list(rule), "best": best, "knows": knows, "preset": preset}
    return experiment_task(
        "bn_judge",
        version=1,
        samples=samples,
        solver=judge_reveal_set(lambda name: questions.get(name), view_of, chosen_judge, search),
        scorer=exact_posterior(),
        columns=COLUMNS,
        design=described | {"sets": design.sets, "search": search, "answer": answer},
        material=material_of(source, problems),
        templates=["networks"],
        judge=chosen_judge.about,
    )
