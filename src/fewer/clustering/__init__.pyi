# A class here that has a `name` goes by it on the command line and in protocols.
from .base import ColumnClustering as ColumnClustering
from .coclust import CoClust as CoClust
from .indexes import quality_indexes as quality_indexes
from .integer.models import IntegerP as IntegerP
from .integer.models import IntegerV as IntegerV
from .rivals import HierarchicalColumns as HierarchicalColumns
from .rivals import KMeansColumns as KMeansColumns

__all__: list[str]
