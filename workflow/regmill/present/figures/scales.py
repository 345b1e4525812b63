"""An axis: its range, and where its ticks go."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator
from matplotlib.ticker import LogLocator, MaxNLocator

from regmill.language.voice import Voice
from regmill.present.number_text import format_value
from regmill.problems import Problem
from regmill.records.looks import Limits

_EPOCH = datetime(1970, 1, 1)
_MARGIN = 0.05
MULTIPLES = ("{n}", "{n}k", "{n}M", "{n}B", "{n}T")


@dataclass(frozen=True)
class Axis:
    """What a figure asks of an axis."""

    label: str
    values: Any = ()  # all must be in view
    also: Any = ()  # in view where the scale can show them, as a band that dips below zero
    levels: Sequence[str] = ()  # the names of the places 0, 1, …
    ordered: bool = False  # the levels are periods, of which every few are enough
    dates: bool = False  # the values are days since 1970
    whole: bool = False  # ticks only at whole numbers
    from_zero: bool = False


@dataclass(frozen=True)
class Scale:
    axis: Axis
    low: float
    high: float
    log: bool

    def share(self, values: Any) -> np.ndarray:
        """From 0 at the low end to 1 at the high."""
        if self.log:
            with np.errstate(all="ignore"):
                return np.log(np.asarray(values, float) / self.low) / math.log(self.high / self.low)
        return (np.asarray(values, float) - self.low) / (self.high - self.low)

    def at(self, shares: Any) -> np.ndarray:
        shares = np.asarray(shares, float)
        return self.low * (self.high / self.low) ** shares if self.log else self.low + shares * (self.high - self.low)

    @property
    def ends(self) -> tuple[float, float]:
        return self.low, self.high

    def ticks(self, most: int, voice: Voice) -> tuple[np.ndarray, list[str]]:
        most = max(most, 2)
        if self.axis.dates:
            return _date_ticks(self, most)
        if self.log and self.high > 12 * self.low:
            steps = (1.0, 2.0, 5.0) if 3 * math.log10(self.high / self.low) <= most + 1 else (1.0,)
            positions = self._within(LogLocator(subs=steps, numticks=99).tick_values(self.low, self.high))
            positions = positions[:: -(-len(positions) // (most + 1))]
            return positions, [tick_labels(np.array([0, one]), voice)[1] for one in positions]
        locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=self.axis.whole)
        positions = self._within(locator.tick_values(self.low, self.high))
        return positions, tick_labels(positions, voice)

    def _within(self, positions: Any) -> np.ndarray:
        return np.asarray(positions)[np.abs(self.share(positions) - 0.5) <= 0.5 + 1e-9]


def scale_for(axis: Axis, side: str, limits: Limits, log: bool) -> Scale:
    if axis.levels:
        if log or limits != (None, None):
            key = "log" if log else f"{side}_limits"
            raise Problem(f"the {side} axis of this figure shows names, not numbers. Remove {key}.", key)
        return Scale(axis, -0.6, len(axis.levels) - 0.4, False)
    values, also = (np.asarray(given, float).ravel() for given in (axis.values, axis.also))
    given = [_limit(limit, axis, side) for limit in limits]
    if log:
        below = 0 if axis.from_zero or given[0] is not None else int((values <= 0).sum())
        if below or axis.dates or any(end is not None and end <= 0 for end in given):
            cause = f"{below:,} of its values are zero or less" if below else "it shows dates or reaches zero"
            raise Problem(f"the {side} axis cannot be logarithmic, as {cause}. Remove it, or set {side}_limits.", "log")
        values, also = np.log(values[values > 0]), np.log(also[also > 0])
    ends = [*_extremes(values), *_extremes(also), *([0.0] if axis.from_zero and not log else [])]
    low, high = _padded(ends)
    if log:
        low, high = math.exp(low) / (2 if axis.from_zero else 1), math.exp(high)
    elif axis.from_zero and min(ends) == 0:
        low = 0.0
    low, high = (usual if own is None else own for usual, own in zip((low, high), given, strict=True))
    if not low < high:
        raise Problem("these limits leave nothing in view. Give [lowest, highest].", f"{side}_limits")
    return Scale(axis, low, high, log)


def _limit(limit: float | str | None, axis: Axis, side: str) -> float | None:
    """On an axis of dates, a number is a year."""
    try:
        if limit is None or not axis.dates:
            return None if limit is None else float(limit)
        date = datetime.fromisoformat(limit) if isinstance(limit, str) else datetime(int(limit), 1, 1)
        return (date - _EPOCH) / timedelta(1)
    except (ValueError, TypeError):
        kind = "a date, such as 2020-03-01" if axis.dates else "a number"
        raise Problem(f"'{limit}' is not {kind}. Correct it.", f"{side}_limits") from None


def _extremes(values: np.ndarray) -> list[float]:
    ends = [float(np.fmin.reduce(values, initial=np.inf)), float(np.fmax.reduce(values, initial=-np.inf))]
    if all(map(math.isfinite, ends)):
        return ends
    return _extremes(finite) if len(finite := values[np.isfinite(values)]) else []


def _padded(ends: list[float]) -> tuple[float, float]:
    low, high = (min(ends), max(ends)) if ends else (0.0, 0.0)
    margin = _MARGIN * (high - low) if high - low > 1e-10 * abs(high) else 0.5 * abs(high) or 1.0
    return low - margin, high + margin


def _date_ticks(scale: Scale, most: int) -> tuple[np.ndarray, list[str]]:
    """In figures, which read alike in every language."""
    ends = (_EPOCH + timedelta(end) for end in scale.ends)
    days = scale._within(AutoDateLocator(minticks=3, maxticks=max(most + 1, 7)).tick_values(*ends))
    days = days[:: max(-(-len(days) // (most + 1)), 1)]
    dates = pd.to_datetime(np.round(days * 86400).astype(np.int64), unit="s")
    if (dates != dates.normalize()).any():
        return days, list(dates.strftime("%m-%d %H:%M"))
    layout = "%Y" if dates.is_year_start.all() else "%Y-%m" if dates.is_month_start.all() else "%Y-%m-%d"
    return days, list(dates.strftime(layout))


def tick_labels(positions: np.ndarray, voice: Voice) -> list[str]:
    if not len(positions):
        return []
    largest, step = np.abs(positions).max(), np.ptp(positions) / max(len(positions) - 1, 1) or 1.0
    if largest < 1e-3 or largest >= 1e15:
        texts = [f"{x:.3g}".replace("e-0", "e-").replace(".", voice.decimal) for x in positions]
        texts = [text if abs(x) > step / 9 else "0" for text, x in zip(texts, positions, strict=True)]
    else:
        power = min(int(math.log10(largest)) // 3, 4) if largest >= 1e4 and step >= 100 else 0
        digits = max(0, -math.floor(math.log10(step / 1000**power) + 1e-9))
        texts = [format_value(x / 1000**power, f".{digits}f", voice.decimal) for x in positions]
        if power:
            texts = [
                voice(MULTIPLES[power], n=n) if abs(x) > step / 9 else "0"
                for n, x in zip(texts, positions, strict=True)
            ]
    return [text.replace("-", "−") for text in texts]
