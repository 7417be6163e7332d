"""The default survival study against other libraries, on the same five outer folds of SurvSet.

Scores are Harrell's C. Ours are nested estimates, with and without --max-columns. Every method
gets the same columns, so the study's checks for ids and leaks are waived.
"""

import pandas as pd

import fewer
from benchmarks._survival_peers import REPORTED, SIZES, TUNING, case, peer_scores
from benchmarks.timing import print_table

TIE = 0.005


def study(table, **options):
    X, y, folds = case(table)
    return fewer.study(
        X.assign(event=y["event"], time=y["time"]),
        "event",
        follow_up="time",
        folds=folds,
        group="none",
        allow=list(X),
        progress=False,
        **options,
    ).summary


def scores(table, size):
    """Our mean score and number of columns, and then each peer's mean score."""
    own = pd.DataFrame(study(table, max_columns=size)["folds"])
    peers = pd.DataFrame(
        {peer: score for (peer, at), score in peer_scores(table, fold).items() if at == size}
        for fold in range(5)
    )
    return {
        "columns": own["columns"].map(len).median(),
        "fewer": own["score"].mean(),
        **peers.mean(),
    }


def compare(tables, size):
    found = pd.DataFrame({table: scores(table, size) for table in tables}).T
    columns, leads = found.pop("columns"), found.rsub(found["fewer"], axis=0).iloc[:, 1:]
    lines = [
        (table, f"{columns[table]:.0f}", *map("{:.3f}".format, row))
        for table, row in found.iterrows()
    ]
    lines.append(("mean", "", *map("{:.4f}".format, found.mean())))
    lines.append(("our lead", "", "", *map("{:+.4f}".format, leads.mean())))
    lines.append(("its standard error", "", "", *map("{:.4f}".format, leads.sem())))
    lines.append((f"won, or tied within {TIE}", "", "", *(leads >= -TIE).sum()))
    print_table((f"at most {size} columns" if size else "no limit", "our columns", *found), lines)


def main():
    for title, tables in (("Tuning tables", TUNING), ("Reported tables", REPORTED)):
        print(f"\n### {title}")
        for size in (*SIZES, None):
            compare(tables, size)
