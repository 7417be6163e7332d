"""Peak memory of a new process that grows 10,000 trees on 25,800 x 4 noisy rows (Linux only)."""

import subprocess
import sys

GROW = """
import numpy as np
from fewer.learners import ForestClassifier
rng = np.random.default_rng(0)
X = rng.normal(size=(25_800, 4))
ForestClassifier(10_000, n_jobs=-1).fit(X, X[:, 0] + rng.logistic(size=len(X)) > 0)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def main():
    if sys.platform == "linux":
        print(f"\n{int(subprocess.check_output([sys.executable, '-c', GROW])) / 2**20:.2f} GB")
