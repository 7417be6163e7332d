"""What the rows say of each slot's effect: a Bayesian additive model, by Laplace's method."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag

from fewer.arrays import Array, Floats
from fewer.learners.points.slots import WIDTH, sums_by_pair, sums_by_slot, totals_of
from fewer.outcomes.losses import Loss, Quadratic

MAX_STEPS = 30
_STEP_SIZES = 0.5 ** np.arange(20)
_SETTLED = 0.05  # A step that gains less log-likelihood is the last.
_LEAST_CURVATURE = 1e-6
_FREEDOM, _SHARPENINGS = 2, 4  # Of Student's t, and the steps of EM towards it.


class Parabola(NamedTuple):
    """A loss near some scores, by row: `curvature * score ** 2 / 2 - pull * score`.

    The pulls add up to 0, as the intercept is free.
    """

    curvature: Floats
    pull: Floats

    @classmethod
    def around(cls, loss: Loss, scores: Floats, near: Quadratic, noise: Floats | float = 0) -> Self:
        """`noise` is a part of the residuals that is not to be followed."""
        curvature = near.curvature[0] + _LEAST_CURVATURE * loss.weighted(np.ones(1))
        pull = curvature * scores + near.residuals[0] - noise
        return cls(curvature, pull - curvature * (pull.sum() / curvature.sum()))

    def gram(self, of_row: Array) -> Floats:
        """The curvature by pair of slots, of all these columns in turn."""
        blocks = np.zeros((len(of_row), WIDTH, len(of_row), WIDTH))
        for column, own in enumerate(of_row):
            pairs = sums_by_pair(of_row[column:], own, self.curvature)
            blocks[column:, :, column] = pairs
            blocks[column, :, column:] = pairs.transpose(2, 0, 1)
        return blocks.reshape(len(of_row) * WIDTH, -1)


class Effects(NamedTuple):
    """`by_slot` is by column. `scores` are by row, and `near` is the loss at them."""

    by_slot: Floats
    scores: Floats
    near: Quadratic


def fit_effects(loss: Loss, of_row: Array, shapes: Floats, *, sharpen: bool = False) -> Effects:
    """The likeliest effects. To `sharpen` them lets the shapes that stand out grow further.

    That puts Student's t in the place of the normal prior, which would blur a true threshold.
    """
    scores = np.full(of_row.shape[1], loss.start()[0])
    near = loss.at(scores[None])
    if not shapes.any():
        return Effects(np.zeros((len(shapes), WIDTH)), scores, near)
    basis = block_diag(*shapes)[:, shapes.any(axis=1).ravel()]
    weights, penalties = np.zeros(basis.shape[1]), np.ones(basis.shape[1])

    def prior(size: float) -> float:
        return float(penalties @ (weights + size * step) ** 2 / 2)

    for number in range(2 * MAX_STEPS):
        parabola = Parabola.around(loss, scores, near)
        gram, total = parabola.gram(of_row), parabola.curvature.sum()
        means = gram.diagonal() @ basis / total
        hessian = basis.T @ gram @ basis - total * np.outer(means, means)
        pull = sums_by_slot(of_row, parabola.pull).ravel() @ basis
        step = np.linalg.solve(hessian + np.diag(penalties), pull) - weights
        change = totals_of(of_row, (basis @ step).reshape(-1, WIDTH))
        change += near.residuals.sum() / total - means @ step
        size, gain, near = downhill(loss, scores, near, change, prior)
        weights, scores = weights + size * step, scores + size * change
        if gain < _SETTLED or number == MAX_STEPS:
            if not sharpen:
                break
            penalties, sharpen = _heavy_tailed(hessian, pull), False
    return Effects((basis @ weights).reshape(-1, WIDTH), scores, near)


def downhill(
    loss: Loss, scores: Floats, near: Quadratic, change: Floats, extra: Callable[[float], float]
) -> tuple[float, float, Quadratic]:
    """How much of a change to take, its gain, and the loss there. `extra` is a cost by size."""
    for size in _STEP_SIZES:
        there = loss.at((scores + size * change)[None])
        if (gain := near.misfit + extra(0) - there.misfit - extra(size)) >= 0:
            return size, gain, there
    return 0, 0, near


def _heavy_tailed(hessian: Floats, pull: Floats) -> Floats:
    """Each weight's penalty, which is the lower the larger the weight seems to be."""
    penalties = np.ones(len(pull))
    for _ in range(_SHARPENINGS):
        covariance = np.linalg.inv(hessian + np.diag(penalties))
        squares = (covariance @ pull) ** 2 + covariance.diagonal()
        penalties = (_FREEDOM + 1) / (_FREEDOM + squares)
    return penalties
