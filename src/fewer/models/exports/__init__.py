"""A model in the formats of other programs."""

from pkgutil import resolve_name

from fewer.errors import InputError, unknown
from fewer.files import PathLike, replacing_file
from fewer.models.model import Model
from fewer.options import Names, as_list
from fewer.progress import step

FORMATS = {
    "html": "fewer.questionnaire.offline:as_html",
    "sql": "fewer.models.exports.sql.query:as_sql",
    "onnx": "fewer.models.exports.onnx:as_onnx",
    "xlsx": "fewer.models.exports.xlsx.workbook:as_xlsx",
    "xmlbif": "fewer.models.exports.xmlbif:as_xmlbif",
    "owl": "fewer.models.exports.owl:as_owl",
}


def export(model: Model, format: str, path: PathLike, *, ids: Names = ()) -> None:
    """Write a model for use without Python.

    Parameters
    ----------
    model : Model
    format : str
        "html", "sql", "onnx" and "xlsx" hold the whole model, from raw values to the calibrated
        answer. "xmlbif" and "owl" hold a Bayesian network, with its raw probabilities.
    path : path
        The file to write.
    ids : str or list of str, optional
        For "sql", columns to copy beside the predictions, such as the patient's number.

    Examples
    --------
    >>> import fewer, pathlib, sqlite3
    >>> from fewer.models.exports import export
    >>> from sklearn.datasets import load_iris
    >>> table = load_iris(as_frame=True).frame
    >>> result = fewer.study(table, "target", max_columns=1, selectors="forward", learners="linear")
    >>> export(result.model, "sql", "iris.sql")
    >>> database = sqlite3.connect(":memory:")
    >>> _ = table.iloc[[0, 60, 120]].to_sql("rows", database)
    >>> [row[0] for row in database.execute(pathlib.Path("iris.sql").read_text())]
    [0, 1, 2]
    >>> database.close()
    """
    if format not in FORMATS:
        raise unknown("--format", format, FORMATS)
    if ids and format != "sql":
        raise InputError(f"--id is for --format sql. Leave it out for {format}.")
    with step(f"Writing the model as {format}"):
        write = resolve_name(FORMATS[format])
        document = write(model, as_list(ids)) if ids else write(model)
    with replacing_file(path) as draft:
        draft.write_bytes(document)
