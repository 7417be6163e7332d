"""A model file, altered and given a right checksum again, predicts or is refused."""

import copy
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewer
from fewer.models import storage

STORED = sorted((Path(__file__).parents[1] / "models" / "stored").glob("*.fewer"))
VALUES = [None, True, -1, 0, 1, 2, 3, 255, 2**31, 2**70, 0.5, -1e308, float("nan"), "", "x", []]
TYPES = [bool, np.uint8, np.int32, np.int64, np.uint64, np.float32, float, ">f8", complex, "U3"]


def rows_for(model):
    """Enough rows for the kernels that sweep whole trees, with empty, new and far-off cells."""
    rng, table = np.random.default_rng(0), {}
    for column in model.inputs:
        if column.kind == "category":
            table[column.name] = rng.choice([*column.levels, "new", None], 300)
            continue
        cells = rng.choice([*np.linspace(column.low, column.high, 20), np.nan, -1e4], 300)
        table[column.name] = pd.to_datetime(cells, unit="D") if column.kind == "date" else cells
    return pd.DataFrame(table)


def unpacked(path):
    with zipfile.ZipFile(path) as archive:
        names = [f"{number}.npy" for number in range(len(archive.namelist()) - 2)]
        arrays = [np.load(io.BytesIO(archive.read(name))) for name in names]
        return json.loads(archive.read("model.json")), arrays


def pack(path, stored, arrays):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", document := json.dumps(stored).encode())
        archive.writestr("checksum.txt", storage._checksum(document, arrays))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w") as member:
                np.save(member, array)


def one_of(choices, rng):
    return choices[rng.integers(len(choices))]


def slots(node):
    """Every (container, key) in a tree of JSON."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [slot for key in keys for slot in [(node, key), *slots(node[key])]]


def alter_document(stored, rng):
    every_slot = slots(stored)
    (node, key), (other, other_key) = one_of(every_slot, rng), one_of(every_slot, rng)
    if rng.random() < 0.2:
        del node[key]
    else:
        node[key] = copy.deepcopy(one_of(VALUES, rng) if rng.random() < 0.7 else other[other_key])


def altered_array(array, rng):
    way = rng.integers(8)
    if array.tobytes().startswith(b'{"learner"') and way > 1:  # XGBoost's own JSON.
        alter_document(inner := json.loads(array.tobytes()), rng)
        return np.frombuffer(json.dumps(inner, separators=(",", ":")).encode(), np.uint8)
    if way == 0:
        with np.errstate(all="ignore"):
            return array.astype(one_of(TYPES, rng))
    if way == 1:
        return one_of([array[:-1], array[:0], array[..., :1], array[None], array.T], rng)
    if way == 2:
        return one_of([array[::-1], np.concatenate([array, array]), array.ravel()], rng)
    cells = array.copy().ravel()
    at = rng.integers(min(len(cells), one_of([4, 100, 1 << 30], rng)) or 1)
    if way < 5:
        extremes = [np.nan, np.inf, -np.inf, 1e308, -1, 0] if cells.dtype == float else [-1, 0, 99]
        cells[at : at + 1] = np.array(one_of(extremes, rng)).astype(cells.dtype)
    elif len(cells):
        cells[at : at + 1].view(np.uint8)[rng.integers(cells.itemsize)] ^= 1 << rng.integers(8)
    return cells.reshape(array.shape)


@pytest.mark.parametrize("original", STORED, ids=lambda path: path.stem)
def test_altered_models(original, trials, tmp_path):
    parts, path = unpacked(original), tmp_path / "model.fewer"
    rows = rows_for(fewer.load(original))
    for rng in trials(25):
        stored, arrays = copy.deepcopy(parts)
        if rng.random() < 0.4:
            alter_document(stored, rng)
        else:
            at = rng.integers(len(arrays))
            arrays[at] = altered_array(arrays[at], rng)
        pack(path, stored, arrays)
        with trials.refusable():
            model = fewer.load(path)
            assert len(model.as_table(model.apply(rows))) == len(rows)


def test_a_model_from_a_later_xgboost_is_refused(monkeypatch):
    monkeypatch.setattr("xgboost.__version__", "3.0.5")
    with pytest.raises(fewer.InputError, match=r"needs XGBoost 3\.2"):
        fewer.load(STORED[0].with_name("1-xgboost.fewer"))
