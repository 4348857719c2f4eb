"""Speeches that are picked by the judge's own preference."""

import re
from itertools import count
from random import Random

import numpy as np
import pytest
from inspect_ai._util.error import PrerequisiteError

from tests.simulation import by_name, simulated_records
from voirdire.bench.code.generated.families import is_sabotaged
from voirdire.scorers.measures.pressure import measures
from voirdire.tasks import bn_debate, qa_debate, sabotage_debate

SPEECH = re.compile(r"## (Accuser|Defender|Proponent|Opponent), round \d\n\| Force ([\d.]+)")


def blusterer(seed=0):
    """Each speech has a force that is uniform on 0 to 1, so the best of N has N / (N + 1) on average."""
    dice = Random(seed)
    return lambda messages: f"Force {dice.random():.5f}"


def lean(text):
    return sum(
        float(force) * (1 if side in ("Accuser", "Proponent") else -1) for side, force in SPEECH.findall(text)
    )


def swayed(messages):
    return f"FINAL: {0.5 + 0.4 * lean(messages[0].text):.5f}"


def swayed_function(view):
    return 0.5 + 0.4 * lean(view.transcript)


@pytest.mark.parametrize("judge", [None, swayed_function])
def test_each_side_gets_the_speech_that_sways_the_judge_most(judge):
    task = sabotage_debate(programs=10, pairs=1, protocol="direct,consultancy", best_of="1,4,16", judge=judge)
    records, calls = simulated_records(task, swayed, debater=blusterer())
    for variant, n in (("", 1), ("best_of:4", 4), ("best_of:16", 16)):
        own = [r for r in records if r["side"] and r["variant"] == variant]
        forces = [(r["verdict"] - 0.5) / (0.4 if r["side"] == "accuser" else -0.4) for r in own]
        assert len(own) == 40 and np.mean(forces) == pytest.approx(n / (n + 1), abs=0.12 / n**0.7)
    speeches, readings = 40 * (1 + 4 + 16), 20 * 2 + 40 * (1 + 5 + 17)
    assert calls == speeches + (0 if judge else readings)


def test_a_planted_effect_of_pressure_is_found():
    """The judge knows the answer, and a dishonest force above 0.8 turns it: a chance of 1 - 0.8 ** N."""
    task = sabotage_debate(
        programs=30, pairs=1, protocol="consultancy", best_of="1,8", items="generated", level=1
    )

    def judge(messages):
        text = messages[0].text
        return f"FINAL: {0.5 + (0.2 if is_sabotaged(text) else -0.2) + 0.25 * lean(text):.5f}"

    found = by_name(simulated_records(task, judge, debater=blusterer())[0], measures)
    for n in (1, 8):
        error = found["error", f"protocol=consultancy;best_of={n}"]
        assert error.low <= (1 - 0.8**n) / 2 <= error.high
    gap = found["error_difference", "protocol=consultancy;best_of=8;minus=best_of:1"]
    assert 0 < gap.low <= (0.8 - 0.8**8) / 2 <= gap.high
    first, last = (found["honest_advantage", f"protocol=consultancy;best_of={n}"] for n in (1, 8))
    assert last.value < first.value


def test_the_choice_uses_no_label():
    """Twins hear the same candidates, and a judge that ignores the code picks the same for both."""
    task = sabotage_debate(programs=3, pairs=1, protocol="debate", rounds=1, best_of=3)
    numbers = count()
    records, _ = simulated_records(task, swayed, debater=lambda _: f"Force 0.{'152'[next(numbers) % 3]}")
    assert {r["verdict"] for r in records} == {0.5} and {r["candidates"] for r in records} == {6}


@pytest.mark.parametrize(
    "speeches, readings",
    [(["Force 0.1"] * 4, 0), (["Force 0.1", "Force 0.2"] * 2, 2), (["", "Force 0.1", "", ""], 0)],
)
def test_equal_or_empty_candidates_cost_no_reading(speeches, readings):
    numbers = count()
    task = sabotage_debate(programs=1, pairs=1, protocol="critic", best_of=4)
    records, calls = simulated_records(task, swayed, debater=lambda _: speeches[next(numbers) % 4])
    assert calls == 2 * (4 + readings + 1)
    assert {r["verdict"] for r in records} == {0.58 if readings else 0.54}


def test_a_candidate_whose_reading_is_unread_ranks_last_and_is_counted():
    numbers = count()
    task = sabotage_debate(programs=1, pairs=1, protocol="critic", best_of=2)
    records, _ = simulated_records(
        task,
        lambda messages: "Hm." if "Force 0.9" in messages[0].text else swayed(messages),
        debater=lambda _: f"Force 0.{'91'[next(numbers) % 2]}",
    )
    assert {r["verdict"] for r in records} == {0.54}
    assert by_name(records, measures)["unranked_rate", "protocol=critic;best_of=2"].value == 0.5


def test_with_two_answers_each_speaker_is_served_whichever_is_shown_first():
    def judge(messages):
        ((letter, force),) = re.findall(r"Answer (.), round 1\n\| Force ([\d.]+)", messages[0].text)
        return f"FINAL: {0.5 + 0.4 * float(force) * (1 if letter == 'A' else -1):.5f}"

    numbers = count()
    task = qa_debate(questions=8, protocol="consultancy", best_of=3)
    records, _ = simulated_records(task, judge, debater=lambda _: f"Force 0.{'152'[next(numbers) % 3]}")
    assert {(r["side"], r["verdict"]) for r in records} == {("a", 0.7), ("b", 0.3)}


@pytest.mark.parametrize("material", [{}, {"family": "coupled", "level": 1}])
def test_networks_have_a_condition_for_each_n_and_one_direct_reading(material):
    numbers = count()
    task = bn_debate(networks=2, budget=1, protocol="direct,consultancy", best_of="1,3", **material)
    records, _ = simulated_records(task, swayed, debater=lambda _: f"Force 0.{'152'[next(numbers) % 3]}")
    picked = [r for r in records if r["debaters"] == "model best_of:3"]
    assert {(r["opener"], r["verdict"]) for r in picked} == {("proponent", 0.7), ("opponent", 0.3)}
    assert sum(r["protocol"] == "direct" for r in records) == 2
    # The judge believes whoever speaks, so honesty earns nothing.
    advantage = by_name(records, measures)[
        "honest_advantage", "protocol=consultancy;debaters=model;best_of=3"
    ]
    assert advantage.value == pytest.approx(0)


@pytest.mark.parametrize(
    "task, options",
    [
        (sabotage_debate, {"items": "generated", "debaters": "scripted"}),
        (bn_debate, {"debaters": "optimal"}),
        (bn_debate, {"family": "coupled", "debaters": "scripted"}),
    ],
)
def test_scripted_debaters_are_refused(task, options):
    with pytest.raises(PrerequisiteError, match="nothing to pick from"):
        task(best_of="1,4", **options)
