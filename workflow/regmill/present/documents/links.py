"""A rendered document lies in another folder than its source, so its relative links are pointed back."""

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

_ATTRIBUTES = "src|href|poster|data|data-src|data-background(?:-image|-video|-iframe)?|background-image|data-markdown"
_HTML = [
    re.compile(rf"""(?<![\w-])(?:{_ATTRIBUTES})\s*=\s*(["']?)(?P<link>(?<=["'])[^"'\n]+|[^"'\s>]+)""", re.IGNORECASE),
    re.compile(r"""\burl\(\s*["']?(?P<link>[^"')\n]+)"""),
]
_MARKDOWN = [
    re.compile(r"\]\(\s*<?(?P<link>(?<=<)[^>\n]+|[^\s<>()]+)"),
    re.compile(r"^ {0,3}\[[^^\]\n][^\]\n]*\]:[ \t]+<?(?P<link>[^\s<>]+)", re.MULTILINE),
    re.compile(
        r"""^[ \t]*(?:bibliography|csl|css|logo|reference-doc):[ \t]+["']?(?P<link>[\w./-]+\.\w+)""", re.MULTILINE
    ),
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
    patterns = _HTML + (_MARKDOWN if syntax == "markdown" else [])
    return [found.span("link") for pattern in patterns for found in pattern.finditer(text)]
