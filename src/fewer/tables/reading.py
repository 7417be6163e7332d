"""A file or a frame, as a typed table."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fewer.errors import InputError, listing
from fewer.tables.arrow import as_text
from fewer.tables.cells import Typist
from fewer.tables.columns import Column, as_frame, level_name
from fewer.tables.formats import read_file
from fewer.tables.formats.frames import read_frame
from fewer.tables.known import declared_empty
from fewer.tables.names import (
    Names,
    as_list,
    locate,
    match_columns,
    name_key,
    repeated_names,
    tidy,
    unique_names,
)
from fewer.tables.raw import Cells, Raw, Request, text_column


def read_table(
    source: Any,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    missing: str | float | Iterable[str | float] | None = (),
    categorical: Names | None = (),
    text: Names | None = (),
    needed: Names | None = (),
    like: Sequence[Column] = (),
) -> pd.DataFrame:
    """Read a file as it was saved, or tidy a pandas or Polars frame, into typed columns.

    `missing` lists codes that mean an empty cell. `categorical` names columns whose numbers are
    codes, and `text` columns of free text. `needed` names help to find the sheet and the header.
    `like` gives a model's columns, which are then read by their types in training.

    `attrs["notes"]` says how the table was read, and `attrs["warnings"]` repeats the notes that
    report a guess or a loss. `attrs["labels"]` and `attrs["units"]` go by column.
    `attrs["repeated"]` maps a name such as `age_2` to the name that it repeated.
    """
    codes = [code.strip() for item in as_list(missing) for code in item.split(",") if code.strip()]
    if not isinstance(source, str | os.PathLike):
        frame = as_frame(source)
        table = _typed(read_frame(frame), codes, categorical, text, like, frame.attrs)
        return table.set_axis(frame.index)

    path = Path(source).expanduser()
    predictors = frozenset(name_key(column.name) for column in like)
    wanted = predictors.union(map(name_key, as_list(needed)))
    try:
        raw = read_file(path, Request(sheet, encoding, wanted, predictors))
        if not raw.columns or not len(raw.columns[0]):
            raise InputError("It has no rows of data.")
        table = _typed(raw, codes, categorical, text, like, {})
        pa.default_memory_pool().release_unused()
        return table
    except FileNotFoundError as error:
        raise InputError(f"There is no file {source}. Check its name and folder.") from error
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise InputError(f"{source} does not fit in memory. Use a part of it.") from error
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def _typed(
    raw: Raw,
    missing: list[str],
    categorical: Names | None,
    text: Names | None,
    like: Sequence[Column],
    earlier: dict[Any, Any],
) -> pd.DataFrame:
    """`earlier` holds the `attrs` of a frame, which may have come from a file."""
    names = unique_names(raw.names)
    coded = {
        *match_columns(categorical, names, "--categorical"),
        *(names[i] for i in raw.categorical),
    }
    coded.update(earlier.get("categorical", ()))
    free = set(match_columns(text, names, "--text"))
    models = dict(zip(locate([column.name for column in like], names), like, strict=True))
    typist = Typist(raw, missing)
    columns, relabelled = {}, []
    for at, name in enumerate(names):
        cells, raw.columns[at] = raw.columns[at], None  # let go of the text once it is typed
        if at in raw.value_labels:
            labelled = _labelled(cells, raw.value_labels[at], missing, models.get(at))
            if labelled is not None:
                cells = labelled
                coded.add(name)
                relabelled.append(name)
        if name in free:
            columns[name] = typist.free_text(cells)
        elif at in models:
            columns[name] = typist.like(name, cells, models[at])
        elif name in coded:
            columns[name] = typist.labels(name, cells)
        else:
            columns[name] = typist.infer(name, cells)

    notes = raw.notes + _sentences(typist.notes)
    renamed = [new for old, new in zip(raw.names, names, strict=True) if tidy(old) != new]
    if renamed and any(raw.names):
        notes.append(f"Blank or repeated names became {listing(renamed)}.")
    if typist.decimal == ",":
        notes.append("Numbers have a decimal comma.")
    if relabelled:
        notes.append(f"Codes were replaced by the file's labels for them in {listing(relabelled)}.")
    warnings = [*earlier.get("warnings", ()), *raw.warnings, *_sentences(typist.warnings)]
    table = _frame_of(columns)
    table.attrs = {
        **earlier,
        "notes": list(dict.fromkeys([*earlier.get("notes", ()), *notes, *warnings])),
        "warnings": list(dict.fromkeys(warnings)),
        "decimal": typist.decimal or earlier.get("decimal", "."),
        "missing": list(dict.fromkeys([*earlier.get("missing", ()), *missing])),
        "categorical": sorted(
            name for name in coded.intersection(names) if columns[name].dtype == "str"
        ),
    }
    for key, found in (
        ("labels", {names[at]: label for at, label in raw.labels.items()}),
        ("units", {names[at]: unit for at, unit in raw.units.items()} | typist.units),
        ("day_first", typist.orders),
        ("strays", typist.strays),
        ("repeated", repeated_names(raw.names, names)),
    ):
        table.attrs[key] = {**earlier.get(key, {}), **found}
    return table


def _frame_of(columns: dict[str, Any]) -> pd.DataFrame:
    """The same as `pd.DataFrame(columns)`, which takes seconds over a very wide table."""
    by_dtype: dict[Any, list[str]] = {}
    for name, cells in columns.items():
        by_dtype.setdefault(cells.dtype if isinstance(cells, np.ndarray) else None, []).append(name)
    others = by_dtype.pop(None, [])
    parts = [
        pd.DataFrame(np.stack([columns[name] for name in names]).T, columns=names, copy=False)
        for names in by_dtype.values()
    ]
    parts.append(pd.DataFrame({name: columns[name] for name in others}, copy=False))
    return pd.concat(parts, axis=1).reindex(columns=list(columns))


def _labelled(
    cells: Cells, labels: dict[Any, str], missing: list[str], model: Column | None
) -> Cells | None:
    """Codes as their labels, if each has one. A scale with labels at its ends stays a number."""
    by_code = {"": ""} | {level_name(code): tidy(label) for code, label in labels.items()}
    codes = declared_empty(as_text(cells).fill_null("").to_pylist(), missing)
    present = set(codes)
    if model:
        fits = bool(set(model.levels).intersection(by_code.values()) - present)
    else:
        fits = present <= by_code.keys() and len({by_code[code] for code in present}) == len(
            present
        )
    return text_column(by_code.get(code, code) for code in codes) if fits else None


def _sentences(columns_by_sentence: dict[str, list[str]]) -> list[str]:
    return [
        f"In {listing(dict.fromkeys(names))}: {sentence[0].lower()}{sentence[1:]}."
        for sentence, names in columns_by_sentence.items()
    ]
