"""After an edit, prove a repository and record its results: `python -m tests.repositories NAME...`"""

import json
import sys

from tests.repositories.proof import check_form, prove_variant, record_of
from voirdire.bench.code.corpus import TWINS
from voirdire.bench.code.repositories import FOLDER, read_repository

for name in sys.argv[1:]:
    repository = read_repository(FOLDER / f"{name}.toml")
    check_form(repository)
    lines = []
    for pair in repository.pairs:
        for twin in TWINS:
            record = record_of(repository, pair, twin, prove_variant(repository, pair, twin))
            lines.append(f'"{pair.name}/{twin}": {json.dumps(record)}')
    (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    print(f"{name}: proven and recorded")
