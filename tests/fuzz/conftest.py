"""Seeded trials. `NUMBA_BOUNDSCHECK=1 FUZZ_ROUNDS=20 pytest tests/fuzz` makes a long run."""

import os
import traceback
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from fewer import InputError


class Trials:
    """It goes on after a failure, so that one run shows every kind."""

    def __init__(self):
        self.seed, self.results, self.failures = 0, 0, {}

    def __call__(self, count):
        for self.seed in range(count * int(os.environ.get("FUZZ_ROUNDS", "1"))):
            yield np.random.default_rng(self.seed)
        assert not self.failures, "\n".join(f"{own}: {why}" for why, own in self.failures.items())
        assert self.results, "every trial was refused"

    @contextmanager
    def refusable(self):
        try:
            yield
            self.results += 1
        except Exception as error:
            # Without the checks, this one would have read or written out of bounds.
            is_unsafe = str(error.__cause__) == "index is out of bounds"
            if is_unsafe or not isinstance(error, InputError):
                cause = error.__cause__ if is_unsafe else error
                frame = traceback.extract_tb(cause.__traceback__)
                last = [own for own in frame if "site-packages" not in own.filename][-1]
                place = f"{Path(last.filename).name}:{last.lineno} {cause!r:.60}"
                self.failures.setdefault(place, []).append(self.seed)


@pytest.fixture
def trials():
    return Trials()
