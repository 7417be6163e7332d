"""The weighted Gram matrix of groups of terms, and what some groups leave of the others."""

from collections.abc import Sequence

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.jit import summing_kernel


class Gram:
    """Group `g` has the terms from `starts[g]`. They are centred in place, to free the intercept.

    Only the members' rows of the matrix, and each group's own block, are ever worked out.
    """

    def __init__(self, design: Floats, starts: Ints, row_weights: Floats) -> None:
        self._design, self._starts = design, starts
        self._weights = row_weights.astype(design.dtype)
        self._offsets = np.concatenate([[0], np.cumsum(np.diff(starts) ** 2)])
        self._blocks = _centre_and_square(design, self._weights, starts, self._offsets)
        self._rows: dict[int, Floats] = {}
        # The last Cholesky factor, by term. Its start serves any members that begin alike.
        self._factored: list[int] = []
        self._penalty, self._factor = 0.0, np.empty((len(design), 0))

    def weigh(
        self, members: Sequence[int], pull: Floats, penalty: float
    ) -> tuple[float, Floats, Floats]:
        """The members' log Bayes factor, and each newcomer's as a gain in fit less a cost.

        `pull` is each term's product with the weighted response.
        """
        own, done = terms_of(self._starts, members), 0
        if self._factor.shape[1] < len(own):
            self._factor, self._factored = np.empty((len(pull), 2 * len(own))), []
        for member, before in zip(members, self._factored, strict=False):
            if member != before or penalty != self._penalty:
                break
            done += 1
        if done < len(members):
            _extend_factor(self._factor, own, self._rows_of(members[done:]), penalty)
            self._factored, self._penalty = list(members), penalty
        groups = self._blocks, self._offsets, self._starts
        return _weigh_groups(*groups, self._factor, own, pull, penalty)

    def _rows_of(self, members: Sequence[int]) -> Floats:
        if new := [member for member in members if member not in self._rows]:
            weighted = self._design[terms_of(self._starts, new)] * self._weights
            rows, first = (weighted @ self._design.T).astype(float), 0
            for member in new:
                last = first + self._starts[member + 1] - self._starts[member]
                self._rows[member], first = rows[first:last], last
        return np.concatenate([self._rows[member] for member in members])


def terms_of(starts: Ints, members: Sequence[int]) -> Ints:
    ends = starts.tolist()
    return np.array([term for own in members for term in range(ends[own], ends[own + 1])], np.intp)


@summing_kernel
def _centre_and_square(design: Floats, weights: Floats, starts: Ints, offsets: Ints) -> Floats:
    """Centre each term in place, and give each group's own block of the weighted Gram matrix."""
    blocks, scaled, whole = np.empty(offsets[-1]), np.empty_like(weights), weights.sum()
    zero = weights.dtype.type(0)
    for group in range(len(starts) - 1):
        first, width = starts[group], starts[group + 1] - starts[group]
        for i in range(width):
            term, mean = design[first + i], zero
            for row in range(len(term)):
                mean += term[row] * weights[row]
            mean /= whole
            for row in range(len(term)):
                term[row] -= mean
                scaled[row] = term[row] * weights[row]
            for j in range(i + 1):
                other, total = design[first + j], zero
                for row in range(len(term)):
                    total += scaled[row] * other[row]
                blocks[offsets[group] + i * width + j] = total
    return blocks


@summing_kernel
def _extend_factor(factor: Floats, own: Ints, rows: Floats, penalty: float) -> None:
    """Cholesky's columns for the last of the terms in `own`, from their rows of the matrix.

    A pivot's own cell holds what it would for a copy of that term, without the penalty.
    """
    first = len(own) - len(rows)
    for i in range(first, len(own)):
        pivot, row = factor[own[i]], rows[i - first]
        for term in range(len(factor)):
            left, known = row[term], factor[term]
            for k in range(i):
                left -= known[k] * pivot[k]
            known[i] = left
        scale = 1 / np.sqrt(max(pivot[i], 0) + penalty)
        for term in range(len(factor)):
            factor[term, i] *= scale


@summing_kernel
def _weigh_groups(
    blocks: Floats,
    offsets: Ints,
    starts: Ints,
    factor: Floats,
    own: Ints,
    pull: Floats,
    penalty: float,
) -> tuple[float, Floats, Floats]:
    """Each group continues the factor, on what the members leave of its block."""
    n_own, n_outputs, widest = len(own), pull.shape[1], 0
    along, evidence = np.empty((n_outputs, n_own)), 0.0
    for i in range(n_own):
        pivot = factor[own[i]]
        half = max(pivot[i], 0) / 2
        root = half + np.sqrt(half * half + penalty)  # As `pivot[i]` is `root - penalty / root`.
        for output in range(n_outputs):
            left, known = pull[own[i], output], along[output]
            for k in range(i):
                left -= pivot[k] * known[k]
            known[i] = left / root
            evidence += (known[i] ** 2 - np.log(root * root / penalty)) / 2
    fits, costs = np.zeros(len(starts) - 1), np.zeros(len(starts) - 1)
    for group in range(len(fits)):
        widest = max(widest, starts[group + 1] - starts[group])
    corner, solved = np.empty((widest, widest)), np.empty((widest, n_outputs))
    for group in range(len(fits)):
        first, width = starts[group], starts[group + 1] - starts[group]
        for i in range(width):
            one = factor[first + i]
            for j in range(i + 1):
                left, other = blocks[offsets[group] + i * width + j], factor[first + j]
                for k in range(n_own):
                    left -= one[k] * other[k]
                for k in range(j):
                    left -= corner[i, k] * corner[j, k]
                corner[i, j] = left / corner[j, j] if j < i else np.sqrt(max(left, 0) + penalty)
            for output in range(n_outputs):
                left, known = pull[first + i, output], along[output]
                for k in range(n_own):
                    left -= one[k] * known[k]
                for k in range(i):
                    left -= corner[i, k] * solved[k, output]
                solved[i, output] = left / corner[i, i]
                fits[group] += solved[i, output] ** 2 / 2
            costs[group] += n_outputs * np.log(corner[i, i] ** 2 / penalty) / 2
    return evidence, fits, costs
