"""LaTeX with booktabs, fit for pdflatex."""

import re
import unicodedata

from regmill.present.formats import plain
from regmill.present.tables.neutral import Cell, Table

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi _ pi rho varsigma sigma tau upsilon "
    "phi chi psi omega"
)
_MATHS = {chr(0x3B1 + index): f"\\{name}" for index, name in enumerate(_GREEK.split()) if name != "_"}
_MATHS |= {
    sign: "\\" + unicodedata.name(sign).split()[-1].capitalize().replace("Lamda", "Lambda") for sign in "ΓΔΘΛΞΠΣΦΨΩ"
}
_MATHS |= {"≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "×": r"\times", "−": "-", "∞": r"\infty"}
_MATHS |= {sign: sign for sign in "<>|"} | {chr(0x2080 + digit): f"_{digit}" for digit in range(10)}
_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"\\ensuremath{{{command}}}" for sign, command in _MATHS.items()}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {'"': "''", "[": "{[}", "]": "{]}", "*": "{*}", "²": r"\textsuperscript{2}", "³": r"\textsuperscript{3}"}
    | {"\u202f": r"\,", "\xa0": "~"}
)


def escape(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", plain.escape(text).translate(_SIGNS))


def number(text: str) -> str:
    """Right in text and in maths: a real minus, and no space after a comma."""
    return re.sub(r"(?<!\\),(?=\d)", "{,}", escape(re.sub(r"(?<!e)-", "−", text)))


def render(table: Table) -> str:
    width = len(table.header)
    lines = [f"\\begin{{tabular}}{{{table.alignments}}}"]
    if table.title:
        lines.append(f"\\multicolumn{{{width}}}{{c}}{{{escape(table.title)}}} \\\\[2pt]")
    lines += [r"\toprule", " & ".join(map(escape, table.header)) + r" \\"]
    for block in table.blocks:
        lines += [r"\midrule", *(" & ".join(map(_cell, row)) + r" \\" for row in block)]
    lines += [r"\bottomrule", r"\end{tabular}"]
    if table.notes:
        # In an outer table, so that a long note cannot stretch the last column.
        notes = " \\\\\n".join(map(escape, table.notes))
        lines = [
            r"\begin{tabular}{@{}c@{}}",
            *lines,
            r"\\ \parbox[t]{0.85\linewidth}{\centering\footnotesize",
            notes + "}",
        ]
        lines.append(r"\end{tabular}")
    return "\n".join([r"% Needs \usepackage{booktabs}", *lines, ""])


def _cell(cell: Cell) -> str:
    text = number(cell.bracketed) if cell.is_number else escape(cell.text)
    return text + (f"$^{{{'*' * cell.stars}}}$" if cell.stars else "")
