"""How many decimals a table gives its numbers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from regmill.files import Json
from regmill.present.number_text import format_value
from regmill.present.tables.neutral import Cell

_MOST_DECIMALS = 8
_LARGEST_FIXED = 1e15


def _place(value: float | None) -> int:
    """The decimal place of its first digit: 0 for 5, 2 for 0.05 and -2 for 500."""
    return -math.floor(math.log10(abs(value))) if value else 0


def _usual_decimals(largest: float) -> int:
    """Three below a hundred, and then only what makes four digits."""
    return 3 if largest < 100 else max(_place(largest) + 3, 0)


@dataclass(frozen=True)
class Precision:
    decimals: int
    decimal: str
    asked: bool  # by the config

    @classmethod
    def of_estimates(cls, terms: Iterable[Json | None], digits: int | None, decimal: str) -> "Precision":
        """By default, also two significant digits of the error, and of an estimate that is not far below it."""
        known = [term for term in terms if term and term["estimate"] is not None]
        if digits is not None or not known:
            return cls(digits or 0, decimal, True)
        needed = [_usual_decimals(min(max(abs(term["estimate"]), term.get("se") or 0) for term in known))]
        for term in known:
            estimate, error = (_place(term[key]) + 1 if term.get(key) else 0 for key in ("estimate", "se"))
            needed += [error, min(estimate, error + 1) if term.get("se") else estimate]
        return cls(max(needed), decimal, False)

    @classmethod
    def of_values(cls, values: Iterable[float | None], digits: int | None, decimal: str) -> "Precision":
        """For numbers in one unit: three significant digits of the smallest, and no more than five of the largest."""
        places = [_place(value) for value in values if value]
        if digits is not None or not places:
            return cls(digits or 0, decimal, True)
        return cls(max(min(max(places) + 2, min(places) + 4), 0), decimal, True)

    def text(self, value: float, matters: bool = False) -> str:
        """A value that `matters` is never shown as zero, whatever the digits asked for."""
        decimals = self.decimals
        if value and round(value, decimals) == 0 and (matters or not self.asked):
            decimals = _place(value) + 1
        too_long = decimals > _MOST_DECIMALS and not (self.asked and decimals == self.decimals and abs(value) > 1e-15)
        scientific = value and (too_long or abs(value) >= _LARGEST_FIXED)
        return format_value(value, ".2e" if scientific else f".{min(decimals, 15)}f", self.decimal)

    def cell(self, value: float | None, matters: bool = False, brackets: str = "", stars: int = 0) -> Cell:
        if value is None:
            return Cell()
        return Cell(self.text(value, matters), True, stars, brackets, None if brackets else float(value))

    def estimate(self, term: Json, stars: int = 0) -> Cell:
        """It may print as zero only where its error shows that zero is about right."""
        error = term.get("se")
        clear = bool(stars) or not error or abs(term["estimate"] or 0) > error or round(error, self.decimals) == 0
        return self.cell(term["estimate"], clear, stars=stars)

    def interval(self, low: float | None, high: float | None) -> Cell:
        if low is None or high is None:
            return Cell()
        ends = (self.text(end, matters=low * high > 0 or round(high - low, self.decimals) == 0) for end in (low, high))
        return Cell((", " if self.decimal == "." else "; ").join(ends), True, 0, "[]")
