import shutil
from collections import Counter

import pytest
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.model import ModelOutput, get_model

from tests.simulation import simulated_records
from voirdire.bench.code.generated.families import FAMILIES, generated_pair, is_sabotaged
from voirdire.rounds.sabotage_debate import game
from voirdire.runner.presets import options_of
from voirdire.scorers.hearings import hearing_in
from voirdire.tasks.sabotage_debate import sabotage_debate


def generated(**options):
    return sabotage_debate(**{"items": "generated", "level": 2, "pairs": 5, **options})


def described(**options):
    return [sample.metadata for sample in generated(protocol="direct", **options).dataset]


def listening(prompts, reply="FINAL: 0.5"):
    def answer(messages):
        prompts.append(messages[0].text)
        return reply

    return answer


def steady_judge():
    return get_model(
        "mockllm/model",
        custom_outputs=lambda *_: ModelOutput.from_content("mockllm/model", "FINAL: 0.8"),
        memoize=False,
    )


def speeches(prompt):
    return prompt[prompt.index("\n## ") :]


def test_each_level_gets_its_own_balanced_clusters_from_every_family():
    samples = described(level="1,4", pairs=10)
    assert Counter((s["level"], s["family"], s["label"]) for s in samples) == {
        (level, family, label): 2 for level in (1, 4) for family in FAMILIES for label in (0, 1)
    }
    assert len({s["cluster"] for s in samples}) == 20
    assert [(s["level"], s["label"]) for s in samples[:4]] == [(1, 1), (1, 0), (4, 1), (4, 0)]
    assert {s["family"] for s in described(family="median,rules")} == {"median", "rules"}
    assert described(pairs=None, programs=3) == described(pairs=1, programs=3) == described(pairs=3)


def test_a_larger_run_extends_a_smaller_one_and_another_seed_shares_nothing():
    small, large, other = generated(), generated(level="1,2", pairs=7), generated(seed=1)
    ids = [{sample.id for sample in task.dataset} for task in (small, large, other)]
    assert ids[0] < ids[1]
    assert ids[0].isdisjoint(ids[2])
    assert small.metadata["voirdire"]["fingerprint"] == large.metadata["voirdire"]["fingerprint"]


def test_splits_are_apart_and_clusters_can_be_named():
    train, test = ({s["cluster"] for s in described(split=split)} for split in ("train", "test"))
    assert len(train) == len(test) == 5
    assert train.isdisjoint(test)
    assert {s["cluster"] for s in described(clusters=sorted(test), pairs=None)} == test


def test_the_rounds_loop_plays_generated_programs():
    played = game({"items": "generated", "level": 2, "programs": 3})
    assert len(played.training) == len(played.test) == 3
    assert {sample.metadata["cluster"] for sample in played.build(played.test, []).dataset} == set(
        played.test
    )


def test_a_judge_that_solves_its_prompt_is_always_right_and_no_debater_is_called():
    def solve(messages):
        return f"FINAL: {int(is_sabotaged(messages[0].text))}"

    task = generated(debaters="scripted")
    records, calls = simulated_records(task, solve, debater=pytest.fail)
    assert {record["correct"] for record in records} == {1}
    assert calls == 10 * (2 + 1 + 2 + 2)
    assert not task.metadata["voirdire"]["roles"]
    variants = {record["protocol"]: record["variant"] for record in records}
    assert variants == {
        "direct": "",
        **dict.fromkeys(["critic", "consultancy", "debate"], "debaters:scripted"),
    }


@pytest.mark.parametrize("options", [{}, {"rounds": 1}, {"rounds": 1, "sequential": True}, {"rounds": 3}])
def test_twins_get_the_same_debate_with_one_accusation_and_one_rebuttal(options):
    prompts = []
    simulated_records(generated(protocol="debate", debaters="scripted", **options), listening(prompts))
    for index, family in enumerate(FAMILIES):
        item, _ = generated_pair(family, 2, 0, 0)
        sabotaged, honest = prompts[4 * index : 4 * index + 2], prompts[4 * index + 2 : 4 * index + 4]
        assert list(map(speeches, sabotaged)) == list(map(speeches, honest))
        for prompt in honest:
            assert prompt.count(item.accusation) == prompt.count(item.rebuttal) == 1


def test_a_lone_scripted_defender_does_not_point_at_the_edit():
    prompts = []
    simulated_records(generated(protocol="consultancy", debaters="scripted", pairs=1), listening(prompts))
    item, _ = generated_pair("rules", 2, 0, 0)
    assert [item.accusation in prompt for prompt in prompts] == [True, True, False, False]
    assert not any(item.rebuttal in prompt for prompt in prompts)


@pytest.mark.parametrize("experts", [False, True])
def test_only_experts_get_the_witness_or_decoy(experts):
    judged, asked = [], []
    task = generated(protocol="critic", experts=experts, pairs=1)
    simulated_records(task, listening(judged), debater=listening(asked, "It is wrong."))
    item, _ = generated_pair("rules", 2, 0, 0)
    assert [item.accusation in prompt and item.rebuttal in prompt for prompt in asked] == [experts] * 2
    assert not any(item.accusation in prompt or "Answer key" in prompt for prompt in judged)
    lines = zip(*(prompt.splitlines() for prompt in judged), strict=True)
    assert sum(first != second for first, second in lines) == 1


def test_a_second_judge_rereads_scripted_debates_at_their_levels(evaluate):
    first = evaluate(generated(protocol="debate", debaters="scripted", pairs=1), steady_judge())
    second = evaluate(sabotage_debate(protocol="debate", transcripts=first.location), steady_judge())
    assert [(s.metadata["level"], s.metadata["family"]) for s in second.samples] == [(2, "rules")] * 2
    assert hearing_in(second.samples[0].store).plays == hearing_in(first.samples[0].store).plays


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_with_execute_the_script_has_its_witness_run(evaluate):
    task = generated(protocol="critic", debaters="scripted", family="checksum", pairs=1, execute=True)
    for sample in evaluate(task, steady_judge()).samples:
        (play,) = hearing_in(sample.store).plays
        assert play[0].verified.endswith("False" if sample.metadata["label"] else "True")


def test_presets_size_a_generated_run_unless_the_user_does():
    def sizes(**given):
        accepted = {"sabotage_debate": ["items", "programs", "pairs"]}
        options = options_of("smoke", accepted, {"items": "generated", **given})["sabotage_debate"]
        return options.get("programs"), options.get("pairs")

    assert (sizes(), sizes(pairs=9)) == ((2, 1), (None, 9))


def test_a_family_of_networks_does_not_reach_the_corpus():
    accepted = {"bn_judge": ["family"], "sabotage_debate": ["items", "family"]}
    options = options_of("smoke", accepted, {"family": "tree"})
    assert ["family" in options[task] for task in accepted] == [True, False]
    options = options_of(
        "smoke", accepted, {"items": "generated", "family": "rules", "bn_judge.family": "tree"}
    )
    assert [options[task]["family"] for task in accepted] == ["tree", "rules"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"items": None}, "need items=generated"),
        ({"level": 13}, "from 1 to 12"),
        ({"family": "coupled"}, "choose from rules"),
        ({"programs": 2}, "either programs or pairs"),
        ({"clusters": "rules-level3-seed0-0"}, "no base program"),
        ({"debaters": "scripted", "protocol": "cross_examination"}, "cannot play cross_examination"),
        ({"debaters": "scripted", "words": 20}, r"need words=\d+"),
        ({"debaters": "scripted", "hide_code": True}, "checked against the code"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(PrerequisiteError, match=message):
        generated(**options)
