"""`fewer demo`."""

import filecmp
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

    from fewer.api import folders
    from fewer.files import replacing_file
    from fewer.tables import write_csv

    bundled, table = load_breast_cancer(as_frame=True), out / "breast-cancer.csv"
    folders.check_folder(out, folders.STUDY, [])
    with replacing_file(table) as draft:
        write_csv(bundled.data.assign(diagnosis=bundled.target_names[bundled.target]), draft)
        if table.exists() and not filecmp.cmp(table, draft, shallow=False):
            raise folders.not_ours(table)
    tell([f"Running: fewer study {table} --target diagnosis --out {out}"])
    study.run(table, target=["diagnosis"], out=out, as_json=as_json, **options)
