"""Extreme numbers give a result or an InputError, in every selector and learner."""

import numpy as np
import pandas as pd
import pytest

import fewer
from fewer.learners.names import LEARNERS, as_learner
from fewer.selectors.names import SELECTORS, as_selector

LARGEST = np.finfo(float).max
MAGNITUDES = [0, 5e-324, 1e-300, 1e-160, 1e-45, 1e-20, 1e19, 4e38, 1e99, 1e155, LARGEST, np.inf]


def spoiled(cells, rng):
    """The cells with a few outliers, on another scale, far from zero, or nearly all the same."""
    extreme, way = rng.choice(MAGNITUDES), rng.integers(5)
    with np.errstate(all="ignore"):
        if way == 0:
            return cells * extreme
        if way == 1:
            return extreme * (1 + np.sign(cells) * 2e-16)
    some = rng.random(len(cells)) < rng.choice([0.04, 0.5, 0.95])
    others = {2: extreme, 3: extreme * np.sign(cells), 4: np.nan}[way]
    return np.where(some, others, cells * rng.choice([0, 1, 1]))


def extreme_table(rng, n_classes):
    n_rows = rng.integers(24, 70)
    plain = rng.normal(size=(6, n_rows))
    table = pd.DataFrame(
        {f"x{at}": spoiled(own, rng) if at % 3 else own for at, own in enumerate(plain)}
    )
    table["ward"] = rng.choice(["east", "west", None], n_rows)
    signal = plain[:3].sum(axis=0)
    if n_classes:
        return table, signal.argsort().argsort() * n_classes // n_rows
    return table, spoiled(signal, rng) if rng.random() < 0.3 else signal


@pytest.mark.parametrize("name", LEARNERS)
def test_learners(name, trials):
    kinds = [kind for kind in ("number", "classes", "survival") if kind in LEARNERS[name].classes]
    if name == "kernel":  # Only a study gives it times.
        kinds.remove("survival")
    for rng in trials(12):
        kind = str(rng.choice(kinds))
        n_classes = rng.choice([2, 3]) if kind == "classes" else 0
        table, target = extreme_table(rng, n_classes)
        if kind == "survival" or name.startswith("log-"):
            target = np.abs(target)
        if kind == "survival":
            target = np.rec.fromarrays([rng.random(len(target)) < 0.7, target])
        with trials.refusable():
            learner = as_learner(name, kind).fit(table, target)
            predict = learner.predict_proba if n_classes else learner.predict
            assert np.isfinite(predict(table)).all()
            assert np.isfinite(predict(extreme_table(rng, 2)[0])).all()


@pytest.mark.parametrize("name", SELECTORS)
def test_selectors(name, trials):
    for rng in trials(4):
        table, target = extreme_table(rng, rng.choice([0, 2, 3]))
        with trials.refusable():
            selector = as_selector(name, size=2).fit(table, target)
            assert selector.get_support().sum() <= 2


def test_studies(trials, tmp_path):
    for rng in trials(2):
        table, target = extreme_table(rng, rng.choice([0, 2, 3]))
        with trials.refusable():
            result = fewer.study(
                table.assign(y=target),
                "y",
                selectors="forward,interactions",
                learners="linear,spline",
                folds=2,
                jobs=1,
            )
            assert not [warning for warning in result.warnings if "failed" in warning]
            assert np.isfinite(result.estimate).all()
            result.save(tmp_path)
        if (tmp_path / "model.fewer").exists():
            assert len(fewer.load(tmp_path).predict(table)) == len(table)


def test_a_huge_number_is_refused_by_name_and_the_way_out_works(make_patients, tmp_path):
    table = make_patients(60)
    table.loc[:1, "age"] = 1e308
    table.to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(fewer.InputError, match=r"'age' holds 1e\+308.*--missing"):
        fewer.select(path, "died", "interactions", 2)
    assert len(fewer.select(path, "died", "interactions", 2, missing="1e+308").columns) == 2
