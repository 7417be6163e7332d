"""A model of a few columns that imitates the reference, in place of the noisy target."""

import numpy as np

from fewer.data.terms import spline_terms
from fewer.data.training import Subset, TrainingSet
from fewer.learners.base import Preset
from fewer.learners.fitted import KernelSum
from fewer.learners.kernel import Basis
from fewer.reference.average import StudyLearner
from fewer.reference.lesson import lesson

_LANDMARKS, _GAMMA, _PENALTY = 32, 0.5, 8.0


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
        # A mean of logarithms is too low, so the intercept restores the mean prediction.
        link, centre = train.outcome.link, taught.scores.mean(axis=0)
        wanted, found = (
            link.to_scores(link.from_scores(scores).mean(axis=0, keepdims=True))[0]
            for scores in (taught.scores, centre + (weights @ basis.features).T)
        )
        return basis.model(weights, centre + wanted - found, train, columns)
