"""An existing score against the model, on the rows that have the score."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from fewer.arrays import Floats, Ints
from fewer.data.training import Dataset, TrainingSet
from fewer.measures.metrics import Metric
from fewer.outcomes.base import Goal, Outcome
from fewer.outcomes.decision import decided
from fewer.outcomes.diagnostics import net_benefit
from fewer.outcomes.forecasts import LOGIT
from fewer.studies.appraisal.calibration import main_line
from fewer.studies.appraisal.tested import Predicting, Tested, figure
from fewer.studies.result.appraisal import Compared
from fewer.tables import Column
from fewer.validation.estimate import Estimate
from fewer.validation.intervals import HeldOut, sample_estimate

_FEWEST_TO_FIT = 50  # Fitted to fewer rows, a score would seem worse than it is.


def compared(everyone: Tested, scores: Floats) -> Compared:
    outcome, has_score = everyone.outcome, ~np.isnan(scores)
    tested, filled = everyone.among(has_score), scores[has_score]
    rows = np.unique(tested.whole.rows)
    # One number cannot rank three classes, and a number's errors need its unit.
    is_ranked = outcome.n_outputs <= 2 and outcome.metric().reads in outcome.raw_readings
    ranks_too = not is_ranked or tested.metric.reads in outcome.raw_readings
    metric = tested.metric if ranks_too else outcome.metric()
    is_probability = bool(outcome.clinical) and _are_probabilities(filled)
    found = Compared(
        rows=len(rows),
        rows_without=int((~has_score).sum()),
        is_reversed=False,
        is_probability=is_probability,
        is_ranked=is_ranked,
        metric=metric.name,
        model=None,
        score=None,
        difference=None,
        p=None,
        calibration=None,
        decision_curve=None,
    )
    if not outcome.take(rows).is_enough_to_score():
        return found
    found["is_reversed"] = is_ranked and _is_reversed(tested, scores)
    turned = 1 - scores if is_probability else -scores
    standing = _as_it_stands(tested, turned if found["is_reversed"] else scores)
    calibrated = _calibrated(tested, scores, is_probability, metric)
    if (rival := standing if is_ranked else calibrated) is None:
        return found
    doubt = everyone.doubt if metric is everyone.metric else (0.0, 0.0)
    gain = weakest = _stretched(tested.gain(metric, rival), doubt)
    if is_ranked:  # A win must not rest on a reversal that these rows are too few to show.
        other_way = _as_it_stands(tested, scores if found["is_reversed"] else turned)
        if (other := _stretched(tested.gain(metric, other_way), doubt)).value < gain.value:
            gain, weakest = gain._replace(low=min(gain.low, other.low)), other
    span = metric.high - metric.low
    headline = everyone.headline if has_score.all() and metric is everyone.metric else None
    curves = {"score": standing, "score_recalibrated": calibrated}
    return {
        **found,
        "model": figure(headline or tested.estimate(metric)),
        "score": figure(_of_fixed_score(rival, metric) if is_ranked else rival.estimate(metric)),
        "difference": figure(Estimate(*np.clip(gain, -span, span).tolist())),
        "p": _p_value(gain, weakest),
        "calibration": main_line(standing.whole, tested.rule.groups) if is_probability else None,
        "decision_curve": _decision_curves(
            tested, curves if is_probability else {"score": calibrated}
        ),
    }


def _stretched(gain: Estimate, doubt: tuple[float, float]) -> Estimate:
    return Estimate(gain.value, gain.low - doubt[0], gain.high + doubt[1])


def _are_probabilities(scores: Floats) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1 and (scores % 1).any())


def _as_it_stands(tested: Tested, scores: Floats) -> Tested:
    """The score in every column of a prediction, whichever of them a metric reads."""
    predicted = scores[:, None].repeat(tested.outcome.n_outputs, axis=1)
    folds = [HeldOut(fold.rows, fold.outcome, predicted[fold.rows]) for fold in tested.folds]
    return replace(tested, folds=folds)


def _of_fixed_score(rival: Tested, metric: Metric) -> Estimate:
    """The folds' mean, as for the model. Nothing was learned, so the rows give the interval."""
    whole = sample_estimate(metric, rival.whole, rival.rule.groups)
    moved = np.add(whole, rival.estimate(metric).value - whole.value)
    return Estimate(*moved.clip(metric.low, metric.high).tolist())


def _is_reversed(tested: Tested, scores: Floats) -> bool:
    """Whether it clearly ranks the rows backwards. Turning it round can only favour the score."""
    metric, whole = tested.outcome.metric(), _as_it_stands(tested, scores).whole
    return sample_estimate(metric, whole, None).high < (metric.chance or 0)


def _calibrated(
    tested: Tested, scores: Floats, is_probability: bool, metric: Metric
) -> Tested | None:
    """The score as predictions, by a regression on it in the rows that each fold learned from."""
    if (has_score := ~np.isnan(scores)).sum() < _FEWEST_TO_FIT:
        return None
    if is_probability:
        forms = [LOGIT.link(scores.clip(1e-4, 1 - 1e-4))]
    else:  # The score may be skewed, or be a forecast of a count.
        least, second = np.unique(scores[has_score])[:2]
        forms = [scores] if least < 0 else [scores, np.log(np.maximum(scores, least or second / 2))]

    def learn(train: Ints) -> Predicting:
        own, error = tested.outcome.take(train), tested.outcome.errors()[0]
        fits = [_regression(tested.outcome, form, train, metric) for form in forms]
        return min(fits, key=lambda predict: own.score(error, *predict(train)))

    trained_on = [train[has_score[train]] for train in tested.trained_on]
    return replace(tested, trained_on=trained_on).learned_apart(learn)


def _regression(outcome: Outcome, cells: Floats, train: Ints, metric: Metric) -> Predicting:
    from fewer.learners.names import as_learner  # It brings scikit-learn, which evaluate spares.

    data = Dataset(cells[None], [Column("score", "number")], outcome)
    fitted = as_learner("linear", outcome).learn(TrainingSet(data, train), (0,))
    calibration = outcome.take(train).calibrate(fitted.predict(cells[None, train]), Goal(metric))
    return lambda rows: decided(fitted.predict(cells[None, rows]), calibration)


def _p_value(gain: Estimate, weakest: Estimate) -> float | None:
    """The one that agrees with the interval, whose low end may be that of a `weakest` reading."""
    if not np.isfinite(gain).all():
        return None
    above, below = (
        ndtr(1.959964 * value / margin) if margin else float(value >= 0)
        for value, margin in (
            (-weakest.value, weakest.value - gain.low),
            (gain.value, gain.high - gain.value),
        )
    )
    return float(min(2 * above, 2 * below, 1))


def _decision_curves(
    tested: Tested, rivals: dict[str, Tested | None]
) -> dict[str, list[float]] | None:
    forecasts = {
        name: own.whole.outcome.forecast(own.whole.predicted)
        for name, own in {"model": tested, **rivals}.items()
        if own is not None
    }
    if (
        not (model := forecasts["model"]).is_event
        or not model.weights.any()
        or "score" not in forecasts
    ):
        return None
    reach = np.concatenate([model.expected, forecasts["score"].expected])
    curves = {
        name: net_benefit(own.observed == 1, own.expected, own.weights, reach)
        for name, own in forecasts.items()
    }
    return curves["model"] | {name: own["model"] for name, own in curves.items()}
