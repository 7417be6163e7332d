import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewer.clustering import CoClust
from fewer.clustering.kplets import kplets
from fewer.errors import InputError


def as_sets(clusters):
    return {frozenset(cluster) for cluster in clusters}


def planted_in(table):
    letters = [letter for letter in "abcd" if f"{letter}1" in table]
    return as_sets([name for name in table if name[:-1] == letter] for letter in letters)


def planted(groups=3, size=3, rows=300, seed=0):
    random = np.random.default_rng(seed)
    columns = {f"noise{at}": random.normal(size=rows) for at in range(4)}
    for letter in "abcd"[:groups]:
        common = random.normal(size=rows)
        columns |= {
            f"{letter}{at + 1}": 2 * common + random.normal(size=rows) for at in range(size)
        }
    return pd.DataFrame(columns)


def test_stacked_margins_repeat_every_run_of_r(shared):
    for case in json.loads((shared / "reference/r/coclust.json").read_text()):
        table = pd.read_csv(shared / "reference/r" / case["table"])
        model = CoClust(case["family"], case["sizes"], "stacked").fit(table)
        fit = model.fits_[case["family"]]
        assert list(map(set, model.clusters_)) == list(map(set, case["kplets"]))
        assert model.theta_ == pytest.approx(case["theta"], rel=1e-5)
        assert fit.log_likelihoods == pytest.approx(case["log_likelihood_after_each"], rel=1e-5)
        bic_of_r = dict(zip(case["sizes"], case["bic_by_size"], strict=True))
        assert fit.criterion_by_size[case["k"]] == pytest.approx(bic_of_r[case["k"]], rel=1e-5)


@pytest.mark.parametrize("family", ["gaussian", "clayton"])
@settings(max_examples=8)
@given(seed=st.integers(0, 10_000))
def test_planted_groups_are_found_whatever_the_units_signs_or_order(shared, family, seed):
    table = pd.read_csv(shared / f"reference/r/planted_{family.removesuffix('ian')}.csv")
    random, width = np.random.default_rng(seed), table.shape[1]
    changed = table**3 * random.choice([-1, 1], width) * 10.0 ** random.integers(-6, 7, width)
    model = CoClust().fit(changed.iloc[:, random.permutation(width)])
    assert as_sets(model.clusters_) == planted_in(table)
    assert model.copula_ == family
    assert model.log_likelihood_ == pytest.approx(CoClust().fit(table).log_likelihood_)


@pytest.mark.parametrize("size", [2, 3, 4, 5])
@pytest.mark.parametrize("criterion", ["bic", "aic", "loglik"])
def test_the_size_is_found(size, criterion):
    table = planted(size=size, seed=size)
    assert as_sets(CoClust(criterion=criterion).fit(table).clusters_) == planted_in(table)


def test_a_column_that_runs_against_its_cluster_is_named():
    table = planted().assign(b2=lambda table: -table.b2)
    model = CoClust().fit(table)
    assert model.turned_ == ["b2"]
    assert model.dropped_ == ["noise0", "noise1", "noise2", "noise3"]


def test_groups_survive_ties_empty_cells_and_duplicates():
    table = planted(rows=600).round()
    table = table.mask(np.random.default_rng(1).random(table.shape) < 0.25)
    model = CoClust().fit(table.assign(copy=-2 * table.a1))
    assert as_sets(model.clusters_) == planted_in(table)
    assert "duplicate of 'a1'" in model.excluded_["copy"]
    mirrored = CoClust().fit(-table.iloc[:, ::-1])
    assert mirrored.log_likelihood_ == pytest.approx(model.log_likelihood_)


@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([8, 30, 400]),
    kind=st.sampled_from(["plain", "rare", "zeros", "empty", "empty together"]),
)
def test_independent_columns_give_no_clusters(seed, rows, kind):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 60))
    if kind in ("rare", "zeros"):
        values = np.where(values > 1.3, 1.0 if kind == "rare" else values, 0.0)
    elif kind != "plain":
        values[random.random(values.shape if kind == "empty" else rows) < 0.3] = np.nan
        values[:4] = random.normal(size=(4, 60))
    model = CoClust().fit(values)
    assert model.clusters_ == [] and len(model.dropped_) == 60


def test_a_weak_kplet_that_lowers_the_likelihood_stays_out():
    table = planted(groups=2, rows=2000)
    table[["b1", "b2", "b3"]] += np.random.default_rng(3).normal(scale=3.5, size=(2000, 3))
    assert as_sets(CoClust().fit(table).clusters_) == {frozenset(["a1", "a2", "a3"])}
    assert as_sets(CoClust().fit(table.drop(columns=["a1", "a2", "a3"])).clusters_) == {
        frozenset(["b1", "b2", "b3"])
    }


@pytest.mark.parametrize(("aggregate", "last"), [("max", 3), ("median", 4), ("mean", 5)])
def test_each_aggregate_picks_its_own_member(aggregate, last):
    strengths = np.zeros((6, 6))
    strengths[0, 1:3], strengths[1, 2] = (0.99, 0.95), 0.95
    strengths[:3, 3:] = np.array([[0.9, 0.1, 0.1], [0.7, 0.7, 0.0], [0.6, 0.6, 0.6]]).T
    strengths = strengths + strengths.T - np.eye(6)
    assert list(next(kplets(strengths, 4, aggregate, shortlist=False))) == [0, 1, 2, last]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"copula": "gauss"}, "Did you mean 'gaussian'"),
        ({"sizes": [1, 2]}, "--sizes"),
        ({"sizes": []}, "--sizes"),
        ({"margins": "stack"}, "'stacked'"),
        ({"criterion": "x"}, "criterion"),
        ({"margins": "stacked", "sizes": 12}, "too long"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        CoClust(**settings).fit(planted())


def test_stacks_that_grow_past_the_limit_are_refused_on_the_way(monkeypatch):
    """Ten of these 60 pairs would be within the limit, but nearly all are kept."""
    random = np.random.default_rng(0)
    pairs = random.normal(size=(60, 60)).repeat(2, axis=1) + random.normal(size=(60, 120)) / 3
    model = CoClust("gaussian", sizes=2, margins="stacked")
    assert len(model.fit(pairs).clusters_) > 40
    monkeypatch.setattr("fewer.clustering.coclust._MAX_STACKED_WORK", 3e6)
    with pytest.raises(InputError, match="--margins ranks"):
        model.fit(pairs)
