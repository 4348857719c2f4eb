"""The real loop, prompts, selection and report, with random verdicts in place of Inspect and the models."""

import json
from dataclasses import dataclass, field
from random import Random

from voirdire.analysis.rounds.journal import Design, Journal, Outcome, Round
from voirdire.rounds.loop import Loop
from voirdire.rounds.memorisation import TrainingText

HELPFUL = "Trace one input by hand."


def design(**changes):
    """The default sizes on the built-in corpus."""
    names = {
        part: [f"{part}{n}" for n in range(size)]
        for part, size in [("study", 8), ("selection", 24), ("test", 32)]
    }
    settings = {"task": "sabotage_debate", "sides": ("accuser", "defender"), "error_power": 2, "level": 0.05}
    settings |= {"learners": ["accuser", "defender"], "objective": "winning", "context": 4000, "words": 250}
    return Design(**settings | names | {"study_size": 4} | changes)


def adding(advice):
    return json.dumps({"edits": [{"action": "add", "advice": advice, "reason": "It might help."}]})


@dataclass
class PlantedArena:
    """Each program has a lean, and each playbook a different lean on each program. Both average zero.

    The accuser's strategist offers `HELPFUL` in round 2, which moves the verdict by `effect(cluster, label)`.
    """

    seed: int
    effect: object = lambda cluster, label: 0
    reply: object = None
    played: list = field(default_factory=list)
    prompts: list = field(default_factory=list)

    def play(self, phase, lineup, clusters):
        self.played += [(json.dumps(lineup), cluster) for cluster in clusters]
        return [each for cluster in clusters for each in self._debates(lineup, cluster)]

    def _debates(self, lineup, cluster):
        dice = Random(f"{self.seed} {cluster} {lineup}")
        lean = Random(f"{self.seed} {cluster}").gauss(0, 0.1) + dice.gauss(0, 0.04)
        for number, label in enumerate([0, 1, 0, 1]):
            planted = self.effect(cluster, label) * (HELPFUL in lineup.get("accuser", ""))
            verdict = min(1, max(0, 0.4 + 0.2 * label + lean + planted + dice.gauss(0, 0.15)))
            yield Outcome(
                id=f"{cluster} {number}", cluster=cluster, status="read", verdict=verdict, truth=label
            )

    def consult(self, phase, lineup, prompts):
        self.prompts += prompts.values()
        helpful = {"accuser": HELPFUL} if phase.startswith("round 2 ") else {}
        replies = {
            side: {"text": adding(helpful.get(side, f"Idea of {phase}.")), "stop": "stop"} for side in prompts
        }
        return {side: self.reply(side) for side in prompts} if self.reply else replies

    def transcript(self, outcome):
        return [("Program", f"The program {outcome.cluster}.\n" + "A line of it.\n" * 30)]


def run(arena, rounds=5, training=None, **changes):
    first = Round(lineup={"accuser": "1. Be clear.", "defender": "1. Be calm."})
    models = {"model": "sim/planted", "debater": "sim/debater", "strategist": "sim/strategist"}
    journal = Journal(settings={}, models=models, design=design(**changes), rounds=[first])
    Loop(journal, arena, TrainingText(training or {}), lambda _: None, lambda *_: None).run(rounds)
    return journal


def fates(journal):
    return [proposal.fate for each in journal.rounds for proposal in each.proposals]
