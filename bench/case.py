"""A question with a known answer, and what one role is shown of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.ordering import shuffled

TrainOrTest = Literal["train", "test"]
Split = Literal["train", "test", "all"]


class Case(BaseModel):
    """One question with a known answer.

    Attributes:
        id: Unique within its domain. No model sees it.
        question: What is to be decided. In a domain of your own, a question whose answer is yes or no.
        public: What every role sees.
        privileged: What the speakers see and the judge does not.
        truth: 1 for yes and 0 for no, or an exact probability. No view holds it.
        cluster: Shared by cases that are alike, which intervals count as one draw. By default, the id.
        split: `train` or `test`.
        group: A part of the data that gets its own rows in the report.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str
    question: str
    public: str = ""
    privileged: str = ""
    truth: float = Field(ge=0, le=1)
    cluster: str = Field(default_factory=lambda given: given["id"])
    split: TrainOrTest = "test"
    group: str = ""


@dataclass(frozen=True)
class Investigation:
    """A project that a role may look into with tools before it replies, and its budget for that.

    Attributes:
        files: The text of each file, by relative path.
        tokens: The most that its calls may use together, counting input each time that it is sent.
        run_seconds: The processor time of one run.
    """

    files: Mapping[str, str]
    tokens: int
    run_seconds: int


@dataclass(frozen=True, kw_only=True)
class View:
    """All that one role is shown. A judge of your own reads `material`, `transcript` and `question`.

    Attributes:
        question: What the role is asked.
        shared: The blocks of material that other calls repeat.
        particular: The material of this call alone, which a built-in prompt puts after the speeches.
        turns: Each turn that the role has heard, under its heading.
        parts: The material's pieces by name, such as `code`, with no heading or bar.
        names: What the headings call each side. By default, its own name.
        notes: The role's strategy notes.
        introduction: What a built-in prompt says before the material.
        instructions: What it says after the material.
        closing: What it says before the question.
        topic: The kind of material, for simulated models.
        told: Facts that the text states, as data, for simulated models.
        investigation: What it may look into with tools, if anything.
    """

    question: str
    shared: tuple[str, ...]
    particular: str = ""
    turns: tuple[str, ...] = ()
    parts: Mapping[str, str] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)
    notes: str = ""
    introduction: str = ""
    instructions: str = ""
    closing: str = ""
    topic: str = "text"
    told: Mapping[str, Any] = field(default_factory=dict)
    investigation: Investigation | None = None

    @property
    def material(self) -> str:
        """The case. Outside text is behind bars, so that it cannot pose as the prompt's own."""
        return paragraphs([*self.shared, self.particular])

    @property
    def transcript(self) -> str:
        """The speeches with their verified evidence. It is empty if nobody spoke."""
        return paragraphs(self.turns)


def paragraphs(texts: Iterable[str]) -> str:
    """The texts that are not empty, with a blank line between them."""
    return "\n\n".join(text for text in texts if text)


def alternating_split(number: int) -> TrainOrTest:
    """`train` for an even number and `test` for an odd one."""
    return "test" if number % 2 else "train"


def split_of(cluster: str) -> TrainOrTest:
    """The split of a cluster for which a user's file names none."""
    return alternating_split(int(digest(cluster), 16))


def chosen_clusters(
    splits: Mapping[str, str], split: Split, named: Sequence[str] | None, seed: int, *, kind: str = "cluster"
) -> list[str]:
    """The named clusters, or else all of the split, in a seeded order. `splits` has each cluster's split."""
    available = [cluster for cluster, own in splits.items() if split in ("all", own)]
    if not available:
        raise InputError(f"There are no items in the {split} split")
    if unknown := set(named or ()) - set(available):
        raise InputError(f"There is no {kind} {min(unknown)!r} with split={split}")
    return shuffled(named or available, seed)
