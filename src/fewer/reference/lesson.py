"""Synthetic rows, labelled by the reference.

Each is a training row with some cells taken from one other training row, as in MUNGE (Bucila,
Caruana and Niculescu-Mizil 2006). So every cell is a real value of its column, and nothing outside
the training set takes part: no held-out subject, place or time.
"""

from typing import NamedTuple

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.data.training import Subset, TrainingSet
from fewer.reference.average import reference

_ROWS = 600, 2_500  # Three times the training rows, within these limits.
_MOST_SWAPPED = 0.6  # The largest share of a row's cells, with up to `_FEW_ROWS` rows.
_FEW_ROWS = 200


class Lesson(NamedTuple):
    """`values` has the reference's `columns`. `scores` are its answers, by row and score."""

    columns: Subset
    values: Floats
    scores: Floats
    origins: Ints  # The row of the table that each started from.

    def cells(self, train: TrainingSet, columns: Subset) -> Floats:
        """Any columns of these rows. One that the reference does not read has no swaps."""
        cells = train.data.cells(columns, self.origins)
        _, at, within = np.intersect1d(columns, self.columns, True, return_indices=True)
        cells[at] = self.values[within]
        return cells


def lesson(train: TrainingSet) -> Lesson:
    return train.cached("lesson", lambda: _draw(train))


def doubt(train: TrainingSet) -> float:
    """From 1 down to 0: how little these rows can say about which columns go together."""
    return min(1.0, _FEW_ROWS / len(train.rows))


def _draw(train: TrainingSet) -> Lesson:
    teacher, rng = reference(train), np.random.default_rng(train.seed)
    columns, count = tuple(teacher.used.tolist()), int(np.clip(3 * len(train.rows), *_ROWS))
    # Even steps through the weights, so that each row appears about as often as it should.
    ends = np.cumsum(train.outcome.row_weights)
    origins = train.rows[ends.searchsorted((np.arange(count) + 0.5) / count * ends[-1])]
    values, donors = (train.data.cells(columns, own) for own in (origins, rng.permutation(origins)))
    shares = _MOST_SWAPPED * doubt(train) ** 0.5 * rng.random(count, np.float32)
    values = np.where(rng.random(values.shape, np.float32) < shares, donors, values)
    scores = train.outcome.link.to_scores(teacher.predict_used(values))
    return Lesson(columns, values, scores, origins)
