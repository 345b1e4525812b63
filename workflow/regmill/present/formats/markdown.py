"""A pipe table, for GitHub, Pandoc and Quarto."""

import re

from regmill.present.formats import html, plain
from regmill.present.tables.neutral import Table

# Marks of emphasis, links, HTML, maths, citations, attributes and dashes; and what would start a block.
_SPECIAL = re.compile(r"""[\\`*\[\]<>|$@~^&#{}"]|(?<![^\W_])_|_(?![^\W_])|-(?=-)|^[-+:](?=\s)|(?<=\d)[.)](?=\s)""")
_RULES = {"l": ":{}-", "c": ":{}:", "r": "-{}:"}
_LEADING = 1.5  # reveal.js pads the cells
_SLIDE_TYPE = 36
# With the points of each, for the 290 by 205 points beneath the title of a beamer slide.
_LATEX_SIZES = {"normalsize": 11, "small": 10, "footnotesize": 9, "scriptsize": 8, "tiny": 6}


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", plain.escape(text))


def render(table: Table) -> str:
    """One that would overflow a slide stands in a div that shrinks it. GitHub ignores the style."""
    # Pandoc shares the width of a wide table out by the lengths of these rules.
    rules = [_RULES[side].format("-" * (width - 2)) for side, width in zip(table.alignments, table.widths, strict=True)]
    rows = [list(map(escape, table.header)), rules, *([escape(cell.plain) for cell in row] for row in table.rows)]
    parts = [f"**{escape(table.title.strip())}**"] if table.title else []
    parts.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    parts += [escape(table.footnote)] if table.notes else []
    if table.type_size(*html.SLIDE_PIXELS, _LEADING) < _SLIDE_TYPE:
        parts = [f'<div style="{html.fitting_style(table, _LEADING)}">', *parts, "</div>"]
    return "\n\n".join(parts) + "\n"


def for_reveal_or_else(table: Table, elsewhere: str) -> str:
    """Quarto chooses, so the deck keeps its table whatever it is rendered to."""
    slide = f"```{{=html}}\n{html.for_reveal(table)}```"
    parts = (("visible", slide), ("hidden", elsewhere.rstrip()))
    return "\n\n".join(f'::: {{.content-{state} when-format="revealjs"}}\n{part}\n:::' for state, part in parts)


def for_beamer(table: Table) -> str:
    """With raw LaTeX, which Pandoc drops from every other format and GitHub would print."""
    fitting = table.type_size(320, 205, 1.25)
    size = next((name for name, points in _LATEX_SIZES.items() if points <= fitting), "tiny")
    start = rf"\begingroup\ifdefined\insertframenumber\{size}\setlength\tabcolsep{{2pt}}\fi"
    return f"```{{=latex}}\n{start}\n```\n\n{render(table)}\n```{{=latex}}\n\\endgroup\n```\n"
