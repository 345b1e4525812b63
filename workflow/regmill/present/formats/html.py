"""An HTML fragment that looks right without a style sheet."""

import html

from regmill.present.formats import plain
from regmill.present.tables.neutral import SIDES, Cell, Table


def escape(text: str) -> str:
    return html.escape(plain.escape(text))


def render(table: Table) -> str:
    def row(tag: str, texts: list[str]) -> str:
        cells = zip(texts, table.alignments, strict=True)
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align:{SIDES[a]};padding:.1em .6em">{t}</{tag}>' for t, a in cells)
            + "</tr>"
        )

    lines = ['<table class="regmill" style="border-collapse:collapse;border-top:2px solid">']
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
        notes = f'<div style="width:0;min-width:100%;font-size:.8em">{"<br>".join(map(escape, table.notes))}</div>'
        lines.append(f'<tfoot><tr><td colspan="{len(table.header)}" style="text-align:left">{notes}</td></tr></tfoot>')
    return "\n".join([*lines, "</table>", ""])


def _cell(cell: Cell) -> str:
    return escape(cell.bracketed) + (f"<sup>{'*' * cell.stars}</sup>" if cell.stars else "")
