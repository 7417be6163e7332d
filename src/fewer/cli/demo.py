"""`fewer demo`."""

from pathlib import Path
from typing import Unpack

from fewer.cli import study
from fewer.cli.options import AsJson
from fewer.cli.output import tell
from fewer.options import Running


def run(
    *, out: Path = Path("fewer-demo"), as_json: AsJson = False, **options: Unpack[Running]
) -> None:
    """Study scikit-learn's breast-cancer table, to see what a study gives.

    Parameters
    ----------
    out
        The folder for the table and the study's files.
    """
    from sklearn.datasets import load_breast_cancer

    from fewer.api import examples, folders

    bundled, table = load_breast_cancer(as_frame=True), out / "breast-cancer.csv"
    folders.check_folder(out, folders.STUDY, [])
    text = examples.as_csv(bundled.data.assign(diagnosis=bundled.target_names[bundled.target]))
    examples.write_unless_changed(out, {table.name: text})
    tell([f"Running: fewer study {table} --target diagnosis --out {out}"])
    study.run(table, target=["diagnosis"], out=out, as_json=as_json, **options)
