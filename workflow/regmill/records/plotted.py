"""What a figure shows, in a form that another machine repeats and that names no row and no cell."""

from msgspec import Struct

# Places are shares of their panel, so this is far below a pixel and far above a float's last digits.
TOLERANCE = 1e-5


class Mark(Struct, frozen=True, array_like=True):
    """The artists of a panel that look alike."""

    kind: str  # points, line, area, text or ticks
    look: str  # a digest of their colours, sizes and texts
    count: int  # of coordinates
    sums: tuple[float, ...]  # of some functions of the coordinates

    def matches(self, other: "Mark") -> bool:
        alike = (self.kind, self.look, self.count) == (other.kind, other.look, other.count)
        return alike and all(abs(a - b) <= TOLERANCE for a, b in zip(self.sums, other.sums, strict=True))


class PlottedPanel(Struct, frozen=True, array_like=True):
    words: str  # a digest of its title and the labels of its axes
    scales: str  # a digest of their kinds and the labels of their ticks
    marks: tuple[Mark, ...]


class Plotted(Struct, frozen=True):
    style: str  # a digest of its size, font and background
    words: str  # a digest of its heading, legend and note
    panels: tuple[PlottedPanel, ...]

    def changes_from(self, old: "Plotted") -> list[str]:
        """Some of style, panels, words, axes, points, line, area and text. Empty if the two look the same."""
        found = {"style": self.style != old.style, "words": self.words != old.words}
        if len(self.panels) != len(old.panels):
            return ["panels", *(name for name, changed in found.items() if changed)]
        for new, was in zip(self.panels, old.panels, strict=True):
            found["words"] |= new.words != was.words
            found["axes"] = found.get("axes", False) or new.scales != was.scales
            for marks, others in ((new.marks, was.marks), (was.marks, new.marks)):
                for mark in marks:
                    if not any(map(mark.matches, others)):
                        found["axes" if mark.kind == "ticks" else mark.kind] = True
        return [name for name, changed in found.items() if changed]
