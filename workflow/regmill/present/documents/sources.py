"""Quarto, LaTeX and Typst sources look numbers up themselves. They are only scanned, for the keys that they use."""

import re
from typing import Any

from regmill.present.documents.placeholders import line_finder

# The first alternative of each is a comment, in which nothing counts.
_KEYS = {
    ".qmd": re.compile(r"<!--(?s:.)*?-->|(?<!\{)\{\{<\s*var\s+(?P<key>[^\s>]+)\s*>\}\}"),
    ".tex": re.compile(r"(?<!\\)%.*|\\regnum\s*\{(?P<key>[^{}#]+)\}"),
    ".typ": re.compile(r"""(?<!:)//.*|/\*(?s:.)*?\*/|\bregnum\(\s*"(?P<key>[^"]+)"\s*\)"""),
}
_RESULT_FILE = re.compile(r"\b(datasets|models|comparisons|tables|selections|evaluations)/([\w-]+)/")


def scan_source(text: str, suffix: str) -> list[dict[str, Any]]:
    line_of = line_finder(text)
    return [
        {
            "kind": "number",
            "key": key,
            "format": None,
            "text": key,
            "place": f":{line_of(found.start())}",
            "optional": False,
        }
        for found in _KEYS[suffix].finditer(text)
        if (key := found["key"])
    ]


def included_results(text: str) -> list[list[str]]:
    """The section, name and place of each result that a document includes by its path."""
    line_of = line_finder(text)
    return [[*found.groups(), f":{line_of(found.start())}"] for found in _RESULT_FILE.finditer(text)]
