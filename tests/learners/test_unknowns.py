import pickle

import numpy as np
import pandas as pd
import pytest

from fewer.learners.names import LEARNERS, as_learner

OWN = ["linear", "spline", "forest", "boosting", "knn", "xgboost", "gaussian-nb"]
CASES = [(name, k) for name in OWN for k in (0, 2, 3) if k or "number" in LEARNERS[name].classes]


def households(n, seed):
    """A lopsided category, a skewed number, and two columns that say nearly the same."""
    rng = np.random.default_rng(seed)
    married, gain = rng.random(n) < 0.4, rng.exponential(size=n) * (rng.random(n) < 0.3)
    site = rng.choice(["usual", "a", "b"], n, p=[0.94, 0.03, 0.03])
    spouse = married ^ (rng.random(n) < 0.1)
    table = pd.DataFrame({"site": site, "gain": gain, "married": np.where(married, "yes", "no")})
    score = 2 * married + 2 * spouse + gain + 4 * (site != "usual") + rng.logistic(size=n)
    return table.assign(spouse=np.where(spouse, "yes", "no")), score


def fitted(name, n_classes, table, score):
    """A function from rows to the predicted number or last class's chance, and that target's SD."""
    target = np.digitize(score, [2, 4.5][3 - n_classes :]) if n_classes else score
    model = as_learner(name, "classes" if n_classes else "number").fit(table, target)
    if not n_classes:
        return model.predict, score.std()
    return lambda rows: model.predict_proba(rows)[:, -1], (target == n_classes - 1).std()


@pytest.mark.parametrize(("name", "n_classes"), CASES)
def test_blanking_a_column_leaves_the_mean_prediction(name, n_classes):
    predict, spread = fitted(name, n_classes, *households(1_500, 0))
    new, _ = households(600, 1)
    changes = [{column: None} for column in new] + [{"site": "unseen"}]
    shifts = [predict(new.assign(**change)).mean() - predict(new).mean() for change in changes]
    assert np.abs(shifts).max() < 0.05 * spread


@pytest.mark.parametrize("name", ["linear", "spline", "forest", "boosting", "xgboost"])
@pytest.mark.parametrize(("n_empty", "informs"), [(2, False), (60, True)])
def test_enough_empty_cells_inform_and_a_new_level_never_counts_as_one(name, n_empty, informs):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"pool": rng.choice(["good", "poor"], 400), "x": rng.normal(size=400)})
    price = 1.0 * (table["pool"] == "good") + rng.normal(0, 0.1, 400)
    table.loc[: n_empty - 1, "pool"], price[:n_empty] = None, -5
    model = as_learner(name, "number").fit(table, price)
    empty, new = (model.predict(table.assign(pool=cell)).mean() for cell in (None, "new"))
    assert empty == pytest.approx(-5 if informs else 0.5, abs=0.15)
    assert new == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("name", ["forest", "boosting", "xgboost"])
def test_an_empty_number_is_averaged_over_and_not_taken_as_its_mean(name):
    x = np.random.default_rng(0).uniform(-1, 1, (800, 2))
    model = as_learner(name, "number").fit(x, 3 * x[:, 0] ** 2 + x[:, 1])
    assert model.predict([[np.nan, -0.5], [np.nan, 0.5]]) == pytest.approx([0.5, 1.5], abs=0.1)


def test_a_pickle_predicts_the_same_and_holds_no_training_row():
    table, score = households(300, 0)
    model = as_learner("linear", "classes").fit(table, score > 4)
    stored, blank = pickle.dumps(model), table.assign(married=None)
    assert not any(gain.tobytes() in stored for gain in np.sort(table["gain"])[-20:-1])
    assert (pickle.loads(stored).predict_proba(blank) == model.predict_proba(blank)).all()


def test_not_detected_has_an_effect_of_its_own():
    level = np.r_[np.linspace(1, 2, 150), np.full(50, -np.inf)]
    table, outcome = pd.DataFrame({"level": level}), np.where(level > 0, level, 5)
    assert as_learner("linear", "number").fit(table, outcome).score(table, outcome) > 0.99
