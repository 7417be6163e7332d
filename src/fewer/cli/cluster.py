"""`fewer cluster`."""

from pathlib import Path
from typing import Unpack

from fewer.cli.options import AsJson
from fewer.cli.output import tell, warn
from fewer.options import ClusterOptions


def run(
    table: Path,
    /,
    *,
    method: str = "integer-p",
    taxonomy: Path | None = None,
    out: Path = Path("fewer-clusters"),
    as_json: AsJson = False,
    **options: Unpack[ClusterOptions],
) -> None:
    """Group columns that move together, and name one to stand for each group.

    Parameters
    ----------
    table
        The table, as you saved it. It needs no target.
    method
        integer-p, integer-v, coclust, kmeans or hierarchical.
    taxonomy
        A table of column, category, subcategory and description, for a mind map.
    out
        The folder for report.html, result.json, clusters.csv and the figures.
    """
    from fewer.api import cluster, folders, result
    from fewer.reports.clusters.wording import terminal_lines

    folders.check_folder(out, folders.CLUSTERING, [table, taxonomy, *options.values()])
    found = cluster.cluster(table, method, taxonomy=taxonomy, **options)
    found.save(out)
    print(result.as_json(found.summary) if as_json else "\n".join(terminal_lines(found.summary)))
    warn(found.warnings)
    tell([f"Report: {out / 'report.html'}"])
