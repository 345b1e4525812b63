"""The table that every format is rendered from."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from regmill.config.schema.tables import Finish
from regmill.language.voice import Voice
from regmill.present.number_text import format_value, true_minus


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
_WIDE = re.compile("[A-Zmw@%&#<>=+×А-я\u2e80-\U0001ffff]")
CHARACTER = 0.56  # the width of a digit in a wide face such as Arial, in ems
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
        return [max(_digits_wide(cell.plain) for cell in column) + 3 for column in zip(*rows, strict=True)]

    @property
    def footnote(self) -> str:
        """The notes run together, since a line for each would crowd a slide."""
        *first, last = self.notes or [""]
        return " ".join([*(note if note.endswith((".", "!", "?")) else f"{note}." for note in first), last])

    @property
    def unbroken_footnote(self) -> str:
        """A line ends neither between stars and their level, nor at an equals sign."""
        return self.footnote.replace("* p<", "*\xa0p<").replace(" = ", "\xa0=\xa0")

    @property
    def lines(self) -> float:
        """About how many rows high it is, with its title and notes."""
        notes = -(-len(self.footnote) // (1.25 * max(sum(self.widths), 60)))
        return bool(self.title) + 1 + len(self.rows) + 0.75 * notes

    def without_empty_columns(self) -> "Table":
        kept = [at for at, cells in enumerate(zip(*self.rows, strict=True)) if any(cell.text for cell in cells)]
        blocks = [[[row[at] for at in kept] for row in block] for block in self.blocks]
        return replace(self, header=[self.header[at] for at in kept], blocks=blocks)

    def with_true_minus(self) -> "Table":
        """For a slide, which is only looked at. A file keeps the hyphen, which other programs read as a sign."""
        blocks = [
            [[cell._replace(text=true_minus(cell.text)) if cell.is_number else cell for cell in row] for row in block]
            for block in self.blocks
        ]
        return replace(self, blocks=blocks)

    def type_size(self, width: float, height: float, leading: float) -> float:
        """The largest type in which it fits a box, in the box's unit. `leading` is a row's height in ems."""
        return min(width / (CHARACTER * sum(self.widths)), height / (leading * self.lines))


def finished(table: Table, finish: Finish, voice: Voice) -> Table:
    """With what the config gives every table, and without empty blocks and notes."""
    notes = [*(table.notes if finish.default_notes else []), *finish.notes]
    blocks = [block for block in table.blocks if block]
    return replace(table, blocks=blocks, notes=list(filter(None, notes)), title=finish.title, decimal=voice.decimal)


def _digits_wide(text: str) -> int:
    extra = sum(0.8 if ord(sign) > 0x2E00 else 0.3 for sign in _WIDE.findall(text))
    return len(text) + round(extra)


def number_cell(value: Any, format: str | None, decimal: str) -> Cell:
    if value is None or isinstance(value, str):
        return Cell(value or "")
    return Cell(format_value(value, format, decimal), True)


def exact_cell(value: Any, format: str | None, decimal: str) -> Cell:
    return number_cell(value, format, decimal)._replace(exact=value if isinstance(value, float) else None)
