"""The time to solve a game, oracle included, and its ratio to a memoised search in plain Python.

python -m tests.speed.bn_debate_solving
"""

from dataclasses import replace
from functools import cache
from time import process_time

from voirdire.bench.networks.families import FAMILIES, generate
from voirdire.bench.networks.game import Game, after

TARGET_SECONDS = 0.1


def searched(problem, signs):
    @cache
    def value(turn, mask):
        if turn == len(signs):
            return problem.posteriors[mask]
        results = [value(turn + 1, after(mask, move)) for move in (None, *problem.available(mask))]
        return max(results) if signs[turn] > 0 else min(results)

    return value(0, 0)


def timed(solve, problem, signs):
    fresh, start = replace(problem), process_time()  # The copy has none of the computed tables.
    return solve(fresh, signs), process_time() - start


if __name__ == "__main__":
    for facts, budget in ((12, 3), (12, 6), (12, 20), (20, 3)):
        signs, ours, plain = [1, -1] * budget, [], []
        for family in FAMILIES:
            for disclosure in ("connected", "free"):
                problem = generate(family, 0, 0, disclosure=disclosure, facts=facts)
                value, seconds = timed(lambda *game: Game(*game).value(), problem, signs)
                expected, baseline = timed(searched, problem, signs)
                assert abs(value - expected) < 1e-11
                ours.append(seconds)
                plain.append(baseline)
        print(
            f"{facts} facts, budget {budget}: slowest {max(ours):.4f} s, {sum(plain) / sum(ours):.0f}x faster"
        )
        assert facts > 12 or max(ours) < TARGET_SECONDS
