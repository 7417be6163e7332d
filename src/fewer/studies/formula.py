"""A linear model as a formula in the table's own units."""

from typing import Any

import numpy as np

from fewer.learners.fitted import Additive
from fewer.learners.terms import IS_EMPTY, RAMP
from fewer.models.model import Model


def formula(model: Model, positive: int) -> dict[str, Any]:
    """The intercept and terms of a number, or of the positive class's log odds before calibration.

    A category's commonest level is the reference. An empty number counts as its `mean`.
    """
    fitted = model.fitted
    assert isinstance(fitted, Additive)
    terms, sign = fitted.terms, -1 if model.classes and positive == 0 else 1
    weights = sign * fitted.weights[0] / terms.scale
    intercept, rows = sign * fitted.intercept[0] - weights @ terms.centre, []
    for place, column in enumerate(model.inputs):
        own = np.flatnonzero(terms.column == place)
        levels = own[terms.kind[own] >= 0]
        reference = levels[terms.centre[levels].argmax()] if len(levels) else None
        shift = 0.0 if reference is None else weights[reference]
        intercept += shift
        for term in own[own != reference]:
            row: dict[str, Any] = {
                "column": column.name,
                "weight": float(weights[term] - shift),
                "mean": None,
                "spread": None,
            }
            if terms.kind[term] == RAMP:
                row["term"] = (
                    "per day since 1970"
                    if column.kind == "date"
                    else f"per {column.unit or 'unit'}"
                )
                row["mean"], row["spread"] = float(terms.fill[term]), float(terms.scale[term])
            else:
                level = "empty" if terms.kind[term] == IS_EMPTY else column.levels[terms.kind[term]]
                against = (
                    "" if reference is None else f", against {column.levels[terms.kind[reference]]}"
                )
                row["term"] = f"if {level}{against}"
            if model.classes:
                row["odds_ratio"] = float(np.exp(min(row["weight"], 700)))
            rows.append(row)
    return {"intercept": float(intercept), "terms": rows}
