"""A program that reads only the exported files reaches the model's own verdicts."""

from xml.etree import ElementTree

import numpy as np
import owlready2
import pandas as pd
import pyagrum
import pytest

import fewer
from fewer.models.exports import export
from fewer.models.exports.verdicts import raw_rule
from fewer.outcomes.decision import FLOOR, Decision


def echoes(n_rows, seed, shares):
    """Questions that repeat each other, so that raw probabilities are far from calibrated."""
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), n_rows, p=shares)
    signal = y + rng.normal(size=n_rows)
    answers = {f"q{i}": np.digitize(signal + rng.normal(0, 0.7, n_rows), [0, 1]) for i in range(6)}
    table = pd.DataFrame(answers).map("abc".__getitem__)
    return table.assign(ill=np.array(["no", "yes", "very"])[y])


def fitted(shares, **options):
    options |= {"learners": "naive", "selectors": "all", "folds": 3, "progress": False}
    model = fewer.study(echoes(900, 0, shares), "ill", **options).model
    rows = echoes(150, 1, shares)[model.columns]
    return model, rows.mask(np.random.default_rng(0).random(rows.shape) < 0.25)


def inferred(model, rows, file):
    """Each row's probabilities by pyAgrum, and its number of answers."""
    export(model, "xmlbif", file)
    network = pyagrum.loadBN(str(file))
    engine, found = pyagrum.LazyPropagation(network), []
    for _, row in rows.iterrows():
        engine.setEvidence(row.dropna().to_dict())
        found.append(engine.posterior("ill").tolist())
    return pd.DataFrame(found, columns=network.variable("ill").labels()), rows.count(axis=1)


def properties(file):
    texts = (own.text for own in ElementTree.parse(file).findall("NETWORK/PROPERTY"))
    return dict(text.split(" = ", 1) for text in texts)


@pytest.mark.parametrize("options", [{}, {"positive": "no", "prevalence": 0.1}])
def test_the_cutoffs_of_both_files_give_the_models_verdicts(tmp_path, options):
    model, rows = fitted([0.8, 0.2], **options)
    raw, answers = inferred(model, rows, tmp_path / "model.bifxml")
    export(model, "owl", tmp_path / "model.owl")
    with (tmp_path / "model.owl").open("rb") as file:
        ontology = owlready2.World().get_ontology("urn:test").load(fileobj=file, only_local=True)
    (application,) = ontology.search(iri="*#questionnaire")
    rules = {rule.answers[0]: rule for rule in application.decidesBy}
    positive, listed = rules[6].flags[0].label[0], properties(tmp_path / "model.bifxml")
    flagged, is_whole = model.predict(rows) == positive, answers == 6

    assert 0 < flagged[is_whole].mean() < 1
    assert ((raw[positive] >= application.cutoff[0]) == flagged)[is_whole].all()
    assert ((raw[positive] >= [rules[count].flagsFrom[0] for count in answers]) == flagged).all()
    assert all(float(listed[f"cutoff {n}"]) == rule.flagsFrom[0] for n, rule in rules.items())
    assert "raw scale" in listed["scale"] and application.comment == [listed["scale"]]


def test_the_weights_of_three_classes_give_the_models_verdicts(tmp_path):
    model, rows = fitted([0.6, 0.3, 0.1])
    raw, answers = inferred(model, rows, tmp_path / "model.bifxml")
    listed = properties(tmp_path / "model.bifxml")
    weights = np.array([listed[f"class weights {count}"].split() for count in answers], float)
    assert (raw.idxmax(axis=1) != model.predict(rows)).any()
    assert (((raw + FLOOR) * weights).idxmax(axis=1) == model.predict(rows)).all()


@pytest.mark.parametrize("cutoff", [0.0, 0.02, 0.3, 0.97, 1.0])
def test_any_calibration_has_a_raw_cutoff(cutoff):
    rng = np.random.default_rng(0)
    risks = np.r_[0, 1, rng.random(300) ** 3]
    for slope in (0.0, *rng.lognormal(0, 1, 20)):
        decision = Decision(slope, tuple(rng.normal(0, 2, 2)), int(rng.integers(2)), cutoff)
        raw = np.column_stack([1 - risks, risks])[:, :: 1 if decision.positive else -1]
        flagged = decision.labels(decision.apply(raw)) == decision.positive
        np.testing.assert_array_equal(risks >= raw_rule(decision).cutoff, flagged)
