"""A model's intercept and slope, updated for a new population, and what that gains there."""

from dataclasses import replace
from typing import Literal

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.data.training import Dataset, TrainingSet
from fewer.errors import InputError
from fewer.models.model import Model
from fewer.models.reasons.shapley import unanswered
from fewer.studies.appraisal.calibration import main_line
from fewer.studies.appraisal.errors import with_errors
from fewer.studies.appraisal.tested import FOLDS, Predicting, Tested, figure
from fewer.studies.prepare.rows import FEWEST_ROWS
from fewer.studies.result.appraisal import Change, Figure, Recalibration


def recalibrate(
    model: Model, tested: Tested, values: Floats, file: str
) -> tuple[Model, Recalibration]:
    """`values` are the tested rows' cells in the model's inputs."""
    outcome, predicted, raw = tested.outcome, tested.whole.predicted, model.fitted.predict(values)

    def updated(rows: Ints) -> Model:
        update = outcome.take(rows).updating(raw[rows], predicted[rows])
        questionnaire = model.questionnaire and model.questionnaire.updated(update)
        return replace(model, decision=update(model.decision), questionnaire=questionnaire)

    def learn(train: Ints) -> Predicting:
        own = updated(train)
        return lambda rows: own.answers(values[:, rows])

    forecasts = [outcome.forecast(predicted), *outcome.forecasts_by_part(predicted)]
    is_enough = outcome.is_enough_to_score() and all(own.is_observed() for own in forecasts)
    if (
        not is_enough
        or len(outcome) < FEWEST_ROWS
        or (after := tested.learned_apart(learn)) is None
    ):
        raise InputError(
            "These rows are too few for --recalibrate. It needs 20, several of each outcome, from "
            "different groups, and some follow-up to every horizon. Add rows, or leave it out."
        )
    changes: dict[str, Change] = {}
    for metric in outcome.errors():
        estimates = tested.estimate(metric), after.estimate(metric), after.gain(metric, tested)
        match [figure(own) for own in estimates]:
            case [dict(before), dict(later), dict(gain)]:
                changes[metric.name] = Change(before=before, after=later, gain=gain)
    filled = np.where(unanswered(model.fitted, values), np.nan, values)
    train = TrainingSet(Dataset(filled, model.inputs, outcome, tested.rule))
    final = with_errors(updated(train.rows), after.whole, train, train.all_columns)
    return final, Recalibration(
        file=file,
        folds=FOLDS,
        metrics=changes,
        verdict=next((_verdict(own["gain"]) for own in changes.values()), "unclear"),
        calibration=main_line(after.whole, tested.rule.groups),
        cutoff=final.decision.cutoff if final.decision else None,
    )


def _verdict(gain: Figure) -> Literal["better", "unclear", "worse"]:
    return "better" if gain["low"] > 0 else "worse" if gain["high"] < 0 else "unclear"
