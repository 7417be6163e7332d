"""Run by FasterRisk's own Python: fit the 0/1 columns in one file, and write scores to another."""

import sys
import time

import numpy as np
from fasterrisk.fasterrisk import RiskScoreOptimizer

given = np.load(sys.argv[1])
X, y = given["train"].astype(float), 2.0 * given["y"] - 1
start = time.process_time()
optimizer = RiskScoreOptimizer(X, y, k=5)
optimizer.optimize()
_, _, points = optimizer.get_models(0)
np.savez(sys.argv[2], seconds=time.process_time() - start, totals=given["test"] @ points)
