import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from fewer.learners import KernelClassifier, KernelRegressor, LinearRegressor
from fewer.learners.kernel import _drawn_like


def test_it_learns_an_interaction_as_well_as_exact_kernel_ridge():
    rng = np.random.default_rng(0)
    X, fresh = rng.normal(size=(2, 400, 3))
    y, truth = X[:, 0] * X[:, 1] + rng.normal(0, 0.3, 400), fresh[:, 0] * fresh[:, 1]
    exact = KernelRidge(kernel="rbf", gamma=0.1, alpha=0.1).fit(X, y).score(fresh, truth)
    assert KernelRegressor().fit(X, y).score(fresh, truth) > exact - 0.06 > 0.85
    assert KernelClassifier().fit(X, y > 0).score(fresh, truth > 0) > 0.85


def test_it_finds_a_bend_in_the_difference_of_nearly_equal_columns():
    rng = np.random.default_rng(0)
    level, parts = rng.normal(size=(600, 1)), rng.normal(size=(600, 4))
    X, y = level + 0.02 * parts, (parts[:, 0] - parts[:, 1]) ** 2
    assert LinearRegressor().fit(X[:300], y[:300]).score(X[300:], y[300:]) < 0.1
    assert KernelRegressor().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.9


@pytest.mark.parametrize("width", [4, 400])
def test_landmarks_tell_only_the_covariance(width):
    """Other rows with the same covariance give the same landmarks, so none can be worked out."""
    rng = np.random.default_rng(0)
    points, rotation = rng.normal(size=(width, 30)), np.linalg.qr(rng.normal(size=(30, 30)))[0]
    landmarks = _drawn_like(points, 20_000, seed=0)
    assert np.allclose(landmarks, _drawn_like(points @ rotation, 20_000, seed=0), atol=1e-6)
    covariance = points @ points.T
    assert np.abs(np.cov(landmarks.T) - covariance).max() < 0.05 * covariance.max()
