import html

import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import cross_val_score

import fewer

QUICK = {"selectors": "forward", "learners": "linear", "folds": 3}


def test_a_study_cross_validates_as_an_estimator(make_patients):
    table = make_patients()
    X = table.drop(columns=["died", "stay"])
    assert (
        cross_val_score(
            fewer.StudyClassifier(**QUICK), X, table["died"], cv=2, scoring="roc_auc"
        ).min()
        > 0.8
    )
    regressor = fewer.StudyRegressor(**QUICK).fit(X, table["stay"], groups=np.arange(300) // 3)
    assert X.columns[regressor.support_].tolist() == ["age", "dose", "ward"]
    assert regressor.score(X[["ward", "dose", "age"]], table["stay"]) > 0.7


@pytest.mark.parametrize("labels", [["10", "2", "1"], [10, 2, 1], ["b", "a", "c"]])
def test_classes_come_back_as_they_were_given(make_patients, labels):
    table = make_patients()
    X, y = (
        table[["age", "dose"]].to_numpy(),
        np.array(labels)[table["stay"].rank().to_numpy(int) * 3 // 301],
    )
    study = fewer.StudyClassifier(**QUICK).fit(X, y)
    assert study.score(X, y) > 0.55
    assert (study.classes_[study.predict_proba(X).argmax(axis=1)] == study.predict(X)).all()


def test_a_polars_frame_gives_the_same_result_which_shows_itself(make_patients):
    table = make_patients().drop(columns="stay")
    result = fewer.study(pl.from_pandas(table), "died", **QUICK)
    assert result.estimate == fewer.study(table, "died", **QUICK).estimate
    assert (result.model.predict(pl.from_pandas(table)) == result.model.predict(table)).all()
    assert html.escape(result.report()) in result._repr_html_()
