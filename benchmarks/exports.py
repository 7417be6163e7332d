"""Each export, run by the program that it is for, against `predict`; and how long it takes.

Three columns of each table get the names `a"; DROP`, `=1+1` and `</script>`, and a simulated date
is added. Of the 300 rows, most have a cell that is empty, unseen, respelt, far out or on a split.
An error is relative above 1. Times are CPU seconds on one thread.
"""

import shutil
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from sklearn.ensemble import RandomForestClassifier

import fewer
from benchmarks import _engines as engines
from benchmarks._tables import memory
from benchmarks.timing import DATA, print_table
from fewer.models.description.whole import describe
from fewer.models.exports.javascript import as_json
from fewer.models.exports.onnx import as_onnx
from fewer.models.exports.sql.query import as_sql
from fewer.models.exports.xlsx.workbook import as_xlsx

ROWS, MANY_ROWS, TRAINING_ROWS = 300, 10_000, 3_000
ODD_NAMES = ['a"; DROP', "=1+1", "</script>"]
TABLES = {
    "Ames": (
        "ames.csv",
        "SalePrice",
        "Gr Liv Area,Neighborhood,Lot Frontage,Garage Type,Year Built",
    ),
    "adult": ("adult.csv.gz", "income", "age,occupation,capital-gain,education,marital-status"),
    "SUPPORT2": ("icu-support2.csv.gz", "hospdead", "age,dzgroup,bili,scoma,meanbp,ca"),
    "PBC": ("survival/pbc.csv", "status", "age,sex,chol,bili,albumin,protime"),
}
SURVIVAL = {"follow_up": "time", "positive": "2", "horizon": "1000,2000"}
FOR_ALL = ["linear", "spline", "kernel", "distilled", "boosting", "forest", "average"]
FOR_CLASSES = ["points", "gaussian-nb", "tan", "k2"]
LEARNERS = {
    "Ames": [*FOR_ALL, "log-spline", "log-boosting"],
    "adult": FOR_ALL + FOR_CLASSES,
    "SUPPORT2": [*FOR_ALL, "extra-trees", *FOR_CLASSES],
    "PBC": [*FOR_ALL, "points"],
}


def table_of(name):
    file, target, columns = TABLES[name]
    columns, rng = columns.split(","), np.random.default_rng(0)
    table = fewer.read_table(DATA / file)
    table = table.sample(min(len(table), TRAINING_ROWS), random_state=0)
    days = rng.integers(17_000, 19_000, len(table))
    is_high = pd.factorize(table[target], sort=True)[0] >= table[target].nunique() / 2
    days -= (is_high & (rng.random(len(table)) < 0.4)) * (days % 7)  # So that the weekday tells.
    table = table.rename(columns=dict(zip(columns, ODD_NAMES, strict=False)))
    return table.assign(seen=pd.to_datetime(days, unit="D")), [*ODD_NAMES, *columns[3:], "seen"]


@memory.cache
def model_of(name, learner):
    table, columns = table_of(name)
    options = {"only": columns, "keep": columns, "folds": 2, "jobs": 1}
    options |= SURVIVAL if name == "PBC" else {}
    return fewer.study(table, TABLES[name][1], selectors="all", learners=learner, **options).model


def errors(name, page, folder):
    table, runs = table_of(name)[0], (engines.in_sqlite, engines.in_duckdb, engines.in_onnxruntime)
    worst, workbooks = np.zeros(5), {}
    for learner in LEARNERS[name]:
        model = model_of(name, learner)
        rows = engines.awkward_rows(model, table, ROWS)
        found = [*(run(model, rows) for run in runs), engines.in_chromium(page, model, rows)]
        worst[:4] = np.maximum(worst[:4], [engines.worst_error(model, rows, own) for own in found])
        if describe(model, "xlsx").parts:
            rows = engines.awkward_rows(model, table, ROWS, to_the_bit=False)
            engines.filled_workbook(model, rows).save(file := folder / f"{learner}.xlsx")
            workbooks[file] = model, rows
    worked = engines.recalculated(list(workbooks), folder)
    for (model, rows), sheets in zip(workbooks.values(), worked, strict=True):
        found = engines.predictions_in(sheets, model, ROWS)
        worst[4] = max(worst[4], engines.worst_error(model, rows, found))
    return name, len(LEARNERS[name]), *(f"{error:.0e}" for error in worst)


def cpu(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def times(learner):
    """Running includes loading the rows and preparing the query."""
    model = model_of("SUPPORT2", learner)
    rows = table_of("SUPPORT2")[0][model.columns].sample(MANY_ROWS, replace=True, random_state=0)
    query, graph = as_sql(model).decode(), as_onnx(model)
    writers = [as_sql, as_onnx, as_json, *([as_xlsx] if describe(model, "xlsx").parts else [])]
    model.predict(rows[:200])
    running = [
        cpu(model.predict, rows),
        cpu(engines.in_sqlite, model, rows, query),
        cpu(engines.in_duckdb, model, rows, query),
        cpu(engines.onnx_session(graph).run, None, engines.onnx_inputs(model, rows)),
    ]
    slowest = max(cpu(write, model) for write in writers)
    return learner, f"{len(query) / 1e6:.2f}", *(f"{own:.3f}" for own in (slowest, *running))


def against_peers(learner, peer):
    """The peers export no preprocessing, so they get encoded and filled cells."""
    import m2cgen
    from skl2onnx import to_onnx

    model, table = model_of("SUPPORT2", learner), table_of("SUPPORT2")[0]
    X = np.nan_to_num(model.encoded(table).values.T).astype(np.float32)
    peer.fit(X, table["hospdead"])
    splits = sum(len(own.data.column) for own in describe(model, "onnx").steps if own.op == "trees")
    theirs = sum(tree.tree_.node_count // 2 for tree in peer.estimators_)

    def converted():
        return to_onnx(peer, X[:1], options={"zipmap": False}).SerializeToString()

    rows = table[model.columns].sample(MANY_ROWS, replace=True, random_state=0)
    cells = {"X": np.nan_to_num(model.encoded(rows).values.T).astype(np.float32, order="C")}
    ours, its = engines.onnx_session(as_onnx(model)), engines.onnx_session(converted())
    ratios = [
        cpu(converted) / cpu(as_onnx, model),
        cpu(m2cgen.export_to_javascript, peer) / cpu(as_json, model),
        cpu(its.run, None, cells) / cpu(ours.run, None, engines.onnx_inputs(model, rows)),
    ]
    return learner, f"{splits:,}", f"{theirs:,}", *(f"{ratio:.1f}x" for ratio in ratios)


def print_errors():
    programs = "SQLite", "DuckDB", "onnxruntime", "Chromium", "LibreOffice"
    with sync_playwright() as driver, tempfile.TemporaryDirectory() as folder:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        rows = (errors(name, page, Path(folder)) for name in TABLES)
        print_table(("table", "learners", *programs), rows)


def print_times():
    print(f"\nOn SUPPORT2. The last four are for {MANY_ROWS:,} rows.")
    header = "learner", "SQL, MB", "slowest export", "predict", "SQLite", "DuckDB", "onnxruntime"
    print_table(header, map(times, ["points", "spline", "kernel", "boosting", "forest"]))


def print_peers():
    print("\nEach peer's time as a multiple of ours.")
    peer = RandomForestClassifier(min_samples_leaf=3, random_state=0)
    header = "trees", "our splits", "theirs", "skl2onnx", "m2cgen", "running skl2onnx's graph"
    print_table(header, [against_peers("forest", peer)])


def main():
    if shutil.which("chromium") and shutil.which("soffice"):
        print_errors()
    else:
        print("The errors are skipped: they need Chromium and LibreOffice.")
    print_times()
    if find_spec("skl2onnx") and find_spec("m2cgen"):
        print_peers()
