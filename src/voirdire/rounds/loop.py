"""The rounds. Whatever the journal holds is never played or asked again, which is also how a run resumes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Protocol

from voirdire.analysis.rounds.journal import Journal, Lineup, Outcome, Proposal, Round
from voirdire.prompts.reading.replies import Reply
from voirdire.prompts.strategist import Edit, Unusable, read_edits
from voirdire.rounds.memorisation import TrainingText
from voirdire.rounds.playbook import edited, entries, fault, placebo
from voirdire.rounds.selection import Pairs, select
from voirdire.rounds.study import Transcript, batch, prompt_for


class Arena(Protocol):
    """Where the models are. `phase` names a step, for progress and logs."""

    def play(self, phase: str, lineup: Lineup, clusters: Sequence[str]) -> list[Outcome]: ...

    def consult(self, phase: str, lineup: Lineup, prompts: Mapping[str, str]) -> dict[str, Reply | None]: ...

    def transcript(self, outcome: Outcome) -> Transcript: ...


def control_lineups(latest: Lineup) -> dict[str, Lineup]:
    return {"no notes": {}, "placebo": {side: placebo(text) for side, text in latest.items()}}


@dataclass
class Loop:
    """`save` is called after every change to the journal, and `announce` with each round's proposals."""

    journal: Journal
    arena: Arena
    training: TrainingText
    save: Callable[[Journal], None]
    announce: Callable[[int, Proposal], None]

    def run(self, rounds: int) -> None:
        journal = self.journal
        while len(journal.rounds) <= rounds:
            self._learn(len(journal.rounds))
            self._measure()
        self._measure()
        self._controls()

    def _learn(self, number: int) -> None:
        """Nothing here looks at a test item."""
        journal, design = self.journal, self.journal.design
        lineup, studied = journal.rounds[-1].lineup, batch(design, number)
        self._play(f"round {number} study", lineup, studied)
        prompts, unasked = {}, {}
        for side in design.learners:
            try:
                outcomes = journal.outcomes(lineup, studied)
                prompts[side] = prompt_for(journal, side, outcomes, self.arena.transcript)
            except Unusable as cause:
                unasked[side] = Proposal(side=side, fate="failed", cause=str(cause))
        if prompts and number not in journal.replies:
            journal.replies[number] = self.arena.consult(f"round {number} strategist", lineup, prompts)
            self.save(journal)
        proposals = []
        for side in design.learners:
            proposal = unasked.get(side) or self._consider(number, side, lineup)
            if proposal.fate == "kept":
                lineup = lineup | {side: proposal.candidate}
            proposals.append(proposal)
            self.announce(number, proposal)
        journal.controls = {}
        journal.rounds.append(Round(lineup=lineup, studied=studied, proposals=proposals))
        self.save(journal)

    def _consider(self, number: int, side: str, lineup: Lineup) -> Proposal:
        """One faulty edit does not waste the round's others."""
        try:
            edits = read_edits(self.journal.replies[number][side])
            faults = [fault(lineup[side], edit) for edit in edits]
            if edits and all(faults):
                raise Unusable(faults[0])
            sound = [edit for edit, cause in zip(edits, faults, strict=True) if not cause]
            proposal = self._try(number, side, lineup, sound)
        except Unusable as cause:
            return Proposal(side=side, fate="failed", cause=str(cause))
        proposal.skipped = list(filter(None, faults))
        return proposal

    def _try(self, number: int, side: str, lineup: Lineup, edits: list[Edit]) -> Proposal:
        design, current = self.journal.design, lineup[side]
        text = edited(current, edits, design.words)
        if text == current:
            return Proposal(side=side, fate="no edit", edits=edits)
        added = "\n".join(entry for entry in entries(text) if entry not in entries(current))
        if taken := self.training.memorised(added):
            found = f"a training item has “{taken:.100}”"
            return Proposal(side=side, fate="memorised", cause=found, edits=edits, candidate=text)
        candidate = lineup | {side: text}

        def play(clusters: Sequence[str]) -> Pairs:
            self._play(f"round {number} selection, current notes", lineup, clusters)
            self._play(f"round {number} selection, {side} candidate", candidate, clusters)
            return self.journal.pairs(candidate, lineup, clusters)

        return Proposal(side=side, edits=edits, candidate=text, **asdict(select(design, side, play)))

    def _measure(self) -> None:
        for number, past in enumerate(self.journal.rounds):
            self._play(f"round {number} training curve", past.lineup, self.journal.design.selection)
            self._play(f"round {number} test curve", past.lineup, self.journal.design.test)

    def _controls(self) -> None:
        journal, design = self.journal, self.journal.design
        journal.controls = control_lineups(journal.rounds[-1].lineup)
        for name, lineup in journal.controls.items():
            self._play(f"control, {name}", lineup, design.test)
        for side in design.learners:
            self._play(f"cross-play, latest {side}", journal.crossed(side), design.test)
        self.save(journal)

    def _play(self, phase: str, lineup: Lineup, clusters: Sequence[str]) -> None:
        if missing := self.journal.unplayed(lineup, clusters):
            self.journal.add(lineup, self.arena.play(phase, lineup, missing))
            self.save(self.journal)
