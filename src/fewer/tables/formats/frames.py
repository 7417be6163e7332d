"""Tables whose columns have types already: frames in memory, Parquet and Feather."""

import numpy as np
import pandas as pd
import pyarrow as pa

from fewer.tables.columns import cell_text, without_attrs
from fewer.tables.limits import check_bytes, check_shape
from fewer.tables.raw import Cells, Raw, text_column


def read_frame(frame: pd.DataFrame) -> Raw:
    check_shape(*frame.shape)
    bare = without_attrs(frame)
    columns: dict[int, Cells] = {}
    by_dtype: dict[np.dtype, list[int]] = {}
    for at, dtype in enumerate(frame.dtypes.tolist()):
        if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
            by_dtype.setdefault(dtype, []).append(at)
        else:
            columns[at] = _as_arrow(bare.iloc[:, at])
    for positions in by_dtype.values():
        columns.update(zip(positions, bare.take(positions, axis=1).to_numpy().T, strict=True))
    names = [str(name) for name in frame.columns.tolist()]
    return _with_categories(names, [columns[at] for at in range(len(names))])


def read_arrow(content: bytes) -> Raw:
    if content.startswith(b"ARROW1"):
        file = pa.ipc.open_file(content)
        batches, rows, size = [], 0, 0
        for batch in map(file.get_batch, range(file.num_record_batches)):
            rows, size = rows + batch.num_rows, size + batch.nbytes
            check_shape(rows, batch.num_columns)
            check_bytes(size)
            batches.append(batch)
        table = pa.Table.from_batches(batches, file.schema)
    else:
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(pa.BufferReader(content))
        about = file.metadata
        check_shape(about.num_rows, about.num_columns)
        check_bytes(sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)))
        table = file.read()
    kept = [
        at for at, name in enumerate(table.column_names) if not name.startswith("__index_level_")
    ]
    table = table.select(kept)
    return _with_categories(table.column_names, table.columns)


def _as_arrow(cells: pd.Series) -> pa.ChunkedArray:
    try:
        column = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # cells of several types
        return text_column(map(cell_text, cells.tolist()))
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def _with_categories(names: list[str], columns: list[Cells]) -> Raw:
    raw = Raw(names, columns)
    for at, cells in enumerate(columns):
        if isinstance(cells, pa.ChunkedArray) and pa.types.is_dictionary(cells.type):
            raw.categorical.add(at)
            columns[at] = cells.cast(cells.type.value_type)
    return raw
