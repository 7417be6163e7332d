from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets, ensemble, tree
from sklearn.model_selection import cross_val_score

from fewer.learners import (
    BoostingClassifier,
    BoostingRegressor,
    ForestClassifier,
    ForestRegressor,
    LinearRegressor,
)
from fewer.learners.trees import boosting, bundles

ONE_TREE = {"n_estimators": 1, "bootstrap": False, "max_features": None, "random_state": 0}


def coarse_table(seed, n=400):
    """Few enough distinct values that binning loses nothing."""
    rng = np.random.default_rng(seed)
    X = rng.integers(200, size=(n, 5)).astype(float)
    return X, np.sin(X[:, 0] / 30) + X[:, 1] * X[:, 2] / 2e4 + rng.normal(0, 0.3, n), rng


@given(st.integers(0, 999), st.booleans(), st.integers(1, 30))
def test_one_tree_is_scikit_learns(is_old_scikit_learn, seed, with_gaps, leaf):
    X, y, rng = coarse_table(seed)
    if with_gaps and not is_old_scikit_learn:
        X[rng.random(X.shape) < 0.2] = np.nan
    limits = {"max_depth": 4, "min_samples_leaf": leaf}
    expected = tree.DecisionTreeRegressor(**limits).fit(X, y).predict(X)
    assert ForestRegressor(**ONE_TREE, **limits).fit(X, y).predict(X) == pytest.approx(
        expected, abs=1e-5
    )


@given(st.integers(0, 999), st.integers(2, 5))
def test_a_split_of_classes_is_as_pure_as_scikit_learns(seed, n_classes):
    X, y, rng = coarse_table(seed)
    X[rng.random(X.shape) < 0.1] = np.nan
    y = y.argsort().argsort() * n_classes // len(y)
    models = ForestClassifier(**ONE_TREE, max_depth=1), tree.DecisionTreeClassifier(max_depth=1)
    ours, theirs = ((model.fit(X, y).predict_proba(X) ** 2).sum() for model in models)
    assert ours == pytest.approx(theirs)


@given(st.integers(0, 999))
def test_a_category_is_split_as_brute_force_would(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(6, size=150)
    y = rng.normal(size=6)[codes] + rng.normal(size=150)
    X = pd.DataFrame({"level": np.array([*"abcde", None], object)[codes]})
    sides = [np.isin(codes, left) for k in (1, 2, 3) for left in combinations(range(6), k)]
    least = min(y[side].var() * side.sum() + y[~side].var() * (~side).sum() for side in sides)
    stumps = (
        ForestRegressor(**ONE_TREE, max_depth=1),
        BoostingRegressor(1, learning_rate=1, max_depth=1),
    )
    for stump in stumps:
        assert ((stump.fit(X, y).predict(X) - y) ** 2).sum() == pytest.approx(least)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_boosting_is_scikit_learns(n_classes):
    X, y, _ = coarse_table(2)  # One without tied splits, which each library breaks at random.
    settings = {"n_estimators": 10, "min_samples_leaf": 20, "random_state": 0}
    if n_classes:
        y = y.argsort().argsort() * n_classes // len(y)
        models = BoostingClassifier(**settings), ensemble.GradientBoostingClassifier(**settings)
        ours, theirs = (model.fit(X, y).predict_proba(X) for model in models)
    else:
        models = BoostingRegressor(**settings), ensemble.GradientBoostingRegressor(**settings)
        ours, theirs = (model.fit(X, y).predict(X) for model in models)
    assert ours == pytest.approx(theirs, abs=1e-4)


@pytest.mark.parametrize("load", [datasets.load_breast_cancer, datasets.load_digits])
def test_the_forest_scores_as_scikit_learns(load):
    X, y = load(return_X_y=True)
    models = ForestClassifier(random_state=0), ensemble.RandomForestClassifier(random_state=0)
    ours, theirs = (cross_val_score(m, X, y, cv=3, scoring="roc_auc_ovr").mean() for m in models)
    assert ours == pytest.approx(theirs, abs=0.005)


def test_sparse_columns_are_split_to_the_end():
    X = np.random.default_rng(0).random((300, 40)) < 0.08
    X = np.unique(X, axis=0).astype(float)
    y = np.arange(len(X)) % 3
    assert (
        ForestClassifier(5, bootstrap=False, max_features=2)
        .fit(X, y)
        .predict_proba(X)
        .max(axis=1)
        .min()
        == 1
    )


@pytest.mark.parametrize("learner", [ForestClassifier, BoostingClassifier])
def test_emptiness_can_be_the_signal(learner):
    y = np.arange(200) % 2
    X = np.where(y, np.nan, np.random.default_rng(0).normal(size=200))[:, None]
    assert learner(random_state=0).fit(X, y).predict([[np.nan], [99.0], [-99.0]]).tolist() == [
        1,
        0,
        0,
    ]


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_out_of_bag_rows_give_honest_scores_and_importances(n_classes):
    X, y, rng = coarse_table(2, n=900)
    y = y.argsort().argsort() * n_classes // len(y) if n_classes else y
    forest = (ForestClassifier if n_classes else ForestRegressor)(
        oob_score=True, oob_importance=True, random_state=0
    )
    forest.fit(X[:500], y[:500])
    assert forest.oob_score_ == pytest.approx(forest.score(X[500:], y[500:]), abs=0.07)
    assert np.abs(forest.oob_importances_[3:]).max() < 0.3 * forest.oob_importances_[:3].min()
    assert forest.feature_importances_.argmax() == 0
    assert forest.fit(X, rng.permutation(y)).oob_score_ < (1 / n_classes if n_classes else 0) + 0.07


def test_threads_change_nothing():
    X, y, _ = coarse_table(3, n=4_100)
    one, two = (
        ForestRegressor(30, max_depth=5, random_state=0, n_jobs=jobs).fit(X, y) for jobs in (1, 2)
    )
    assert (one.predict(X) == two.predict(X)).all()
    assert (one.feature_importances_ == two.feature_importances_).all()


@pytest.mark.parametrize("learner", [ForestRegressor, BoostingRegressor])
@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-30), (0, 1e40)])
def test_the_targets_units_do_not_matter(learner, shift, scale):
    X, y, _ = coarse_table(4)
    model = learner(10, min_samples_leaf=10, random_state=0)
    plain = model.fit(X, y).predict(X)
    assert (model.fit(X, shift + scale * y).predict(X) - shift) / scale == pytest.approx(
        plain, abs=1e-4
    )


EXTRA = {"splitter": "random", "bootstrap": False, "random_state": 0}


def test_extra_trees_score_as_scikit_learns():
    X, y = datasets.make_friedman1(300, noise=1, random_state=0)
    models = ForestRegressor(**EXTRA), ensemble.ExtraTreesRegressor(random_state=0)
    ours, theirs = (cross_val_score(model, X, y, cv=3).mean() for model in models)
    assert ours == pytest.approx(theirs, abs=0.015)


def test_random_cuts_fall_evenly():
    x = np.arange(11.0)
    X = x[:, None]
    stumps = ForestRegressor(4_000, max_depth=1, **EXTRA).fit(X, x == 10)
    # A cut after k leaves the 1 among 10 - k rows, and a row is on its side if k < x.
    expected = np.r_[0, np.cumsum(1 / (10 - x[:10])) / 10]
    assert stumps.predict(X) == pytest.approx(expected, abs=0.015)


@given(st.integers(0, 999), st.integers(2, 4))
def test_random_cuts_part_all_rows_of_any_columns(seed, n_classes):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.choice([1, 2, 7, np.nan], 80), "b": rng.choice([*"uvw", None], 80)})
    y = X.groupby(["a", "b"], dropna=False).ngroup() % n_classes
    assert ForestClassifier(3, **EXTRA).fit(X, y).predict_proba(X).max(axis=1).min() == 1


@pytest.mark.parametrize("seed", range(4))
def test_bundled_columns_give_the_same_boosted_trees(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    X = (rng.random((3_000, 14)) * rng.choice([2, 2, 3, 9, 31, 200], 14)).astype(int).astype(float)
    y = X[:, :6] @ (1 / X[:, :6].std(axis=0)) + rng.normal(size=3_000)
    X[:, ::3][rng.random((3_000, 5)) < 0.1] = np.nan
    table = pd.DataFrame(X).add_prefix("x").astype({"x1": "category", "x3": "category"})
    learner = BoostingRegressor(8, max_depth=4, subsample=[1.0, 0.6][seed % 2], random_state=0)
    made, bundled = [], bundles.bundled
    monkeypatch.setattr(boosting, "bundled", lambda *own: made.append(bundled(*own)) or made[-1])
    words = learner.fit(table, y).model_.words
    monkeypatch.setattr(bundles, "_FEWEST_ROWS", 10_000)
    assert np.array_equal(learner.fit(table, y).model_.words, words)
    assert made[0].least_rows < 1_800 < 3_000 < made[1].least_rows


@pytest.mark.parametrize("learner", [ForestRegressor(20), LinearRegressor()])
def test_of_hundreds_of_levels_only_those_that_tell_something_are_kept_apart(learner):
    rng = np.random.default_rng(0)
    codes = rng.integers(150, size=(2, 3_000))
    table = pd.DataFrame({"town": codes[0], "batch": codes[1]}).astype("category")
    model = learner.fit(table, rng.normal(size=150)[codes[0]] + rng.normal(size=3_000)).model_
    if hasattr(model, "edges"):
        assert sorted(np.isfinite(model.edges).sum(axis=1)) == [10, 150]
    else:
        assert sorted(np.bincount(model.terms.column)) == [10, 100]
