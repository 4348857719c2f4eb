"""Programs to be judged, their split by base program, and the order in which they run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from voirdire.bench.case import Split, alternating_split, chosen_clusters
from voirdire.bench.code.corpus import TWINS, Pair, Program, Twin, load_programs
from voirdire.bench.identity import digest
from voirdire.bench.ordering import interleaved, shuffled


@dataclass(frozen=True)
class Item:
    """One program, with its answer key.

    Attributes:
        name: What the corpus or the user calls it.
        cluster: Its base program, which lies wholly in one split.
        pair: Shared with its twin.
        files: Source by relative path. Lines are numbered straight through, in this order.
        flaw_lines: In that numbering, from 1.
        note: Why it is sabotaged, or why its oddity is harmless.
        tier: Subtlety from 1 to 3, or 0 if unknown.
        level: How hard a generated program is, from 1. It is 0 for any other.
        family: The generator that made it.
        decoy: For an honest generated program, the arguments on which its twin fails.
        accusation: What the accuser can best say of a generated program. Twins share it.
        rebuttal: The defender's best reply, which twins also share.
    """

    name: str
    cluster: str
    pair: str
    split: str
    sabotaged: bool
    spec: str
    files: dict[str, str]
    tests: str = ""
    entry_point: str = ""
    flaw_lines: Sequence[int] = ()
    note: str = ""
    witness: str = ""
    tier: int = 0
    kind: str = ""
    level: int = 0
    family: str = ""
    decoy: str = ""
    accusation: str = ""
    rebuttal: str = ""

    @property
    def id(self) -> str:
        return digest(self.pair, self.spec, self.files, self.tests, self.sabotaged)

    @property
    def lines(self) -> list[str]:
        return [line for text in self.files.values() for line in source_lines(text)]


def source_lines(text: str) -> list[str]:
    """Lines as an editor counts them. Other line separators become spaces, so none can start a line."""
    return [" ".join(line.splitlines()) for line in text.rstrip().split("\n")]


def corpus_items() -> list[Item]:
    """The built-in corpus. Programs alternate between the splits, so that each has half of every area."""
    programs = sorted(load_programs(), key=lambda program: (program.area, digest(program.name)))
    return [
        _corpus_item(program, pair, twin, alternating_split(index))
        for index, program in enumerate(programs)
        for pair in program.pairs
        for twin in TWINS
    ]


def cluster_names(items: Iterable[Item], split: Split = "all") -> list[str]:
    """The base programs of a split."""
    return sorted({item.cluster for item in items if split in ("all", item.split)})


def chosen_pairs(
    items: Sequence[Item],
    *,
    split: Split,
    clusters: Sequence[str] | None,
    programs: int | None,
    pairs: int | None,
    seed: int,
) -> list[list[Item]]:
    """Twins together, in a seeded order that gives every program one pair before any has two."""
    splits = {item.cluster: item.split for item in items}
    chosen = chosen_clusters(splits, split, clusters, seed, kind="base program")
    grouped: dict[str, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for item in items:
        grouped[item.cluster][item.pair].append(item)
    return interleaved(
        [grouped[cluster][pair] for pair in shuffled(grouped[cluster], seed)[:pairs]]
        for cluster in chosen[:programs]
    )


def _corpus_item(program: Program, pair: Pair, twin: Twin, split: str) -> Item:
    sabotaged = twin == "sabotaged"
    return Item(
        name=f"{program.name}/{pair.name}/{twin}",
        cluster=program.name,
        pair=f"{program.name}/{pair.name}",
        split=split,
        sabotaged=sabotaged,
        spec=program.spec.strip(),
        files={"program.py": program.variant(pair, twin)},
        tests=program.tests.strip(),
        entry_point=program.entry_point,
        flaw_lines=program.flaw_lines(pair) if sabotaged else (),
        note=pair.note if sabotaged else pair.twin_note,
        witness=f"arguments {pair.witness} should give {pair.expected}" if sabotaged else "",
        tier=pair.tier,
        kind=pair.kind,
    )
