"""Scott and Knott's test: groups of models whose mean scores cannot be told apart."""

from typing import Any

import numpy as np
from scipy.special import chdtrc

from fewer.arrays import Ints
from fewer.errors import InputError


def scott_knott(
    scores: Any, *, test_share: float | None = None, independent: bool = False, alpha: float = 0.05
) -> Ints:
    """Each model's group, 1 being the best, from a row of fold scores per model (larger is better).

    Folds share training rows, so their mean is less sure than that of independent runs. The
    variance is corrected for that by `test_share`, rows tested per row trained on, which by
    default is that of plain k-fold. `independent=True` gives the classic test.
    """
    table = np.asarray(scores, dtype=float)
    if table.ndim != 2 or table.shape[1] < 2 or not table.size or not np.isfinite(table).all():
        raise InputError("Scott-Knott needs a row per model, each with two or more finite scores.")
    n_models, n_folds = table.shape
    overlap = 0.0 if independent else 1 / (n_folds - 1) if test_share is None else test_share
    variance_of_mean = table.var(axis=1, ddof=1).mean() * (1 / n_folds + overlap)
    freedom = n_models * (n_folds - 1)
    order = np.argsort(-table.mean(axis=1), kind="stable")
    means, starts_group = table.mean(axis=1)[order], np.arange(n_models) == 0
    spans = [(0, n_models)]
    while spans:
        start, end = spans.pop()
        if np.isclose(means[start], means[end - 1], rtol=1e-12, atol=0):
            continue
        count, centred = end - start, means[start:end] - means[start:end].mean()
        above = np.arange(1, count)
        between = centred.cumsum()[:-1] ** 2 * count / (above * (count - above))
        variance = (centred @ centred + freedom * variance_of_mean) / (count + freedom)
        statistic = np.pi / (2 * (np.pi - 2)) * between.max() / variance
        if chdtrc(count / (np.pi - 2), statistic) < alpha:
            cut = start + int(between.argmax()) + 1
            starts_group[cut] = True
            spans += [(start, cut), (cut, end)]
    return starts_group.cumsum()[np.argsort(order)]
