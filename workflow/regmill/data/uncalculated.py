"""Formulas that a program wrote into an xlsx file without their results, which calamine reads as empty or as 0."""

import io
import posixpath
import re
import zipfile
from typing import Any


def uncalculated_cells(content: bytes, sheet: str) -> list[tuple[int, int]]:
    """Their rows and columns, from 0."""
    from lxml import etree
    from xlsxwriter.utility import xl_cell_to_rowcol

    if not content.startswith(b"PK"):
        return []
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
            return []
        parser = etree.XMLParser(resolve_entities=False)
        book, links = (
            etree.fromstring(archive.read(f"xl/{name}"), parser) for name in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        entry = next(one for one in book.iterfind(".//{*}sheet") if one.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(one.get("Target") for one in links if one.get("Id") == link)
        xml = archive.read(posixpath.normpath(posixpath.join("/xl", target))[1:])
    if not re.search(rb"[<:]f[ >]", xml):
        return []
    results: dict[str, str | None] = {}
    for _, row in etree.iterparse(io.BytesIO(xml), tag="{*}row", resolve_entities=False):
        results |= {cell.get("r"): _result(cell) for cell in row if cell.find("{*}f") is not None and cell.get("r")}
        row.clear()
    # XlsxWriter stores 0 for every formula, and asks Excel to calculate on opening.
    deferred = book.find(".//{*}calcPr[@fullCalcOnLoad]") is not None and set(results.values()) <= {"0", None}
    return [xl_cell_to_rowcol(place) for place, result in results.items() if deferred or result is None]


def _result(cell: Any) -> str | None:
    """A formula whose result is a text may have an empty one."""
    return cell.findtext("{*}v") or ("" if cell.get("t") in ("str", "inlineStr") else None)
