"""`fewer export`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from fewer.cli.output import tell


def run(
    model: Path,
    /,
    *,
    format: Literal["html", "sql", "onnx", "xlsx", "xmlbif", "owl"],
    out: Path,
    ids: Annotated[list[str] | None, Parameter(name="--id")] = None,
) -> None:
    """Write a model for use without Python.

    Parameters
    ----------
    model
        A study's model.fewer.
    format
        html is a form that works offline. xlsx is a workbook with live formulas. sql is one query
        over a table named rows. onnx is a graph for onnxruntime. For a Bayesian network, xmlbif has
        its probability tables, and owl is an ontology of its columns, states and dependencies.
    out
        The file to write.
    ids
        For sql, columns to copy beside the predictions, such as the patient's number.
    """
    from fewer.files import check_not_input
    from fewer.models.exports import export
    from fewer.models.sizes import MODEL_FILE, load

    check_not_input([out], [model, model / MODEL_FILE])
    export(load(model), format, out, ids=ids or ())
    tell([f"The {'network' if format in ('xmlbif', 'owl') else 'model'} as {format}: {out}"])
