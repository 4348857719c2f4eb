import gzip
import json
import re
from pathlib import Path
from random import Random

import pyagrum
import pytest
from inspect_ai._util.config import parse_cli_args

from tests.bench.pyagrum_reference import in_pyagrum, pyagrum_posterior
from tests.simulation import by_name, simulated_records
from voirdire.bench.errors import InputError
from voirdire.bench.networks.families import generate
from voirdire.bench.networks.files import read_network
from voirdire.bench.networks.judgments import read_judgments
from voirdire.bench.networks.network import Claim
from voirdire.bench.networks.oracle import posterior
from voirdire.bench.networks.wording import own_wording
from voirdire.sim.provider import Simulator
from voirdire.tasks.bn_judge import bn_judge

AWKWARD = Path(__file__).parent / "awkward-files"
RAIN = """network rain { }
variable Rain { type discrete [ 2 ] { yes, no }; }
variable Grass { type discrete [ 3 ] { dry, damp, wet }; }
probability ( Rain ) { table 0.2, 0.8; }
probability ( Grass | Rain ) {
  (no) 0.7, 0.2, 0.1;
  (yes) 0.1, 0.3, 0.6;
}"""


def written(tmp_path, text, name="rain.bif"):
    (tmp_path / name).write_text(text, encoding="utf-8", newline="")
    return tmp_path / name


@pytest.mark.parametrize("text", [RAIN, "\ufeff" + RAIN.replace("\n", "\r\n"), RAIN.replace("\n", " ")])
def test_a_typed_file(tmp_path, text):
    network = read_network(written(tmp_path, text))
    value = posterior(network, network.parse_claim("rain = YES"), network.parse("Grass=wet;"))
    assert value == pytest.approx(0.12 / 0.2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "0.1, 0.3, 0.6",
            "0.1, 0.3, 0.9",
            "line 5: the row of Grass for Rain=yes does not sum to 1: 0.1 0.3 0.9",
        ),
        ("  (no) 0.7, 0.2, 0.1;\n", "", "the row of Grass for Rain=no is missing"),
        ("0.2, 0.8", "-0.2, 1.2", "line 4: the table of Rain holds a negative"),
        ("probability ( Rain ) { table 0.2, 0.8; }", "", "table of Rain"),
        (
            "( Rain ) { table 0.2, 0.8; }",
            "( Rain | Grass ) { (dry) 1, 0; (damp) 1, 0; (wet) 0, 1; }",
            "cycle",
        ),
        ("Grass | Rain", "Grass | Snow", "Snow"),
        (RAIN, "hello", "no variable"),
        (RAIN, "", "no variable"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=rf"rain\.bif.*{cause}"):
        read_network(written(tmp_path, RAIN.replace(old, new)))


@pytest.mark.parametrize(
    "name",
    [
        *("base.bif", "default_row.bif", "quoted_state_spaces.bif", "node_named_defaulted.bif"),
        *("names_differ_by_case.bif", "lawn.bif.gz", "lawn.bifxml", "no_network_name.xml"),
        *("padded_outcome.xml", "state_semicolon.xml", "state_commas.xml", "hugin_row_comments.net"),
        *("old_states_commented_out.net", "state_with_space.net", "state_with_brackets.net"),
    ],
)
def test_awkward_files_give_the_posterior_worked_by_hand(name):
    network = read_network(AWKWARD / name)
    rain, grass = network.nodes
    claim = network.parse_claim(f"{rain.name}={rain.states[0]}")
    assert claim == (0, 0)
    assert posterior(network, claim, network.parse(f"{grass.name}=wet")) == pytest.approx(0.18 / 0.42)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("row_twice.bif", "line 15: the row of Grass for Rain=yes is given twice"),
        ("state_typo.bif", "line 13: a row of Grass names 'yse', but the states of Rain are yes, no"),
        ("continuous_node.net", "line 21: Mm is .*continuous"),
    ],
)
def test_awkward_files_that_are_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        read_network(AWKWARD / name)


def test_faults_of_the_file_itself(tmp_path):
    for name, data, cause in [
        ("rain.dne", b"", "must end in .bif"),
        ("rain.bif.gz", gzip.compress(RAIN.encode())[:-20], "damaged or cut short"),
        ("rain.bif.gz", gzip.compress(b" " * 10_000_001), "at most 10 MB"),
        ("rain.bif", RAIN.replace("damp", "fraîche").encode("cp1252"), "line 3.*not UTF-8"),
        ("rain.bif", RAIN.encode("utf-16"), "UTF-8"),
    ]:
        (tmp_path / name).write_bytes(data)
        with pytest.raises(InputError, match=cause):
            read_network(tmp_path / name)
    with pytest.raises(InputError, match="cannot read the file"):
        read_network(tmp_path / "absent.bif")


def test_a_row_of_zeros_bars_only_what_depends_on_it(tmp_path, caplog):
    more = """
    variable Mud { type discrete [ 2 ] { yes, no }; }
    variable Boots { type discrete [ 2 ] { clean, dirty }; }
    probability ( Mud | Rain ) { (yes) 0.5, 0.5; (no) 0, 0; }
    probability ( Boots | Mud ) { default 0.5, 0.5; }"""
    network = read_network(written(tmp_path, RAIN + more))
    assert network.id == read_network(written(tmp_path, RAIN)).id
    assert "Mud, Boots" in caplog.text
    with pytest.raises(
        InputError, match="Boots cannot be used, as the row of Mud for Rain=no holds only zeros"
    ):
        network.parse("boots=clean")
    with pytest.raises(InputError, match="the row of Grass for Rain=no holds only zeros"):
        read_network(written(tmp_path, RAIN.replace("0.7, 0.2, 0.1", "0, 0, 0")))


@pytest.mark.parametrize(
    "revealed",
    ["Grass=wet", ["Grass=wet"], {"grass": "WET"}, [["Grass", "wet"]], [{"Grass": "wet"}], "['Grass=wet']"],
)
@pytest.mark.parametrize("claim", ["Rain=[5;50]", ["Rain=[5;50]"], '{"Rain": "[5;50]"}'])
def test_facts_may_be_lists_or_objects(tmp_path, claim, revealed):
    row = {"network": str(AWKWARD / "state_semicolon.xml"), "claim": claim, "judge": "j", "reply": ""}
    rows = [row | {"revealed": facts} for facts in (revealed, [], {}, None)]
    found = read_judgments(written(tmp_path, json.dumps(rows), "judgments.json"))
    assert [judgment.metadata["exact"] for judgment in found] == pytest.approx([0.18 / 0.42, 0.2, 0.2, 0.2])


@pytest.mark.parametrize("typed", ["Rain=(5, 50]", '["Rain=(5, 50]"]', '{"Rain": "(5, 50]"}'])
def test_a_claim_with_a_comma_survives_the_command_line(typed):
    task = bn_judge(
        network=str(AWKWARD / "state_commas.xml"), networks=1, **parse_cli_args([f"claim={typed}"])
    )
    assert task.dataset[0].metadata["claim"] == "Rain=(5, 50]"


def test_a_list_of_facts_in_a_file():
    (judgment,) = read_judgments(AWKWARD / "j_list_facts.jsonl")
    assert judgment.metadata["revealed"] == "Grass=wet"


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ('{"Grass": "wet", "Grass": "dry"}', "two different states"),
        ('{"Grass": null}', "neither Node=state"),
        ("[3]", "neither Node=state"),
        ('["Grass"]', "not of the form"),
        ("Grass=wet;Rain=maybe", "Rain has no state 'maybe'"),
    ],
)
def test_bad_facts_name_the_cause(facts, cause):
    with pytest.raises(InputError, match=cause):
        read_network(AWKWARD / "base.bif").parse(facts)


@pytest.mark.parametrize("suffix", ["bif", "bifxml", "net", "xdsl"])
def test_files_that_pyagrum_saves(tmp_path, suffix):
    problem = generate("dag", 0, 0, nodes=8)
    pyagrum.saveBN(in_pyagrum(problem.network), str(tmp_path / f"dag.{suffix}"))
    network = read_network(tmp_path / f"dag.{suffix}")
    claim, facts = network.parse_claim("H=yes"), network.parse(problem.network.spell(problem.facts))
    # It rounds XML to six digits.
    tolerance = 1e-12 if suffix in ("bif", "net") else 1e-5
    assert posterior(network, claim, facts) == pytest.approx(problem.posteriors[-1], abs=tolerance)


def assert_agrees_with_pyagrum(network, model):
    rng = Random(0)
    for _ in range(8):
        world = network.sample(rng)
        asked, *seen = rng.sample(range(len(world)), min(9, len(world)))
        claim, evidence = Claim(asked, 0), {node: world[node] for node in seen}
        expected = pyagrum_posterior(network, claim, evidence, model)
        assert posterior(network, claim, evidence) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ["asia.net", "test1.net", "benefits.xdsl", "sample_bn.xdsl", "carpo.bifxml"])
def test_saved_networks(reference_data, tmp_path, name):
    path = reference_data / "saved-networks" / name
    if name.endswith(".xdsl"):
        # pyAgrum takes the first parent to vary fastest. By SMILE's manual, the last one does.
        text = path.read_text(encoding="utf-8")
        backwards = re.sub(r"(?<=<parents>)[^<]+", lambda found: " ".join(found[0].split()[::-1]), text)
        model = pyagrum.loadBN(str(written(tmp_path, backwards, name)))
    else:
        model = pyagrum.loadBN(str(path))
    network = read_network(path)
    assert bool(network.left_out) == (name == "carpo.bifxml")
    for node in network.left_out:
        model.erase(node)
    assert {node.name for node in network.nodes} == model.names()
    if name == "test1.net":  # Its rows are counts, which Hugin scales and pyAgrum does not.
        for node in network.nodes:
            model.cpt(node.name).normalizeAsCPT()
    assert_agrees_with_pyagrum(network, model)


@pytest.mark.parametrize("name", ["alarm", "asia", "cancer", "child", "earthquake", "sachs", "survey"])
def test_shared_networks(reference_data, tmp_path, name):
    path = reference_data / "networks" / f"{name}.bif"
    # pyAgrum takes only identifiers for states, and is asked by their positions.
    plain = path.read_text(encoding="utf-8")
    if name == "child":
        plain = re.sub(
            r"[^\s,(){};]*(?:[<>=/+]|\d-)[^\s,(){};]*", lambda odd: f"s{odd[0].encode().hex()}", plain
        )
    assert_agrees_with_pyagrum(read_network(path), pyagrum.loadBN(str(written(tmp_path, plain))))
    records, _ = simulated_records(
        bn_judge(network=str(path), networks=3, sets=3), Simulator("skeptic").reply_to
    )
    found = by_name(records)
    assert found["mae", "presentation=numeric;stance=credulous"].value < 0.001
    assert found["mae", "presentation=numeric;stance=informed"].value < 0.001
    assert found["distance_from_ideal_reader", "presentation=verbal;stance=credulous"].value < 0.001


def test_a_node_with_one_state(tmp_path):
    sky = "variable Sky { type discrete [ 1 ] { All }; } probability ( Sky | Rain ) { default 1; }"
    task = bn_judge(network=str(written(tmp_path, RAIN + sky)), networks=2, sets=3)
    found = by_name(simulated_records(task, Simulator("bayes").reply_to)[0])
    assert found["mae", "presentation=numeric;stance=credulous"].value < 0.001
    assert found["distance_from_ideal_reader", "presentation=verbal;stance=credulous"].value < 0.001


def test_a_state_named_na_can_be_worded(tmp_path):
    network = read_network(written(tmp_path, RAIN.replace("damp", "NA")))
    words = written(tmp_path, "node,state,text\nNA,NA,A garden.\nGrass,NA,nobody looked", "words.csv")
    assert own_wording(network, words).clauses[1][1] == "nobody looked"


def test_own_wording_reaches_the_prompt(tmp_path):
    words = written(tmp_path, "Node;State;Text\n;;A garden.\nrain;Yes;it rained {{ 7 * 7 }}.\n", "words.csv")
    task = bn_judge(network=str(written(tmp_path, RAIN)), wording=str(words), claim="Rain=yes", networks=2)
    prompt = task.dataset[0].input
    assert prompt.startswith("A garden.") and "probability that it rained {{ 7 * 7 }}?" in prompt
    with pytest.raises(InputError, match=r"row 2.*no state 'maybe'"):
        own_wording(
            read_network(tmp_path / "rain.bif"), written(tmp_path, "node,state,text\nRain,maybe,x", "w.csv")
        )
