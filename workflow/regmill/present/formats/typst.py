"""Typst. Every text is a string literal, in which no markup applies."""

import re

from regmill.present.formats import plain
from regmill.present.number_text import NUMBER
from regmill.present.tables.neutral import SIDES, Cell, Table

_MARKUP = re.compile(r"""[\\#$*_`<>@\[\]~"/=+]|-(?=[-?\s])|(?<=\d)\.(?=\s)""")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_FITTED = """  let wide = calc.max(measure(body).width, 0.7 * room.width)
  let whole = block(width: wide, breakable: false, align(center, stack(spacing: 0.5em, ..above, body, ..below)))
  let slide = type(page.width) == length and type(page.height) == length and page.width > page.height
  let tall = if slide { 0.85 * room.height / measure(whole).height } else { 1 }
  let factor = calc.min(1, room.width / wide, tall)
  align(center, if factor < 1 { scale(factor * 100%, reflow: true, box(width: wide, whole)) } else {
    stack(spacing: 0.5em, ..above, body, ..below)
  })
})
"""


def escape(text: str) -> str:
    return '"' + plain.escape(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def number(text: str) -> str:
    return escape(_signed(text))


def value(text: str) -> str:
    return number(text) if NUMBER.fullmatch(text) else escape(text)


def markup(text: str) -> str:
    """For a place in a source's running text."""
    return _signed(text) if NUMBER.fullmatch(text) else _MARKUP.sub(r"\\\g<0>", plain.escape(text))


def maths(text: str) -> str:
    if not (found := NUMBER.fullmatch(text)):
        return escape(text)
    digits = found["digits"] if re.fullmatch(r"[\d.]+", found["digits"]) else escape(found["digits"])
    power = f" times 10^({int(found['exponent'])})" if found["exponent"] else ""
    return (found["bound"] or "") + found["sign"] + digits + power + found["percent"]


def _signed(text: str) -> str:
    return re.sub(r"e([-+]\d+)", lambda found: f"×10{str(int(found[1])).translate(_RAISED)}", text).replace("-", "−")


def render(table: Table) -> str:
    """It shrinks to the width of the page and, on a slide, to its height."""
    lines = [
        f"columns: {len(table.header)}, stroke: none, inset: (x: 0.6em, y: 0.3em)",
        f"align: ({', '.join(SIDES[side] for side in table.alignments)},)",
        "table.hline(stroke: 1pt)",
        f"table.header({', '.join(map(escape, table.header))})",
    ]
    for block in table.blocks:
        lines += ["table.hline(stroke: 0.5pt)", *(", ".join(map(_cell, row)) for row in block)]
    body = "".join(f"    {line},\n" for line in [*lines, "table.hline(stroke: 1pt)"])
    above = f"strong({escape(table.title)})," if table.title else ""
    below = f"    text(size: 0.8em, {escape(table.footnote)}),\n" if table.notes else ""
    parts = f"  let above = ({above})\n  let body = table(\n{body}  )\n  let below = (\n{below}  )\n"
    return f"#layout(room => {{\n{parts}{_FITTED}"


def _cell(cell: Cell) -> str:
    text = number(cell.bracketed) if cell.is_number else escape(cell.text)
    return f'[#{text}#"{"*" * cell.stars}"]' if cell.stars else text
