"""The CoClust paper's tables: clusters against all columns, in score and in CPU time.

`nested` is honest: the best cluster was picked without the rows that score it. Everything under
`sources` is about clusters that were found and ranked on all rows, as in the paper.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from fewer.data.training import Subset
from fewer.learners.base import Learner
from fewer.learners.linear import LinearClassifier
from fewer.learners.trees.boosting import Boosting
from fewer.learners.trees.forest import Forest
from fewer.measures import logistic_fit
from fewer.measures.metrics import Metric
from fewer.outcomes.classes import Classes, TwoClasses
from fewer.outcomes.diagnostics import roc_curve
from fewer.selectors.clusters import Clusters
from fewer.studies.engine import choice
from fewer.studies.engine.archive import Fold
from fewer.studies.engine.recipe import ALL
from fewer.studies.engine.run import Run

TREE_COUNTS = (100, 200, 500, 1_000, 2_000, 5_000, 10_000)
# So little that the fit is the plain maximum likelihood, which the tests assume.
_NO_PENALTY = 1e-8

Data = dict[str, Any]


def analyse(run: Run) -> Data:
    recipe, data = run.recipe, run.data
    labels = [
        label
        for label, (selector, _) in recipe.selections.items()
        if isinstance(selector, Clusters) and any(c.selector == label for c in run.final.merits)
    ]
    with threadpool_limits(1):
        found = run.on_threads(partial(_clusters, run, label) for label in labels)
        everything = {"clusters": [{"subset": tuple(range(len(data.columns))), "families": []}]}
        sources = {ALL: everything, **dict(zip(labels, found, strict=True))}
        _add_tables(run, sources)
    for source in sources.values():
        for cluster in source["clusters"]:
            cluster["columns"] = [data.columns[at].name for at in cluster.pop("subset")]
    rows = (_nested(run, label, learner) for label in sources for learner in recipe.learners)
    return {
        "metrics": [metric.name for metric in _metrics(run)],
        "nested": [row for row in rows if row],
        "sources": sources,
        "tree_counts": list(TREE_COUNTS),
        "timed_rows": len(run.training_set(_largest_fold(run)).rows),
        "dependent_rows": data.rule.dependent,
    }


def _learners(run: Run) -> dict[str, Learner]:
    """Those that worked in the study; its warnings name the others."""
    scored = {candidate.learner for candidate in run.final.merits}
    return {name: own for name, own in run.recipe.learners.items() if name in scored}


def _metrics(run: Run) -> list[Metric]:
    shown = run.data.outcome.metrics(("auc", "accuracy", "recall", "f1", "r2", "rmse"))
    return list(dict.fromkeys([run.metric, *shown]))


def _largest_fold(run: Run) -> Fold:
    return max(run.final.folds, key=lambda fold: len(fold.fits.rows))


def _clusters(run: Run, label: str) -> Data:
    selector, train = run.recipe.selections[label].selector, run.training_set()
    assert isinstance(selector, Clusters)
    started = time.thread_time()
    grouping = selector.grouping(train)
    clustered = time.thread_time()
    scored = selector.scored(train, grouping)
    return {
        "clustering_seconds": clustered - started,
        "ranking_seconds": time.thread_time() - clustered,
        "clusters": [{"subset": own.columns, "families": own.families} for own in scored],
    }


def _add_tables(run: Run, sources: dict[str, Data]) -> None:
    """Give each cluster its scores and tests, and each source's best its times."""
    learners = _learners(run)
    tested = isinstance(run.data.outcome, Classes) and "linear" in learners
    clusters = [c for own in sources.values() for c in own["clusters"]]
    folds = run.on_threads(partial(_scores, run, fold, clusters) for fold in run.final.folds)
    for at, cluster in enumerate(clusters):
        cluster["scores"] = {
            name: _mean_scores(run, [fold[at, name] for fold in folds]) for name in learners
        }
    jobs: list[tuple[Data, str, Callable[[], Any]]] = []
    for source in sources.values():
        source["growth"] = {}
        for name, learner in learners.items():
            if isinstance(learner, Forest | Boosting):
                growth = partial(_growth, run, learner, source["clusters"][0]["subset"])
                jobs.append((source["growth"], name, growth))
    for cluster in clusters:
        if isinstance(forest := learners.get("forest"), Forest) and forest.bootstrap:
            jobs.append(
                (cluster, "out_of_bag", partial(_out_of_bag, run, forest, cluster["subset"]))
            )
        if tested:
            jobs.append((cluster, "logistic", partial(_logistic_tests, run, cluster["subset"])))
    found = run.on_threads((job for _, _, job in jobs))
    for (owner, key, _), value in zip(jobs, found, strict=True):
        owner[key] = value
    for source in sources.values():
        for name, growth in source["growth"].items():
            whole = np.maximum(sources[ALL]["growth"][name]["seconds"], 1e-9)
            growth["saving"] = (1 - np.array(growth["seconds"]) / whole).tolist()


def _scores(run: Run, fold: Fold, clusters: list[Data]) -> dict[tuple[int, str], list[float]]:
    """One outer fold's scores on each metric, by cluster and learner.

    The likeliest class is predicted, as in the paper and in a forest's out-of-bag error.
    """
    train, found = run.training_set(fold), {}
    for at, cluster in enumerate(clusters):
        for name, learner in _learners(run).items():
            columns = cluster["subset"]
            if (raw := fold.predicted(columns, name)) is None:
                raw = learner.learn(train, columns).predict(run.data.cells(columns, fold.rows))
            found[at, name] = [fold.outcome.score(metric, raw) for metric in _metrics(run)]
    return found


def _mean_scores(run: Run, folds: list[list[float]]) -> dict[str, float]:
    means = np.ma.masked_invalid(folds).mean(axis=0).filled(np.nan).tolist()
    return {metric.name: mean for metric, mean in zip(_metrics(run), means, strict=True)}


def _nested(run: Run, label: str, learner: str) -> Data | None:
    """The estimate for "this learner on this clustering's best cluster", the picking included."""
    picks = []
    for board in run.boards:
        rivals = [c for c in board.merits if (c.selector, c.learner) == (label, learner)]
        if not rivals:
            return None
        picks.append(choice.best(board, rivals))
    folds = []
    for fold, pick in zip(run.final.folds, picks, strict=False):
        if (predicted := fold.predicted_by(pick)) is None:
            return None
        folds.append((fold.rows, predicted))
    roc = None
    if isinstance(outcome := run.final.outcome, TwoClasses):
        risks = np.concatenate([raw[:, outcome.positive] for _, raw in folds])
        roc = roc_curve(outcome.values == outcome.positive, risks, 100)
    return {
        "source": label,
        "learner": learner,
        "size": len(run.final.columns(picks[-1])),
        "scores": {
            metric.name: run.estimate_of(folds, metric)._asdict() for metric in _metrics(run)
        },
        "roc": roc,
    }


def _out_of_bag(run: Run, forest: Forest, columns: Subset) -> float:
    """The share of rows misjudged by the trees that did not see them; for a number, the RMSE."""
    train = run.training_set()
    predicted = forest.out_of_bag(train, columns, forest.learn(train, columns))
    voted = ~np.isnan(predicted[:, 0])
    (metric,) = train.outcome.metrics(("accuracy", "rmse"))
    return abs(metric.perfect - train.outcome.take(voted).score(metric, predicted[voted]))


def _growth(run: Run, learner: Forest | Boosting, columns: Subset) -> Data:
    """Grow the largest model once, and read the CPU time and the score off at each size."""
    fold, clock = _largest_fold(run), dict[int, float]()
    train = run.training_set(fold)
    largest = clone(learner).set_params(n_estimators=max(TREE_COUNTS), n_jobs=None)
    started = time.thread_time()
    grown = largest.learn(train, columns, lambda count: clock.update({count: time.thread_time()}))
    cells = run.data.cells(columns, fold.rows)
    predictions = (grown.first(count).predict(cells) for count in TREE_COUNTS)
    return {
        "seconds": (np.interp(TREE_COUNTS, list(clock), list(clock.values())) - started).tolist(),
        "scores": [fold.outcome.score(run.metric, raw) for raw in predictions],
    }


def _logistic_tests(run: Run, columns: Subset) -> Data:
    train = run.training_set()
    started = time.thread_time()
    fitted = LinearClassifier(_NO_PENALTY).learn(train, columns)
    seconds, values = time.thread_time() - started, train.values(columns)
    predicted, outcome, calibration = fitted.predict(values), train.outcome, None
    n_weights = int(np.linalg.matrix_rank(fitted.terms.expand(values))) * (outcome.n_outputs - 1)
    if isinstance(outcome, TwoClasses):
        happened, risks = outcome.values == outcome.positive, predicted[:, outcome.positive]
        calibration = logistic_fit.hosmer_lemeshow(happened, risks)
    return {
        "seconds": seconds,
        "likelihood_ratio": logistic_fit.likelihood_ratio(
            outcome.values, predicted, n_weights
        )._asdict(),
        "hosmer_lemeshow": calibration and calibration._asdict(),
        "nagelkerke": logistic_fit.nagelkerke(outcome.values, predicted),
        # No maximum exists then, and the tests mean nothing.
        "separated": bool((predicted.argmax(axis=1) == outcome.values).all()),
    }
