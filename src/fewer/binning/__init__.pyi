from .discretizer import MDLDiscretizer as MDLDiscretizer
