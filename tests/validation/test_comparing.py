import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata, t

from fewer.validation import borda, compare_models, nogueira, scott_knott, top_group
from fewer.validation.voting import _best_partitions


def test_the_classic_test_is_rs(shared):
    for case in json.loads((shared / "reference" / "r" / "scott-knott.json").read_text()):
        assert scott_knott(case["scores"], independent=True).tolist() == case["group"]


def test_overlapping_folds_split_equal_models_only_without_the_correction():
    rng = np.random.default_rng(0)
    # A fifth of the variance is shared by a model's folds, as when they share training rows.
    tables = rng.normal(size=(200, 12, 5)) * 0.8**0.5 + rng.normal(size=(200, 12, 1)) * 0.2**0.5
    assert np.mean([scott_knott(table, independent=True).max() > 1 for table in tables]) > 0.3
    assert np.mean([scott_knott(table).max() > 1 for table in tables]) <= 0.1
    tables[:, 0] += 5
    assert (
        np.mean([(scott_knott(table) == 1).tolist() == [True] + [False] * 11 for table in tables])
        > 0.9
    )


def equal_models(rng, n_models):
    """A fifth of the variance is shared by a model's folds."""
    return rng.normal(size=(n_models, 5)) * 0.8**0.5 + rng.normal(size=(n_models, 1)) * 0.2**0.5


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: equal_models(rng, 20) * np.geomspace(0.05, 3, 20)[:, None],
        lambda rng: equal_models(rng, 4).repeat(10, axis=0) + 0.05 * equal_models(rng, 40),
        lambda rng: equal_models(rng, 5).repeat(6, axis=0) + np.tile(equal_models(rng, 6), (5, 1)),
    ],
    ids=["unequal spread", "near copies", "selectors by learners"],
)
def test_equal_models_are_rarely_split_however_they_are_related(draw):
    rng = np.random.default_rng(0)
    assert np.mean([scott_knott(draw(rng)).max() > 1 for _ in range(300)]) <= 0.08


def test_folds_that_are_hard_for_all_models_hide_no_difference():
    rng = np.random.default_rng(0)
    scores = 0.01 * equal_models(rng, 12) + np.repeat([0.6, 0.5], 6)[:, None]
    groups = scott_knott(scores + np.array([0.3, -0.3, 0.1, -0.2, 0.0]))
    assert groups.tolist() == scott_knott(scores).tolist() == [1] * 6 + [2] * 6


@pytest.mark.parametrize(("p_value", "n_groups"), [(0.03, 2), (0.08, 1)])
def test_two_models_meet_the_corrected_paired_t_test(p_value, n_groups):
    folds, wobble = np.random.default_rng(0).normal(size=(2, 5))
    lead = t.isf(p_value / 2, 4) * wobble.std(ddof=1) * np.sqrt(1 / 5 + 1 / 4)
    assert scott_knott([folds, folds + wobble - wobble.mean() + lead]).max() == n_groups


def test_identical_models_are_one_group():
    assert scott_knott(np.ones((4, 5))).tolist() == [1, 1, 1, 1]


@given(st.integers(0, 999))
def test_borda_counts_the_models_beaten(seed):
    table = np.random.default_rng(seed).integers(4, size=(7, 3))
    assert borda(table).tolist() == (rankdata(table, axis=0) - 1).sum(axis=1).tolist()


@given(st.lists(st.integers(0, 50), min_size=1, max_size=8))
def test_kmeans_on_a_line_is_the_optimum(points):
    falling = np.sort(np.array(points, float))[::-1]
    for k, (inertia, _) in enumerate(_best_partitions(falling)):
        cuts = combinations(range(1, len(points)), k)
        least = min(sum(run.var() * len(run) for run in np.split(falling, at)) for at in cuts)
        assert inertia == pytest.approx(least, abs=1e-6)


def test_the_top_group_is_stable_and_tight_or_else_alone():
    assert top_group([100, 99, 98, 50, 45, 40, 10, 5, 0]).sum() == 3
    assert top_group([100, 60, 50, 40, 30, 20, 10, 0]).sum() == 1
    assert top_group([3, 3, 3]).all()


def test_only_the_best_cluster_votes():
    noise = np.random.default_rng(0).normal(0, 0.02, 5)
    first = np.array([0.51 + noise, 0.5 - noise, 0.1 + noise])
    other = np.array([[0.6], [0.7], [0.9]]) + noise
    verdict = compare_models([first, other, other])
    assert (verdict.groups.tolist(), verdict.winner) == ([1, 1, 2], 1)


def test_stability_is_nogueiras():
    subsets = [{0, 1}, {0, 2}, {0, 1, 3}]
    chosen = np.array([[column in subset for column in range(10)] for subset in subsets])
    expected = 1 - chosen.var(axis=0, ddof=1).mean() / (chosen.mean() * (1 - chosen.mean()))
    assert nogueira(subsets, 10) == pytest.approx(expected)
    assert nogueira([{0, 1}] * 3, 2) == 1
