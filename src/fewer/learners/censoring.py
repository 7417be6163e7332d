"""Which rows are censored sooner, as far as their columns tell. Scores at a horizon need that."""

from dataclasses import replace

import numpy as np

from fewer.arrays import Ints
from fewer.data.terms import linear_terms
from fewer.data.training import TrainingSet
from fewer.learners import ridge
from fewer.measures.survival import CENSORED
from fewer.outcomes.base import Outcome
from fewer.outcomes.survival import Survival

_MAX_ROWS, _MAX_TERMS = 10_000, 30
_ODDS_AGAINST_CHANCE = 5
_LARGEST_LOG_RATIO = 4


def for_scoring(train: TrainingSet, rows: Ints) -> Outcome:
    """The outcome of some rows, with what a training set tells of their censoring.

    That is a Cox model of the terms that clearly go with censoring. Mostly there are none, and the
    rows are then weighted by their own Kaplan-Meier curve.
    """
    scored = train.data.outcome.take(rows)
    if not isinstance(scored, Survival):
        return scored
    train, log_ratios = train.sample(_MAX_ROWS), np.zeros(len(rows))
    assert isinstance(train.outcome, Survival)
    turned = replace(train.outcome, status=(train.outcome.status == CENSORED).astype(np.intp))
    if turned.is_event.any():
        terms, loss = linear_terms(train), turned.loss()
        design, residuals = (
            terms.expand(train.values()),
            loss.at(np.zeros((1, len(turned)))).residuals[0],
        )
        # The score test with its robust variance (Lin and Wei 1989), which allows for weights.
        pulls = design @ residuals
        evidence = pulls**2 / (2 * np.einsum("ij,ij,j->i", design, design, residuals**2) + 1e-12)
        strongest = np.argsort(-evidence, kind="stable")[:_MAX_TERMS]
        telling = strongest[evidence[strongest] > np.log(_ODDS_AGAINST_CHANCE * len(design))]
        if len(telling):
            weights, _ = ridge.fit(design[telling], loss, None)
            log_ratios = (
                weights[0] @ terms.expand(train.data.cells(train.all_columns, rows))[telling]
            )
    return replace(scored, censoring=log_ratios.clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO))
