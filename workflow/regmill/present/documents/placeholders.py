"""Finds {{ placeholders }} in a text, and knows whether each stands in prose, maths or code."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, cast

Syntax = Literal["markdown", "quarto", "html", "latex", "typst", "office"]
Context = Literal["prose", "maths", "code", "script", "comment"]  # code is shown, and a script is run

_BRACES = re.compile(
    r"\{\{(?P<before>(?:[^\S\n]|&nbsp;)*)(?P<content>(?:[\w`]|(?<= )[-+−<*])[^{}]{0,400}?)"
    r"(?P<after>(?:\s|&nbsp;){0,9})(?P<end>\}\}?)"
)
_LIKE_A_KEY = re.compile(r"(?:table|figure|equation) .+|[^\W\d][\w.`]+|[\w.` ]+\| ?[^\s\w]*\d*[a-z%]")
_DISPLAYED = r"\$\$(?s:.){1,5000}?\$\$ | \\\((?s:.){1,2000}?\\\) | \\\[(?s:.){1,5000}?\\\]"
_ENVIRONMENT = r"\\begin\{(?P<environment>%s\*?)\}(?s:.){1,9000}?\\end\{(?P=environment)\}"
_DELIMITED = _DISPLAYED + " | " + _ENVIRONMENT % r"\w+"
# Pandoc's rule, which spares prices. Outside Markdown a single dollar is a currency.
_DOLLARS = r"(?<!US)\$(?=\S)(?:[^$\n\\]|\\.|\n(?!\s*\n)){1,2000}?(?<=\S)\$(?![\d{])"
_ANY_DOLLARS = r"\$(?:[^$\\]|\\(?s:.)){1,5000}?\$"
_HTML_CODE = r"<(?P<tag>(?i:code|pre))\b(?s:.)*?(?:</(?P=tag)>|\Z) | <!--(?s:.)*?(?:-->|\Z)"
_SCRIPT = r"(?P<script><(?P<element>(?i:script|style))\b(?s:.)*?(?:</(?P=element)>|\Z))"
_MARKDOWN_CODE = r"""^[ \t>]*(?P<fence>`{3,}|~{3,})[^`\n]*\n(?s:.)*?(?:^[ \t>]*(?P=fence)[`~]*[ \t\r]*$|\Z)
    | (?P<ticks>`+)(?!`)(?:[^\n]|\n(?!\s*\n)){1,2000}?(?<!`)(?P=ticks)(?!`)"""
_LATEX_CODE = r"""\\begin\{(?P<listing>[vV]erbatim\*?|lstlisting|minted)\}(?s:.)*?(?:\\end\{(?P=listing)\}|\Z)
    | \\verb\*?(?P<mark>[^\w\s]).*?(?P=mark)"""
_LATEX_MATHS = _ENVIRONMENT % "(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|math)"
# A placeholder is matched first, so that backticks inside it open no code, and the % of a format no comment.
_SKIP = r"\{\{\ [^{}\n]{1,400}\}\} | \\[$`]"
_MARKDOWN = f"{_SKIP} | (?P<code>{_MARKDOWN_CODE} | {_HTML_CODE}) | {_SCRIPT} | (?P<maths>{_DELIMITED} | {_DOLLARS})"
_REGIONS: dict[Syntax, str] = {
    "markdown": _MARKDOWN,
    "quarto": _MARKDOWN,
    "html": f"{_SKIP} | (?P<code>{_HTML_CODE}) | {_SCRIPT} | (?P<maths>{_DELIMITED})",
    "office": f"{_SKIP} | (?P<maths>{_DELIMITED})",
    "latex": rf"""{_SKIP} | \\[\\%] | (?P<comment>%.*) | (?P<code>{_LATEX_CODE})
        | (?P<maths>{_DISPLAYED} | {_LATEX_MATHS} | {_ANY_DOLLARS})""",
    "typst": rf"""{_SKIP} | (?<=[(,:=])\ ?"(?:[^"\\\n]|\\.)*" | (?P<comment>(?<!:)//.* | /\*(?s:.)*?\*/)
        | (?P<code>(?P<ticks>`+)(?s:.)*?(?P=ticks)) | (?P<maths>{_ANY_DOLLARS})""",
}
# How each kind of source looks a number up by itself.
_LOOK_UPS: dict[Syntax, str] = {
    "quarto": r"(?<!\{)\{\{<\s*var\s+(?P<key>[^\s>]+)\s*>\}\}",
    "latex": r"\\reg(?:num|plus)\s*\{(?P<key>[^{}#]+)\}",
    "typst": r"""\breg(?:num|plus)\(\s*"(?P<key>[^"]+)"\s*\)""",
}


class Placeholder(NamedTuple):
    start: int
    end: int
    content: str
    context: Context
    well_formed: bool = True
    certain: bool = True  # or it may be the document's own braces, and counts only if it names a result
    looked_up: bool = False  # by the document itself, as \regnum is


def find_placeholders(text: str, syntax: Syntax) -> Iterator[Placeholder]:
    if "{{" not in text:
        return
    context_at = context_finder(text, syntax)
    for found in _BRACES.finditer(text):
        context, content = context_at(found.start()), " ".join(found["content"].split())
        well_formed = bool(found["before"] and found["after"]) and found["end"] == "}}"
        before = text[max(found.start() - 30, 0) : found.start()]
        is_argument = bool(re.search(r"(\\[A-Za-z]+|[}^_])$", before))
        if context == "comment" or not (well_formed or context in ("prose", "maths")):
            continue
        if well_formed:
            may_be_own = is_argument and syntax == "latex" and not _LIKE_A_KEY.fullmatch(content)
            certain = context not in ("code", "script") and not may_be_own
        elif (is_argument and "." not in content) or not (found["before"] or found["end"] == "}}"):
            continue  # as in \frac{{a}}{b} and {{a}^2}
        else:
            certain = context == "prose" and not is_argument and syntax not in ("latex", "typst")
        yield Placeholder(*found.span(), content, context, well_formed, certain)


def find_look_ups(text: str, syntax: Syntax) -> Iterator[Placeholder]:
    if syntax not in _LOOK_UPS:
        return
    context_at = context_finder(text, syntax)
    hidden = [found.span() for found in re.finditer(r"<!--(?s:.)*?-->", text)] if syntax == "quarto" else []
    for found in re.finditer(_LOOK_UPS[syntax], text):
        context, start = context_at(found.start()), found.start()
        line = text[text.rfind("\n", 0, start) + 1 : start]
        commented = syntax == "latex" and re.search(r"(?<!\\)%(?! *\}\})", line)  # within maths too
        shown_as_code = context == "code" and syntax != "quarto"
        if not (context == "comment" or commented or shown_as_code or any(a <= start < b for a, b in hidden)):
            yield Placeholder(*found.span(), found["key"], context, looked_up=True)


def context_finder(text: str, syntax: Syntax) -> Callable[[int], Context]:
    regions = [found for found in re.finditer(_REGIONS[syntax], text, re.VERBOSE | re.MULTILINE) if found.lastgroup]
    starts = [region.start() for region in regions]

    def context_at(position: int) -> Context:
        index = bisect_right(starts, position) - 1
        return cast(Context, regions[index].lastgroup) if index >= 0 and position < regions[index].end() else "prose"

    return context_at


def line_finder(text: str) -> Callable[[int], int]:
    ends = [found.end() for found in re.finditer(r"\r\n?|\n", text)]
    return lambda position: bisect_right(ends, position) + 1
