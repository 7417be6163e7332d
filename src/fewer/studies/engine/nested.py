"""The nested run: every judge races and chooses, and each outer one is tested on unseen rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from fewer.arrays import Array, Floats, Ints
from fewer.data.training import Dataset, TrainingSet
from fewer.errors import InputError
from fewer.learners.linear import is_straight
from fewer.measures.metrics import Metric, metric_named
from fewer.outcomes.decision import Decision
from fewer.studies.engine import choice, race
from fewer.studies.engine.archive import Archive, Runner
from fewer.studies.engine.judging import Judging
from fewer.studies.engine.protocol import Protocol
from fewer.studies.engine.recipe import ALL, Candidate, make_recipe, sizes_from_kept
from fewer.studies.engine.scoreboard import Scoreboard
from fewer.studies.prepare.preparation import Prepared
from fewer.studies.settings import Settings, as_list
from fewer.validation.estimate import Estimate
from fewer.validation.intervals import HeldOut, fold_estimate, paired_loss, pooled
from fewer.validation.plan import FoldPlan, plan_folds, plan_from_splitter, thinned

CHOICE, BASELINE, LINEAR = "choice", "baseline", "linear"
_BUDGETS = 11
_MOST_COLUMNS_IN_A_FORMULA = 20


class Budget(NamedTuple):
    cost: float


Question = str | int | Budget  # One of the above, or the best within so many columns or a budget.


class Outcome(NamedTuple):
    """One outer fold's answer to a question, and its predictions for that fold's unseen rows."""

    candidate: Candidate
    decision: Decision | None
    observed: Array
    raw: Floats


@dataclass(frozen=True, eq=False)
class Run:
    """`boards` and `picks` have an entry per outer fold, then one for the model on all rows."""

    prepared: Prepared
    protocol: Protocol
    settings: Settings
    archive: Archive
    boards: list[Scoreboard]
    picks: list[dict[Question, Candidate]]

    @property
    def judging(self) -> Judging:
        return self.boards[-1].judging

    @property
    def questions(self) -> list[Question]:
        """Those that every judge could answer."""
        return [question for question in self.picks[-1] if all(question in p for p in self.picks)]

    def on_threads(self, jobs: Iterable[Callable[[], Any]]) -> list[Any]:
        """Further work on this run, on the study's threads. Results keep the jobs' order."""
        parallel = Parallel(self.settings.jobs or -1, require="sharedmem", batch_size=1)
        return parallel(delayed(job)() for job in jobs)

    def outcomes(self, question: Question = CHOICE) -> list[Outcome]:
        found = []
        for trial, board, picks in zip(
            self.archive.plan.final.trials, self.boards, self.picks, strict=False
        ):
            raw = self.archive.predicted(trial, candidate := picks[question])
            assert raw is not None
            found.append(
                Outcome(candidate, board.decision(candidate), self.archive.observed(trial), raw)
            )
        return found

    def held_out(self, question: Question = CHOICE) -> list[HeldOut]:
        """Each outer fold's calibrated predictions, from its own answer to a question."""
        plan = self.archive.plan
        return [
            self.judging.held_out(plan.blocks[trial.block], own.observed, own.raw, own.decision)
            for trial, own in zip(plan.final.trials, self.outcomes(question), strict=True)
        ]

    def fold_scores(self, question: Question = CHOICE, metric: Metric | None = None) -> Floats:
        return np.array(
            [fold.score(metric or self.judging.metric) for fold in self.held_out(question)]
        )

    def estimate(self, question: Question = CHOICE, metric: Metric | None = None) -> Estimate:
        """The nested score. Its interval also allows for what is known of the saved model."""
        metric, folds = metric or self.judging.metric, self.held_out(question)
        board, candidate = self.boards[-1], self.picks[-1][question]
        own, at_saved_cutoff = board.table([candidate], metric), np.nan
        flattering = metric.sign * own.mean() if own.size else np.nan
        if metric.reads == "counts" and self.archive.data.n_classes == 2:
            whole, decision = pooled(folds), board.decision(candidate)
            assert decision is not None
            at_saved_cutoff = whole._replace(labels=decision.labels(whole.predicted)).score(metric)
        return fold_estimate(metric, folds, self.archive.data.rule, flattering, at_saved_cutoff)

    def estimate_of(self, folds: Iterable[tuple[Ints, Floats]], metric: Metric) -> Estimate:
        """The same for other raw predictions, given with their rows for each outer fold."""
        data = self.archive.data
        held_out = [
            self.judging.held_out(rows, data.target[rows], raw, None) for rows, raw in folds
        ]
        return fold_estimate(metric, held_out, data.rule)

    def loss_against(self, rival: Question) -> Estimate:
        """How much worse the choice scores than the answer to another question."""
        folds = self.held_out(CHOICE), self.held_out(rival)
        merits, picks = self.boards[-1].merits, self.picks[-1]
        flattering = merits[picks[rival]] - merits[picks[CHOICE]]
        return paired_loss(self.judging.metric, *folds, self.archive.data.rule, flattering)


def make_plan(data: Dataset, protocol: Protocol, settings: Settings) -> FoldPlan:
    strata = TrainingSet(data).classes
    if settings.has_given_folds:
        return plan_from_splitter(settings.folds, data.rule, strata, settings.seed)
    folds = int(settings.folds or protocol.folds)
    # Each fold must have every class, or two numbers, to be scored.
    most = int(np.bincount(data.target).min()) if data.n_classes else len(strata) // 2
    if folds > most and settings.folds:
        raise InputError(f"There are too few rows for --folds {folds}: at most {most} will do.")
    repeats = settings.repeats or protocol.repeats
    return plan_folds(data.rule, strata, min(folds, most), repeats, settings.seed)


def run_nested(prepared: Prepared, protocol: Protocol, settings: Settings, runner: Runner) -> Run:
    data = prepared.data
    if data.n_classes != 2 and (settings.cutoff, settings.min_sensitivity) != (None, None):
        raise InputError("--cutoff and --min-sensitivity need a target of two classes.")
    metric = metric_named(settings.metric or protocol.metric, data.n_classes)
    judging = Judging(metric, prepared.target.positive, settings.cutoff, settings.min_sensitivity)
    recipe, plan = make_recipe(protocol, settings, data), make_plan(data, protocol, settings)
    if plan.withheld:
        warning = (
            f"The given folds keep their test rows, but lost {plan.withheld:.0%} of their training "
            "rows, which are tied to those test rows by subject, place, time or being copies."
        )
        if not (settings.group or settings.time or settings.coordinates):
            warning += ' group="none" takes the folds as they are.'
        prepared = replace(prepared, warnings=[*prepared.warnings, warning])
    if protocol.most_rows:
        fewer_rows = thinned(plan, TrainingSet(data).classes, protocol.most_rows, settings.seed)
        prepared = replace(prepared, notes=prepared.notes + _sampling_notes(plan, fewer_rows))
        plan = fewer_rows
    archive = Archive(data, plan, recipe, settings.seed, runner)
    boards = [Scoreboard(archive, judge, judging) for judge in plan.judges]

    shares = race.ROUND_SHARES if protocol.race else (sum(race.ROUND_SHARES),)
    for round_number, share in enumerate(shares):
        lists = [
            race.entrants(round_number, board, settings) if protocol.race else recipe.candidates
            for board in boards
        ]
        wanted = [(judge.training_set, ()) for judge in plan.judges]
        for judge, own in zip(plan.judges, lists, strict=True):
            wanted += [(trial.training_set, own) for trial in judge.trials]  # type: ignore[misc]
        archive.fill(wanted, share)
        for board, own in zip(boards, lists, strict=True):
            board.enter(own)

    while True:
        picks = [_answer(board, protocol, settings) for board in boards]
        tested = list(zip(plan.final.trials, boards, picks, strict=False))
        archive.fill([(trial.training_set, own.values()) for trial, _, own in tested], 0.02)
        failed = [
            (board, candidate)
            for trial, board, own in tested
            for candidate in set(own.values())
            if archive.predicted(trial, candidate) is None
        ]
        if not failed:
            return Run(prepared, protocol, settings, archive, boards, picks)
        for board, candidate in failed:
            del board.merits[candidate]


def _sampling_notes(plan: FoldPlan, thin: FoldPlan) -> list[str]:
    before, after = ([len(rows) for rows in own.training_sets] for own in (plan, thin))
    if before == after:
        return []
    inner, outer = plan.outer[-1].trials[0].training_set, plan.outer[-1].training_set
    return [
        f"The table is large, so rows were sampled inside the folds: about {after[inner]:,} to "
        f"compare candidates, {after[outer]:,} for each fold's model, and "
        f"{after[plan.final.training_set]:,} for the final one."
    ]


def _answer(board: Scoreboard, protocol: Protocol, settings: Settings) -> dict[Question, Candidate]:
    eligible = choice.within(board, settings.max_columns)
    if not eligible:
        reason = next(
            iter(board.archive.failures), "Raise --max-columns, or try other --selectors."
        )
        raise InputError(f"No candidate could be fitted within the limits. {reason}")
    favoured = as_list(protocol.choose_from)
    eligible = [c for c in eligible if c.selector in favoured] or eligible
    picks: dict[Question, Candidate] = {
        CHOICE: choice.RULES[protocol.choice](board, eligible, settings.tolerance)
    }
    if baselines := [candidate for candidate in board.merits if candidate.selector == ALL]:
        picks[BASELINE] = choice.best(board, baselines)
    data = board.archive.data
    n_columns = len(data.columns)
    for size in sizes_from_kept(data, min(n_columns, settings.max_columns or n_columns)):
        if rivals := choice.within(board, size):
            picks[size] = choice.best(board, rivals)
    for budget in _budgets(data):
        if rivals := [c for c in eligible if board.cost(c) <= budget.cost]:
            picks[budget] = choice.best(board, rivals)
    linear = {label for label, own in board.archive.recipe.learners.items() if is_straight(own)}
    short = choice.within(board, min(settings.max_columns or n_columns, _MOST_COLUMNS_IN_A_FORMULA))
    if data.n_classes <= 2 and (rivals := [c for c in short if c.learner in linear]):
        picks[LINEAR] = choice.smallest(board, rivals, settings.tolerance)
    return picks


def _budgets(data: Dataset) -> list[Budget]:
    """From the cheapest column that costs anything to all of them, in even ratios."""
    if data.prices is None or not (total := data.prices.total(range(len(data.columns)))):
        return []
    singles = data.prices.extra([])
    costs = [
        float(f"{cost:.2g}")
        for cost in np.geomspace(singles[singles > 0].min(), total, _BUDGETS, endpoint=False)
    ]
    return [Budget(cost) for cost in sorted({0.0, *(c for c in costs if c < total), total})]
