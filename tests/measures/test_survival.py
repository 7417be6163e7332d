"""The figures are from R 4.5: survival's coxph, survfit, concordance and finegray; MASS's polr."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewer.measures.metrics import METRICS
from fewer.measures.survival import aalen_johansen, kaplan_meier
from fewer.outcomes.ordered import Ordered
from fewer.outcomes.survival import Survival

ROW = np.arange(60)
X = np.array([np.sin(ROW * 1.7).round(1), ROW * 7 % 5 / 2])
TIMES = (ROW * 37 % 23 / 2 * np.exp(-X[0])).round()  # With ties, and with zeros.
STATUS, WEIGHTS = ROW * 11 % 7 % 3, 1 + ROW * 5 % 4 / 2
EVENTS = (STATUS == 1).astype(int)
GRADES = np.clip((X[0] * 1.5 + ROW * 13 % 7 / 3).round(), 0, 3).astype(int)
AT, C_INDEX = np.array([0.0, 3, 8]), METRICS["c-index"]


def like_r(*figures):
    return pytest.approx(figures, abs=1e-6)


def coefficients(outcome):
    loss, found = outcome.loss(), np.zeros(2)
    for _ in range(15):
        near = loss.at((found @ X)[None])
        hessian = [X @ near.hessian(column[None])[0] for column in X]
        found += np.linalg.solve(hessian, X @ near.residuals[0])
    return found


def test_weighted_cox_and_its_baseline_are_rs():
    outcome = Survival(TIMES, EVENTS, weights=WEIGHTS)
    found = coefficients(outcome)
    assert found == like_r(1.1780320787, -0.4711822407)
    baseline = outcome.loss().baseline((found @ X)[None])
    assert baseline.at(AT) == like_r(0.027150225716, 0.217095518999, 0.777714262577)


def test_with_competing_events_it_is_fine_and_grays_model():
    assert coefficients(Survival(TIMES, STATUS)) == like_r(0.54904384659, -0.08996376674)


def test_weighted_proportional_odds_are_rs():
    outcome = Ordered(GRADES, tuple("abcd"), weights=WEIGHTS)
    found = coefficients(outcome)
    assert found == like_r(3.658917871833, -0.038830743707)
    cuts = outcome.loss().cuts((found @ X)[None])
    assert cuts == like_r(-1.324310696851, 1.043036821766, 3.379492672718)


def test_the_curves_are_rs():
    assert kaplan_meier(TIMES, EVENTS, WEIGHTS).at(AT) == like_r(
        0.976190476, 0.853489294, 0.672183094
    )
    assert aalen_johansen(TIMES, STATUS, WEIGHTS).at(AT) == like_r(
        0.0238095, 0.141223295, 0.298113504
    )


def test_concordance_and_its_standard_error_are_rs():
    plain, scores = Survival(TIMES, EVENTS), X[:1].T
    found = (
        plain.score(C_INDEX, scores),
        np.linalg.norm(plain.influence(C_INDEX, scores, None)),
        Survival(TIMES, EVENTS, weights=WEIGHTS).score(C_INDEX, scores),
        Ordered(GRADES, tuple("abcd")).score(C_INDEX, scores),
    )
    assert found == like_r(0.71479500891, 0.081198908284, 0.67362116625, 0.8883756736)


@st.composite
def cohorts(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    n = draw(st.integers(1, 25))
    times, status = rng.integers(0, 6, n).astype(float), rng.integers(0, draw(st.integers(2, 3)), n)
    return times, status, rng.integers(1, 4, n).astype(float), rng.integers(0, 4, n).astype(float)


@given(cohorts())
@settings(derandomize=True, deadline=None, max_examples=60)
def test_concordance_counts_the_pairs_that_brute_force_does(cohort):
    times, status, weights, scores = cohort
    agreeing = known = 0
    for i in np.flatnonzero(status == 1):
        outlasts = (times > times[i]) | ((times == times[i]) & (status == 0)) | (status == 2)
        agreeing += weights[i] * weights[outlasts] @ (np.sign(scores[i] - scores[outlasts]) + 1) / 2
        known += weights[i] * weights[outlasts].sum()
    found = Survival(times, status, weights=weights).score(C_INDEX, scores[:, None])
    assert found == pytest.approx(agreeing / known if known else np.nan, nan_ok=True)


@given(cohorts())
@settings(derandomize=True, deadline=None, max_examples=60)
def test_censoring_weights_give_back_the_cumulative_incidence(cohort):
    times, status, weights, _ = cohort
    horizon = max(float(np.median(times)), 0.5)
    by_then = Survival(times, status, (horizon,), weights=weights).at(0)
    if times.max() < horizon and (status == 0).any():
        assert not by_then.weights.any()
        return
    assert by_then.weights.sum() == pytest.approx(weights.sum())
    share = np.average(by_then.values, weights=by_then.weights)
    assert share == pytest.approx(aalen_johansen(times, status, weights).at(horizon))


def test_late_entrants_who_cannot_reach_the_horizon_do_not_inflate_the_risk():
    rng = np.random.default_rng(0)
    entry, times = rng.uniform(0, 9, 8_000), rng.exponential(12, 8_000)
    status, log_rates = (times < 10 - entry) * 1, 0.7 * (entry - 4.5)
    outcome = Survival(np.minimum(times, 10 - entry), status, (6.0,), log_rates)
    by_then = outcome.at(0)
    assert by_then.weights.sum() == pytest.approx(8_000) and by_then.weights.max() < 15
    share = np.average(by_then.values, weights=by_then.weights)
    assert share == pytest.approx(-np.expm1(-0.5), abs=0.02)


def test_scores_at_a_horizon_are_scikit_survivals():
    """By its cumulative_dynamic_auc and brier_score, version 0.28."""
    times, risks = (
        (ROW * 37 % 61 + 1) * np.exp(-X[0]) + ROW / 1_000,
        1 / (1 + np.exp([1, 0] - X[:1].T)),
    )
    outcome = Survival(times, (STATUS > 0) * 1, (15.0, 40.0))
    found = [outcome.score(metric, risks) for metric in outcome.metrics()]
    assert found == pytest.approx([0.74773869, 0.70197131, 0.13013688, 0.82130238, 0.18236439])
