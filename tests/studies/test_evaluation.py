import numpy as np
import pandas as pd
import pytest

import fewer


@pytest.fixture(scope="module")
def model(make_patients):
    return fewer.study(
        make_patients(), "died", only="ward", selectors="all", learners="linear"
    ).model


def width(evaluation):
    return evaluation.estimate.high - evaluation.estimate.low


def test_the_order_of_the_rows_changes_nothing(model, make_patients):
    table = make_patients(600, seed=1)
    shuffled, in_order = (fewer.evaluate(model, own) for own in (table, table.sort_values("died")))
    curve = in_order.summary["diagnostics"]["calibration"]
    by_ward = (table["died"] == "yes").groupby(table["ward"]).mean()
    assert sorted(curve["observed"]) == pytest.approx(sorted(by_ward))
    assert np.array([*in_order.metrics.values()]) == pytest.approx(
        np.array([*shuffled.metrics.values()])
    )


def test_two_sites_give_a_wider_interval_and_one_is_refused(model, make_patients):
    table = make_patients(600, seed=1).assign(site=np.arange(600) % 2, country="here")
    assert width(fewer.evaluate(model, table, group="site")) > width(fewer.evaluate(model, table))
    with pytest.raises(fewer.InputError, match="at least two groups"):
        fewer.evaluate(model, table, group="country")


def test_repeated_subjects_are_found_here_too(model, make_patients):
    once = make_patients(100, seed=1).assign(patient=range(100))
    visits = pd.concat([once] * 6, ignore_index=True)
    alone = width(fewer.evaluate(model, once))
    assert width(fewer.evaluate(model, visits)) == pytest.approx(alone, rel=0.05)
    assert width(fewer.evaluate(model, visits, group="none")) < alone / 2


def test_rows_of_one_class_give_no_score_that_the_class_alone_decides(model, make_patients):
    summary = fewer.evaluate(model, make_patients(seed=1).query("died == 'yes'")).summary
    assert list(summary["clinical"]) == ["sensitivity"]
    assert not {"auc", "mcc"} & summary["metrics"].keys()
