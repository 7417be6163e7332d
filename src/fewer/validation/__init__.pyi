from .estimate import Estimate as Estimate
from .grouping import scott_knott as scott_knott
from .stability import nogueira as nogueira
from .voting import borda as borda
from .voting import compare_models as compare_models
from .voting import top_group as top_group
