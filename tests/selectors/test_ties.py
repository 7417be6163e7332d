import numpy as np
import pandas as pd
import pytest

import fewer
from fewer import selectors
from fewer.learners import BoostingClassifier


@pytest.fixture(scope="module")
def faint():
    """One strong column, and eleven that are too faint for a cut or a split."""
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    X = pd.DataFrame(rng.normal(size=(60, 12)), columns=list("abcdefghijkl"))
    return X.assign(f=X["f"] + 9 * y), y


@pytest.mark.parametrize(
    "selector",
    [
        selectors.InfoGain(4),
        selectors.GainRatio(4),
        selectors.CFS(4),
        selectors.BestFirst(size=4),
        selectors.Genetic(size=4, generations=2),
        selectors.Importance(BoostingClassifier(n_estimators=2), 4),
        selectors.RFE(BoostingClassifier(n_estimators=2), 4),
    ],
    ids=lambda selector: type(selector).__name__,
)
def test_tied_columns_go_by_their_correlation(faint, selector):
    X, y = faint
    expected = set(X.corrwith(pd.Series(y)).abs().nlargest(4).index)
    for table in (X, X[X.columns[::-1]]):
        assert set(selector.fit(table, y).get_feature_names_out()) == expected


@pytest.mark.parametrize("method", ["integer-p", "integer-v", "coclust", "kmeans", "hierarchical"])
def test_renaming_columns_changes_no_cluster(method):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(80, 3)).repeat(2, axis=1) + 0.3 * rng.normal(size=(80, 6))
    values = np.c_[values, values[:, 0]]
    found = []
    for names in ("abcdefg", "gfedcba"):
        result = fewer.cluster(pd.DataFrame(values, columns=list(names)), method)
        found.append([[*map(names.index, own)] for own in (result.centres, *result.clusters)])
    assert found[0] == found[1]


@pytest.mark.parametrize("name", ["InfoGain", "GainRatio", "CFS", "Boruta"])
def test_a_dates_weekday_is_not_tied_with_noise(name):
    rng = np.random.default_rng(0)
    dates = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.choice(3000, 300), "D"))
    y = dates.dt.day_of_week > 4
    X = pd.DataFrame({"date": dates, "weak": y + rng.normal(size=300)})
    assert getattr(selectors, name)(1).fit(X, y).get_feature_names_out().tolist() == ["date"]
