import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewer
from fewer.errors import InputError


def model_of(table, learner, target="died"):
    return fewer.study(
        table, target, only="age,dose,ward", selectors="all", learners=learner, folds=3
    ).model


@pytest.fixture(scope="module")
def saved(make_patients, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.fewer"
    model_of(make_patients(), "forest").save(path)
    return path


@pytest.mark.parametrize(
    "learner", ["linear", "spline", "forest", "boosting", "gaussian-nb", "knn", "xgboost"]
)
def test_a_saved_model_predicts_the_same(make_patients, tmp_path, learner):
    model, rows = model_of(make_patients(), learner), make_patients(seed=1)
    model.save(tmp_path / "model.fewer")
    loaded = fewer.load(tmp_path)
    assert (loaded.predict_proba(rows[rows.columns[::-1]]) == model.predict_proba(rows)).all()
    assert (loaded.estimate, loaded.classes_.tolist()) == (model.estimate, ["no", "yes"])


def test_odd_cells_are_counted_and_a_missing_column_is_named(saved):
    model = fewer.load(saved)
    prediction = model.apply(
        [{"age": 300, "dose": None, "ward": "south"}, {"age": "61", "dose": "?", "ward": "east"}]
    )
    assert np.isfinite(prediction.probabilities).all()
    assert [(note[0], note.split("(in ")[1]) for note in prediction.notes] == [
        ("2", "'dose')."),
        ("1", "'ward')."),
        ("1", "'age')."),
    ]
    with pytest.raises(InputError, match="'dose'"):
        model.predict({"age": 60, "ward": "east"})


def test_predicting_imports_neither_scikit_learn_nor_matplotlib(saved):
    code = (
        "import sys, fewer; fewer.load(sys.argv[1]).predict({'age': 1, 'dose': 1, 'ward': 'east'});"
        "print([name for name in ('sklearn', 'matplotlib') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code, saved], text=True).strip() == "[]"


@given(st.floats(0, 0.999), st.booleans())
def test_damage_is_refused_or_harmless(saved, place, truncate):
    content, path = bytearray(saved.read_bytes()), saved.with_name("damaged.fewer")
    at, row = int(place * len(content)), {"age": 70, "dose": 0, "ward": "east"}
    content[at] ^= 0x55
    path.write_bytes(content[:at] if truncate else content)
    try:
        risks = fewer.load(path).predict_proba(row)
    except InputError as error:
        assert path.name in str(error)
    else:  # A zip has bytes that no reader uses.
        assert (risks == fewer.load(saved).predict_proba(row)).all()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda stored: stored.update(format=2), "Upgrade fewer"),
        (lambda stored: stored["content"]["fields"].update(target="other"), "damaged"),
        (lambda stored: stored["content"].update(type="os:system"), "damaged"),
    ],
)
def test_an_edited_model_is_refused(saved, tmp_path, edit, message):
    with zipfile.ZipFile(saved) as original, zipfile.ZipFile(tmp_path / "edited", "w") as copy:
        stored = json.loads(original.read("model.json"))
        edit(stored)
        for name in original.namelist():
            copy.writestr(name, json.dumps(stored) if name == "model.json" else original.read(name))
    with pytest.raises(InputError, match=message):
        fewer.load(tmp_path / "edited")


def test_a_tree_that_points_outside_is_refused_despite_its_checksum(saved, tmp_path):
    model = fewer.load(saved)
    words = model.fitted.words.copy()
    words[0] += 1 << 60
    replace(model, fitted=replace(model.fitted, words=words)).save(tmp_path / "model.fewer")
    with pytest.raises(InputError, match="damaged"):
        fewer.load(tmp_path)


STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize(
    ("name", "risks"), list(json.loads((STORED / "risks.json").read_text()).items())
)
def test_stored_models_still_predict_the_same(name, risks):
    """These files stand for users' models: add to them with each format, and never remake them."""
    rows = [{"age": 75, "ward": "east"}, {"age": None, "ward": "west"}]
    assert fewer.load(STORED / f"{name}.fewer").predict_proba(rows)[:, 1] == pytest.approx(
        risks, abs=1e-6
    )
