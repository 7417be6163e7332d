"""Selectors on times, grades and counts, where the truth is known."""

import numpy as np
import pandas as pd
import pytest

from fewer import selectors
from fewer.clustering import HierarchicalColumns
from fewer.errors import InputError
from fewer.learners import CoxSurvival
from fewer.selectors.names import SELECTORS, as_selector

DEFAULTS = ["correlation", "mrmr", "lasso", "forward", "interactions", "rfe", "rfe-boosting"]


def simulated(kind, seed=0, n_rows=500):
    """Columns 4 and 6 matter. Column 1 only drives censoring, which takes most rows."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 8))
    score = 0.9 * X[:, 4] - 0.5 * X[:, 6]
    if kind == "ordered":
        return X, np.digitize(2 * score + rng.logistic(size=n_rows), [-1, 1, 2.5, 4])
    if kind == "count":
        return X, rng.poisson(np.exp(score) * rng.gamma(4, 0.25, n_rows))
    event, lost = rng.exponential([np.exp(-score), 0.5 * np.exp(-2 * X[:, 1])])
    return X, np.rec.fromarrays([event <= lost, np.minimum(event, lost)])


@pytest.mark.parametrize("kind", ["survival", "ordered", "count"])
@pytest.mark.parametrize("name", DEFAULTS)
def test_the_true_columns_are_found(name, kind):
    selector = as_selector(name, size=2, outcome=kind).fit(*simulated(kind))
    assert selector.get_support(True).tolist() == [4, 6]


@pytest.mark.parametrize("name", [*DEFAULTS, "importance", "info-gain"])
def test_a_column_that_only_drives_censoring_is_passed_over(name):
    for seed in (1, 2, 3):
        assert not as_selector(name, size=2).fit(*simulated("survival", seed)).support_[1]


def test_relieff_scores_that_column_as_it_does_noise():
    fits = [selectors.ReliefF(2).fit(*simulated("survival", seed)) for seed in range(10)]
    scores = np.mean([fit.scores_ for fit in fits], axis=0)
    noise = scores[[0, 2, 3, 5, 7]].mean()
    assert abs(scores[1] - noise) < (scores[6] - noise) / 2


@pytest.mark.parametrize("name", ["forward", "cfs", "gain-ratio", "boruta"])
def test_no_rule_of_its_own_keeps_that_column(name):
    options = {"max_rounds": 15, "n_estimators": 30} if name == "boruta" else {}
    kept = as_selector(name, **options).fit(*simulated("survival")).support_
    assert kept[4] and not kept[1]


@pytest.mark.parametrize("kind", ["survival", "ordered", "count"])
@pytest.mark.parametrize("name", SELECTORS)
def test_every_selector_works_on_a_small_weighted_table(name, kind):
    X, y = simulated(kind, n_rows=60)
    options = {"boruta": {"max_rounds": 3}, "genetic": {"generations": 1}}.get(name, {})
    selector = as_selector(name, size=2, outcome=kind, **options)
    assert selector.fit(X[:, 2:], y, sample_weight=np.linspace(0, 2, 60)).support_.sum() == 2


@pytest.mark.parametrize("kind", ["survival", "ordered", "count"])
def test_the_cluster_of_the_true_column_is_chosen(kind):
    X, y = simulated(kind)
    X = np.hstack([X[:, [1, 4, 0]], X[:, [1, 4, 0]] + X[:, [2, 3, 5]] / 3])
    selector = selectors.Clusters(HierarchicalColumns(3), outcome=kind)
    assert selector.fit(X, y).get_support(True).tolist() == [1, 4]


def test_a_weekday_is_seen_in_a_hazard_but_the_end_of_the_study_is_not():
    rng = np.random.default_rng(0)
    days = rng.integers(1_000, size=(2, 800))
    X = pd.DataFrame({"noise": rng.normal(size=800)})
    X[["entered", "operated"]] = np.datetime64("2020-01-01") + days.T.astype("timedelta64[D]")
    event, lost = rng.exponential(np.where(days[1] % 7 < 2, 300, 1_200)), 1_000 - days[0]
    y = np.rec.fromarrays([event <= lost, np.minimum(event, lost)])
    for selector in (selectors.Forward(), selectors.CFS()):
        assert selector.fit(X, y).get_feature_names_out().tolist() == ["operated"]
    assert CoxSurvival().fit(X, y).score(X, y) > 0.62


def test_large_weights_and_copied_columns_leave_forward_selection_sound():
    X, y = simulated("count")
    weights = np.random.default_rng(0).integers(1, 10**8, len(y))
    selector = selectors.Forward(6, outcome="count").fit(np.tile(X, 3), y, sample_weight=weights)
    columns = set(selector.get_support(True) % 8)
    assert len(columns) == 6 and {4, 6} < columns


def test_an_ordered_category_gives_its_order():
    X, codes = simulated("ordered")
    grades = pd.Categorical.from_codes(codes, ["none", "mild", "bad", "worse", "dire"], True)
    by_code = selectors.Correlation(2, outcome="ordered").fit(X, codes).scores_
    assert selectors.Correlation(2).fit(X, pd.Series(grades)).scores_ == pytest.approx(by_code)
    with pytest.raises(InputError, match="Text has no order"):
        selectors.Correlation(2, outcome="ordered").fit(X, np.array(grades))


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (selectors.RFE("naive"), r"'naive' cannot predict this target \(survival\)"),
        (selectors.RFE(metric="r2"), "does not suit this target"),
        (selectors.Forward(outcome="count"), "y is a time to an event"),
    ],
)
def test_what_cannot_work_says_so(selector, message):
    with pytest.raises(InputError, match=message):
        selector.fit(*simulated("survival"))
