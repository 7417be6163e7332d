from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import fewer
from benchmarks._engines import awkward_rows

AGE, DOSE, WARD, DAY = 'a"; DROP', "=1+1", "</script>", "seen on"
WARDS = ["East", 'it\'s "north"', "=2+2", "</script>", "Ürün", "w*", "007", "__proto__"]
TARGETS = {
    "two": {"target": "died"},
    "many": {"target": "route"},
    "ordered": {"target": "grade", "outcome": "ordered"},
    "number": {"target": "stay"},
    "count": {"target": "visits", "outcome": "count"},
    "survival": {"target": "event", "follow_up": "days", "horizon": "20,60"},
}


@pytest.fixture(scope="session")
def clinic():
    """Odd names, a date with all three cycles, and a column whose empty cells inform."""
    rng, n = np.random.default_rng(0), 240
    days = pd.Series(pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 9e7, n), "s"))
    age, dose, ward = rng.normal(60, 10, n).round(), rng.normal(size=n), rng.choice(WARDS, n)
    risk = (age - 60) / 10 - dose + 2 * np.isin(ward, WARDS[:3]) + 2 * (days.dt.day_of_week > 4)
    risk += 2 * (days.dt.month < 5) + 2 * (days.dt.hour < 8) - 3
    noisy = risk + rng.normal(0, 0.5, n)
    dose[rng.random(n) < 0.1] = np.nan
    return pd.DataFrame({AGE: age, DOSE: dose, WARD: ward, DAY: days}).assign(
        died=np.where(noisy > 0, "=yes", "n'o"),
        route=np.array(["</script>", 'b"', "c"])[np.digitize(noisy, [-1, 1])],
        grade=np.digitize(noisy, [-2, 0, 2]),
        stay=np.exp(noisy / 3) * 1e4,
        visits=rng.poisson(np.exp(risk / 3 + 1)),
        days=rng.exponential(50 * np.exp(-risk / 2)).round(1) + 1,
        event=(rng.random(n) < 0.8).astype(int),
    )


@pytest.fixture(scope="session")
def model_of(clinic):
    @cache
    def fit(learner, outcome):
        names = [AGE, DOSE, WARD, DAY]
        options = {"only": names, "keep": names, "folds": 2, "jobs": 1, **TARGETS[outcome]}
        model = fewer.study(clinic, selectors="all", learners=learner, **options).model
        return replace(model, fitted=_with_few_trees(model.fitted))

    return fit


def _with_few_trees(fitted):
    if hasattr(fitted, "members"):
        return replace(fitted, members=tuple(map(_with_few_trees, fitted.members)))
    return fitted.first(8) if hasattr(fitted, "first") else fitted


@pytest.fixture(scope="session")
def rows_for(clinic):
    return cache(lambda model: awkward_rows(model, clinic, 120))
