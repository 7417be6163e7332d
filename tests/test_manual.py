"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewer.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Examples that never end, or that need a public table.
NOT_RUN = re.compile(r"fewer serve|who-gho|sms-|icu-")
WITH_EXAMPLES = "walkthroughs python protocols questionnaire validation papers/comparison"
WITH_EXAMPLES += " papers/coclust papers/integer-programs papers/bayesian-networks"


@pytest.fixture
def example_tables(make_patients, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients = make_patients(140, noise=2)
    patients.to_csv("patients.csv", index=False)
    X, blur = (
        patients.drop(columns=["died", "stay"]),
        np.random.default_rng(1).normal(0, 0.4, (140, 32)),
    )
    frame = pd.DataFrame(np.tile(X[["noise0", "noise1"]], 16) + blur).add_prefix("lab")
    frame.assign(died=patients["died"]).to_csv("table.csv", index=False)
    make_patients(60, seed=1, noise=2).assign(code=range(60)).to_csv(
        "new-patients.csv", index=False
    )
    x, y, rain, noise = np.random.default_rng(0).random((4, 140))
    sites = patients[["age", "dose"]].assign(x=x, y=y, rain=rain, cloud=rain + noise / 3)
    sites.assign(species_a=patients["died"] == "yes", species_b=rain > noise).to_csv(
        "sites.csv", index=False
    )
    return {"frame": frame, "X": X, "y": patients["died"], "rows": X[:5]}


@pytest.mark.parametrize("name", WITH_EXAMPLES.split())
def test_examples_run(example_tables, name):
    names, ran = example_tables, 0
    for language, file, code in re.findall(
        r"```(\w+) ?(\S*)\n(.*?)```", (ROOT / "docs" / f"{name}.md").read_text("utf-8"), re.S
    ):
        if file:
            Path(file).write_text(code)
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                assert NOT_RUN.search(line) or main(shlex.split(line, comments=True)[1:]) == 0, line
        ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings
            ]


def test_the_demo_runs(tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path)]) == 0
    assert re.match(
        r"\d of 30 columns predict diagnosis with AUC 0\.9[89]", capsys.readouterr().out
    )
