"""A pipe table, for GitHub, Pandoc and Quarto."""

import re

from regmill.present.formats import plain
from regmill.present.tables.neutral import Table

# Marks of emphasis, links, HTML, maths, citations, attributes and dashes; and what would start a block.
_SPECIAL = re.compile(r"""[\\`*\[\]<>|$@~^&#{}"]|(?<![^\W_])_|_(?![^\W_])|-(?=-)|^[-+:](?=\s)|(?<=\d)[.)](?=\s)""")
_RULES = {"l": ":---", "c": ":---:", "r": "---:"}


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", plain.escape(text))


def render(table: Table) -> str:
    rows = [list(map(escape, table.header)), [_RULES[side] for side in table.alignments]]
    rows += [[escape(cell.plain) for cell in row] for row in table.rows]
    parts = [f"**{escape(table.title.strip())}**"] if table.title else []
    parts.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    parts += ["  \n".join(map(escape, table.notes))] if table.notes else []
    return "\n\n".join(parts) + "\n"
