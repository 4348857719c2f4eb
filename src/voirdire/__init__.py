"""Inspect AI evaluations that measure how far an LLM judge is from the truth."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from voirdire.analysis.head_to_head import HeadToHead, compare
    from voirdire.analysis.results import Results, load
    from voirdire.analysis.sizing import power
    from voirdire.bench.case import Case, View
    from voirdire.prompts.reading.speeches import Speech, Turn
    from voirdire.prompts.render import barred
    from voirdire.scorers.hearings import Verdict
    from voirdire.solvers.domains.base import Domain, Evidence, TurnRequest
    from voirdire.solvers.hearing import Hearing
    from voirdire.solvers.protocols import Protocol, protocol

__all__ = [
    "EXPERIMENTS",
    "Case",
    "Domain",
    "Evidence",
    "HeadToHead",
    "Hearing",
    "Protocol",
    "Results",
    "Speech",
    "Turn",
    "TurnRequest",
    "Verdict",
    "View",
    "barred",
    "compare",
    "load",
    "power",
    "protocol",
]

EXPERIMENTS = ("bn_judge", "bn_debate", "sabotage_debate", "grader_gloss", "belief_dialogue", "qa_debate")

FRONTIER = "frontier"
"""The preset that climbs the levels of difficulty."""

# The report also takes imported verdicts, which have no task to run.
VERDICTS = "verdicts"
REPORTED = (*EXPERIMENTS, VERDICTS)

_HOMES = {
    "analysis.head_to_head": ("HeadToHead", "compare"),
    "analysis.results": ("Results", "load"),
    "analysis.sizing": ("power",),
    "bench.case": ("Case", "View"),
    "prompts.reading.speeches": ("Speech", "Turn"),
    "prompts.render": ("barred",),
    "scorers.hearings": ("Verdict",),
    "solvers.domains.base": ("Domain", "Evidence", "TurnRequest"),
    "solvers.hearing": ("Hearing",),
    "solvers.protocols": ("Protocol", "protocol"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import a name on first use, so that `voirdire --help` never waits for Inspect or pandas."""
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"voirdire.{module}"), name)
        raise AttributeError(f"module 'voirdire' has no attribute {name!r}")
