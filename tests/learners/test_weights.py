"""Whole weights are repeated rows, and a method that cannot use weights says so."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewer import learners, selectors
from fewer.binning import MDLDiscretizer
from fewer.errors import InputError
from fewer.learners.names import as_learner
from fewer.outcomes.number import Number
from fewer.selectors.names import as_selector


@pytest.fixture(scope="module")
def rows():
    """A table with every kind of term, its number, and whole weights from 0."""
    rng = np.random.default_rng(0)
    x, days = rng.normal(size=(3, 300)), rng.integers(700, size=300)
    X = pd.DataFrame({"a": x[0], "b": x[1] + x[0], "c": x[2].round(1)})
    X["ward"] = rng.choice([*"pqrs"], 300)
    X["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    y = x[0] + np.abs(x[1]) + (X.ward == "p") + 2 * (days % 7 == 0) + rng.normal(size=300) / 2
    X.loc[rng.random(300) < 0.1, "b"] = np.nan
    return X, y.to_numpy(), rng.integers(4, size=300) * (1 + (x[2] > 1))


def both_ways(make, X, y, weights):
    copies = np.arange(len(y)).repeat(weights)
    return make().fit(X, y, sample_weight=weights), make().fit(X.iloc[copies], y[copies])


@pytest.mark.parametrize("name", ["linear", "spline", "gaussian-nb", "knn", "naive", "k2", "tan"])
@pytest.mark.parametrize("cuts", [[1], [0.5, 2]])
def test_a_classifier_takes_whole_weights_as_repeated_rows(rows, name, cuts):
    X, y, weights = rows
    ours, plain = both_ways(lambda: as_learner(name, "classes"), X, np.digitize(y, cuts), weights)
    new = X.assign(a=X.a.mask(X.index < 30))  # Unknown cells take weighted averages.
    assert ours.predict_proba(new) == pytest.approx(plain.predict_proba(new), abs=1e-4)


@pytest.mark.parametrize(
    "given", ["linear", "spline", "knn", make_pipeline(StandardScaler(), Ridge(30))], ids=str
)
def test_a_regressor_takes_whole_weights_as_repeated_rows(rows, given):
    ours, plain = both_ways(lambda: as_learner(given, "number"), *rows)
    new = rows[0].assign(a=rows[0].a.mask(rows[0].index < 30))
    assert ours.predict(new) == pytest.approx(plain.predict(new), abs=1e-8)


@pytest.mark.parametrize(
    "name", ["correlation", "inertia-ratio", "gain-ratio", "mrmr", "cfs", "forward", "lasso"]
)
@pytest.mark.parametrize("as_classes", [False, True])
def test_a_selector_takes_whole_weights_as_repeated_rows(rows, name, as_classes):
    X, y, weights = rows
    y = y > 1 if as_classes else y
    ours, plain = both_ways(lambda: as_selector(name, size=3), X, y, weights)
    assert ours.ranking_.tolist() == plain.ranking_.tolist()
    assert getattr(ours, "scores_", 0) == pytest.approx(getattr(plain, "scores_", 0))


def test_cuts_take_whole_weights_as_repeated_rows(rows):
    X, y, weights = rows
    ours, plain = both_ways(MDLDiscretizer, X, y > 1, weights)
    assert ours.cuts_ == plain.cuts_ != MDLDiscretizer().fit(X, y > 1).cuts_


@pytest.mark.parametrize(
    "name",
    ["correlation", "mrmr", "forward", "forward-linear", "lasso", "interactions", "relieff"],
)
@pytest.mark.parametrize("as_classes", [False, True])
def test_a_selector_follows_the_heavy_rows(name, as_classes):
    rng = np.random.default_rng(1)
    X, is_heavy = rng.normal(size=(600, 4)), np.arange(600) < 200
    y = np.where(is_heavy, X[:, 2], X[:, 1]) + rng.normal(size=600) / 4
    selector, y = as_selector(name, size=1), y > 0 if as_classes else y
    assert selector.fit(X, y).get_support(True) == [1]
    assert selector.fit(X, y, sample_weight=np.where(is_heavy, 1, 0.05)).get_support(True) == [2]


def test_xgboost_follows_the_heavy_rows():
    pytest.importorskip("xgboost")
    model = learners.XGBoostRegressor().fit(np.zeros((4, 1)), [0, 0, 8, 8], [3, 3, 1, 1])
    assert model.predict([[0]]) == pytest.approx([2], abs=0.01)


@pytest.mark.parametrize("weight", [1 / 300, 31_000.5])
def test_sampling_weights_make_the_rows_seem_neither_fewer_nor_more(rows, weight):
    X, y, _ = rows
    expected = learners.SplineRegressor().fit(X, y).predict(X)
    assert learners.SplineRegressor().fit(X, y, weight).predict(X) == pytest.approx(expected)
    kept = selectors.Forward().fit(X, y, sample_weight=weight).get_feature_names_out()
    assert kept.tolist() == ["a", "b", "ward", "date"]


@pytest.mark.parametrize(
    "estimator",
    [
        KNeighborsRegressor(),
        make_pipeline(StandardScaler(), KNeighborsRegressor()),
        GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 2]}),
    ],
    ids=["alone", "pipeline", "search"],
)
def test_an_estimator_that_cannot_use_weights_is_named_at_once(estimator):
    outcome = Number(np.arange(3.0), weights=np.array([1.0, 2, 3]))
    with pytest.raises(InputError, match=r"(KNeighborsRegressor|SearchCV) cannot use weights"):
        as_learner(estimator, outcome)
    with pytest.raises(InputError, match="cannot use weights"):
        selectors.RFE(estimator).check_ready(outcome)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -2, 1], "is -2 at position 1"),
        ([1, 1, np.nan], "is nan at position 2"),
        ([0, 0, 0], "Every sample_weight is zero"),
        ([1, 1], "each of the 3 rows"),
        (["a", "b", "c"], "must hold numbers"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(InputError, match=message):
        learners.LinearRegressor().fit([[1], [2], [3]], [1, 2, 3], weights)
