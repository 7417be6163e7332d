"""The CoClust paper's tables: clusters against all columns, in score and in CPU time.

`nested` is honest: the best cluster was picked without the rows that score it. Everything under
`sources` is about clusters that were found and ranked on all rows, as in the paper.
"""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from fewer.arrays import Array, Floats
from fewer.data.training import Subset, TrainingSet
from fewer.learners.base import Learner
from fewer.learners.linear import LinearClassifier
from fewer.learners.trees.boosting import Boosting
from fewer.learners.trees.forest import Forest
from fewer.measures import logistic_fit
from fewer.measures.metrics import METRICS, Metric, score
from fewer.selectors.clusters import Clusters
from fewer.studies.engine import choice
from fewer.studies.engine.nested import Run
from fewer.studies.engine.recipe import ALL
from fewer.studies.explain.diagnostics import roc_curve

TREE_COUNTS = (100, 200, 500, 1_000, 2_000, 5_000, 10_000)
# So little that the fit is the plain maximum likelihood, which the tests assume.
_NO_PENALTY = 1e-8

Data = dict[str, Any]


def analyse(run: Run) -> Data:
    recipe, data = run.archive.recipe, run.archive.data
    labels = [
        label
        for label, (selector, _) in recipe.selections.items()
        if isinstance(selector, Clusters)
        and any(c.selector == label for c in run.boards[-1].merits)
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
        "timed_rows": len(_first_split(run)[0].rows),
        "dependent_rows": data.rule.dependent,
    }


def _learners(run: Run) -> dict[str, Learner]:
    """Those that worked in the study; its warnings name the others."""
    scored = {candidate.learner for candidate in run.boards[-1].merits}
    return {name: own for name, own in run.archive.recipe.learners.items() if name in scored}


def _metrics(run: Run) -> list[Metric]:
    names = ("auc", "accuracy", "recall", "f1") if run.archive.data.n_classes else ("r2", "rmse")
    return [METRICS[name] for name in dict.fromkeys((run.judging.metric.name, *names))]


def _scores(run: Run, metric: Metric, folds: Iterable[tuple[Array, Floats]]) -> Floats:
    """The likeliest class is predicted, as in the paper and in a forest's out-of-bag error."""
    return np.array([score(metric, *fold, positive=run.judging.positive) for fold in folds])


def _first_split(run: Run) -> tuple[TrainingSet, Array]:
    plan = run.archive.plan
    trial = max(plan.final.trials, key=lambda trial: len(plan.training_sets[trial.training_set]))
    return run.archive.training_set(trial.training_set), plan.blocks[trial.block]


def _clusters(run: Run, label: str) -> Data:
    selector, train = run.archive.recipe.selections[label].selector, run.boards[-1].training_set()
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
    tested = run.archive.data.n_classes and "linear" in learners
    clusters = [c for own in sources.values() for c in own["clusters"]]
    folds = run.on_threads(
        partial(_fold, run, at, clusters) for at in range(len(run.archive.plan.final.trials))
    )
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


def _fold(run: Run, number: int, clusters: list[Data]) -> dict[tuple[int, str], Floats]:
    """One outer fold's scores on each metric, by cluster and learner."""
    archive = run.archive
    trial = archive.plan.final.trials[number]
    train, test = archive.training_set(trial.training_set), archive.plan.blocks[trial.block]
    done = {
        (archive.subset(trial.training_set, c), c.learner): c for c in archive.recipe.candidates
    }
    found = {}
    for at, cluster in enumerate(clusters):
        for name, learner in _learners(run).items():
            columns = cluster["subset"]
            twin = done.get((columns, name))
            predicted = archive.predicted(trial, twin) if twin else None
            if predicted is None:
                predicted = learner.learn(train, columns).predict(train.data.cells(columns, test))
            fold = [(archive.observed(trial), predicted)]
            found[at, name] = np.concatenate([_scores(run, own, fold) for own in _metrics(run)])
    return found


def _mean_scores(run: Run, folds: list[Floats]) -> dict[str, float]:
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
    archive, folds = run.archive, []
    for trial, pick in zip(archive.plan.final.trials, picks, strict=False):
        if (predicted := archive.predicted(trial, pick)) is None:
            return None
        folds.append((archive.plan.blocks[trial.block], predicted))
    rows, predicted = map(np.concatenate, zip(*folds, strict=True))
    observed, positive = archive.data.target[rows], run.judging.positive
    is_binary = archive.data.n_classes == 2
    return {
        "source": label,
        "learner": learner,
        "size": len(run.boards[-1].columns(picks[-1])),
        "scores": {
            metric.name: run.estimate_of(folds, metric)._asdict() for metric in _metrics(run)
        },
        "roc": roc_curve(observed == positive, predicted[:, positive], 100) if is_binary else None,
    }


def _out_of_bag(run: Run, forest: Forest, columns: Subset) -> float:
    """The share of rows misjudged by the trees that did not see them; for a number, the RMSE."""
    train = run.boards[-1].training_set()
    predicted = forest.out_of_bag(train, columns, forest.learn(train, columns))
    voted = ~np.isnan(predicted[:, 0])
    if train.n_classes:
        return 1 - score(METRICS["accuracy"], train.target[voted], predicted[voted])
    return score(METRICS["rmse"], train.target[voted], predicted[voted])


def _growth(run: Run, learner: Forest | Boosting, columns: Subset) -> Data:
    """Grow the largest model once, and read the CPU time and the score off at each size."""
    (train, test), laps = _first_split(run), dict.fromkeys(TREE_COUNTS, 0.0)
    largest = clone(learner).set_params(n_estimators=max(TREE_COUNTS), n_jobs=None)
    started = time.thread_time()
    grown = largest.learn(train, columns, laps)
    cells, observed = train.data.cells(columns, test), train.data.target[test]
    predictions = [(observed, grown.first(count).predict(cells)) for count in TREE_COUNTS]
    return {
        "seconds": [lap - started for lap in laps.values()],
        "scores": _scores(run, run.judging.metric, predictions).tolist(),
    }


def _logistic_tests(run: Run, columns: Subset) -> Data:
    train = run.boards[-1].training_set()
    started = time.thread_time()
    fitted = LinearClassifier(_NO_PENALTY).learn(train, columns)
    seconds, values = time.thread_time() - started, train.values(columns)
    predicted, design, positive = (
        fitted.predict(values),
        fitted.terms.expand(values),
        run.judging.positive,
    )
    n_weights = int(np.linalg.matrix_rank(design)) * (train.n_classes - 1)
    calibration = None
    if train.n_classes == 2:
        calibration = logistic_fit.hosmer_lemeshow(train.target == positive, predicted[:, positive])
    return {
        "seconds": seconds,
        "likelihood_ratio": logistic_fit.likelihood_ratio(
            train.target, predicted, n_weights
        )._asdict(),
        "hosmer_lemeshow": calibration and calibration._asdict(),
        "nagelkerke": logistic_fit.nagelkerke(train.target, predicted),
        # No maximum exists then, and the tests mean nothing.
        "separated": bool((predicted.argmax(axis=1) == train.target).all()),
    }
