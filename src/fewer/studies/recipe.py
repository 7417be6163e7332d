"""A protocol made concrete for one table: real selectors and learners, and their candidates."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from fewer.errors import InputError, unknown
from fewer.learners.base import Learner
from fewer.learners.names import LEARNERS, as_learner
from fewer.learners.training import Dataset
from fewer.selectors.base import Selector
from fewer.selectors.names import SELECTORS, as_selector
from fewer.selectors.path import OWN, Place, size_grid
from fewer.studies.protocol import Entries, Protocol, entries
from fewer.studies.settings import Settings, as_list

ALL = "all"  # The baseline's selector and place.


class Candidate(NamedTuple):
    selector: str
    place: Place
    learner: str


class Selection(NamedTuple):
    selector: Selector
    places: tuple[Place, ...]


@dataclass(frozen=True, eq=False)
class Recipe:
    """Selectors and learners by label, with words for each label in `titles`."""

    selections: dict[str, Selection]
    learners: dict[str, Learner]
    candidates: tuple[Candidate, ...]
    titles: dict[str, str]
    balance: bool


def make_recipe(protocol: Protocol, settings: Settings, data: Dataset) -> Recipe:
    n_columns = len(data.columns)
    learner_entries = _overridden(protocol.learners, settings.learners)
    if not learner_entries:
        raise InputError("A study needs at least one learner.")
    titles = {ALL: "all columns"}
    learners, widest = {}, {}
    for label, entry in learner_entries.items():
        use, most = entry.pop("use"), entry.pop("max_columns", n_columns)
        widest[label] = most if settings.learners is None else n_columns
        learners[label] = as_learner(use, data.n_classes, **entry)
        titles[label] = LEARNERS[label].label if label in LEARNERS else label
    candidates = [Candidate(ALL, ALL, label) for label in learners if widest[label] >= n_columns]

    selections = {}
    for label, entry in _overridden(protocol.selectors, settings.selectors).items():
        if label == ALL:
            continue
        use, sizes, own_learners = (entry.pop(key, None) for key in ("use", "sizes", "learners"))
        if isinstance(inner := entry.get("learner"), Mapping):
            options = dict(inner)
            entry["learner"] = as_learner(options.pop("use", "forest"), data.n_classes, **options)
        selector = as_selector(use, **entry)
        selector.check_ready(data.n_classes)
        places = _places(selector, sizes, data, settings.max_columns)
        selections[label] = Selection(selector, places)
        titles[label] = SELECTORS[label].label if label in SELECTORS else label
        paired = list(learners) if settings.learners or not own_learners else as_list(own_learners)
        for name in set(paired) - learners.keys():
            raise unknown("learner in this protocol named", name, learners)
        candidates += [
            Candidate(label, place, name)
            for place in places
            for name in paired
            if isinstance(place, str) or place <= widest[name]
        ]
    selections = {label: selection for label, selection in selections.items() if selection.places}
    return Recipe(selections, learners, tuple(candidates), titles, protocol.balance)


def _overridden(of_protocol: Any, given: Any) -> Entries:
    usual = entries(of_protocol)
    return usual if given is None else entries(given, usual)


def _places(
    selector: Selector, sizes: Any, data: Dataset, max_columns: int | None
) -> tuple[Place, ...]:
    """The places that a protocol's `sizes` mean on this table."""
    n_columns, fewest = len(data.columns), max(len(data.kept), 1)
    most = min(n_columns, max_columns or n_columns)
    if most < fewest:
        raise InputError(f"--keep names {fewest} columns, more than --max-columns allows.")
    if sizes is None:
        sizes = selector.size or ["grid", "named", *([OWN] if selector.has_own_rule() else [])]
    places: list[Place] = []
    for size in as_list(sizes):
        if size == "grid":  # All columns are the baseline already.
            places += [max(step, fewest) for step in size_grid(most) if step < n_columns]
        elif size == "named":
            places += selector.named_places()
        elif size == OWN or size in selector.named_places():
            places.append(size)
        else:
            places.append(min(max(_count(size, n_columns), fewest), most))
    return tuple(dict.fromkeys(places))


def _count(size: Any, n_columns: int) -> int:
    if size == "log2":
        return math.ceil(math.log2(n_columns))
    if match := re.fullmatch(r"(\d+(?:\.\d+)?)%", str(size)):
        return math.ceil(float(match[1]) * n_columns / 100)
    if str(size).isdecimal():
        return int(size)
    raise InputError(
        f"A protocol's size is a count, a share such as '10%', 'log2', 'grid', 'own' or 'named', "
        f"not {size!r}."
    )
