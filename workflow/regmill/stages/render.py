"""A document with its placeholders filled in. A Quarto, LaTeX or Typst source only has its keys checked."""

import posixpath

from regmill.config.references import SCANNED_DOCUMENTS
from regmill.config.text import decode
from regmill.files import Json, read_unchanged
from regmill.present.documents.links import Move
from regmill.present.documents.markup import SYNTAXES, fill_markup
from regmill.present.formats.office_zip import unzip, zip_parts
from regmill.present.tables.neutral import Table
from regmill.problems import Problem
from regmill.stages.product import Product


def run(spec: Json, inputs: Json) -> Product:
    path = spec["path"]
    if (suffix := posixpath.splitext(path)[1].lower()) in SCANNED_DOCUMENTS:
        return Product({})
    content, move = read_unchanged(path, spec["file"]), Move(path, spec["results"], spec["documents"])
    fills = {text: _fill(shown, inputs.get(text, {})) for text, shown in spec["shown"].items()}
    if suffix in SYNTAXES:
        text = fill_markup(decode(content), SYNTAXES[suffix], fills, move)
        # The mark overrules a page's own charset, which may name the encoding of its source.
        filled = text.encode("utf-8-sig" if SYNTAXES[suffix] == "html" and not text.isascii() else "utf-8")
    else:
        filled = _fill_office(content, suffix, fills, move)
    return Product({"published_as": {"document": posixpath.basename(path)}}, {"document": filled})


def _fill(shown: Json, source: Json) -> Json:
    if "table" in shown:
        return {"table": Table.from_record(source["record"]["tables"][shown["part"]])}
    return shown | ({"stored": f"{source['folder']}/{posixpath.basename(shown['file'])}"} if source else {})


def _fill_office(content: bytes, suffix: str, fills: Json, move: Move) -> bytes:
    from regmill.present.documents.office import fill_numbers, scan_office
    from regmill.present.documents.office_blocks import fill_slides, fill_word

    # Tables go in last, so that a label in one is never taken for a placeholder.
    parts = fill_numbers(unzip(content), fills, move)
    if blocks := {text: fill for text, fill in fills.items() if "number" not in fill}:
        parts = unzip((fill_word if suffix == ".docx" else fill_slides)(zip_parts(parts), blocks))
        if left := [
            f"{move.source}{place}: {one.content}" for one, place in scan_office(parts) if one.content in blocks
        ]:
            home = "a paragraph of the main text" if suffix == ".docx" else "an ungrouped text box"
            raise Problem("\n".join([f"a table or a figure needs {home} to itself.", *left]))
    return zip_parts(parts)
