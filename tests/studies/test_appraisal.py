"""predictions.csv, subgroups, sites, existing scores and recalibration."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score

import fewer
from fewer.cli import main

QUICK = {"only": "a,b", "selectors": "correlation", "learners": "linear", "folds": 3, "jobs": 1}
OPTIONS = {
    "ill": {},
    "kind": {},
    "amount": {},
    "visits": {"outcome": "count"},
    "grade": {"outcome": "ordered"},
    "died": {"follow_up": "years", "horizon": 1},
}


def cohort(n=300, seed=0, shift=0.0):
    """`a` and `b` cause every outcome. `old` is a score that falls as the risk rises."""
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, n))
    risk = a + 0.7 * b + shift
    latent, event, end = (
        risk + rng.logistic(size=n),
        rng.exponential(np.exp(-risk)),
        3 * rng.random(n),
    )
    kinds = np.c_[risk, -risk, np.zeros(n)] + rng.gumbel(size=(n, 3))
    return pd.DataFrame(
        {
            "a": a,
            "b": b,
            "sex": rng.choice(["f", "m"], n),
            "site": ["tiny"] * 2 + rng.choice(["east", "north", "west"], n - 2).tolist(),
            "old": np.where(rng.random(n) < 0.1, np.nan, (-3 * (a + noise)).round()),
            "weight": rng.uniform(0.2, 2, n),
            "ill": (latent > 0.5).astype(int),
            "kind": np.array([*"pqr"])[kinds.argmax(axis=1)],
            "amount": latent,
            "visits": rng.poisson(np.exp(risk / 2)),
            "grade": np.digitize(latent, [-1, 0, 2]),
            "died": (event < end).astype(int),
            "years": np.minimum(event, end),
        }
    )


@pytest.fixture(scope="module")
def model():
    return fewer.study(cohort(2_000), "ill", **QUICK).model


def test_the_figures_can_be_worked_out_from_predictions_csv(tmp_path):
    table = cohort().assign(ill=lambda t: t["ill"].map({0: "=no", 1: "=yes"}))
    table.loc[[3, 50], "ill"], table.loc[7, "weight"] = None, 0
    options = {"weights": "weight", "repeats": 2, "subgroups": "sex", "compare": "old"}
    fewer.study(table, "ill", positive="=yes", **QUICK, **options).save(tmp_path)
    summary = json.loads((tmp_path / "result.json").read_text())
    lines = pd.read_csv(tmp_path / "predictions.csv").rename(columns={"p_=yes": "risk"})
    own = table.iloc[lines["row"] - 1].reset_index(drop=True)
    assert (lines["observed"] == "'" + own["ill"]).all()
    assert (lines["row"].value_counts() == 2).all()
    flow = summary["flow"]
    assert (flow["read"], [*flow["left_out"].values()], flow["predicted"]) in [
        (300, counts, 297) for counts in ([1, 2], [2, 1])
    ]
    lines = lines.assign(ill=own["ill"] == "=yes", called=lines["prediction"] == "'=yes")
    lines = lines.assign(sex=own["sex"], turned=-own["old"])

    def score(function, rows, column="risk"):
        return function(rows["ill"], rows[column], sample_weight=rows["weight"])

    def by_fold(function, rows, column="risk"):
        return np.mean([score(function, fold, column) for _, fold in rows.groupby("fold")])

    has_old, risks = lines.dropna(subset="turned"), logit(lines[["risk"]])
    line = LogisticRegression(C=1e12, tol=1e-9).fit(risks, lines["ill"], lines["weight"])
    totals = lines[["ill", "risk"]].astype(float).T @ lines["weight"]
    pairs = [
        (summary["estimate"], by_fold(roc_auc_score, lines)),
        (summary["metrics"]["brier"], by_fold(brier_score_loss, lines)),
        (summary["clinical"]["sensitivity"], by_fold(recall_score, lines, "called")),
        (summary["calibration"]["slope"], line.coef_.item()),
        (summary["calibration"]["observed_over_expected"], totals["ill"] / totals["risk"]),
        (
            summary["subgroups"]["sex"][1]["estimate"],
            score(roc_auc_score, lines.query("sex == 'm'")),
        ),
        (
            summary["compared"]["old"]["difference"],
            by_fold(roc_auc_score, has_old) - by_fold(roc_auc_score, has_old, "turned"),
        ),
    ]
    assert [own["value"] for own, _ in pairs] == pytest.approx([own for _, own in pairs], abs=1e-5)


def test_a_sites_own_outcomes_never_reach_its_predictions():
    table = cohort()
    is_east = table["site"] == "east"
    flipped = table.assign(ill=table["ill"].where(~is_east, 1 - table["ill"]))
    one, other = (
        fewer.study(own, "ill", site="site", **QUICK | {"only": "a,b,site"})
        for own in (table, flipped)
    )
    is_same = one.site_predictions["p_1"] == other.site_predictions["p_1"]
    assert is_same.tolist() == is_east.tolist()
    assert "site" in one.excluded
    east, _, tiny, _ = one.summary["sites"]["sites"]
    risks = one.site_predictions["p_1"]
    assert east["estimate"]["value"] == pytest.approx(
        roc_auc_score(table["ill"][is_east], risks[is_east])
    )
    assert (tiny["rows"], tiny["estimate"]) == (2, None)
    assert tiny["calibration"]["expected"] == pytest.approx(risks[:2].mean())


def test_many_sites_go_in_batches_and_give_a_range():
    table = cohort(900).assign(site=np.r_[np.arange(895) % 25, [np.nan] * 5])
    result = fewer.study(table, "ill", site="site", **QUICK | {"selectors": "all"})
    sites = result.summary["sites"]
    assert (sites["rounds"], len(sites["sites"]), sites["rows_without"]) == (10, 25, 5)
    assert result.site_predictions["row"].tolist() == list(range(1, 896))
    pooled, (low, high) = (sites["pooled"]["estimate"][key] for key in ("estimate", "new_site"))
    assert low <= pooled["low"] < pooled["high"] <= high


@pytest.mark.parametrize("target", OPTIONS)
def test_every_outcome_is_appraised_and_can_be_recalibrated(target, tmp_path):
    asked = {"subgroups": "sex,a", "compare": "old", "weights": "weight"}
    result = fewer.study(cohort(400), target, **QUICK, **OPTIONS[target], **asked)
    sicker, file = cohort(800, seed=1, shift=1.2), tmp_path / "updated.fewer"
    before = fewer.evaluate(result.model, sicker, site="site", recalibrate=file, **asked).summary
    for summary in (result.summary, before):
        rival = summary["compared"]["old"]
        assert rival["is_reversed"] == rival["is_ranked"] == (target in ("ill", "grade", "died"))
        assert rival["score"]["value"] > (0.03 if rival["metric"] == "r2" else 0.55)
        assert rival["rows"] + rival["rows_without"] == summary["rows"]
        assert sum(part["rows"] for part in summary["subgroups"]["a"]) == summary["rows"]
    assert result.summary["compared"]["old"]["difference"]["value"] > 0.02
    assert before["sites"]["pooled"]["estimate"]["sites"] == 3
    assert before["recalibration"]["verdict"] == "better"
    after = fewer.evaluate(file, sicker, weights="weight").summary
    lines = [own["calibration"]["parts"] or [own["calibration"]] for own in (before, after)]
    worst = [max(abs(line["intercept"]["value"]) for line in own) for own in lines]
    assert worst[0] > 0.4 and worst[1] < 0.15


def test_an_update_flags_the_same_rows_and_claims_no_gain_where_there_is_none(model, tmp_path):
    gains = []
    for seed in range(1, 13):
        table = cohort(80, seed)
        found = fewer.evaluate(model, table, recalibrate=tmp_path / "updated.fewer")
        assert (found.recalibrated.predict(table) == model.predict(table)).all()
        gains.append(found.summary["recalibration"]["metrics"]["log-loss"]["gain"]["value"])
    assert np.mean(gains) < 0  # On the rows that it was fitted to, each would be above 0.


def test_a_networks_every_stage_is_updated(tmp_path):
    network = fewer.study(cohort(600), "ill", **QUICK | {"learners": "tan"}).model
    sicker = cohort(600, seed=1, shift=1.5)
    sicker.loc[::2, network.columns[0]] = np.nan
    fewer.evaluate(network, sicker, recalibrate=tmp_path / "updated.fewer")
    risks = fewer.load(tmp_path / "updated.fewer").predict_proba(sicker)[:, 1]
    assert risks.mean() == pytest.approx(sicker["ill"].mean(), abs=0.005)


def test_a_probability_is_taken_at_its_word_either_way_round(model):
    table = cohort(1_000, seed=1)
    risks = expit(table["a"] + 1)
    table = table.assign(risk=risks, chance_of_health=1 - risks)
    found = fewer.evaluate(model, table, compare="risk,chance_of_health").summary["compared"]
    for rival in found.values():
        curve = rival["decision_curve"]
        threshold = curve["thresholds"][20]
        worth = np.where(table["ill"], 1, -threshold / (1 - threshold))
        assert curve["score"][20] == pytest.approx(np.mean(worth * (risks >= threshold)))
        assert curve["score_recalibrated"][20] > curve["score"][20]


def test_a_score_is_never_a_predictor():
    table = cohort().assign(old=lambda t: t["amount"] + t["a"])
    options = QUICK | {"only": "b,old", "allow": "old", "compare": "old"}
    result = fewer.study(table, "ill", **options)
    assert result.summary["considered"] == ["b"]
    assert result.summary["compared"]["old"]["difference"]["high"] < 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"compare": "old", "keep": "old"}, "never a predictor"),
        ({"compare": "kind"}, "needs numbers"),
        ({"subgroups": "ill"}, "is the target"),
        ({"site": "a"}, "too many for --site"),
        ({"site": "sex", "group": "site"}, "Fewer than two sites"),
    ],
)
def test_mistakes_name_the_way_out(options, message):
    with pytest.raises(fewer.InputError, match=message):
        fewer.study(cohort(), "ill", **QUICK, **options)


def test_recalibrating_spares_its_inputs_and_needs_both_outcomes(model, tmp_path, capsys):
    model.save(file := tmp_path / "model.fewer")
    cohort().to_csv(table := tmp_path / "new.csv", index=False)
    for given, destination in ((file, file), (tmp_path, file), (file, table)):
        assert main(["evaluate", str(given), str(table), "--recalibrate", str(destination)]) == 2
        assert "would overwrite the input" in capsys.readouterr().err
    with pytest.raises(fewer.InputError, match="too few for --recalibrate"):
        fewer.evaluate(model, cohort().query("ill == 0"), recalibrate=tmp_path / "updated.fewer")


def test_no_win_rests_on_a_reversal_that_few_rows_hide(model):
    wins = 0
    for seed in range(1, 13):
        table = cohort(40, seed)
        table["noisy"] = -table["a"] + np.random.default_rng(seed + 99).normal(0, 2, 40)
        rival = fewer.evaluate(model, table, compare="noisy").summary["compared"]["noisy"]
        auc = roc_auc_score(table["ill"], table["noisy"])
        gain = rival["model"]["value"] - max(auc, 1 - auc)
        assert rival["difference"]["low"] < gain - 0.05
        assert (rival["p"] < 0.05) == (rival["difference"]["low"] > 0)
        wins += rival["p"] < 0.05
    assert wins < 8
