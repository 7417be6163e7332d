"""Every subset and prediction of a study, each made once and read by whichever judge may."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from fewer.arrays import Array, Floats
from fewer.data.training import Dataset, Subset, TrainingSet
from fewer.selectors.path import Place
from fewer.studies.engine.fitting import Fit, Task, Work, training_set
from fewer.studies.engine.recipe import ALL, Candidate, Recipe
from fewer.validation.plan import FoldPlan, Trial

# Runs tasks and gives their work in order. The number is the share of the study that they are.
Runner = Callable[[Dataset, Recipe, Sequence[Task], float], Iterable[Work]]


class Archive:
    def __init__(
        self, data: Dataset, plan: FoldPlan, recipe: Recipe, seed: int, runner: Runner
    ) -> None:
        self.data, self.plan, self.recipe, self.seed, self.runner = data, plan, recipe, seed, runner
        self.failures: dict[str, None] = {}
        self._all_columns = tuple(range(len(data.columns)))
        self._blocks = [plan.blocks_of(number) for number in range(len(plan.training_sets))]
        self._subsets: dict[int, dict[tuple[str, Place], Subset]] = {}
        self._predictions: dict[int, dict[Fit, Floats | None]] = defaultdict(dict)

    def fill(self, wanted: Iterable[tuple[int, Iterable[Candidate]]], share: float) -> None:
        """Make sure that each training set has run its selectors and fitted these candidates."""
        asked: dict[int, dict[Candidate, None]] = defaultdict(dict)
        for number, candidates in wanted:
            asked[number] |= dict.fromkeys(c for c in candidates if not self._has(number, c))
        # The largest go first, so that no thread is left alone with one at the end.
        numbers = sorted(
            (number for number in asked if asked[number] or number not in self._subsets),
            key=lambda number: -len(self.plan.training_sets[number]),
        )
        tasks = [self._task(number, tuple(asked[number])) for number in numbers]
        for number, work in zip(
            numbers, self.runner(self.data, self.recipe, tasks, share), strict=True
        ):
            self._subsets.setdefault(number, {}).update(work.subsets)
            self._predictions[number].update(work.predictions)
            self.failures |= dict.fromkeys(work.failures)

    def subset(self, number: int, candidate: Candidate) -> Subset:
        """The candidate's columns in a training set; empty if its selector found none there."""
        if candidate.selector == ALL:
            return self._all_columns
        return self._subsets[number].get(candidate[:2], ())

    def fixed(self, columns: Subset, learner: str) -> Candidate:
        """A candidate that has these columns in every training set."""
        candidate = Candidate("fixed", str(columns), learner)
        for subsets in self._subsets.values():
            subsets[candidate[:2]] = columns
        return candidate

    def predicted(self, trial: Trial, candidate: Candidate) -> Floats | None:
        """Raw predictions for a trial's rows; None if the candidate could not be fitted."""
        number, blocks = trial.training_set, self._blocks[trial.training_set]
        joined = self._predictions[number].get((self.subset(number, candidate), candidate.learner))
        start = sum(len(self.plan.blocks[block]) for block in blocks[: blocks.index(trial.block)])
        return (
            None if joined is None else joined[start : start + len(self.plan.blocks[trial.block])]
        )

    def observed(self, trial: Trial) -> Array:
        return self.data.target[self.plan.blocks[trial.block]]

    def training_set(self, number: int) -> TrainingSet:
        """A training set of the plan, as its task had it."""
        return training_set(
            self.data, self.recipe, self.plan.training_sets[number], self._seed(number)
        )

    def _seed(self, number: int) -> int:
        return int(np.random.default_rng([self.seed, number]).integers(2**31 - 1))

    def _has(self, number: int, candidate: Candidate) -> bool:
        if number not in self._subsets:
            return False
        columns = self.subset(number, candidate)
        return not columns or (columns, candidate.learner) in self._predictions[number]

    def _task(self, number: int, candidates: tuple[Candidate, ...]) -> Task:
        tested = [self.plan.blocks[block] for block in self._blocks[number]]
        return Task(
            self.plan.training_sets[number],
            np.concatenate(tested) if tested else np.empty(0, np.intp),
            self._seed(number),
            selectors=() if number in self._subsets else tuple(self.recipe.selections),
            subsets=self._subsets.get(number, {}),
            candidates=candidates,
            done=tuple(self._predictions[number]),
        )
