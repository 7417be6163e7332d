"""Exchangeable copulas with one parameter, in any dimension."""

from fewer.clustering.copulas.archimedean import Clayton, Frank, Gumbel
from fewer.clustering.copulas.elliptical import Gaussian, StudentT
from fewer.clustering.copulas.family import Family, Fit, Likelihood

FAMILIES: dict[str, Family] = {
    "gaussian": Gaussian(),
    "t": StudentT(),
    "clayton": Clayton(),
    "gumbel": Gumbel(),
    "frank": Frank(),
}

__all__ = ["FAMILIES", "Family", "Fit", "Likelihood"]
