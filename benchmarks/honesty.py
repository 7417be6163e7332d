"""Does the default study's estimate hold? On pure noise, and against 20,000 fresh rows."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from sklearn.metrics import roc_auc_score

import fewer
from benchmarks.timing import print_table

FRESH_ROWS = 20_000


def on_noise(seed):
    rng = np.random.default_rng([0, seed])
    table = pd.DataFrame(rng.normal(size=(100, 1_000))).assign(
        y=rng.permutation(np.arange(100) % 2)
    )
    return fewer.study(table, "y", seed=seed, progress=False).estimate.value


def simulated(seed):
    """Correlated columns of which 3 to 10 matter, in half of the tables by a bend and a product."""
    rng = np.random.default_rng([1, seed])
    n_rows, width = (int(np.exp(rng.uniform(*np.log(ends)))) for ends in ((300, 2_000), (20, 500)))
    X = rng.normal(size=(n_rows + FRESH_ROWS, width))
    link = rng.uniform(0, 0.7)
    for column in range(1, width):
        X[:, column] = link * X[:, column - 1] + np.sqrt(1 - link**2) * X[:, column]
    causes = X[:, rng.choice(width, rng.integers(3, 11), replace=False)]
    if seed % 2:
        causes[:, 0], causes[:, 1] = 1.6 * np.abs(causes[:, 0]), causes[:, 1] * causes[:, 2]
    signal = causes @ (rng.uniform(0.4, 1, causes.shape[1]) * rng.choice([-1, 1], causes.shape[1]))
    signal, noise = signal / signal.std(), rng.logistic(size=len(X))
    true_auc, prevalence = rng.uniform(0.7, 0.9), rng.uniform(0.15, 0.5)

    def outcome(strength):
        risk = strength * signal + noise
        return risk > np.quantile(risk, 1 - prevalence)

    y = outcome(brentq(lambda s: roc_auc_score(outcome(s), signal) - true_auc, 0.1, 10, xtol=0.01))
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    return table[:n_rows], table[n_rows:]


def gap(seed):
    """The estimate less the fresh score, whether the interval holds that, and its half-width."""
    known, fresh = simulated(seed)
    result = fewer.study(known, "y", seed=seed, progress=False)
    truth = roc_auc_score(fresh["y"], result.model.predict_proba(fresh)[:, 1])
    value, low, high = result.estimate
    return value - truth, low <= truth <= high, (high - low) / 2


def rows():
    yield (
        "mean estimate on 20 tables of noise",
        f"{np.mean([on_noise(s) for s in range(20)]):.3f}",
        "0.47 to 0.53",
    )
    gaps, held, half_widths = np.array([gap(seed) for seed in range(40)]).T
    yield "mean gap on 40 simulated tables", f"{gaps.mean():+.4f}", "-0.025 to +0.010"
    yield "intervals that hold the fresh score", f"{held.mean():.1%}", "85% or more"
    yield (
        "median half-width over the gaps' spread",
        f"{np.median(half_widths) / gaps.std(ddof=1):.2f}",
        "3 or less",
    )


def main():
    print_table(("figure", "measured", "goal"), rows())
