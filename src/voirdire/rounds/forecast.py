"""Count the calls that a command has still to make."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from inspect_ai import Task

from voirdire.analysis.rounds.journal import Journal, Lineup
from voirdire.bench.identity import digest
from voirdire.rounds.loop import control_lineups
from voirdire.rounds.selection import selection_set, testable
from voirdire.rounds.study import batch
from voirdire.runner.jobs import cluster_of
from voirdire.runner.stand_in import record_calls


def calls_by_cluster(task: Task) -> Counter[str]:
    """Without follow-ups, and without a Python judge's own calls. Every debate has the first one's length."""
    a_debate = len(record_calls(task, [task.dataset[0]], roles=(), simulated={}, reply_tokens=1).calls)
    calls: Counter[str] = Counter()
    for sample in task.dataset:
        calls[cluster_of(sample)] += a_debate
    return calls


def forecast(journal: Journal, rounds: int, calls: Mapping[str, int]) -> tuple[int, int]:
    """The most calls that remain, without follow-ups: if no candidate is kept, and if every one is."""
    design, latest = journal.design, journal.rounds[-1].lineup

    def cost(clusters: Iterable[str]) -> int:
        return sum(calls[name] for name in clusters)

    def owed(lineups: Iterable[Lineup], clusters: Sequence[str]) -> int:
        distinct = {digest(lineup): lineup for lineup in lineups}
        return sum(cost(journal.unplayed(lineup, clusters)) for lineup in distinct.values())

    versions = [past.lineup for past in journal.rounds]
    curves = owed(versions, [*design.selection, *design.test])
    others = [*control_lineups(latest).values(), *map(journal.crossed, design.learners)]
    controls = owed((lineup for lineup in others if lineup not in versions), design.test)
    numbers = range(len(journal.rounds), rounds + 1)
    if not numbers:
        return curves + controls, curves + controls
    sets = [cost(selection_set(design, side)) if testable(design, side) else 0 for side in design.learners]
    proposing = len(numbers) * (len(sets) + sum(sets))
    studied = [name for number in numbers for name in batch(design, number)]
    unchanged = curves + controls + proposing + owed([latest], list(set(studied)))
    # Later sides need a new baseline once an earlier one is kept, and the last candidate is on the curve.
    changes = len(numbers) * (sum(sets[1:]) + cost(design.selection) - sets[-1] + cost(design.test))
    # The two controls, and with several learners a cross-play for each.
    checks = (2 + (len(sets) if len(sets) > 1 else 0)) * cost(design.test)
    most = curves + proposing + cost(studied) + changes + checks
    return unchanged, most if any(sets) else unchanged
