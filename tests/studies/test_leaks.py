import numpy as np
import pandas as pd
import pytest

from fewer.data.training import Dataset
from fewer.outcomes.classes import Classes
from fewer.outcomes.number import Number
from fewer.studies.prepare.leaks import find_leaks
from fewer.tables import describe_columns, encode

ROWS = 400


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def left_out(columns, target, name="y", allowed=()):
    frame = pd.DataFrame(columns)
    frame["noise"] = np.random.default_rng(1).normal(size=len(frame))
    described, target = describe_columns(frame), np.asarray(target)
    n_classes = 0 if target.dtype == float else int(target.max()) + 1
    values = encode(frame, described).values
    data = Dataset(
        values,
        described,
        Classes.of(target.astype(int), range(n_classes)) if n_classes else Number(target),
    )
    found = find_leaks(data, name, [frame.columns.get_loc(column) for column in allowed])
    return {frame.columns[at] for at in (*found.recodes, *found.leaks)}


def test_a_level_that_plays_the_empty_cell_is_a_leak(rng):
    died = rng.random(ROWS) < 0.4
    is_known = died & (rng.random(ROWS) < 0.7)
    cause = np.where(is_known, rng.choice(["heart", "lung"], ROWS), "keine Angabe")
    assert left_out({"cause": cause}, died) == {"cause"}
    assert not left_out({"cause": cause}, died, allowed=["cause"])
    biopsy = np.where(is_known, "found", rng.choice(["clear", "unsure"], ROWS))
    assert not left_out({"biopsy": biopsy}, died)


def test_one_hot_siblings_are_the_target_whatever_their_names(rng):
    kind = rng.integers(6, size=ROWS)
    siblings = {name: kind == at for at, name in enumerate("abcde", 1)}
    siblings["e"] = 2 - siblings["e"]
    rare = {"rare": (kind > 0) & (rng.random(ROWS) < 0.4), "coin": rng.random(ROWS) < 0.5}
    assert left_out(siblings | rare, kind == 0) == set("abcde")
    assert left_out(siblings | rare, kind) == set("abcde")
    assert left_out(siblings, kind == 0, allowed=["a"]) == set("bcde")
    assert not left_out({"milk": kind == 1, **rare}, kind)


def test_siblings_are_found_by_name_when_one_was_dropped(rng):
    dummies = pd.get_dummies(rng.integers(4, size=ROWS), prefix="stage", drop_first=True)
    target = dummies.pop("stage_1")
    assert left_out(dummies, target, "stage_1") == {"stage_2", "stage_3"}
    others = {f"dx_{at}": rng.random(ROWS) < 0.2 for at in range(3)}
    assert not left_out(others, target, "dx_cancer")
    assert not left_out({"is_male": dummies["stage_2"]}, target, "is_pregnant")


def test_sparse_columns_that_tile_a_class_by_chance_stay(rng):
    mutations = {f"gene{at}": rng.random(30) < 0.06 for at in range(600)}
    assert not left_out(mutations, np.arange(30) % 2)


@pytest.mark.parametrize(
    ("target", "twin"), [("y", "y.1"), ("y_x", "y_y"), ("died.y", "died.x"), ("y", "y...7")]
)
def test_a_namesake_is_a_leak_if_it_agrees(rng, target, twin):
    y = rng.random(ROWS) < 0.5
    noisy = y ^ (rng.random(ROWS) < 0.15)
    assert left_out({twin: noisy, "test": noisy}, y, target) == {twin}
    assert left_out({twin: np.where(rng.random(ROWS) < 0.3, noisy, np.nan)}, y, target) == {twin}
    assert not left_out({twin: rng.permutation(y)}, y, target)


def test_a_merged_number_is_a_leak_and_another_axis_is_not(rng):
    y = rng.normal(size=ROWS)
    near = y + rng.normal(0, 0.3, ROWS)
    assert left_out({"bmi_y": np.where(rng.random(ROWS) < 0.8, y, near)}, y, "bmi_x") == {"bmi_y"}
    assert not left_out({"accel_y": near}, y, "accel_x")
    assert not left_out({"week_1": near}, y, "week_2")


def follow_up(rng):
    event, censoring = rng.exponential(5, ROWS), rng.uniform(0, 10, ROWS)
    return np.minimum(event, censoring), event < censoring


def test_follow_up_time_beside_an_event_is_a_leak(rng):
    time, event = follow_up(rng)
    for target, names in {
        "event": "time futime d.time fu_days FollowUpYears survival_time time_to_event duration",
        "status": "time rfstime days_to_last_followup",
        "OS_STATUS": "OS_MONTHS OS.time disease_free_months",
        "stroke": "time_to_stroke stroke_days followup_years",
    }.items():
        assert left_out(dict.fromkeys(names.split(), time), event, target) == set(names.split())
    assert not left_out({"time": time}, event, "event", allowed=["time"])


def test_other_times_are_honest(rng):
    time, event = follow_up(rng)
    honest = "time_to_surgery days_in_icu_before age_years exercise_time protime year length"
    honest += " disease_duration freetime time_since_relapse days_to_followup T"
    assert not left_out(dict.fromkeys(honest.split(), time), event, "death")
    assert not left_out({"time": time, "duration": time, "os": time}, event, "fraud")
    assert not left_out({"surgery_time": time}, event, "surgery_outcome")
    assert not left_out({"time": time[:200].repeat(2)}, np.arange(ROWS) % 2, "event")
    assert not left_out({"years": 30 + 6 * time}, event, "died")
    term = 12 * (rng.integers(1, 5, ROWS) + event)
    assert not left_out({"Time": term}, event, "Status")
