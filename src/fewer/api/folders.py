"""What a folder of results holds, and how one result takes the place of another."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fewer.errors import InputError
from fewer.files import PathLike, check_not_input, check_writable, drafting_in, swap_in
from fewer.models.sizes import FORMULA_FILE, MODEL_FILE, SIZES_FILE, load

_PAGE = r"<!doctype html>.*? · fewer</title>".encode()
_MODEL = rb"PK\x03\x04.{26}model\.json"
_FIGURE = rb'<svg xmlns="[^"]*" xmlns:xlink="[^"]*" width="[\d.]+pt".*?<g id="figure_1">'
_SUMMARY = rb'\{\s+"format": \d+,\s+"(targets?|method)": '
_OPENING_BYTES = 1 << 16
FIGURES, OF_EVALUATION = "figures", "evaluation-"  # An evaluation may share a study's folder.


def _figures(prefix: str, *usual: str) -> dict[str, bytes]:
    """A figure holds its own name, so a copy under another is the user's.

    The usual ones are listed, so that a file in their way is refused before the run.
    """
    name = (b"" if prefix else f"(?!{OF_EVALUATION})".encode()) + b"{stem}"
    openings = {
        "svg": rb'<svg xmlns=[^>]* id="fewer-' + name + b'"',
        "png": rb"\x89PNG.{54}tEXtTitle\0fewer-" + name + b" ",
    }
    return {
        f"{FIGURES}/{prefix}{stem}.{suffix}": opening
        for stem in ("*", "roc", "calibration", "decision-curve", *usual)
        for suffix, opening in openings.items()
    }


# Each kind of result: its files, by name or pattern, and how we begin each of them. A file that
# begins otherwise is the user's. To add a file to a result, write it and add its line here.
STUDY = {
    "report.html": _PAGE,
    "result.json": _SUMMARY,
    "candidates.csv": rb"selector,place,learner,size,",
    "predictions.csv": rb"row,fold,observed,prediction\b",
    "predictions-by-site.csv": rb"row,site,observed,prediction\b",
    MODEL_FILE: _MODEL,
    SIZES_FILE: _MODEL,
    FORMULA_FILE: _MODEL,
    **_figures("", "score-by-size", "effect-1"),
}
OVERVIEW = {"overview.html": _PAGE, "overview.json": _SUMMARY}
CLUSTERING = {
    "report.html": _PAGE,
    "result.json": _SUMMARY,
    "clusters.csv": rb"column,cluster,centre,correlation,note\s",
    "relationship-map.svg": _FIGURE,
    "five-cases.svg": _FIGURE,
    "heat-map.svg": _FIGURE,
    "heat-map-detail.svg": _FIGURE,
    "mind-map.svg": _FIGURE,
    "mind-map-[0-9].svg": _FIGURE,
}
EVALUATION = {
    "evaluation.html": _PAGE,
    "evaluation.json": _SUMMARY,
    "evaluation-predictions.csv": rb"row,observed,prediction\b",
    **_figures(OF_EVALUATION),
}
PICKS = {"model-*.fewer": _MODEL}
Kind = dict[str, bytes]


@contextmanager
def replacing_result(folder: PathLike, kind: Kind, inputs: Iterable[object] = ()) -> Iterator[Path]:
    """Give a folder for drafts. Once all are whole, they take the place of the earlier result."""
    folder = Path(folder)
    with drafting_in(folder) as drafts:
        yield drafts
        written = sorted(path for path in drafts.rglob("*") if path.is_file())
        by_destination = {folder / path.relative_to(drafts): path for path in written}
        outdated = _outdated(folder, kind)
        check_not_input([*by_destination, *outdated], inputs)
        check_ours(by_destination)
        swap_in(by_destination, outdated, drafts)
    for emptied in sorted({path.parent for path in outdated} - {folder}, reverse=True):
        with suppress(OSError):  # It still holds something.
            emptied.rmdir()


def check_folder(folder: Path, kind: Kind, inputs: Iterable[object]) -> None:
    """Refuse now what `replacing_result` would refuse after a long run."""
    check_writable(folder)
    taken = [folder / name for name in kind]
    check_not_input([*taken, *_outdated(folder, kind)], inputs)
    check_ours(taken)


def check_ours(destinations: Iterable[Path]) -> None:
    """Refuse to write over anything but an empty file, or one that we wrote."""
    for path in destinations:
        if path.exists() and not (_is_ours(path) or (path.is_file() and not path.stat().st_size)):
            raise not_ours(path)


def not_ours(path: Path) -> InputError:
    return InputError(
        f"Cannot write {path}: it is there already, and fewer did not write it. Move it, or "
        "choose another --out."
    )


def _is_ours(path: Path, kind: Kind = STUDY | OVERVIEW | CLUSTERING | EVALUATION | PICKS) -> bool:
    openings = {opening for name, opening in kind.items() if path.match(name)}
    if not openings or not path.is_file():
        return False
    stem = re.escape(os.fsencode(path.stem))
    with suppress(OSError), path.open("rb") as file:
        start = file.read(_OPENING_BYTES)
        return any(re.match(own.replace(b"{stem}", stem), start, re.DOTALL) for own in openings)
    return False


def _ours_in(folder: Path, kind: Kind) -> list[Path]:
    found = {path for name in kind for path in folder.glob(name)}
    return sorted(path for path in found if _is_ours(path, kind))


def _outdated(folder: Path, kind: Kind) -> list[Path]:
    """The files of the result that one of this kind would take the place of."""
    if kind is EVALUATION:
        return _ours_in(folder, EVALUATION)
    of_studies = {name: own for name, own in (STUDY | OVERVIEW).items() if name not in CLUSTERING}
    if kind is CLUSTERING and _ours_in(folder, of_studies):
        raise InputError(f"{folder} holds a study, which would be lost. Choose another --out.")
    outdated = _ours_in(folder, OVERVIEW | CLUSTERING)
    for study in (folder, *_target_folders(folder)):
        outdated += _ours_in(study, STUDY) + list(filter(_is_picked, _ours_in(study, PICKS)))
    return outdated


def _target_folders(folder: Path) -> list[Path]:
    """The subfolders that an overview lists."""
    with suppress(OSError, ValueError, KeyError, AttributeError):
        if _is_ours(overview := folder / "overview.json"):
            listed = list(json.loads(overview.read_bytes())["folders"].values())
            return [path for path in folder.iterdir() if path.name in listed]
    return []


def _is_picked(path: Path) -> bool:
    """Whether `fewer pick` took it from the study beside it. The name alone could be a backup's."""
    with suppress(ValueError):
        size = int(path.stem.removeprefix("model-"))
        model, point = load(path), load(path.parent, size)
        return (model.columns, model.estimate) == (point.columns, point.estimate)
    return False
