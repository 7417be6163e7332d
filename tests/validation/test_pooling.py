import numpy as np
import pytest
from scipy.special import expit, logit, ndtri

from fewer.validation import Estimate
from fewer.validation.pooling import pool

VALUES = np.array([0.71, 0.64, 0.80, 0.58, 0.75, 0.69])
ERRORS = np.array([0.15, 0.2, 0.25, 0.18, 0.3, 0.12])


def sites(there, back, errors):
    margins = ndtri(0.975) * errors
    ends = back(there(VALUES) - margins), back(there(VALUES) + margins)
    return [Estimate(*own) for own in zip(VALUES, *ends, strict=True)]


# From metafor: rma(method="REML", test="adhoc"), and predict(pi.type="Riley").
@pytest.mark.parametrize(
    ("given", "ends", "expected"),
    [
        (
            sites(logit, expit, ERRORS),
            (0, 1),
            [0.693001, 0.607192, 0.767251, 0.479095, 0.847101, 0.287885, 0.716392],
        ),
        (
            sites(np.log, np.exp, ERRORS / 4),
            (0, np.inf),
            [0.687079, 0.610627, 0.773104, 0.507775, 0.929699, 0.098781, 0.826341],
        ),
        (
            sites(np.array, np.array, ERRORS * 2),
            (),
            [0.683247, 0.316828, 1.049666, 0.287483, 1.079010, 0, 0],
        ),
    ],
)
def test_pooling_matches_metafor(given, ends, expected):
    mean, new_site, tau, i_squared = pool(given, *ends)
    assert [*mean, *new_site, tau, i_squared] == pytest.approx(expected, abs=2e-6)


def test_four_sites_give_no_range_and_a_perfect_one_still_counts():
    usual = sites(logit, expit, ERRORS)[:3]
    with_perfect = pool([*usual, Estimate(1, 0.8, 1)], 0, 1)
    assert with_perfect.new_site is None
    assert pool(usual, 0, 1).estimate.value < with_perfect.estimate.value < 0.9
