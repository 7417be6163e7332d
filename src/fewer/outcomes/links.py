"""From scores in log odds to class probabilities."""

import numpy as np

from fewer.arrays import Floats


def softmax(scores: Floats) -> Floats:
    """Each row's exponentials as shares of their sum."""
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def to_probabilities(scores: Floats, n_classes: int) -> Floats:
    """Two classes have one score, the second's log odds; more have one each."""
    if n_classes != 2:
        return softmax(scores)
    return 1 / (1 + np.exp(np.clip(np.hstack([scores, -scores]), -700, 700)))
