"""Fayyad and Irani's cuts: split a number where that shortens the description of the class."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fewer.arrays import Array, Floats, Ints
from fewer.jit import inline, kernel

UNKNOWN = -1
_TIE = 1e-12  # Bits per row under which two cuts are equally good, so that the leftmost wins.


def mdl_cuts(values: Floats, classes: Ints, weights: Floats | None = None) -> list[Floats]:
    """The ascending cuts of each row of `values`. Empty cells are ignored."""
    counts = np.arange(len(classes) + 1)
    table = counts * np.log2(np.maximum(counts, 1)) if weights is None else None
    copies: Array = np.ones(len(classes), np.intp) if weights is None else weights
    # NumPy's fast argsort gives way to a slow one where it meets NaN.
    order = np.argsort(np.where(np.isnan(values), np.inf, values), axis=1)
    cuts, ends = _cut_columns(
        np.ascontiguousarray(values), order, classes.astype(np.intp), copies, table
    )
    return [cuts[start:end] for start, end in pairwise([0, *ends.tolist()])]


def to_levels(values: Floats, cuts: Sequence[Floats | None]) -> Ints:
    """Each cell's interval, or `UNKNOWN`. A column whose cuts are None is a category already."""
    levels = np.zeros(values.shape, np.int32)
    for column, own_cuts in enumerate(cuts):
        if own_cuts is None:
            levels[column] = np.nan_to_num(values[column])
        elif len(own_cuts):
            levels[column] = np.searchsorted(own_cuts, values[column])
    levels[np.isnan(values)] = UNKNOWN
    return levels


@kernel
def _cut_columns(
    values: Floats, order: Ints, classes: Ints, weights: Array, table: Floats | None
) -> tuple[Floats, Ints]:
    n_columns, n_rows = values.shape
    cuts = np.empty(n_columns * n_rows)
    ends = np.empty(n_columns, np.intp)
    cells, labels = np.empty(n_rows), np.empty(n_rows, np.intp)
    copies, interval_ends = np.empty_like(weights), np.empty(n_rows + 1, np.intp)
    sides = np.empty((2, classes.max() + 1), weights.dtype)
    made = 0
    for column in range(n_columns):
        filled = 0
        for row in order[column]:
            cells[filled], labels[filled] = values[column, row], classes[row]
            if table is None:
                copies[filled] = weights[row]
            filled += not np.isnan(cells[filled])
        start, top = 0, 0
        interval_ends[0] = filled
        while top >= 0:  # Leftmost interval first, so the cuts come out in order.
            end = interval_ends[top]
            left_rows = _accepted_cut(
                cells[start:end], labels[start:end], copies[start:end], table, sides
            )
            if left_rows:
                top += 1
                interval_ends[top] = start + left_rows
                continue
            if top:
                middle = cells[end - 1] / 2 + cells[end] / 2
                cuts[made] = middle if middle < cells[end] else cells[end - 1]
                made += 1
            start, top = end, top - 1
        ends[column] = made
    return cuts[:made].copy(), ends


@kernel
def _accepted_cut(
    cells: Floats, labels: Ints, weights: Array, table: Floats | None, sides: Array
) -> int:
    """How many rows lie left of the best cut, or 0 if it does not pay for itself."""
    left, right = sides[0], sides[1]
    sides[:] = 0
    for i in range(len(cells)):
        right[labels[i]] += _weight(weights, i, table)
    n = right.sum()
    if len(cells) < 2 or n < 2:
        return 0
    entropy, present = _entropy(right, table)
    inner = _n_log_n(n, table) - n * entropy
    least, best, passed = n * entropy, 0, left[0]
    for i in range(len(cells) - 1):
        label, weight = labels[i], _weight(weights, i, table)
        inner += _n_log_n(left[label] + weight, table) - _n_log_n(left[label], table)
        inner += _n_log_n(right[label] - weight, table) - _n_log_n(right[label], table)
        left[label] += weight
        right[label] -= weight
        passed += weight
        bits = _n_log_n(passed, table) + _n_log_n(n - passed, table) - inner
        if bits < least - _TIE * n and cells[i] < cells[i + 1]:
            least, best = bits, i + 1
    if not best:
        return 0
    sides[:] = 0
    for i in range(len(cells)):
        sides[int(i >= best), labels[i]] += _weight(weights, i, table)
    left_entropy, left_present = _entropy(left, table)
    right_entropy, right_present = _entropy(right, table)
    cost = np.log2(n - 1.0) + np.log2(3.0**present - 2) - present * entropy
    cost += left_present * left_entropy + right_present * right_entropy
    return best if n * entropy - least > cost else 0


@kernel
def _entropy(counts: Array, table: Floats | None) -> tuple[float, int]:
    """Bits per row, and the number of classes present."""
    total = counts.sum()
    bits, present = _n_log_n(total, table), 0
    for count in counts:
        bits -= _n_log_n(count, table)
        present += count > 0
    return bits / total, present


@inline
def _weight(weights: Array, row: int, table: Floats | None) -> int:
    """Only rows without weights have a table. Their kernels are compiled apart, and read none."""
    return weights[row] if table is None else 1


@inline
def _n_log_n(count: int, table: Floats | None) -> float:
    """Whole counts have a table. A weight that is used up can end a little below 0."""
    if table is None:
        return count * np.log2(count) if count > 0 else 0.0
    return table[count]
