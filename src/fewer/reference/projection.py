"""Forward selection against the reference (Piironen, Paasiniemi and Vehtari 2020)."""

from collections.abc import Sequence

import numpy as np

from fewer.data.terms import RAMP, linear_terms, spline_terms
from fewer.data.training import TrainingSet
from fewer.learners.base import Preset
from fewer.outcomes.base import Outcome
from fewer.reference.average import Average
from fewer.reference.lesson import doubt, lesson
from fewer.selectors.base import Selector
from fewer.selectors.path import Path, Place, best_first, largest_size

_MAX_BENT_COLUMNS = 300
_NOISE = 0.5, 1e-3


class Projection(Selector):
    """Add the column that best recovers the reference's scores, given those so far.

    Each term is taken as measured with some noise. So on few rows a second column that says the
    same is preferred to one that only fits what is left.
    """

    presets = (Preset("projection", "projection of the all-columns model"),)
    serves = Average.serves
    takes_weights = True

    def check_ready(self, outcome: Outcome) -> None:
        Average().check_ready(outcome)

    def path(self, train: TrainingSet, places: Sequence[Place]) -> Path:
        taught = lesson(train)
        is_bent = len(taught.columns) <= _MAX_BENT_COLUMNS
        terms = (spline_terms if is_bent else linear_terms)(train).of(taught.columns)
        design = terms.expand(taught.values)
        design -= design.mean(axis=1, keepdims=True)
        pull, design = design @ taught.scores, design.astype(np.float32)
        squares = np.einsum("ij,ij->i", design, design).astype(float)
        noise = max(_NOISE[0] * doubt(train) ** 2, _NOISE[1]) * squares + 1.0
        left, factor = squares + noise, np.empty((0, len(design)))
        starts = np.searchsorted(terms.column, np.arange(len(taught.columns) + 1))
        kept = [taught.columns.index(column) for column in train.data.kept]
        chosen: list[int] = []
        for step in range(min(largest_size(places, len(taught.columns)), len(taught.columns))):
            gains = (pull**2).sum(axis=1) / left
            # A number's ramps overlap, while a category's marks add up.
            is_ramp = terms.kind == RAMP
            worth = np.maximum.reduceat(gains * is_ramp, starts[:-1])
            worth += terms.by_column(gains * ~is_ramp)
            worth[chosen] = -1
            chosen.append(best := kept[step] if step < len(kept) else int(best_first(worth)[0]))
            own = slice(starts[best], starts[best + 1])
            # One more block of the Cholesky factor of the terms' Gram matrix.
            rows = design[own] @ design.T - factor[:, own].T @ factor
            rows[:, own] += np.diag(noise[own])
            root = np.linalg.cholesky(rows[:, own])
            block = np.linalg.solve(root, rows)
            pull = pull - block.T @ np.linalg.solve(root, pull[own])
            left, factor = (
                np.maximum(left - (block**2).sum(axis=0), noise),
                np.vstack([factor, block]),
            )
        return Path(np.array(taught.columns)[chosen])
