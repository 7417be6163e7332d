"""`fewer predict`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from fewer.cli.options import AsJson, keywords
from fewer.cli.output import tell, warn
from fewer.cli.reading import Reading
from fewer.errors import InputError


def run(
    model: Path,
    table: Path,
    /,
    *,
    out: Path | None = None,
    ids: Annotated[list[str] | None, Parameter(name="--id")] = None,
    as_json: AsJson = False,
    reading: Reading | None = None,
) -> None:
    """Predict for each row of a table, in order.

    Parameters
    ----------
    model
        A study's model.fewer.
    table
        New rows. They need only the model's columns, in any order.
    out
        The CSV file to write. By default, standard output.
    ids
        Columns to copy beside the predictions, such as the patient's number.
    """
    from fewer.api.predicting import predict_table
    from fewer.files import replacing_file
    from fewer.tables import write_csv

    if out is not None and out.resolve() in (table.resolve(), model.resolve()):
        raise InputError(f"--out would overwrite {out}. Choose another name.")
    predictions, notes = predict_table(model, table, ids or [], keywords(reading))
    if out is not None:
        with replacing_file(out) as draft:
            write_csv(predictions, draft)
        tell([f"Predictions for {len(predictions):,} rows: {out}"])
    if as_json:
        print(predictions.to_json(orient="records", double_precision=15))
    elif out is None:
        write_csv(predictions, sys.stdout)
    warn(notes)
