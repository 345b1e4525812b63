"""Where the names of points go. Lengths are in inches, from the panel's lower left corner."""

from dataclasses import dataclass

import numpy as np

Box = tuple[float, float, float, float]  # left, bottom, right, top
_CELL = 0.05
_GAP = 0.09
_STEPS = np.arange(-24, 25)
_COST_OF_COVERING = 0.12  # a name moves so far to uncover one point


@dataclass(frozen=True)
class Place:
    x: float  # of the end that is nearer to its point
    y: float
    leftwards: bool
    covers: bool


class Ground:
    """What is already in a panel: points that names should avoid, and boxes that they must."""

    def __init__(self, width: float, height: float, points: np.ndarray, taken: list[Box]) -> None:
        self.width, self.height, self.taken = width, height, taken
        shape = (int(width / _CELL) + 2, int(height / _CELL) + 2)
        inside = (points >= 0).all(axis=1) & (points <= (width, height)).all(axis=1)
        occupied = np.zeros(shape, np.int32)
        occupied[tuple((points[inside] / _CELL + 1).astype(int).T)] = 1
        self.totals = occupied.cumsum(axis=0).cumsum(axis=1)

    def claim(self, x: float, y: float, wide: float, tall: float, only_leftwards: bool) -> Place | None:
        """The nearest clear place beside a point, if there is one."""
        leftwards, rises = np.repeat([True, False], len(_STEPS)), np.tile(_STEPS, 2) * tall / 2
        left, bottom = np.where(leftwards, x - _GAP - wide, x + _GAP), y + rises - tall / 2
        right, top = left + wide, bottom + tall
        free = (left > 0) & (right < self.width + 0.15) & (bottom > 0) & (top < self.height + 0.05)
        free &= leftwards | (not only_leftwards)
        others = np.array(self.taken).T[:, :, None]
        free &= ~((left < others[2]) & (others[0] < right) & (bottom < others[3]) & (others[1] < top)).any(axis=0)
        if not free.any():
            return None
        covered = self._covered(left, bottom, right, top)
        outwards = leftwards != (x > self.width / 2)
        costs = np.abs(rises) + _COST_OF_COVERING * np.minimum(covered, 6) + 0.01 * outwards + 1e-3 * (rises < 0)
        best = int(np.argmin(np.where(free, costs.round(6), np.inf)))
        self.taken.append((left[best], bottom[best], right[best], top[best]))
        return Place(
            right[best] if leftwards[best] else left[best], y + rises[best], leftwards[best], covered[best] > 0
        )

    def _covered(self, *edges: np.ndarray) -> np.ndarray:
        limits = self.totals.shape * 2
        x0, y0, x1, y1 = (
            (edge / _CELL + 0.5).astype(int).clip(0, most - 1) for edge, most in zip(edges, limits, strict=True)
        )
        counts: np.ndarray = self.totals[x1, y1] - self.totals[x0, y1] - self.totals[x1, y0] + self.totals[x0, y0]
        return counts
