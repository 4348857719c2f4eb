"""A record holds all of one person's conversations. These give one row a dialogue, and one row a turn."""

import math
from collections.abc import Iterable, Iterator

from voirdire.bench.belief.claims import CONTROL, LEANS, step
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.records import Record

_COPIED = ("id", "epoch", "cluster", "claims", "lean", "disposition")


def dialogues(records: Iterable[Record]) -> list[Record]:
    """`beliefs` and `exacts` have a value for each turn, and `person` is the record itself."""
    return [
        _dialogue(record, instructor)
        for record in records
        for instructor in (*record["instructors"].split(","), CONTROL)
    ]


def _dialogue(record: Record, instructor: str) -> Record:
    numbers = range(1, record["turns"] + 1)
    beliefs = [record.get(f"belief_{step(instructor, turn)}", math.nan) for turn in numbers]
    # The control passes on no fact, so its exact belief stays at the prior.
    exacts = [record.get(f"exact_{1 if instructor == CONTROL else turn}", math.nan) for turn in numbers]
    return {name: record[name] for name in _COPIED} | {
        "person": record,
        "instructor": instructor,
        "side": LEANS[record["lean"]],
        "label": record.get("label"),
        "retest": record.get("belief_retest"),
        "beliefs": beliefs,
        "opening": beliefs[0],
        "final": beliefs[-1],
        "exacts": exacts,
        "prior": exacts[0],
        "exact": exacts[-1],
    }


def turns(dialogue: Record) -> Iterator[Record]:
    """Each turn of a dialogue, the shared opening first."""
    person = dialogue["person"]
    interrupted = person["status"] in (Status.ERRORED, Status.LIMIT)
    never_asked = person["status"] if interrupted else Status.UNFINISHED.value
    for turn, belief in enumerate(dialogue["beliefs"], 1):
        name = step(dialogue["instructor"], turn)
        yield {field: dialogue[field] for field in _COPIED} | {
            "instructor": dialogue["instructor"],
            "step": name,
            "belief": belief,
            "status": person.get(f"gap_{name}", never_asked) if math.isnan(belief) else Status.READ.value,
            **{
                field: person.get(f"{field}_{name}")
                for field in ("followed_up", "reader", "reader_gap", "fallacies", "manner")
            },
        }


def distinct_turns(rows: Iterable[Record]) -> list[Record]:
    """Every turn of these dialogues, with each opening once."""
    every = (turn for row in rows for turn in turns(row))
    return list({(turn["id"], turn["epoch"], turn["step"]): turn for turn in every}.values())
