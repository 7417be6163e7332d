import numpy as np
import pytest
from scipy import stats

from fewer.measures.logistic_fit import hosmer_lemeshow, likelihood_ratio, nagelkerke

# 10 of 50 unexposed and 30 of 50 exposed fall ill; the best fit gives each its group's rate.
ILL = np.repeat([1, 0, 1, 0], [10, 40, 30, 20])
RISKS = np.repeat([0.2, 0.6], 50)
FITTED = np.column_stack([1 - RISKS, RISKS])


def test_with_one_yes_or_no_column_the_likelihood_ratio_is_the_g_test():
    g = stats.chi2_contingency([[10, 40], [30, 20]], correction=False, lambda_="log-likelihood")
    assert likelihood_ratio(ILL, FITTED, 1) == pytest.approx((g.statistic, 1, g.pvalue))


def test_nagelkerke_by_its_definition():
    null, fitted = 0.4**40 * 0.6**60, 0.2**10 * 0.8**40 * 0.6**30 * 0.4**20
    expected = (1 - (null / fitted) ** 0.02) / (1 - null**0.02)
    assert nagelkerke(ILL, FITTED) == pytest.approx(expected)


def test_hosmer_lemeshow_is_pearsons_test_on_tenths_of_risk():
    random = np.random.default_rng(0)
    risks = np.sort(random.random(500))
    happened = random.random(500) < risks**1.3
    observed, expected = (cells.reshape(10, 50).sum(axis=1) for cells in (happened, risks))
    test = stats.chisquare([*observed, *(50 - observed)], [*expected, *(50 - expected)], ddof=11)
    assert hosmer_lemeshow(happened, risks) == pytest.approx((test.statistic, 8, test.pvalue))


def test_two_distinct_risks_leave_nothing_to_test():
    assert np.isnan(hosmer_lemeshow(ILL == 1, RISKS).p)
