"""The Gaussian and t copulas, with the same correlation theta between every pair."""

import math

import numpy as np
from scipy.special import ndtri

from fewer.arrays import Floats
from fewer.clustering.copulas.family import Family, LogDensity


class _Elliptical(Family):
    symmetric = True

    def theta(self, strength: float, dimensions: int) -> float:
        # Fisher's z in any dimension: half the log ratio of the matrix's two eigenvalues.
        rise = math.expm1(2 * strength)
        return rise / (rise + dimensions)

    def can_be_negative(self, dimensions: int) -> bool:
        return True


class _Quadratic:
    """x' R^-1 x, from the parts of x along and across the diagonal, R's two eigenspaces."""

    def __init__(self, x: Floats) -> None:
        mean, self._others = x.mean(axis=0), len(x) - 1
        self._along = len(x) * mean**2
        self._across = ((x - mean) ** 2).sum(axis=0)

    def form(self, theta: float) -> Floats:
        return self._along / (1 + self._others * theta) + self._across / (1 - theta)

    def log_determinant(self, theta: float) -> float:
        return math.log1p(self._others * theta) + self._others * math.log1p(-theta)


class Gaussian(_Elliptical):
    def prepare(self, u: Floats) -> LogDensity:
        quadratic = _Quadratic(ndtri(u))
        margins = quadratic.form(0.0)
        return lambda theta: (
            (margins - quadratic.form(theta) - quadratic.log_determinant(theta)) / 2
        )


class StudentT(_Elliptical):
    """With 4 degrees of freedom, for which the quantile has a closed form."""

    def prepare(self, u: Floats) -> LogDensity:
        dimensions, angle = len(u), np.arctan2(2 * u - 1, root := 2 * np.sqrt(u * (1 - u)))
        x = np.copysign(np.sqrt(8 * np.sin(2 * angle / 3) * np.sin(angle / 3) / root), angle)
        quadratic, power = _Quadratic(x), 2 + dimensions / 2
        constant = math.lgamma(power) - dimensions * math.lgamma(2.5)
        margins = constant + 2.5 * np.log1p(x * x / 4).sum(axis=0)
        return lambda theta: (
            margins
            - power * np.log1p(quadratic.form(theta) / 4)
            - quadratic.log_determinant(theta) / 2
        )
