"""A loaded model inside scikit-learn's tools."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer, log_loss

import fewer

QUICK = {"selectors": "forward", "learners": "linear", "folds": 3}


def loaded(table, target, folder):
    other = {"died": "stay", "stay": "died"}[target]
    fewer.study(table, target, ignore=other, **QUICK).model.save(folder / "model.fewer")
    return fewer.load(folder / "model.fewer")


@pytest.mark.parametrize(
    ("target", "scoring"), [("died", None), ("died", "roc_auc"), ("stay", None), ("stay", "r2")]
)
def test_only_the_models_columns_have_importance(make_patients, tmp_path, target, scoring):
    model, fresh = loaded(make_patients(), target, tmp_path), make_patients(seed=1)
    X = fresh.drop(columns=["died", "stay"])
    found = permutation_importance(model, X, fresh[target], scoring=scoring, random_state=0)
    assert X.columns[found.importances_mean > 0.01].tolist() == ["age", "dose", "ward"]
    assert not found.importances[:4].any()


@pytest.mark.parametrize("wrap", [lambda model: model, FrozenEstimator], ids=["bare", "frozen"])
def test_calibration_follows_a_new_prevalence(make_patients, tmp_path, wrap):
    model, fresh = loaded(make_patients(), "died", tmp_path), make_patients(3_000, seed=1)
    fresh = fresh[(fresh["died"] == "no") | (np.arange(3_000) % 5 == 0)]
    X, y = fresh[model.columns], fresh["died"]
    before = model.predict_proba(X)
    after = CalibratedClassifierCV(wrap(model)).fit(X, y).predict_proba(X)
    assert after[:, 1].mean() == pytest.approx((y == "yes").mean(), abs=0.005)
    assert log_loss(y, after) < 0.8 * log_loss(y, before)
    assert (model.predict_proba(X) == before).all()


def test_classes_that_a_study_sorts_as_numbers_keep_their_probabilities(make_patients, tmp_path):
    table, fresh = (
        make_patients(seed=seed).replace({"died": {"no": "5", "yes": "10-20"}}) for seed in (0, 1)
    )
    model, y = loaded(table, "died", tmp_path), fresh["died"]
    auc = get_scorer("roc_auc")(model, fresh, y)
    assert auc > 0.8
    assert fewer.evaluate(model, fresh).metrics["auc"].value == pytest.approx(auc)
    assert CalibratedClassifierCV(model).fit(fresh, y).score(fresh, y) > 0.75
    predictions = model.as_table(model.apply(fresh))
    assert predictions["p_10-20"][y == "10-20"].mean() > 0.5


def test_loading_and_predicting_import_no_scikit_learn(make_patients, tmp_path):
    loaded(make_patients(), "died", tmp_path)
    code = """import fewer, sys
fewer.load("model.fewer").predict({"age": 70, "dose": 1, "ward": "east"})
print(sorted({"sklearn", "matplotlib"} & sys.modules.keys()))"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"[]"
