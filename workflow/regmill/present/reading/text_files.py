"""Markdown, Quarto, HTML, LaTeX and Typst, read without running them."""

import html
import re
from bisect import bisect_right
from typing import NamedTuple

from regmill.present.reading.passages import Passage, Piece, in_table
from regmill.present.reading.text_tables import TableFinder, html_tables, latex_tables, markdown_tables, typst_tables

_GROUP = r"(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*"  # what a pair of braces holds
_HTML_COMMENT = r"<!--(?s:.)*?(?:-->|\Z)"
_FENCE = r"^[ \t]*(?P<fence>`{3,}|~{3,})(?s:.)*?(?:^[ \t]*(?P=fence)|\Z)"
_HTML_TITLE = r"(?i:<h[1-6]\b[^<>]*>(?P<html>(?s:.){0,500}?)</h[1-6]>|<section\b)"
_FILLED = r"\{\{[ <][^{}]{1,400}\}\}"
_ADDRESS = r"\b(?:https?://|doi:|www\.)[^\s<>\"')\]}]+"
_SCRIPT = r"(?i:<(?P<element>script|style|head|svg)\b(?s:.)*?(?:</(?P=element)>|\Z))"
_TAG = r"</?(?!sup>|sub>)[a-zA-Z][^<>\n]*>"
_NO_WORDS = r"\{(?:[.#]|[\w-]+=)[^{}]*\}|<[^<>]*>|\\[a-zA-Z]+|[{}$*`\\]|#+\s*$"  # of a title


class Kind(NamedTuple):
    comments: str
    code: str  # in which a line that looks like a title is none
    titles: str  # each match starts a slide, whose title is the group that matched
    unseen: str
    tags: str  # unseen too, but needed to find the tables
    breaks: str  # between paragraphs
    tables: TableFinder


_MARKDOWN = Kind(
    _HTML_COMMENT,
    rf"{_FENCE}|\A---(?s:.)*?^---",
    r"^\#{1,6}[ \t](?P<hashes>.*)"
    rf"|^(?P<underlined>[^\s|-].*)\n(?:===+|---+)[ \t\r]*$|^---[ \t\r]*$|{_HTML_TITLE}",
    rf"\A---(?s:.)*?^---|^[ \t]*(?P<run>```+)\{{(?s:.)*?^[ \t]*(?P=run)|{_SCRIPT}|{_FILLED}|{_ADDRESS}"
    r"|\]\([^()\n]*\)|\{[.#][^{}\n]*\}|\{[\w-]+=[^{}\n]*\}|\[\^?@[^\]\n]*\]|\[\^\w+\]"
    r"|^[ \t]*\d+[.)](?=[ \t])|`r [^`\n]*`",
    _TAG,
    r"\n[ \t\r>]*+\n|\n(?=[ \t>]*+(?:[-*+#]|\d+[.)])[ \t#])|(?i:</(?:p|li|div)>)",
    markdown_tables,
)
_HTML = Kind(
    _HTML_COMMENT,
    _SCRIPT,
    _HTML_TITLE,
    f"{_SCRIPT}|{_FILLED}|{_ADDRESS}",
    r"</?(?!sup>|sub>)[a-zA-Z!][^<>]*>",
    r"(?i:</?(?:p|li|div|h[1-6]|section|caption|blockquote|dd|pre)\b)",
    html_tables,
)
_LATEX = Kind(
    r"\{\{ [^{}\n]*\}\}|\\[\\%]|(?P<comment>%.*)",
    r"\\begin\{(?P<listing>[vV]erbatim|lstlisting|minted)\}(?s:.)*?\\end\{(?P=listing)\}",
    rf"\\begin\{{frame\}}(?:<[^>]*>)?(?:\[[^\]]*\])?[ \t]*(?:\{{(?P<frame>{_GROUP})\}})?"
    rf"|\\(?:frametitle|chapter|(?:sub)*section)\*?(?:<[^>]*>)?(?:\[[^\]]*\])?\{{(?P<section>{_GROUP})\}}",
    rf"\A(?s:.)*?\\begin\{{document\}}|\\begin\{{tikzpicture\}}(?s:.)*?\\end\{{tikzpicture\}}|{_FILLED}|{_ADDRESS}"
    r"|\\(?:includegraphics|input|include|label|(?:eq|page|c|auto)?ref|cite\w*|[vh]space|setlength|renewcommand|url"
    rf"|scalebox|fontsize|definecolor|rule|cmidrule|cline|regnum|regplus|date)\*?(?:\(\w*\))?(?:\[[^\]]*\])*\{{{_GROUP}\}}"
    r"(?:\{[-\d. ]*\w{0,2}\})?|\\(?:row|cell)color\{[^{}]*\}|(?<=\w)<[-+\d,]+>"
    r"|[\d.]+\s?(?:pt|cm|mm|em|ex|\\(?:text|line|column|paper)(?:width|height))\b",
    r"\\(?:multicolumn|multirow)\{\d+\}\{[^{}]*\}|\\(?:begin|end)\{[\w*]+\}",
    r"\n[ \t\r]*\n|\\item\b|\\end\{(?:frame|itemize|enumerate|block|column)\}",
    latex_tables,
)
_TYPST = Kind(
    r"(?<!:)//.*|/\*(?s:.)*?\*/",
    _FENCE,
    r"""^[ \t]*=+[ \t](?P<heading>.*)"""
    r"""|\#[\w-]*slide\b(?:\(\s*title:\s*["\[](?P<slide>[^"\]\n]*))?""",
    rf"^[ \t]*\#(?:set|show|import|include|let)\b(?:[^()\n]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*"
    rf"|{_FILLED}|{_ADDRESS}"
    r"""|\b(?:image|regnum|regplus|link|rgb|luma|v|h|lighten|darken)\([^()]*\)|[\d.]+(?:pt|cm|mm|em|fr|in|deg)\b"""
    r"|\b(?:width|height|size|gutter|inset|scale):\s*[\d.]+%|^[ \t]*\d+\.(?=[ \t])",
    r"\b(?:columns|rows|colspan|rowspan|x|y|start|end):\s*\d+(?=\s*[,)])",
    r"\n[ \t\r]*\n|\n(?=[ \t]*[-+=][ \t=])",
    typst_tables,
)
KINDS = {
    ".md": _MARKDOWN, ".markdown": _MARKDOWN, ".qmd": _MARKDOWN, ".html": _HTML, ".htm": _HTML, ".tex": _LATEX,
    ".typ": _TYPST,
}  # fmt: skip


def blank(pattern: str, text: str) -> str:
    """Spaces in place of each match, so that everything else keeps its place and its line."""
    return re.sub(pattern, lambda found: _spaces(found[0]), text, flags=re.MULTILINE)


def _spaces(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def without_comments(text: str, kind: Kind) -> str:
    def hide(found: re.Match[str]) -> str:
        is_comment = "comment" not in found.re.groupindex or found["comment"]
        return _spaces(found[0]) if is_comment else found[0]

    return re.sub(kind.comments, hide, text)


def titles_in(text: str, kind: Kind) -> list[tuple[int, int, str]]:
    """The start, end and words of each, in a text without comments."""
    found: list[tuple[int, int, str]] = []
    for one in re.finditer(kind.titles, blank(kind.code, text), re.MULTILINE):
        words = re.sub(_NO_WORDS, "", one[one.lastgroup][:500] if one.lastgroup else "")
        start = one.start()
        # A title may follow what opens its slide.
        if found and not found[-1][2] and len(text[found[-1][1] : start].split()) < 4:
            start = found.pop()[0]
        found.append((start, one.end(), " ".join(html.unescape(words).split())))
    return found


def read_text(source: str, kind: Kind) -> list[Passage]:
    text = without_comments(source, kind)
    titles = titles_in(text, kind)
    starts = [start for start, _, _ in titles]
    structure = blank(kind.unseen, text)
    seen = blank(f"{kind.tags}|^Signif\\. codes:.*", structure)  # the legend of R's stars

    def passage(start: int, end: int) -> Passage:
        slide = bisect_right(starts, start)
        return Passage(seen[start:end], start, slide, titles[slide - 1][2] if slide else "")

    def as_seen(cell: Piece) -> Piece:
        return cell if cell.start < 0 else cell._replace(text=seen[cell.start : cell.start + len(cell.text)])

    found, rest, position = [], [], 0
    for number, table in enumerate(sorted(kind.tables(structure))):
        if table.start >= position:
            rows = [list(map(as_seen, row)) for row in table.rows]
            cells = ((one, cell) for one, cell in in_table(rows, number) if one.start >= 0)
            found += [passage(one.start, one.start + len(one.text))._replace(cell=cell) for one, cell in cells]
            rest.append((position, table.start))
            position = table.end
    cuts = {one.start() for one in re.finditer(kind.breaks, text)} | {at for one in titles for at in one[:2]}
    ordered = sorted(cuts)
    for start, end in [*rest, (position, len(text))]:
        edges = [start, *ordered[bisect_right(ordered, start) : bisect_right(ordered, end)], end]
        found += map(passage, edges, edges[1:])
    return sorted((one for one in found if one.text.strip()), key=lambda one: one.start)
