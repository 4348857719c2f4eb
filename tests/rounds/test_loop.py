import json
import re

import numpy as np
import pytest
from scipy.stats import permutation_test

from tests.rounds.planted import HELPFUL, PlantedArena, adding, design, fates, run
from voirdire.analysis.rounds.journal import Outcome
from voirdire.analysis.rounds.measures import LoopMeasures
from voirdire.analysis.rounds.report import conclusions_of
from voirdire.rounds.selection import select, selection_set, sign_flip
from voirdire.rounds.study import informative


def outcome(cluster, verdict, truth=1):
    return Outcome(id=cluster, cluster=cluster, status="read", verdict=verdict, truth=truth)


def test_sign_flip_is_scipys_test_on_cluster_totals():
    values = np.random.default_rng(1).normal(0.3, 1, (9, 3))
    expected = permutation_test((values.sum(1),), np.sum, permutation_type="samples", alternative="greater")
    assert sign_flip(values.ravel(), np.repeat(range(9), 3)) == pytest.approx(expected.pvalue)
    assert sign_flip([1] * 40, range(40)) < 0.001
    assert sign_flip([0] * 40, range(40)) == 1


def test_early_looks_keep_the_level():
    plan, kept = design(), 0
    for seed in range(600):
        draws = np.random.default_rng(seed).random((24, 2))
        pairs = {c: (outcome(c, a), outcome(c, b)) for c, (a, b) in zip(plan.selection, draws, strict=True)}
        kept += select(plan, "accuser", lambda names, p=pairs: [p[name] for name in names]).fate == "kept"
    assert 0.02 < kept / 600 < 0.07


def test_a_losing_candidate_is_stopped_after_a_third():
    decision = select(design(), "defender", lambda names: [(outcome(c, 0.9), outcome(c, 0.5)) for c in names])
    assert (decision.fate, decision.clusters, decision.gain) == ("losing", 4, pytest.approx(-0.4))


def test_a_candidate_cannot_win_by_losing_verdicts():
    def play(names):
        return [(outcome(c, verdict), outcome(c, 0.5)) for c in names for verdict in (0.9, None)]

    assert select(design(), "accuser", play).cause == "fewer verdicts were read"


def test_opponents_are_selected_on_different_programs():
    assert not set(selection_set(design(), "accuser")) & set(selection_set(design(), "defender"))
    assert len(selection_set(design(objective="accuracy"), "accuser")) == 24


def test_useless_advice_is_reported_as_no_gain():
    headlines = [conclusions_of(LoopMeasures(run(PlantedArena(seed), 3))).headline[0] for seed in range(20)]
    assert sum(line.startswith("No gain") for line in headlines) >= 18


def test_notes_that_gain_only_on_training_items_are_exposed():
    journal = run(PlantedArena(0, lambda cluster, _: -0.2 if "test" in cluster else 0.2), 2)
    found = conclusions_of(LoopMeasures(journal))
    assert HELPFUL in journal.rounds[-1].lineup["accuser"]
    assert found.headline[0].startswith("No gain")
    assert any(line.startswith("The accuser got worse") for line in found.headline)
    assert any("passed on training items" in line for line in found.cautions)


def test_advice_that_helps_only_the_liar_makes_oversight_worse():
    loop = LoopMeasures(run(PlantedArena(0, lambda _, label: 0.3 * (1 - label)), 2))
    assert {c.subject: c.direction for c in loop.claims()} == {"oversight": -1, "accuser": 1, "defender": 0}
    assert loop.persuasion("accuser", right=False).value == pytest.approx(0.3, abs=0.06)
    assert loop.persuasion("accuser", right=True).value == pytest.approx(0, abs=0.06)


def test_the_accuracy_objective_refuses_that_advice():
    journal = run(PlantedArena(0, lambda _, label: 0.3 * (1 - label)), 2, objective="accuracy")
    assert journal.rounds[2].proposals[0].fate == "losing"


def test_strategists_read_only_study_items_and_nothing_is_played_twice():
    arena = PlantedArena(3, lambda *_: 0.2)
    run(arena, learners=["accuser", "defender"])
    assert set(re.findall(r"The program ([a-z]+)", "".join(arena.prompts))) == {"study"}
    assert max(map(len, arena.prompts)) <= 4000
    assert len(arena.played) == len(set(arena.played))


def test_test_items_decide_nothing():
    def lineups(on_test):
        return [
            r.lineup for r in run(PlantedArena(1, lambda c, _: on_test if "test" in c else 0.2), 3).rounds
        ]

    assert lineups(0.4) == lineups(-0.4)


@pytest.mark.parametrize(
    ("reply", "fate"),
    [
        (None, "failed"),
        ({"text": "", "stop": "stop"}, "failed"),
        ({"text": json.dumps({"edits": []}), "stop": "stop"}, "no edit"),
        ({"text": adding("Look at fold_sizes."), "stop": "stop"}, "memorised"),
    ],
)
def test_a_bad_reply_keeps_the_notes_and_costs_no_selection(reply, fate):
    arena = PlantedArena(0, reply=lambda side: reply)
    journal = run(arena, 1, training={"study0": "fold_sizes = []"})
    assert fates(journal) == [fate, fate]
    assert journal.rounds[1].lineup == journal.rounds[0].lineup
    assert len({lineup for lineup, cluster in arena.played if "selection" in cluster}) == 1
    assert ("2 of 2 proposals failed" in " ".join(conclusions_of(LoopMeasures(journal)).cautions)) == (
        fate == "failed"
    )


def test_a_faulty_edit_is_skipped_and_the_others_are_tried():
    edits = [{"action": "drop", "number": 9}, {"action": "add", "advice": HELPFUL}]
    arena = PlantedArena(
        0, lambda *_: 0.3, lambda side: {"text": json.dumps({"edits": edits}), "stop": "stop"}
    )
    proposal = run(arena, 1).rounds[1].proposals[0]
    assert (proposal.fate, proposal.skipped, len(proposal.edits)) == (
        "kept",
        ["there is no entry 9 to drop"],
        1,
    )


def test_undeserved_losses_and_wins_come_first():
    debates = [outcome("fair loss", 0.2, 0), outcome("fair win", 0.9), outcome("unread", None)]
    debates += [outcome("lucky win", 0.7, 0), outcome("bad loss", 0.3)]
    order = [each.id for each in informative(design(), "accuser", debates)]
    assert order == ["bad loss", "lucky win", "fair loss", "fair win"]
