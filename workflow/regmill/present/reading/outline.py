"""A document's titles, and the files that it includes."""

import posixpath
import re
from urllib.parse import unquote

from regmill.config.text import decode
from regmill.present.documents.placeholders import line_finder
from regmill.present.reading.text_files import KINDS, blank, titles_in, without_comments
from regmill.records.outline import Outline

# A path as a command, a link or an attribute takes it, and not as prose mentions it.
_INCLUDED = re.compile(
    r"""(?:(?:\]\(<?|\\(?!texttt|url|path|verb|graphicspath)\w+\*?(?:<[^>]*>)?(?:\[[^\]]*\])?\s*\{"""
    r"""|\\input\s|\binclude\s+["']?|\]:[ \t]+|[=(:]\s*["'])\s*)(?P<path>[\w.%\\-]+(?:/[\w.%-]+)+)(?=[\s"'>)}#?]|\Z)"""
)
_FIGURE = re.compile(r"(?:\b(?:models|comparisons|tables|selections|evaluations|imports)/[^/]+/)?figures/[^/]+$")
_SHOWN_CODE = r"^[ \t]*(?P<fence>```+)(?![`{])(?s:.)*?^[ \t]*(?P=fence)|(?<!`)`[^`\n]+`"


def outline_of(content: bytes, path: str) -> Outline:
    if (kind := KINDS.get(suffix := posixpath.splitext(path)[1].lower())) is None:
        from regmill.present.reading.office_files import OfficeFile

        return Outline(OfficeFile(content).titles, [])
    source = decode(content)
    text, line_of = without_comments(source, kind), line_finder(source)
    titles = [(line_of(start), title) for start, _, title in titles_in(text, kind)]
    text = blank(kind.code if suffix == ".tex" else _SHOWN_CODE, text)
    paths = [(found.start("path"), unquote(found["path"])) for found in _INCLUDED.finditer(text)]
    return Outline(titles, [(path, f":{line_of(at)}") for at, path in [*paths, *_on_graphics_path(text)]])


def _on_graphics_path(text: str) -> list[tuple[int, str]]:
    """Each place where LaTeX may find a picture, by the last parts of its path: only one of them need exist."""
    listed = re.search(r"\\graphicspath\s*\{((?:\s*\{[^{}]*\}){1,20})", text)
    folders = re.findall(r"\{([^{}]*)\}", listed[1]) if listed else []
    pictures = re.finditer(r"\\includegraphics(?:<[^>]*>)?(?:\[[^\]]*\])?\{([^{}]+)\}", text)
    paths = ((found.start(), posixpath.join(folder, found[1])) for found in pictures for folder in folders)
    return [(at, found[0]) for at, path in paths if (found := _FIGURE.search(path))]
