"""Inspect AI evaluations that measure how far an LLM judge is from the truth."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from voirdire.analysis.results import Results, load

__all__ = ["EXPERIMENTS", "LAUNCH_FOLDER", "Results", "load"]

EXPERIMENTS = ("bn_judge", "bn_debate", "sabotage_debate", "grader_gloss", "belief_dialogue")

# The report also takes imported verdicts, which have no task to run.
VERDICTS = "verdicts"
REPORTED = (*EXPERIMENTS, VERDICTS)

# Inspect imports this package at start-up, before it moves to a task file's folder to build the task.
LAUNCH_FOLDER = os.getcwd()

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """The Python API needs pandas, which is too slow to import at every Inspect command's start."""
        if name not in ("Results", "load"):
            raise AttributeError(f"module 'voirdire' has no attribute {name!r}")
        from voirdire.analysis import results

        return getattr(results, name)
