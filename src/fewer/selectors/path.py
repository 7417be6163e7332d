"""What a selector gives: subsets of growing size, each at a place on its path."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.data.training import Subset

Place = int | str  # A size, `OWN`, or a name that means the same in every training set.
OWN = "own"

_DECADE = (10, 12, 15, 20, 25, 30, 40, 50, 70)


@dataclass(frozen=True, eq=False)
class Path:
    """A size's subset is a prefix of `ranking`, unless `subsets` has its own.

    The ranking may stop early. Without `OWN` in `subsets`, cross-validation picks that size.
    """

    ranking: Ints
    subsets: Mapping[Place, Subset] = field(default_factory=dict)
    scores: Floats | None = None

    def at(self, place: Place) -> Subset:
        """The subset at a place; empty if this training set has no such place."""
        if place in self.subsets:
            return self.subsets[place]
        return as_subset(self.ranking[:place]) if isinstance(place, int) else ()


def as_subset(columns: Iterable[int]) -> Subset:
    return tuple(sorted(map(int, columns)))


def best_first(scores: Floats) -> Ints:
    """Columns by falling score, the earlier first on a tie. Rounding noise makes no difference."""
    return np.argsort(-scores.astype(np.float32), kind="stable")


def largest_size(places: Iterable[Place], otherwise: int) -> int:
    return max((place for place in places if isinstance(place, int)), default=otherwise)


def size_grid(most: int) -> list[int]:
    """Every size up to 6, then round sizes that grow geometrically, and `most` itself."""
    sizes = [1, 2, 3, 4, 5, 6, 8]
    sizes += [size * 10**power for power in range(len(str(most))) for size in _DECADE]
    return [size for size in sizes if size < most] + [most]
