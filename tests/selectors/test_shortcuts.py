"""What a selector passes over on a very tall or wide table, and that it says so."""

import numpy as np
import pandas as pd
import pytest

import fewer
from fewer.selectors import RFE, base


def table_of(n_rows, n_columns, positive=0.5):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
    risk = table["x1"] + table["x2"] + rng.normal(0, 0.3, n_rows)
    return table.assign(y=risk > risk.quantile(1 - positive))


@pytest.mark.parametrize(
    ("positive", "options", "folds"),
    [(0.5, {}, 2), (0.1, {}, 4), (0.05, {}, None), (0.5, {"group": "pair"}, 3)],
)
def test_a_size_is_chosen_on_as_few_folds_as_test_enough(monkeypatch, positive, options, folds):
    monkeypatch.setattr(base, "_ENOUGH_ROWS", 140)
    monkeypatch.setattr(base, "_ENOUGH_PER_CLASS", 35)
    table = table_of(500, 4, positive)
    table = table.assign(pair=np.arange(500) // 2) if options else table
    found = fewer.select(table, "y", "correlation", **options)
    said = [warning for warning in found.warnings if "of 5 folds" in warning]
    assert [int(warning.split()[5]) for warning in said] == ([folds] if folds else [])
    assert sorted(found.columns[:2]) == ["x1", "x2"]


def test_threads_leave_the_choice_as_it_is():
    table = table_of(120, 8)
    one, two = (fewer.select(table, "y", "correlation", jobs=jobs) for jobs in (1, 2))
    assert one == two


def test_boosting_first_cuts_a_very_wide_table_by_correlation():
    table = table_of(120, 2_001)
    X, y = table.drop(columns="y"), table["y"]
    selector = RFE("boosting", 5, step="geometric").fit(X, y)
    cut = X.corrwith(y.astype(float)).abs().rank(ascending=False) > 1_000
    assert ((selector.ranking_ == selector.ranking_.max()) == cut).all()
    assert {"x1", "x2"} <= set(selector.get_feature_names_out())
    assert "correlation" in selector.shortcut(60, 2_001)
    assert selector.shortcut(60, 2_000) is selector.shortcut(3_000, 2_001) is None
