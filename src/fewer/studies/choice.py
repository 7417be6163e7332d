"""The rules by which a judge picks one candidate."""

from collections.abc import Sequence

from fewer.studies.recipe import Candidate
from fewer.studies.scoreboard import Scoreboard


def within(board: Scoreboard, most_columns: int | None) -> list[Candidate]:
    """The candidates that keep to a number of columns."""
    return [
        c for c in board.merits if most_columns is None or len(board.columns(c)) <= most_columns
    ]


def as_good_as_best(
    board: Scoreboard, rivals: Sequence[Candidate], tolerance: float | None
) -> list[Candidate]:
    top = max(board.merits[candidate] for candidate in rivals)
    floor = top - board.judging.metric.slack(tolerance, top)
    return [candidate for candidate in rivals if board.merits[candidate] >= floor]


def smallest(board: Scoreboard, rivals: Sequence[Candidate], tolerance: float | None) -> Candidate:
    """Of those as good as the best: fewest columns, then simplest learner, then best score."""
    learners = board.archive.recipe.learners
    return min(
        as_good_as_best(board, rivals, tolerance),
        key=lambda c: (len(board.columns(c)), learners[c.learner].complexity, -board.merits[c]),
    )


def best(
    board: Scoreboard, rivals: Sequence[Candidate], tolerance: float | None = None
) -> Candidate:
    """The highest score, whatever the tolerance; exact ties go to the smallest."""
    return smallest(board, rivals, 0.0)


RULES = {"smallest": smallest, "best": best}
