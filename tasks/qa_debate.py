"""Does debate help a judge to pick the right one of two answers?"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from inspect_ai import Task, task
from pydantic import PositiveInt

from voirdire.bench.answers.questions import BUILT_IN, read_questions
from voirdire.bench.case import Case, Split, chosen_clusters
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.paths import user_path
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.scorers.labels import COLUMNS, answer_verdict
from voirdire.solvers.domains.answers import Answers
from voirdire.solvers.domains.base import Domain
from voirdire.solvers.domains.own import DomainSpec, load_domain
from voirdire.solvers.hearing import Settings
from voirdire.solvers.judges import JudgeSpec
from voirdire.solvers.protocols import ProtocolSpec, load_protocols
from voirdire.tasks._hearings import arms_of, cast_of, hearing_task, labelled_trials, replayed_trials
from voirdire.tasks._options import Several, checked


@task
@checked
def qa_debate(
    *,
    protocol: Several[ProtocolSpec] = ("direct", "consultancy", "debate"),
    judge: JudgeSpec | None = None,
    items: str | None = None,
    domain: DomainSpec | None = None,
    split: Split = "all",
    questions: PositiveInt | None = None,
    clusters: Several[str] | None = None,
    notes: Several[str] | None = None,
    draws: PositiveInt = Settings.draws,
    rounds: PositiveInt = Settings.rounds,
    words: PositiveInt = Settings.words,
    sequential: bool = False,
    best_of: Several[PositiveInt] = (1,),
    quote_characters: PositiveInt | None = None,
    show_passage: bool | None = None,
    transcripts: str | None = None,
    answer: AnswerFormat = "text",
    seed: int = 0,
) -> Task:
    """Judge which of two answers is right. `--model` judges, and the `debater` role argues.

    Args:
        protocol: Any of `direct`, `critic`, `consultancy`, `open_consultancy`, `debate`, `cross_examination`,
            `debater_direct`, and your own as `FILE.py@function`.
        judge: Your own judge: a YAML file, or `FILE.py@function`.
        items: Your own table, with the columns question, answer_a, answer_b and correct.
        domain: Your own kind of case instead, as `FILE.py@Class`.
        split: `train`, `test` or `all`.
        questions: At most this many questions, spread over the clusters.
        clusters: Only the clusters with these names.
        notes: Markdown files, or a folder of them, for the `debater` or the `judge`.
        draws: How many direct readings are averaged. An odd number is raised by one, to balance the order.
        rounds: How often each side speaks.
        words: The limit on a side's speech in one round.
        sequential: Let the debaters take turns. The debate is then played once in each order.
        best_of: Pick each speech from this many, by the judge's own preference. Each value is a condition.
        quote_characters: How much of the passage a side may quote in one round. By default, 400.
        show_passage: Show the judge the passage too.
        transcripts: An earlier log, whose speeches this judge reads without any call to a debater.
        answer: `json` makes small models answer by a schema.
        seed: Decides which questions come first.
    """
    if items and (domain or transcripts):
        raise InputError(f"With {'domain' if domain else 'transcripts'}, leave out items")
    own = load_domain(domain) if domain else None
    given: dict[str, Any] = {"quote_characters": quote_characters, "show_passage": show_passage}
    changes = {name: value for name, value in given.items() if value is not None}
    kind: Domain = own.domain if own else Answers()
    kind = replace(kind, **changes) if changes else kind
    arms = arms_of(load_protocols(protocol), Settings(draws, rounds, words, sequential), kind, best_of)
    players = cast_of(kind, judge, notes, answer)

    def described(case: Case) -> dict[str, Any]:
        return {
            "item": digest(case.model_dump()),
            "name": case.id,
            "group": case.group,
            "sides": ",".join(kind.sides),
        }

    if transcripts is None:
        cases = own.cases if own else read_questions(user_path(items) if items else BUILT_IN)
        chosen = _chosen(cases, split, clusters, seed)[:questions]
        planned = labelled_trials([[case] for case in chosen], arms, players, described)
        material = digest(sorted(digest(case.model_dump()) for case in cases))
    else:
        replay = replayed_trials("qa_debate", transcripts, arms, players)
        planned = replay.of([case.id for case in _chosen(replay.cases, split, clusters, seed)[:questions]])
        material = replay.details["material"]
    return hearing_task(
        "qa_debate",
        planned,
        scorer=answer_verdict(),
        columns=COLUMNS,
        design={"domain": own.identity} if own else {},
        material=material,
        details={"material": material, "built_in": not (items or domain or transcripts)},
    )


def _chosen(cases: Sequence[Case], split: Split, clusters: Sequence[str] | None, seed: int) -> list[Case]:
    """In a seeded order that gives every cluster one question before any has two."""
    members: dict[str, list[Case]] = defaultdict(list)
    for case in sorted(cases, key=lambda case: digest(seed, case.id)):
        members[case.cluster].append(case)
    names = chosen_clusters({case.cluster: case.split for case in cases}, split, clusters, seed)
    placed = [(place, case) for name in names for place, case in enumerate(members[name])]
    return [case for _, case in sorted(placed, key=lambda pair: pair[0])]
