"""The table that every format is rendered from."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from regmill.present.number_text import format_value


class Cell(NamedTuple):
    text: str = ""
    is_number: bool = False
    stars: int = 0
    brackets: str = ""  # such as "()"
    exact: float | None = None  # for CSV, where a table has no `digits` to obey

    @property
    def bracketed(self) -> str:
        return self.brackets[:1] + self.text + self.brackets[1:]

    @property
    def plain(self) -> str:
        return self.bracketed + "*" * self.stars


Row = list[Cell]
SIDES = {"l": "left", "c": "center", "r": "right"}  # by the letters of Table.alignments


@dataclass
class Table:
    header: list[str]
    blocks: list[list[Row]]  # with a rule between them
    notes: list[str] = field(default_factory=list)
    title: str | None = None
    text_columns: int = 1  # those on the left, which are set flush left
    centred: bool = False
    decimal: str = "."

    @property
    def rows(self) -> list[Row]:
        return [row for block in self.blocks for row in block]

    @property
    def alignments(self) -> str:
        return "l" * self.text_columns + ("c" if self.centred else "r") * (len(self.header) - self.text_columns)

    @property
    def headed_blocks(self) -> list[list[Row]]:
        return [[list(map(Cell, self.header))], *self.blocks]

    @property
    def widths(self) -> list[int]:
        """In characters with some padding, for formats that cannot size a column themselves."""
        rows = [row for block in self.headed_blocks for row in block]
        return [max(len(cell.plain) for cell in column) + 3 for column in zip(*rows, strict=True)]


def number_cell(value: Any, format: str | None, decimal: str) -> Cell:
    if value is None or isinstance(value, str):
        return Cell(value or "")
    return Cell(format_value(value, format, decimal), True)


def exact_cell(value: Any, format: str | None, decimal: str) -> Cell:
    return number_cell(value, format, decimal)._replace(exact=value if isinstance(value, float) else None)
