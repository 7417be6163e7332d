from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, KFold

import fewer
from fewer.studies.nested import CHOICE, run_nested
from fewer.studies.preparation import prepare
from fewer.studies.protocol import read_protocol
from fewer.studies.running import workers
from fewer.studies.settings import Settings

QUICK = {"selectors": "correlation", "learners": "linear,forest", "progress": False}
BALANCED = {
    "selectors": {"info-gain": {"sizes": [1, 3]}},
    "learners": ["linear", "knn"],
    "balance": True,
    "choice": "borda",
}


def fold_zero(prepared, settings):
    """All that the first outer fold decided and predicted."""
    with workers(settings, "", False) as runner:
        run = run_nested(prepared, read_protocol(settings.protocol), settings, runner)
    outcome, board = run.outcomes()[0], run.boards[0]
    return (
        board.merits,
        run.picks[0],
        board.columns(run.picks[0][CHOICE]),
        outcome.decision,
        outcome.raw.tolist(),
        run.boards[1].merits,
    )


@pytest.mark.parametrize("options", [{"metric": "f1"}, {"protocol": BALANCED}])
def test_a_folds_own_targets_change_nothing_that_it_decides(make_patients, options):
    rows = np.arange(240)
    settings = Settings(
        folds=[(rows[rows % 3 != i], rows[rows % 3 == i]) for i in range(3)], **options
    )
    prepared = prepare(make_patients(240, noise=9).drop(columns="stay"), "died", settings)
    flipped = np.where(rows % 3 == 0, 1 - prepared.data.target, prepared.data.target)
    before = fold_zero(prepared, settings)
    after = fold_zero(replace(prepared, data=replace(prepared.data, target=flipped)), settings)
    assert before[:-1] == after[:-1]
    assert before[-1] != after[-1]  # The next fold does learn from those rows.


def test_noise_is_called_noise():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(100, 400))).assign(y=rng.permutation(np.arange(100) % 2))
    result = fewer.study(table, "y", **QUICK)
    assert result.estimate.low < 0.5 < result.estimate.high
    assert repr(result).startswith("Nothing here clearly beats guessing")


def test_the_estimate_holds_on_new_rows(make_patients):
    result = fewer.study(make_patients(600), "died", ignore="stay", **QUICK)
    on_new_rows = fewer.evaluate(result.model, make_patients(3_000, seed=1)).estimate.value
    assert result.estimate.low < on_new_rows < result.estimate.high
    assert result.columns == ["age", "dose", "ward"]


def test_neither_threads_nor_column_order_change_the_result(make_patients):
    table = make_patients(200).drop(columns="stay").assign(twin=lambda own: own["age"])
    one = fewer.study(table, "died", jobs=1, folds=3)
    two = fewer.study(table[table.columns[::-1]], "died", jobs=2, folds=3)
    assert one.summary == two.summary
    assert one.candidates.equals(two.candidates)
    assert (one.model.predict_proba(table) == two.model.predict_proba(table)).all()


def repeated_subjects(name, labels):
    rng = np.random.default_rng(0)
    subject = np.arange(60).repeat(6)
    table = pd.DataFrame(rng.normal(size=(60, 6))[subject] + rng.normal(0, 0.1, (360, 6)))
    return table.assign(**{name: labels(subject)}, y=rng.permutation(np.arange(60) % 2)[subject])


@pytest.mark.parametrize(
    ("name", "labels"), [("patient", lambda s: s), ("who", lambda s: [f"p{i}" for i in s])]
)
def test_repeated_subjects_are_grouped_unless_told_not_to(name, labels):
    table = repeated_subjects(name, labels)
    grouped = fewer.study(table, "y", **QUICK)
    assert grouped.estimate.value < 0.65
    assert name in grouped.warnings[0]
    assert fewer.study(table, "y", group="none", ignore=name, **QUICK).estimate.value > 0.95


def test_copies_of_a_row_stay_together():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(100, 5))).assign(y=np.arange(100) % 2)
    assert fewer.study(pd.concat([table] * 3), "y", **QUICK).estimate.value < 0.65


def test_nearby_rows_stay_together():
    rng = np.random.default_rng(0)
    site = np.arange(32).repeat(12)
    table = pd.DataFrame(rng.normal(size=(32, 4))[site] + rng.normal(0, 0.05, (384, 4)))
    table = table.assign(
        east=site % 8, north=site // 8, y=rng.normal(size=32)[site] + rng.normal(0, 0.1, 384)
    )
    blocked = fewer.study(table, "y", coordinates="east,north", **QUICK)
    assert blocked.estimate.value < 0.2 < 0.8 < fewer.study(table, "y", **QUICK).estimate.value
    assert {"east", "north"} <= blocked.excluded.keys()


def test_time_folds_cannot_interpolate():
    rng = np.random.default_rng(0)
    days = pd.date_range("2020-01-01", periods=400)
    table = pd.DataFrame(
        {"day": days, "drift": np.arange(400) + rng.random(400), "y": rng.normal(size=400).cumsum()}
    )
    assert fewer.study(table, "y", time="day", **QUICK).estimate.value < 0.2
    assert fewer.study(table, "y", ignore="day", **QUICK).estimate.value > 0.8


def test_given_folds_may_not_break_a_group():
    table = repeated_subjects("patient", lambda subject: subject)
    assert (
        fewer.study(table, "y", group="patient", folds=GroupKFold(3), **QUICK).estimate.value < 0.7
    )
    with pytest.raises(fewer.InputError, match="break `group`"):
        fewer.study(table, "y", group="patient", folds=KFold(3, shuffle=True), **QUICK)
