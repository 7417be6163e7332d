"""Forward selection of whole columns as groups of spline terms, with swaps."""

from collections.abc import Sequence

import numpy as np

from fewer.arrays import Floats
from fewer.data.terms import Terms, linear_terms, spline_terms
from fewer.data.training import Subset, TrainingSet
from fewer.selectors.base import Preset, Seed, Selector
from fewer.selectors.correlation import screened
from fewer.selectors.evidence import Evidence
from fewer.selectors.path import OWN, Path, Place, as_subset, best_first, largest_size, size_grid

_MAX_ROWS = 20_000
_MAX_COLUMNS, _POOL = 1_000, 120
_SCOUTING_STEPS = 5
_ONE_AT_A_TIME = 30  # Past this many, the best few are added together.
_SWAP_UP_TO, _IDLE_STEPS = 12, 4


class Forward(Selector):
    """Add the column with the most evidence given those so far, then swap any that is outdone.

    Its own rule keeps columns while each one's Bayes factor exceeds the number of columns.

    Parameters
    ----------
    size
        How many columns to keep. None leaves it to the selector's own rule or, if it has none, to
        cross-validation.
    splines
        Whether the additive model has splines, or straight lines.
    thrift
        In a study with prices, the power of the price by which evidence is divided. 0 ignores it.
    outcome
        "classes", "ordered", "number" or "count". With None, `y`'s type, the learner or the metric
        settles it. Otherwise text and a few whole numbers are classes.
    random_state
        The seed of every random draw.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fewer.selectors import Forward
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> Forward(size=2).fit(X, y).get_feature_names_out().tolist()
    ['petal length (cm)', 'petal width (cm)']
    """

    has_own_rule = takes_weights = True
    presets = (
        Preset("forward", "forward selection"),
        Preset("forward-linear", "linear forward selection", {"splines": False}),
        Preset("forward-thrifty", "forward selection, minding cost", {"thrift": 0.3}),
        Preset("forward-by-value", "forward selection by value for money", {"thrift": 1.0}),
    )

    def __init__(
        self,
        size: int | None = None,
        *,
        splines: bool = True,
        thrift: float = 0.0,
        outcome: str | None = None,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(size, outcome=outcome, random_state=random_state)
        self.splines = splines
        self.thrift = thrift

    def shortcut(self, n_rows: int, n_columns: int) -> str | None:
        steps = []
        if n_rows > _MAX_ROWS:
            steps.append(f"used up to {_MAX_ROWS:,} rows")
        if n_columns > _POOL:
            steps.append(f"screened the columns to the {_POOL} or more with most promise")
        return f"In each fold, forward selection {' and '.join(steps)}." if steps else None

    def path(self, train: TrainingSet, places: Sequence[Place]) -> Path:
        train = train.sample(_MAX_ROWS)
        last = largest_size(places, 1)
        terms = (spline_terms if self.splines else linear_terms)(train)
        most = max(_POOL, 2 * last)
        pool = train.cached(
            ("promising", self.splines, most), lambda: _promising(train, terms, most)
        )
        evidence = Evidence(train, terms, pool)
        members = [pool.index(column) for column in train.data.kept]
        subsets: dict[Place, Subset] = {}
        evidence.refit(members)
        entered, bar, idle_steps = list(members), np.log(len(train.all_columns)), 0
        goals = [size for size in size_grid(len(pool)) if size > _ONE_AT_A_TIME]
        while len(members) < len(pool) and (
            len(members) < last or (OWN in places and OWN not in subsets)
        ):
            gains = evidence.gains(members)
            order = best_first(self._worth(gains, members, train, pool))
            idle_steps = idle_steps + 1 if members and gains[order[0]] < bar else 0
            if idle_steps:
                subsets.setdefault(OWN, as_subset(pool[member] for member in members))
            count = 1
            if len(members) >= _ONE_AT_A_TIME:
                goal = next(size for size in goals if size > len(members))
                count = min(goal - len(members), len(members) // 4)
            members += order[:count].tolist()
            # Columns without evidence hardly move the model, so they call for no second look.
            is_moving = idle_steps <= _IDLE_STEPS
            if 1 < len(members) <= _SWAP_UP_TO:
                if is_moving:
                    self._swap(evidence, members, train, pool)
                subsets[len(members)] = as_subset(pool[member] for member in members)
            entered += members
            is_due = len(members) % 5 == 0 or len(members) > _ONE_AT_A_TIME
            if (len(members) <= _SWAP_UP_TO and is_moving) or (is_due and OWN not in subsets):
                evidence.refit(members)
        subsets.setdefault(OWN, as_subset(pool[member] for member in members))
        subsets.setdefault(1, (pool[entered[0]],))
        ranking = [pool[member] for member in dict.fromkeys(members + entered)]
        return Path(np.array(ranking), subsets)

    def _swap(
        self, evidence: Evidence, members: list[int], train: TrainingSet, pool: Subset
    ) -> None:
        for place in range(len(train.data.kept), len(members) - 1):
            others = members[:place] + members[place + 1 :]
            worth = self._worth(evidence.gains(others), others, train, pool)
            if worth.max() > worth[members[place]] + 1e-3 * abs(worth.max()):
                members[place] = int(worth.argmax())

    def _worth(self, gains: Floats, members: list[int], train: TrainingSet, pool: Subset) -> Floats:
        """Evidence per price. To be worth paying for, it must be above chance."""
        prices, chance = train.data.prices, np.log(len(pool))
        if not self.thrift or prices is None or gains.max() <= chance:
            return gains
        extra = prices.extra([pool[member] for member in members])[list(pool)]
        relative_price = extra / (prices.of_test.max() or 1) + 1e-4
        return (gains - chance * (extra > 0)) / relative_price**self.thrift


def _promising(train: TrainingSet, terms: Terms, most: int) -> Subset:
    """The columns with the most evidence, alone or given the first few that would be chosen."""
    pool = screened(train, max(_MAX_COLUMNS, most))
    if len(pool) <= most:
        return pool
    evidence, members = Evidence(train, terms, pool), [pool.index(c) for c in train.data.kept]
    evidence.refit(members)
    best_rank = np.full(len(pool), len(pool))
    for _ in range(_SCOUTING_STEPS):
        order = best_first(evidence.gains(members))
        best_rank = np.minimum(best_rank, np.argsort(order))
        members.append(int(order[0]))
    promising = np.array(pool)[np.argsort(best_rank, kind="stable")[:most]]
    return as_subset({*promising, *train.data.kept})
