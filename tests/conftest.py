import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import settings
from sklearn import datasets
from sklearn.utils.estimator_checks import check_estimator

from fewer.studies.engine import fitting

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def raise_failures():
    """An error inside a candidate fails the test, where a user would get a warning."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "SURVIVED", ())
        yield


@pytest.fixture
def survive_failures(monkeypatch):
    monkeypatch.setattr(fitting, "SURVIVED", (Exception,))


@pytest.fixture(scope="session")
def check_in_scikit_learn(is_old_scikit_learn):
    """Its own checks. Weights cannot equal repeated rows where rows are drawn, split or paired."""
    by_row = ("Forest", "Boruta", "RFE", "Importance", "Interactions", "ReliefF", "Clusters")
    by_row += ("BestFirst", "Genetic", "XGBoostClassifier")  # The last only rounds to 32 bits.
    if is_old_scikit_learn:  # For a learner of two classes, its two fits get different labels.
        by_row += ("PointsClassifier",)

    def check(estimator):
        excused = {}
        if type(estimator).__name__.startswith(by_row):
            names = [
                f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")
            ]
            excused = dict.fromkeys(names, "a row and its copies can be parted")
        check_estimator(estimator, expected_failed_checks=excused, on_skip=None)

    return check


@pytest.fixture(scope="session")
def is_old_scikit_learn():
    """Version 1.6 misses some best splits of empty cells, and its RFE breaks ties in any order."""
    return tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9)


@pytest.fixture(scope="session")
def shared():
    """The folder of public tables and reference answers, which lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture(scope="session")
def make_patients():
    """A maker of tables in which only `age`, `dose` and `ward` predict `died` and `stay`."""

    def make(n=300, seed=0, noise=4):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame({f"noise{i}": rng.normal(size=n) for i in range(noise)})
        table["age"], table["dose"] = rng.normal(60, 10, n), rng.normal(size=n)
        table["ward"] = rng.choice(["east", "north", "west"], n)
        risk = (table["age"] - 60) / 7 - 1.3 * table["dose"] + 2 * (table["ward"] == "east") - 1.5
        table["died"] = np.where(risk + rng.logistic(size=n) > 0, "yes", "no")
        table["stay"] = 10 + 2 * risk + rng.normal(0, 2, n)
        table.loc[rng.random(n) < 0.05, "dose"] = np.nan
        return table

    return make


@pytest.fixture(scope="session")
def weka_case(shared):
    """A loader of the tables behind Weka's answers: predictors, classes, and those answers."""

    def load(name):
        answers = json.loads((shared / "reference" / "weka" / f"{name}.json").read_text())
        if not name.startswith("copd"):
            return *getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True), answers
        table = pd.read_csv(shared / "data" / "copd.csv", engine="pyarrow")
        coded = {answers["columns"][place]: "category" for place in answers["nominal"]}
        return table[answers["columns"]].astype(coded), table["Exacer"], answers

    return load


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if (path := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield driver.chromium.launch(executable_path=path, args=quiet)
