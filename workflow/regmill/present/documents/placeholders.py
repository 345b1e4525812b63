"""Finds {{ placeholders }} in a text, and knows whether each stands in prose, maths or code."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

_BRACES = re.compile(
    r"\{\{(?P<before>(?:[^\S\n]|&nbsp;)*)(?P<content>(?:[\w`]|(?<= )[<*])[^{}]{0,400}?)"
    r"(?P<after>(?:\s|&nbsp;){0,9})\}\}"
)
_DELIMITED = r"""\$\$(?s:.){1,5000}?\$\$ | \\\((?s:.){1,2000}?\\\) | \\\[(?s:.){1,5000}?\\\]
    | \\begin\{(?P<environment>\w+\*?)\}(?s:.){1,9000}?\\end\{(?P=environment)\}"""
# Pandoc's rule, which spares prices. Outside Markdown a single dollar is a currency.
_DOLLARS = r"(?<!US)\$(?=\S)(?:[^$\n\\]|\\.|\n(?!\s*\n)){1,2000}?(?<=\S)\$(?![\d{])"
_HTML_CODE = r"<(?P<tag>(?i:code|pre))\b(?s:.)*?(?:</(?P=tag)>|\Z) | <!--(?s:.)*?(?:-->|\Z)"
_SCRIPT = r"(?P<script><(?P<element>(?i:script|style))\b(?s:.)*?(?:</(?P=element)>|\Z))"
_MARKDOWN_CODE = r"""^[ \t>]*(?P<fence>`{3,}|~{3,})[^`\n]*\n(?s:.)*?(?:^[ \t>]*(?P=fence)[`~]*[ \t\r]*$|\Z)
    | (?P<ticks>`+)(?!`)(?:[^\n]|\n(?!\s*\n)){1,2000}?(?<!`)(?P=ticks)(?!`)"""
# A placeholder is matched first, so that backticks inside it open no code.
_SKIP = r"\{\{\ [^{}\n]{1,400}\}\} | \\[$`]"
_REGIONS = {
    "markdown": re.compile(
        f"{_SKIP} | (?P<code>{_MARKDOWN_CODE} | {_HTML_CODE}) | {_SCRIPT} | (?P<maths>{_DELIMITED} | {_DOLLARS})",
        re.VERBOSE | re.MULTILINE,
    ),
    "html": re.compile(f"{_SKIP} | (?P<code>{_HTML_CODE}) | {_SCRIPT} | (?P<maths>{_DELIMITED})", re.VERBOSE),
    "office": re.compile(f"{_SKIP} | (?P<maths>{_DELIMITED})", re.VERBOSE),
}


class Placeholder(NamedTuple):
    start: int
    end: int
    content: str
    context: str  # prose, maths, code that is shown, or a script or style sheet
    well_spaced: bool

    def use(self, place: str) -> dict[str, Any]:
        words, _, format = (part.strip() for part in self.content.partition("|"))
        kind, _, rest = words.partition(" ")
        kind, key = (kind, rest) if kind in ("table", "figure") and rest else ("number", words)
        found = {"kind": kind, "key": key, "format": format.strip("\"'“”") or None, "text": self.content}
        return found | {"place": place, "optional": self.context in ("code", "script")}


def find_placeholders(text: str, syntax: str) -> Iterator[Placeholder]:
    if "{{" not in text:
        return
    context_at = context_finder(text, syntax)
    for found in _BRACES.finditer(text):
        context, spaced = context_at(found.start()), bool(found["before"] and found["after"])
        is_argument = re.search(r"(\\[A-Za-z]+|[}^_])$", text[max(found.start() - 30, 0) : found.start()])
        if spaced or (context == "prose" and not is_argument):
            yield Placeholder(*found.span(), " ".join(found["content"].split()), context, spaced)


def context_finder(text: str, syntax: str) -> Callable[[int], str]:
    regions = [found for found in _REGIONS[syntax].finditer(text) if found.lastgroup]
    starts = [region.start() for region in regions]

    def context_at(position: int) -> str:
        index = bisect_right(starts, position) - 1
        return str(regions[index].lastgroup) if index >= 0 and position < regions[index].end() else "prose"

    return context_at


def line_finder(text: str) -> Callable[[int], int]:
    ends = [found.end() for found in re.finditer(r"\r\n?|\n", text)]
    return lambda position: bisect_right(ends, position) + 1
