import pytest

from fewer.measures.sample_size import for_number, for_risk, for_times


# From pmsampsize 1.1.3: the first criteria, and the rows needed in all.
@pytest.mark.parametrize(
    ("criteria", "first", "needed"),
    [
        (for_risk(0.288, 24, 0.174), [623, 662, 221], 662),
        (for_risk(0.05, 3, 0.4), [525, 78, 369], 525),
        (for_times(0.051, 30, 0.065, 2.07, 2), [5143, 1039], 5143),
        (for_number(0.2, 25, 1.9, 0.6), [918, 401, 259], 918),
        (for_number(0.05, 3, 10, 2.5), [136, 58, 237], 237),
    ],
)
def test_sizes_match_pmsampsize(criteria, first, needed):
    rows = list(criteria.values())
    assert (rows[: len(first)], max(rows)) == (first, needed)


def test_a_small_mean_needs_many_rows_to_be_known_within_a_tenth():
    by_the_normal = (1.96 * 2.5 * 0.3**0.5 / 0.1) ** 2
    assert max(for_number(0.7, 8, 1, 2.5).values()) == pytest.approx(by_the_normal, abs=4)
