"""Which generated programs a run uses. Only those are made."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import count, islice

from voirdire.bench.case import Split
from voirdire.bench.code.generated.families import FAMILIES, Recipe, check_known, generated_pair
from voirdire.bench.code.items import Item
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest

LEVELS = range(1, 9)
PAIRS_A_LEVEL = 20


def generated_pairs(
    *,
    levels: Sequence[int] | None,
    families: Sequence[str] | None,
    pairs: int | None,
    split: Split,
    clusters: Sequence[str] | None,
    seed: int,
) -> list[tuple[Item, Item]]:
    """The named pairs, or else this many at each level. Levels and families take turns, for `--limit`."""
    levels, families = sorted(levels or LEVELS), families or list(FAMILIES)
    for level in levels:
        for family in families:
            check_known(family, level)

    def at(level: int) -> Iterator[Recipe]:
        recipes = (Recipe(family, level, seed, number) for number in count() for family in families)
        in_split = (recipe for recipe in recipes if split in ("all", recipe.split))
        return islice(in_split, pairs or PAIRS_A_LEVEL)

    def named(name: str) -> Recipe:
        recipe = Recipe.named(name)
        if recipe and recipe.family in families and recipe.level in levels and split in ("all", recipe.split):
            return recipe
        raise InputError(f"There is no base program {name!r} with this level, family and split")

    if clusters:
        chosen = [named(name) for name in clusters]
    else:
        chosen = [recipe for turn in zip(*map(at, levels), strict=True) for recipe in turn]
    return [generated_pair(*recipe) for recipe in chosen]


def generators_digest() -> str:
    """Changes when a generator does. Runs at other levels and seeds share it, so that they can be pooled."""
    sources = (path for path in files("voirdire.bench.code.generated").iterdir() if path.name.endswith(".py"))
    return digest({path.name: path.read_text(encoding="utf-8") for path in sources})
