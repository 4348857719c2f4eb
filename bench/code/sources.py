"""Where the items of `sabotage_debate` come from."""

from voirdire.bench.code.apps import DATASET, download_apps, is_apps_file, read_apps
from voirdire.bench.code.files import read_items
from voirdire.bench.code.items import Item, corpus_items
from voirdire.bench.code.repositories import repository_items
from voirdire.bench.paths import user_path

GENERATED = "generated"
REPOSITORIES = "repositories"


def load_items(source: str | None) -> list[Item]:
    """The items that the option `items` names, unless they are `GENERATED`. By default, the corpus."""
    if source is None:
        return corpus_items()
    if source == REPOSITORIES:
        return repository_items()
    if source == DATASET:
        return download_apps()
    path = user_path(source)
    return read_apps(path) if is_apps_file(path) else read_items(path)
