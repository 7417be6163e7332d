"""A Bayesian network as sums and products, which hold whichever cells are empty.

This is variable elimination with an indicator for each state (Darwiche's arithmetic circuit).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewer.arrays import Array
from fewer.learners.bayes.graph import elimination_order
from fewer.learners.bayes.network import Network
from fewer.models.description.cells import Cell
from fewer.models.description.graph import (
    Expression,
    UndescribedError,
    apply,
    log,
    lookup,
    total,
    weighted_sum,
    where,
)

MAX_PRODUCTS = 100_000
_LEAST_LOG = -700  # Of a number that keeps its digits.


class _Factor(NamedTuple):
    """`table` has an axis for each of `columns`. It holds numbers, or else expressions."""

    columns: tuple[int, ...]
    table: Array
    least_log: float


def log_evidence(network: Network, cells: Sequence[Cell]) -> list[Expression]:
    """For each class, the logarithm of its chance together with the row's answers."""
    order, lines = elimination_order(network.graph)
    if lines * len(network.prior) > MAX_PRODUCTS:
        raise UndescribedError("so densely linked a network", "--learners tan")
    marks = []
    for column in range(len(cells)):
        state, states = _state(network, column, cells[column]), network.states[column]
        possible = [lookup(state, [*own, 1]) for own in np.eye(states)]
        marks.append(_Factor((column,), np.array(possible, object), 0))
    found = []
    for label, prior in enumerate(network.prior):
        factors = list(marks)
        for column in range(len(cells)):
            table = network.table(column)[label]
            factors.append(
                _Factor((*network.parents_of(column), column), table, np.log(table.min()))
            )
        for column in order.tolist():
            bucket = [factor for factor in factors if column in factor.columns]
            factors = [factor for factor in factors if column not in factor.columns]
            factors.append(_summed_out(column, bucket, network))
        found.append(total([log(factor.table.item()) for factor in factors], math.log(prior)))
    return found


def count_answers(network: Network, cells: Sequence[Cell]) -> Expression:
    asked = [(column, states) for column, states in enumerate(network.states) if states > 1]
    return total([lookup(_state(network, at, cells[at]), [1] * n + [0]) for at, n in asked])


def _state(network: Network, column: int, cell: Cell) -> Expression:
    """One past the last if it is not known."""
    edges, unknown = network.edges[column], network.states[column]
    edges = edges[np.isfinite(edges)].tolist()
    if cell.is_category:
        states = {code: state for state, code in enumerate(edges)}
        return lookup(cell.slot, [states.get(code, unknown) for code in cell.codes.tolist()])
    passed = [where(apply("at_most", cell.filled, edge), 0, 1) for edge in edges]
    return where(cell.is_empty, unknown, total(passed))


def _summed_out(column: int, bucket: list[_Factor], network: Network) -> _Factor:
    if (least_log := sum(factor.least_log for factor in bucket)) < _LEAST_LOG:
        raise UndescribedError("a network of so many linked columns", "--max-columns")
    others = tuple(sorted({own for factor in bucket for own in factor.columns} - {column}))
    table = np.empty(network.states[list(others)], object)
    for states in np.ndindex(table.shape):
        given, products, weights = dict(zip(others, states, strict=True)), [], []
        for state in range(network.states[column]):
            given[column] = state
            entries = [own.table[tuple(given[at] for at in own.columns)] for own in bucket]
            products.append(apply("product", *(e for e in entries if isinstance(e, Expression))))
            weights.append(math.prod(e for e in entries if not isinstance(e, Expression)))
        table[states] = weighted_sum(products, weights)
    return _Factor(others, table, least_log)
