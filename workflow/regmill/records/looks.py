"""How a figure is to look, and what it is to show."""

from typing import Literal

from msgspec import Struct

from regmill.language.voice import ENGLISH, Voice

Limits = tuple[float | str | None, float | str | None]  # a text is a date
Band = Literal["confidence", "prediction"]
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#7F7F7F")


class Style(Struct, frozen=True):
    font: tuple[str, ...] = ("DejaVu Sans",)
    size: float = 14
    colours: tuple[str, ...] = COLOURS
    ink: str = "#222222"
    background: str = "#FFFFFF"


class Controls(Struct, frozen=True):
    """None leaves the choice to the figure."""

    title: str | None = None
    note: str | None = None
    x_label: str | None = None
    y_label: str | None = None
    x_limits: Limits = (None, None)
    y_limits: Limits = (None, None)
    log: tuple[Literal["x", "y"], ...] = ()
    size: tuple[float, float] | None = None
    bands: tuple[Band, ...] | None = None
    labels: int | Literal["all"] | tuple[str, ...] | None = None
    smoother: bool | None = None

    def shows(self, band: Band, usually: bool = True) -> bool:
        return usually if self.bands is None else band in self.bands


class Look(Struct, frozen=True):
    voice: Voice = ENGLISH
    style: Style = Style()
    controls: Controls = Controls()


class Choices(Struct, frozen=True):
    """The columns and rows that a figure is about."""

    x: str | None = None
    y: str | None = None
    by: str | None = None
    panels: str | None = None
    columns: tuple[str, ...] = ()
    mark: tuple[str, ...] = ()
    bins: int | None = None
    lags: int | None = None
    term: str | None = None
    event: float | None = None
