"""A finished run as plain data: what `result.json` holds and the report shows."""

from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from fewer.learners.fitted import StoredRows
from fewer.measures.metrics import CLINICAL, metrics_for
from fewer.models.model import Model
from fewer.studies.engine import choice
from fewer.studies.engine.nested import BASELINE, CHOICE, LINEAR, Budget, Question, Run
from fewer.studies.engine.recipe import ALL, LARGEST_GRID_SIZE, Candidate
from fewer.studies.engine.scoreboard import Scoreboard
from fewer.studies.explain.diagnostics import diagnose
from fewer.studies.explain.effects import effects
from fewer.studies.explain.formula import formula
from fewer.studies.explain.substitutes import losses
from fewer.studies.result.types import FORMAT
from fewer.studies.settings import as_list
from fewer.validation.estimate import Estimate
from fewer.validation.grouping import scott_knott
from fewer.validation.intervals import can_be_scored, corrected_error, pooled
from fewer.validation.stability import nogueira

_LIBRARIES = ("fewer", "numpy", "numba", "scipy", "scikit-learn", "pandas")


def summarise(run: Run, models: Mapping[Question, Model]) -> dict[str, Any]:
    model, board = models[CHOICE], run.boards[-1]
    prepared, data, plan = run.prepared, run.archive.data, run.archive.plan
    chosen, metrics = run.picks[-1][CHOICE], metrics_for(data.n_classes)
    estimates = {metric.name: run.estimate(CHOICE, metric) for metric in metrics}
    folds = [
        {**_described(board, picks[CHOICE]), "score": score}
        for board, picks, score in zip(
            run.boards, run.picks, run.fold_scores().tolist(), strict=False
        )
    ]
    names, positive = _names(board, chosen), prepared.target.positive
    shapes = effects(model, data.values[list(board.columns(chosen))], positive)
    slack = board.slack(run.settings.tolerance)
    times_chosen = Counter(dict.fromkeys(names, 0))
    times_chosen.update(name for fold in folds for name in fold["columns"])
    return {
        "format": FORMAT,
        "target": model.target,
        "outcome": "classes" if data.n_classes else "number",
        "rows": len(data.target),
        "rows_left_out": int((~prepared.target.used).sum()),
        "far_off": list(prepared.target.far_off),
        "columns": names,
        "selector": chosen.selector,
        "learner": run.archive.recipe.family(chosen.learner),
        "tuned_learner": chosen.learner,
        "metric": model.metric,
        "estimate": model.estimate._asdict(),
        "beats_guessing": beats_guessing(run),
        "can_be_scored": can_be_scored(run.fold_scores(CHOICE, metrics[0])),
        "excluded": prepared.excluded,
        "recodes": list(prepared.recodes),
        "warnings": _warnings(run, model),
        "notes": prepared.notes + _screening_notes(run),
        "columns_considered": len(data.columns),
        "labels": {column.name: column.label for column in model.inputs if column.label},
        "classes": list(model.classes),
        "class_counts": np.bincount(data.target).tolist() if data.n_classes else [],
        "positive": model.classes[positive] if data.n_classes == 2 else None,
        "cutoff": model.decision and model.decision.cutoff,
        "baseline": _baseline(run) if BASELINE in run.questions else None,
        "metrics": _known(estimates),
        "curve": [
            {"size": size, **_answered(run, size)}
            for size in run.questions
            if isinstance(size, int)
        ],
        "clinical": _known(
            {n: run.estimate(CHOICE, m) for n, m in CLINICAL.items() if data.n_classes == 2}
        ),
        "cost": None if data.prices is None else board.cost(chosen),
        "cost_curve": [
            {"budget": q.cost, **_answered(run, q)} for q in run.questions if isinstance(q, Budget)
        ],
        "effects": shapes,
        "losses": losses(run, list(shapes)),
        "linear": _linear(run, models) if LINEAR in models else None,
        "stability": nogueira([fold["columns"] for fold in folds], len(data.columns)),
        "considered": sorted(column.name for column in data.columns),
        "times_chosen": dict(times_chosen.most_common()),
        "folds": folds,
        "diagnostics": _diagnostics(run),
        "method": {
            "protocol": run.protocol.name,
            "choice": run.protocol.choice,
            "choose_from": as_list(run.protocol.choose_from),
            "splitting": prepared.splitting,
            "outer_folds": len(plan.outer),
            "tolerance": slack,
            "is_within_tolerance": board.merits[chosen] >= max(board.merits.values()) - slack,
            "max_columns": run.settings.max_columns,
            "kept": sorted(data.columns[column].name for column in data.kept),
            "rows_fitted": len(board.training_set().rows),
            "balanced": run.protocol.balance,
            "selectors": list(run.archive.recipe.selections),
            "learners": list(dict.fromkeys(c.learner for c in run.archive.recipe.candidates)),
            "titles": run.archive.recipe.titles,
            "seed": int(run.settings.seed),
            "versions": {library: version(library) for library in _LIBRARIES},
        },
    }


def beats_guessing(run: Run) -> bool:
    """Whether the interval of the outcome's first metric lies above chance."""
    metric = metrics_for(run.archive.data.n_classes)[0]
    return run.estimate(CHOICE, metric).low > (metric.chance or 0)


def candidate_table(run: Run) -> pd.DataFrame:
    """A row per candidate that was scored on all rows, the best first."""
    board, metric = run.boards[-1], run.judging.metric
    eligible = choice.within(board, run.settings.max_columns)
    as_good = set(choice.as_good_as_best(board, eligible, run.settings.tolerance))
    ranked = sorted(board.merits, key=lambda c: (-board.merits[c], board.sizes[c]))
    scores, share = board.table(ranked), run.archive.plan.test_share
    costs = {} if run.archive.data.prices is None else {"cost": [board.cost(c) for c in ranked]}
    return pd.DataFrame(
        {
            "selector": [candidate.selector for candidate in ranked],
            "place": [str(candidate.place) for candidate in ranked],
            "learner": [candidate.learner for candidate in ranked],
            "size": [len(board.columns(candidate)) for candidate in ranked],
            "score": [metric.sign * board.merits[candidate] for candidate in ranked],
            "standard_error": corrected_error(scores, share),
            **costs,
            "cluster": scott_knott(scores, test_share=share),
            "as_good_as_best": [candidate in as_good for candidate in ranked],
            "chosen": [candidate == run.picks[-1][CHOICE] for candidate in ranked],
            "columns": [
                "; ".join(_names(board, c)) if c.selector != ALL else "(all)" for c in ranked
            ],
        }
    )


def _screening_notes(run: Run) -> list[str]:
    data, selections = run.archive.data, run.archive.recipe.selections.values()
    shortcuts = (own.selector.shortcut(len(data.target), len(data.columns)) for own in selections)
    return list(dict.fromkeys(filter(None, shortcuts)))


def _names(board: Scoreboard, candidate: Candidate) -> list[str]:
    return sorted(board.archive.data.columns[column].name for column in board.columns(candidate))


def _described(board: Scoreboard, candidate: Candidate) -> dict[str, Any]:
    return {
        "selector": candidate.selector,
        "learner": candidate.learner,
        "columns": _names(board, candidate),
        "cost": None if board.archive.data.prices is None else board.cost(candidate),
    }


def _answered(run: Run, question: Question) -> dict[str, Any]:
    described = _described(run.boards[-1], run.picks[-1][question])
    if len(described["columns"]) == len(run.archive.data.columns) > LARGEST_GRID_SIZE:
        described["columns"] = []  # They are under `considered`.
    return {**described, "estimate": run.estimate(question)._asdict()}


def _baseline(run: Run) -> dict[str, Any]:
    return {**_answered(run, BASELINE), "loss": run.loss_against(BASELINE)._asdict()}


def _linear(run: Run, models: Mapping[Question, Model]) -> dict[str, Any]:
    loss = run.judging.metric.sign * (models[CHOICE].estimate.value - models[LINEAR].estimate.value)
    return {**_answered(run, LINEAR), "loss": loss, **formula(models[LINEAR], run.judging.positive)}


def _known(estimates: dict[str, Estimate]) -> dict[str, dict[str, float]]:
    return {
        name: estimate._asdict()
        for name, estimate in estimates.items()
        if not np.isnan(estimate.value)
    }


def _diagnostics(run: Run) -> dict[str, Any]:
    """From the outer folds' predictions, each row taken once however often folds repeat."""
    rows, observed, predicted, labels, positive = pooled(run.held_out())
    once = np.unique(rows, return_index=True)[1]
    verdicts = None if labels is None else labels[once]
    return diagnose(observed[once], predicted[once], verdicts, positive)


def _warnings(run: Run, model: Model) -> list[str]:
    warnings = [*run.prepared.warnings, *list(run.archive.failures)[:10]]
    if unscored := int(np.isnan(run.fold_scores()).sum()):
        warnings.append(
            f"Folds left out of the estimate, as their rows could not give this score: {unscored}."
        )
    if isinstance(model.fitted, StoredRows):
        warnings.append(
            "The model file holds the training rows, which nearest neighbours needs. "
            "Share it as you would the table."
        )
    return warnings
