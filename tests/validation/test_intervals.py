import numpy as np
import pytest
from scipy import stats

from fewer.measures.metrics import CLINICAL, METRICS, Metric
from fewer.outcomes.classes import Classes
from fewer.outcomes.number import Number
from fewer.validation.folds import RowRule
from fewer.validation.intervals import HeldOut, fold_estimate, paired_loss, sample_estimate

AUC = METRICS["auc"]


def drawn(rng, n, n_classes=2, shift=0.0, first_row=0, positive=1):
    rows = np.arange(n) + first_row
    if not n_classes:
        signal = rng.normal(size=n)
        return HeldOut(rows, Number(signal + rng.normal(size=n)), signal[:, None])
    scores = 1.5 * rng.normal(size=(n, n_classes))
    scores[:, 1] += shift
    shares = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    classes = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    return HeldOut(rows, Classes.of(classes, range(n_classes), positive), shares)


def all_metrics(held_out):
    return [*held_out.outcome.metrics(), *held_out.outcome.clinical]


@pytest.mark.parametrize(("n_classes", "positive"), [(0, 1), (2, 1), (2, 0), (4, 1)])
def test_a_rows_influence_is_what_leaving_it_out_changes(n_classes, positive):
    whole = drawn(np.random.default_rng(0), 400, n_classes, positive=positive)
    for metric in all_metrics(whole):
        changes = [
            whole.score(metric) - whole.take(whole.rows != row).score(metric) for row in range(40)
        ]
        assert whole.influence(metric, whole.rows)[:40] == pytest.approx(
            changes, rel=0.04, abs=2e-5
        ), metric


@pytest.mark.parametrize(("n_classes", "shift"), [(0, 0), (2, 0), (2, -3.5), (4, 0)])
def test_intervals_on_new_rows_hold_and_are_tight(n_classes, shift):
    rng = np.random.default_rng(1)
    population = drawn(rng, 200_000, n_classes, shift)
    samples = [drawn(rng, 200, n_classes, shift) for _ in range(300)]
    for metric in all_metrics(population):
        truth = population.score(metric)
        value, low, high = np.array([sample_estimate(metric, own, None) for own in samples]).T
        assert np.mean((low <= truth) & (truth <= high)) >= 0.9, metric.name
        assert np.median(high - low) / 2 < 2.5 * np.sqrt(np.nanmean((value - truth) ** 2)), metric


@pytest.mark.parametrize("found", [20, 19, 12])
def test_sensitivity_rests_on_the_positive_rows_alone(found):
    observed = np.r_[np.ones(20, int), np.zeros(2_000, int)]
    flagged = (np.arange(2_020) < found).astype(int)
    held_out = HeldOut(np.arange(2_020), Classes.of(observed, (0, 1)), np.eye(2)[flagged], flagged)
    wilson = stats.binomtest(found, 20).proportion_ci(method="wilson")
    assert sample_estimate(CLINICAL["sensitivity"], held_out, None)[1:] == pytest.approx(
        wilson, abs=0.02
    )


def test_groups_never_narrow_an_interval_and_copies_add_nothing():
    held_out = drawn(np.random.default_rng(0), 300)
    alone = sample_estimate(AUC, held_out, None)
    two_sites = sample_estimate(AUC, held_out, held_out.rows % 2)
    assert two_sites.low < alone.low < alone.high < two_sites.high
    copied = held_out.take(held_out.rows.repeat(5))._replace(rows=np.arange(1_500))
    assert sample_estimate(AUC, copied, copied.rows // 5) == pytest.approx(alone, abs=0.002)


def test_repeating_the_folds_adds_no_rows():
    rng = np.random.default_rng(0)
    folds = [drawn(rng, 60, first_row=60 * fold) for fold in range(5)]
    once, often = (fold_estimate(AUC, folds * repeats, RowRule()) for repeats in (1, 10))
    assert often.high - often.low > 0.7 * (once.high - once.low)


def test_too_few_folds_that_can_be_scored_make_no_claim():
    ranked = np.c_[np.linspace(1, 0, 50), np.linspace(0, 1, 50)]
    folds = [
        HeldOut(np.arange(50) + 50 * fold, Classes.of((np.arange(50) >= first) * 1, (0, 1)), ranked)
        for fold, first in enumerate([40, 40, 40, 50, 50])
    ]
    assert fold_estimate(AUC, folds, RowRule()).low <= 0.5
    assert fold_estimate(AUC, folds[:3], RowRule()).low > 0.8


def test_a_paired_loss_is_tighter_than_either_score_and_holds():
    rng, held, widths = np.random.default_rng(0), [], []

    def pair(n, first_row=0):
        good = drawn(rng, n, 0, first_row=first_row)
        return good._replace(predicted=good.predicted + rng.normal(0, 0.2, (n, 1))), good

    for _ in range(100):
        blurred, good = zip(*(pair(60, 60 * fold) for fold in range(5)), strict=True)
        loss = paired_loss(METRICS["r2"], blurred, good, RowRule())
        alone = fold_estimate(METRICS["r2"], good, RowRule())
        held.append(loss.low < 0.2**2 / 2 < loss.high)
        widths.append((loss.high - loss.low) / (alone.high - alone.low))
    assert np.mean(held) >= 0.93
    assert np.median(widths) < 0.4


def test_a_poor_scores_interval_does_not_reach_a_perfect_one():
    rng = np.random.default_rng(0)
    folds = [drawn(rng, 200, 0, first_row=200 * fold) for fold in range(5)]
    folds = [
        fold._replace(
            outcome=Number(fold.outcome.values + 4 * at), predicted=fold.predicted + 4 * at + 2
        )
        for at, fold in enumerate(folds)
    ]
    estimate = fold_estimate(METRICS["r2"], folds, RowRule())
    assert estimate.value < -1 < estimate.high < 0.95


@pytest.mark.parametrize(("n_classes", "name"), [(0, "mae"), (2, "auc"), (3, "brier")])
def test_a_jackknife_stands_in_for_a_metrics_own_influence(n_classes, name):
    known = METRICS[name]
    facts = {"greater_is_better": known.greater_is_better, "low": known.low, "high": known.high}
    bare = Metric("mine", known.function, known.reads, **facts)
    samples = [drawn(np.random.default_rng(seed), 300, n_classes) for seed in range(8)]
    exact, guessed = (
        np.mean([sample_estimate(metric, own, None) for own in samples], axis=0)
        for metric in (known, bare)
    )
    assert guessed[2] - guessed[1] == pytest.approx(exact[2] - exact[1], rel=0.1)


def test_the_interval_of_a_long_tailed_error_reaches_further_up():
    rng, held = np.random.default_rng(0), []
    for _ in range(400):
        errors = rng.lognormal(0, 0.8, 80)
        rows = HeldOut(np.arange(80), Number(errors), np.zeros((80, 1)))
        held.append(sample_estimate(METRICS["rmse"], rows, None).high >= np.exp(0.8**2))
    assert np.mean(held) >= 0.9
