"""A document under for_each, with one member's values in place of its ${variables}."""

import re
from collections.abc import Mapping

from regmill.config.grids import VARIABLE
from regmill.config.text import decode
from regmill.present.documents.placeholders import Syntax
from regmill.present.formats.office_zip import unzip, zip_parts
from regmill.problems import Problem


def with_values(content: bytes, syntax: Syntax, values: Mapping[str, str]) -> bytes:
    """Any other ${name} is the document's own, as in a script, and stays."""
    if not values:
        return content
    used: set[str] = set()

    def value_of(found: re.Match[str]) -> str:
        used.add(found[1])
        return values.get(found[1], found[0])

    if syntax == "office":
        from regmill.present.documents.office import (
            PARAGRAPHS,
            parse_part,
            replace_text,
            serialise,
            text_nodes,
            text_of,
        )

        parts = unzip(content)
        for name in [
            name
            for name in parts
            if name.endswith(".xml") and name.startswith(("word/", "ppt/")) and b"$" in parts[name]
        ]:
            root = parse_part(parts, name)
            for paragraph in root.iter(*PARAGRAPHS):
                for found in reversed([one for one in VARIABLE.finditer(text_of(paragraph)) if one[1] in values]):
                    replace_text(text_nodes(paragraph), *found.span(), value_of(found))
            parts[name] = serialise(root)
        content = zip_parts(parts)
    else:
        content = VARIABLE.sub(value_of, decode(content)).encode()
    if unused := values.keys() - used:
        raise Problem(f"${{{min(unused)}}} appears nowhere in the document, so its copies would all be the same.")
    return content
