"""A rendered document lies in another folder than its source, so its relative links are pointed back."""

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

_ATTRIBUTES = "src|href|poster|data-src|data-background(?:-image|-video|-iframe)?|background-image|data-markdown"
_VALUE = r"""\s*=\s*["']?(?P<link>(?<=["'])[^"'\n]+|[^"'\s>}]+)"""
_TAG = r"<[a-zA-Z][^<>]*>"
_STYLE = r"""(?is:<style\b.*?(?:</style>|\Z)|\bstyle\s*=\s*(?:"[^"]*"|'[^']*'))"""
# Where a link can stand, and how it is written there. Prose such as lm(y ~ x, data = cars) is in no such place.
_HTML = [
    (_TAG, rf"(?i)(?<![\w-])(?:{_ATTRIBUTES}){_VALUE}"),
    (r"(?i)<object\b[^<>]*>", rf"(?i)\sdata{_VALUE}"),
    (r"""(?i)(?<=\ssrcset=["'])[^"'<>]+""", r"(?P<link>[^\s,]+)[^,]*"),
    (_STYLE, r"""(?:\burl\(\s*["']?|@import\s*["'])(?P<link>[^"')\n]+)"""),
]
_MARKDOWN = [
    (r"\]\([^\n()]*(?:\([^\n()]*\)[^\n()]*)*\)", r"^\]\(\s*<?(?P<link>(?<=<)[^>\n]+|[^\s<>()]+)"),
    (r"""(?m)^ {0,3}\[[^^\]\n][^\]\n]*\]:[ \t]+\S+(?:[ \t]+["'(].*)?[ \t\r]*$""", r"\]:[ \t]+<?(?P<link>[^\s<>]+)"),
    (r"(?m)^#.*\{[^{}\n]*\}[ \t\r]*$", rf"(?<![\w-])(?:{_ATTRIBUTES}){_VALUE}"),  # a slide's background
    (r"(?s)\A---.*?\n---", r"""(?m)^\s*(?:bibliography|csl|css|logo|reference-doc): +["']?(?P<link>[\w./-]+\.\w+)"""),
]
_NOT_RELATIVE = re.compile(r"[a-zA-Z][\w+.-]*:|[/#?\\]|\{|$")


@dataclass(frozen=True)
class Move:
    source: str
    results: str
    rendered: list[str]  # documents that move along, so that links among them stay as they are

    def to(self, target: str) -> str:
        """From the rendered document to a path in the project."""
        home = posixpath.dirname(f"{self.results}/documents/{self.source}")
        return posixpath.relpath(f"/{target}", f"/{home}")

    def relink(self, link: str) -> str:
        folder = posixpath.dirname(self.source)
        target = posixpath.normpath(posixpath.join(folder, unquote(re.split("[#?]", link)[0])))
        if _NOT_RELATIVE.match(link) or target in self.rendered:
            return link
        return f"{quote(self.to(folder))}/{link.removeprefix('./')}"


def find_links(text: str, syntax: str) -> list[tuple[int, int]]:
    return [
        (place.start() + found.start("link"), place.start() + found.end("link"))
        for where, how in _HTML + (_MARKDOWN if syntax == "markdown" else [])
        for place in re.finditer(where, text)
        for found in re.finditer(how, place[0])
    ]
