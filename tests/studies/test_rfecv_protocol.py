import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fewer


class NeverOnManyRows(LogisticRegression):
    """Fails on 120 rows, which only the paper's order gives it."""

    def fit(self, X, y):
        if len(y) == 120:
            raise ValueError("too many rows")
        return super().fit(X, y)


def table():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 4)), columns=list("abcd"))
    return X.assign(y=X.sum(axis=1).rank() > 75)


def study(**options):
    options = {"selectors": "correlation", "learners": "linear", "progress": False} | options
    return fewer.study(table(), "y", protocol="rfecv", folds=3, jobs=1, **options)


@pytest.mark.usefixtures("survive_failures")
def test_a_fit_that_fails_in_the_papers_order_gets_no_score():
    result = study(learners=["gaussian-nb", NeverOnManyRows()])
    analysis = result.summary["analyses"]["rfecv"]
    assert len({model["learner"] for model in analysis["honest"]}) == 2
    assert {model["learner"] for model in analysis["paper"]} == {"gaussian-nb"}
    assert "could not be fitted there" in result.report()


def test_the_winner_is_called_the_saved_model_only_if_it_is():
    assert "The winner is the saved model" in study().report()
    assert "The saved model is not this winner" in study(max_columns=1).report()
