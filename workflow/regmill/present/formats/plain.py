"""Text for a terminal."""

import re
import textwrap
import unicodedata

from regmill.present.tables.neutral import Table

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def escape(text: str) -> str:
    """A control character could steer the terminal, and is illegal in XML. The other formats start from this."""
    return _CONTROLS.sub(" ", text)


def render(table: Table) -> str:
    # Stars and brackets hang to the right, so that the digits line up.
    hangs = [max(cell.stars + bool(cell.brackets) for cell in column) for column in zip(*table.rows, strict=True)]
    blocks = [[[escape(text) + " " * hang for text, hang in zip(table.header, hangs, strict=True)]]]
    for block in table.blocks:
        blocks.append(
            [
                [
                    escape(c.plain) + " " * (hang - c.stars - bool(c.brackets))
                    for c, hang in zip(row, hangs, strict=True)
                ]
                for row in block
            ]
        )
    widths = [max(map(_width, column)) for column in zip(*(row for block in blocks for row in block), strict=True)]
    total = sum(widths) + 2 * (len(widths) - 1)
    lines = [escape(table.title)] if table.title else []
    for index, texts in enumerate(blocks):
        lines.append(("-" if index else "=") * total)
        for row in texts:
            gaps = [" " * (width - _width(text)) for text, width in zip(row, widths, strict=True)]
            cells = [
                t + gap if i < table.text_columns else gap + t for i, (t, gap) in enumerate(zip(row, gaps, strict=True))
            ]
            lines.append("  ".join(cells).rstrip())
    lines.append("=" * total)
    lines += [line for note in table.notes for line in textwrap.wrap(escape(note), max(total, 80))]
    return "\n".join(lines) + "\n"


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(sign) else 1 + (unicodedata.east_asian_width(sign) in "WF") for sign in text)
