"""How often a default study's 90% ranges hold fresh rows: in all, and by fifth of the predictions.

Each table is cut in two at random, several times. The study gets 70% of the rows.
"""

import numpy as np
import pandas as pd

import fewer
from benchmarks.timing import DATA, print_table

SPLITS, STUDIED = 3, 0.7
OTHER_VISITS = "nvisits,ovisits,novisits,emergency,hospital"
CASES = {
    "ames.csv": ("SalePrice", {}),
    "doctor-visits.csv": ("visits", {"ignore": OTHER_VISITS}),
    "hotel-rates.csv.gz": ("avg_price_per_room", {}),
    "rail-riders.csv": ("ridership", {}),
}


def fresh_rows(file, split):
    """Each fresh row's prediction, its range's width, and whether that held it."""
    target, options = CASES[file]
    table = fewer.read_table(DATA / file).sample(frac=1, random_state=split)
    studied, fresh = table[: int(STUDIED * len(table))], table[int(STUDIED * len(table)) :]
    model = fewer.study(studied, target, progress=False, **options).model
    (low, high), predicted = model.predict_interval(fresh).T, model.predict(fresh)
    fifth = pd.qcut(pd.Series(predicted).rank(method="first"), 5, labels=False)
    held = ((low <= fresh[target]) & (fresh[target] <= high)).to_numpy()
    return pd.DataFrame({"split": split, "fifth": fifth, "width": high - low, "held": held})


def rows():
    for file in CASES:
        found = pd.concat([fresh_rows(file, split) for split in range(SPLITS)])
        by_split = found.groupby("split")["held"].mean()
        worst = found.groupby(["split", "fifth"])["held"].mean().min()
        widths = found.groupby("fifth")["width"].mean()
        held = ", ".join(f"{share:.1%}" for share in by_split)
        yield file, held, f"{worst:.1%}", f"{np.divide(*widths[[4, 0]]):.1f}"


def main():
    print_table(("table", "held", "in the worst fifth", "top fifth's width to bottom's"), rows())
