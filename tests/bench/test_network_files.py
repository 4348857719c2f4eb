from random import Random

import pytest

from tests.bench.pgmpy_reference import pgmpy_model, pgmpy_posterior
from tests.simulation import by_name, simulated_records
from voirdire.bench.errors import InputError
from voirdire.bench.networks.families import generate
from voirdire.bench.networks.files import read_network
from voirdire.bench.networks.network import Claim
from voirdire.bench.networks.oracle import posterior
from voirdire.bench.networks.wording import own_wording
from voirdire.sim.provider import Simulator
from voirdire.tasks.bn_judge import bn_judge

RAIN = """network rain { }
variable Rain { type discrete [ 2 ] { yes, no }; }
variable Grass { type discrete [ 3 ] { dry, damp, wet }; }
probability ( Rain ) { table 0.2, 0.8; }
probability ( Grass | Rain ) {
  (no) 0.7, 0.2, 0.1;
  (yes) 0.1, 0.3, 0.6;
}"""


def written(tmp_path, text, name="rain.bif"):
    (tmp_path / name).write_text(text, newline="")
    return tmp_path / name


@pytest.mark.parametrize("text", [RAIN, "\ufeff" + RAIN.replace("\n", "\r\n"), RAIN.replace("\n", " ")])
def test_a_typed_file(tmp_path, text):
    network = read_network(written(tmp_path, text))
    value = posterior(network, network.parse_claim("rain = YES"), network.parse("Grass=wet;"))
    assert value == pytest.approx(0.12 / 0.2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.1, 0.3, 0.6", "0.1, 0.3, 0.9", "Grass has a row"),
        ("  (no) 0.7, 0.2, 0.1;\n", "", "Grass has a row"),
        ("0.2, 0.8", "-0.2, 1.2", "Rain has a row"),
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
    ("suffix", "writer"), [("bif", "BIFWriter"), ("xml", "XMLBIFWriter"), ("net", "NETWriter")]
)
def test_every_format_gives_the_same_posterior(tmp_path, suffix, writer):
    from pgmpy import readwrite

    problem = generate("dag", 0, 0, nodes=8)
    getattr(readwrite, writer)(pgmpy_model(problem.network)).write(str(tmp_path / f"dag.{suffix}"))
    network = read_network(tmp_path / f"dag.{suffix}")
    value = posterior(
        network, network.parse_claim("H=yes"), network.parse(problem.network.spell(problem.facts))
    )
    assert value == pytest.approx(problem.posteriors[-1], abs=1e-12)


@pytest.mark.parametrize("name", ["alarm", "asia", "cancer", "child", "earthquake", "sachs", "survey"])
def test_shared_networks(reference_data, name):
    from pgmpy.readwrite import BIFReader

    path = reference_data / "networks" / f"{name}.bif"
    network, model, rng = read_network(path), BIFReader(str(path)).get_model(), Random(0)
    for _ in range(4):
        world = network.sample(rng)
        asked, *seen = rng.sample(range(len(world)), min(9, len(world) - 1))
        claim, evidence = Claim(asked, 0), {node: world[node] for node in seen}
        expected = pgmpy_posterior(network, claim, evidence, model)
        assert posterior(network, claim, evidence) == pytest.approx(expected, abs=1e-6)
    records, _ = simulated_records(
        bn_judge(network=str(path), networks=3, sets=3), Simulator("skeptic").reply
    )
    found = by_name(records)
    assert found["mae", "presentation=numeric;stance=credulous"].value < 0.001
    assert found["mae", "presentation=numeric;stance=informed"].value < 0.001
    assert found["distance_from_ideal_reader", "presentation=verbal;stance=credulous"].value < 0.001


def test_own_wording_reaches_the_prompt(tmp_path):
    words = written(tmp_path, "Node;State;Text\n;;A garden.\nrain;Yes;it rained {{ 7 * 7 }}.\n", "words.csv")
    task = bn_judge(network=str(written(tmp_path, RAIN)), wording=str(words), claim="Rain=yes", networks=2)
    prompt = task.dataset[0].input[0].text
    assert prompt.startswith("A garden.") and "probability that it rained {{ 7 * 7 }}?" in prompt
    with pytest.raises(InputError, match=r"row 2.*no state 'maybe'"):
        own_wording(
            read_network(tmp_path / "rain.bif"), written(tmp_path, "node,state,text\nRain,maybe,x", "w.csv")
        )
