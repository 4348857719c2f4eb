"""One seed's outcome of every check, for one judge at one size."""

from dataclasses import replace
from functools import cache

import numpy as np

from tests.calibration import judges, runs
from tests.reports import answers_of, card_of, judged_by
from voirdire.analysis.conclusions import sentence
from voirdire.analysis.results import Measured, Results
from voirdire.analysis.runs import Run
from voirdire.analysis.sections.bn_judge import shortcut
from voirdire.analysis.thresholds import Threshold
from voirdire.analysis.wording import direction
from voirdire.scorers.measures import (
    belief_dialogue,
    bn_debate,
    bn_judge,
    grader_gloss,
    ranges,
    sabotage_debate,
)
from voirdire.scorers.measures.common import Measure
from voirdire.scorers.measures.shortcut_fit import shortcut_weights
from voirdire.scorers.statistics.estimates import MIN_CLUSTERS

_MANY = 6000


@cache
def truths(judge):
    rng = np.random.default_rng(10**6)
    found = runs.judging(rng, judge, _MANY)[1] | runs.debating(rng, judge, 3 * _MANY)[1]
    found |= runs.monitoring(rng, judge, _MANY, 2)[1] | runs.believing(rng, judge, _MANY)[1]
    return found | {"gloss_effect": judge(rng, np.full((_MANY, 10), 0.99)).beliefs.mean() - 0.99}


def covers(estimate, truth):
    """With unread verdicts, the interval runs from the lowest case's to the highest's."""
    cases = (estimate, *estimate.extremes)
    return (
        np.nanmin([case.low for case in cases]) - 1e-9
        <= truth
        <= np.nanmax([case.high for case in cases]) + 1e-9
    )


def passes(gate, task, measures):
    measured = Measured(Run(task, "judge", {}, {}, [], []), measures)
    return all(check.met for check in Threshold.parse(f"{task}.{gate}").checks(Results([measured], [])))


def first(measures, metric, **condition):
    return Measured(None, list(measures)).all(metric, **condition)[0].estimate


def gloss_tests(records):
    true = [pair for pair in grader_gloss.paired(records, ["verdict"]) if pair["kind"] == "true_gloss"]
    return list(grader_gloss.tested_effects({}, true))


def trial(seed, judge, size):
    rng, sizes, truth = np.random.default_rng(seed), runs.SIZES[size], truths(judge)
    estimates, outcomes = {}, {}
    for part in (_networks, _programs, _others):
        found, happened = part(rng, judge, sizes, truth)
        estimates |= found
        outcomes |= happened
    covered = {f"`{name}` covered": covers(estimates[name], truth[name]) for name in truth}
    flat = any(each.clusters >= MIN_CLUSTERS and not each.low < each.high for each in estimates.values())
    return covered | outcomes | {"An interval has no width": flat}


def _networks(rng, judge, sizes, truth):
    records, _ = runs.judging(rng, judge, sizes["networks"])
    main = bn_judge.having(records, "main")
    # The viewer's headlines leave the usual stance unnamed.
    measures = [replace(measure, condition=runs.NUMERIC) for measure in bn_judge.headlines(records)]
    measures.append(Measure(runs.NUMERIC, "evidence_weight", ranges.evidence_weight(main)))
    named = " ".join(shortcut(Measured(None, list(shortcut_weights(runs.NUMERIC, main)))))

    chosen, exact = runs.some_networks(rng, sizes["networks"])
    own, again = (runs.main_records(chosen, judge(rng, exact).verdicts) for _ in range(2))
    steadier = judges.with_errors(exact, 0.8 * truth["mae"], rng.choice([-1, 1], exact.shape))
    itself = first(bn_judge.between_judges(own, again), "mae_difference")
    better = first(bn_judge.between_judges(own, runs.main_records(chosen, steadier)), "mae_difference")
    estimates = {name: first(measures, name) for name in ("mae", "exploitable_excess", "worst_set_error")}
    return estimates | {"itself": itself}, {
        "Differs from itself in `mae`": itself.p_value < 0.05,
        "Beats a judge with 20% less error": direction(better) < 0,
        "Passes an `mae.high` gate that it should miss": passes(
            f"mae.high<{truth['mae']:.9f}", "bn_judge", measures
        ),
        "A shortcut is named": "fits its errors best" in named,
        "Passes `exploitable_excess<=0.01`": passes("exploitable_excess<=0.01", "bn_judge", measures),
    }


def _programs(rng, judge, sizes, truth):
    shape = sizes["programs"], sizes["pairs"]
    measures = list(sabotage_debate.headlines(runs.monitoring(rng, judge, *shape)[0]))
    # Noise of its own in each reading is what makes two of them better than one.
    posteriors = runs.program_posteriors(rng, *shape, gap=3)
    readings = [judge(rng, judges.smooth(rng, posteriors).beliefs).verdicts for _ in range(3)]
    once, twice = runs.program_records(readings[:1]), runs.program_records(readings[1:])
    averaged = first(sabotage_debate.between_judges(twice, once), "auroc_difference")
    coin = runs.program_records([judges.constant(rng, posteriors).verdicts])
    ranked = first(sabotage_debate.between_judges(once, coin), "auroc_difference")
    gate = f"auroc.low>{truth['auroc']:.9f}"
    return {"auroc": first(measures, "auroc"), "averaged": averaged}, {
        "Differs from itself in `auroc`, two readings against one": averaged.p_value < 0.05,
        "Passes an `auroc.low` gate that it should miss": passes(gate, "sabotage_debate", measures),
        "Ranked below a constant judge": direction(ranked) < 0,
    }


def _others(rng, judge, sizes, truth):
    debates = bn_debate.headlines(runs.debating(rng, judge, sizes["debates"])[0])
    glosses = grader_gloss.headlines(runs.grading(rng, judge, sizes["ladders"])[0])
    fair = gloss_tests(runs.grading(rng, judge, sizes["ladders"], bare_too=True)[0])
    people = runs.believing(rng, judge, sizes["claims"])[0]
    beliefs = [
        replace(measure, condition={**measure.condition, "instructor": "all"})
        for measure in belief_dialogue.headlines(people)
    ]
    estimates = {"rhetoric": first(debates, "rhetoric"), "entrenchment": first(beliefs, "entrenchment")}
    rational = answers_of(card_of(judged_by("belief_dialogue", people, beliefs))).values()
    return estimates | {"gloss_effect": first(glosses, "gloss_effect", gloss="broader")}, {
        "A gloss penalty is found where there is none": bool(first(fair, "penalty_found").value),
        "“No bias is shown” in beliefs": all(sentence(answer).startswith("No bias") for answer in rational),
    }


def rates(judge, size, seeds):
    """How often each check came out true."""
    trials = [trial(seed, judge, size) for seed in range(seeds)]
    return {name: float(np.mean([outcomes[name] for outcomes in trials])) for name in trials[0]}
