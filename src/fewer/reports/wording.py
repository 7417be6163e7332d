"""A result in sentences, the same in the terminal and in the report."""

from collections.abc import Mapping
from typing import Any

from fewer.measures.metrics import METRICS
from fewer.validation.estimate import Estimate

Summary = Mapping[str, Any]

MEANINGS = {
    "auc": "The chance that a row of a class is ranked above a row outside it. Guessing gives 0.5.",
    "accuracy": "The share of rows that got the right class.",
    "balanced-accuracy": "The share of rows that got the right class, averaged over the classes.",
    "mcc": "The correlation between predicted and true classes. Guessing gives 0.",
    "f1": "The balance of finding a class and being right when naming it. 1 is perfect.",
    "recall": "The share of the positive rows that were found; with more classes, their mean.",
    "log-loss": "How surprising the outcomes were, given the probabilities. Smaller is better.",
    "brier": "The squared error of the probabilities. Smaller is better.",
    "r2": "The share of the variation that is predicted. Always giving the mean scores 0.",
    "rmse": "The typical error in the target's units, with large ones weighing more.",
    "mae": "The average error in the target's units.",
}
_MOST_NAMED = 30


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def scored(metric: str, estimate: Mapping[str, float]) -> str:
    return f"{METRICS[metric].label} {Estimate(**estimate)}"


def headline(summary: Summary) -> str:
    """The answer in one sentence."""
    target, score = summary["target"], scored(summary["metric"], summary["estimate"])
    if not summary["beats_guessing"]:
        return (
            f"Nothing here clearly beats guessing: the best attempt predicts {target} with {score}."
        )
    chosen, considered = len(summary["columns"]), summary["columns_considered"]
    subject = f"{chosen:,} of {counted(considered, 'column')}"
    if chosen == considered:
        subject = f"All {considered:,} columns" if chosen > 1 else "The one column"
    return f"{subject} predict{'s' * (chosen == 1)} {target} with {score}."


def terminal_lines(summary: Summary) -> list[str]:
    titles, columns = summary["method"]["titles"], summary["columns"]
    more = f" and {len(columns) - _MOST_NAMED} more" if len(columns) > _MOST_NAMED else ""
    lines = [
        headline(summary),
        f"Columns: {', '.join(columns[:_MOST_NAMED])}{more}",
        f"Method:  {titles[summary['selector']]}, then {titles[summary['learner']]}",
    ]
    if baseline := summary["baseline"]:
        lines.append(f"With all columns: {scored(summary['metric'], baseline['estimate'])}")
    if summary["cost"] is not None:
        lines.append(f"Cost:    {summary['cost']:,.6g} per row")
    if excluded := summary["excluded"]:
        lines.append(f"Left out: {counted(len(excluded), 'column')}; the report says why.")
    return lines


def methods(summary: Summary) -> str:
    """A paragraph for a paper's methods section."""
    method, label = summary["method"], METRICS[summary["metric"]].label
    titles, versions = method["titles"], dict(method["versions"])
    selectors, learners = (
        ", ".join(titles[name] for name in method[key]) for key in ("selectors", "learners")
    )
    least = "smallest" if summary["cost"] is None else "cheapest"
    rule = {
        "smallest": f"the {least} set within {method['tolerance']:.3g} of the best mean {label}",
        "best": f"the set with the best mean {label}",
        "borda": "the winner of a Borda count within the best Scott-Knott cluster",
    }[method["choice"]]
    if summary["selector"] in method["choose_from"]:
        rule += f" among those from {', '.join(titles.get(n, n) for n in method['choose_from'])}"
    pooled = ""
    if summary["metric"] == "auc" and len(summary["classes"]) == 2:
        pooled = ", pooled with Hanley and McNeil's where the two agree"
    own_version = versions.pop("fewer")
    libraries = ", ".join(" ".join(pair) for pair in versions.items())
    balanced = ", with classes balanced in the training rows" * method["balanced"]
    return (
        f"We predicted {summary['target']} from "
        f"{counted(summary['columns_considered'], 'candidate variable')} in "
        f"{counted(summary['rows'], 'row')}, using fewer {own_version} ({method['protocol']} "
        f"protocol, seed {method['seed']}; {libraries}). Sets of variables ({selectors or 'all'}) "
        f"were paired with learners ({learners}) and compared by cross-validation{balanced}. "
        f"We chose {rule}. Every step, this choice included, was repeated within each of "
        f"{method['outer_folds']} outer folds, split {method['splitting']}. The estimate is the "
        "mean over those folds, and its interval uses Nadeau and Bengio's corrected variance"
        f"{pooled}. "
        f"The final model ({titles[summary['learner']]}, "
        f"{counted(len(summary['columns']), 'variable')}) was fitted on all rows; its estimated "
        f"{label} is {Estimate(**summary['estimate'])}."
    )


def evaluation_headline(summary: Summary) -> str:
    score = scored(summary["metric"], summary["estimate"])
    return (
        f"On these {summary['rows']:,} rows, the model predicts {summary['target']} with {score}."
    )


def evaluation_lines(summary: Summary) -> list[str]:
    return [
        evaluation_headline(summary),
        f"The study expected {scored(**summary['study'])}.",
        *(f"  {scored(name, estimate)}" for name, estimate in summary["metrics"].items()),
    ]
