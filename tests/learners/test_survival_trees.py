"""The forest and boosting for a time to an event."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.tree import DecisionTreeRegressor

from fewer.learners import BoostingSurvival, ForestSurvival

BOTH = [ForestSurvival(random_state=0), BoostingSurvival(random_state=0)]


def cohort(n, seed=0, competing=False):
    """Whole days with ties and zeros. Column 2 drives censoring, and column 3 what competes."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 5)).round(1)
    score = X[:, 0] + (X[:, 1] > 0) - 0.5
    ends = rng.exponential(60, (3, n)) / np.exp(
        [X[:, 2] - 0.5, score, X[:, 3] - 50 * (not competing)]
    )
    return X, np.rec.fromarrays([ends.argmin(axis=0), np.floor(ends.min(axis=0))]), score


def expected_events(y, hazards, weights):
    """By Breslow's baseline, one event at a time."""
    at_risk = y.f1[:, None] >= y.f1[y.f0 == 1]
    return hazards * (at_risk @ (weights[y.f0 == 1] / ((weights * hazards) @ at_risk)))


def test_boosting_is_a_plain_loop_over_scikit_learns_trees():
    X, y, _ = cohort(300)
    weights, scores = np.arange(300) % 3 + 1, np.zeros(300)
    for _ in range(8):
        expected = expected_events(y, np.exp(scores), weights)
        tree = DecisionTreeRegressor(max_depth=2).fit(X, y.f0 - expected, weights)
        leaves = np.unique(tree.apply(X), return_inverse=True)[1]
        ratios = np.bincount(leaves, weights * y.f0) / np.bincount(leaves, weights * expected)
        scores += 0.1 * np.where(ratios > 1, np.log(np.maximum(ratios, 1)), ratios - 1)[leaves]
    ours = BoostingSurvival(8, max_depth=2).fit(X, y, weights)
    assert ours.predict(X) == pytest.approx(scores - np.average(scores, weights=weights), abs=1e-5)


def test_a_leaf_holds_its_events_over_those_expected():
    X, y, _ = cohort(300)
    side, expected = (X[:, 0] > 0).astype(int), expected_events(y, np.ones(300), np.ones(300))
    ratios = (np.bincount(side, y.f0) + 0.5) / (np.bincount(side, expected) + 0.5)
    stump = ForestSurvival(1, bootstrap=False).fit(side[:, None], y)
    assert stump.predict([[0], [1]]) == pytest.approx(np.log(ratios), abs=1e-6)


@pytest.mark.parametrize("model", BOTH, ids=str)
def test_scores_are_log_hazard_ratios_and_risks_are_true(model):
    X, y, score = cohort(6_000)
    model = clone(model).fit(X[:2_000], y[:2_000])
    predicted, risks = model.predict(X[2_000:]), model.predict_risk(X[2_000:], 29)
    assert np.polyfit(predicted, score[2_000:], 1)[0] == pytest.approx(1, abs=0.2)
    assert np.abs(risks + np.expm1(-np.exp(score[2_000:]) / 2)).mean() < 0.06
    # scikit-survival's forest scores 0.7556 on these rows, with leaves of 15.
    assert model.score(X[2_000:], y[2_000:]) > 0.7556 - 0.005


@pytest.mark.parametrize("model", BOTH, ids=str)
def test_what_hastens_a_competing_event_lowers_the_risk(model):
    X, y, _ = cohort(3_000, competing=True)
    model, low, high = clone(model).fit(X, y), X.copy(), X.copy()
    low[:, 3], high[:, 3] = -1.5, 1.5
    assert model.predict(low).mean() > model.predict(high).mean() + 0.5


@pytest.mark.parametrize("competing", [False, True])
@pytest.mark.parametrize(
    "model", [ForestSurvival(5, bootstrap=False), BoostingSurvival(9)], ids=str
)
def test_whole_weights_are_repeated_rows(model, competing):
    X, y, _ = cohort(300, competing=competing)
    weights, model = np.arange(300) % 4, clone(model).set_params(random_state=0)
    ours = clone(model).fit(X, y, weights)
    plain = model.fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert ours.predict(X) == pytest.approx(plain.predict(X), abs=1e-5)


def test_out_of_bag_figures_are_honest_and_censoring_is_not_important():
    X, y, _ = cohort(4_000)
    forest = ForestSurvival(oob_score=True, oob_importance=True, random_state=0)
    forest.fit(X[:1_500], y[:1_500])
    assert forest.oob_score_ == pytest.approx(forest.score(X[1_500:], y[1_500:]), abs=0.02)
    assert np.abs(forest.oob_importances_[2:]).max() < 0.3 * forest.oob_importances_[:2].min()
    assert forest.fit(X[:1_500], y[1_500:3_000]).oob_score_ < 0.54


@pytest.mark.parametrize(
    "model", [*BOTH, BoostingSurvival(1_500, learning_rate=1, max_depth=None)], ids=str
)
@pytest.mark.parametrize(
    ("events", "times"),
    [
        ([1] * 24, [0] * 24),
        ([1] * 24, range(24)),
        ([0] * 23 + [1], range(24)),
        ([1] + [0] * 23, range(24)),
        ([2] * 22 + [0, 1], range(24)),
    ],
)
def test_lopsided_cohorts_get_finite_risks(model, events, times):
    X = np.arange(24.0)[:, None]
    model = clone(model).fit(X, np.rec.fromarrays([events, times]))
    assert np.isfinite(model.predict(X)).all()
    assert np.isfinite(model.predict_risk(X, max(times))).all()
