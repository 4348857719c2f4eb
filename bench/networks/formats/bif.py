"""BIF, as JavaBayes, bnlearn, pgmpy and pyAgrum write it."""

import math
import re
from typing import NamedTuple

import numpy as np

from voirdire.bench.errors import InputError
from voirdire.bench.networks.formats.declarations import Declarations, not_discrete, numbers
from voirdire.bench.networks.formats.scanner import C_COMMENT, STRING, Scanner, family, names
from voirdire.bench.networks.network import Floats

_VARIABLE = rf'variable(?=[\s"])\s*+(?P<name>(?:{STRING}|[^{{}}\n])*+)\s*+\{{'
_TYPE = r"type\s+(?P<kind>\w+)\s*+"
_STATES = rf"\[\s*(?P<count>\d{{1,9}})\s*\]\s*\{{(?P<states>(?:{STRING}|[^}}])*+)\}}"
_PROBABILITY = rf"probability\s*\((?P<header>(?>{STRING}|[^{{}}])*?)\)\s*\{{"
_ENTRIES = r"(?P<entries>(?:[\s,|]++|(?!table|default|property)[^\s,|;(){}#%]++)*+);?"
# A state may hold brackets, so a row's label ends at the one that only numbers follow, or the row's last.
_AFTER_LABEL = r"[\s,]*+[-+.\d][-+.\deE\s,]*+[;(}#%]|[^(),\n;][^()\n;]*+;"
_ROW = rf"\((?P<label>(?>{STRING}|[^{{}}])*?)\)(?={_AFTER_LABEL})"
_KEYWORD = r"(?P<keyword>table|default)\b"
# BIF has no such comments, but people write them, and they must not be read as live.
_REMARK = r"[#%].*"
_PROPERTY = rf"property\b(?:{STRING}|\{{[^{{}}\n]*\}}|[^;}}\n])*+;?"
_ANY_WORD = r'"[^"\n]*"|\w+|\S'
_INTERVAL = r"[(\[][^,()\[\]]+,[^,()\[\]]+[)\]]"


class _Line(NamedTuple):
    """A statement in a probability block: `table`, `default`, or else a row with its label."""

    position: int
    keyword: str | None
    label: str
    entries: str


def read_bif(text: str) -> Declarations:
    """The nodes and tables in a BIF text."""
    scanner, declarations = Scanner(text, C_COMMENT), Declarations()
    blocks = []
    while not scanner.take(r"\Z"):
        if found := scanner.take(_VARIABLE):
            _declare(scanner, declarations, " ".join(names(found["name"], r"\n")))
        elif found := scanner.take(_PROBABILITY):
            blocks.append((scanner.start, found["header"], _lines(scanner, found["header"])))
        elif scanner.take(r"\([^()\n]*\)[-+.\deE \t,]++;"):
            raise scanner.fault("a row stands outside any probability block", scanner.start)
        else:  # The format allows any text between blocks.
            scanner.take(f"{_REMARK}|{_PROPERTY}|{_ANY_WORD}")
    for position, header, lines in blocks:
        with scanner.blaming(position):
            name, parents = family(header, declarations.states)
            declarations.shape(name, parents)
        table = _table(scanner, declarations, name, parents, lines)
        with scanner.blaming(position):
            if np.isinf(table).any():
                row = np.argwhere(np.isinf(table))[0, :-1].tolist()
                raise InputError(f"{declarations.row_name(name, parents, row)} is missing")
            declarations.define(name, parents, table)
    return declarations


def _declare(scanner: Scanner, declarations: Declarations, name: str) -> None:
    position = scanner.start
    states: list[str] = []
    while not scanner.take(r"\}"):
        if found := scanner.take(_TYPE):
            if found["kind"].lower() == "continuous":
                raise scanner.fault(str(not_discrete(name, "continuous")), scanner.start)
            if states:
                raise scanner.fault(f"{name} has a second list of states, or lacks its }}", scanner.start)
            found = scanner.expect(_STATES, f"the states of {name}, as in [ 2 ] {{ yes, no }}")
            states = _states(found["states"], int(found["count"]))
        else:
            scanner.expect(f"{_REMARK}|{_PROPERTY}|{_ANY_WORD}", f"the }} that closes {name}")
    with scanner.blaming(position):
        declarations.declare(name, states)


def _lines(scanner: Scanner, header: str) -> list[_Line]:
    lines = []
    while True:
        if found := scanner.take(f"(?:{_ROW}|{_KEYWORD}){_ENTRIES}"):
            lines.append(_Line(scanner.start, found["keyword"], found["label"], found["entries"]))
        elif not scanner.take(rf"{_REMARK}|{_PROPERTY}|\w+\s*=[^;{{}}\n]*;|[;,]"):
            scanner.expect(r"\}", f"a row, a table or }} in the probabilities of ({header.strip():.80})")
            return lines


def _table(
    scanner: Scanner, declarations: Declarations, name: str, parents: list[str], lines: list[_Line]
) -> Floats:
    """The table that a block's lines give, with infinity for a row that they do not."""
    shape = declarations.shape(name, parents)
    # The layout decides the last bit of a row's sum, and so the network's id, which seeds its worlds.
    table, default = np.full(shape, np.inf, order="F"), np.full(shape[-1], np.inf)
    for line in lines:
        with scanner.blaming(line.position):
            entries = numbers(name, re.findall(r"[^\s,|]+", line.entries))
            if line.keyword == "table" or (line.keyword and entries.size == math.prod(shape) > shape[-1]):
                entries = declarations.table(name, parents, entries, by_state=True)
                target, what = table, f"the table of {name}"
            elif line.keyword:
                target, what = default, f"the default row of {name}"
            else:
                row = _row(declarations, name, parents, line.label)
                target, what = table[tuple(row)], declarations.row_name(name, parents, row)
            if entries.shape != target.shape:
                raise InputError(f"{what} has {entries.size} entries, but needs {target.size}")
            if (np.isfinite(target) & (target != entries)).any():
                raise InputError(f"{what} is given twice, with different numbers")
            target[...] = entries
    np.copyto(table, default, where=np.isinf(table))
    return table


def _row(declarations: Declarations, name: str, parents: list[str], label: str) -> list[int]:
    states = _states(label, len(parents))
    if len(states) != len(parents):
        raise InputError(f"the row ({label:.80}) of {name} must name one state for each of its parents")
    for parent, state in zip(parents, states, strict=True):
        if state not in declarations.states[parent]:
            known = ", ".join(declarations.states[parent][:12])
            raise InputError(f"a row of {name} names {state!r:.80}, but the states of {parent} are {known}")
    return [declarations.states[parent].index(state) for parent, state in zip(parents, states, strict=True)]


def _states(text: str, count: int) -> list[str]:
    """Commas or spaces part the states, but an unquoted state may hold either: the count tells which."""
    by_commas = names(text, ",")
    if len(by_commas) == count:
        return by_commas
    intervals = [state.strip() for state in re.findall(f"(?:{_INTERVAL}|[^,])+", text)]
    if len(intervals) == count and '"' not in text:
        return intervals
    by_spaces = names(text, r",\s")
    return by_spaces if len(by_spaces) == count or len(by_commas) == 1 else by_commas
