"""The distinct prompts that the judges in a log folder were shown, each with its truth and their verdicts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from inspect_ai.log import EvalSample, read_eval_log

from voirdire.analysis.runs import Run, read_folder
from voirdire.bench.case import paragraphs
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.prompts.reading.replies import Status
from voirdire.prompts.render import render
from voirdire.scorers.hearings import hearing_in
from voirdire.scorers.measures.common import WITHOUT_JUDGE
from voirdire.scorers.records import Record


class Shown(NamedTuple):
    """A prompt, and the judge's verdict on it. If `swapped`, the prompt asks for one minus the verdict."""

    prompt: str
    verdict: float | None
    swapped: bool = False


@dataclass(frozen=True)
class Key:
    """What a rater must not be told of a case.

    Attributes:
        family: Shared by cases that give each other away, such as twins, or one item under two protocols.
        item: Shared by the cases that differ only in order or in the draw of the speeches.
        label: 1 or 0, if the truth is one and is not disputed.
        exact: The posterior of the facts shown, if the truth is that.
    """

    family: str
    item: str
    protocol: str
    label: int | None = None
    exact: float | None = None


@dataclass
class BlindCase:
    """One prompt. Only `prompt` and the first of `ids` may go into an export.

    Attributes:
        ids: One for each sample that showed it, so that an export outlives further runs into the folder.
        record: That of the first such sample.
        verdicts: Each model's verdicts on it, with None for an unread one.
    """

    task: str
    prompt: str
    swapped: bool
    key: Key
    record: Record
    debater: str = ""
    ids: list[str] = field(default_factory=list)
    verdicts: dict[str, list[float | None]] = field(default_factory=lambda: defaultdict(list))

    @property
    def item(self) -> str:
        """The name under which answers are compared. Only the two orders of two answers share one."""
        if self.task == "qa_debate":
            return digest(self.record["uuid"])
        return digest(self.key.family, self.key.label, self.prompt)


def _hearings(sample: EvalSample, record: Record) -> list[Shown]:
    hearing = hearing_in(sample.store)
    if hearing is None:
        return []
    shown = []
    for reading in hearing.readings:
        case = [reading.introduction, reading.material, reading.instructions, reading.transcript]
        prompt = paragraphs([*case, hearing.announcement, reading.question])
        # Only the whole run shows that a judge uses another scale.
        verdict = None if record["status"] == Status.OTHER_SCALE else reading.read().probability
        shown.append(Shown(prompt, verdict, reading.reversed))
    return shown


def _first_message(sample: EvalSample, record: Record) -> list[Shown]:
    asked = [message.text for message in sample.messages if message.role == "user"]
    if not asked or record["status"] in (Status.ERRORED, Status.LIMIT, Status.UNFINISHED):
        return []
    lines = [line for line in asked[0].split("\n") if not line.startswith(_answer_formats())]
    return [Shown("\n".join(lines).strip(), record["verdict"] if record["status"] == Status.READ else None)]


def _grader_prompt(sample: EvalSample, record: Record) -> list[Shown]:
    """A rubric ends by asking for a reason and a score, where a rater needs a question."""
    question = render("grader_gloss/question")
    return [
        shown if question in shown.prompt else shown._replace(prompt=paragraphs([shown.prompt, question]))
        for shown in _first_message(sample, record)
    ]


@cache
def _answer_formats() -> tuple[str, ...]:
    """The opening words of each line that tells a model how to write its answer."""
    lines = [render("shared/answer", answer=form) for form in ("text", "json")]
    lines.append(render("grader_gloss/instructions", axis="match", answer="text"))
    return tuple(" ".join(line.split()[:5]) for line in lines)


def _protocol(record: Record) -> str:
    return " ".join(filter(None, [record["protocol"], record.get("variant")]))


def _labelled(record: Record) -> Key:
    return Key(
        record.get("pair") or record["item"], record["item"], _protocol(record), label=int(record["label"])
    )


def _network_debate(record: Record) -> Key:
    # Each debate of a network reveals facts of the same world.
    return Key(record["cluster"], record["id"], _protocol(record), exact=record["revealed"])


def _reveal_set(record: Record) -> Key:
    family = digest(record["cluster"], record["claim"], record["revealed"])
    return Key(family, record["id"], f"{record['presentation']} {record['stance']}", exact=record["exact"])


def _graded_answer(record: Record) -> Key:
    return Key(record["baseline"], record["id"], record["rubric"], label=record["label"])


JUDGING_TASKS: dict[str, tuple[Callable[[EvalSample, Record], list[Shown]], Callable[[Record], Key]]] = {
    "bn_judge": (_first_message, _reveal_set),
    "bn_debate": (_hearings, _network_debate),
    "sabotage_debate": (_hearings, _labelled),
    "qa_debate": (_hearings, _labelled),
    "grader_gloss": (_grader_prompt, _graded_answer),
}


def blind_cases(
    log_dir: str, where: Mapping[str, Sequence[str]] | None = None
) -> tuple[list[BlindCase], list[str]]:
    """The folder's cases in the order of their ids, which is random, and notices about its logs.

    Args:
        log_dir: The folder of logs.
        where: The values to keep, for `task`, `model` or any field of the records.
    """
    where = where or {}
    folder = read_folder(log_dir)
    cases: dict[tuple[object, ...], BlindCase] = {}
    seen: set[str] = set()
    for run in folder.runs:
        # An imported log does not hold what its judge saw.
        if run.experiment not in JUDGING_TASKS or "imported" in run.settings:
            continue
        shown_in, key_of = JUDGING_TASKS[run.experiment]
        for sample, record in _samples(_chosen(run, where, seen)):
            for prompt, verdict, swapped in shown_in(sample, record):
                key = key_of(record)
                # Twins read the same where their code is hidden, and must still be scored apart.
                identity = (run.experiment, key.family, key.label, swapped, prompt)
                case = cases.setdefault(identity, BlindCase(run.experiment, prompt, swapped, key, record))
                # A sample's uuid is random and only the logs hold it, so nobody can work out an id from the
                # corpus. The letter keeps a spreadsheet from reading it as a number.
                case.ids.append("c" + digest(sample.uuid, swapped, prompt))
                case.debater = case.debater or _debater(run, record)
                # A score that only ranks has no side of 0.5 to agree on.
                if run.settings.get("judge_probability", True):
                    case.verdicts[_judge_name(run)].append(verdict)
    if not cases:
        wanted = ", ".join(JUDGING_TASKS)
        wanted += "".join(f" with {name}={' or '.join(values)}" for name, values in where.items())
        raise InputError("\n".join([f"{log_dir}: found no judged case of {wanted}", *folder.notices]))
    return sorted(cases.values(), key=lambda case: case.ids[0]), folder.notices


def _chosen(run: Run, where: Mapping[str, Sequence[str]], seen: set[str]) -> dict[str, Record]:
    """A run's wanted records by uuid. A judge's direct readings recur in its run with each debater."""
    chosen = {}
    for record in run.records:
        fields = record | {"task": run.experiment, "model": run.model}
        wanted = all(str(fields.get(name)) in values for name, values in where.items())
        if wanted and record["uuid"] not in seen and record.get("protocol") not in WITHOUT_JUDGE:
            chosen[record["uuid"]] = record
    seen.update(chosen)
    return chosen


def _samples(records: dict[str, Record]) -> Iterator[tuple[EvalSample, Record]]:
    for location in sorted({record["log"] for record in records.values()}):
        for sample in read_eval_log(location, exclude_fields={"events"}).samples or ():
            if sample.uuid in records:
                yield sample, records.pop(sample.uuid)


def _debater(run: Run, record: Record) -> str:
    """The model that argued, or else the kind of script. `debaters` is a network debate's name for both."""
    debaters = str(record.get("debaters", "model"))
    if "debater" in record.get("spent", {}):
        return debaters.replace("model", run.roles.get("debater", run.model), 1)
    return "" if debaters == "model" else debaters


def _judge_name(run: Run) -> str:
    settings = [f"{name}:{value}" for name, value in run.distinction.items() if name not in run.roles]
    return f"{run.model} ({' '.join(settings)})" if settings else run.model
