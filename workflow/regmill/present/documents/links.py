"""A rendered document lies in another folder than its source, so its relative links are pointed back."""

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from regmill.present.documents.placeholders import Syntax, context_finder, line_finder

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
_SETTING_FILE = r"(?<![\w./:@-])(?P<link>[\w./-]+\.(?:ya?ml|s?css|bib|csl|lua|html|tex|typ|png|jpe?g|svg|pptx|docx))\b"
_QUARTO = [
    (r"\{\{<\s*(?:include|embed|video)\s[^>\n]+>\}\}", r"""<\s*\w+\s+["']?(?P<link>[^\s"'>]+)"""),
    (r"(?s)\A---.*?\n---", rf"(?m)^\s*output-file:.*|{_SETTING_FILE}"),
]
# LaTeX finds its other files by the search path.
_LATEX = [
    (r"(?<=\\graphicspath\{)(?:\s*\{[^{}]*\})+", r"\{(?P<link>[^{}]+)"),
    (r"(?:(?<=\\bibliography\{)|(?<=\\addbibresource\{))[^{}]+", r"(?P<link>[^,\s]+)"),
]
_TYPST = [
    (
        r'(?:\b(?:import|include)\s+|\b(?:image|read|csv|json|yaml|toml|xml|bibliography)\(\s*)"[^"@\n]+"',
        r'"(?P<link>[^"]+)"',
    )
]
_PLACES: dict[Syntax, list[tuple[str, str]]] = {
    "html": _HTML,
    "markdown": _HTML + _MARKDOWN,
    "quarto": _HTML + _MARKDOWN + _QUARTO,
    "latex": _LATEX,
    "typst": _TYPST,
}
_CHAPTERS: dict[Syntax, str] = {
    "latex": r"\\(?:input|include|subfile)\s*\{(?P<link>[^{}\\#]+)\}",
    "typst": r'\b(?:include|import)\s+"(?P<link>[^"@\n]+)"',
    "quarto": r"""\{\{<\s*include\s+["']?(?P<link>[^\s"'>]+)""",
}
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

    def from_source(self, target: str) -> str:
        return posixpath.relpath(f"/{target}", f"/{posixpath.dirname(self.source)}")

    def relink(self, link: str, is_address: bool = True) -> str:
        folder = posixpath.dirname(self.source)
        target = posixpath.normpath(posixpath.join(folder, unquote(re.split("[#?]", link)[0])))
        if not is_address and link.startswith("/") and link[1:] in self.rendered:  # from the project's folder
            return f"/{self.results}/documents{link}"
        if _NOT_RELATIVE.match(link) or target in self.rendered:
            return link
        return f"{quote(self.to(folder)) if is_address else self.to(folder)}/{link.removeprefix('./')}"


def chapters_in(text: str, syntax: Syntax) -> list[tuple[str, str]]:
    if not (included := list(re.finditer(_CHAPTERS[syntax], text)) if syntax in _CHAPTERS else []):
        return []
    context_at, line_of = context_finder(text, syntax), line_finder(text)
    return [(one["link"].strip(), f":{line_of(one.start())}") for one in included if context_at(one.start()) == "prose"]


def link_edits(text: str, syntax: Syntax, move: Move) -> list[tuple[int, int, str]]:
    """The start and end of each text to replace, and its replacement."""
    context_at = context_finder(text, syntax)
    edits = [
        (place.start() + found.start("link"), place.start() + found.end("link"), move.relink(found["link"], is_address))
        for where, how in _PLACES[syntax]
        for is_address in [(where, how) in _HTML + _MARKDOWN]
        for place in re.finditer(where, text)
        for found in re.finditer(how, place[0])
        if found["link"]
    ]
    if syntax == "latex":  # on the line of \documentclass, so that every line keeps its number
        searched = [f"{move.results}/documents", posixpath.dirname(move.source), ""]  # filled chapters come first
        folders = "".join(f"{{{move.to(one)}/}}" for one in dict.fromkeys(searched))
        path = rf"\makeatletter\def\input@path{{{folders}}}\makeatother"
        edits += [(found.start(), found.start(), path) for found in re.finditer(r"\\documentclass\b", text)]
    return [edit for edit in edits if context_at(edit[0]) in ("prose", "script")]
