"""What searches over subsets share: a merit, best-first search, and a path from the answer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.data.training import Subset
from fewer.selectors.path import OWN, Path, Place, as_subset, best_first, largest_size

PATIENCE = 5
_LEAST_GAIN = 1e-5
_MAX_GREEDY_STEPS = 30


class Merit(ABC):
    """A score of subsets, larger being better. `columns` are those worth trying.

    They take the order of `ranking`, which has all columns and settles every tie of a search.
    """

    def __init__(self, columns: Ints, ranking: Ints) -> None:
        self.ranking = ranking
        self.columns = ranking[np.isin(ranking, columns)] if len(columns) else ranking
        self.n_columns = len(ranking)
        self.best_of_size: dict[int, tuple[float, Subset]] = {}

    @abstractmethod
    def _with_each(self, subset: Subset, others: Ints) -> Floats: ...

    def with_each(self, subset: Subset, others: Ints) -> Floats:
        """The merit of a subset together with each of some other columns."""
        merits = self._with_each(subset, others)
        top, size = int(merits.argmax()), len(subset) + 1
        if size not in self.best_of_size or merits[top] > self.best_of_size[size][0]:
            self.best_of_size[size] = merits[top], as_subset((*subset, others[top]))
        return merits


def without(columns: Ints, taken: Sequence[int]) -> Ints:
    is_taken = np.zeros(max(columns.max(), *taken, 0) + 1, bool)
    is_taken[list(taken)] = True
    return columns[~is_taken[columns]]


def best_first_search(merit: Merit, patience: int = PATIENCE) -> Subset:
    """Add each column to the best queued subset, until `patience` such steps find nothing new.

    The queue holds `patience` subsets, and of equals the older goes first.
    """
    queue: list[tuple[float, Subset]] = [(-np.inf, ())]
    answer, best, stale = as_subset(merit.columns[:1]), -np.inf, 0
    while queue and stale < patience:
        _, subset = queue.pop(0)
        stale += 1
        if not len(others := without(merit.columns, subset)):
            continue
        merits = merit.with_each(subset, others)
        for place in np.flatnonzero(merits > best + _LEAST_GAIN):
            if merits[place] > best + _LEAST_GAIN:
                answer, best, stale = as_subset((*subset, others[place])), merits[place], 0
        leaders = np.argsort(-merits, kind="stable")[:patience]
        queue += [(merits[place], as_subset((*subset, others[place]))) for place in leaders]
        queue = sorted(queue, key=lambda entry: -entry[0])[:patience]
    return answer


def path_through(answer: Subset, merit: Merit, places: Sequence[Place]) -> Path:
    """The answer's columns, then the rest: greedily up to the sizes asked, then by merit alone.

    A small size takes the best subset of that size that was ever scored.
    """
    steps = min(largest_size(places, 0), _MAX_GREEDY_STEPS, len(merit.columns))
    greedy: list[int] = []
    members = merit.columns[np.isin(merit.columns, answer)]
    while len(greedy) < steps:
        others = without(members if len(greedy) < len(answer) else merit.columns, greedy)
        greedy.append(int(others[merit.with_each(as_subset(greedy), others).argmax()]))
    alone = merit.columns[best_first(merit.with_each((), merit.columns))]
    ranked = [*greedy, *alone[np.isin(alone, answer)], *alone, *merit.ranking.tolist()]
    subsets: dict[Place, Subset] = {
        size: merit.best_of_size[size][1] for size in range(1, steps + 1)
    }
    return Path(np.array(list(dict.fromkeys(ranked))), {**subsets, OWN: answer})
