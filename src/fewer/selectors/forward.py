"""Forward selection of whole columns as groups of spline terms, with swaps."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fewer.arrays import Floats
from fewer.learners.terms import linear_terms, spline_terms
from fewer.learners.training import Subset, TrainingSet
from fewer.selectors.base import Selector
from fewer.selectors.correlation import screened
from fewer.selectors.evidence import Evidence
from fewer.selectors.path import OWN, Path, Place, as_subset, largest_size, size_grid

_MOST_ROWS = 20_000
_MOST_COLUMNS = 1_000
_MOST_STEPS = 100  # Unless a size asks for more.
_SWAP_UP_TO = 12


class Forward(Selector):
    """Add the column with the most evidence given those so far, then swap any that is outdone.

    The model is additive: splines or, with `splines=False`, straight lines. Its own rule keeps
    columns while each one's Bayes factor exceeds the number of columns. With prices, `thrift`
    is the power of the price by which evidence is divided: 0 ignores it.
    """

    def __init__(
        self,
        size: int | None = None,
        *,
        splines: bool = True,
        thrift: float = 0.0,
        random_state: Any = 0,
    ) -> None:
        self.size = size
        self.splines = splines
        self.thrift = thrift
        self.random_state = random_state

    def has_own_rule(self) -> bool:
        return True

    def path(self, train: TrainingSet, places: Sequence[Place]) -> Path:
        train = train.sample(_MOST_ROWS)
        last = largest_size(places, 1)
        pool = screened(train, max(_MOST_COLUMNS, last))
        evidence = Evidence(train, (spline_terms if self.splines else linear_terms)(train), pool)
        members = [pool.index(column) for column in train.data.kept]
        subsets: dict[Place, Subset] = {}
        refits, entered = set(size_grid(len(pool))), []
        while len(members) < len(pool):
            undecided = OWN in places and OWN not in subsets and len(members) < _MOST_STEPS
            if len(members) >= last and not undecided:
                break
            if len(members) <= _SWAP_UP_TO or len(members) in refits or not entered:
                evidence.refit(members)
            gains = evidence.gains(members)
            newcomer = int(self._worth(gains, members, train, pool).argmax())
            if members and gains[newcomer] < np.log(len(train.all_columns)):
                subsets.setdefault(OWN, as_subset(pool[member] for member in members))
            members.append(newcomer)
            if 2 < len(members) <= _SWAP_UP_TO:
                self._swap(evidence, members, train, pool)
            entered += members
            subsets[len(members)] = as_subset(pool[member] for member in members)
        subsets.setdefault(OWN, as_subset(pool[member] for member in members))
        return Path(
            np.array([pool[member] for member in dict.fromkeys(members + entered)]), subsets
        )

    def _swap(
        self, evidence: Evidence, members: list[int], train: TrainingSet, pool: Subset
    ) -> None:
        for place in range(len(train.data.kept), len(members) - 1):
            others = members[:place] + members[place + 1 :]
            worth = self._worth(evidence.gains(others), others, train, pool)
            if worth.max() > worth[members[place]] + 1e-3 * abs(worth.max()):
                members[place] = int(worth.argmax())

    def _worth(self, gains: Floats, members: list[int], train: TrainingSet, pool: Subset) -> Floats:
        """Evidence per price. Only what is above chance can make a column a bargain."""
        prices, chance = train.data.prices, np.log(len(pool))
        if not self.thrift or prices is None or gains.max() <= chance:
            return gains
        extra = prices.extra([pool[member] for member in members])[list(pool)]
        return (gains - chance) / (extra / (prices.of_test.max() or 1) + 1e-4) ** self.thrift
