"""Tasks on threads or on a Dask cluster, with checkpoints and a progress bar."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from threadpoolctl import threadpool_limits

from fewer.data.training import Dataset
from fewer.studies.engine.checkpoints import Checkpoints
from fewer.studies.engine.distributing import Cluster, connected
from fewer.studies.engine.fitting import Task, Work, run_task
from fewer.studies.engine.recipe import Recipe
from fewer.studies.settings import Settings


@dataclass(frozen=True)
class Workers:
    settings: Settings
    bar: Progress
    cluster: Cluster | None

    def __call__(
        self, data: Dataset, recipe: Recipe, tasks: Sequence[Task], share: float
    ) -> list[Work]:
        folder = self.settings.checkpoints
        saved = Checkpoints(folder, data, recipe) if folder is not None and tasks else None
        works = {at: work for at, task in enumerate(tasks) if saved and (work := saved.load(task))}
        left = {at: task for at, task in enumerate(tasks) if at not in works}
        run = self._on_threads if self.cluster is None else self.cluster.run
        for at, work in run(data, recipe, left):
            works[at] = work
            if saved:
                saved.save(tasks[at], work)
            self.bar.advance(self.bar.task_ids[0], share / len(left))
        return [works[at] for at in range(len(tasks))]

    def _on_threads(
        self, data: Dataset, recipe: Recipe, tasks: dict[int, Task]
    ) -> Iterator[tuple[int, Work]]:
        jobs = self.settings.jobs or -1
        parallel = Parallel(
            jobs, require="sharedmem", return_as="generator_unordered", batch_size=1
        )
        return parallel(delayed(_numbered)(at, data, recipe, task) for at, task in tasks.items())


def _numbered(at: int, data: Dataset, recipe: Recipe, task: Task) -> tuple[int, Work]:
    return at, run_task(data, recipe, task)


@contextmanager
def workers(settings: Settings, title: str, progress: bool) -> Iterator[Workers]:
    """Threads go to training sets alone: a sum split over threads would depend on their number."""
    console = Console(stderr=True)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("left"),
        console=console,
        transient=True,
        speed_estimate_period=3_600,
        disable=not (progress and (console.is_terminal or console.is_jupyter)),
    )
    bar.advance(
        bar.add_task(title, total=1), 1e-9
    )  # The estimate of the time left counts from here.
    with ExitStack() as stack, threadpool_limits(1):
        if not bar.disable:  # Some versions of rich end even a hidden bar with a blank line.
            stack.enter_context(bar)
        cluster = stack.enter_context(connected(settings.scheduler)) if settings.scheduler else None
        yield Workers(settings, bar, cluster)
