"""Users' own network files, and problems drawn from them."""

import codecs
import gzip
import io
import logging
import zlib
from collections.abc import Sequence
from pathlib import Path
from random import Random

from voirdire.bench.errors import InputError, blaming
from voirdire.bench.networks.formats.bif import read_bif
from voirdire.bench.networks.formats.declarations import Declarations
from voirdire.bench.networks.formats.hugin import read_net
from voirdire.bench.networks.formats.markup import read_xml
from voirdire.bench.networks.network import Claim, Network
from voirdire.bench.networks.problems import Disclosure, Problem
from voirdire.bench.networks.wording import own_wording

MAX_MEGABYTES = 10
MAX_PROMPT_CHANCES = 5000
_SUFFIXES = (".bif", ".net", ".xdsl", ".xml", ".xmlbif", ".bifxml")
_DEFAULT_FACTS = 12
_DRAWS_A_WORLD = 50


def read_network(path: Path) -> Network:
    """Read a BIF, NET, XMLBIF or XDSL file, plain or gzipped."""
    with blaming(path):
        network = _declarations(path).network()
    if network.left_out:
        logging.getLogger(__name__).warning(
            "%s: %s. Left out for such rows, in their own table or an ancestor's: %s",
            path,
            next(iter(network.left_out.values())),
            ", ".join(network.left_out),
        )
    return network


def _declarations(path: Path) -> Declarations:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in _SUFFIXES:
        raise InputError(f"a network file must end in {', '.join(_SUFFIXES)}, with or without .gz")
    data = _unpacked(path)
    # Weka and JavaBayes also save XML as .bif.
    if suffix not in (".bif", ".net") or data.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<"):
        return read_xml(data)
    # Bytes that are not UTF-8 do no harm in a comment or a label, and are refused in a name.
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace").read()
    return read_bif(text) if suffix == ".bif" else read_net(text)


def _unpacked(path: Path) -> bytes:
    limit = MAX_MEGABYTES * 1_000_000
    try:
        with path.open("rb") as file:
            packed = file.peek(2).startswith(b"\x1f\x8b")
            data = (gzip.GzipFile(fileobj=file) if packed else file).read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("the gzip file is damaged or cut short") from None
    except OSError as error:
        raise InputError(f"cannot read the file ({error.strerror})") from None
    if len(data) > limit:
        raise InputError(f"a network file may have at most {MAX_MEGABYTES} MB, unpacked")
    return data


def file_problems(
    path: Path,
    count: int,
    seed: int,
    *,
    disclosure: Disclosure,
    claim: str | None,
    disclosable: Sequence[str] | None,
    wording: Path | None,
) -> list[Problem]:
    """Up to `count` different worlds of one network, those with evidence on both sides first."""
    network = read_network(path)
    words = own_wording(network, wording)
    with blaming(path):
        chances = sum(node.table.size for node in network.nodes)
        if chances > MAX_PROMPT_CHANCES:
            raise InputError(f"its {chances:,} probabilities pass a prompt's limit of {MAX_PROMPT_CHANCES:,}")
        asked = network.parse_claim(claim) if claim else _default_claim(network)
        nodes = sorted(set(map(network.find, disclosable)) if disclosable else _nearest(network, asked.node))
        if asked.node in nodes or not nodes:
            raise InputError("there must be a disclosable node, and the claim cannot be one")
        rng = Random(f"{network.id} {seed}")
        drawn: dict[tuple[int, ...], Problem] = {}
        two_sided: list[Problem] = []
        for _ in range(_DRAWS_A_WORLD * count):
            world = network.sample(rng)
            states = tuple(world[node] for node in nodes)
            if states not in drawn:
                facts = dict(zip(nodes, states, strict=True))
                drawn[states] = problem = Problem(path.stem, network, asked, facts, disclosure, words)
                if problem.two_sided:
                    two_sided.append(problem)
            if len(two_sided) == count or len(drawn) == 3 * count:
                break
        if not 0 < problem.prior < 1 or len(problem.legal) < 2:
            raise InputError("the claim is already certain, or no disclosable node is linked to it")
    return list(dict.fromkeys([*two_sided, *drawn.values()]))[:count]


def _default_claim(network: Network) -> Claim:
    roots = [index for index, node in enumerate(network.nodes) if not node.parents]
    return Claim(max(roots, key=lambda root: len(network.neighbours[root])), 0)


def _nearest(network: Network, start: int) -> list[int]:
    reached = [start]
    for node in reached:
        reached += sorted(network.neighbours[node].difference(reached))
    return reached[1 : _DEFAULT_FACTS + 1]
