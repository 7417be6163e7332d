import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewer.measures.correlation import mean_ranks, pearson, spearman


@pytest.mark.parametrize("measure", [pearson, spearman])
@given(
    seed=st.integers(0, 10_000),
    empty=st.sampled_from([0.0, 0.2, 0.7]),
    levels=st.sampled_from([2, 5, 1000]),
    min_rows=st.sampled_from([2, 8]),
)
def test_agrees_with_pandas(measure, seed, empty, levels, min_rows):
    random = np.random.default_rng(seed)
    values = random.integers(levels, size=(6, 25)).astype(float)
    values[random.random(values.shape) < empty] = np.nan
    expected = pd.DataFrame(values.T).corr(measure.__name__, min_periods=min_rows)
    np.testing.assert_allclose(measure(values, min_rows), expected, atol=1e-10)


def test_wide_tables_are_the_same_across_blocks():
    random = np.random.default_rng(0)
    values = random.normal(size=(600, 20))
    values[random.random(values.shape) < 0.1] = np.nan
    matrix = pearson(values)
    np.testing.assert_allclose(matrix, pd.DataFrame(values.T).corr(), atol=1e-10)
    np.testing.assert_array_equal(matrix, matrix.T)


def test_units_and_offsets_do_not_matter():
    values = np.random.default_rng(1).normal(size=(3, 50))
    moved = values * [[1e200], [1e-200], [1]] + [[0], [0], [1e7]]
    np.testing.assert_allclose(pearson(moved), np.corrcoef(values), atol=1e-7)


def test_a_constant_column_has_no_correlation():
    matrix = pearson(np.array([[0.1] * 7, range(7)]))
    assert np.isnan(matrix[0]).all() and matrix[1, 1] == 1


def test_ties_share_a_rank_and_empty_cells_stay_empty():
    ranks = mean_ranks(np.array([[5, np.nan, 1, 5, np.nan]]))
    np.testing.assert_array_equal(ranks, [[2.5, np.nan, 1, 2.5, np.nan]])
