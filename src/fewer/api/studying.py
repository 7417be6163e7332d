"""The main job, and one selector alone."""

from typing import Any, NamedTuple

from fewer.api.overview import Results
from fewer.api.reading import read_with
from fewer.api.result import Result
from fewer.data.training import TrainingSet
from fewer.errors import InputError
from fewer.files import paths_among
from fewer.papers import paper_tables
from fewer.selectors.names import as_selector
from fewer.selectors.path import OWN
from fewer.studies.engine.fitting import with_kept
from fewer.studies.engine.protocol import read_protocol
from fewer.studies.explain.study import run_study
from fewer.studies.prepare.preparation import prepare
from fewer.studies.settings import Settings, as_list
from fewer.tables import find_column, match_columns
from fewer.tables.screening import reasons


def study(table: Any, target: Any, *, progress: bool = True, **options: Any) -> Any:
    """Find the fewest columns that predict `target` as well as any, and score them honestly.

    `table` is a path, or a pandas or Polars frame. `options` are the command line's, with
    underscores: `ignore`, `group`, `max_columns`, `metric`, `seed` and so on. One target gives a
    `Result`; a list of them, or a pattern that matches several, gives a mapping by target.
    """
    inputs = paths_among([table, options.get("join"), options.get("cost")])
    is_list = isinstance(target, list | tuple)
    wanted = [str(name) for name in (target if is_list else [target])]
    frame = read_with(
        table, options, [*wanted, *as_list(wanted), options.get("group"), options.get("time")]
    )
    settings = Settings.of(options)
    protocol, names = read_protocol(settings.protocol), _targets(wanted, list(frame.columns))
    results, refused = {}, {}
    for name in names:
        others = [other for other in names if other != name]
        try:
            prepared = prepare(frame, name, settings, others, protocol.category_levels, progress)
            results[name] = Result(
                *run_study(prepared, protocol, settings, progress, paper_tables), inputs
            )
        except InputError as reason:
            refused[name] = str(reason)
    if not results:
        raise InputError(" ".join(dict.fromkeys(refused.values())))
    return Results(results, refused) if is_list or len(names) > 1 else results[names[0]]


def _targets(wanted: list[str], names: list[str]) -> list[str]:
    if not wanted:
        raise InputError("A study needs a target: the column to predict.")
    found = []
    for given in wanted:
        is_plain = not set(given) & set("*?[,")
        found += (
            [find_column(given, names, "target column")]
            if is_plain
            else match_columns(given, names, "--target")
        )
    return list(dict.fromkeys(found))


class Selected(NamedTuple):
    """The kept columns, the best first, and every column's score if the selector has scores."""

    columns: list[str]
    scores: dict[str, float]
    excluded: dict[str, str]
    warnings: list[str]


def select(
    table: Any,
    target: str,
    selector: Any,
    size: int | None = None,
    *,
    learner: Any = None,
    **options: Any,
) -> Selected:
    """Run one selector on all rows. This gives no estimate: `study` does."""
    frame = read_with(table, options, [target, options.get("group"), options.get("time")])
    settings = Settings.of(options)
    prepared = prepare(frame, find_column(str(target), frame.columns, "target column"), settings)
    data = prepared.data
    given = {"learner": learner, "metric": settings.metric, "tolerance": settings.tolerance}
    selector = as_selector(
        selector, **{name: value for name, value in given.items() if value is not None}
    )
    size = selector.size if size is None else size
    if size is not None and size < max(len(data.kept), 1):
        raise InputError(f"--size must be at least {max(len(data.kept), 1)}, not {size}.")
    place = OWN if size is None else min(size, len(data.columns))
    path = selector.complete_path(TrainingSet(data, seed=settings.seed), [place])
    kept, names = set(with_kept(path, place, data.kept)), [column.name for column in data.columns]
    if not kept:
        raise InputError("This selector found no columns in this table. Try another --selector.")
    ranked = dict.fromkeys([*path.ranking.tolist(), *sorted(kept)])
    return Selected(
        [names[column] for column in ranked if column in kept],
        {}
        if path.scores is None
        else {names[column]: float(path.scores[column]) for column in ranked},
        reasons(prepared.excluded),
        [
            *(f"Left out as a leak: {name!r} ({why})." for name, why in prepared.leaks.items()),
            *prepared.warnings,
        ],
    )
