"""`fewer study`."""

from pathlib import Path
from typing import Any

from fewer.cli.options import AsJson, Method, Running, Scope, Scoring, keywords
from fewer.cli.output import tell, warn
from fewer.cli.reading import Reading

DEFAULT_FOLDER = Path("fewer-out")


def run(
    table: Path,
    /,
    *,
    target: str,
    out: Path = DEFAULT_FOLDER,
    as_json: AsJson = False,
    reading: Reading | None = None,
    scope: Scope | None = None,
    method: Method | None = None,
    scoring: Scoring | None = None,
    running: Running | None = None,
) -> None:
    """Find the fewest columns that predict a target as well as any.

    Parameters
    ----------
    table
        The table, as you saved it.
    target
        The column to predict: classes or a number.
    out
        The folder for report.html, result.json, candidates.csv and model.fewer.
    """
    study_and_save(table, target, out, as_json, keywords(reading, scope, method, scoring, running))


def study_and_save(
    table: Path, target: Any, out: Path, as_json: bool, options: dict[str, Any]
) -> None:
    from fewer.api import result, studying
    from fewer.files import check_writable
    from fewer.reports.wording import terminal_lines

    check_writable(out)
    found = studying.study(table, target, **options)
    found.save(out)
    print(result.as_json(found.summary) if as_json else "\n".join(terminal_lines(found.summary)))
    warn(found.warnings)
    tell([f"Report: {out / 'report.html'}", f"Model:  {out / 'model.fewer'}"])
