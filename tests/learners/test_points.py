"""Point scores: the search against brute force, and cards whose truth is known."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from fewer import InputError
from fewer.learners import PointsClassifier, PointsSurvival
from fewer.learners.names import as_learner
from fewer.learners.points.descent import best_bands, workspace
from fewer.learners.points.limits import round_numbers
from fewer.learners.points.slots import WIDTH
from fewer.outcomes.classes import Classes


def lines(model, column):
    own = model.card_[model.card_["column"] == column]
    return dict(zip(own["when"], own["points"], strict=True))


@pytest.fixture(scope="module")
def truth():
    """A table, and the log odds of a card with known bands."""
    rng, n = np.random.default_rng(0), 8_000
    X = pd.DataFrame(rng.normal(size=(n, 3))).add_prefix("noise")
    X["age"], X["sodium"] = rng.uniform(30, 90, n), rng.normal(140, 6, n).round()
    X["ward"] = rng.choice(list("abcde"), n)
    score = 1.0 * (X["age"] >= 50) + (X["age"] >= 75) + 2 * X["ward"].isin(["b", "e"])
    score += 2 * (X["sodium"] < 135) + (X["sodium"] >= 145)
    return X, 0.8 * score.to_numpy() - 2.5


def check_true_card(model):
    assert set(model.card_["column"]) == {"age", "sodium", "ward"}
    unit = lines(model, "age")["50 to below 75"]
    true = {
        "age": {"below 50": 0, "50 to below 75": unit, "75 or more": 2 * unit},
        "sodium": {"below 135": 2 * unit, "135 to below 145": 0, "145 or more": unit},
        "ward": {"a, c, d": 0, "b, e": 2 * unit},
    }
    for column, own in true.items():
        assert dict(list(lines(model, column).items())[:-1]) == own


@given(st.integers(0, 10_000))
def test_a_columns_bands_and_points_are_the_best_of_all(seed):
    rng, count, work = np.random.default_rng(seed), 6, workspace(1, 3, 3)
    work.targets[:], work.weights[:] = rng.normal(1, 1, WIDTH), rng.exponential(size=WIDTH)
    work.order[:count], prices = rng.permutation(count), rng.exponential(0.1, WIDTH)
    order = work.order[:count]
    paid = best_bands(work, count, prices, -0.2, 0.7)

    every = np.array([*product(range(4), repeat=count), work.tried[order]])
    opens = np.diff(every) != 0
    costs = (0.7 * every - 0.2 - work.targets[order]) ** 2 @ work.weights[order] / 2
    costs = np.where(opens.sum(axis=1) < 3, costs + opens @ prices[order[1:]], np.inf)
    assert costs[-1] == pytest.approx(costs.min())
    assert paid == pytest.approx(opens[-1] @ prices[order[1:]])


@given(st.integers(-3_000, 3_000), st.integers(1, 400), st.integers(-8, 8))
def test_a_limit_is_the_roundest_number_of_its_window(low, width, power):
    def roundness(whole):
        return max(step for step in (1, 5, 10, 50, 100, 500, 1_000) if whole % step == 0)

    inside = {float(f"{whole}e{power}"): whole for whole in range(low + 1, low + width + 1)}
    (limit,), _ = round_numbers(np.array([float(f"{low}e{power}")]), np.array([max(inside)]))
    assert roundness(inside[limit]) == max(map(roundness, inside.values()))


def test_a_true_card_is_found(truth):
    X, log_odds = truth
    model = PointsClassifier().fit(X, np.random.default_rng(1).random(len(X)) < expit(log_odds))
    check_true_card(model)
    risks = model.predict_proba(X)[:, 1]
    assert np.abs(risks - expit(log_odds)).max() < 0.03
    np.testing.assert_allclose(model.risk_table()[model.predict_points(X)], risks)


def test_a_true_card_of_incidence_is_found_among_competing_events(truth):
    """As in Fine and Gray (1999), the incidence by `t` is `1 - (1 - p + p exp(-t)) ** ratio`."""
    (X, log_odds), rng = truth, np.random.default_rng(1)
    ratios, draws = np.exp(log_odds), rng.random(len(X))
    has_event = draws < 1 - 0.5**ratios
    times = -np.log(np.where(has_event, 2 * (1 - draws) ** (1 / ratios) - 1, rng.random(len(X))))
    censored = rng.uniform(0, 4, len(X))
    y = np.rec.fromarrays([(2 - has_event) * (times < censored), np.minimum(times, censored)])
    model = PointsSurvival().fit(X, y)
    check_true_card(model)
    risks = model.risk_table(1.0)[model.predict_points(X)]
    assert np.abs(risks - (1 - (0.5 + 0.5 / np.e) ** ratios)).max() < 0.03


def test_a_weight_of_two_is_two_rows(truth):
    (X, log_odds), rng = (own[:500] for own in truth), np.random.default_rng(2)
    y, counts = rng.random(500) < expit(log_odds), rng.integers(0, 4, 500)
    weighted = PointsClassifier(2).fit(X, y, counts)
    repeated = PointsClassifier(2).fit(X.loc[X.index.repeat(counts)], y.repeat(counts))
    pd.testing.assert_frame_equal(weighted.card_, repeated.card_)
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X))


def test_what_is_not_known_is_average_unless_training_shows_otherwise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"smokes": rng.integers(2, size=4_000), "test": rng.normal(size=4_000)})
    was_skipped = rng.random(4_000) < 0.2
    y = rng.random(4_000) < expit(2 * X["smokes"] + 2 * was_skipped - 1.5)
    model = PointsClassifier().fit(X.assign(test=X["test"].mask(was_skipped)), y)
    assert lines(model, "test")["not known"] == lines(model, "smokes")["1 or more"]
    unasked = X.assign(test=X["test"].mask(was_skipped), smokes=np.nan)
    assert model.predict_proba(unasked)[:, 1].mean() == pytest.approx(y.mean(), abs=0.05)


def test_answers_that_are_not_known_do_not_pile_up_to_a_high_risk():
    rng = np.random.default_rng(0)
    X, gaps = rng.normal(size=(4, 2_000, 5)), []
    for own in X:
        times = rng.exponential(20 * np.exp(-0.8 * own.sum(axis=1)))
        model = PointsSurvival().fit(own, np.rec.fromarrays([times < 1, times.clip(max=1)]))
        risk = model.predict_risk(np.full((1, 5), np.nan), 1)[0]
        gaps.append(np.log(risk / (times < 1).mean()))
    assert abs(np.mean(gaps)) < 0.4


def test_dates_have_round_limits_or_groups_of_weekdays():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(3_650, size=(6_000)), "D")
    X = pd.DataFrame({"born": days, "seen": rng.permutation(days)})
    log_odds = 2 * (X["born"] >= "2020-01-01") + 2 * (X["seen"].dt.day_of_week > 4) - 2
    model = PointsClassifier().fit(X, rng.random(6_000) < expit(log_odds))
    assert [*lines(model, "born")] == ["before 2020-01-01", "2020-01-01 or later", "not known"]
    assert [*lines(model, "seen")] == ["on Monday to Friday", "on Saturday to Sunday", "not known"]


def test_times_of_day_are_written_as_on_a_clock():
    rng = np.random.default_rng(0)
    minutes = rng.integers(24 * 60, size=3_000)
    X = pd.DataFrame({"at": pd.to_timedelta(minutes, "m")})
    model = PointsClassifier().fit(X, rng.random(3_000) < np.where(minutes < 12 * 60, 0.1, 0.7))
    assert [*lines(model, "at")] == ["below 12:00:00", "12:00:00 or more", "not known"]
    before, noon = model.predict_points(pd.DataFrame({"at": ["11:59:59", "12:00:00"]}))
    assert before < noon


def test_the_best_of_many_useless_columns_gets_no_points():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1_000, 60))).add_prefix("x")
    model = PointsClassifier().fit(X, rng.random(1_000) < expit(X["x7"] ** 2 - 1.5))
    assert set(model.card_["column"]) == {"x7"}


def test_a_limit_is_never_a_value_that_32_bits_hold_just_below_it():
    doses = np.random.default_rng(0).integers(1, 200, 4_000) / 10
    for limit in (0.7, 0.9, 1.3):
        cells = np.where(doses < 10, np.float32(limit), doses / 100).astype(np.float32)
        (found,) = PointsClassifier().fit(cells[:, None], doses < 10).model_.limits
        as_read = cells.astype(str).astype(float)
        assert len(found)
        assert ((cells.astype(float)[:, None] >= found) == (as_read[:, None] >= found)).all()


def test_many_rare_levels_go_unnamed():
    rng = np.random.default_rng(0)
    codes = np.where(rng.random(2_000) < 0.5, rng.integers(4, size=2_000), np.arange(2_000) % 500)
    y = rng.random(2_000) < np.where(codes < 4, 0.1, 0.6)
    model = PointsClassifier().fit(pd.DataFrame({"code": [f"c{own}" for own in codes]}), y)
    assert [*lines(model, "code")] == ["c0, c1, c2, c3", "any other value", "not known"]
    new, rare = model.predict_points(pd.DataFrame({"code": ["new", "c499"]}))
    assert new == rare > 0


def test_other_outcomes_and_wrong_settings_are_refused_by_name():
    with pytest.raises(InputError, match=r"'points' cannot predict this target \(3 classes\)"):
        as_learner("points", Classes.of(np.arange(9) % 3, "abc"))
    with pytest.raises(InputError, match=r"'points' cannot predict this target \(number\)"):
        as_learner("points", "number")
    with pytest.raises(InputError, match="max_bands is a whole number from 2 to 4, not 5"):
        PointsClassifier(max_bands=5).fit([[0], [1]], [0, 1])
