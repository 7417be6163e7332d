import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import davies_bouldin_score, silhouette_score

from fewer.clustering import quality_indexes
from fewer.errors import InputError

# Clusters {a, b, c} about b, {d, e} about d, and {f}. Signs do not count.
TENTHS = [
    [10, 8, 6, 1, 1, 0],
    [8, 10, -9, 2, 1, 0],
    [6, -9, 10, 1, 1, 0],
    [1, 2, 1, 10, 7, 4],
    [1, 1, 1, 7, 10, 2],
    [0, 0, 0, 4, 2, 10],
]
MATRIX = pd.DataFrame(TENTHS, columns=list("abcdef")) / 10
# Squared differences of the rows, in hundredths, added up by hand.
AB, AC, BC, DE = np.sqrt([0.18, 0.33, 0.07, 0.23])
AD, BD, CD, AE, BE, CE = np.sqrt([2.75, 2.93, 2.88, 2.76, 3.04, 2.91])
AF, BF, CF, DF, EF = np.sqrt([3.10, 3.50, 3.27, 1.03, 1.40])


def test_a_case_worked_out_on_paper():
    silhouettes = [
        np.mean([1 - (AB + AC) / (AD + AE), 1 - (AB + BC) / (BD + BE), 1 - (AC + BC) / (CD + CE)]),
        np.mean([1 - DE / DF, 1 - DE / EF]),
        0.0,
    ]
    first_second, second_third = ((AB + BC) / 3 + DE / 2) / BD, DE / 2 / DF
    assert quality_indexes(MATRIX, ["abc", "de", "f"], "bdf") == pytest.approx(
        {
            "Compactness": (AB + BC + DE) / 6,
            "Separation": (BD + BF + DF) / 3,
            "Dunn": DF / AC,
            "Silhouette": np.mean(silhouettes),
            "Davies-Bouldin": (2 * first_second + second_third) / 3,
            "Index1": 0.6,
            "Index2": 0.7,
            "Index3": (0.6 + 0.7 + 1) / 3,
            "Index4": (0.8 + 0.7 + 1) / 3,
            "Index5": (0.6 + 0.7) / 2,
            "Index6": 0.4,
            "Index7": (0.2 + 0 + 0.4) / 3,
        }
    )


def test_scikit_learn_agrees_when_clusters_are_of_one_size_and_centres_are_centroids():
    points = np.random.default_rng(0).random((12, 12))
    clusters, labels = np.arange(12).reshape(3, 4), np.arange(12) // 4
    for own in clusters:
        points[own[0]] = points[own[1:]].mean(axis=0)
    ours = quality_indexes(points, clusters.tolist(), [0, 4, 8])
    assert ours["Silhouette"] == pytest.approx(silhouette_score(points, labels))
    assert ours["Davies-Bouldin"] == pytest.approx(davies_bouldin_score(points, labels))


def test_one_cluster_has_no_indexes_between_clusters():
    indexes = quality_indexes(MATRIX, ["abc"], "b")
    undefined = {name for name, value in indexes.items() if np.isnan(value)}
    assert undefined == {"Separation", "Dunn", "Silhouette", "Davies-Bouldin", "Index6", "Index7"}


def test_a_centre_outside_its_cluster_is_refused():
    with pytest.raises(InputError, match="centre"):
        quality_indexes(MATRIX, ["abc", "de"], "bf")
