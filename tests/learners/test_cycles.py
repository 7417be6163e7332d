import warnings

import numpy as np
import pandas as pd
import pytest

import fewer
from fewer.data.cycles import SEASON, TIME_OF_DAY, WEEKDAY, position_in
from fewer.learners import ForestRegressor, LinearRegressor
from fewer.learners.names import as_learner
from fewer.selectors.names import as_selector

SIGNALS = {
    "weekday": lambda when: 2.0 * (when.day_of_week >= 5),
    "month": lambda when: 1.5 * np.cos(2 * np.pi * when.day_of_year / 365),
    "hour": lambda when: 2.0 * when.hour.isin([7, 8, 9, 16, 17, 18]),
}


def visits(cycle, n=700, noise=0):
    rng = np.random.default_rng(0)
    minutes = np.sort(rng.integers(5 * 365 * 1_440, size=n))
    when = pd.Timestamp("1967-05-01") + pd.to_timedelta(minutes, "min")
    table = pd.DataFrame(rng.normal(size=(n, noise))).add_prefix("noise").assign(when=when)
    return table, np.asarray(SIGNALS[cycle](when)) + rng.normal(0, 0.3, n)


def test_cycles_are_the_calendars():
    when = pd.date_range("1899-12-25", "2101-01-05", freq="1367h")
    days = ((when - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
    for cycle, steps in {
        WEEKDAY: when.day_of_week,
        SEASON: when.month - 1,
        TIME_OF_DAY: when.hour,
    }.items():
        assert np.floor(position_in(cycle, days)).tolist() == steps.tolist()


@pytest.mark.parametrize("cycle", SIGNALS)
@pytest.mark.parametrize(
    "name", ["linear", "spline", "forest", "boosting", "knn", "xgboost", "gaussian-nb"]
)
def test_a_cycle_is_learned_and_carries_forward_in_time(name, cycle):
    table, y = visits(cycle)
    n_classes = 2 * (name == "gaussian-nb")
    y = y > 0.8 if n_classes else y
    model = as_learner(name, "classes" if n_classes else "number").fit(table[:500], y[:500])
    assert model.score(table[500:], y[500:]) > (0.85 if n_classes else 0.6)


@pytest.mark.parametrize("cycle", SIGNALS)
@pytest.mark.parametrize(
    "name", ["correlation", "mrmr", "lasso", "forward", "forward-linear", "relieff"]
)
def test_selectors_find_a_cycle_among_noise(name, cycle):
    table, y = visits(cycle, n=300, noise=150)
    assert list(as_selector(name, size=1).fit_transform(table, y)) == ["when"]


def test_a_date_has_one_importance():
    table, y = visits("weekday", noise=2)
    forest = ForestRegressor(20, oob_importance=True, oob_score=True).fit(table, y)
    for importance in (forest.feature_importances_, forest.oob_importances_):
        assert len(importance) == 3 and importance[2] > 0.85 * importance.sum()
    assert forest.oob_score_ > 0.8


def test_a_strong_cycle_does_not_hide_a_weak_one():
    (table, by_hour), (_, by_weekday) = visits("hour"), visits("weekday")
    cycles = LinearRegressor().fit(table, by_hour + 0.1 * by_weekday).model_.terms.cycles
    assert cycles[:, 1].tolist() == [WEEKDAY, TIME_OF_DAY]


def test_a_date_with_only_a_trend_gets_no_other_terms():
    table, _ = visits("weekday")
    y = np.arange(len(table)) / 100 + np.random.default_rng(1).normal(size=len(table))
    assert len(LinearRegressor().fit(table, y).model_.terms.kind) == 1


@pytest.mark.parametrize(
    ("cycle", "learner", "highest"),
    [
        ("weekday", "forest", ["Saturday", "Sunday"]),
        ("month", "linear", ["December", "January"]),
        ("hour", "spline", ["07:00", "08:00", "09:00", "16:00", "17:00", "18:00"]),
    ],
)
def test_the_report_shows_the_cycle_that_matters(cycle, learner, highest):
    table, y = visits(cycle, noise=2)
    result = fewer.study(table.assign(y=y), "y", selectors="correlation", learners=learner, folds=3)
    effect = result.summary["effects"]["when"]
    assert result.columns == ["when"]
    assert effect["direction"].removeprefix("highest for ") in highest
    assert effect["trend_spread"] < 0.25 * effect["cycles"][cycle]["spread"]
    with warnings.catch_warnings(action="error"):
        assert f"when ({cycle})" in result.report()
