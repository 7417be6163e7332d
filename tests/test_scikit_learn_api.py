import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from fewer import learners, selectors
from fewer.binning import MDLDiscretizer

OWN_TESTS = {"BayesNetClassifier", "BestFirst", "CFS", "Clusters", "Genetic"}


def estimators():
    yield MDLDiscretizer()
    for name in sorted(set(learners.__all__) - OWN_TESTS):
        if not name.endswith("Survival"):  # The checks know no such `y`.
            yield getattr(learners, name)()
    for name in sorted(set(selectors.__all__) - OWN_TESTS):
        yield getattr(selectors, name)(**({"max_rounds": 12} if name == "Boruta" else {"size": 2}))
    yield selectors.RFE("linear")


@pytest.mark.parametrize("estimator", list(estimators()), ids=repr)
def test_scikit_learns_own_checks_pass(estimator, check_in_scikit_learn):
    check_in_scikit_learn(estimator)


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_raw_frame_goes_through_a_pipeline_and_a_search(make_patients, output):
    table = make_patients()
    X, y = table.drop(columns=["died", "stay"]), table["died"]
    pipeline = make_pipeline(selectors.RFE("linear"), learners.ForestClassifier(20, random_state=0))
    search = GridSearchCV(
        pipeline.set_output(transform=output), {"rfe__size": [1, 3]}, cv=3, scoring="roc_auc"
    )
    kept = search.fit(X, y).best_estimator_[0].transform(X)
    pd.testing.assert_frame_equal(kept, X[["age", "dose", "ward"]])
