"""Weights and the log link in the forest and boosting."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.metrics import mean_poisson_deviance, r2_score

from fewer.binning.ranks import learn_edges, to_bins
from fewer.errors import InputError
from fewer.learners import (
    BoostingClassifier,
    BoostingRegressor,
    ForestClassifier,
    ForestRegressor,
)

WHOLE = {"bootstrap": False, "max_features": 2}
UNSAMPLED = [
    (ForestRegressor(4, **WHOLE), 0),
    (ForestRegressor(4, splitter="random", **WHOLE), 0),
    (ForestClassifier(4, **WHOLE), 2),
    (ForestClassifier(4, **WHOLE), 3),
    (BoostingRegressor(6, max_depth=None), 0),
    (BoostingRegressor(6, log_link=True, l2_regularization=2), 0),
    (BoostingClassifier(6, max_features=2), 2),
    (BoostingClassifier(6), 3),
]


def table(seed, n=400):
    """More distinct numbers than bins, empty cells and a category."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=n), "b": rng.normal(size=n)})
    X["ward"] = rng.choice([*"pqrs"], n)
    y = np.exp(X.a / 2 + (X.ward == "p") + rng.normal(size=n) / 3).to_numpy()
    return X.assign(b=X.b.mask(rng.random(n) < 0.15)), y, rng


def outputs(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


@pytest.mark.parametrize(("model", "n_classes"), UNSAMPLED, ids=str)
@settings(max_examples=4)
@given(seed=st.integers(0, 999), leaf=st.sampled_from([1, 7, 0.02]), split=st.integers(2, 30))
def test_whole_weights_are_repeated_rows(model, n_classes, seed, leaf, split):
    X, y, rng = table(seed)
    y = np.digitize(y, [1, 2][: n_classes - 1]) if n_classes else y
    weights = rng.integers(5, size=len(y)) * (1 + 2 * (X.a > 1))
    copies = np.arange(len(y)).repeat(weights)
    model = clone(model).set_params(min_samples_leaf=leaf, min_samples_split=split, random_state=0)
    ours, plain = clone(model).fit(X, y, weights), model.fit(X.iloc[copies], y[copies])
    assert outputs(ours, X) == pytest.approx(outputs(plain, X), abs=1e-5)
    assert ours.feature_importances_ == pytest.approx(plain.feature_importances_, abs=1e-5)


def test_bins_hold_equal_weights():
    values, is_category = np.arange(20_000.0)[None], np.array([False])
    copies = np.where(values[0] < 5_000, 20, 1)
    totals = np.bincount(
        to_bins(values, learn_edges(values, is_category, copies), is_category)[0], copies
    )
    assert totals == pytest.approx(copies.sum() / 255, rel=0.05)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_any_weights_give_scikit_learns_trees(scale):
    rng = np.random.default_rng(0)
    X, weights = rng.integers(100, size=(400, 4)).astype(float), rng.lognormal(size=400)
    y = np.sin(X[:, 0] / 20) + X[:, 1] / 50 + rng.normal(size=400) / 3
    for ours, theirs in (
        (ForestRegressor(1, max_depth=3, bootstrap=False), tree.DecisionTreeRegressor(max_depth=3)),
        (BoostingRegressor(5), ensemble.GradientBoostingRegressor(n_estimators=5)),
    ):
        expected = theirs.fit(X, y, weights).predict(X)
        assert ours.fit(X, y, scale * weights).predict(X) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_forest_survives_a_row_that_outweighs_all_others(n_classes):
    X, y, _ = table(1, n=3_000)
    y = np.digitize(y, [1, 2][: n_classes - 1]) if n_classes else y
    weights = np.r_[1e12, np.full(len(y) - 1, 0.5)]
    forest = (ForestClassifier if n_classes else ForestRegressor)(30, max_depth=4, random_state=0)
    assert forest.fit(X, y, weights).score(X, y) > 0.4
    assert outputs(forest, X).min() >= 0


def test_out_of_bag_figures_speak_for_the_weighted_rows():
    rng = np.random.default_rng(0)
    X, is_heavy = rng.normal(size=(3_000, 3)), np.arange(3_000) % 3 == 0
    y = np.where(is_heavy, X[:, 0], X[:, 1]) + rng.normal(size=3_000) / 4
    weights = np.where(is_heavy, 30.5, 1)
    forest = ForestRegressor(
        40, min_samples_leaf=20, oob_score=True, oob_importance=True, random_state=0
    ).fit(X[:1_500], y[:1_500], weights[:1_500])
    held_out = r2_score(y[1_500:], forest.predict(X[1_500:]), sample_weight=weights[1_500:])
    assert forest.oob_score_ == pytest.approx(held_out, abs=0.04)
    # Shuffling a column whose slope is s costs twice s squared, and the heavy rows' share is s.
    assert forest.oob_importances_ == pytest.approx([2 * (30.5 / 32.5) ** 2, 0, 0], abs=0.2)


def test_log_boosting_does_as_well_as_scikit_learns_and_is_never_negative():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6_000, 5))
    y = rng.poisson(np.exp(X[:, 0] + X[:, 1] * (X[:, 2] > 0) - 1))
    limits = {"max_depth": 3, "min_samples_leaf": 20, "random_state": 0}
    ours, theirs = (
        model.fit(X[:2_000], y[:2_000]).predict(X[2_000:])
        for model in (
            BoostingRegressor(log_link=True, **limits),
            ensemble.HistGradientBoostingRegressor(loss="poisson", **limits),
        )
    )
    assert ours.min() > 0
    assert mean_poisson_deviance(y[2_000:], ours) < 1.03 * mean_poisson_deviance(y[2_000:], theirs)


@pytest.mark.parametrize("unit", [0, 1e-30, 1, 1e30])
def test_log_boosting_finds_the_means_of_lopsided_amounts(unit):
    groups = np.arange(3).repeat([500, 497, 3])[:, None]
    y = unit * np.r_[np.zeros(500), np.ones(497), 1e4, 1e5, 1e6]
    model = BoostingRegressor(1_000, log_link=True, learning_rate=1).fit(groups, y)
    expected = unit * np.array([0, 1, 370_000])
    assert model.predict([[0], [1], [2]]) == pytest.approx(expected, 1e-4, 1e-6 * unit + 1e-300)


def test_log_boosting_stays_within_the_amounts_seen():
    X, y = [[0, 0], [1, 0], [0, 1]], [1, 100, 100]
    model = BoostingRegressor(1_000, max_depth=1, learning_rate=1, log_link=True).fit(X, y)
    assert model.predict([[0, 0], [1, 1]]) == pytest.approx([1, 100], rel=0.05)


def test_log_boosting_names_a_negative_target():
    with pytest.raises(InputError, match="never negative"):
        BoostingRegressor(log_link=True).fit([[1], [2]], [1, -2])
