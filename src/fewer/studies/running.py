"""Tasks on threads or on a Dask cluster, with checkpoints and a progress bar."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from threadpoolctl import threadpool_limits

from fewer.errors import InputError
from fewer.learners.training import Dataset
from fewer.studies.checkpoints import Checkpoints
from fewer.studies.fitting import Task, Work, run_task
from fewer.studies.recipe import Recipe
from fewer.studies.settings import Settings

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    settings: Settings
    bar: Progress
    client: Any
    _sent: dict[Dataset, Any] = field(default_factory=dict)

    def __call__(
        self, data: Dataset, recipe: Recipe, tasks: Sequence[Task], share: float
    ) -> list[Work]:
        folder = self.settings.checkpoints
        saved = Checkpoints(folder, data, recipe) if folder is not None and tasks else None
        works = {at: work for at, task in enumerate(tasks) if saved and (work := saved.load(task))}
        left = {at: task for at, task in enumerate(tasks) if at not in works}
        run = self._on_threads if self.client is None else self._on_cluster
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

    def _on_cluster(
        self, data: Dataset, recipe: Recipe, tasks: dict[int, Task]
    ) -> Iterator[tuple[int, Work]]:
        from distributed import as_completed

        if data not in self._sent:
            # As a task, not scattered: the scheduler can then give it out again if a worker dies.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._sent[data] = self.client.submit(_unchanged, data, pure=False)
        futures = [
            self.client.submit(_on_worker, self._sent[data], _Parcel(at, recipe, task), pure=False)
            for at, task in tasks.items()
        ]
        return (result for _, result in as_completed(futures, self.client.loop, with_results=True))


class _Parcel:
    """Keeps Dask from looking for tasks of its own inside our tuples."""

    def __init__(self, *content: Any) -> None:
        self.content = content


def _unchanged(data: Dataset) -> Dataset:
    return data


def _numbered(at: int, data: Dataset, recipe: Recipe, task: Task) -> tuple[int, Work]:
    return at, run_task(data, recipe, task)


def _on_worker(data: Dataset, parcel: _Parcel) -> tuple[int, Work]:
    threadpool_limits(1)  # Not undone afterwards: other tasks of this process may be running.
    at, recipe, task = parcel.content
    return _numbered(at, data, recipe, task)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask. In fewer's folder, run: pip install '.[dask]'"
        ) from error
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check --scheduler.") from error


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
        client = settings.scheduler and stack.enter_context(_connect(settings.scheduler))
        yield Workers(settings, bar, client or None)
