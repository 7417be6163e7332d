"""Writing results so that an earlier one is never left half overwritten."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fewer.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def _scratch_in(folder: Path, destination: Path) -> Iterator[Path]:
    """A hidden folder on the destination's disk, where a rename cannot stop half way."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".fewer-", dir=folder))
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        is_full = error.errno == errno.ENOSPC
        way_out = "Make room, and run it again" if is_full else "Choose another --out"
        raise InputError(
            f"Cannot write {destination}: {error.strerror or error}. {way_out}."
        ) from error


@contextmanager
def replacing_file(path: PathLike) -> Iterator[Path]:
    """Give a draft to write; it takes the place of `path` once it is whole."""
    destination = Path(path)
    with _scratch_in(destination.parent, destination) as scratch:
        yield scratch / destination.name
        (scratch / destination.name).replace(destination)


@contextmanager
def replacing_files(folder: PathLike, outdated: tuple[str, ...] = ()) -> Iterator[Path]:
    """Give a folder for drafts; they move into `folder` once all of them are whole.

    Files named in `outdated` belong to the earlier result and go with it. Others stay.
    """
    destination = Path(folder)
    with _scratch_in(destination, destination) as scratch:
        drafts, earlier = scratch / "new", scratch / "old"
        drafts.mkdir()
        earlier.mkdir()
        yield drafts
        names = sorted(draft.name for draft in drafts.iterdir())
        moves = [
            (destination / name, earlier / name)
            for name in sorted({*names, *outdated})
            if (destination / name).exists()
        ]
        if folders := [source for source, _ in moves if source.is_dir()]:
            raise InputError(f"Cannot write {folders[0]}: it is a folder. Choose another --out.")
        _move_all(moves + [(drafts / name, destination / name) for name in names])


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or none: one can fail, as when a spreadsheet holds its file open."""
    done = []
    try:
        for source, target in moves:
            source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise


def check_writable(folder: PathLike) -> None:
    """Refuse now, not after a long run, a folder that cannot be written. None is made yet."""
    destination = Path(folder)
    existing = next(
        path for path in (destination, *destination.absolute().parents) if path.exists()
    )
    with _scratch_in(existing, destination):
        pass
