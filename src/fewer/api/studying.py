"""The main job, and one selector alone."""

from typing import Any, NamedTuple

from fewer.api.reading import read_with
from fewer.api.result import Result
from fewer.errors import InputError
from fewer.learners.training import TrainingSet
from fewer.selectors.names import as_selector
from fewer.selectors.path import OWN
from fewer.studies.fitting import with_kept
from fewer.studies.nested import run_nested
from fewer.studies.preparation import prepare
from fewer.studies.protocol import read_protocol
from fewer.studies.running import workers
from fewer.studies.settings import Settings
from fewer.studies.summary import candidate_table, final_model, summarise
from fewer.tables import find_column


def study(table: Any, target: str, *, progress: bool = True, **options: Any) -> Result:
    """Find the fewest columns that predict `target` as well as any, and score them honestly.

    `table` is a path, or a pandas or Polars frame. `options` are the command line's, with
    underscores: `ignore`, `group`, `max_columns`, `metric`, `seed` and so on.
    """
    frame = read_with(table, options, [target, options.get("group"), options.get("time")])
    settings = Settings.of(options)
    protocol = read_protocol(settings.protocol)
    name = find_column(str(target), frame.columns, "target column")
    prepared = prepare(frame, name, settings, (), protocol.category_levels)
    with workers(settings, f"Studying {name}", progress) as runner:
        run = run_nested(prepared, protocol, settings, runner)
        model = final_model(run)
        return Result(summarise(run, model), candidate_table(run), model)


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
    ranked = dict.fromkeys([*path.ranking.tolist(), *sorted(kept)])
    return Selected(
        [names[column] for column in ranked if column in kept],
        {}
        if path.scores is None
        else {names[column]: float(path.scores[column]) for column in ranked},
        prepared.excluded,
        prepared.warnings,
    )
