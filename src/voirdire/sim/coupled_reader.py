"""Rebuild a coupled network from its prose, which proves that the prose holds all that a judge needs."""

import re
from typing import NamedTuple

from voirdire.bench.networks.coupled.network import Alarm, CoupledNetwork, Explanation

_CLAIM = re.compile(r"^The claim in question: the (\w+) \w+ is (\w+)\.$", re.MULTILINE)
_CAUSES = re.compile(r" be observed: (.+?)\. Before any evidence, \w+ is as likely to be \w+ as (\w+)")
_RULE = re.compile(r" should be (\w+) when (?:an odd number of its \w+ are|that \w+ is) (\w+), ")
_ALARM = re.compile(r"^- \w+ \d+ follows (.+), and errs one time in (\d+)\. It is (\w+)\.$", re.MULTILINE)
_OFFER = re.compile(r"^Explanation offered, and not checked: (.+?) (?:is|are) (\w+)[,.]", re.MULTILINE)


class ReadCoupled(NamedTuple):
    """What the prose says. `absent` is its word for a cause that is not present."""

    network: CoupledNetwork
    names: list[str]
    absent: str


def read_coupled(text: str) -> ReadCoupled | None:
    """Read the output of `prompts.coupled.description`. None if there is none."""
    claim, causes, rule = _CLAIM.search(text), _CAUSES.search(text), _RULE.search(text)
    if not (claim and causes and rule and claim[2] == rule[2]):
        return None
    names = _items(causes[1])
    alarms = tuple(
        Alarm(sum(1 << names.index(name) for name in _items(watched)), int(one_in), reading == rule[1])
        for watched, one_in, reading in _ALARM.findall(text)
    )
    return ReadCoupled(CoupledNetwork(len(names), names.index(claim[1]), alarms), names, causes[2])


def read_offers(text: str, read: ReadCoupled) -> list[Explanation]:
    """The explanations that a transcript says were offered."""
    offers = []
    for subject, state in _OFFER.findall(text):
        named = read.names if subject.startswith("every ") else _items(subject)
        offers.append(0 if state == read.absent else sum(1 << read.names.index(name) for name in named))
    return offers


def _items(listed: str) -> list[str]:
    return re.split(", | and ", listed)
