"""The rules by which a judge picks one candidate."""

from collections.abc import Sequence

from fewer.measures.metrics import METRICS, Metric
from fewer.studies.recipe import Candidate
from fewer.studies.scoreboard import Scoreboard
from fewer.validation.voting import compare_models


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
    """Of those as good as the best: cheapest, fewest columns, simplest learner, best score."""
    learners = board.archive.recipe.learners
    return min(
        as_good_as_best(board, rivals, tolerance),
        key=lambda c: (
            board.cost(c),
            len(board.columns(c)),
            learners[c.learner].complexity,
            -board.merits[c],
        ),
    )


def best(
    board: Scoreboard, rivals: Sequence[Candidate], tolerance: float | None = None
) -> Candidate:
    """The highest score, whatever the tolerance; exact ties go to the smallest."""
    return smallest(board, rivals, 0.0)


def voting_metrics(board: Scoreboard) -> list[Metric]:
    names = ("mcc", "accuracy", "auc") if board.archive.data.n_classes else ("r2", "rmse", "mae")
    return [METRICS[name] for name in names]


def borda(board: Scoreboard, rivals: Sequence[Candidate], tolerance: float | None) -> Candidate:
    """The winner of the vote within Scott-Knott's best cluster; exact ties go to the smallest."""
    rivals = sorted(rivals, key=lambda candidate: len(board.columns(candidate)))
    tables = [board.table(rivals, metric) for metric in voting_metrics(board)]
    if min(table.shape[1] for table in tables) < 2:  # The first time fold has one trial.
        return best(board, rivals)
    return rivals[
        compare_models(tables, test_share=board.archive.plan.share_tested(board.judge)).winner
    ]


RULES = {"smallest": smallest, "best": best, "borda": borda}
