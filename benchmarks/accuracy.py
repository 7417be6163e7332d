"""The default study against other libraries' selectors, on the same five outer folds.

Scores are AUC, or R2 for a number. Ours are nested estimates, with and without --max-columns.
"""

import numpy as np

import fewer
from benchmarks._peers import PEERS, SIZES, peer_scores
from benchmarks._tables import DATA, HELD_OUT, TUNING, case  # noqa: F401 - marks the need for tables.
from benchmarks.timing import print_table
from fewer.validation.intervals import corrected_error

TIE = 0.005
RIVALS = [peer for peer in PEERS if peer != "RFECV"]


def ours(table, size):
    """Each outer fold's score and number of columns."""
    X, y, _, groups, folds = case(table)
    frame = X.assign(target=y, **({} if groups is None else {"group": groups}))
    group = None if groups is None else "group"
    result = fewer.study(
        frame, "target", folds=folds, group=group, max_columns=size, progress=False
    )
    return np.array([(fold["score"], len(fold["columns"])) for fold in result.summary["folds"]]).T


def theirs(table, peer, size):
    return np.array([peer_scores(table, fold, peer)[size] for fold in range(5)]).T


def at_size(tables, size):
    own = np.array([ours(table, size)[0] for table in tables])
    others = np.array([[theirs(table, peer, size)[0] for peer in RIVALS] for table in tables])
    leads, by_table = own[:, None] - others, []
    for at, table in enumerate(tables):
        best = leads[at].mean(axis=1).argmin()
        allowed, lead = max(0.015, corrected_error(leads[at, best], 0.25)), leads[at, best].mean()
        best_peer = f"{others[at, best].mean():.3f} ({RIVALS[best]})"
        by_table.append(
            (table, f"{own[at].mean():.3f}", best_peer, f"{lead:+.3f}", f"{-allowed:.3f}")
        )
    print_table((f"{size} columns", "fewer", "best peer", "lead", "allowed"), by_table)
    by_peer = zip(RIVALS, leads.mean(axis=2).T, strict=True)
    print_table(
        (f"{size} columns", "mean lead", f"tables won, or tied within {TIE}"),
        [
            (peer, f"{lead.mean():+.4f}", f"{(lead >= -TIE).sum()} of {len(tables)}")
            for peer, lead in by_peer
        ],
    )


def without_limit(tables):
    pairs = np.array([(ours(table, None), theirs(table, "RFECV", None)) for table in tables]).mean(
        axis=3
    )
    lines = [
        (table, *(f"{s:.3f} with {n:.0f}" for s, n in pair))
        for table, pair in zip(tables, pairs, strict=True)
    ]
    print_table(("no limit", "fewer", "RFECV"), lines)
    lead, share = (
        (pairs[:, 0, 0] - pairs[:, 1, 0]).mean(),
        np.median(pairs[:, 0, 1] / pairs[:, 1, 1]),
    )
    print(
        f"\nMean lead {lead:+.4f}, with {share:.0%} of RFECV's columns at the median.", flush=True
    )


def main():
    for title, tables in (("Tuning tables", TUNING), ("Held-out tables", HELD_OUT)):
        print(f"\n### {title}")
        for size in SIZES:
            at_size(tables, size)
        without_limit(tables)
