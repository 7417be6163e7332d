# The one list of selectors. Each class here goes by the names in its `presets`.
from .boruta import Boruta as Boruta
from .clusters import Clusters as Clusters
from .correlation import Correlation as Correlation
from .correlation import InertiaRatio as InertiaRatio
from .forward import Forward as Forward
from .importance import Importance as Importance
from .information import GainRatio as GainRatio
from .information import InfoGain as InfoGain
from .interactions import Interactions as Interactions
from .lasso import Lasso as Lasso
from .mrmr import MRMR as MRMR
from .relieff import ReliefF as ReliefF
from .rfe import RFE as RFE
from .searches.best_first import BestFirst as BestFirst
from .searches.cfs import CFS as CFS
from .searches.genetic import Genetic as Genetic
