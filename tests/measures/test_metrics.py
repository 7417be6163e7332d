import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as theirs

from fewer.errors import InputError
from fewer.measures.entropy import information
from fewer.measures.metrics import CLINICAL, METRICS
from fewer.measures.scores import confusion_by_cutoff
from fewer.outcomes.classes import Classes
from fewer.outcomes.number import Number


def score(metric, y, predicted, positive=1):
    if y.dtype.kind == "f":
        return Number(y).score(metric, predicted)
    return Classes.of(y, range(predicted.shape[1]), positive).score(metric, predicted)


def predictions(seed, n_classes):
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 5, (60, n_classes))  # Coarse, so that there are ties.
    return rng.permutation(np.arange(60) % n_classes), weights / weights.sum(axis=1, keepdims=True)


@given(st.integers(0, 10**6), st.integers(2, 4))
def test_class_metrics_are_scikit_learns(seed, n_classes):
    y, p = predictions(seed, n_classes)
    labels, average = p.argmax(axis=1), "binary" if n_classes == 2 else "macro"
    expected = {
        "auc": theirs.roc_auc_score(y, p[:, 1] if n_classes == 2 else p, multi_class="ovr"),
        "average-precision": theirs.average_precision_score(y, p[:, 1] if n_classes == 2 else p),
        "accuracy": theirs.accuracy_score(y, labels),
        "balanced-accuracy": theirs.balanced_accuracy_score(y, labels),
        "mcc": theirs.matthews_corrcoef(y, labels),
        "f1": theirs.f1_score(y, labels, average=average),
        "recall": theirs.recall_score(y, labels, average=average),
        "log-loss": theirs.log_loss(y, p),
        "brier": theirs.mean_squared_error(np.eye(n_classes)[y], p) * n_classes / 2,
    }
    assert {name: score(METRICS[name], y, p) for name in expected} == pytest.approx(expected)


def test_the_positive_class_can_be_the_first():
    y, p = predictions(0, 2)
    labels = p.argmax(axis=1)
    expected = {
        "sensitivity": theirs.recall_score(y, labels, pos_label=0),
        "specificity": theirs.recall_score(y, labels, pos_label=1),
        "ppv": theirs.precision_score(y, labels, pos_label=0),
        "npv": theirs.precision_score(y, labels, pos_label=1),
    }
    assert {n: score(m, y, p, positive=0) for n, m in CLINICAL.items()} == pytest.approx(expected)
    assert score(METRICS["average-precision"], y, p, positive=0) == pytest.approx(
        theirs.average_precision_score(y, p[:, 0], pos_label=0)
    )


def test_number_metrics_are_scikit_learns():
    y, guess = np.random.default_rng(0).normal(size=(2, 50))
    functions = theirs.r2_score, theirs.root_mean_squared_error, theirs.mean_absolute_error
    for name, function in zip(("r2", "rmse", "mae"), functions, strict=True):
        assert score(METRICS[name], y, guess[:, None]) == pytest.approx(function(y, guess))


@given(st.integers(0, 10**6))
def test_each_cutoff_gives_its_confusion_matrix(seed):
    y, p = predictions(seed, 2)
    for cutoff, counts in zip(*confusion_by_cutoff(y == 1, p[:, 1]), strict=True):
        assert (counts == theirs.confusion_matrix(y, p[:, 1] >= cutoff)).all()


@given(st.integers(0, 10**6))
def test_information_gain_is_mutual_information(seed):
    levels = np.random.default_rng(seed).integers(-1, 4, (3, 80))
    expected = [theirs.mutual_info_score(row, levels[0]) / np.log(2) for row in levels]
    assert information(levels, levels[0]).gain == pytest.approx(expected)


def test_a_metric_must_suit_the_target():
    assert Classes.of(np.arange(2), "ab").metric("Log_Loss").name == "log-loss"
    with pytest.raises(InputError, match="'r2', 'rmse', 'mae'"):
        Number(np.zeros(2)).metric("auc")
