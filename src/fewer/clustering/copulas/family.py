"""What the families share: empty cells, and the maximum of the pseudo-likelihood.

Points `u` are [dimensions, rows], strictly between 0 and 1, with NaN for an empty cell.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from fewer.arrays import Floats

LogDensity = Callable[[float], Floats]

# Each family maps a strength to its theta: 0 is no correlation, and 6 is past any real table's.
_STEP = 0.1
_LAST_STEP = 60
_WINDOW = np.arange(-2.0, 3.0)
_FINE = np.linspace(-2.0, 2.0, 801)
_QUARTIC = np.vander(_FINE, len(_WINDOW)) @ np.linalg.inv(np.vander(_WINDOW))


class Fit(NamedTuple):
    theta: float
    log_likelihood: float


class Family(ABC):
    symmetric = False  # Whether u and 1 - u have the same density.

    @abstractmethod
    def prepare(self, u: Floats) -> LogDensity:
        """The log density of complete points as a function of theta."""

    @abstractmethod
    def theta(self, strength: float, dimensions: int) -> float:
        """The parameter, from a scale on which the likelihood is about equally smooth all over."""

    def can_be_negative(self, dimensions: int) -> bool:
        return False

    def log_density(self, u: Floats, theta: float) -> Floats:
        return self.prepare(np.asarray(u, dtype=np.float64))(theta)

    def likelihood(self, u: Floats) -> "Likelihood":
        """A row with empty cells counts by the copula of the rest, which has the same theta."""
        empty = np.isnan(u)
        blocks = [u]
        if empty.any():
            packed, filled = np.sort(u, axis=0), len(u) - empty.sum(axis=0)
            blocks = [packed[:count, filled == count] for count in range(2, len(u) + 1)]
        parts = [self.prepare(block) for block in blocks if block.size]
        return Likelihood(self, len(u), lambda theta: sum(part(theta).sum() for part in parts))

    def fit(self, u: Floats) -> Fit:
        return self.likelihood(u).fit()


class Likelihood:
    """The log-likelihood of some points, as a function of a family's parameter.

    It is remembered at fixed steps of strength. So a sum of two is refitted by evaluating only
    the new part, at some five steps; a quartic through them gives the maximum.
    """

    def __init__(self, family: Family, dimensions: int, *terms: Callable[[float], float]) -> None:
        self._family, self._dimensions, self._terms = family, dimensions, terms
        self._first_step = -_LAST_STEP if family.can_be_negative(dimensions) else 0
        self._at_step: dict[int, float] = {}
        self._parts: tuple[Likelihood, ...] = ()
        self.best_step = 8

    def __add__(self, other: "Likelihood") -> "Likelihood":
        total = Likelihood(self._family, self._dimensions, *self._terms, *other._terms)
        total._parts = (self._parts or (self,)) + (other._parts or (other,))
        total.best_step = self.best_step
        return total

    def maximum(self, near: "Likelihood | None" = None) -> float:
        """The highest value, to four or five digits. `near` has it at a similar theta."""
        step, stride = (near or self).best_step, 1
        while True:
            around = max(step - stride, self._first_step), min(step + stride, _LAST_STEP)
            higher = next((to for to in around if self._at(to) > self._at(step)), None)
            if higher is None and stride == 1:
                break
            step, stride = (step, 1) if higher is None else (higher, 2 * stride)
        self.best_step = step
        middle = min(max(step, self._first_step + 2), _LAST_STEP - 2)
        return float((_QUARTIC @ [self._at(at) for at in range(middle - 2, middle + 3)]).max())

    def fit(self) -> Fit:
        """The maximum, exactly."""
        self.maximum()
        around = max(self.best_step - 1, self._first_step), min(self.best_step + 1, _LAST_STEP)
        found = minimize_scalar(
            lambda step: -self._evaluate(step),
            bounds=around,
            method="bounded",
            options={"xatol": 1e-6},
        )
        step, value = found.x, -found.fun
        if self._at(self.best_step) >= value:  # The search never tries the very end of a range.
            step, value = self.best_step, self._at(self.best_step)
        return Fit(self._family.theta(step * _STEP, self._dimensions), float(value))

    def _evaluate(self, step: float) -> float:
        theta = self._family.theta(step * _STEP, self._dimensions)
        return sum(term(theta) for term in self._terms)

    def _at(self, step: int) -> float:
        if step not in self._at_step:
            parts = [part._at(step) for part in self._parts]
            self._at_step[step] = sum(parts) if parts else self._evaluate(step)
        return self._at_step[step]
