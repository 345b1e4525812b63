"""The formatted numbers as files that Quarto, LaTeX and Typst read."""

import re
from typing import Any

from regmill.present.formats import latex, markdown, typst

_NUMBER = re.compile(r"[-+]?[\d.,\u202f]+(e[-+]\d+)?")
# A key is a control sequence's name in LaTeX, where other signs would have a meaning.
_LATEX_KEY = re.compile(r"[\w. -]+")
_LATEX_MACRO = r"""% \input this file in the preamble, then write \regnum{slope} or \regnum{models.simple.r2}.
\def\regnum#1{\ifcsname regnum:\detokenize{#1}\endcsname\csname regnum:\detokenize{#1}\endcsname
  \else\PackageError{regmill}{Unknown key \detokenize{#1}}{Run regmill check.}\fi}
\def\regnumset#1#2{\expandafter\def\csname regnum:\detokenize{#1}\endcsname{#2}}
"""
_TYPST_FUNCTION = """#let regnum(key) = {
  assert(key in regmill-numbers, message: "regmill: unknown key " + key)
  regmill-numbers.at(key)
}
"""


def latex_file(texts: dict[str, str]) -> str:
    values = {
        key: text if text.isdigit() else _in(latex, text) for key, text in texts.items() if _LATEX_KEY.fullmatch(key)
    }
    return _LATEX_MACRO + "".join(f"\\regnumset{{{key}}}{{{value}}}\n" for key, value in values.items())


def typst_file(texts: dict[str, str]) -> str:
    lines = "".join(f"  {typst.escape(key)}: {_in(typst, text)},\n" for key, text in texts.items())
    usage = '// #import this file: regnum, then write #regnum("slope").'
    return f"{usage}\n#let regmill-numbers = (\n{lines or ':'})\n{_TYPST_FUNCTION}"


def _in(format: Any, text: str) -> str:
    return str(format.number(text) if _NUMBER.fullmatch(text.removesuffix("%")) else format.escape(text))


def quarto_variables(texts: dict[str, str]) -> dict[str, Any]:
    """Nested by the dots, with Markdown values."""
    tree: dict[str, Any] = {}
    for key, text in texts.items():
        *groups, last = key.split(".")
        branch = tree
        for group in groups:
            branch = branch.setdefault(group, {})
        branch[last] = text if _NUMBER.fullmatch(text) else markdown.escape(text)
    return tree
