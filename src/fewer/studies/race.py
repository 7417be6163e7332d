"""Which candidates are worth fitting: all at a few sizes, then the leaders at the rest."""

from collections.abc import Sequence

import numpy as np

from fewer.studies.recipe import ALL, Candidate
from fewer.studies.scoreboard import Scoreboard

ROUND_SHARES = (0.6, 0.1, 0.2)  # Roughly, of a study's time.

_FIRST_SIZES = (3, 8, 20)
_LARGE_SIZES = (50, 150, 500, 1_500, 5_000)
_LEADERS = 2


def entrants(
    round_number: int, candidates: Sequence[Candidate], board: Scoreboard, tolerance: float | None
) -> list[Candidate]:
    """One judge's candidates for a round, from its own scores so far."""
    sizes = sorted({c.place for c in candidates if isinstance(c.place, int)})
    first = {size for size in sizes if size in _FIRST_SIZES}
    first |= {size for size in sizes[-1:] if size < _FIRST_SIZES[-1]} or set(
        () if first else sizes[:1]
    )
    if round_number == 0:
        # A selector with other sizes than the rest still gets its chance.
        covered = {c.selector for c in candidates if c.place in first}
        return [
            c
            for c in candidates
            if isinstance(c.place, str) or c.place in first or c.selector not in covered
        ]
    later = [
        size
        for size in sizes
        if size not in first and (size in _LARGE_SIZES) == (round_number == 1)
    ]
    return [
        candidate
        for size in later
        if _can_gain(size, board, tolerance)
        for candidate in _leaders(size, [c for c in candidates if c.place == size], board)
    ]


def _can_gain(size: int, board: Scoreboard, tolerance: float | None) -> bool:
    """False once two smaller sizes were tried and nothing larger has beaten the smaller of them."""
    tried = sorted({c.place for c in board.merits if isinstance(c.place, int) and c.place < size})
    if size < _FIRST_SIZES[-1] or len(tried) < 2:
        return True
    by_then = max(merit for c, merit in board.merits.items() if board.sizes[c] <= tried[-2])
    return max(board.merits.values()) > by_then + board.judging.metric.slack(tolerance, by_then)


def _leaders(size: int, rivals: list[Candidate], board: Scoreboard) -> list[Candidate]:
    """The pairs of selector and learner that promise most at a size, by their scores around it."""

    def promise(rival: Candidate) -> float:
        line = sorted(
            (board.sizes[c], merit)
            for c, merit in board.merits.items()
            if c.learner == rival.learner and c.selector in (rival.selector, ALL)
        )
        if not any(c.selector == rival.selector for c in board.merits) or not line:
            return -np.inf
        sizes, merits = zip(*line, strict=True)
        return float(np.interp(np.log(size), np.log(sizes), merits))

    return sorted(rivals, key=promise, reverse=True)[:_LEADERS]
