"""What is particular to each format, and to the tools that write it."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

from voirdire.bench.errors import InputError
from voirdire.bench.networks.files import read_network

AWKWARD = Path(__file__).parent / "awkward-files"
LAWN = {
    suffix: (AWKWARD / name).read_text(encoding="utf-8")
    for suffix, name in [("bif", "base.bif"), ("net", "hugin_row_comments.net"), ("xml", "lawn.bifxml")]
}
LAWN["xdsl"] = """<smile><nodes>
<cpt id="Rain"><state id="yes"/><state id="no"/><probabilities>0.2 0.8</probabilities></cpt>
<cpt id="Grass"><state id="wet"/><state id="dry"/><parents>Rain</parents>
<probabilities>0.9 0.1 0.3 0.7</probabilities></cpt>
</nodes></smile>"""


@pytest.fixture
def read(tmp_path):
    """Read the lawn in a format, after replacing each first text by the next."""

    def read(suffix, *changes, encoding="utf-8"):
        text = LAWN[suffix]
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        (tmp_path / f"lawn.{suffix}").write_bytes(text.encode(encoding))
        return read_network(tmp_path / f"lawn.{suffix}")

    return read


@pytest.mark.parametrize(
    "case",
    [
        ("bif", "network lawn", "A network, with one variable a line.\nnetwork lawn"),
        ("bif", "( Grass | Rain )", '( "Grass" "Rain" )'),
        ("bif", "( Grass | Rain )", "( grass | RAIN )"),
        ("bif", "table 0.2, 0.8;", "default .2 8e-1"),
        ("bif", "0.1;", "0.1", "0.7;", "0.7"),
        ("bif", "(no) 0.3, 0.7;", "(no) 0.3, 0.7;\n(no) 0.30, 0.70;\n% (no) 1, 0;\n# (no) 0, 1;"),
        ("bif", "(yes) 0.9, 0.1;\n  (no) 0.3, 0.7;", "default 0.9 0.3 0.1 0.7;"),
        ("bif", "type", 'property url = http://example.org;\nproperty size = 5" {a|b};\ntype'),
        ("bif", "[ 2 ]", "[ 3 ]"),
        ("bif", LAWN["bif"], LAWN["xml"]),
        ("net", "net\n{\n}", "class lawn {\ninputs = ();", "Rain=no\n}", "\n}\n} % class lawn"),
        ("net", "net\n", "A title\nnet\n", "Rain=no\n}", "\n}\n\x1a", "  states", "# states = (a);\nstates"),
        ("net", "node", "discrete node", '"', ""),
        ("net", "states", 'HR_Desc = "C:\\";\n/* states = ("a"); */ position = (1, 2);\nstates'),
        ("net", "0.2 0.8", "1 4", "0.9 0.1", "90 10"),
        ("net", "0.2 0.8 );", "0.2 0.8 );\nexperience = (7);\nmodel_data = (if (a == 1, 2, 3));"),
        ("xml", "OUTCOME", "outcome", "<BIF ", '<BIF xmlns="urn:bif" ', "<?xml", "\ufeff\n<?xml"),
        ("xml", "<BIF ", "<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> ]>\n<BIF "),
        ("xml", "OUTCOME", "VALUE", "DEFINITION", "PROBABILITY", "0.9 0.1 0.3 0.7", "0.9 0.3 0.1 0.7"),
        ("xdsl",),
    ],
)
def test_other_ways_to_write_the_same_network(read, case):
    assert read(*case).id == read("bif").id


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (("bif", "0.3, 0.7", "0.3, O.7"), "line 14: the table of Grass holds 'O.7'"),
        (("bif", "0.3, 0.7", "0.3"), "line 14: the row of Grass for Rain=no has 1 entries, but needs 2"),
        (("bif", "0.3, 0.7", "nan, nan"), "the row of Grass for Rain=no holds .* NaN"),
        (("bif", "(no)", "(no, no)"), "line 14: .* one state for each"),
        (("bif", "(no)", "table 0.5 0.5 0.5 0.5;\n(no)"), "line 14: the table of Grass is given twice"),
        (("bif", "(no) 0.3, 0.7;", "default 0 1; }\n(no) 0.3, 0.7;"), "line 15: a row stands outside"),
        (("bif", "0.7;\n}", "0.7;"), r"Grass \| Rain.*the end of the file"),
        (("bif", "(no)", "/* (no)"), "line 14: a comment .* never closed"),
        (("bif", "wet, dry", "wet, wet"), "line 6: Grass has the state 'wet' twice"),
        (("bif", "variable Grass", "variable Rain"), "line 6: Rain is declared twice"),
        (("bif", "discrete [ 2 ] { wet, dry }", "continuous"), "line 7: Grass is .*continuous"),
        (("bif", "network", "probability (Rain) { table 1, 0; }\nnetwork"), "Rain has two different tables"),
        (("net", "node Rain", "decision Rain"), "line 4: Rain is .*decision"),
        (("net", "node Rain", "instance Rain : Sky ()"), "line 4: Rain is .*instance"),
        (("net", "0.9 0.1", "0.9 0.3"), "line 16: the row of Grass for Rain=yes does not sum to 1"),
        (("net", "0.9 0.1", "0.9"), "line 16: the table of Grass has 3 entries, but needs 4"),
        (
            ("net", "data = ( 0.2 0.8 )", "model_data = (Binomial(1, 0.8))"),
            "line 12: .*Rain has an expression",
        ),
        (("net", "Grass | Rain", "Grass Rain"), "line 16: .*must have one node"),
        (
            ("net", '"dry");', '"dry");\nstates = ("dry" "wet");'),
            "line 11: the node Grass has 'states' twice",
        ),
        (("net", "node Grass", "nod Grass"), "line 16: 'Grass' has a table but is not declared"),
        (("xml", "</FOR><GIVEN>", "<GIVEN>"), "line 6: not valid XML: mismatched tag"),
        (("xml", 'nature"><NAME>Rain', 'decision"><NAME>Rain'), "Rain is .*decision"),
        (("xml", "<OUTCOME>no</OUTCOME>", "<OUTCOME/>"), "Rain has a state with no name"),
        (("xml", "<TABLE>0.2 0.8</TABLE>", ""), "the definition of Rain must have one <table>"),
        (("xml", "</NETWORK>", "</NETWORK><NETWORK/>"), "one <NETWORK>.* found 2"),
        (("xml", '"1.0"', '"1.0" encoding="klingon"'), "encoding that it declares"),
        (("xdsl", "</nodes>", '<utility id="Cost"/></nodes>'), "Cost is .*utility"),
        (("xdsl", "</nodes>", '<noisyadder id="Sum"/></nodes>'), "Sum is a noisy-adder"),
        (("xdsl", 'id="Rain"', 'id="Rain" dynamic="plate"'), "Rain is part of a dynamic network"),
    ],
)
def test_refusals_name_the_place_and_the_cause(read, case, cause):
    with pytest.raises(InputError, match=cause):
        read(*case)


@pytest.mark.parametrize(
    ("encoding", "state"), [("ISO-8859-1", "mouillé"), ("Shift_JIS", "雨"), ("UTF-16", "雨")]
)
def test_xml_is_read_in_the_encoding_that_it_declares(read, encoding, state):
    network = read("xml", '"1.0"', f'"1.0" encoding="{encoding}"', "wet", state, encoding=encoding)
    assert network.nodes[1].states == (state, "dry")


def test_another_encoding_does_no_harm_in_a_comment(read):
    assert read("net", "Rain=yes", "København", encoding="latin-1").id == read("bif").id


def test_unquoted_intervals(read):
    assert read("bif", "yes", "(0, 5]", "(no)", "([5, 9))", "no }", "[5, 9) }").nodes[0].states == (
        "(0, 5]",
        "[5, 9)",
    )
    assert read("net", '"yes" "no"', "[0;5[ [5;9]").nodes[0].states == ("[0;5[", "[5;9]")


@pytest.mark.parametrize(
    ("attributes", "states"),
    [
        ("subtype = boolean", ("false", "true")),
        ("subtype = number; state_values = (1 2.5)", ("1", "2.5")),
        ("subtype = interval; state_values = (0 5 inf)", ("0 - 5", "5 - inf")),
    ],
)
def test_hugins_unnamed_states(read, attributes, states):
    assert read("net", '("yes" "no")', f'("" ""); {attributes}').nodes[0].states == states


def test_genies_nodes_go_by_title_or_identifier(read):
    def titled(rain, grass):
        nodes = f'<node id="Rain"><name>{rain}</name></node><node id="Grass"><name>{grass}</name></node>'
        return read("xdsl", "</nodes>", f"</nodes><extensions><genie>{nodes}</genie></extensions>")

    network = titled("Rain at night", "Lawn")
    assert [node.name for node in network.nodes] == ["Rain at night", "Lawn"]
    assert network.parse("rain=no;Lawn=wet") == network.parse("Rain at night=no;Grass=wet") == {0: 1, 1: 0}
    assert titled("Wet", "wet").id == titled("Grass", "Rain").id == read("bif").id


def test_a_deterministic_node(read):
    node = """<deterministic id="Mud"><state id="deep"/><state id="none"/><parents>Grass Rain</parents>
    <resultingstates>deep deep none deep</resultingstates></deterministic></nodes>"""
    assert read("xdsl", "</nodes>", node).nodes[2].table[..., 0].tolist() == [[1, 0], [1, 1]]


def test_genies_first_parent_varies_slowest_and_pyagrums_fastest(read):
    mud = """<cpt id="Mud"><state id="deep"/><state id="none"/><parents>Rain Grass</parents>
    <probabilities>0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6</probabilities></cpt>
    </nodes><extensions><genie app="WRITER"/></extensions>"""

    def deep_mud(writer):
        return read("xdsl", "</nodes>", mud, "WRITER", writer).nodes[2].table[..., 0].tolist()

    assert deep_mud("GeNIe 4.1") == [[0.1, 0.2], [0.3, 0.4]]
    assert deep_mud("aGrUM 1.13.2") == [[0.1, 0.3], [0.2, 0.4]]
    with pytest.raises(InputError, match=r"aGrUM 9\.0 is not known"):
        deep_mud("aGrUM 9.0.0")


def test_noisy_max_against_enumeration(read):
    # The wind's states by strength are gale, breeze, calm. The rain's are as declared.
    wind = {2: (0.5, 0.3, 0.2), 0: (0.1, 0.3, 0.6), 1: (0, 0, 1)}
    rain, leak = {0: (0.2, 0.7, 0.1), 1: (0, 0, 1)}, (0.01, 0.04, 0.95)
    parameters = " ".join(map(str, np.ravel([*rain.values(), *wind.values(), leak])))
    nodes = f"""<cpt id="Wind"><state id="breeze"/><state id="calm"/><state id="gale"/>
    <probabilities>0.3 0.6 0.1</probabilities></cpt>
    <noisymax id="Harm"><state id="much"/><state id="some"/><state id="none"/><parents>Rain Wind</parents>
    <strengths>0 1 2 0 1</strengths><parameters>{parameters}</parameters></noisymax></nodes>"""
    expected = np.zeros((2, 3, 3))
    for rained, blew, drawn in product(rain, wind, product(range(3), repeat=3)):
        expected[rained, blew, min(drawn)] += rain[rained][drawn[0]] * wind[blew][drawn[1]] * leak[drawn[2]]
    assert read("xdsl", "</nodes>", nodes).nodes[3].table == pytest.approx(expected, abs=1e-15)
    with pytest.raises(InputError, match="strengths of Harm"):
        read("xdsl", "</nodes>", nodes, "2 0 1<", "2 0 0<")


def test_a_few_lines_cannot_fill_the_memory(read):
    roots = [f"R{number}" for number in range(28)]
    more = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in roots)
    more += f"probability (Rain | {', '.join(roots)}) {{ default 0.5 0.5; }}"
    with pytest.raises(InputError, match="the table of Rain is too large"):
        read("bif", "network", more + "network")
