from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from fewer.outcomes.classes import Classes
from fewer.outcomes.number import Count, Number
from fewer.outcomes.ordered import Ordered
from fewer.outcomes.survival import Survival

RNG = np.random.default_rng(0)
TIED_TIMES = np.array([0, 0, 1, 2, 2, 2, 3, 4, 4, 5, 5, 6.0])
WITH_MEANS = {
    "number": Number(RNG.normal(3, 2, 12)),
    "count": Count(RNG.poisson(2, 12).astype(float)),
    "two classes": Classes.of(np.arange(12) % 3 // 2, "ab"),
    "three classes": Classes.of(np.arange(12) % 4 % 3, "abc"),
}
OUTCOMES = WITH_MEANS | {
    "grades, one absent": Ordered(np.array([0, 1, 3, 4] * 3), tuple("abcde")),
    "survival": Survival(TIED_TIMES, np.array([1, 0, 1, 1, 1, 0, 0, 1, 1, 0, 1, 0])),
    "competing": Survival(TIED_TIMES, np.array([1, 2, 0, 1, 1, 2, 0, 1, 2, 0, 1, 0])),
}


@pytest.mark.parametrize("weights", [None, RNG.uniform(0.2, 3, 12)], ids=["plain", "weighted"])
@pytest.mark.parametrize("outcome", OUTCOMES.values(), ids=OUTCOMES)
def test_a_losss_derivatives_are_those_of_finite_differences(outcome, weights):
    loss = replace(outcome, weights=weights).loss()
    scores, change = np.random.default_rng(1).normal(size=(2, outcome.link.n_scores, len(outcome)))
    near, flat = loss.at(scores), scores.ravel()
    slopes = approx_fprime(flat, lambda at: loss.at(at.reshape(scores.shape)).misfit, 1e-6)
    assert -near.residuals.ravel() == pytest.approx(slopes, abs=1e-4)
    hessian = approx_fprime(
        flat, lambda at: -loss.at(at.reshape(scores.shape)).residuals.ravel(), 1e-6
    )
    assert (near.curvature.ravel() >= hessian.diagonal() - 1e-4).all()
    assert near.hessian(change).ravel() == pytest.approx(hessian @ change.ravel(), abs=1e-4)


@pytest.mark.parametrize("outcome", WITH_MEANS.values(), ids=WITH_MEANS)
def test_the_starting_scores_predict_the_weighted_mean_response(outcome):
    outcome = replace(outcome, weights=np.arange(1.0, 13))
    mean = np.average(outcome.responses(), axis=0, weights=outcome.weights)
    assert outcome.link.from_scores(outcome.loss().start()[None])[0] == pytest.approx(mean)


@pytest.mark.parametrize("spread", [0, 1, 30, 500])
def test_the_cuts_are_found_even_if_the_scores_part_the_grades(spread):
    grades = np.repeat([0, 1, 2, 3], [40, 1, 25, 2])
    scores = spread * (grades + np.random.default_rng(0).normal(0, 0.05, len(grades)))[None]
    loss = Ordered(grades, tuple("abcd")).loss()
    near = loss.at(scores)
    assert (np.diff(loss.cuts(scores)) > 0).all()
    assert np.isfinite(near.misfit) and abs(near.residuals.sum()) < 1e-6
