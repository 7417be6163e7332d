"""What a fit minimises on some rows. Every array is by score and row."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from fewer.arrays import Floats
from fewer.outcomes.links import softmax

_RAREST = 1e-9  # The share that a class without rows starts from.
_LARGEST_LOG_ODDS = 600


@dataclass(frozen=True, eq=False)
class Loss(ABC):
    """A negative log-likelihood, whose gradient by the scores is `expected(scores) - observed`.

    Its methods see all rows at once, so a row's expectation may depend on the other rows' scores.
    """

    observed: Floats

    @abstractmethod
    def start(self) -> Floats:
        """The best scores that are the same for every row."""

    @abstractmethod
    def expected(self, scores: Floats) -> Floats:
        """What these scores expect of `observed`."""

    @abstractmethod
    def evaluate(self, scores: Floats) -> tuple[Floats, float]:
        """`expected`, and the loss summed over the rows. They share most of their work."""

    @abstractmethod
    def curvature(self, expected: Floats) -> Floats:
        """The Hessian's diagonal."""

    def hessian(self, expected: Floats) -> Callable[[Floats], Floats]:
        """A way to multiply a change of the scores by the Hessian."""
        return partial(np.multiply, self.curvature(expected))

    def standardised(self) -> "Loss":
        """The same loss for scores without a unit."""
        return self


class SquaredError(Loss):
    def start(self) -> Floats:
        return self.observed.mean(axis=1)

    def expected(self, scores: Floats) -> Floats:
        return scores

    def evaluate(self, scores: Floats) -> tuple[Floats, float]:
        return scores, ((scores - self.observed) ** 2).sum() / 2

    def curvature(self, expected: Floats) -> Floats:
        return np.ones_like(expected)

    def standardised(self) -> Loss:
        return SquaredError((self.observed - self.observed.mean()) / (self.observed.std() or 1))


class LogLoss(Loss):
    """`observed` marks each class's rows."""

    def start(self) -> Floats:
        return np.log(np.maximum(self.observed.mean(axis=1), _RAREST))

    def expected(self, scores: Floats) -> Floats:
        return softmax(scores.T).T

    def evaluate(self, scores: Floats) -> tuple[Floats, float]:
        expected = self.expected(scores)
        return expected, -np.log(np.maximum((expected * self.observed).sum(axis=0), 1e-300)).sum()

    def curvature(self, expected: Floats) -> Floats:
        return expected * (1 - expected)

    def hessian(self, expected: Floats) -> Callable[[Floats], Floats]:
        return lambda change: expected * (change - (expected * change).sum(axis=0))


class BinaryLogLoss(Loss):
    """`observed` marks the second class's rows."""

    def start(self) -> Floats:
        shares = np.maximum([self.observed.mean(), (1 - self.observed).mean()], _RAREST)
        return np.log(shares[:1]) - np.log(shares[1:])

    def expected(self, scores: Floats) -> Floats:
        odds = np.exp(np.minimum(scores, _LARGEST_LOG_ODDS))
        return odds / (1 + odds)

    def evaluate(self, scores: Floats) -> tuple[Floats, float]:
        held = np.minimum(scores, _LARGEST_LOG_ODDS)
        odds = np.exp(held)
        return odds / (1 + odds), np.log(1 + odds).sum() - np.vdot(self.observed, held)

    def curvature(self, expected: Floats) -> Floats:
        return expected * (1 - expected)
