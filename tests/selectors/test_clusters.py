import numpy as np
import pandas as pd
import pytest

import fewer
from fewer.clustering import IntegerV
from fewer.selectors import Clusters


@pytest.fixture(scope="module")
def table():
    """Three groups of three. The target follows group b, and group c a little."""
    random = np.random.default_rng(0)
    causes = dict(zip("abc", random.normal(size=(3, 400)), strict=True))
    columns = {
        f"{g}{at}": 2 * causes[g] + random.normal(size=400) for g in "abc" for at in (1, 2, 3)
    }
    columns |= {"odd": random.normal(size=400), "town": random.choice(list("xyz"), 400)}
    target = 2 * causes["b"] + causes["c"] + random.normal(size=400) / 2 > 0
    return pd.DataFrame(columns).assign(y=target)


def kept(selector, table):
    return list(selector.fit(table.drop(columns="y"), table.y).get_feature_names_out())


@pytest.mark.filterwarnings("ignore:No features were selected", "ignore:Skipping check")
def test_scikit_learn_accepts_it(check_in_scikit_learn):
    check_in_scikit_learn(Clusters("hierarchical"))


@pytest.mark.parametrize("clustering", ["coclust", "integer-p", "kmeans", "hierarchical"])
def test_the_cluster_that_predicts_best_is_kept(table, clustering):
    assert kept(Clusters(clustering, take="clusters"), table) == ["b1", "b2", "b3"]


def test_a_size_is_filled_cluster_by_cluster(table):
    assert kept(Clusters(size=6), table) == ["b1", "b2", "b3", "c1", "c2", "c3"]
    assert len(kept(Clusters(size=11), table)) == 11


@pytest.mark.parametrize("clustering", ["integer-p", IntegerV(n_clusters=3)])
def test_the_integer_programs_keep_one_column_per_cluster(table, clustering):
    assert [name[0] for name in kept(Clusters(clustering), table)] == ["a", "b", "c"]
    assert [name[0] for name in kept(Clusters(clustering, size=2), table)] == ["b", "c"]


def test_a_study_tries_clusters_unions_and_centres(table):
    result = fewer.study(
        table, "y", selectors="coclust,integer-p,integer-v", learners="linear", folds=3
    )
    assert not result.warnings
    columns = result.candidates.set_index(["selector", "place"])["columns"]
    for selector in ("coclust", "integer-p", "integer-v"):
        assert columns[selector, "cluster 1"] == "b1; b2; b3"
        assert columns[selector, "best 2 clusters"] == "b1; b2; b3; c1; c2; c3"
        assert columns[selector, "centres"][::4] == "abc"
        assert (selector, "cluster 4") not in columns
