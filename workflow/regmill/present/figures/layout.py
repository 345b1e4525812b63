"""The ticks and labels around a panel, and the margins that they need. Lengths are in inches.

matplotlib's constrained layout would do this by drawing everything twice more.
"""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.ticker import FixedFormatter, FixedLocator, NullLocator

from regmill.language.voice import Voice
from regmill.present.figures import lettering
from regmill.present.figures.panel import Panel
from regmill.present.figures.scales import Scale

TICK_TYPE = 0.93  # of the style's size
TITLE_TYPE = 1.07
_GAP = 0.08
_SLANT = 40
_MOST_UPRIGHT = 60


@dataclass(frozen=True)
class Side:
    """What stands along one edge."""

    positions: Any
    ticks: list[str]
    tick_size: float
    slanted: bool
    reach: float  # of the ticks' labels, from the edge
    label: str
    label_size: float

    @property
    def margin(self) -> float:
        return self.reach + (2 * _GAP + lettering.height(self.label, self.label_size) if self.label else _GAP)


def left_side(panel: Panel, label: str, cell: tuple[float, float], bare: bool, rows: int) -> Side:
    """`cell` is the room of the panel with its margins, and the label spans so many `rows` of those.

    A `bare` side has no labels at its ticks.
    """
    size, voice, tall = panel.look.style.size, panel.look.voice, 0.75 * cell[1]
    tick_size = TICK_TYPE * size
    if levels := panel.y.axis.levels:
        tick_size = max(min(tick_size, tall / len(levels) / lettering.LINE), 0.7 * size)
        room = tall / len(levels) / (tick_size * lettering.LINE)
        positions: Any = np.arange(len(levels))[:: max(math.ceil(1 / room - 1e-9), 1)]
        ticks = [lettering.wrap(levels[at], 0.42 * cell[0], tick_size, 2 if room >= 2 else 1) for at in positions]
    else:
        positions, ticks = panel.y.ticks(min(max(int(tall / (2.3 * tick_size / 72)), 3), 8), voice)
    ticks = [""] * len(ticks) if bare else ticks
    reach = _GAP + max((lettering.width(tick, tick_size) for tick in ticks), default=0)
    return Side(positions, ticks, tick_size, False, reach, *lettering.fit(label, 0.92 * rows * cell[1], size))


def bottom_side(panel: Panel, label: str, wide: float, cell: tuple[float, float], bare: bool, columns: int) -> Side:
    size, slanted = panel.look.style.size, False
    if panel.x.axis.levels:
        positions, ticks, tick_size, slanted = _level_ticks(panel.x, wide, 0.3 * cell[1], TICK_TYPE * size)
    else:
        positions, ticks = _number_ticks(panel.x, wide, tick_size := TICK_TYPE * size, panel.look.voice)
    if (
        ticks
        and not slanted
        and (1 - panel.x.share(positions[-1])) * wide + 0.3 < lettering.width(ticks[-1], tick_size) / 2
    ):
        positions, ticks = positions[:-1], ticks[:-1]  # it would run off the edge
    ticks = [""] * len(ticks) if bare else ticks
    reach = max((lettering.height(tick, tick_size) for tick in ticks), default=0)
    if slanted:
        reach += math.sin(math.radians(_SLANT)) * max(lettering.width(tick, tick_size) for tick in ticks)
    return Side(positions, ticks, tick_size, slanted, _GAP + reach, *lettering.fit(label, columns * wide + 0.3, size))


def _number_ticks(scale: Scale, wide: float, size: float, voice: Voice) -> tuple[np.ndarray, list[str]]:
    for most in range(min(max(int(wide / 0.6), 3), 9), 1, -1):
        positions, ticks = scale.ticks(most, voice)
        if len(ticks) < 2 or wide * np.diff(scale.share(positions)).min() > 0.15 + lettering.width(
            max(ticks, key=len), size
        ):
            break
    return positions, ticks


def _level_ticks(scale: Scale, wide: float, deepest: float, size: float) -> tuple[np.ndarray, list[str], float, bool]:
    """Upright if every word fits, and otherwise slanted. Only where even that overlaps are some left out."""
    levels = scale.axis.levels
    each = wide / (scale.high - scale.low)
    for smaller, lines in ((size, 2), (0.85 * size, 3), (0.75 * size, 3)) if len(levels) <= _MOST_UPRIGHT else ():
        if all(
            lettering.width(word, smaller) <= each - _GAP for level in levels for word in re.split(r"\s|(?<=-)", level)
        ):
            ticks = [lettering.wrap(level, each - _GAP, smaller, lines) for level in levels]
            if not any("…" in tick for tick in ticks):
                return np.arange(len(levels)), ticks, smaller, False
    if scale.axis.ordered:
        positions = np.arange(len(levels))[:: math.ceil((lettering.width(max(levels, key=len), size) + 0.3) / each)]
        return positions, [lettering.wrap(levels[at], wide, size, 1) for at in positions], size, False
    sine = math.sin(math.radians(_SLANT))
    size = max(min(size, each * sine * 72), 0.65 * size)
    positions = np.arange(len(levels))[:: max(math.ceil(size / (each * sine * 72) - 0.15), 1)]
    rooms = np.minimum(deepest / sine, (0.7 + (positions + 0.6) * each) / math.cos(math.radians(_SLANT)))
    return (
        positions,
        [lettering.wrap(levels[at], room, size, 1) for at, room in zip(positions, rooms, strict=True)],
        size,
        True,
    )


def dress(drawn: DrawnAxis, scale: Scale, side: Side, label_at: tuple[float, float] | None) -> None:
    """Everything is set each time, since the axes may have served another figure."""
    drawn.set_major_locator(FixedLocator(side.positions))
    drawn.set_major_formatter(FixedFormatter(side.ticks))
    if scale.log:
        drawn.set_minor_locator(NullLocator())
    across = drawn.axis_name == "x"  # type: ignore[attr-defined]
    for tick in drawn.get_major_ticks(max(len(side.ticks), 1)):
        tick.gridline.set_visible(not scale.axis.levels)
        tick.label1.set_fontsize(side.tick_size)
        if across:
            tick.label1.set_rotation(_SLANT if side.slanted else 0)
            tick.label1.set_horizontalalignment("right" if side.slanted else "center")
            tick.label1.set_rotation_mode("anchor" if side.slanted else "default")
    drawn.label.set_text(side.label if label_at else "")
    drawn.label.set_fontsize(side.label_size)
    drawn.set_label_coords(*label_at or (0, 0))
