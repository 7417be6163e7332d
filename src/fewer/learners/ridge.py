"""Linear models of any loss, with a ridge penalty, on centred terms.

Without a given penalty, the one that makes the training rows likeliest (the evidence) is taken.
That needs no split of the rows, so it costs next to nothing.
"""

from collections.abc import Callable

import numpy as np

from fewer.arrays import Floats
from fewer.outcomes.losses import Loss, SquaredError

_PENALTIES = np.geomspace(1e-2, 1e6, 33)
_MAX_SHRINKING = 2
_TUNING_STEPS = 6
_MAX_STEPS = 50
_MAX_GRADIENT_STEPS = 30
_SETTLED = 1e-3  # A Newton step that promises less log-likelihood than this is the last.


def fit(terms: Floats, loss: Loss, penalty: float | None) -> tuple[Floats, Floats]:
    """A row of weights and an intercept for each of the loss's scores."""
    if isinstance(loss, SquaredError):
        return _least_squares(terms, loss.observed[0], penalty)
    return _newton(terms, loss, penalty)


def _axes(terms: Floats) -> tuple[Floats, Floats]:
    """The principal axes of the terms, and the sum of squares along each."""
    wide = len(terms) > terms.shape[1]
    squares, axes = np.linalg.eigh(terms.T @ terms if wide else terms @ terms.T)
    real = squares > 1e-11 * max(squares[-1], 1e-200)
    squares, axes = squares[real], axes[:, real]
    return (terms @ (axes / np.sqrt(squares)) if wide else axes), squares


def _least_squares(terms: Floats, target: Floats, penalty: float | None) -> tuple[Floats, Floats]:
    axes, squares = _axes(terms)
    centred = target - target.mean()
    along = axes.T @ (terms @ centred)
    if penalty is None:
        tried = _PENALTIES[:, None]
        left = np.maximum(centred @ centred - (along**2 / (squares + tried)).sum(axis=1), 1e-300)
        cost = (len(target) - 1) * np.log(left) + np.log1p(squares / tried).sum(axis=1)
        penalty = _PENALTIES[cost.argmin()]
    return (axes @ (along / (squares + penalty)))[None], target.mean(keepdims=True)


def _newton(terms: Floats, loss: Loss, penalty: float | None) -> tuple[Floats, Floats]:
    n_rows = terms.shape[1]
    axes, squares = _axes(terms)
    # On principal axes the Hessian is nearly diagonal, which is all the preconditioning needed.
    design = np.empty((len(squares) + 1, n_rows))
    np.matmul(axes.T, terms, out=design[:-1])
    design[-1] = 1
    squares = np.append(squares, n_rows)
    penalised = np.append(np.ones(len(squares) - 1), 1e-9)

    weights = np.zeros((len(loss.observed), len(design)))
    weights[:, -1] = loss.start()
    scores = weights @ design
    near = loss.at(scores)
    strength = 1.0 if penalty is None else penalty
    for step in range(_MAX_STEPS):
        descent = near.residuals @ design.T
        curvature = np.outer(near.curvature.mean(axis=1) + 1e-12, squares)
        before = strength
        if penalty is None and step < _TUNING_STEPS:
            strength = _likeliest(curvature[:, :-1], (descent + curvature * weights)[:, :-1])
        ridge = strength * penalised
        descent -= ridge * weights
        move, shift = _newton_move(design, near.hessian, descent, ridge, curvature + ridge)
        cost = near.misfit + (ridge * weights**2).sum() / 2
        for _ in range(30):
            near = loss.at(scores + shift)
            if near.misfit + (ridge * (weights + move) ** 2).sum() / 2 <= cost + 1e-9:
                break
            move, shift = move / 2, shift / 2
        weights, scores = weights + move, scores + shift
        if strength == before and np.vdot(move, descent) < _SETTLED:
            break
    return weights[:, :-1] @ axes.T, weights[:, -1].copy()


def _likeliest(curvature: Floats, descent: Floats) -> float:
    """The penalty with the most evidence, were the log-likelihood this quadratic.

    It is at most about twice the largest curvature. More would flatten the risks, while AUC still
    reads their order. Calibration can shrink them further.
    """
    curvature, most = curvature.ravel(), _MAX_SHRINKING * curvature.max(initial=0)
    tried = _PENALTIES[: _PENALTIES.searchsorted(most) + 1, None]
    evidence = descent.ravel() ** 2 / (curvature + tried) - np.log1p(curvature / tried)
    return _PENALTIES[evidence.sum(axis=1).argmax()]


def _newton_move(
    design: Floats,
    hessian: Callable[[Floats], Floats],
    descent: Floats,
    ridge: Floats,
    diagonal: Floats,
) -> tuple[Floats, Floats]:
    """Conjugate gradients on the Newton equations: the move of the weights, and of the scores."""
    move, shift = np.zeros_like(descent), np.zeros((len(descent), design.shape[1]))
    residual = descent.copy()
    direction = residual / diagonal
    size = first_size = np.vdot(residual, direction)
    for _ in range(_MAX_GRADIENT_STEPS):
        if size <= max(0.005 * first_size, 1e-20):
            break
        along = direction @ design
        pushed = hessian(along) @ design.T + ridge * direction
        length = size / max(float(np.vdot(direction, pushed)), 1e-300)
        move += length * direction
        shift += length * along
        residual -= length * pushed
        scaled, last_size = residual / diagonal, size
        size = np.vdot(residual, scaled)
        direction = scaled + size / last_size * direction
    return move, shift
