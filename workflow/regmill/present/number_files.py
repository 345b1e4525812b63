"""The formatted numbers as files that Quarto, LaTeX and Typst read."""

import re
from typing import Any

from regmill.present.formats import latex, markdown, typst
from regmill.present.number_text import NUMBER

# A key is a control sequence's name in LaTeX, where other signs would have a meaning.
_LATEX_KEY = re.compile(r"[\w. -]+")
_PLAIN = re.compile(r"[0-9.]+")  # most of a project's thousands of numbers, which no format has to escape
_LATEX_MACRO = r"""% \input this file in the preamble, then write \regnum{slope} or \regnum{models.simple.r2}.
\def\regnum#1{\ifcsname regnum:\detokenize{#1}\endcsname\csname regnum:\detokenize{#1}\endcsname
  \else\PackageError{regmill}{Unknown key \detokenize{#1}}{Run regmill check.}\fi}
% \regplus{slope} adds a term to a sum: +0.49 or -0.49.
\def\regplus#1{\ifcsname regnum:\detokenize{#1}\endcsname\expandafter\expandafter\expandafter\regsign
  \csname regnum:\detokenize{#1}\endcsname\else\regnum{#1}\fi}
\def\regsign#1{\ifx\ensuremath#1\else\ifx+#1\else\ensuremath{+}\fi\fi#1}
\def\regnumset#1#2{\expandafter\def\csname regnum:\detokenize{#1}\endcsname{#2}}
"""
_TYPST_FUNCTION = """#let regnum(key) = {
  assert(key in regmill-numbers, message: "regmill: unknown key " + key)
  regmill-numbers.at(key)
}
#let regplus(key) = {
  let text = regnum(key)
  if text.starts-with("−") { $- #text.trim("−", at: start)$ } else { $+ #text.trim("+", at: start)$ }
}
"""


def latex_file(texts: dict[str, str]) -> str:
    lines = (
        f"\\regnumset{{{key}}}{{{text if _PLAIN.fullmatch(text) else latex.value(text)}}}\n"
        for key, text in texts.items()
        if _LATEX_KEY.fullmatch(key)
    )
    return _LATEX_MACRO + "".join(lines)


def typst_file(texts: dict[str, str]) -> str:
    lines = "".join(
        f'  "{key}": "{text}",\n'
        if _PLAIN.fullmatch(text) and _LATEX_KEY.fullmatch(key)
        else f"  {typst.escape(key)}: {typst.value(text)},\n"
        for key, text in texts.items()
    )
    usage = '// #import this file: regnum, then write #regnum("slope").'
    return f"{usage}\n#let regmill-numbers = (\n{lines or ':'})\n{_TYPST_FUNCTION}"


def quarto_variables(texts: dict[str, str]) -> dict[str, Any]:
    """Nested by the dots, with Markdown values."""
    tree: dict[str, Any] = {}
    for key, text in texts.items():
        *groups, last = key.split(".")
        branch = tree
        for group in groups:
            branch = branch.setdefault(group, {})
        branch[last] = text if NUMBER.fullmatch(text) and "<" not in text else markdown.escape(text)
    return tree
