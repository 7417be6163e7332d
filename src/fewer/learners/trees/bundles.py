"""Several few-valued columns in one byte, so that one add per row serves all their histograms."""

from typing import NamedTuple

import numpy as np

from fewer.arrays import Array, Ints
from fewer.binning.ranks import BINS, EMPTY
from fewer.jit import inline
from fewer.learners.trees.histograms import STRIDE, fill

_WIDEST = 31  # Bins, in a column that may share a byte.
_FEWEST_ROWS, _ROWS_PER_STATE = 1_000, 16
_ADDS_PER_STATE = 2  # What it costs to pass a state's sum on to a column, in adds of a row.


class Bundles(NamedTuple):
    """A state is a combination of bins that some row has. `states` has each row's, by bundle.

    A node with fewer than `least_rows` is quicker without them.
    """

    states: Array
    n_states: Ints
    of_column: Ints
    bin_of_state: Array  # By column.
    least_rows: int
    everyone: Ints
    histograms: Ints


def bundled(bins: Array, widths: Ints) -> Bundles:
    n_columns, n_rows = bins.shape
    is_narrow = widths <= _WIDEST
    if n_rows < _FEWEST_ROWS or np.count_nonzero(is_narrow) < 2:
        none, no_bytes = np.empty(0, np.int64), np.empty((0, 0), np.uint8)
        return Bundles(no_bytes, none, none, no_bytes, n_rows + 1, none, np.empty((0, 0), np.int64))
    # A wide column is a bundle by itself, whose states are its bins.
    states, of_column = list(bins[~is_narrow]), np.cumsum(~is_narrow) - 1
    n_states, most = [BINS] * len(states), min(BINS, n_rows // _ROWS_PER_STATE)
    bin_of_state = np.tile(np.arange(BINS, dtype=np.uint8), (n_columns, 1))
    members: list[int] = []
    for column in np.flatnonzero(is_narrow).tolist():
        own = bins[column] & _WIDEST  # The empty bin becomes the last.
        pairs = states[-1].astype(np.intp) * (_WIDEST + 1) + own if members else own
        if members and np.count_nonzero(counts := np.bincount(pairs)) <= most:
            del states[-1], n_states[-1]
        else:
            members, pairs, counts = [], own, np.bincount(own)
        before, added = np.divmod(np.flatnonzero(counts), _WIDEST + 1)
        bin_of_state[members, : len(added)] = bin_of_state[members][:, before]
        bin_of_state[column, : len(added)] = np.where(added == _WIDEST, EMPTY, added)
        of_column[column] = len(states)
        states.append((np.cumsum(counts > 0) - 1).astype(np.uint8).take(pairs))
        n_states.append(len(added))
        members.append(column)
    sizes, saved = np.array(n_states, np.int64), n_columns - len(states)
    least_rows = int(_ADDS_PER_STATE * sizes[of_column].sum() // saved) if saved else n_rows + 1
    work = np.arange(len(states)), np.zeros((len(states), STRIDE), np.int64)
    return Bundles(np.array(states), sizes, of_column, bin_of_state, least_rows, *work)


@inline
def fill_by_bundle(bundles: Bundles, rows: Array, cells: Ints, histograms: Ints) -> None:
    """As `fill`, for every column."""
    fill(bundles.states, bundles.everyone, rows, cells, bundles.histograms)
    for column in range(len(histograms)):
        bundle = bundles.of_column[column]
        sums, into = bundles.histograms[bundle], histograms[column]
        for state in range(bundles.n_states[bundle]):
            into[bundles.bin_of_state[column, state]] += sums[state]
    for bundle in range(len(bundles.n_states)):
        for state in range(bundles.n_states[bundle]):
            bundles.histograms[bundle, state] = 0
