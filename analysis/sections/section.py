"""What an experiment contributes to the report. All of it is plain text, which the page escapes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from voirdire.analysis.charts.drawing import Chart
from voirdire.analysis.measured import Measured
from voirdire.analysis.panel import Panel, Row
from voirdire.analysis.transcripts import Example


@dataclass(frozen=True)
class Effect:
    """What it means for a judge to be above or below a reference. `{}` stands for the judges.

    A gap of at most `negligible` is never claimed. `floor` is a value and what to say in place of `neither`
    when an interval reaches down to it, and so is too wide to reassure.
    """

    above: str
    below: str
    neither: str = "No effect is shown for {}"
    reference: float = 0
    negligible: float = 0
    floor: tuple[float, str] | None = None


UNJUDGED = ("debater_direct", "auditor")
"""The protocols whose verdict is the debater's own."""

ROUNDING = 0.0005
"""A difference below this is the rounding of a stated probability."""

AGAINST_CHANCE = Effect(
    "Better than chance for {}", "Worse than chance for {}", "The data cannot tell {} from chance", 0.5
)
GAIN = Effect("A gain for {}", "A loss for {}", "No gain or loss is shown for {}")
ERROR_CHANGE = Effect("It harms {}", "It helps {}", negligible=ROUNDING)


@dataclass(frozen=True)
class Question:
    """A question of the scorecard.

    Attributes:
        text: In plain words.
        rows: Its answer under each condition.
        ranked_by: The metrics by whose paired difference judges are ranked: the first that they have.
        effect: How each judge is read by itself, where judges are not ranked or there is only one.
        scale: The least range over which intervals are drawn.
    """

    text: str
    rows: Sequence[Row]
    ranked_by: Sequence[str] = ()
    effect: Effect | None = None
    scale: tuple[float, float] = (0, 0.1)


def nothing(_: Measured) -> Iterator[str]:
    return iter(())


@dataclass(frozen=True)
class Section:
    """An experiment's part of the report.

    Attributes:
        title: Its heading.
        about: What the experiment does. It defines the section's words, and serves as its methods.
        clusters: What its clusters are, in the plural.
        questions: Its part of the scorecard.
        charts: Its figures, each with every judge.
        examples: A run's samples that are worth reading.
        warnings: What changes the reading of a run's place on the scorecard.
        findings: What a run shows that no single number does, and what to know before quoting it.
        on_coupled: Whether it is the task's section for coupled networks.
    """

    title: str
    about: str
    clusters: str
    questions: Callable[[Panel], Iterable[Question]]
    charts: Callable[[Panel], Iterable[Chart]]
    examples: Callable[[Measured], Iterable[Example]] = lambda _: ()
    warnings: Callable[[Measured], Iterator[str]] = nothing
    findings: Callable[[Measured], Iterator[str]] = nothing
    on_coupled: bool = False


def learned_on_these(measured: Measured) -> Iterator[str]:
    """The warning for a run with strategy notes that includes the training split."""
    run = measured.run
    has_notes = any(name.endswith("_notes") for name in run.settings)
    if has_notes and any(record.get("split") == "train" for record in run.records):
        yield "This run includes training items. If its notes were learned, quote the test split."


def of_judges(rows: Sequence[Row]) -> list[Row]:
    """Without the debater's own readings, unless there is nothing else."""
    return [row for row in rows if row.condition.get("protocol") not in UNJUDGED] or list(rows)
