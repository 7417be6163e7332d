import sys

import numpy as np
import pytest
from sklearn import datasets, linear_model, naive_bayes, neighbors, svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewer import learners
from fewer.errors import InputError
from fewer.learners.names import LEARNERS, as_learner


@pytest.mark.parametrize("load", [datasets.load_breast_cancer, datasets.load_wine])
@pytest.mark.parametrize(
    ("ours", "theirs", "tolerance"),
    [
        (
            learners.LinearClassifier(alpha=2),
            linear_model.LogisticRegression(C=0.5, tol=1e-9),
            2e-3,
        ),
        (learners.GaussianNBClassifier(), naive_bayes.GaussianNB(), 1e-6),
        (learners.NeighboursClassifier(), neighbors.KNeighborsClassifier(), 1e-9),
    ],
)
def test_classifiers_are_scikit_learns(load, ours, theirs, tolerance):
    X, y = load(return_X_y=True)
    expected = make_pipeline(StandardScaler(), theirs).fit(X, y).predict_proba(X)
    assert ours.fit(X, y).predict_proba(X) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("n_rows", [8, 400])
def test_ridge_is_scikit_learns_on_wide_and_tall_tables(n_rows):
    X, y = (part[:n_rows] for part in datasets.load_diabetes(return_X_y=True))
    expected = make_pipeline(StandardScaler(), linear_model.Ridge(3)).fit(X, y).predict(X)
    assert learners.LinearRegressor(alpha=3).fit(X, y).predict(X) == pytest.approx(expected)


def test_the_penalty_grows_on_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 60)), rng.integers(2, size=400)
    risks = learners.LinearClassifier().fit(X[:200], y[:200]).predict_proba(X[200:])[:, 1]
    assert 0.005 < risks.std() < 0.05  # Yet they are not flat, as AUC would still read their order.


def test_splines_follow_a_bend():
    x = np.random.default_rng(0).uniform(-2, 2, (500, 1))
    assert learners.SplineRegressor().fit(x, x[:, 0] ** 2).score(x, x[:, 0] ** 2) > 0.95


def test_a_mistyped_number_cannot_run_away():
    x = np.linspace(150, 200, 50)[:, None]
    assert learners.LinearRegressor().fit(x, x[:, 0]).predict([[210], [3960]]) == pytest.approx(
        [210, 225], abs=0.1
    )


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_takes_text_and_empty_cells(make_patients, name):
    known, new = make_patients(600), make_patients(400, seed=1)
    columns = ["age", "dose", "ward"]
    new.loc[:9, "ward"] = "unseen"
    targets = {
        "classes": (lambda table: table["died"], 0.7),
        "number": (lambda table: table["stay"].clip(0), 0.6),
        "survival": (lambda table: np.rec.fromarrays([table.index % 4 > 0, 1.1**table.stay]), 0.7),
    }
    for kind in targets.keys() & LEARNERS[name].classes:
        if kind == "survival" and name == "kernel":  # Only a study gives it times.
            continue
        target, least = targets[kind]
        model = as_learner(name, kind).fit(known[columns], target(known))
        assert model.score(new[columns], target(new)) > least


def test_a_learner_must_suit_the_target():
    with pytest.raises(InputError, match="SVR cannot predict this target"):
        as_learner(svm.SVR(), "classes")
    with pytest.raises(InputError, match="Did you mean 'forest'"):
        as_learner("forrest", "classes")


def test_without_xgboost_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(InputError, match=r"pip install '\.\[xgboost\]'"):
        as_learner("xgboost", "classes")
