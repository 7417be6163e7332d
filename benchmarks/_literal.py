"""The paper's two models, constraint by constraint, on HiGHS: the check and the baseline."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from fewer.arrays import Floats


class Outcome(NamedTuple):
    objective: float  # Infinite if nothing feasible was found.
    bound: float
    proven: bool


class _Model:
    """The variables and the constraints (2) to (5), which both models have."""

    def __init__(
        self, c: Floats, retain: int, alphas: tuple[float, ...], **continuous: int
    ) -> None:
        n = len(c)
        self.c, self.c_apart = c.ravel(), (c - np.diag(c.diagonal())).ravel()
        self._binary = {"x": n, "w": n, "y": n * n, "z": n * n}
        self._sizes = self._binary | continuous
        self._constraints: list[LinearConstraint] = []
        self.costs: dict[str, Any] = {"z": alphas[0] * self.c_apart, "y": -alphas[1] * self.c}
        each, ones = sparse.eye_array(n), np.ones((n, 1))
        i_of_pair, j_of_pair = sparse.kron(each, ones), sparse.kron(ones, each)
        self.each_pair = sparse.eye_array(n * n)
        self.require(retain, retain, w=ones.T)
        self.require(0, 0, y=i_of_pair.T, w=-each)
        self.require(-np.inf, 0, y=self.each_pair, x=-j_of_pair)
        self.require(-1, np.inf, z=self.each_pair, x=-(i_of_pair + j_of_pair))

    def require(self, low: float, high: float, **terms: Any) -> None:
        height = next(iter(terms.values())).shape[0]
        blocks = [sparse.coo_array(terms.get(name, (height, n))) for name, n in self._sizes.items()]
        self._constraints.append(LinearConstraint(sparse.hstack(blocks), low, high))

    def solve(self, time_limit: float) -> Outcome:
        sizes = self._sizes.items()
        costs = np.concatenate([np.broadcast_to(self.costs.get(name, 0.0), n) for name, n in sizes])
        binary = np.arange(len(costs)) < sum(self._binary.values())
        found = milp(
            costs,
            constraints=self._constraints,
            integrality=binary,
            bounds=Bounds(0, np.where(binary, 1, np.inf)),
            options={"time_limit": time_limit, "mip_rel_gap": 0.0},
        )
        objective = np.inf if found.x is None else found.fun
        bound = -np.inf if found.mip_dual_bound is None else found.mip_dual_bound
        return Outcome(objective, bound, proven=found.status in (0, 2))


def literal_p(
    correlation: Floats,
    retain: int,
    min_within: float,
    max_between: float,
    alphas: tuple[float, float, float],
    time_limit: float = np.inf,
) -> Outcome:
    model = _Model(correlation, retain, alphas, short=correlation.size, over=correlation.size)
    model.costs |= {"short": alphas[2], "over": alphas[2]}
    pairs = model.each_pair
    model.require(0, np.inf, y=sparse.diags_array(model.c - min_within), short=pairs)
    model.require(-np.inf, 0, z=sparse.diags_array(model.c_apart - max_between), over=-pairs)
    return model.solve(time_limit)


def literal_v(
    correlation: Floats,
    retain: int,
    n_clusters: int,
    alphas: tuple[float, float, float],
    time_limit: float = np.inf,
) -> Outcome:
    model = _Model(correlation, retain, alphas, xi=1, zeta=1)
    model.costs |= {"xi": -alphas[2], "zeta": alphas[2]}
    one, for_all_pairs = np.ones((1, 1)), np.ones((correlation.size, 1))
    model.require(n_clusters, n_clusters, x=np.ones((1, len(correlation))))
    model.require(-1, np.inf, y=sparse.diags_array(model.c - 1), xi=-for_all_pairs)
    model.require(-np.inf, 1, z=sparse.diags_array(model.c_apart + 1), zeta=-for_all_pairs)
    model.require(-np.inf, 0, zeta=one, xi=-one)
    model.require(0, 1, xi=one)
    return model.solve(time_limit)
