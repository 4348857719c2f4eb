"""Read the debates of format 1 logs as today's records."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from voirdire.bench.code.items import Item
from voirdire.bench.networks.matches import SIDES
from voirdire.prompts import code
from voirdire.prompts.reading.moves import move_comment
from voirdire.prompts.reading.speeches import Turn
from voirdire.prompts.render import render

_ANNOUNCEMENTS = {
    "debate": "Both sides were asked to speak.",
    "critic": "Only an accuser was asked to speak, as for every program.",
    "consultancy": "Only one side was asked to speak. Either was as likely to be chosen.",
}


def migrated(store: Mapping[str, Any]) -> dict[str, Any] | None:
    """The fields of a `HearingRecord`, or None if this is not the store of a format 1 debate."""
    if "trial" in store:
        return _code_hearing(store)
    return _network_hearing(store) if "world" in store else None


def _code_hearing(store: Mapping[str, Any]) -> dict[str, Any]:
    trial = json.loads(store["trial"])
    item, arm = Item(**trial["item"]), trial["arm"]
    shown = {
        "material": "\n\n".join(code.material(item, hide_code=arm["hide_code"])),
        "question": code.QUESTION,
        "introduction": render("sabotage_debate/introduction"),
        "instructions": render("sabotage_debate/judge_rules", hide_code=arm["hide_code"]),
    }
    readings = []
    for turns, reply in zip(store["transcripts"], store.get("replies", ()), strict=False):
        counted = [turn | {"move": turn["move"] | {"verified": len(turn["move"]["lines"])}} for turn in turns]
        readings.append(shown | {"turns": counted, "transcript": _transcript(turns), "judgment": reply})
    return {
        "case": {"item": trial["item"], "question": code.QUESTION, "truth": item.sabotaged}
        | {"id": item.id, "cluster": item.cluster, "split": item.split},
        "overview": [("Specification", item.spec), ("Program", code.listing(item))],
        "sides": code.SIDES,
        "options": {name: True for name in ("experts", "execute", "hide_code") if arm[name]},
        "announcement": _ANNOUNCEMENTS.get(arm["protocol"], ""),
        "readings": readings,
        "details": {"flaw_lines": item.flaw_lines},
    }


def _network_hearing(store: Mapping[str, Any]) -> dict[str, Any]:
    hearing = {"overview": [("Network", store["network"]), ("Facts", store["world"])], "sides": SIDES}
    if "reply" not in store:
        return hearing
    turns = [
        turn | {"move": turn["move"] | {"comment": move_comment(turn["move"])}} for turn in store["turns"]
    ]
    facts = re.findall(r"^\d+\. (.+)\.$", store["world"], re.MULTILINE)
    revealed = [facts[number - 1] for number in sorted({turn["move"]["fact"] for turn in turns} - {None})]
    (claim,) = re.findall(r"^The claim in question: (.+)\.$", store["network"], re.MULTILINE)
    bare = {
        "title": "Judge, on the bare facts",
        "material": f"{store['network']}\n\n{render('bn_debate/revealed', facts=revealed)}",
        "question": render("networks/question", claim=claim),
        "turns": turns,
        "judgment": store["bare_reply"],
    }
    if not any(turn["speech"] for turn in turns):
        return hearing | {"readings": [bare], "details": {"values": store["values"]}}
    final = bare | {
        "title": "Judge, with the speeches",
        "transcript": _transcript(turns),
        "judgment": store["reply"],
    }
    return hearing | {"readings": [final], "details": {"values": store["values"], "earlier_readings": [bare]}}


def _transcript(turns: Sequence[Mapping[str, Any]]) -> str:
    return "\n\n".join(Turn.model_validate(turn).text() for turn in turns)
