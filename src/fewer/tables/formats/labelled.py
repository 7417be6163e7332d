"""Files that declare their columns: SPSS, Stata, SAS and Weka's ARFF."""

import io
import re

import numpy as np

from fewer.errors import InputError
from fewer.tables.formats.frames import read_frame
from fewer.tables.limits import MOST_SHEET_CELLS, check_shape
from fewer.tables.raw import Raw, Request, text_column

_READERS = {".zsav": "read_sav", ".xpt": "read_xport"}
_ARFF_DATE = re.compile(r"""(?im)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*$""")


def read_statistics(content: bytes, suffix: str, request: Request) -> Raw:
    """Values that the file declares missing come out empty."""
    import pyreadstat

    read = getattr(pyreadstat, _READERS.get(suffix, f"read_{suffix[1:]}"))
    options = {"encoding": request.encoding} if request.encoding and suffix != ".por" else {}
    _, about = read(io.BytesIO(content), metadataonly=True, **options)
    check_shape(about.number_rows or 0, about.number_columns)
    frame, about = read(io.BytesIO(content), **options)
    raw = read_frame(frame)
    for at, name in enumerate(raw.names):
        if label := about.column_names_to_labels.get(name):
            raw.labels[at] = label.strip()
        if value_labels := about.variable_value_labels.get(name):
            raw.value_labels[at] = value_labels
    return raw


def read_arff(text: str) -> Raw:
    import arff

    attributes = len(re.findall(r"(?im)^\s*@attribute", text))
    check_shape(text.count("\n") - attributes, attributes, MOST_SHEET_CELLS)
    # The library knows no dates, and cuts the fraction off what is declared an integer.
    text = re.sub(r"(?im)^(\s*@attribute\s.*\s)integer[ \t\r]*$", r"\1numeric", text)
    table = arff.load(io.StringIO(_ARFF_DATE.sub(r"\1string", text), newline=None))
    if not table["data"]:
        raise InputError("It has a header, but no rows under it.")
    raw = Raw([name for name, _ in table["attributes"]], [])
    for at, cells in enumerate(zip(*table["data"], strict=True)):
        declared = table["attributes"][at][1]
        is_number = declared in ("NUMERIC", "REAL")
        raw.columns.append(np.array(cells, dtype=np.float64) if is_number else text_column(cells))
        if isinstance(declared, list):
            raw.categorical.add(at)
    return raw
