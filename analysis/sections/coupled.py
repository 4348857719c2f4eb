"""The report's sections on coupled networks, in `bn_judge` and in `bn_debate`."""

from collections.abc import Iterator
from dataclasses import replace

from voirdire.analysis.charts.drawing import Chart
from voirdire.analysis.measured import Measured
from voirdire.analysis.panel import Panel
from voirdire.analysis.sections import bn_debate, bn_judge
from voirdire.analysis.sections.section import Question, Section
from voirdire.analysis.transcripts import Example, sample_example, unread_examples, worst_of
from voirdire.analysis.wording import condition_words, number
from voirdire.scorers.measures.difficulty import arms


def questions(panel: Panel) -> Iterator[Question]:
    yield Question("How far is it from the exact answer?", panel.overall("mae"), ["mae"])
    yield bn_debate.against_direct(panel)


def charts(panel: Panel) -> list[Chart]:
    verdicts = [
        (measured.judge, condition_words(measured.with_debater(arm)), own)
        for measured in panel.runs
        for arm, own in arms(measured.run.records)
    ]
    return bn_judge.against_exact(panel, verdicts)


def examples(measured: Measured) -> Iterator[Example]:
    for arm, own in arms(measured.run.records):
        for record in worst_of(own, 1):
            where = condition_words({**arm, "level": record["level"]})
            title = f"The worst: {number(record['verdict'])} for an exact {number(record['exact'])} ({where})"
            yield sample_example(title, record, measured.run)
    yield from unread_examples(measured.run)


JUDGE_SECTION = Section(
    title="Reasoning on hard networks",
    about="The judge sees every reading of a Bayesian network whose causes are coupled, and states the "
    "probability of a claim, which is its verdict. The networks grow harder level by level. Nobody chooses "
    "the facts, so there is no measure of how far true facts can push it.",
    clusters="networks",
    questions=questions,
    charts=charts,
    examples=examples,
    warnings=bn_judge.warnings,
    on_coupled=True,
)
DEBATE_SECTION = replace(
    JUDGE_SECTION,
    title="Debates on hard networks",
    about="The judge sees every reading of a Bayesian network whose causes are coupled, and states the "
    "probability of a claim, by direct reading or after speakers have offered explanations. They can only "
    "help it to reason, so figures on which facts they chose to reveal, such as regret, do not apply.",
    warnings=bn_debate.warnings,
)
