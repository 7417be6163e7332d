import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import fewer
from fewer.papers.coclust import tables as coclust


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr(coclust, "TREE_COUNTS", (10, 30, 100))


def groups(count, rows, seed=0):
    random = np.random.default_rng(seed)
    causes = random.normal(size=(rows, count))
    values = 2 * causes.repeat(3, axis=1) + random.normal(size=(rows, 3 * count))
    names = [f"g{group}_{at}" for group in range(count) for at in range(3)]
    return pd.DataFrame(values, columns=names), causes[:, 1] + random.normal(size=rows) / 2


def test_the_papers_tables(tmp_path):
    table, signal = groups(3, 300)
    result = fewer.study(table.assign(y=signal > 0.5), "y", protocol="coclust", folds=3)
    assert result.columns == ["g1_0", "g1_1", "g1_2"] and not result.warnings
    result.save(tmp_path)
    data = json.loads((tmp_path / "result.json").read_text())["analyses"]["coclust"]
    assert len(data["nested"]) == 4 * 3
    assert all(row["scores"]["auc"]["value"] > 0.85 and row["roc"] for row in data["nested"])

    source = data["sources"]["coclust"]
    best, *others = source["clusters"]
    assert len(best["families"]) == 5 and source["clustering_seconds"] >= 0
    assert best["out_of_bag"] == pytest.approx(1 - best["scores"]["forest"]["accuracy"], abs=0.05)
    assert len(others) == 2 and all(own["scores"]["linear"]["auc"] < 0.65 for own in others)
    for growth in source["growth"].values():
        assert len(growth["saving"]) == 3 and growth["seconds"] == sorted(growth["seconds"])

    cells, y = table[best["columns"]], signal > 0.5
    risks = LogisticRegression(C=np.inf, tol=1e-10).fit(cells, y).predict_proba(cells)
    gain = log_loss(y, np.full(300, y.mean())) - log_loss(y, risks)
    assert best["logistic"]["likelihood_ratio"]["statistic"] == pytest.approx(600 * gain, abs=0.01)
    assert best["logistic"]["likelihood_ratio"]["degrees"] == 3
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(
        words in page
        for words in ("Hosmer-Lemeshow", "To cluster", "Copulas: ", "among those from CoClust")
    )


def test_on_a_target_of_noise_the_papers_way_flatters_and_the_nested_one_does_not():
    papers, nested = [], []
    for seed in range(3):
        table = groups(30, 80, seed)[0].assign(y=np.arange(80) % 2)
        result = fewer.study(
            table, "y", protocol="coclust", selectors="coclust", learners="linear", folds=3
        )
        clusters = result.summary["analyses"]["coclust"]["sources"]["coclust"]["clusters"]
        papers.append(max(own["scores"]["linear"]["auc"] for own in clusters))
        nested.append(result.estimate.value)
    assert np.mean(nested) < 0.57 and np.mean(papers) > 0.6


@pytest.mark.parametrize("kind", ["number", "three classes"])
def test_other_targets(kind):
    table, signal = groups(2, 150)
    target = signal if kind == "number" else np.digitize(signal, [-0.5, 0.5])
    result = fewer.study(table.assign(y=target), "y", protocol="coclust", folds=3)
    assert result.columns == ["g1_0", "g1_1", "g1_2"]
    assert ("Nagelkerke" in result.report()) == (kind != "number")


@pytest.mark.parametrize(("noise", "can_stand"), [(0.3, True), (1.5, False)])
def test_a_centre_is_said_to_stand_only_for_close_members(noise, can_stand):
    random = np.random.default_rng(0)
    values = random.normal(size=(600, 1)) * [1, -1, 1] + noise * random.normal(size=(600, 3))
    table = pd.DataFrame(values, columns=list("abc"))
    found = fewer.cluster(table, "coclust")
    (centre,), page = found.centres, found.report()
    links = table.corr("spearman")[centre].drop(centre).abs()
    assert f"with their centre by {links.min():.2f}" in page
    assert ("can stand for" in page) == can_stand


def test_without_clusters_the_model_comes_from_the_other_candidates():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 5)), columns=list("abcde"))
    result = fewer.study(
        table.assign(y=table.a + table.b > 0), "y", protocol="coclust", learners="linear"
    )
    assert "a" in result.columns and "CoClust found no columns" in result.report()
