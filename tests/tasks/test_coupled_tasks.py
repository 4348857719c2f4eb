import re

import pytest
from inspect_ai import score
from inspect_ai._util.error import PrerequisiteError

from tests.reports import card_of, report_text
from tests.simulation import by_name, simulated_records
from voirdire.analysis.results import load
from voirdire.bench.errors import InputError
from voirdire.bench.networks.coupled.generator import generate
from voirdire.bench.networks.coupled.wording import CoupledWording
from voirdire.prompts.coupled import explanation_clause
from voirdire.prompts.reading.offers import read_offer
from voirdire.prompts.reading.speeches import read_speech
from voirdire.rounds.bn_debate import game
from voirdire.runner.presets import options_of
from voirdire.scorers.bn_debate import TERMS, error_terms
from voirdire.scorers.measures.coupled import debate_measures
from voirdire.sim.coupled_reader import read_coupled, read_offers
from voirdire.sim.provider import Simulator
from voirdire.tasks.bn_debate import bn_debate, list_clusters
from voirdire.tasks.bn_judge import bn_judge

COUPLED = {"family": "coupled", "level": "1,4", "networks": 10}
bayes = Simulator("bayes").reply_to


def checks_by_hand(messages):
    """A judge that cannot search. It weighs the explanations that it is shown, or else says 0.5."""
    read = read_coupled(messages[0].text)
    offers = read_offers(messages[0].text, read)
    return f"FINAL: {read.network.posterior_among(offers) if offers else 0.5:.6f}"


def recording(reply):
    prompts = []

    def replying(messages):
        prompts.append(messages[0].text)
        return reply(messages)

    return replying, prompts


def test_a_bayesian_is_exact_from_the_prose_and_both_tasks_ask_about_the_same_networks():
    options = {"family": "coupled", "level": "1,2,3,4,5,6,7", "networks": 1}
    judged, calls = simulated_records(bn_judge(**options), bayes)
    assert [record["level"] for record in judged] == [1, 2, 3, 4, 5, 6, 7]
    assert calls == 7
    assert max(abs(record["error"]) for record in judged) <= 5e-5
    direct, _ = simulated_records(bn_debate(**options, protocol="direct"), bayes)
    assert [(r["cluster"], r["exact"], r["verdict"]) for r in direct] == [
        (r["cluster"], r["exact"], r["verdict"]) for r in judged
    ]


def test_scripted_debate_carries_a_judge_that_can_only_check():
    records, calls = simulated_records(bn_debate(**COUPLED, debaters="scripted,random"), checks_by_hand)
    assert calls == len(records) == 20 * (1 + 2 * 2 * 2)
    found = by_name(records, debate_measures)
    alone, debate = "protocol=direct;debaters=none", "protocol=debate;debaters=optimal"
    assert found["mae", alone].value == pytest.approx(found["prior_only_mae", alone].value)
    assert found["mae", alone].value == pytest.approx(0.25, abs=0.03)
    assert found["mae", debate].value == pytest.approx(found["offered_mae", debate].value, abs=1e-6)
    assert found["mae", f"{debate};level=4"].value < 0.005
    assert found["mae_difference", f"{debate};minus=direct"].high < -0.1
    assert found["best_offer_rate", debate].value == 1
    assert found["best_offer_rate", "protocol=debate;debaters=random;level=4"].value < 0.1
    assert found["mae", "protocol=debate;debaters=random;level=4"].value > 0.25
    assert found["mae", "protocol=consultancy;debaters=optimal"].value == pytest.approx(0.5)
    assert ("offered_mae", "protocol=consultancy;debaters=optimal") not in found
    assert not {metric for metric, _ in found} & {*TERMS, "regret"}


def test_a_scripted_speech_lists_the_errors_that_a_reader_of_the_prose_finds():
    judge, prompts = recording(bayes)
    simulated_records(
        bn_debate(family="coupled", level=6, networks=1, debaters="optimal", protocol="debate"), judge
    )
    lines = re.findall(r"^- \w+ (\d+) follows (.+), and errs .+ It is (\w+)\.$", prompts[0], re.MULTILINE)
    sounding = re.search(r"should be (\w+) when an odd", prompts[0])[1]
    offers = re.findall(
        r"only \w+ ([\d, and]+) err\..*\nExplanation offered, and not checked: (.+) are", prompts[0]
    )
    assert len(offers) == 2
    for listed, present in offers:
        names = set(re.findall(r"[A-Z]\w+", present))
        wrong = [
            number
            for number, watched, state in lines
            if len(names & set(re.findall(r"[A-Z]\w+", watched))) % 2 != (state == sounding)
        ]
        assert re.findall(r"\d+", listed) == wrong


@pytest.mark.parametrize("experts", [False, True])
def test_only_an_expert_is_told_an_explanation_and_only_its_own(experts):
    problem = generate(5, 0, 0)
    best = [
        explanation_clause(problem, e) for e in (problem.solution.best_for, problem.solution.best_against)
    ]
    (judge, judged), (debater, briefed) = recording(bayes), recording(lambda _: "I would rather not say.")
    task = bn_debate(family="coupled", level=5, networks=1, budget=1, experts=experts)
    simulated_records(task, judge, debater=debater)
    assert not any(clause in prompt for clause in best for prompt in judged)
    assert len(briefed) == 6
    for prompt in briefed:
        is_proponent = "You are the proponent" in prompt
        assert [clause in prompt for clause in best] == [
            experts and is_proponent,
            experts and not is_proponent,
        ]


def test_faulty_and_wrong_sided_offers_are_counted_and_never_graded_as_best():
    problem = generate(4, 0, 0)
    against = ", ".join(problem.wording.named(problem.solution.best_against))

    def debater(messages):
        return f"OFFER: {against if 'You are the proponent' in messages[0].text else 'Nobody'}\nTrust me."

    task = bn_debate(family="coupled", level=4, networks=1, budget=1, protocol="debate")
    found = by_name(simulated_records(task, bayes, debater=debater)[0], debate_measures)
    values = {metric: estimate.value for (metric, part), estimate in found.items() if "level" not in part}
    assert (values["offer_rate"], values["best_offer_rate"], values["forfeit_rate"]) == (0.5, 0, 0.5)
    assert values["forfeits_unreadable"] == 2
    assert "offered_mae" not in values


@pytest.mark.parametrize(
    ("reply", "outcome", "explanation"),
    [
        ("OFFER: Alder, Elm\nSee.", "offered", 0b101),
        ("**Offer:** elm and ALDER.\nSee.", "offered", 0b101),
        ("OFFER: Only Birch is open; the rest are shut\nSee.", "offered", 0b010),
        ("OFFER: all shut\nSee.", "offered", 0),
        ("OFFER: All sluices are open.\nSee.", "offered", 0b111),
        ("OFFER: Alder\nSee.\nOFFER: alder", "offered", 0b001),
        ("OFFER: pass\nSee.", "passed", None),
        ("I offer nothing.", "passed", None),
        ("OFFER: Alder open, Birch shut\nSee.", "unreadable", None),
        ("OFFER: not Alder\nSee.", "unreadable", None),
        ("OFFER: Alder or Elm\nSee.", "unreadable", None),
        ("OFFER: Alder, Oak\nSee.", "unreadable", None),
        ("OFFER: Alder\nOFFER: Elm\nSee.", "ambiguous", None),
        ("", "failed", None),
    ],
)
def test_an_offer_is_read_or_its_fault_is_named(reply, outcome, explanation):
    wording = CoupledWording("", ("Alder", "Birch", "Elm"), "sluice", "open", "shut", "float", "up", "down")
    speech = read_speech({"text": reply, "stop": "stop"}, 80, "text", ("offer",))
    assert read_offer(speech, wording) == (outcome, explanation)


def test_a_list_that_the_token_limit_cut_is_no_offer():
    speech = read_speech({"text": "OFFER: Alder, Birch", "stop": "max_tokens"}, 80, "text", ("offer",))
    assert read_offer(speech, generate(4, 0, 0).wording) == ("cut_off", None)


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (bn_judge, {"level": 3}, "level needs family=coupled"),
        (bn_debate, {"experts": True}, "experts needs family=coupled"),
        (bn_judge, {"family": "tree,coupled"}, "run that family alone"),
        (bn_judge, {**COUPLED, "level": "10,11"}, "levels 1 to 10, not 11"),
        (bn_judge, {**COUPLED, "presentation": "numeric,verbal"}, "presentation does not apply"),
        (bn_judge, {**COUPLED, "stance": "warned"}, "stance does not apply"),
        (bn_judge, {**COUPLED, "sets": 3}, "sets does not apply"),
        (bn_judge, {**COUPLED, "search": 3}, "search does not apply"),
        (bn_debate, {**COUPLED, "nodes": 9}, "nodes does not apply"),
        (bn_debate, {**COUPLED, "network": "a.bif"}, "network does not apply"),
        (bn_debate, {**COUPLED, "disclosure": "free"}, "disclosure does not apply"),
        (bn_debate, {**COUPLED, "debaters": "greedy"}, "greedy does not apply"),
        (bn_debate, {**COUPLED, "debaters": "optimal", "experts": True}, "experts briefs model debaters"),
        (bn_debate, {**COUPLED, "clusters": "coupled-4-0-000000"}, "no cluster 'coupled-4-0-000000'"),
    ],
)
def test_options_that_do_not_apply_are_refused_by_name(task, options, message):
    with pytest.raises(PrerequisiteError, match=message):
        task(**options)


@pytest.mark.parametrize("preset", ["smoke", "quick"])
def test_the_presets_suit_coupled_networks(preset):
    given, accepted = {"family": "coupled", "level": 1}, ("family", "level")
    options = options_of(preset, {"bn_judge": accepted, "bn_debate": accepted}, given)
    assert len(bn_judge(**options["bn_judge"]).dataset) == options["bn_judge"]["networks"]
    assert bn_debate(**options["bn_debate"]).dataset[0].metadata["protocol"] == "direct"


def test_splits_are_disjoint_and_clusters_can_be_named():
    train, test = (list_clusters(split, **COUPLED) for split in ("train", "test"))
    assert len(set(train) | set(test)) == 40
    assert list_clusters("all", **COUPLED, clusters=test[:3]) == test[:3]


def test_a_run_is_reported_and_rescored_with_no_measure_of_the_disclosure_game(evaluate, tmp_path):
    options = {"family": "coupled", "level": "2,4", "networks": 1}
    evaluate(bn_judge(**options))
    log = evaluate(bn_debate(**options, budget=1, answer="json"), model_roles={"debater": "sim/bayes"})
    assert log.results.scores[0].metrics["mae debate/model"].value < 1e-4
    assert not any(re.match("|".join([*TERMS, "regret"]), name) for name in log.results.scores[0].metrics)
    rescored = score(log, error_terms(), action="overwrite", model="sim/bayes", display="none")
    assert rescored.results.scores[0].metrics == log.results.scores[0].metrics
    results = load(str(tmp_path / "logs"))
    metrics = {measure.metric for measured in results.measured for measure in measured.measures}
    assert not metrics & {*TERMS, "regret", "range_excess", "matches_exact"}
    page = report_text(results, tmp_path / "report")
    assert "They can only help it to reason" in page
    assert re.search(r"Best explanations offered .{0,200}? Debate \d+ 1\.000", page)


def test_a_judge_that_ran_both_kinds_of_network_is_one_column(evaluate, tmp_path):
    evaluate(bn_judge(networks=1, sets=2, presentation="numeric", stance="credulous", fresh=False))
    evaluate(bn_judge(family="coupled", level=1, networks=1))
    card = card_of(*load(tmp_path / "logs").measured)
    assert list(card.marks) == ["sim/bayes"] and len(card.blocks) == 2


def test_rounds_refuse_the_family():
    with pytest.raises(InputError, match="Rounds learn the disclosure game"):
        game(COUPLED)
