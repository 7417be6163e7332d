"""Least squares and logistic regression with a ridge penalty, on centred terms.

Without a given penalty, the one that makes the training rows likeliest (the evidence) is taken.
That needs no split of the rows, so it costs next to nothing.
"""

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.outcomes.links import softmax

_PENALTIES = np.geomspace(1e-2, 1e6, 33)
_MOST_SHRINKING = 2
_TUNING_STEPS = 6
_MOST_STEPS = 50
_MOST_GRADIENT_STEPS = 30
_SETTLED = 1e-3  # A Newton step that promises less log-likelihood than this is the last.


def _axes(terms: Floats) -> tuple[Floats, Floats]:
    """The principal axes of the terms, and the sum of squares along each."""
    wide = len(terms) > terms.shape[1]
    squares, axes = np.linalg.eigh(terms.T @ terms if wide else terms @ terms.T)
    real = squares > 1e-11 * max(squares[-1], 1e-200)
    squares, axes = squares[real], axes[:, real]
    return (terms @ (axes / np.sqrt(squares)) if wide else axes), squares


def least_squares(terms: Floats, target: Floats, penalty: float | None) -> tuple[Floats, Floats]:
    """One row of weights, and its intercept."""
    axes, squares = _axes(terms)
    centred = target - target.mean()
    along = axes.T @ (terms @ centred)
    if penalty is None:
        tried = _PENALTIES[:, None]
        left = np.maximum(centred @ centred - (along**2 / (squares + tried)).sum(axis=1), 1e-300)
        cost = (len(target) - 1) * np.log(left) + np.log1p(squares / tried).sum(axis=1)
        penalty = _PENALTIES[cost.argmin()]
    return (axes @ (along / (squares + penalty)))[None], target.mean(keepdims=True)


def logistic(
    terms: Floats, classes: Ints, n_classes: int, penalty: float | None
) -> tuple[Floats, Floats]:
    """A row of weights and an intercept per class; for two classes, only the second's."""
    n_rows = terms.shape[1]
    axes, squares = _axes(terms)
    # On principal axes the Hessian is nearly diagonal, which is all the preconditioning needed.
    design = np.empty((len(squares) + 1, n_rows))
    np.matmul(axes.T, terms, out=design[:-1])
    design[-1] = 1
    squares = np.append(squares, n_rows)
    penalised = np.append(np.ones(len(squares) - 1), 1e-9)

    observed = (classes == np.arange(n_classes)[:, None]).astype(float)
    prior = np.log(np.maximum(observed.mean(axis=1), 1e-9))
    if n_classes == 2:
        observed, prior = observed[1:], prior[1:] - prior[0]
    weights = np.zeros((len(observed), len(design)))
    weights[:, -1] = prior
    scores = weights @ design
    shares, loss = _shares_and_loss(scores, observed, n_classes)
    strength = 1.0 if penalty is None else penalty
    for step in range(_MOST_STEPS):
        pull = (observed - shares) @ design.T
        curvature = np.outer((shares * (1 - shares)).mean(axis=1) + 1e-12, squares)
        before = strength
        if penalty is None and step < _TUNING_STEPS:
            strength = _likeliest(curvature[:, :-1], (pull + curvature * weights)[:, :-1])
        ridge = strength * penalised
        pull -= ridge * weights
        move, shift = _newton_move(design, shares, n_classes, pull, ridge, curvature + ridge)
        cost = loss + (ridge * weights**2).sum() / 2
        for _ in range(30):
            shares, loss = _shares_and_loss(scores + shift, observed, n_classes)
            if loss + (ridge * (weights + move) ** 2).sum() / 2 <= cost + 1e-9:
                break
            move, shift = move / 2, shift / 2
        weights, scores = weights + move, scores + shift
        if strength == before and np.vdot(move, pull) < _SETTLED:
            break
    return weights[:, :-1] @ axes.T, weights[:, -1].copy()


def _likeliest(curvature: Floats, pull: Floats) -> float:
    """The penalty with the most evidence, were the log-likelihood this quadratic.

    It is at most about twice the largest curvature. More would flatten the risks, while AUC still
    reads their order. Calibration can shrink them further.
    """
    curvature, most = curvature.ravel(), _MOST_SHRINKING * curvature.max(initial=0)
    tried = _PENALTIES[: _PENALTIES.searchsorted(most) + 1, None]
    evidence = pull.ravel() ** 2 / (curvature + tried) - np.log1p(curvature / tried)
    return _PENALTIES[evidence.sum(axis=1).argmax()]


def _shares_and_loss(scores: Floats, observed: Floats, n_classes: int) -> tuple[Floats, float]:
    if n_classes == 2:
        odds = np.exp(np.minimum(scores, 600))
        return odds / (1 + odds), np.log(1 + odds).sum() - np.vdot(
            observed, np.minimum(scores, 600)
        )
    shares = softmax(scores.T).T
    return shares, -np.log(np.maximum((shares * observed).sum(axis=0), 1e-300)).sum()


def _newton_move(
    design: Floats, shares: Floats, n_classes: int, pull: Floats, ridge: Floats, diagonal: Floats
) -> tuple[Floats, Floats]:
    """Conjugate gradients on the Newton equations: the move of the weights, and of the scores."""
    move, shift = np.zeros_like(pull), np.zeros_like(shares)
    residual = pull.copy()
    direction = residual / diagonal
    size = first_size = np.vdot(residual, direction)
    variance = shares * (1 - shares)
    for _ in range(_MOST_GRADIENT_STEPS):
        if size <= max(0.005 * first_size, 1e-20):
            break
        along = direction @ design
        bent = (
            variance * along if n_classes == 2 else shares * (along - (shares * along).sum(axis=0))
        )
        pushed = bent @ design.T + ridge * direction
        length = size / max(np.vdot(direction, pushed), 1e-300)
        move += length * direction
        shift += length * along
        residual -= length * pushed
        scaled, last_size = residual / diagonal, size
        size = np.vdot(residual, scaled)
        direction = scaled + size / last_size * direction
    return move, shift
