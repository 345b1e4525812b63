"""LaTeX with booktabs, fit for pdflatex."""

import re
import unicodedata

from regmill.present.formats import plain
from regmill.present.number_text import NUMBER, true_minus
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
_MATHS |= {"√": r"\surd", "±": r"\pm"}
_MATHS |= {sign: sign for sign in "<>|"} | {chr(0x2080 + digit): f"_{digit}" for digit in range(10)}
_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"\\ensuremath{{{command}}}" for sign, command in _MATHS.items()}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {'"': "''", "[": "{[}", "]": "{]}", "*": "{*}", "²": r"\textsuperscript{2}", "³": r"\textsuperscript{3}"}
    | {"\u202f": r"\,", "\xa0": "~"}
)
_IN_MATHS = (
    {sign: f"{{{command}}}" for sign, command in _MATHS.items()}
    | {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"{\backslash}", "~": r"{\sim}", "^": r"{\wedge}", "²": "{}^2", "³": "{}^3", "`": "{}'", "*": "{*}"}
    | {"|": r"{\vert}"}
)
# Box 2 is one of TeX's scratch registers. beamer loads graphicx; without it a table keeps its size.
_NOTES = r"""\setbox2=\vbox{\hsize=\ifdim\wd2>0.8\linewidth\wd2\else0.8\linewidth\fi
\hbox to\hsize{\hss\box2\hss}\smallskip\centering\footnotesize"""
_SHRINK = r"""\ifdefined\resizebox
\ifdim\wd2>\linewidth\setbox2=\hbox{\resizebox{\linewidth}{!}{\copy2}}\fi
\ifdefined\insertframenumber\ifdim\dimexpr\ht2+\dp2\relax>HEIGHT\textheight
\setbox2=\hbox{\resizebox*{!}{HEIGHT\textheight}{\copy2}}\fi\fi\fi
\leavevmode\box2\endgroup"""


def escape(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", plain.escape(text).translate(_SIGNS))


def number(text: str) -> str:
    """Right in text and in maths: a real minus, a power of ten, and no space after a comma."""
    text = re.sub(r"(?<!\\),(?=\d)", "{,}", escape(true_minus(text)))
    return re.sub(r"e([-+]\d+)", lambda found: rf"\ensuremath{{{{}}\times10^{{{int(found[1])}}}}}", text)


def value(text: str) -> str:
    return number(text) if NUMBER.fullmatch(text) else escape(text)


def maths(text: str) -> str:
    """For MathJax and KaTeX too, which know few of LaTeX's commands for text."""
    if found := NUMBER.fullmatch(text):
        digits = found["digits"].replace(",", "{,}").replace("\u202f", r"\,")
        power = rf"\times10^{{{int(found['exponent'])}}}" if found["exponent"] else ""
        return (
            (found["bound"] or "")
            + found["sign"].replace("−", "-")
            + digits
            + power
            + found["percent"].replace("%", r"\%")
        )
    parts = re.split(f"([{re.escape(''.join(_IN_MATHS))}])", plain.escape(text))
    return "".join(_IN_MATHS.get(part) or rf"\text{{{part}}}" for part in parts if part)


def render(table: Table, height: float = 0.82) -> str:
    """It shrinks to the width of the line and, in beamer, to that share of the slide's height."""
    lines = [r"% Needs \usepackage{booktabs}", rf"\begingroup\setbox2=\hbox{{\begin{{tabular}}{{{table.alignments}}}"]
    if table.title:
        lines.append(f"\\multicolumn{{{len(table.header)}}}{{c}}{{{escape(table.title)}}} \\\\[2pt]")
    lines += [r"\toprule", " & ".join(map(escape, table.header)) + r" \\"]
    for block in table.blocks:
        lines += [r"\midrule", *(" & ".join(map(_cell, row)) + r" \\" for row in block)]
    lines += [r"\bottomrule", r"\end{tabular}}%"]
    if table.notes:
        lines += [_NOTES, escape(table.unbroken_footnote) + "}%"]
    return "\n".join([*lines, _SHRINK.replace("HEIGHT", str(height)), ""])


def _cell(cell: Cell) -> str:
    text = number(cell.bracketed) if cell.is_number else escape(cell.text)
    return text + (f"$^{{{'*' * cell.stars}}}$" if cell.stars else "")
