"""A model of a few columns that imitates the reference, in place of the noisy target."""

from dataclasses import replace

import numpy as np

from fewer.data.terms import spline_terms
from fewer.data.training import Subset, TrainingSet
from fewer.learners.base import Preset
from fewer.learners.fitted import KernelSum
from fewer.learners.kernel import Basis
from fewer.reference.average import StudyLearner
from fewer.reference.lesson import lesson

_LANDMARKS, _GAMMA, _PENALTY = 48, 0.5, 10.0
_ROWS_LEVELLED, _NEWTON_STEPS = 20_000, 2


class Distilled(StudyLearner):
    """Splines and a kernel, fitted by least squares to the reference's scores on synthetic rows."""

    presets = (Preset("distilled", "a smooth model taught by all columns"),)
    complexity = 45

    def learn(self, train: TrainingSet, columns: Subset) -> KernelSum:
        taught, terms = lesson(train), spline_terms(train).of(columns)
        design, count = terms.expand(taught.cells(train, columns)), len(taught.scores)
        shares = np.full(count, 1 / count)
        basis = Basis.of(terms, design, shares, train.seed, _LANDMARKS, _GAMMA, term_scale=1.0)
        gram = basis.features @ basis.features.T
        gram[np.diag_indices_from(gram)] += _PENALTY
        weights = np.linalg.solve(gram, basis.features @ taught.scores).T
        model = basis.model(weights, taught.scores.mean(axis=0), train, columns)
        return _levelled(model, train.sample(_ROWS_LEVELLED), columns)


def _levelled(model: KernelSum, train: TrainingSet, columns: Subset) -> KernelSum:
    """The model with the intercept that suits the real rows: a mean of logarithms is too low."""
    scores, shift = model.scores(train.values(columns)).T, np.zeros(len(model.intercept))
    for _ in range(_NEWTON_STEPS):
        near = train.loss.at(scores + shift[:, None])
        shift += near.residuals.sum(axis=1) / (near.curvature.sum(axis=1) + 1)
    return replace(model, intercept=model.intercept + shift)
