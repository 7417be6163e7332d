import pytest
from sklearn.metrics import average_precision_score, cohen_kappa_score, median_absolute_error

import fewer

LINEAR = {"selectors": "correlation", "learners": "linear", "folds": 3, "max_columns": 3}


def test_a_metric_of_ones_own_gives_what_the_built_in_one_does(make_patients):
    options = {"ignore": "stay", "positive": "no", **LINEAR}
    mine = fewer.Metric("mine", average_precision_score, "order", low=0, high=1)
    own, ours = (
        fewer.study(make_patients(), "died", metric=metric, **options)
        for metric in (mine, "average-precision")
    )
    assert own.columns == ours.columns
    assert own.estimate.value == pytest.approx(ours.estimate.value)
    assert own.estimate == pytest.approx(ours.estimate, abs=0.02)


@pytest.mark.parametrize(
    ("target", "other", "metric"),
    [
        (
            "died",
            "stay",
            fewer.Metric("<kappa>", cohen_kappa_score, "labels", meaning="Agreement."),
        ),
        (
            "stay",
            "died",
            fewer.Metric(
                "median", median_absolute_error, "numbers", greater_is_better=False, low=0
            ),
        ),
    ],
)
def test_it_is_chosen_by_reported_and_saved(make_patients, tmp_path, target, other, metric):
    result = fewer.study(make_patients(), target, ignore=other, metric=metric, **LINEAR)
    assert result.columns == ["age", "dose", "ward"]
    assert f"with {metric.name} " in repr(result)
    assert metric.meaning in result.report()
    assert "<kappa>" not in result.report()
    model, fresh = fewer.load(result.save(tmp_path)), make_patients(2_000, seed=1)
    on_new_rows = metric.function(fresh[target], model.predict(fresh))
    assert result.estimate.low < on_new_rows < result.estimate.high
    assert "What the study expected" in fewer.evaluate(model, fresh).report()


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (fewer.Metric("auc", average_precision_score, "order"), "built in"),
        (fewer.Metric("median", median_absolute_error, "numbers"), "does not suit"),
        (average_precision_score, "fewer.Metric"),
    ],
)
def test_a_metric_that_cannot_serve_is_refused(make_patients, metric, message):
    with pytest.raises(fewer.InputError, match=message):
        fewer.study(make_patients(), "died", metric=metric, **LINEAR)
