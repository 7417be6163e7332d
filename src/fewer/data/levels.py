"""Which levels of a category get a term or a bin of their own."""

import numpy as np

from fewer.arrays import Floats
from fewer.binning.ranks import EMPTY, commonest_levels
from fewer.measures import weighted
from fewer.outcomes.base import Outcome

MANY_LEVELS = 100
_FEWEST_KEPT, _LEAST_SHARE = 10, 0.01
_DEVIATIONS = 2.5


def levels_worth_keeping(cells: Floats, outcome: Outcome) -> int:
    """How many of the commonest levels a model should tell apart.

    Hundreds of rare levels make every fit slow, and fit noise. So they count only if the target
    follows them in these rows.
    """
    weights = outcome.row_weights
    codes, counts = commonest_levels(cells, EMPTY, outcome.weights)
    if len(codes) <= MANY_LEVELS:
        return EMPTY
    is_kept = np.isin(cells, codes)
    places = codes.searchsorted(cells[is_kept])
    ratios = [
        (np.bincount(places, (own * weights)[is_kept]) ** 2 / counts).mean()
        / weighted.mean(own**2, outcome.weights)
        for own in outcome.centred_responses()
    ]
    freedom = len(codes) * max(len(ratios) - 1, 1)  # The classes' shares add up to 1.
    if ratios and np.mean(ratios) > 1 + _DEVIATIONS * np.sqrt(2 / freedom):
        return EMPTY
    return max(_FEWEST_KEPT, int(np.count_nonzero(counts >= _LEAST_SHARE * weights.sum())))
