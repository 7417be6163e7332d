import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewer.binning import MDLDiscretizer
from fewer.binning.ranks import EMPTY, learn_edges, quantile_classes, to_bins

NUMBER, CATEGORY = np.array([False]), np.array([True])


@pytest.mark.parametrize("name", ["breast_cancer", "wine", "copd", "copd_mixed"])
def test_cuts_are_wekas(weka_case, name):
    X, y, weka = weka_case(name)
    for ours, theirs in zip(MDLDiscretizer().fit(X, y).cuts_, weka["cuts"], strict=True):
        assert ours == (theirs and pytest.approx(theirs, abs=1e-9))


def test_a_value_on_a_cut_is_in_the_lower_bin_and_empty_stays_empty():
    cutter = MDLDiscretizer().fit([[0.0]] * 20 + [[2.0]] * 20 + [[np.nan]], [0] * 20 + [1] * 21)
    assert cutter.cuts_ == [[1.0]]
    np.testing.assert_equal(cutter.transform([[1.0], [1.1], [np.nan]]), [[0], [1], [np.nan]])


@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=200))
def test_few_distinct_numbers_get_their_own_bins_in_order(cells):
    values = np.array([cells])
    bins, known = to_bins(values, learn_edges(values, NUMBER), NUMBER)[0], ~np.isnan(values[0])
    assert (bins[~known] == EMPTY).all()
    assert bins[known].tolist() == np.unique(values[0, known], return_inverse=True)[1].tolist()


def test_a_very_common_value_leaves_the_bins_to_the_rest():
    values = np.r_[np.zeros(90_000), np.arange(1, 10_001)][None].astype(float)
    counts = np.bincount(to_bins(values, learn_edges(values, NUMBER), NUMBER)[0])
    assert len(counts) == EMPTY
    assert counts[1:].max() <= 41


def test_rare_and_unseen_levels_count_as_empty():
    codes = np.r_[np.arange(255).repeat(2) * 2, 1001][None].astype(float)
    edges = learn_edges(codes, CATEGORY)
    assert to_bins(np.array([[0.0, 508, 3, 1001]]), edges, CATEGORY).tolist() == [
        [0, 254, EMPTY, EMPTY]
    ]


def test_quantile_classes_set_a_dominant_value_apart():
    assert np.bincount(quantile_classes(np.arange(100.0), 5)).tolist() == [20] * 5
    assert np.bincount(quantile_classes(np.r_[np.zeros(95), 1:6], 5)).tolist() == [95, 5]
    assert np.bincount(quantile_classes(np.r_[1:6, np.full(95, 9)], 5)).tolist() == [5, 95]
