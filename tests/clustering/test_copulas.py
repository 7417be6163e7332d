import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fewer.clustering.copulas import FAMILIES


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference/r/copulas.json").read_text())


def test_densities_match_r(reference):
    for case in reference["densities"]:
        ours = FAMILIES[case["family"]].log_density(np.array(case["u"]).T, case["theta"])
        np.testing.assert_allclose(ours, case["log_density"], atol=1e-8, err_msg=str(case))


def test_fits_match_r(reference, shared):
    for case in reference["fits"]:
        table = pd.read_csv(shared / "reference/r" / case["table"])[case["columns"]]
        fit = FAMILIES[case["family"]].fit(table.rank().to_numpy().T / (len(table) + 1))
        assert fit.theta == pytest.approx(case["theta"], rel=1e-4)
        assert fit.log_likelihood == pytest.approx(case["log_likelihood"], abs=1e-5)


@pytest.mark.parametrize("theta", [-0.2, 0.0, 0.7])
def test_elliptical_densities_match_scipy(theta):
    u = np.random.default_rng(0).random((4, 30))
    shape = np.full((4, 4), theta) + (1 - theta) * np.eye(4)
    for name, joint, margin in [
        ("gaussian", stats.multivariate_normal(cov=shape), stats.norm),
        ("t", stats.multivariate_t(shape=shape, df=4), stats.t(4)),
    ]:
        x = margin.ppf(u)
        expected = joint.logpdf(x.T) - margin.logpdf(x).sum(axis=0)
        np.testing.assert_allclose(FAMILIES[name].log_density(u, theta), expected, atol=1e-8)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize(("strength", "tolerance"), [(1.0, 1e-6), (6.0, 1e-3)])
def test_integrating_out_a_dimension_leaves_the_smaller_copula(name, strength, tolerance):
    family, last = FAMILIES[name], (np.arange(200_000) + 0.5) / 200_000
    theta, others = family.theta(strength, 3), np.array([[0.9], [0.9005]])
    u = np.vstack([np.broadcast_to(others, (2, len(last))), last])
    expected = np.exp(family.log_density(others, theta)[0])
    assert np.exp(family.log_density(u, theta)).mean() == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("dimensions", [2, 7, 200])
def test_densities_stay_finite_in_the_tails(name, dimensions):
    low, high = 1e-300, 1 - 1e-16
    u = np.array([[low, high, low, 0.5], *[[low, high, high, 0.5]] * (dimensions - 1)])
    for strength in (0.0, 1e-9, 3.0, 6.0):
        theta = FAMILIES[name].theta(strength, dimensions)
        assert np.isfinite(FAMILIES[name].log_density(u, theta)).all()


def correlated(rho, dimensions, rows, seed=0):
    shape = np.full((dimensions, dimensions), rho) + (1 - rho) * np.eye(dimensions)
    return stats.norm.cdf(stats.multivariate_normal(cov=shape).rvs(rows, random_state=seed)).T


@pytest.mark.parametrize("name", FAMILIES)
def test_a_sum_of_likelihoods_is_the_likelihood_of_all_the_points(name):
    family, strong, weak = FAMILIES[name], correlated(0.95, 3, 300), correlated(0.3, 3, 300, 1)
    pooled = family.likelihood(strong) + family.likelihood(weak)
    exact = family.fit(np.hstack([strong, weak])).log_likelihood
    assert pooled.maximum() == pytest.approx(exact, rel=1e-4)


def test_empty_cells_do_not_weaken_the_fit():
    u = correlated(0.7, 4, 4000)
    u[np.random.default_rng(2).random(u.shape) < 0.4] = np.nan
    assert FAMILIES["gaussian"].fit(u).theta == pytest.approx(0.7, abs=0.02)


def test_negative_dependence_is_fitted_where_the_family_has_it():
    u = correlated(-0.6, 2, 2000)
    assert FAMILIES["gaussian"].fit(u).theta == pytest.approx(-0.6, abs=0.04)
    mirrored = FAMILIES["frank"].fit(np.stack([1 - u[0], u[1]]))
    assert FAMILIES["frank"].fit(u).theta == pytest.approx(-mirrored.theta, rel=1e-5)
    assert FAMILIES["clayton"].fit(u) == (0, 0)
