"""Boruta: keep every column that matters more to a forest than shuffled copies do."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr

from fewer.arrays import Floats, Ints
from fewer.data.cycles import with_dates_at_their_best
from fewer.data.training import TrainingSet
from fewer.learners.names import as_learner
from fewer.learners.trees.forest import Forest
from fewer.learners.trees.settings import widths_of
from fewer.progress import step
from fewer.selectors.base import Preset, Seed, Selector
from fewer.selectors.censoring import with_fair_gains
from fewer.selectors.correlation import by_association
from fewer.selectors.path import OWN, Path, Place, as_subset

_MIN_SHADOWS = 5


class Boruta(Selector):
    """Kursa and Rudnicki's test against shuffled copies. Its own rule keeps the confirmed.

    Confirmed columns rank first, then undecided ones, then the rejected by how long they lasted.
    `scores_` is the mean importance, as a multiple of the best shuffled copy's.

    Parameters
    ----------
    size
        How many columns to keep. None leaves it to the selector's own rule or, if it has none, to
        cross-validation.
    n_estimators
        The number of trees in each round's forest.
    max_depth
        The most splits from a tree's root to a leaf. None sets no limit.
    max_rounds
        The most forests that are grown.
    alpha
        The test's level, over all columns.
    outcome
        "classes", "ordered", "number" or "count". With None, `y`'s type, the learner or the metric
        settles it. Otherwise text and a few whole numbers are classes.
    random_state
        The seed of every random draw.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fewer.selectors import Boruta
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> Boruta(size=2, max_rounds=10).fit(X, y).get_feature_names_out().tolist()
    ['petal length (cm)', 'petal width (cm)']
    """

    has_own_rule = takes_weights = True
    presets = (Preset("boruta", "Boruta"),)

    def __init__(
        self,
        size: int | None = None,
        *,
        n_estimators: int = 100,
        max_depth: int | None = 5,
        max_rounds: int = 100,
        alpha: float = 0.05,
        outcome: str | None = None,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(size, outcome=outcome, random_state=random_state)
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.max_rounds = max_rounds
        self.alpha = alpha

    def path(self, train: TrainingSet, places: Sequence[Place]) -> Path:
        train = with_dates_at_their_best(train)
        binned, rng = train.binned(train.all_columns), np.random.default_rng(train.seed)
        width = len(binned.bins)
        hits, rounds, ratios = np.zeros(width, int), np.zeros(width, int), np.zeros(width)
        verdicts, widths = np.zeros(width, int), widths_of(binned)
        options = {"n_estimators": self.n_estimators, "max_depth": self.max_depth}
        forest = as_learner("forest", train.outcome, max_features="sqrt", **options)
        forest, train = with_fair_gains(forest, train)
        assert isinstance(forest, Forest)
        targets = forest.targets(train)

        def play_round(live: Ints) -> tuple[Floats, float]:
            """The live columns' importances, and that of the best shuffled copy."""
            # Shadows of all columns, not only the live ones: those are the luckiest of the noise.
            taken = np.r_[live, np.resize(rng.permutation(width), max(width, _MIN_SHADOWS))]
            bins, is_category = binned.bins[taken], binned.is_category[taken]
            bins[len(live) :] = bins[len(live) :].take(rng.permutation(len(train.rows)), axis=1)
            seed = int(rng.integers(2**31))
            *_, importance = forest.grow_on_bins(bins, is_category, widths[taken], targets, seed)
            return importance[: len(live)], importance[len(live) :].max()

        with step("Comparing with shuffled copies", total=self.max_rounds) as progress:
            for done in range(1, self.max_rounds + 1):
                own, bar = play_round(live := np.flatnonzero(verdicts >= 0))
                hits[live] += own > bar
                rounds[live] += 1
                ratios[live] += own / max(bar, 1e-6)
                undecided, level = np.flatnonzero(verdicts == 0), self.alpha / width
                verdicts[undecided[bdtr(done - hits[undecided], done, 0.5) < level]] = 1
                verdicts[undecided[bdtr(hits[undecided], done, 0.5) < level]] = -1
                if verdicts.all():
                    break
                progress.advance()
        scores = ratios / rounds
        ranking = np.lexsort((np.argsort(by_association(train)), -scores, -rounds, -verdicts))
        return Path(ranking, {OWN: as_subset(ranking[: max((verdicts > 0).sum(), 1)])}, scores)
