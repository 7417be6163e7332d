"""How alike several choices of columns are."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence


def nogueira(subsets: Sequence[Collection[Hashable]], n_columns: int) -> float:
    """Nogueira's index: 1 if the subsets are all the same, and about 0 if they are random.

    Parameters
    ----------
    subsets : list of collections
        The columns chosen, such as in each fold.
    n_columns : int
        How many there were to choose from.

    Returns
    -------
    float

    Examples
    --------
    >>> from fewer.validation import nogueira
    >>> round(nogueira([{"age", "dose"}, {"age", "ward"}], n_columns=10), 3)
    0.375
    """
    shares = [
        n / len(subsets) for n in Counter(c for subset in subsets for c in set(subset)).values()
    ]
    spread = sum(share * (1 - share) for share in shares) * len(subsets) / (len(subsets) - 1)
    mean_size = sum(shares)
    return 1 - spread / (mean_size * (1 - mean_size / n_columns)) if spread else 1.0
