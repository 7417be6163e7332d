"""The default survival study against other libraries, on the same five outer folds of SurvSet.

Scores are Harrell's C. Ours are nested estimates from one study: of its best model within 5 and 10
columns, and of its own choice. Every method gets the same columns, so none is left out as a leak.
"""

from functools import cache

import pandas as pd

import fewer
from benchmarks._survival_peers import REPORTED, SIZES, TUNING, case, peer_scores
from benchmarks.timing import print_table

TIE = 0.005


@cache
def study(table):
    X, y, folds = case(table)
    frame, given = X.assign(event=y["event"], time=y["time"]), {"folds": folds, "group": "none"}
    return fewer.study(
        frame, "event", follow_up="time", allow=list(X), progress=False, **given
    ).summary


def scores(table, size):
    """Our number of columns and score, and then each peer's score."""
    summary = study(table)
    own = next(point for point in summary["curve"] if point["size"] == size) if size else summary
    peers = pd.DataFrame(
        {peer: score for (peer, at), score in peer_scores(table, fold).items() if at == size}
        for fold in range(5)
    )
    if not size:
        peers.insert(0, "our reference", summary["baseline"]["estimate"]["value"])
    return {"columns": len(own["columns"]), "fewer": own["estimate"]["value"], **peers.mean()}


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
