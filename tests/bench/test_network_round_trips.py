"""Random networks with awkward names and comments, written in each format and read back."""

import gzip
import json
from contextlib import suppress
from itertools import product
from random import Random
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pytest

from voirdire.bench.errors import InputError
from voirdire.bench.networks.files import read_network

KEYWORDS = ["table", "default", "property", "variable", "probability", "type", "network", "node", "net"]
KEYWORDS += ["potential", "data", "states", "class", "discrete", "defaulted", "a", "A", "e", "Größe", "雨"]
BARE = [*KEYWORDS, "0", "1.5", "-1", "1e3", "<5", ">=7.5", "n/a", "12+", "50%", "#1", "very high", "it's"]
BARE += ["[5;50]", "(0_5]", "[0_5)", "f(x)", "a=b"]
ANY = [*BARE, "(5, 50]", "a,b", "x|y", "{z}", "};", "// no", "/* no */", 'a "b"', "C:\\", "<&>", "x;", "=="]
DECOYS = [
    'states = ("no" "yes");',
    "variable Ghost { type discrete [ 2 ] { a, b }; }",
    "(a) 0.5, 0.5; }",
    'an odd " mark',
    "data = ( 1 0 );",
    "50% of http://example.org",
]


def random_network(rng, node_names, state_names):
    """Each node's states, parents and table, in no particular order."""
    nodes = {}
    for name in rng.sample(node_names, rng.randint(1, 6)):
        states = rng.sample(state_names, rng.randint(2, 4))
        parents = rng.sample(list(nodes), min(len(nodes), rng.randint(0, 3)))
        shape = [len(nodes[parent][0]) for parent in parents]
        table = np.random.default_rng(rng.getrandbits(32)).dirichlet([0.3] * len(states), shape)
        nodes[name] = (states, parents, table)
    return dict(rng.sample(list(nodes.items()), len(nodes)))


def quoted(name):
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def listed(table, separator=" "):
    return separator.join(map(repr, table.ravel().tolist()))


def with_comments(rng, pieces, *styles):
    gaps = [" ", "\n", "\r\n\t", *(style % decoy for style in styles for decoy in rng.sample(DECOYS, 2))]
    return "".join(piece + rng.choice(gaps) for piece in pieces)


def as_bif(rng, nodes, spell=quoted):
    comma = rng.choice([", ", " "]) if spell is quoted else ", "
    blocks = []
    for name, (states, parents, table) in nodes.items():
        note = f"property {quoted(rng.choice(DECOYS))};"
        kind = ["type", "discrete", f"[{len(states)}]", "{", comma.join(map(spell, states)), "}", ";"]
        declared = [f"variable {spell(name)}", "{", note, *kind, "}"]
        rows = [
            [f"({comma.join(spell(nodes[p][0][s]) for p, s in zip(parents, row, strict=True))})", table[row]]
            for row in product(*map(range, table.shape[:-1]))
        ]
        if not parents or rng.random() < 0.3:
            rows = [["table", np.moveaxis(table, -1, 0)]]
        elif rng.random() < 0.5:
            rng.choice(rows)[0] = "default"
        rng.shuffle(rows)
        body = [piece for label, entries in rows for piece in (label, listed(entries, comma), ";")]
        header = spell(name) + (" | " if parents else "") + comma.join(map(spell, parents))
        blocks += [declared, ["probability", "(", header, ")", "{", *body, note, "}"]]
    rng.shuffle(blocks)
    pieces = ["network unknown {", "}", *(piece for block in blocks for piece in block)]
    return with_comments(rng, pieces, " // %s\n", " /* %s\n */ ")


def as_net(rng, nodes):
    def nested(table):
        return [
            "(",
            *([listed(table)] if table.ndim == 1 else (p for row in table for p in nested(row))),
            ")",
        ]

    pieces = ["net", "{", "node_size = (80 40);", "}"]
    for name, (states, _, _) in nodes.items():
        label = f"label = {quoted(rng.choice(DECOYS))};"
        pieces += ["node", name, "{", label, "states", "=", "(", *map(quoted, states), ")", ";", "}"]
    for name, (_, parents, table) in reversed(nodes.items()):
        bar = "|" if parents else rng.choice(["", "|"])
        pieces += ["potential", "(", name, bar, *parents, ")", "{", "data", "=", *nested(table), ";", "}"]
    return with_comments(rng, pieces, "%% %s\n")


def as_xmlbif(rng, nodes):
    def tags(tag, *texts):
        return [f"<{tag}>{rng.choice(['', ' '])}{escape(text)}\n</{tag}>" for text in texts]

    pieces = ['<BIF VERSION="0.3">', "<NETWORK>"]
    for name, (states, parents, table) in nodes.items():
        pieces += [
            "<VARIABLE>",
            *tags("NAME", name),
            *tags("OUTCOME", *states),
            "</VARIABLE>",
            "<DEFINITION>",
        ]
        pieces += [
            *tags("GIVEN", *parents),
            *tags("FOR", name),
            *tags("TABLE", listed(table)),
            "</DEFINITION>",
        ]
    return with_comments(rng, [*pieces, "</NETWORK>", "</BIF>"], "<!-- <OUTCOME>%s</OUTCOME> -->")


def as_xdsl(rng, nodes):
    ids = {name: f"Node{number}" for number, name in enumerate(nodes)}
    pieces = ["<smile>", "<nodes>"]
    for name, (states, parents, table) in nodes.items():
        pieces += [f'<cpt id="{ids[name]}">', *(f"<state id={quoteattr(state)}/>" for state in states)]
        pieces += [f"<parents>{' '.join(map(ids.get, parents))}</parents>"]
        pieces += [f"<probabilities>{listed(table)}</probabilities>", "</cpt>"]
    titles = [f'<node id="{ids[name]}"><name>{escape(name)}</name></node>' for name in nodes]
    pieces += ["</nodes>", "<extensions><genie>", *titles, "</genie></extensions>", "</smile>"]
    return with_comments(rng, pieces, '<!-- <state id="x"/> %s -->')


FORMATS = {
    "quoted.bif": (as_bif, ANY, ANY),
    "bare.bif": (lambda rng, nodes: as_bif(rng, nodes, str), [*KEYWORDS, "wet grass", "x-1.2", "f(x)"], BARE),
    "hugin.net": (as_net, KEYWORDS, ANY),
    "xmlbif.xml": (as_xmlbif, ANY, ANY),
    "genie.xdsl": (as_xdsl, [name for name in ANY if name != "A"], ANY),
}


@pytest.mark.parametrize("name", FORMATS)
def test_what_is_written_is_read(tmp_path, name):
    write, node_names, state_names = FORMATS[name]
    for seed in range(150):
        rng = Random(seed)
        nodes = random_network(rng, node_names, state_names)
        data, path = write(rng, nodes).encode(), tmp_path / (f"{name}.gz" if seed % 2 else name)
        path.write_bytes(gzip.compress(data) if seed % 2 else data)
        network = read_network(path)
        assert {node.name for node in network.nodes} == set(nodes), seed
        for node in network.nodes:
            states, parents, table = nodes[node.name]
            axes = [parents.index(network.nodes[parent].name) for parent in node.parents]
            assert list(node.states) == states, seed
            assert np.array_equal(node.table, table.transpose([*axes, len(parents)])), seed
        world = dict(enumerate(network.sample(rng)))
        facts = {network.nodes[node].name: network.nodes[node].states[state] for node, state in world.items()}
        for text in (network.spell(world), json.dumps(facts), json.dumps([*map("=".join, facts.items())])):
            assert network.parse(text) == world, (seed, text)


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_file_is_refused_or_is_a_valid_network(tmp_path, name):
    write, node_names, state_names = FORMATS[name]
    for seed in range(300):
        rng = Random(seed)
        text = write(rng, random_network(rng, node_names, state_names))
        start = rng.randrange(len(text))
        junk = rng.choice(["", *'"(){};|,<%', "nan", "inf", "/*", "-"])
        text = text[:start] + junk + text[start + rng.choice([0, 1, 30, len(text)]) :]
        (tmp_path / name).write_text(text, encoding="utf-8")
        with suppress(InputError):
            for node in read_network(tmp_path / name).nodes:
                assert np.allclose(node.table.sum(axis=-1), 1) and (node.table >= 0).all(), seed
