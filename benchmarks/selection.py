"""ReliefF and mRMR against fast-select, and Boruta against BorutaPy, on one thread."""

from functools import partial

import fast_select
import numba
import numpy as np
import pandas as pd
from boruta import BorutaPy
from sklearn.ensemble import RandomForestClassifier

import fewer
from benchmarks._tables import DATA, whole  # noqa: F401 - marks the need for tables.
from benchmarks.timing import print_table, seconds
from fewer.binning import MDLDiscretizer
from fewer.selectors import MRMR, Boruta, ReliefF

ROUNDS = 15


def tables():
    for name in ("breast-cancer", "copd", "madelon"):
        table, y = whole(name)
        yield name, table.to_numpy(float), np.unique(y, return_inverse=True)[1]
    for shape in ((100, 12), (5_000, 12), (100, 1_000)):
        random = np.random.default_rng(0)
        X, y = random.normal(size=shape), random.integers(0, 2, shape[0])
        X[:, :12] += y[:, None]
        yield "simulated", X, y


def rows():
    numba.set_num_threads(1)
    for name, X, y in tables():
        # fast-select's mRMR needs levels. It is given them for free; our time includes cutting.
        levels = MDLDiscretizer().fit_transform(X, y).astype(np.int32)
        forest = RandomForestClassifier(max_depth=5)
        for ours, peer, peer_table, repeats in (
            (
                ReliefF(10),
                fast_select.ReliefF(10, n_neighbors=10, backend="cpu", n_jobs=1, discrete_limit=1),
                X,
                7,
            ),
            (MRMR(10), fast_select.mRMR(10, backend="cpu"), levels, 7),
            (
                Boruta(max_rounds=ROUNDS),
                BorutaPy(forest, n_estimators=100, max_iter=ROUNDS + 1),
                X,
                1,
            ),
        ):
            ours.fit(X[::10], y[::10])
            own, other = (
                seconds(partial(ours.fit, X, y), repeats),
                seconds(partial(peer.fit, peer_table, y), repeats),
            )
            yield (
                f"{name}, {len(y):,} x {X.shape[1]}",
                type(ours).__name__,
                f"{own * 1000:.1f} ms",
                f"{other / own:.1f}x",
            )


def selections():
    """`select` without a size, which then comes from cross-validation or the selector's rule."""
    for selector, shape in (
        ("correlation", (50_000, 30)),
        ("mrmr", (50_000, 30)),
        ("rfe-boosting", (200, 20_000)),
        ("boruta", (200, 20_000)),
    ):
        random = np.random.default_rng(0)
        X = random.normal(size=shape).round(3)
        risk = X[:, :6] @ np.linspace(1.2, 0.2, 6) + X[:, 0] * X[:, 1]
        table = pd.DataFrame(X).add_prefix("c").assign(y=risk + random.logistic(size=len(X)) > 0)
        select = partial(fewer.select, target="y", selector=selector, jobs=1, progress=False)
        select(table.iloc[:100, -8:])
        yield selector, f"{shape[0]:,} x {shape[1]:,}", f"{seconds(partial(select, table)):.1f}"


def main():
    print_table(("table", "selector", "fewer", "peer, as a multiple"), rows())
    print_table(("selector", "table", "seconds"), selections())
