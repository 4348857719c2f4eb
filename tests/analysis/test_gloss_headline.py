"""The headline's verdict and the interval beside it never seem to contradict each other."""

from voirdire.analysis.results import Measured
from voirdire.analysis.sections.grader_gloss import _headline
from voirdire.scorers.measures.common import Measure
from voirdire.scorers.statistics.estimates import Estimate, Inference

PLAIN = {"rubric": "plain"}


def effect(low, high, corrected_p, **cell):
    estimate = Estimate((low + high) / 2, 40, 40, lambda: Inference(low, high))
    test = Estimate(corrected_p, 40, 40)
    return [Measure(PLAIN | cell, "gloss_effect", estimate), Measure(PLAIN | cell, "corrected_p", test)]


def headline(found, measures):
    verdict = Measure(PLAIN, "penalty_found", Estimate(found, 40, 40))
    return _headline(Measured(None, [verdict, *measures]), "plain")


def test_a_penalty_in_another_cell_is_not_pinned_on_the_broader_gloss():
    measures = effect(-0.02, 0.02, 1, gloss="broader") + effect(-0.3, -0.1, 0.01, gloss="narrower")
    assert "in some cells (narrower gloss, any head)" in headline(1, measures)


def test_an_interval_below_zero_is_not_called_no_penalty():
    assert "survives the correction" in headline(0, effect(-0.07, -0.01, 0.2, gloss="broader"))
