"""`fewer cluster`."""

from dataclasses import dataclass
from pathlib import Path

from cyclopts import Parameter

from fewer.cli.options import AsJson, keywords
from fewer.cli.output import tell, warn
from fewer.cli.reading import Reading


@Parameter(name="*", group="Columns")
@dataclass
class Columns:
    only: list[str] | None = None
    """Cluster only these columns: names or patterns such as 'lab*', with commas between."""

    ignore: list[str] | None = None
    """Leave these columns out."""

    keep: list[str] | None = None
    """Let these columns take part, even if they look like ids."""


@Parameter(name="*", group="Integer programs, K-means and hierarchical")
@dataclass
class Programs:
    retain: int | None = None
    """Columns to retain. By default as many as come within --min-within of a centre."""

    clusters: int | None = None
    """The number of clusters, for integer-v, kmeans and hierarchical. By default it is chosen."""

    min_within: float | None = None
    """For integer-p: below this, a correlation to the centre is penalised. By default 0.54."""

    max_between: float | None = None
    """For integer-p: above this, a correlation of two centres is penalised. By default 0.5."""

    alphas: str | None = None
    """Weights between clusters, within them, and of the thresholds. By default 1,1,1."""

    time_limit: float | None = None
    """Seconds after which the best result so far is given, with its gap. By default 8."""

    correlation: str | None = None
    """pearson, spearman, or precomputed if the table is itself a correlation matrix."""

    linkage: str | None = None
    """For hierarchical: average, complete, single or ward."""


@Parameter(name="*", group="CoClust")
@dataclass
class Copulas:
    copula: str | None = None
    """gaussian, t, clayton, gumbel or frank. By default the one that fits best."""

    sizes: str | None = None
    """The sizes of cluster to try. By default 2,3,4,5."""

    margins: str | None = None
    """ranks, or stacked for the published algorithm, which depends on the columns' units."""

    aggregate: str | None = None
    """median, mean or max: how a column's correlations to a growing cluster are summed up."""

    criterion: str | None = None
    """bic, aic or loglik: what chooses the size and the copula."""


def run(
    table: Path,
    /,
    *,
    method: str = "integer-p",
    taxonomy: Path | None = None,
    out: Path = Path("fewer-clusters"),
    seed: int | None = None,
    as_json: AsJson = False,
    reading: Reading | None = None,
    columns: Columns | None = None,
    programs: Programs | None = None,
    copulas: Copulas | None = None,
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
    seed
        The seed of K-means. By default 0.
    """
    from fewer.api import cluster, folders, result
    from fewer.reports.clusters.wording import terminal_lines

    options = keywords(reading, columns, programs, copulas)
    folders.check_folder(out, folders.CLUSTERING, [table, taxonomy, *options.values()])
    found = cluster.cluster(table, method, taxonomy=taxonomy, seed=seed, **options)
    found.save(out)
    print(result.as_json(found.summary) if as_json else "\n".join(terminal_lines(found.summary)))
    warn(found.warnings)
    tell([f"Report: {out / 'report.html'}"])
