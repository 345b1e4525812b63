"""An HTML fragment that looks right without a style sheet."""

import html
from dataclasses import replace

from regmill.present.formats import plain
from regmill.present.tables.neutral import SIDES, Cell, Table

SLIDE_PIXELS = (960, 560)  # of reveal.js, beneath a title
# Its slide is 1050 wide, and its faces are narrower than type_size assumes. The height leaves a line for a remark.
_QUARTO_PIXELS = (1200, 500)
_LEAST_PIXELS, _MOST_PIXELS = 14, 34


def escape(text: str) -> str:
    return html.escape(plain.escape(text))


def fitting_style(table: Table, leading: float = 1.3) -> str:
    """Small enough for a reveal.js slide, whose type is 40 pixels. The type of a page is smaller, and stays."""
    return f"font-size:min(1em,{max(int(table.type_size(*SLIDE_PIXELS, leading)), _LEAST_PIXELS)}px);line-height:1.05"


def for_reveal(table: Table) -> str:
    """For Quarto's slides, which would rule every row of a table that they are left to style."""
    size = min(max(int(table.type_size(*_QUARTO_PIXELS, 1.3)), _LEAST_PIXELS), _MOST_PIXELS)
    style = f"margin:.4em auto;font-size:min(1em,{size}px);line-height:1.05"
    slide = replace(table.with_true_minus(), notes=[table.unbroken_footnote] if table.notes else [])
    return render(slide, style).replace("<table ", '<table data-quarto-disable-processing="true" ', 1)


def page(table: Table) -> str:
    """As a file of its own. The declaration does no harm where the file is included in another page."""
    return f'<meta charset="utf-8">\n{render(table)}'


def render(table: Table, style: str | None = None) -> str:
    def row(tag: str, texts: list[str]) -> str:
        cells = zip(texts, table.alignments, strict=True)
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align:{SIDES[a]};padding:.1em .6em;border:0">{t}</{tag}>' for t, a in cells)
            + "</tr>"
        )

    style = style or fitting_style(table)
    lines = [f'<table class="regmill" style="border-collapse:collapse;border-top:2px solid;{style}">']
    lines += [f"<caption>{escape(table.title)}</caption>"] if table.title else []
    lines.append(f"<thead>{row('th', list(map(escape, table.header)))}</thead>")
    for block in table.blocks:
        closing = ";border-bottom:2px solid" if block is table.blocks[-1] else ""
        lines += [
            f'<tbody style="border-top:1px solid{closing}">',
            *(row("td", list(map(_cell, r))) for r in block),
            "</tbody>",
        ]
    if table.notes:
        # No width of its own, so that the notes wrap to the table's.
        notes = f'<div style="width:0;min-width:100%;font-size:.8em">{escape(table.footnote)}</div>'
        lines.append(f'<tfoot><tr><td colspan="{len(table.header)}" style="text-align:left">{notes}</td></tr></tfoot>')
    return "\n".join([*lines, "</table>", ""])


def _cell(cell: Cell) -> str:
    text = escape(cell.bracketed) + (f'<sup style="line-height:0">{"*" * cell.stars}</sup>' if cell.stars else "")
    return f'<span style="white-space:nowrap">{text}</span>' if cell.is_number and " " in cell.text else text
