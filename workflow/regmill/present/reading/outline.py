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
_SHOWN_CODE = r"^[ \t]*(?P<fence>```+)(?![`{])(?s:.)*?^[ \t]*(?P=fence)|(?<!`)`[^`\n]+`"


def outline_of(content: bytes, path: str) -> Outline:
    if (kind := KINDS.get(suffix := posixpath.splitext(path)[1].lower())) is None:
        from regmill.present.reading.office_files import OfficeFile

        return Outline(OfficeFile(content).titles, [])
    source = decode(content)
    text, line_of = without_comments(source, kind), line_finder(source)
    titles = [(line_of(start), title) for start, _, title in titles_in(text, kind)]
    found = _INCLUDED.finditer(blank(kind.code if suffix == ".tex" else _SHOWN_CODE, text))
    return Outline(titles, [(unquote(one["path"]), f":{line_of(one.start('path'))}") for one in found])
