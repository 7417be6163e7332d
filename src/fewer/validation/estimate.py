"""A score with its 95% interval."""

from typing import NamedTuple


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def digits(self) -> int:
        """Decimals worth printing: enough for two figures of the interval's width."""
        exponent = int(f"{self.high - self.low:e}".partition("e")[2] or 0)
        return min(max(1 - exponent, 0), 6)

    def __str__(self) -> str:
        value, low, high = (f"{number:z,.{self.digits}f}" for number in self)
        return f"{value} (95% interval {low} to {high})"
