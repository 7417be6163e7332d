from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fewer

QUICK = {"selectors": "all", "learners": "spline", "progress": False, "jobs": 1}


def simulated(kind, n, seed):
    rng = np.random.default_rng(seed)
    shared, noise = rng.normal(size=(2, n))
    table = pd.DataFrame(shared[:, None] + rng.normal(size=(n, 3)), columns=[*"abc"])
    table["ward"] = rng.choice(["calm", "busy"], n)
    mean = table[[*"abc"]].sum(axis=1) / 3
    targets = {
        "even": 3 * mean + noise,
        "skewed": np.exp(0.6 * mean + 0.4 * noise),
        "by ward": 3 * mean + noise * np.where(table["ward"] == "busy", 3, 0.5),
        "mostly zero": np.exp(mean / 2 + noise / 2) * (rng.random(n) < 0.4),
        "count": rng.poisson(np.exp(0.5 + mean / 2) * rng.gamma(2, 0.5, n)),
    }
    return table.assign(y=targets[kind])


def is_held(model, rows, level=0.9):
    low, high = model.predict_interval(rows, level).T
    return (low <= rows["y"]) & (rows["y"] <= high)


@pytest.mark.parametrize("kind", ["even", "skewed", "by ward", "mostly zero", "count"])
def test_ranges_hold_fresh_rows_at_every_prediction_and_in_every_ward(kind):
    options = {"outcome": "count"} if kind == "count" else {}
    model = fewer.study(simulated(kind, 1_200, 0), "y", **QUICK, **options).model
    fresh = simulated(kind, 10_000, 1)
    held, has_ties = is_held(model, fresh), kind in ("mostly zero", "count")
    assert 0.87 <= held.mean() <= (0.97 if has_ties else 0.93)
    assert held.groupby(pd.qcut(model.predict(fresh), 5, labels=False)).mean().min() >= 0.84
    assert held.groupby(fresh["ward"]).mean().min() >= 0.85
    ends = model.predict_interval(fresh)
    assert (ends.min() >= 0) == (kind not in ("even", "by ward"))
    assert (ends % 1 == 0).all() == (kind == "count")
    if not has_ties:
        assert is_held(model, fresh, 0.5).mean() == pytest.approx(0.5, abs=0.05)


def test_missing_answers_widen_the_range():
    model = fewer.study(simulated("even", 800, 0), "y", **QUICK).model
    fresh = simulated("even", 3_000, 1)
    for missing in ("a", "ab", "abc"):
        assert is_held(model, fresh.assign(**dict.fromkeys(missing, np.nan))).mean() >= 0.85


def test_weights_decide_whose_errors_count():
    population, rng = simulated("by ward", 12_000, 0), np.random.default_rng(2)
    chances = np.where(population["ward"] == "busy", 0.04, 0.3)
    sample = population.assign(weight=1 / chances)[rng.random(12_000) < chances]
    model = fewer.study(sample.drop(columns="ward"), "y", weights="weight", **QUICK).model
    assert is_held(model, population).mean() == pytest.approx(0.9, abs=0.03)


def test_a_recalibrated_model_has_the_errors_of_its_new_population(tmp_path):
    model = fewer.study(simulated("even", 400, 0), "y", **QUICK).model
    elsewhere = simulated("by ward", 4_000, 1).eval("y = y + 5")
    fewer.evaluate(model, elsewhere[:800], recalibrate=tmp_path / "new.fewer")
    held = is_held(fewer.load(tmp_path / "new.fewer"), elsewhere[800:])
    assert held.mean() == pytest.approx(0.9, abs=0.03)


def test_what_cannot_have_a_range_is_refused(make_patients):
    table = make_patients(60, noise=0)
    model = fewer.study(table, "stay", ignore="died", **QUICK).model
    for level, cause in ((90, "between 0 and 1"), (np.nan, "between"), (0.99, "at most 0.96")):
        with pytest.raises(fewer.InputError, match=cause):
            model.predict_interval(table, level)
    with pytest.raises(fewer.InputError, match="Run the study again"):
        replace(model, errors=None).predict_interval(table)
    with pytest.raises(fewer.InputError, match="a number or a count"):
        fewer.study(table, "died", ignore="stay", **QUICK).model.predict_interval(table)
