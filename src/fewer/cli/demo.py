"""`fewer demo`."""

import filecmp
from pathlib import Path

from fewer.cli.options import AsJson, Running, keywords
from fewer.cli.output import tell
from fewer.cli.study import study_and_save


def run(
    *, out: Path = Path("fewer-demo"), as_json: AsJson = False, running: Running | None = None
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
    study_and_save(table, "diagnosis", out, as_json, keywords(running))
