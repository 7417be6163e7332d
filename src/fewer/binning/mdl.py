"""Fayyad and Irani's cuts: split a number where that shortens the description of the class."""

from collections.abc import Sequence

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.jit import kernel

UNKNOWN = -1
_TIE = 1e-12  # Bits per row under which two cuts are equally good, so that the leftmost wins.


def mdl_cuts(values: Floats, classes: Ints) -> list[Floats]:
    """The ascending cuts of each row of `values`. Empty cells are ignored."""
    counts = np.arange(len(classes) + 1)
    n_log_n = counts * np.log2(np.maximum(counts, 1))
    # NumPy's fast argsort gives way to a slow one where it meets NaN.
    order = np.argsort(np.where(np.isnan(values), np.inf, values), axis=1)
    cuts, ends = _cut_columns(np.ascontiguousarray(values), order, classes.astype(np.intp), n_log_n)
    return [cuts[start:end] for start, end in zip(np.r_[0, ends], ends, strict=False)]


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
    values: Floats, order: Ints, classes: Ints, n_log_n: Floats
) -> tuple[Floats, Ints]:
    n_columns, n_rows = values.shape
    cuts = np.empty(n_columns * n_rows)
    ends = np.empty(n_columns, np.intp)
    cells, labels = np.empty(n_rows), np.empty(n_rows, np.intp)
    interval_ends = np.empty(n_rows + 1, np.intp)
    sides = np.empty((2, classes.max() + 1), np.intp)
    made = 0
    for column in range(n_columns):
        filled = 0
        for row in order[column]:
            cells[filled], labels[filled] = values[column, row], classes[row]
            filled += not np.isnan(cells[filled])
        start, top = 0, 0
        interval_ends[0] = filled
        while top >= 0:  # Leftmost interval first, so the cuts come out in order.
            end = interval_ends[top]
            left_rows = _accepted_cut(cells[start:end], labels[start:end], n_log_n, sides)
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
def _accepted_cut(cells: Floats, labels: Ints, n_log_n: Floats, sides: Ints) -> int:
    """How many rows lie left of the best cut, or 0 if it does not pay for itself."""
    n = len(cells)
    if n < 2:
        return 0
    left, right = sides[0], sides[1]
    sides[:] = 0
    for label in labels:
        right[label] += 1
    entropy, present = _entropy(right, n, n_log_n)
    inner = n_log_n[n] - n * entropy
    least, best = n * entropy, 0
    for i in range(n - 1):
        label = labels[i]
        inner += n_log_n[left[label] + 1] - n_log_n[left[label]]
        inner += n_log_n[right[label] - 1] - n_log_n[right[label]]
        left[label] += 1
        right[label] -= 1
        bits = n_log_n[i + 1] + n_log_n[n - i - 1] - inner
        if bits < least - _TIE * n and cells[i] < cells[i + 1]:
            least, best = bits, i + 1
    if not best:
        return 0
    sides[:] = 0
    for i in range(n):
        sides[int(i >= best), labels[i]] += 1
    left_entropy, left_present = _entropy(left, best, n_log_n)
    right_entropy, right_present = _entropy(right, n - best, n_log_n)
    cost = np.log2(n - 1.0) + np.log2(3.0**present - 2) - present * entropy
    cost += left_present * left_entropy + right_present * right_entropy
    return best if n * entropy - least > cost else 0


@kernel
def _entropy(counts: Ints, total: int, n_log_n: Floats) -> tuple[float, int]:
    """Bits per row, and the number of classes present."""
    bits, present = n_log_n[total], 0
    for count in counts:
        bits -= n_log_n[count]
        present += count > 0
    return bits / total, present
