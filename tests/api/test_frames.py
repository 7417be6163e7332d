"""Frames of every type, and what scikit-learn hands to an estimator."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import fewer
from fewer import InputError
from fewer.api.predicting import predict_table
from fewer.learners import LinearClassifier
from fewer.selectors import RFE, Correlation, Importance

QUICK = {"selectors": "correlation", "learners": "linear", "folds": 2}
ROWS = 120


def moments(k):
    return pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(k * 977, "h"))


def objects(make):
    return lambda k: pd.Series([make(int(value)) for value in k], dtype=object)


def arrow(make, kind):
    return lambda k: pd.Series(pa.array([make(int(v)) for v in k], kind), dtype=pd.ArrowDtype(kind))


def polars(make, kind):
    return lambda k: pl.Series([make(int(value)) for value in k], dtype=kind)


def word(k):
    return "abcdef"[k] * 3


def day(k):
    return datetime.date(2020, 1 + k, 3)


def span(k):
    return datetime.timedelta(hours=11 * k, seconds=1)


def instant(k):
    return datetime.datetime(2020, 1 + k, 3, k, 30)


def price(k):
    return Decimal(k * 137) / 100


# Each makes a column from the whole numbers 0 to 5.
NUMBERS = {
    **{
        kind: lambda k, kind=kind: pd.Series(k).astype(kind)
        for kind in (
            "int8",
            "uint64",
            "float16",
            "Int32",
            "UInt8",
            "Float32",
            "int16[pyarrow]",
            "Sparse[float]",
        )
    },
    "float32": lambda k: pd.Series(k / 7, dtype="float32"),
    "infinite": lambda k: pd.Series(np.where(k == 5, np.inf, k / 7)),
    "datetime": moments,
    "zoned": lambda k: moments(k).dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata"),
    "seconds": lambda k: moments(k).dt.as_unit("s"),
    "months": lambda k: moments(k).dt.to_period("M"),
    "days": lambda k: moments(k).dt.to_period("D"),
    "quarters": lambda k: moments(3 * k).dt.to_period("Q"),
    "weeks": lambda k: moments(k).dt.to_period("W"),
    "timedelta": lambda k: pd.Series(pd.to_timedelta(k * 11 - 13, "h")).dt.as_unit("ns"),
    "whole days": lambda k: pd.Series(pd.to_timedelta(k, "D")),
    **{
        f"object {make.__name__}": objects(make)
        for make in (day, span, instant, price, datetime.time)
    },
    "arrow decimal": arrow(price, pa.decimal128(8, 2)),
    "arrow date": arrow(day, pa.date32()),
    "arrow time": arrow(datetime.time, pa.time32("s")),
    "arrow duration": arrow(span, pa.duration("ms")),
    "arrow timestamp": arrow(instant, pa.timestamp("ms", "Europe/Oslo")),
    **{f"polars {kind}": polars(int, kind) for kind in (pl.Int8, pl.UInt64, pl.Float32, pl.Int128)},
    "polars decimal": polars(price, pl.Decimal(8, 2)),
    "polars date": polars(day, pl.Date),
    "polars time": polars(datetime.time, pl.Time),
    "polars duration": polars(span, pl.Duration("ms")),
    "polars datetime": polars(instant, pl.Datetime("ns", "Europe/Oslo")),
}
LABELS = {
    **{
        kind: lambda k, kind=kind: pd.Series(k > 2).astype(kind)
        for kind in ("bool", "boolean", "bool[pyarrow]", "Sparse[bool]")
    },
    **{
        kind: lambda k, kind=kind: objects(word)(k).astype(kind)
        for kind in ("object", "str", "string[python]", "large_string[pyarrow]", "category")
    },
    "cut": lambda k: pd.Series(pd.cut(k, 3)),
    "interval": lambda k: pd.Series(pd.arrays.IntervalArray.from_arrays(k / 2, k / 2 + 1)),
    "coded": lambda k: pd.Series(k, dtype="category"),
    "coded floats": lambda k: pd.Series(k / 8, dtype="category"),
    "coded dates": lambda k: moments(k).astype("category"),
    "coded months": lambda k: moments(k).dt.to_period("M").astype("category"),
    "complex": lambda k: pd.Series(k * 1j),
    "bytes": objects(lambda k: word(k).encode()),
    "mixed": objects(lambda k: [1, 2.5, "three", True, "Three", day(1)][k]),
    "lists": objects(lambda k: [k, 1]),
    "tuples": objects(lambda k: (k, 1)),
    "dicts": objects(lambda k: {"a": k}),
    "arrow binary": arrow(lambda k: word(k).encode(), pa.binary()),
    "arrow dictionary": arrow(word, pa.dictionary(pa.int8(), pa.string())),
    "arrow list": arrow(lambda k: [k], pa.list_(pa.int8())),
    "polars bool": polars(lambda k: k > 2, pl.Boolean),
    **{
        f"polars {kind.base_type()}": polars(word, kind)
        for kind in (pl.String, pl.Categorical, pl.Enum(map(word, range(6))), pl.Object)
    },
    "polars binary": polars(lambda k: word(k).encode(), pl.Binary),
    "polars list": polars(lambda k: [k, 1], pl.List(pl.Int8)),
    "polars array": polars(lambda k: [k, 1], pl.Array(pl.Int8, 2)),
    "polars struct": polars(lambda k: {"a": k}, pl.Struct({"a": pl.Int8})),
}
REFUSED = {"polars Int128"}


def drawn_frame(make, random):
    """A column of this type that predicts `y`, perhaps with empty cells."""
    k = random.integers(0, 6, ROWS)
    y, cells = (k + random.normal(0, 1.5, ROWS) > 2.5).astype(int), make(k)
    gaps = np.flatnonzero(random.random(ROWS) < random.choice([0, 0.1, 0.1]))
    if isinstance(cells, pl.Series):
        if cells.dtype != pl.Object:
            cells = cells.gather([None if at in gaps else at for at in range(ROWS)])
        return pl.DataFrame({"x": cells, "y": y})
    return pd.DataFrame({"x": cells.drop(gaps).reindex(range(ROWS)), "y": y})


def saved_files(frame, folder):
    """The files that the frame's own library can write, and that Arrow itself can read."""
    for suffix in ("parquet", "csv"):
        path = folder / f"rows.{suffix}"
        try:
            if isinstance(frame, pd.DataFrame):
                getattr(frame, f"to_{suffix}")(path, index=False)
            elif frame["x"].dtype != pl.Object:
                getattr(frame, f"write_{suffix}")(path)
                if suffix == "parquet":  # Before version 26, not an array that is empty in a row.
                    pq.read_table(path)
        except (pa.ArrowException, TypeError, pl.exceptions.PolarsError):
            continue
        if path.exists():
            yield path


@pytest.mark.parametrize("kind", NUMBERS | LABELS)
def test_a_model_predicts_the_same_from_a_frame_and_from_its_files(tmp_path, kind):
    random = np.random.default_rng(list(kind.encode()))
    frame = drawn_frame((NUMBERS | LABELS)[kind], random)
    if kind in REFUSED:
        with pytest.raises(InputError, match="'x'"):
            fewer.study(frame, "y", progress=False, **QUICK)
        return
    model = fewer.study(frame, "y", progress=False, **QUICK).model
    assert (model.inputs[0].kind == "category") == (kind in LABELS)
    expected = model.predict_proba(fewer.read_table(frame))
    assert np.ptp(expected[:, 1]) > 0.2
    assert_allclose(model.predict_proba(frame), expected, atol=1e-9)
    model.save(tmp_path / "model.fewer")
    for path in saved_files(frame, tmp_path):
        found, _ = predict_table(tmp_path / "model.fewer", path, [], {})
        assert_allclose(found["p_1"], expected[:, 1], atol=1e-6, err_msg=path.name)
    if kind != "complex":
        alone = LinearClassifier().fit(frame[["x"]], frame["y"])
        assert alone.columns_[0].kind == model.inputs[0].kind


@pytest.fixture
def patients(make_patients):
    table = make_patients(noise=2)
    return table.drop(columns=["died", "stay"]), table["died"]


def test_lazy_frames_are_collected(patients):
    X, y = patients
    lazy = pl.from_pandas(X).lazy()
    assert Correlation(2).fit_transform(lazy, y).columns == ["age", "dose"]
    study = fewer.StudyClassifier(**QUICK).fit(lazy, y)
    assert_array_equal(study.predict(lazy), study.predict(X))
    assert fewer.read_table(lazy).shape == X.shape


@pytest.mark.parametrize("estimator", [Correlation(), fewer.StudyClassifier(**QUICK)], ids=type)
def test_groups_may_have_gaps_but_not_another_length(patients, estimator):
    X, y = patients
    groups = [None if at % 7 == 0 else f"g{at // 3}" for at in range(len(X))]
    assert estimator.fit(X, y, groups).support_[list(X).index("age")]
    with pytest.raises(InputError, match="groups needs a value for each of the 300 rows"):
        estimator.fit(X, y, groups[:-1])


def test_a_selector_follows_a_sparse_transformer():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"town": random.integers(0, 12, 300)})
    encoder = ColumnTransformer([("towns", OneHotEncoder(), ["town"])])
    pipeline = make_pipeline(encoder, Correlation(1)).fit(X, X["town"] == 4)
    kept = pipeline.transform(X)
    assert sparse.issparse(kept)
    assert_array_equal(kept.toarray()[:, 0], X["town"] == 4)


@pytest.mark.parametrize(
    ("numbers", "labels"),
    [
        (["age", "dose", "noise0"], ["ward"]),
        (slice(1, 4), [4]),
        (
            make_column_selector(dtype_include="number"),
            make_column_selector(dtype_exclude="number"),
        ),
    ],
)
def test_a_pipeline_as_a_learner_gets_the_columns_by_name(patients, numbers, labels):
    scaled = make_pipeline(SimpleImputer(), StandardScaler())
    steps = ColumnTransformer([("n", scaled, numbers), ("l", OneHotEncoder(), labels)])
    selector = RFE(make_pipeline(steps, LogisticRegression()), 3).fit(*patients)
    assert list(selector.get_feature_names_out()) == ["age", "dose", "ward"]


def test_a_pipeline_without_an_encoder_gets_a_frame_of_numbers(patients):
    numbers = FunctionTransformer(lambda frame: frame.select_dtypes("number"))
    learner = make_pipeline(numbers, StandardScaler(), LogisticRegression())
    assert list(Importance(learner, 3).fit(*patients).get_feature_names_out()) == [
        "age",
        "dose",
        "ward",
    ]


def test_support_and_predictions_with_stray_spaces_in_names(patients):
    X, y = patients
    spaced = X.rename(columns={"age": " a", "noise1": "a ", "dose": "the  dose"})
    plain, study = (
        fewer.StudyClassifier(**QUICK).fit(table, y.rename("y ")) for table in (X, spaced)
    )
    assert_array_equal(study.support_, plain.support_)
    assert_allclose(study.predict_proba(spaced), plain.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize(
    "estimator", [Correlation(1), LinearClassifier(), fewer.StudyClassifier(**QUICK)], ids=type
)
def test_a_target_in_another_order_gets_a_warning(patients, estimator):
    X, y = patients
    with pytest.warns(UserWarning, match="another order"):
        estimator.fit(X, y.sort_values())


def test_a_selector_can_be_told_its_outcome():
    random = np.random.default_rng(0)
    y = random.integers(0, 12, 600)
    X = pd.DataFrame(
        {"odd": y % 2 + random.normal(0, 0.1, 600), "trend": y + random.normal(0, 9, 600)}
    )

    def kept(selector):
        return selector.fit(X, y).get_feature_names_out()[0]

    assert kept(Correlation(1)) == kept(Correlation(1, outcome="number")) == "trend"
    assert kept(Correlation(1, outcome="classes")) == "odd"
    assert kept(RFE("gaussian-nb", 1)) == kept(RFE([LinearClassifier()], 1)) == "odd"
    assert kept(RFE("linear", 1, metric="accuracy")) == "odd"
    with pytest.raises(InputError, match="Did you mean 'classes'"):
        kept(Correlation(1, outcome="class"))


def test_a_column_with_no_readable_cell_is_refused(patients, tmp_path):
    X, y = patients
    study = fewer.StudyClassifier(keep="ward", **QUICK).fit(X, y)
    study.model_.save(tmp_path / "model.fewer")
    recoded = X.assign(ward=np.arange(len(X)) % 3, died=y)
    for use in (
        study.model_.predict,
        lambda rows: fewer.evaluate(study.model_, rows),
        lambda rows: predict_table(tmp_path / "model.fewer", rows, [], {}),
    ):
        with pytest.raises(InputError, match=r"300 filled cells of column 'ward'.*'east'"):
            use(recoded)
    assert len(study.model_.predict(recoded[:19])) == 19
    assert len(study.predict(recoded)) == len(
        LinearClassifier().fit(X, y).predict(recoded[list(X)])
    )
    with pytest.raises(InputError, match=r"that the model knows\. Check --target"):
        fewer.evaluate(study.model_, X.assign(died="maybe"))
