"""Each row's prediction, from which anyone can work the report's figures out again."""

import pandas as pd

from fewer.arrays import Array, Ints
from fewer.models.model import Model
from fewer.validation.intervals import HeldOut


def prediction_table(
    model: Model, held_out: HeldOut, row_numbers: Ints, **tested_in: Array
) -> pd.DataFrame:
    """In the table's order. `tested_in` has each prediction's fold or site."""
    outcome, prediction = (
        held_out.outcome,
        model.as_prediction(held_out.predicted, held_out.labels, []),
    )
    more = outcome.as_columns()
    first = {"row": row_numbers[held_out.rows], **tested_in, "observed": more.pop("observed")}
    if outcome.scoring_weights is not None:
        more["weight"] = outcome.scoring_weights
    table = pd.DataFrame(first).infer_objects().join(model.as_table(prediction)).assign(**more)
    return table.sort_values("row", kind="stable", ignore_index=True)
