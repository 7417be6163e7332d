"""Tasks on threads, with a progress bar."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from threadpoolctl import threadpool_limits

from fewer.learners.training import Dataset
from fewer.studies.fitting import Task, Work, run_task
from fewer.studies.recipe import Recipe
from fewer.studies.settings import Settings


@dataclass(frozen=True)
class Workers:
    jobs: int
    bar: Progress

    def __call__(
        self, data: Dataset, recipe: Recipe, tasks: Sequence[Task], share: float
    ) -> Iterator[Work]:
        parallel = Parallel(self.jobs, prefer="threads", return_as="generator", batch_size=1)
        for work in parallel(delayed(run_task)(data, recipe, task) for task in tasks):
            self.bar.advance(self.bar.task_ids[0], share / len(tasks))
            yield work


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
        disable=not (progress and console.is_terminal),
    )
    bar.advance(bar.add_task(title, total=1), 0)
    with bar, threadpool_limits(1):
        yield Workers(settings.jobs or -1, bar)
