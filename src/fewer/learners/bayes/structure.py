"""Which columns depend on which: K2 and TAN, for every fold of a tally."""

import numpy as np

from fewer.arrays import Ints
from fewer.jit import inline, kernel
from fewer.learners.bayes.counts import Tally, counted, occupancy
from fewer.learners.bayes.graph import MAX_TABLE_CELLS, NO_PARENT, table_lines

_TIE = 1e-9  # Gains this close are equal, so that rounding never picks a parent.
_MANY_STATES = 100


@kernel
def learn_parents(tally: Tally, columns: Ints) -> Ints:
    """By fold and column, its parents' places in `columns`: K2's if the tally is Bayesian."""
    max_other_parents = tally.memo.families.shape[1] - 1
    parents = np.full((len(tally.rows.priors), len(columns), max_other_parents), NO_PARENT, np.intp)
    if max_other_parents and tally.halves:
        _k2(tally, columns, parents)
    elif max_other_parents:
        _tan(tally, columns, parents)
    return parents


@inline
def _can_join(tally: Tally, column: int, parents: Ints, newest: int) -> bool:
    states, n_classes = tally.rows.states, tally.rows.priors.shape[1]
    fits = table_lines(states, column, parents) * n_classes <= MAX_TABLE_CELLS
    return fits and states[column] > 1 and states[newest] > 1


@inline
def _price(tally: Tally, column: int, parents: Ints) -> float:
    """What a link of TAN must gain to be taken: infinity if it cannot be.

    Chance alone gives a column of many states much information on any other. So its link needs two
    rows for each pair of states that occurs, and pays to name each pair.
    """
    own, other = tally.rows.states[column], tally.rows.states[parents[0]]
    if not _can_join(tally, column, parents, parents[0]):
        return np.inf
    if max(own, other) <= _MANY_STATES:
        return 0.0
    rows, pairs = occupancy(tally, column, parents)
    if rows < 2 * pairs:
        return np.inf
    return pairs * tally.rows.priors.shape[1] * np.log(min(own, other))


@kernel
def _k2(tally: Tally, columns: Ints, parents: Ints) -> None:
    """Each column takes the earlier one that raises its score most, while any does."""
    n_folds, _, max_other_parents = parents.shape
    family, pool = np.empty(max_other_parents, np.intp), tally.memo.pool
    best, served_by = np.empty(n_folds), np.empty(n_folds, np.intp)
    for own in range(len(columns)):
        for step in range(max_other_parents if tally.rows.states[columns[own]] > 1 else 0):
            served_by[:], best[:] = -1, 0.0
            for leader in range(n_folds):
                so_far = parents[leader, own, :step]
                if served_by[leader] >= 0 or (step and so_far[-1] == NO_PARENT):
                    continue
                # Folds that agree so far read the same counts.
                for fold in range(leader, n_folds):
                    agrees = True
                    for place in range(step):
                        agrees &= parents[fold, own, place] == so_far[place]
                    if agrees:
                        served_by[fold] = leader
                family[:] = NO_PARENT
                for place in range(step):
                    family[place] = columns[so_far[place]]
                for other in range(own):
                    family[step], is_new = columns[other], True
                    for parent in so_far:
                        is_new &= parent != other
                    if not (is_new and _can_join(tally, columns[own], family, columns[other])):
                        continue
                    entry = counted(tally, columns[own], family)
                    for fold in range(leader, n_folds):
                        if served_by[fold] == leader and pool[entry + fold] > best[fold] + _TIE:
                            best[fold], parents[fold, own, step] = pool[entry + fold], other


@kernel
def _tan(tally: Tally, columns: Ints, parents: Ints) -> None:
    """Prim's heaviest tree, directed away from the first column. Weightless edges are left out."""
    n_folds, n_columns, _ = parents.shape
    live, n_live = np.empty(n_columns, np.intp), 0
    for own in range(n_columns):
        live[n_live] = own
        n_live += tally.rows.states[columns[own]] > 1
    weights, family = np.zeros((n_live * (n_live - 1) // 2, n_folds)), np.empty(1, np.intp)
    for one in range(n_live):
        for other in range(one):
            column, family[0] = columns[live[one]], columns[live[other]]
            price = _price(tally, column, family)
            if price < np.inf:
                entry = counted(tally, column, family)
                for fold in range(n_folds):
                    weights[_pair(one, other), fold] = tally.memo.pool[entry + fold] - price
    heaviest = np.empty(n_live)  # Each column's best link to the tree; -1 once it is in.
    for fold in range(n_folds):
        heaviest[:], newest = 0.0, 0
        for _ in range(n_live - 1):
            heaviest[newest], following = -1.0, newest
            for other in range(n_live):
                if heaviest[other] < 0:
                    continue
                weight = weights[_pair(newest, other), fold]
                if weight > heaviest[other] + _TIE:
                    heaviest[other], parents[fold, live[other], 0] = weight, live[newest]
                if heaviest[other] > heaviest[following] + _TIE:
                    following = other
            newest = following


@inline
def _pair(one: int, other: int) -> int:
    high = max(one, other)
    return high * (high - 1) // 2 + min(one, other)
