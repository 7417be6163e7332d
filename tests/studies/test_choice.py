import numpy as np
import pandas as pd
import pytest

import fewer

LINEAR = {"selectors": "forward-linear", "learners": "linear"}


def table_with_causes(n_rows, width, causes, base=0.0, strength=1.0):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, width))).add_prefix("x")
    risk = base + strength * table[causes].sum(axis=1) + rng.logistic(size=n_rows)
    return table.assign(y=(risk > 0).astype(int))


@pytest.mark.parametrize("metric", ["brier", "log-loss"])
def test_the_tolerance_shrinks_with_a_rare_classs_losses(metric):
    causes = [f"x{at}" for at in range(5)]
    table = table_with_causes(12_000, 8, causes, base=-4.8, strength=0.65)
    assert table["y"].mean() < 0.025
    assert fewer.study(table, "y", metric=metric, **LINEAR).columns == causes


def test_the_sizes_start_at_the_kept_columns():
    table = table_with_causes(1_500, 70, ["x0", "x1", "x2"])
    kept = [f"x{at}" for at in range(30, 70)]
    result = fewer.study(table, "y", keep=kept, protocol="default", **LINEAR)
    assert set(result.columns) == {*kept, "x0", "x1", "x2"}
    assert len(result.model_at(41).columns) == 41
    assert len(fewer.study(table, "y", keep=kept, max_columns=42, **LINEAR).columns) == 42


def test_the_race_goes_on_to_other_sizes_and_to_tuning():
    table = table_with_causes(400, 60, ["x0", "x1", "x2"], strength=2)
    protocol = {
        "race": True,
        "selectors": ["correlation"],
        "learners": {"stiff": {"use": "linear", "alpha": 1e4, "tuning": [{"alpha": 1.0}]}},
    }
    result = fewer.study(table, "y", protocol=protocol)
    assert result.columns == ["x0", "x1", "x2"]  # The first round has 5, 10 and 20.
    assert "stiff (alpha=1.0)" in set(result.candidates["learner"])
