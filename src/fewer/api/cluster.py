"""`fewer.cluster`: group a table's columns, without a target."""

from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewer.api.folders import CLUSTERING, replacing_result
from fewer.api.reading import read_with
from fewer.api.result import as_json, in_frame
from fewer.arrays import Floats
from fewer.clustering.base import ColumnClustering, Grouping
from fewer.clustering.cases import five_cases
from fewer.clustering.indexes import quality_indexes, row_distances
from fewer.clustering.integer.models import IntegerP, IntegerV
from fewer.clustering.names import as_clustering, name_of
from fewer.clustering.taxonomy import Entry, read_taxonomy
from fewer.errors import InputError
from fewer.files import PathLike, paths_among
from fewer.reports.clusters import wording
from fewer.studies.prepare.preparation import left_out_by_options
from fewer.studies.result.types import FORMAT
from fewer.studies.settings import Names, as_list
from fewer.tables import encode, match_columns, screen_columns, write_csv
from fewer.tables.screening import reasons

_LISTS_OF_NUMBERS = {"alphas": float, "sizes": int}


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """`summary` is all that `result.json` holds; `model` is the fitted estimator."""

    summary: dict[str, Any]
    correlation: pd.DataFrame
    model: ColumnClustering
    inputs: tuple[Path, ...] = ()  # The files that were read, which `save` must leave alone.

    @property
    def clusters(self) -> list[list[str]]:
        return self.summary["clusters"]

    @property
    def centres(self) -> list[str]:
        return self.summary["centres"]

    @property
    def dropped(self) -> list[str]:
        """The columns that took part, and are in no cluster."""
        return self.summary["dropped"]

    @property
    def excluded(self) -> dict[str, str]:
        """The columns that took no part, each with the reason."""
        return self.summary["excluded"]

    @property
    def indexes(self) -> dict[str, float]:
        return self.summary["indexes"]

    @property
    def warnings(self) -> list[str]:
        return self.summary["warnings"]

    def members(self) -> pd.DataFrame:
        """A row per column: its cluster, its centre and their correlation, or why it has none."""
        rows: list[tuple[Any, ...]] = [
            (name, number, centre, self.correlation.at[name, centre], "")
            for number, (own, centre) in enumerate(zip(self.clusters, self.centres, strict=True), 1)
            for name in own
        ]
        left_out = dict.fromkeys(self.dropped, "in no cluster") | self.excluded
        rows += [(name, None, "", np.nan, reason) for name, reason in left_out.items()]
        table = pd.DataFrame(rows, columns=["column", "cluster", "centre", "correlation", "note"])
        return table.astype({"cluster": "Int64"})

    def report(self) -> str:
        """The report, as one self-contained page of HTML."""
        from fewer.reports.clusters.page import draw, page

        return page(self.summary, self.correlation, draw(self.summary, self.correlation))

    def save(self, folder: PathLike) -> Path:
        """Write the report, result, members and figures: all of them, or none."""
        from fewer.reports.clusters.page import as_file, draw, page

        drawn = draw(self.summary, self.correlation)
        with replacing_result(folder, CLUSTERING, self.inputs) as drafts:
            (drafts / "report.html").write_text(
                page(self.summary, self.correlation, drawn), "utf-8"
            )
            (drafts / "result.json").write_text(as_json(self.summary), "utf-8")
            write_csv(self.members(), drafts / "clusters.csv")
            for name, svg in drawn.items():
                (drafts / f"{name}.svg").write_text(as_file(svg), "utf-8")
        return Path(folder)

    def __repr__(self) -> str:
        return wording.headline(self.summary)

    def _repr_html_(self) -> str:
        return in_frame(self.report())


def cluster(
    table: Any,
    method: Any = "integer-p",
    *,
    taxonomy: Any = None,
    only: Names = None,
    ignore: Names = None,
    keep: Names = None,
    seed: int | None = None,
    **options: Any,
) -> Clustering:
    """Cluster the columns of a file or a frame.

    `method` is a name, or an estimator from `fewer.clustering`. `options` are its settings, with
    `clusters` for `n_clusters`, and those of `read_table`.
    """
    frame = read_with(table, options)
    options.pop("text", None)
    model = as_clustering(method, **_settings(options))
    if seed is not None:
        if not 0 <= seed < 2**32:
            raise InputError(f"--seed must be a whole number from 0 to {2**32 - 1}, not {seed}.")
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
    filing = None if taxonomy is None else read_taxonomy(taxonomy, list(frame.columns))
    excluded = _left_out(frame, only, ignore, keep, model.correlation == "precomputed")
    if len(excluded) == frame.shape[1]:
        said = "; ".join(f"{name!r}: {why}" for name, why in list(excluded.items())[:5])
        raise InputError(f"No column is left to cluster. {said}")
    offered = frame.drop(columns=list(excluded))
    if model.correlation == "precomputed" and len(frame) == len(numbers := _numbers(frame)):
        offered = offered[[name not in excluded for name in numbers]]
    grouping = model.fit(offered).grouping_

    columns = [column for column in model.columns_ if column.name not in grouping.excluded]
    names = [column.name for column in columns]
    matrix = model.correlations(encode(offered, columns).values)
    correlation = pd.DataFrame(matrix, names, names, copy=False)
    distances = row_distances(matrix)
    warnings = list(frame.attrs.get("warnings", ()))
    summary = {
        "format": FORMAT,
        "method": name_of(model),
        "rows": len(frame),
        "columns_considered": len(names),
        **_described(grouping, correlation, distances),
        "dropped": [name for name in model.dropped_ if name not in grouping.excluded],
        "excluded": dict(sorted((excluded | grouping.excluded).items())),
        "warnings": warnings,
        "notes": [note for note in frame.attrs.get("notes", ()) if note not in warnings],
        "correlation": model.correlation,
        "settings": {name: _plain(value) for name, value in model.get_params().items()},
        "cases": [],
        "taxonomy": None if filing is None else _filed(grouping, filing, warnings),
    }
    if isinstance(model, IntegerP | IntegerV):
        cases = five_cases(model, grouping, np.abs(matrix), names, seed or 0)
        summary["cases"] = [
            {"title": title, **_described(own, correlation, distances)} for title, own in cases
        ]
    return Clustering(summary, correlation, model, paths_among([table, taxonomy]))


def _settings(options: dict[str, Any]) -> dict[str, Any]:
    """The estimator's settings, from options as they are typed: 1,1,10 is three numbers."""
    settings = {
        "n_clusters" if name == "clusters" else name: value
        for name, value in options.items()
        if value is not None
    }
    if isinstance(settings.get("copula"), str):
        settings["copula"] = as_list(settings["copula"])
    for name, kind in _LISTS_OF_NUMBERS.items():
        if isinstance(text := settings.get(name), str):
            try:
                settings[name] = [kind(part) for part in as_list(text)]
            except ValueError:
                raise InputError(
                    f"--{name} takes numbers with commas between, such as 2,3,4, not {text!r}."
                ) from None
    return settings


def _numbers(frame: pd.DataFrame) -> list[str]:
    return list(frame.select_dtypes("number").columns)


def _left_out(
    frame: pd.DataFrame, only: Names, ignore: Names, keep: Names, is_matrix: bool
) -> dict[str, str]:
    """What the options and the screening exclude. The clustering then applies its own rules."""
    names, numbers = list(frame.columns), _numbers(frame)
    kept, excluded = (
        match_columns(keep, names, "--keep"),
        reasons(left_out_by_options(names, only, ignore)),
    )
    if is_matrix:
        return dict.fromkeys(set(names) - set(numbers), "the labels of the rows") | excluded
    screened = screen_columns(frame[[name for name in numbers if name not in excluded]], kept)
    # A copy counts towards --retain like any other column, and joins its original's cluster.
    excluded |= {name: why.reason for name, why in screened.items() if why.cause != "copy"}
    return {name: why for name, why in excluded.items() if name not in kept}


def _described(grouping: Grouping, correlation: pd.DataFrame, distances: Floats) -> dict[str, Any]:
    details = dict(grouping.details)
    if "fits" in details:
        details["fits"] = [asdict(fit) for fit in details["fits"].values()]
        del details["families"]  # The fits say the same.
    return {
        "clusters": grouping.clusters,
        "centres": grouping.centres,
        **details,
        "indexes": quality_indexes(correlation, grouping.clusters, grouping.centres, distances),
    }


def _filed(
    grouping: Grouping, filing: dict[str, Entry], warnings: list[str]
) -> dict[str, dict[str, str]]:
    retained = list(chain(*grouping.clusters))
    if unfiled := [name for name in retained if name not in filing]:
        warnings.append(wording.unfiled(unfiled))
    return {name: filing.get(name, Entry(""))._asdict() for name in retained}


def _plain(setting: Any) -> Any:
    if isinstance(setting, range | tuple | set | np.ndarray):
        return list(setting)
    return str(setting) if isinstance(setting, np.random.RandomState) else setting
