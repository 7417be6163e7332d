import numpy as np
import pytest
from scipy.optimize import approx_fprime

from fewer.outcomes.classes import Classes
from fewer.outcomes.number import Number

RNG = np.random.default_rng(0)
OUTCOMES = {
    "number": Number(RNG.normal(3, 2, 12)),
    "two classes": Classes.of(np.arange(12) % 3 // 2, "ab"),
    "three classes": Classes.of(np.arange(12) % 4 % 3, "abc"),
}


@pytest.mark.parametrize("outcome", OUTCOMES.values(), ids=OUTCOMES)
def test_a_losss_derivatives_are_those_of_finite_differences(outcome):
    loss = outcome.loss()
    scores, change = np.random.default_rng(1).normal(size=(2, outcome.link.n_scores, len(outcome)))
    expected = loss.expected(scores)
    slopes = approx_fprime(scores.ravel(), lambda at: loss.evaluate(at.reshape(scores.shape))[1])
    assert (expected - loss.observed).ravel() == pytest.approx(slopes, abs=1e-4)
    assert loss.evaluate(scores)[0] == pytest.approx(expected)
    hessian = approx_fprime(
        scores.ravel(), lambda at: loss.expected(at.reshape(scores.shape)).ravel()
    )
    assert loss.curvature(expected).ravel() == pytest.approx(hessian.diagonal(), abs=1e-5)
    assert loss.hessian(expected)(change).ravel() == pytest.approx(
        hessian @ change.ravel(), abs=1e-5
    )


@pytest.mark.parametrize("outcome", OUTCOMES.values(), ids=OUTCOMES)
def test_the_starting_scores_predict_the_mean_response(outcome):
    loss, link, mean = outcome.loss(), outcome.link, outcome.responses().mean(axis=0)
    assert link.from_scores(loss.start()[None])[0] == pytest.approx(mean)
    assert link.from_means(loss.observed.mean(axis=1)[None])[0] == pytest.approx(mean)
