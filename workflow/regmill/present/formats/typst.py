"""Typst. Every text is a string literal, in which no markup applies."""

import re

from regmill.present.formats import plain
from regmill.present.tables.neutral import SIDES, Cell, Table


def escape(text: str) -> str:
    return '"' + plain.escape(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def number(text: str) -> str:
    return escape(re.sub(r"(?<!e)-", "−", text))


def render(table: Table) -> str:
    lines = [
        f"columns: {len(table.header)}, stroke: none, inset: (x: 0.6em, y: 0.3em)",
        f"align: ({', '.join(SIDES[side] for side in table.alignments)},)",
        "table.hline(stroke: 1pt)",
        f"table.header({', '.join(map(escape, table.header))})",
    ]
    for block in table.blocks:
        lines += ["table.hline(stroke: 0.5pt)", *(", ".join(map(_cell, row)) for row in block)]
    body = "".join(f"    {line},\n" for line in [*lines, "table.hline(stroke: 1pt)"])
    parts = [f"  strong({escape(table.title)})"] if table.title else []
    parts.append(f"  table(\n{body}  )")
    parts += [f"  text(size: 0.8em, {escape(note)})" for note in table.notes]
    return "#align(center, stack(\n  spacing: 0.5em,\n" + ",\n".join(parts) + ",\n))\n"


def _cell(cell: Cell) -> str:
    text = number(cell.bracketed) if cell.is_number else escape(cell.text)
    return f'[#{text}#"{"*" * cell.stars}"]' if cell.stars else text
