"""Each format, run by the program that it is for, gives what `predict` gives."""

import pytest

from benchmarks import _engines as engines

ADDITIVE = [("spline", "two"), ("linear", "ordered"), ("spline", "count"), ("linear", "survival")]
ADDITIVE += [("linear", "many"), ("log-spline", "number"), ("points", "two")]
OTHERS = [("forest", "many"), ("boosting", "many"), ("forest", "survival"), ("boosting", "number")]
OTHERS += [("kernel", "count"), ("average", "two"), ("gaussian-nb", "many")]
OTHERS += [("tan", "two"), ("k2", "many")]
CLOSE = 1e-9


@pytest.mark.parametrize("case", ADDITIVE + OTHERS, ids=" ".join)
def test_in_chromium(model_of, rows_for, browser, case):
    model = model_of(*case)
    found = engines.in_chromium(browser, model, rows_for(model))
    assert engines.worst_error(model, rows_for(model), found) < CLOSE


@pytest.mark.parametrize("case", ADDITIVE + OTHERS, ids=" ".join)
@pytest.mark.parametrize("run", [engines.in_sqlite, engines.in_duckdb, engines.in_onnxruntime])
def test_in_databases_and_onnxruntime(model_of, rows_for, run, case):
    model = model_of(*case)
    assert engines.worst_error(model, rows_for(model), run(model, rows_for(model))) < CLOSE
