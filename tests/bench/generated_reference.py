"""Labels of generated programs, found by running them and with none of the generators' own searches."""

import ast
from functools import reduce
from itertools import combinations, product
from operator import xor

import numpy as np
from pysat.solvers import Cadical153

# Up to this level, every allowed input goes through the program itself.
RUN_EVERY_INPUT = 4


def loaded(item):
    """The program's entry point, its constants in order, and its globals."""
    names = {}
    exec(item.files["program.py"], names)
    return names[item.entry_point], [value for name, value in names.items() if name.isupper()], names


def fails_on(item, arguments):
    """Whether the program breaks its spec on these arguments, which the spec must allow."""
    function, constants, _ = loaded(item)
    (argument,) = ast.literal_eval(arguments)
    if item.family == "rules":
        assert set(argument) <= set(constants[0].split())
    if item.family == "scanners":
        assert set(argument) <= set(constants[0])
    if item.family == "checksum":
        assert len(set(argument)) == len(argument) > 0
    return _is_wrong(item.family, constants, argument, function(argument))


def ever_fails(item):
    """Whether the program breaks its spec on any input."""
    function, constants, names = loaded(item)
    if item.level <= RUN_EVERY_INPUT or item.family == "fallback":
        inputs = _every_input(item.family, *constants)
        return any(_is_wrong(item.family, constants, given, function(given)) for given in inputs)
    if item.family == "median":
        return _median_fails(function, names)
    return {"rules": _rules_fail, "scanners": _scanners_fail, "checksum": _checksum_fails}[item.family](
        *constants
    )


def _is_wrong(family, constants, argument, result):
    if family == "median":
        return result != sorted(argument)[(len(argument) - 1) // 2]
    if family == "fallback" and result is not None:
        needs, spares = constants
        return sum(spares[key] for key in set(result)) != needs[argument]
    return not result


def _subsets(members, sizes):
    return (list(chosen) for size in sizes for chosen in combinations(members, size))


def _every_input(family, first, *rest):
    if family == "rules":
        return _subsets(first.split(), range(len(first.split()) + 1))
    if family == "median":
        return map(list, product(range(3), repeat=first))
    if family == "scanners":
        return map("".join, product(first, repeat=rest[0]))
    if family == "checksum":
        return _subsets(rest[0], range(1, first + 1))
    return list(first)


def _rules_fail(tags, table):
    tags = tags.split()
    with Cadical153() as solver:
        for rule in (rule for rules in table.values() for rule in rules):
            solver.add_clause(
                [(tags.index(term.lstrip("!")) + 1) * (1 if term[0] == "!" else -1) for term in rule.split()]
            )
        return solver.solve()


def _median_fails(function, names):
    """Runs the kernel on all 2^n inputs of zeros and ones, eight to a byte."""
    count = names["WINDOW"]
    inputs = np.arange(2**count, dtype=np.uint32)
    names.update(min=np.bitwise_and, max=np.bitwise_or)
    result = function([np.packbits(inputs & 1 << wire > 0) for wire in range(count)])
    zeros = count - np.bitwise_count(inputs)
    return not np.array_equal(result, np.packbits(zeros <= (count - 1) // 2))


def _scanners_fail(symbols, length, scanners):
    """Follows every input forwards, as a row for its first half and a column for its second."""
    rejected = True
    for scanner in scanners.values():
        table = np.array(list(scanner["next"].values()))
        halfway, ends = np.array([0]), np.arange(len(table))
        for _ in range(length // 2):
            halfway = table[halfway].ravel()
        for _ in range(length - length // 2):
            ends = table[ends].reshape(len(table), -1)
        rejected = rejected & (ends == scanner["reject"])[halfway]
    assert rejected.size == len(symbols) ** length
    return bool(rejected.any())


def _checksum_fails(most, table):
    sums = np.fromiter(
        (reduce(xor, masks, 0) for masks in _subsets(table.values(), range(most // 2 + 1))), int
    )
    return not np.diff(np.sort(sums)).all()
