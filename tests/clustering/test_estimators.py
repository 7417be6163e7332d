import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from fewer.clustering import CoClust, HierarchicalColumns, IntegerP, IntegerV, KMeansColumns
from fewer.errors import InputError

METHODS = [CoClust, IntegerP, IntegerV, KMeansColumns, HierarchicalColumns]


def blocks(groups, size, rows=200):
    random = np.random.default_rng(0)
    values = 2 * random.normal(size=(rows, groups)).repeat(size, axis=1)
    return (values + random.normal(size=values.shape)) * random.choice([-5, 1], groups * size)


@pytest.mark.filterwarnings("ignore:No features were selected", "ignore:Skipping check")
@pytest.mark.parametrize("method", METHODS)
def test_scikit_learn_accepts_it(method):
    check_estimator(method())


@pytest.mark.parametrize("method", METHODS)
def test_awkward_columns_are_handled_or_excluded_with_a_reason(method):
    table = pd.DataFrame(blocks(2, 3), columns=list("abcdef"))
    table = table.assign(
        copy=table.a,
        same=0.1,
        town=np.resize(["Ur", "Uruk", "Kish"], 200),
        sparse=table.b.where(table.index < 9),
    )
    model = method().fit(table)
    assert model.excluded_["same"] == "constant"
    assert "text" in model.excluded_["town"] and "mostly empty" in model.excluded_["sparse"]
    assert "copy" in model.excluded_ or model.labels_[6] == model.labels_[0]
    assert sorted(model.dropped_ + [name for own in model.clusters_ for name in own]) == sorted(
        table
    )
    assert sorted(model.set_output(transform="pandas").transform(table)) == sorted(model.centres_)


@pytest.mark.parametrize("method", [KMeansColumns, HierarchicalColumns])
@pytest.mark.parametrize(("groups", "size"), [(4, 3), (7, 45)])
def test_the_rivals_choose_the_number_of_clusters(method, groups, size):
    labels = method().fit(blocks(groups, size)).labels_
    assert adjusted_rand_score(labels, np.arange(groups).repeat(size)) == 1


def test_the_hierarchy_is_cut_as_scipy_cuts_it():
    values = np.random.default_rng(1).normal(size=(20, 30))
    tree = linkage(squareform(1 - np.abs(np.corrcoef(values.T)), checks=False), "complete")
    labels = HierarchicalColumns(6, "complete").fit(values).labels_
    assert adjusted_rand_score(labels, fcluster(tree, 6, "maxclust")) == 1


def test_a_kmeans_centre_is_the_member_nearest_the_centroid():
    values = blocks(3, 5)
    model, points = KMeansColumns(3).fit(values), np.abs(np.corrcoef(values.T))
    for label, centre in enumerate(model.centres_):
        distances = np.linalg.norm(points - points[model.labels_ == label].mean(axis=0), axis=1)
        assert centre == f"x{distances.argmin()}"


def test_a_table_with_nothing_to_cluster_is_refused():
    with pytest.raises(InputError, match=r"No column can be clustered.*'a'.*constant"):
        IntegerP().fit(pd.DataFrame({"a": [1, 1, 1], "b": list("xyz")}))


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(InputError, match="at most 10,000 columns"):
        KMeansColumns().fit(np.zeros((3, 10_001)))


@pytest.mark.parametrize("kind", [KMeansColumns, HierarchicalColumns])
@pytest.mark.parametrize("seed", range(4))
def test_the_centre_of_a_pair_is_the_member_less_like_the_rest_in_any_order(kind, seed):
    random = np.random.default_rng(seed)
    values = 3 * random.normal(size=(200, 3)).repeat(2, axis=1) + random.normal(size=(200, 6))
    table = pd.DataFrame(values, columns=list("abcdef"))
    likeness = table.corr().abs().sum()
    expected = {likeness[list(pair)].idxmin() for pair in ("ab", "cd", "ef")}
    for own in (table, table.iloc[::-1, ::-1] * 1e3):
        assert set(kind(3).fit(own).centres_) == expected
