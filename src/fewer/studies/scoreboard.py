"""What one judge knows. Only here are predictions read to decide anything, and only its own."""

from collections.abc import Iterable, Sequence

import numpy as np

from fewer.arrays import Floats
from fewer.learners.training import TrainingSet
from fewer.measures.metrics import Metric
from fewer.models.decision import Decision
from fewer.studies.archive import Archive
from fewer.studies.judging import Judging
from fewer.studies.recipe import Candidate
from fewer.validation.plan import Judge


class Scoreboard:
    """`merits` has each entered candidate's mean score, signed so that larger is better."""

    def __init__(self, archive: Archive, judge: Judge, judging: Judging) -> None:
        self.archive, self.judge, self.judging = archive, judge, judging
        self.merits: dict[Candidate, float] = {}
        self.sizes: dict[Candidate, float] = {}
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

    def scores(self, candidate: Candidate, metric: Metric | None = None) -> Floats:
        """A score per trial."""
        metric = metric or self.judging.metric
        if (candidate, metric.name) not in self._scores:
            decision = None if metric.reads == "order" else self.decision(candidate)
            pairs = zip(self._observed, self._raw(candidate), strict=True)
            scores = [
                self.judging.score(metric, observed, raw, decision) for observed, raw in pairs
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
            observed, raw = np.concatenate(self._observed), np.concatenate(self._raw(candidate))
            self._decisions[candidate] = self.judging.decide(observed, raw)
        return self._decisions[candidate]

    def _raw(self, candidate: Candidate) -> list:
        return [self.archive.predicted(trial, candidate) for trial in self.judge.trials]
