"""All of an appraisal, from one set of predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewer.arrays import Floats
from fewer.studies.appraisal import parts
from fewer.studies.appraisal.calibration import calibration
from fewer.studies.appraisal.compared import compared
from fewer.studies.appraisal.description import characteristics
from fewer.studies.appraisal.tested import Tested
from fewer.studies.prepare.asides import Asides
from fewer.studies.result.appraisal import Appraisal, Flow
from fewer.tables import Column


class Rows(NamedTuple):
    """The rows that were used: their cells in the model's columns, and why others were not."""

    columns: Sequence[Column]
    values: Floats
    left_out: dict[str, int]


def appraise(
    tested: Tested, asides: Asides, rows: Rows, elsewhere: parts.Elsewhere | None
) -> Appraisal:
    """Without predictions from `elsewhere`, the sites get the ones at hand.

    The sample size is left to the caller: developing a model and testing one have their own.
    """
    used, elsewhere = len(tested.outcome), elsewhere or parts.Elsewhere(tested.whole, 0, {})
    sites = (parts.sites(tested, name, own, elsewhere) for name, own in asides.site.items())
    return Appraisal(
        calibration=calibration(tested.whole, tested.rule.groups),
        subgroups={name: parts.subgroups(tested, own) for name, own in asides.subgroups.items()},
        sites=next(sites, None),
        compared={name: compared(tested, own) for name, own in asides.scores.items()},
        sample_size=None,
        characteristics=characteristics(tested.outcome, rows.columns, rows.values),
        flow=Flow(
            read=used + sum(rows.left_out.values()),
            left_out={reason: count for reason, count in rows.left_out.items() if count},
            used=used,
            predicted=int(np.count_nonzero(np.bincount(tested.whole.rows))),
        ),
    )
