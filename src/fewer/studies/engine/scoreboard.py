"""What one judge knows. Only here are predictions read to decide anything, and only its own."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.data.training import TrainingSet
from fewer.measures.metrics import Metric
from fewer.outcomes.decision import Decision
from fewer.studies.engine.archive import Archive
from fewer.studies.engine.judging import Judging
from fewer.studies.engine.recipe import Candidate
from fewer.validation.plan import Judge


class Scoreboard:
    """`merits` has each entered candidate's mean score, signed so that larger is better."""

    def __init__(self, archive: Archive, judge: Judge, judging: Judging) -> None:
        self.archive, self.judge, self.judging = archive, judge, judging
        self.merits: dict[Candidate, float] = {}
        self.sizes: dict[Candidate, float] = {}
        self._rows = [archive.plan.blocks[trial.block] for trial in judge.trials]
        self._observed = [archive.observed(trial) for trial in judge.trials]
        self._decisions: dict[Candidate, Decision | None] = {}
        self._scores: dict[tuple[Candidate, str], Floats] = {}

    def enter(self, candidates: Iterable[Candidate]) -> None:
        """Score candidates that the archive holds. One that failed in any trial is left out."""
        for candidate in candidates:
            if not np.isnan(merit := self.merit(candidate)):
                self.merits[candidate] = merit
                subsets = [
                    self.archive.subset(t.training_set, candidate) for t in self.judge.trials
                ]
                self.sizes[candidate] = float(np.mean([len(subset) for subset in subsets]))

    def merit(self, candidate: Candidate) -> float:
        if not self.columns(candidate) or any(raw is None for raw in self._raw(candidate)):
            return np.nan
        scores = self.table([candidate])
        return float(scores.mean()) if scores.size else 0.0

    def slack(self, tolerance: float | None) -> float:
        """How far below the best merit so far a candidate is still as good."""
        best = max(self.merits.values())
        return self.judging.metric.slack(tolerance, best, np.concatenate(self._observed))

    def cost(self, candidate: Candidate) -> float:
        """The price of the candidate's columns; 0 without a price list."""
        prices = self.archive.data.prices
        return 0.0 if prices is None else prices.total(self.columns(candidate))

    def training_set(self) -> TrainingSet:
        """All of this judge's rows, on which its choice is refitted."""
        return self.archive.training_set(self.judge.training_set)

    def columns(self, candidate: Candidate) -> tuple[int, ...]:
        """The candidate's columns on all of this judge's rows."""
        return self.archive.subset(self.judge.training_set, candidate)

    def predictions(self, candidate: Candidate) -> list[tuple[Ints, Floats]]:
        """Each trial's rows, and the candidate's raw predictions for them."""
        return list(zip(self._rows, self._raw(candidate), strict=True))

    def scores(self, candidate: Candidate, metric: Metric | None = None) -> Floats:
        """A score per trial."""
        metric = metric or self.judging.metric
        if (candidate, metric.name) not in self._scores:
            if metric.reads == "order":
                decision, raws = None, self._raw(candidate)
            else:
                decision, raws = self.decision(candidate), self._rebased(candidate)
            scores = [
                self.judging.held_out(rows, observed, raw, decision).score(metric)
                for rows, observed, raw in zip(self._rows, self._observed, raws, strict=True)
            ]
            self._scores[candidate, metric.name] = np.array(scores)
        return self._scores[candidate, metric.name]

    def table(self, candidates: Sequence[Candidate], metric: Metric | None = None) -> Floats:
        """Candidates by the trials that can be scored, signed so that larger is better."""
        metric = metric or self.judging.metric
        scores = np.array([self.scores(candidate, metric) for candidate in candidates])
        return metric.sign * scores[:, ~np.isnan(scores).any(axis=0)]

    def decision(self, candidate: Candidate) -> Decision | None:
        if candidate not in self._decisions:
            observed, raw = np.concatenate(self._observed), np.concatenate(self._rebased(candidate))
            fold_of = None
            if self.archive.data.rule.dependent:
                fold_of = np.repeat(range(len(self._rows)), [len(rows) for rows in self._rows])
            self._decisions[candidate] = self.judging.decide(observed, raw, fold_of)
        return self._decisions[candidate]

    def _raw(self, candidate: Candidate) -> list:
        return [self.archive.predicted(trial, candidate) for trial in self.judge.trials]

    def _rebased(self, candidate: Candidate) -> list[Floats]:
        """Probabilities as if each trial had learned with the class shares of this judge's rows.

        A fold that is rich in a class leaves its training rows poor in it. Pooled as they are,
        the folds would seem to get the classes backwards, and the cut-off would be misplaced.
        """
        if self._odds_ratios is None:
            return self._raw(candidate)
        tilted = map(np.multiply, self._raw(candidate), self._odds_ratios)
        return [own / own.sum(axis=1, keepdims=True) for own in tilted]

    @cached_property
    def _odds_ratios(self) -> list[Floats] | None:
        data, sets = self.archive.data, self.archive.plan.training_sets
        if not data.n_classes or self.archive.recipe.balance:
            return None

        def counts(number: int) -> Floats:
            return np.bincount(data.target[sets[number]], minlength=data.n_classes) + 0.5

        return [counts(self.judge.training_set) / counts(t.training_set) for t in self.judge.trials]
