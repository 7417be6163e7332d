"""Linear models of any loss, with a ridge penalty, on centred terms.

Without a given penalty, the one that makes the training rows likeliest (the evidence) is taken:
see MacKay (1992), "Bayesian interpolation". That needs no split of the rows, so it costs next to
nothing.
"""

from collections.abc import Callable

import numpy as np

from fewer.arrays import Floats
from fewer.outcomes.losses import Loss, SquaredError

_PENALTIES = np.geomspace(1e-9, 1e6, 61)
_USUAL_LEAST = 1e-2
_MAX_SHRINKING = 2
_TUNING_STEPS = 6
_FEW_CELLS = 20_000  # More are held in 32 bits, unless the fit must be exact.
_ROWS_AT_ONCE = 8_192
_MAX_STEPS, _HURRIED_STEPS = (50, 30), (9, 12)  # Newton steps, and gradient steps in each.
# A Newton step that promises less log-likelihood than this is the last.
_SETTLED, _EXACT = 1e-3, 1e-12
_SOLVED = 0.01  # The share of a Newton step's promise that conjugate gradients may leave.


def fit(
    terms: Floats, loss: Loss, penalty: float | None, *, exact: bool = False
) -> tuple[Floats, Floats]:
    """A row of weights and an intercept for each of the loss's scores.

    Unless they must be `exact`, they may be off by a small part of their standard errors.
    """
    if isinstance(loss, SquaredError):
        return _least_squares(terms, loss, penalty)
    return _newton(terms, loss, penalty, exact)


def _axes(terms: Floats, row_weights: Floats | None) -> tuple[Floats, Floats]:
    """The principal axes of the terms, and the sum of squares along each."""
    terms = terms if row_weights is None else terms * np.sqrt(row_weights)
    wide = len(terms) > terms.shape[1]
    squares, axes = np.linalg.eigh(terms.T @ terms if wide else terms @ terms.T)
    real = squares > 1e-13 * max(squares[-1], 1e-200)
    squares, axes = squares[real], axes[:, real]
    return (terms @ (axes / np.sqrt(squares)) if wide else axes), squares


def _least_squares(terms: Floats, loss: Loss, penalty: float | None) -> tuple[Floats, Floats]:
    (axes, squares), mean = _axes(terms, loss.weights), loss.start()
    centred = loss.observed[0] - mean
    weighted = loss.weighted(centred)
    along = axes.T @ (terms @ weighted)
    if penalty is None:
        whole, first = centred @ weighted, np.intp(0)
        if len(squares) and (along**2 / squares).sum() >= (1 - 1e-8) * whole:
            # Enough terms fit any rows, and a repeated row then seems to prove that there is no
            # noise. So an exact fit is no reason for a tiny penalty, unless most axes are flat.
            first = _first_penalty(squares[len(squares) // 2])
        tried = _PENALTIES[first:, None]
        left = np.maximum(
            whole - (along**2 / (squares + tried)).sum(axis=1), 1e-12 * whole + 1e-300
        )
        cost = (loss.total - 1) * np.log(left) + np.log1p(squares / tried).sum(axis=1)
        penalty = tried[cost.argmin(), 0]
    return (axes @ (along / (squares + penalty)))[None], mean


def _newton(terms: Floats, loss: Loss, penalty: float | None, exact: bool) -> tuple[Floats, Floats]:
    n_rows = terms.shape[1]
    axes, squares = _axes(terms, loss.weights)
    # On principal axes the Hessian is nearly diagonal, which is all the preconditioning needed.
    is_large = max(len(squares), len(loss.observed)) * n_rows > _FEW_CELLS
    design = np.ones((len(squares) + 1, n_rows), np.float32 if is_large and not exact else float)
    for start in range(0, n_rows, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        design[:-1, rows] = axes.T @ terms[:, rows]
    squares = np.append(squares, loss.total)
    penalised = np.append(np.ones(len(squares) - 1), 1e-9)

    weights = np.zeros((len(loss.observed), len(design)))
    weights[:, -1] = loss.start()
    scores = np.repeat(weights[:, -1:], n_rows, axis=1)
    near = loss.at(scores)
    typical = squares[(len(squares) - 1) // 2] * near.curvature.sum() / loss.total
    strength, noise = 1.0 if penalty is None else penalty, 1.0
    # Of many classes some lie apart, and each further step only makes their probabilities surer.
    is_hurried = len(weights) > 1 and not exact
    n_steps, n_gradient_steps = _HURRIED_STEPS if is_hurried else _MAX_STEPS
    for step in range(n_steps):
        descent = _times(near.residuals, design.T).astype(float)
        curvature = np.outer(near.curvature.sum(axis=1) / loss.total + 1e-12, squares)
        before = strength
        if penalty is None and step < _TUNING_STEPS:
            own = curvature[:, :-1]
            noise = loss.dispersion(near, (own / (own + strength)).sum() if step else 0)
            pull = (descent + curvature * weights)[:, :-1]
            strength = noise * _likeliest(own / noise, pull / noise, typical)
        ridge = strength * penalised
        descent -= ridge * weights
        move = _newton_move(
            design, near.hessian, descent, ridge, curvature + ridge, n_gradient_steps
        )
        promise = np.vdot(move, descent) / noise
        if abs(strength - before) <= 0.01 * before and promise < (_EXACT if exact else _SETTLED):
            weights += move
            break
        cost, shift = near.misfit + (ridge * weights**2).sum() / 2, _times(move, design)
        for _ in range(30):
            near = loss.at(scores + shift)
            if near.misfit + (ridge * (weights + move) ** 2).sum() / 2 <= cost + 1e-9 + 1e-14 * abs(
                cost
            ):
                break
            move, shift = move / 2, shift / 2
        else:  # Without a penalty, rows that lie apart leave no best weights to reach.
            break
        weights, scores = weights + move, scores + shift
    return weights[:, :-1] @ axes.T, weights[:, -1].copy()


def _times(factors: Floats, design: Floats) -> Floats:
    """Their product in the design's precision, as NumPy would copy the design to raise that."""
    return factors.astype(design.dtype, copy=False) @ design


def _first_penalty(typical_curvature: float) -> np.intp:
    """The place of the least penalty to try, where the rows cannot be trusted to set one."""
    return _PENALTIES.searchsorted(0.99 * min(typical_curvature / 10, _USUAL_LEAST))


def _likeliest(curvature: Floats, descent: Floats, typical: float) -> float:
    """The penalty with the most evidence, were the log-likelihood this quadratic.

    It is at most about twice the largest curvature. More would flatten the risks, while AUC still
    reads their order. Calibration can shrink them further. Classes that lie apart would drive it
    to 0, so it is tiny only where the `typical` curvature is, as with collinear columns.
    """
    curvature, most = curvature.ravel(), _MAX_SHRINKING * curvature.max(initial=0)
    first, last = _first_penalty(typical), _PENALTIES.searchsorted(most)
    tried = _PENALTIES[first : max(first, last) + 1, None]
    evidence = descent.ravel() ** 2 / (curvature + tried) - np.log1p(curvature / tried)
    return tried[evidence.sum(axis=1).argmax(), 0]


def _newton_move(
    design: Floats,
    hessian: Callable[[Floats], Floats],
    descent: Floats,
    ridge: Floats,
    diagonal: Floats,
    n_steps: int,
) -> Floats:
    """Conjugate gradients on the Newton equations."""
    move, residual = np.zeros_like(descent), descent.copy()
    direction = residual / diagonal
    size = first_size = np.vdot(residual, direction)
    for _ in range(n_steps):
        if size <= max(_SOLVED * first_size, 1e-20):
            break
        pushed = _times(hessian(_times(direction, design)), design.T) + ridge * direction
        if (bend := np.vdot(direction, pushed)) <= 1e-30 * size:
            break
        length = size / bend
        move += length * direction
        residual -= length * pushed
        scaled, last_size = residual / diagonal, size
        size = np.vdot(residual, scaled)
        direction = scaled + size / last_size * direction
    return move
